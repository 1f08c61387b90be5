sources += files('answer.c', 'atom_mode.c', 'loop_mode.c', 'population.c', 'transformations.c')
