sources += files('answer.c', 'mapping.c')
