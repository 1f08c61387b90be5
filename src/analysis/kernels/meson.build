sources += files('arrays.c', 'kernel.c', 'scalars.c')
sources += files('distinct.c', 'gated.c', 'scatters.c')
