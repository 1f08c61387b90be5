# Each part comes after those that it includes, and a name belongs to the first part that mentions it.
runtime_parts = files('base.h', 'macros.h', 'system.h', 'waiting.h', 'account.h', 'team.h', 'sharing.h',
  'stacks.h', 'arithmetic.h', 'memory.h', 'overlap.h', 'rows.h', 'vector.h', 'roots.h', 'rounding.h',
  'scatter.h', 'turns.h', 'distinct.h')
runtime_parts += files('premises.h',
  'pipes.h', 'stages.h', 'streams.h', 'tasks.h', 'recursion.h', 'zones.h')

runtime_parts += files('timers.h', 'shadow.h', 'watch_tables.h', 'watch_rules.h', 'watch.h')

runtime_text = custom_target(input: runtime_parts, output: 'parts.inc',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'])
