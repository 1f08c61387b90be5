sources += files('answer.c', 'answer_spots.c')
sources += files('answer_risks.c', 'candidates.c', 'proposal.c', 'unlock.c')
