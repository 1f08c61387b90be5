sources += files('build.c', 'compare.c', 'job.c', 'journal.c', 'mirror.c', 'narrow.c', 'orders.c', 'runner.c',
  'sample.c', 'workspace.c')
