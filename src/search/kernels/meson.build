sources += files('answer.c', 'kernels.c', 'mapping.c')
