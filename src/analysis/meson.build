subdir('memory')
