sources += files('code.c', 'compile.c', 'conflict.c', 'cost.c', 'facts.c', 'fold.c', 'hook.c', 'machine.c',
  'messages.c', 'streams.c')
sources += files('lower/expression.c', 'lower/guard.c', 'lower/routine.c', 'lower/statement.c', 'lower/storage.c')
sources += files('optimize/addresses.c', 'optimize/copy.c', 'optimize/induction.c', 'optimize/loads.c',
  'optimize/optimize.c', 'optimize/registers.c', 'optimize/unroll.c')
sources += files('schedule/cluster.c', 'schedule/distribute.c', 'schedule/dswp.c', 'schedule/flow.c',
  'schedule/gremio.c', 'schedule/lanes.c', 'schedule/lanes_spread.c', 'schedule/layout.c', 'schedule/order.c',
  'schedule/rawcc.c', 'schedule/regions.c')
