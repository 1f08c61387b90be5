sources += files('assumption.c', 'contacts.c', 'fingerprint.c', 'names.c', 'trust.c', 'writers.c')
