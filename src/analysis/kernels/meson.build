sources += files('arrays.c', 'kernel.c', 'scalars.c')
