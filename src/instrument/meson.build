sources += files('timers.c')
