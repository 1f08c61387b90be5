sources += files('plan.c', 'risks.c', 'text.c')
