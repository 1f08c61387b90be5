sources += files('buffers.c', 'address.c', 'calls.c', 'cloning.c', 'constraints.c', 'effective_type.c',
  'effects.c', 'library.c', 'library_table.c', 'liveness.c', 'offsets.c', 'paths.c', 'places.c',
  'points_to.c', 'reaching.c', 'solver.c', 'summarize.c', 'summary.c', 'values.c')
