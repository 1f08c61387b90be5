sources += files('build.c', 'compare.c', 'job.c', 'journal.c', 'narrow.c', 'orders.c', 'runner.c', 'sample.c',
  'workspace.c')
