/* search.h: the searches, each of which proposes plans until it is done or the runner is spent. */
#pragma once

#include "search/tuning.h"

/* A number that the command line may set, as --NAME. */
typedef struct {
    const char *name, *help;
    double least, most;
} SearchOption;

typedef struct Search {
    const char *name;
    void (*run)(Tuning *tuning);
} Search;

/* Gives a search this share of the time that is left. */
void search_run(Tuning *tuning, const Search *search, double share);

extern const Search searches[];              /* ends with a NULL name */
const Search *search_find(const char *name); /* NULL if there is none */
extern const SearchOption search_options[];  /* ends with a NULL name */

void search_windows(Tuning *tuning);
void search_evolve(Tuning *tuning);
void search_kernels(Tuning *tuning);
void search_random(Tuning *tuning);
void search_risky(Tuning *tuning); /* leaves the best plan alone, and sets the tuning's findings */
