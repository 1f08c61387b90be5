sources += files('contents.c', 'expression.c', 'footprint.c', 'integers.c', 'invariant.c', 'linear.c', 'premises.c',
  'statement.c', 'visit.c')
