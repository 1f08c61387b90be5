sources += files('arithmetic.c', 'call.c', 'expression.c', 'loop.c', 'nest.c', 'place.c', 'polynomial.c',
  'promote.c', 'state.c', 'statement.c', 'tidy.c', 'value.c')
