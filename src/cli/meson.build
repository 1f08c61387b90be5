cli_sources = files('cc.c', 'emit.c', 'explain.c', 'inputs.c', 'main.c', 'review.c', 'tune.c')
analyze_main = files('analyze.c')
cli_sources += files('simulate.c')
