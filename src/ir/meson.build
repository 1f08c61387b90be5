sources += files('arena.c', 'build.c', 'type.c', 'walk.c')
