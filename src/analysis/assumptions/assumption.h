/* assumption.h: what a person can promise about one loop, after Yu's Risky Thread Extraction.
 *
 * A promise is about each run of the loop by itself, from its first test to its end, and about bytes. An
 * iteration is the test, the body and the step. An object that is born in an iteration shares no byte with
 * what lay at its address before. Below, FIRST is the first object, and OTHER each of the others in turn. */
#pragma once

#include "analysis/assumptions/contacts.h"

typedef enum {
    /* No byte is touched through both FIRST and OTHER, even by one iteration, if either writes it. */
    ASSUME_APART,
    /* No byte that one iteration writes through FIRST does another iteration read or write through OTHER,
     * which may be the same object. */
    ASSUME_INDEPENDENT,
    /* No iteration reads through OTHER a byte that an earlier iteration wrote through FIRST. */
    ASSUME_READ_FIRST,
    /* All objects count as FIRST, as the names of buffers. Each byte that an iteration reads through FIRST,
     * it has written through FIRST before. After the loop, no code reads a byte that the loop wrote through
     * FIRST before writing it again. */
    ASSUME_SCRATCH,
    /* All objects are calls. Until they return they do no input or output, use none of the library's hidden
     * state, do not end the program or jump out, and do not depend on their thread. They write no byte that
     * another iteration touches, and read none that another writes. So `exit` or `printf` is never called. */
    ASSUME_QUIET,
    ASSUMPTION_KINDS,
} AssumptionKind;

typedef struct {
    AssumptionKind kind;
    GPtrArray *objects; /* of interned names, as in Contact */
} Assumption;

/* From the words of a plan's step: assume KIND OBJECT... [KEY=VALUE...]. NULL if they are none. */
Assumption *assumption_read(char *const *words);

bool assumption_has_others(const Assumption *assumption); /* else all its objects are FIRST */
const char *assumption_kind_name(AssumptionKind kind);

/* Whether the contact is of FIRST, or of an OTHER. Both may hold. For ASSUME_QUIET, all its calls are first.
 */
bool assumption_is_first(const Assumption *assumption, const Contact *contact);
bool assumption_is_other(const Assumption *assumption, const Contact *contact);

/* The contact that best shows the object at this index; NULL if the loop has no such object. */
const Contact *assumption_example(const Assumption *assumption, const Contacts *contacts, guint index);

/* One sentence. `examples` has a string for each object: one of its contacts, as the source spells it. */
const char *assumption_sentence(const Assumption *assumption, const GPtrArray *examples);
