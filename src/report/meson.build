sources += files('dot.c', 'json.c', 'text.c')
