sources += files('timers.c', 'wraps.c', 'probes.c', 'probes_calls.c', 'watches.c')
