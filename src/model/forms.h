/* forms.h: the shapes that a nest could take, for a tuner to measure. The cost model picks one by its
 * estimates; these are all that its parts can propose, whatever they seem to cost. */
#pragma once

#include "analysis/loops.h"
#include "transform/region.h"

typedef struct {
    const char *label; /* "model" for the cost model's choice, and "shared" for threads alone */
    const Region *region;
} Form;

/* Of Form, the most promising first. All are legal, and their code can be written. */
GPtrArray *forms_find(const Program *program, const Site *site, gint64 deadline);
