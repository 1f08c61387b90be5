subdir('memory')
subdir('symbolic')
subdir('graph')
subdir('kernels')
