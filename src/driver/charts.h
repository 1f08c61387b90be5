/* charts.h: the kernel-level graphs of each function, as JSON; docs/kernels.md lists its keys. */
#pragma once

#include "model/decide.h"

#include <jansson.h>

json_t *charts_to_json(const Decision *decision, bool is_absolute);
