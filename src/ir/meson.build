sources += files('arena.c', 'build.c', 'jumps.c', 'update.c', 'type.c', 'walk.c')
sources += files('print.c', 'print_conversion.c', 'print_expression.c', 'print_layout.c', 'print_scan.c',
  'print_source.c', 'print_statement.c', 'print_type.c')
