/* probes.h: rewriting a file so that it shows its accesses and calls to runtime/watch.h.
 *
 * A site is an access, a call, or what the library does through one argument. Its key is the same in every
 * file that knows its function. Where no probe can go, there is no site, and the program says that it is
 * blind to an assumption that needs one. Everything lives in the arena. */
#pragma once

#include "analysis/memory/address.h"
#include "instrument/wraps.h"

typedef struct {
    const Unit *unit;
    GHashTable *members; /* a set of strings: the keys that this file's own loops watch */
    bool sees_all;       /* other accesses matter too */
    bool is_open;        /* loops of other files may watch any site of this one */
    GHashTable *loops;   /* from a watched loop to its number in the file, plus 1 */

    GHashTable *numbers;      /* from a Function to a table from its Nodes to their places in it */
    GPtrArray *labels;        /* of strings: an initializer for each site */
    GPtrArray *routines;      /* of Function: those that are changed in place or copied */
    int names;                /* how many variables have been made */
    const Function *function; /* in hand */
    Wraps *wraps;             /* its own */
    const Node *unseen;       /* the first thing in it that cannot be observed */
} Probes;

Probes *probes_new(const Unit *unit);

const char *probes_key(Probes *probes, const Function *function, const Node *node, int argument);
const char *probes_place(const Unit *unit, const Node *node, int argument); /* a C string, for messages */
const char *probes_quote(const char *text);                                 /* as a C string */

/* The definition of an array with these initializers, and an empty element after them. */
const char *probes_table(const char *type, const char *name, const GPtrArray *rows);

/* Whether a loop can be given its hooks. */
bool probes_can_watch(const Unit *unit, const Function *function, const Node *loop);

/* Of Insertion. `loops` is C text that defines the array heddle_watch_loops. */
GPtrArray *probes_insert(Probes *probes, const char *loops);

unsigned probes_library_effects(const Node *call); /* EffectFlags, as far as the call itself tells */

/* The rest is shared by probes.c and probes_calls.c. */

bool probes_wants(Probes *probes, const Node *node, int argument);
int probes_add_site(Probes *probes, const Node *node, int argument);
int probes_add_note(Probes *probes, const Node *node, const char *callee); /* a site that no loop can name */
const char *probes_name(Probes *probes);
void probes_miss(Probes *probes, const Node *node);

/* Whether a statement expression around it would end the life of a literal too soon. */
bool probes_holds_literal(const Node *node);
bool probes_may_touch(const Node *node);    /* any memory */
bool probes_is_bit_field(const Node *node); /* or another value whose type __auto_type refuses */

/* Runs `code` after the expression, whose value is then in the variable `name`. */
void probes_follow(Probes *probes, const Node *node, const char *name, const char *first, const char *code);

void probes_add_call(Probes *probes, const Node *call);
