/* The names of objects. Any grouping of contacts would be sound; this one tries to be the programmer's. */
#include "analysis/assumptions/contacts.h"
#include "analysis/memory/liveness.h"
#include "analysis/memory/summary.h"
#include "ir/walk.h"

#include <string.h>

/* A value that a pointer variable is given. */
typedef struct {
    const Node *value; /* NULL if it is not known */
    const Function *holder;
} Source;

typedef struct {
    const Contacts *contacts;
    GHashTable *sources; /* Variable to a list of Source */
    GHashTable *targets; /* Variable to the name of what it points to */
} Naming;

static const char *target_of(Naming *naming, const Node *pointer, const Function *holder);

static const char *variable_name(const Naming *naming, const Variable *variable)
{
    const char *name = variable->name && *variable->name ? variable->name : "literal";

    return variable->owner && variable->owner != naming->contacts->function
               ? arena_printf("%s:%s", variable->owner->name, name)
               : name;
}

static const char *call_name(const Node *node, const Function *holder)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;

    return arena_printf("%s:%s()", holder->name, callee ? callee->name : node->kind == NODE_CALL ? "*" : "?");
}

/* With `has_fields`, a path that tells the members of a record apart. */
static const char *object_of(Naming *naming, const Node *lvalue, const Function *holder, bool has_fields)
{
    if (lvalue->variable)
        return variable_name(naming, lvalue->variable);
    if (lvalue->kind == NODE_DEREFERENCE || lvalue->kind == NODE_INDEX)
        return target_of(naming, lvalue->child[0], holder);
    if (lvalue->kind != NODE_MEMBER)
        return arena_printf("%s:%s", holder->name, lvalue->kind == NODE_STRING ? "literal" : "value");

    const char *record = object_of(naming, lvalue->child[0], holder, has_fields);
    if (!has_fields || !lvalue->field->name)
        return record;
    return g_str_has_suffix(record, "[]")
               ? arena_printf("%.*s->%s", (int)strlen(record) - 2, record, lvalue->field->name)
               : arena_printf("%s.%s", record, lvalue->field->name);
}

/* A copy of one pointer takes that one's name. Any other pointer keeps its own. */
static const char *follow(Naming *naming, const Variable *variable)
{
    const Contacts *contacts = naming->contacts;
    const char *name = g_hash_table_lookup(naming->targets, variable), *common = NULL;

    if (name)
        return name;
    name = arena_printf("%s[]", variable_name(naming, variable));
    g_hash_table_insert(naming->targets, (void *)variable, (void *)name);
    if (variable->owner == contacts->function && (ir_mentions(contacts->loop->child[LOOP_START], variable) ||
                                                  ir_defines(contacts->loop->child[LOOP_START], variable) ||
                                                  liveness_usage(contacts->loop, variable).may_read_first))
        return name;
    each (Source, source, g_hash_table_lookup(naming->sources, variable)) {
        const char *given = source->value ? target_of(naming, source->value, source->holder) : NULL;
        if (given && g_str_equal(given, name))
            continue;
        if (!given || (common && !g_str_equal(given, common)))
            return name;
        common = given;
    }
    g_hash_table_insert(naming->targets, (void *)variable, (void *)(common ? common : name));
    return common ? common : name;
}

static const char *target_of(Naming *naming, const Node *pointer, const Function *holder)
{
    if (pointer->type->kind == TYPE_ARRAY)
        return object_of(naming, pointer, holder, false);
    switch (pointer->kind) {
    case NODE_ADDRESS:
        return object_of(naming, pointer->child[0], holder, false);
    case NODE_BINARY:
        return target_of(naming, pointer->child[pointer->operation == OP_COMMA], holder);
    case NODE_CAST:
    case NODE_ASSIGN:
    case NODE_INCREMENT:
        return target_of(naming, pointer->child[0], holder);
    case NODE_CALL:
        return arena_printf("%s[]", call_name(pointer, holder));
    default:
        return pointer->kind == NODE_VARIABLE && ir_is_register(pointer->variable)
                   ? follow(naming, pointer->variable)
                   : arena_printf("%s[]", object_of(naming, pointer, holder, true));
    }
}

static void add_source(Naming *naming, const Variable *variable, const Node *value, const Function *holder)
{
    GPtrArray *sources = g_hash_table_lookup(naming->sources, variable);

    if (!sources)
        g_hash_table_insert(naming->sources, (void *)variable, sources = arena_list());
    if (!value || !address_is_null(value))
        g_ptr_array_add(sources, arena_copy(&((Source){value, holder})));
}

static void find_sources(Naming *naming, const Node *node, const Function *holder)
{
    if (node->kind == NODE_DEFINITION && node->child[0] && node->variable->type->kind == TYPE_POINTER)
        add_source(naming, node->variable, node->child[0], holder);
    if (node->kind == NODE_ASSIGN && node->operation == OP_NONE && node->child[0]->kind == NODE_VARIABLE &&
        node->type->kind == TYPE_POINTER)
        add_source(naming, node->child[0]->variable, node->child[1], holder);
    each (Function, callee,
          node->kind == NODE_CALL ? effects_bodies_of_call(naming->contacts->program->summaries, node) : NULL)
        each (Variable, parameter, callee->parameters) {
            bool is_direct = node->child[0]->function == callee && (int)parameter_index + 1 < node->count;
            if (parameter->type->kind == TYPE_POINTER)
                add_source(naming, parameter, is_direct ? node->child[parameter_index + 1] : NULL, holder);
        }
    each_child (child, node)
        find_sources(naming, child, holder);
}

void contacts_name(Contacts *contacts)
{
    Naming naming = {contacts, arena_table(), arena_table()};

    find_sources(&naming, contacts->loop, contacts->function);
    each (Function, callee, contacts->callees)
        find_sources(&naming, callee->body, callee);
    each (Contact, contact, contacts->all) {
        const Node *node = contact->node;
        contact->object =
            g_intern_string(contact_is_vague(contact) ? call_name(node, contact->function)
                            : contact->argument >= 0
                                ? target_of(&naming, node->child[contact->argument + 1], contact->function)
                                : object_of(&naming, node, contact->function, false));
    }
}
