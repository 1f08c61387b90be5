sources += files('buffers.c', 'isolate.c', 'order.c', 'parts.c', 'pipeline.c', 'stages.c', 'tasks.c', 'values.c')
sources += files('weights.c')
