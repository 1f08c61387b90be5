/* trust.h: a program as one loop sees it once its assumptions are granted.
 *
 * Nothing here asks whether a person approved them: the `assume` step does, and the search only looks. */
#pragma once

#include "analysis/assumptions/assumption.h"

typedef struct Trust {
    const Contacts *contacts;
    GPtrArray *assumptions;
    GHashTable *hushed; /* a set: the Contacts that the loop reaches only within quiet calls */
} Trust;

/* `assumptions`, a list of Assumption, are all that hold; the program's earlier ones do not count. */
const Program *trust_grant(const Contacts *contacts, const GPtrArray *assumptions);

/* Whether the promises rule out that `earlier` and then `later` touch one byte, each reading or writing as
 * told: in different iterations with `is_carried`, and else at all. */
typedef struct {
    const Contact *contact;
    bool is_write;
} Act;

bool trust_rules_out(const Trust *trust, Act earlier, Act later, bool is_carried);
bool trust_is_scratch(const Trust *trust, const Contact *contact);
