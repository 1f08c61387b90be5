sources += files('directives.c', 'emit.c', 'guard.c', 'lines.c', 'runtime.c')
sources += runtime_text
