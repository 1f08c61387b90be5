/* window.h: the exhaustive search of program windows, after Mustafa and Eigenmann. It knows nests and options
 * only as numbers, and leaves building and timing to its caller.
 *
 * A window's space is one on/off bit for each nest and one value for each option. Options that depend on each
 * other form a group, which is searched in full, while the others keep their best values. Two groups share
 * their runs where the patterns of bits let their effects be told apart. All windows are measured in the same
 * runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { WINDOW_MOST_NESTS = 6, WINDOW_MOST_OPTIONS = 32 };

typedef struct {
    unsigned bits;                   /* the nests that are on */
    int values[WINDOW_MOST_OPTIONS]; /* 0 is how things stand */
} Setting;

typedef struct Window Window;

/* One window's part in one run. */
typedef struct {
    Window *window;
    Setting setting;
    double seconds[WINDOW_MOST_NESTS]; /* for the caller to fill; INFINITY if the setting fails */
} Probe;

struct Window {
    int nests, options;
    int sizes[WINDOW_MOST_OPTIONS];  /* how many values each option has */
    int groups[WINDOW_MOST_OPTIONS]; /* equal for dependent options; the lowest is searched first */
    void *data;

    Setting best;
    struct Stage *stage;
};

typedef struct {
    /* Whether two windows would disturb each other's times in one run. */
    bool (*conflict)(const Window *first, const Window *second, void *data);
    /* Fills in a probe whose times are known without a run. */
    bool (*recall)(Probe *probe, void *data);
    /* Fills in the probes of these runs, each a list of Probe. False ends the search. */
    bool (*measure)(const GPtrArray *runs, void *data);
    /* Called with the windows that have just searched a group; may change their `best`. */
    void (*settle)(const GPtrArray *windows, void *data);
    void *data;
    int width;        /* how many runs to ask for at once */
    double most_runs; /* groups share their runs only if all of those can be made */
} WindowJudge;

/* Leaves each window's best setting in it. `windows` are in the order of their importance. */
void windows_search(const GPtrArray *windows, const WindowJudge *judge);

/* Numbers the connected components of `count` options, in the order of their first members.
 * `depends[first * count + second]` is an edge. */
void windows_group(int count, const bool *depends, int *groups);
