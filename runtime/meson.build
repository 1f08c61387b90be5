# Each part comes after those that it includes.
runtime_parts = files('base.h', 'macros.h', 'arithmetic.h')

runtime_text = custom_target(input: runtime_parts, output: 'parts.inc',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'])
