sources += files('arrays.c', 'kernel.c', 'scalars.c')
sources += files('chart.c', 'distinct.c', 'gated.c', 'scatters.c', 'shape.c')
