/* contacts.h: the source's accesses and calls that a loop can reach, sorted into objects with names.
 *
 * An object is only a name for a set of accesses in the text, in callees too, whatever call leads to them.
 * It is the variable that they name, or the pointer that they go through, followed back through copies and
 * parameters: `table`, `mesh[]`, `c->state[]`, `walk:node[]` for a pointer of the callee `walk`. A call is
 * named by its holder and its callee, as in `check:exit()`. Everything lives in the arena. */
#pragma once

#include "analysis/memory/program.h"

typedef struct {
    const Node *node;         /* of the source: a whole lvalue that is no register, or a call */
    int argument;             /* for what a library call does through an argument: which, from 0; else -1 */
    const Function *function; /* whose text holds it */
    const char *object;       /* interned, so equal names are equal pointers */
    bool is_read, is_written; /* neither, for the contact that stands for a call itself */
    bool is_conditional;      /* it may be skipped when its function, or an iteration, runs */
} Contact;

typedef struct {
    const Program *program;
    const Function *function;
    const Node *loop;
    GPtrArray *all;      /* of Contact, each callee's once; the loop's first clause has none */
    GPtrArray *callees;  /* the Functions with a body that it may call, at any depth */
    GHashTable *by_node; /* to a list of Contact */
} Contacts;

Contacts *contacts_find(const Program *program, const Function *function, const Node *loop);

/* The Functions that a call may enter; NULL if it may run code whose text is not at hand. */
const GPtrArray *contacts_callees(const Program *program, const Node *call);
