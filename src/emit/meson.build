sources += files('directives.c', 'emit.c', 'facts.c', 'guard.c', 'lines.c', 'runtime.c')
sources += runtime_text
