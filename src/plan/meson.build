sources += files('plan.c', 'text.c')
