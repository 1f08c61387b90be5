sources += files(
  'account.c',
  'bands.c',
  'charts.c',
  'decide.c',
  'loops.c',
  'machine.c',
  'nesting.c',
  'planner.c',
  'restructure.c',
  'strides.c',
  'tiling.c',
  'vectors.c',
)
