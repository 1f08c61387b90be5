sources += files('answer.c', 'answer_spots.c')
sources += files('risky/answer_risks.c', 'risky/candidates.c', 'risky/proposal.c', 'risky/unlock.c')
sources += files('answer_forms.c', 'offer.c', 'progress.c', 'random.c', 'search.c', 'spots.c', 'tuning.c')
sources += files('windows/definition.c', 'windows/nests.c', 'windows/options.c', 'windows/program.c',
  'windows/window.c', 'windows/windows.c')
subdir('evolve')
subdir('kernels')
subdir('space')
sources += files('risky/evolution.c', 'risky/genes.c', 'risky/profile.c', 'risky/risky.c', 'risky/safety.c')
