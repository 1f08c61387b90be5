/* windows.h: the parts of the window search that `auto` uses too. */
#pragma once

#include "search/tuning.h"

/* One pass over the hot nests, each in a window of its own. */
void windows_tune_nests(Tuning *tuning);

/* The options of the program and of its environment, one after the other. */
void windows_tune_program(Tuning *tuning);
