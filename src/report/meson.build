sources += files('dot.c', 'json.c', 'text.c')
sources += files('simulation_html.c', 'simulation_text.c')
