/* entities.h: what is known of a variable or function while its declarations are still being found. */
#pragma once

#include "front/syntax.h"

typedef struct {
    Variable *variable; /* one of these two */
    Function *function;
    GArray *declarations; /* of CXCursor: those that are not merged in yet */
    CXCursor definition;  /* a body or initializer to lower; or the null cursor */
    Attributes attributes;
    unsigned declared;
    int address_uses;
    bool is_reached, has_unknown_attribute;
    bool has_outside_body; /* it is not just an inline definition */
} Entity;

/* Notes a declaration, to be merged later: most of those in system headers never are. */
Entity *entity_declare(Reader *reader, CXCursor declaration);

/* Makes the entity's Variable or Function, and brings it up to date. */
void entity_merge(Reader *reader, Entity *entity);

/* Merges it and, unless it is local, adds it to the reader's `reached`. */
void entity_reach(Reader *reader, Entity *entity);
Entity *entity_mention(Reader *reader, CXCursor declaration); /* declares and reaches it */

/* Marks it as used in ways that the IR does not show. */
void entity_expose(Reader *reader, Entity *entity);

/* definitions.c: lowers its body or initializer, if it has one. */
void entity_lower(Reader *reader, const Entity *entity);
