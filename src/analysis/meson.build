subdir('memory')
subdir('symbolic')
subdir('graph')
