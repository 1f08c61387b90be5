sources += files('finalists.c', 'space.c', 'version.c')
