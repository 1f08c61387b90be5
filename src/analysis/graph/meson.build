sources += files('classes.c', 'components.c', 'dependences.c', 'extent.c', 'graph.c', 'overlaps.c', 'polyhedra.c',
  'polyhedra_code.c', 'requirements.c', 'statements.c', 'storage.c', 'subscripts.c')
