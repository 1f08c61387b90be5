sources += files(
  'account.c',
  'approvals.c',
  'bands.c',
  'charts.c',
  'decide.c',
  'loops.c',
  'machine.c',
  'nesting.c',
  'pipeline.c',
  'planner.c',
  'recursion.c',
  'restructure.c',
  'strides.c',
  'tasks.c',
  'tiling.c',
  'vectors.c',
)
sources += files('forms.c')
