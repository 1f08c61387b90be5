sources += files('answer.c', 'answer_spots.c')
