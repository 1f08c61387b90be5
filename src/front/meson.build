sources += files(
  'agreement.c', 'attributes.c', 'compiler.c', 'cursor.c', 'declarations.c', 'definitions.c', 'entities.c',
  'expressions.c', 'flags.c', 'front.c', 'initializers.c', 'loop_headers.c', 'macros.c', 'marks.c',
  'pragmas.c', 'settings.c', 'sizes.c', 'source.c', 'spans.c', 'statements.c', 'syntax.c', 'types.c')
