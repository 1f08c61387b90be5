sources += files('answer.c', 'atom_mode.c', 'evolve.c', 'loop_mode.c', 'population.c', 'transformations.c')
