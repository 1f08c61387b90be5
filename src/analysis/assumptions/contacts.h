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
    const Places *places;     /* NULL for a call itself */
} Contact;

typedef struct {
    const Program *program;
    const Function *function;
    const Node *loop;
    GPtrArray *all;          /* of Contact, each callee's once; the loop's first clause has none */
    GPtrArray *callees;      /* the Functions with a body that it may call, at any depth */
    GHashTable *by_node;     /* to a list of Contact */
    GHashTable *by_callee;   /* likewise, from a Function; those in the loop's own text are under NULL */
    const char *fingerprint; /* for fingerprint.c */
} Contacts;

Contacts *contacts_find(const Program *program, const Function *function, const Node *loop);

/* The Functions that a call may enter; NULL if it may run code whose text is not at hand. */
const GPtrArray *contacts_callees(const Program *program, const Node *call);

bool contact_is_call(const Contact *contact); /* the call itself, not its memory */

/* Whether only the call names its memory: that of unknown code, or what the library reaches by itself. */
bool contact_is_vague(const Contact *contact);

/* What may happen until a source call returns, the call's own contacts first. */
GPtrArray *contacts_under(const Contacts *contacts, const Node *call);

const char *contact_describe(const Contacts *contacts, const Contact *contact); /* as the source spells it */

/* For names.c: gives each contact its object. */
void contacts_name(Contacts *contacts);
