sources += files(
  'accounts.c', 'analysis.c', 'arguments.c', 'compiler.c', 'copy.c', 'database.c', 'link.c', 'process.c',
  'response.c', 'save.c', 'scratch.c', 'settings.c', 'stand_in.c', 'symbols.c')
sources += files('charts.c', 'exchange.c')
sources += files('project/cache.c', 'project/digest.c', 'project/gather.c', 'project/index.c', 'project/merge.c',
  'project/project.c')

sources += files('simulation.c', 'simulation_program.c')
