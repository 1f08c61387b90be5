sources += files('contest.c', 'finalists.c', 'space.c', 'version.c')
