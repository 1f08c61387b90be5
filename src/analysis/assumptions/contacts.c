#include "analysis/assumptions/contacts.h"

#include "analysis/memory/library.h"
#include "analysis/memory/summary.h"
#include "ir/jumps.h"
#include "ir/print.h"
#include "ir/walk.h"

#include <string.h>

typedef struct {
    Contacts *contacts;
    const Function *function;
    GPtrArray *own;
} Walker;

bool contact_is_call(const Contact *contact)
{
    return !contact->is_read && !contact->is_written;
}

bool contact_is_vague(const Contact *contact)
{
    return !ir_is_lvalue(contact->node) && contact->argument < 0;
}

const GPtrArray *contacts_callees(const Program *program, const Node *call)
{
    return effects_outside_bodies(program->summaries, call)->flags & EFFECT_UNKNOWN
               ? NULL
               : effects_bodies_of_call(program->summaries, call);
}

static void add(const Walker *walker, Contact wanted)
{
    GPtrArray *alike = g_hash_table_lookup(walker->contacts->by_node, wanted.node);

    if (!alike)
        g_hash_table_insert(walker->contacts->by_node, (void *)wanted.node, alike = arena_list());
    wanted.function = walker->function;
    /* A recursive function's text is met twice, and a library call may have several effects on an argument.
     */
    each (Contact, known, alike)
        if (known->argument == wanted.argument && contact_is_call(known) == contact_is_call(&wanted)) {
            known->is_read |= wanted.is_read;
            known->is_written |= wanted.is_written;
            known->places = wanted.places ? places_union(known->places, wanted.places) : NULL;
            if (!g_ptr_array_find(walker->own, known, NULL))
                g_ptr_array_add(walker->own, known);
            return;
        }
    Contact *contact = arena_copy(&wanted);
    g_ptr_array_add(alike, contact);
    g_ptr_array_add(walker->own, contact);
    g_ptr_array_add(walker->contacts->all, contact);
}

static void add_call(const Walker *walker, const Node *call, bool is_conditional)
{
    Summaries *summaries = walker->contacts->program->summaries;

    add(walker, (Contact){call, -1, .is_conditional = is_conditional});
    each (Effect, effect, effects_outside_bodies(summaries, call)->accesses)
        add(walker, (Contact){call, effect->argument, .is_read = !effect->is_write,
                              .is_written = effect->is_write, is_conditional, effect->places});
    each (Function, callee, effects_bodies_of_call(summaries, call))
        if (!g_ptr_array_find(walker->contacts->callees, callee, NULL))
            g_ptr_array_add(walker->contacts->callees, callee);
}

static void walk(const Walker *walker, const Node *parent, const Node *node, bool is_conditional);

static void walk_lengths(const Walker *walker, const Variable *variable, bool is_conditional)
{
    for (const Type *type = variable->type; type; type = type->element)
        walk(walker, NULL, type->length_code, is_conditional);
}

static void walk(const Walker *walker, const Node *parent, const Node *node, bool is_conditional)
{
    if (!node)
        return;
    Touch touch = address_touch(parent, node);
    bool branches = node->kind == NODE_IF || node->kind == NODE_SWITCH || node->kind == NODE_CONDITIONAL ||
                    node->operation == OP_AND || node->operation == OP_OR;

    if (touch && !(node->kind == NODE_VARIABLE && ir_is_register(node->variable)))
        add(walker, (Contact){node, -1, .is_read = touch & TOUCH_READ, .is_written = touch & TOUCH_WRITE,
                              is_conditional, points_to_lvalue(walker->contacts->program->points_to, node)});
    if (node->kind == NODE_CALL)
        add_call(walker, node, is_conditional);
    if (node->kind == NODE_OPAQUE || (node->kind == NODE_DEFINITION && node->variable->is_irregular))
        add(walker, (Contact){node, -1, .is_read = true, .is_written = true, is_conditional,
                              places_of_class(PLACES_GLOBAL | PLACES_ADDRESSABLE | PLACES_ESCAPED)});
    if (node->kind == NODE_DEFINITION)
        walk_lengths(walker, node->variable, is_conditional);
    each_child (child, node) {
        walk(walker, node, child, is_conditional || (branches && child_index));
        is_conditional = is_conditional || (node->kind == NODE_BLOCK && ir_find_exit(child, JUMPS_ALL));
    }
}

static Walker walker_for(Contacts *contacts, const Function *callee)
{
    Walker walker = {contacts, callee ? callee : contacts->function, arena_list()};

    g_hash_table_insert(contacts->by_callee, (void *)callee, walker.own);
    return walker;
}

Contacts *contacts_find(const Program *program, const Function *function, const Node *loop)
{
    Contacts *contacts = program->memos ? g_hash_table_lookup(program->memos, loop) : NULL;

    if (contacts)
        return contacts;
    contacts = arena_copy(&((Contacts){arena_copy(program), function, loop, arena_list(), arena_list(),
                                       arena_table(), arena_table(), NULL}));
    Walker walker = walker_for(contacts, NULL);
    each_child (part, loop)
        if (!ir_is_loop(loop) || part_index != LOOP_START)
            walk(&walker, loop, part, false);
    each (Function, callee, contacts->callees) {
        walker = walker_for(contacts, callee);
        each (Variable, parameter, callee->parameters)
            walk_lengths(&walker, parameter, false);
        walk(&walker, NULL, callee->body, false);
    }
    contacts_name(contacts);
    if (program->memos)
        g_hash_table_insert(program->memos, (void *)loop, contacts);
    return contacts;
}

GPtrArray *contacts_under(const Contacts *contacts, const Node *call)
{
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    GPtrArray *found = arena_list();

    each (Contact, contact, g_hash_table_lookup(contacts->by_node, call))
        g_ptr_array_add(found, contact);
    each (Contact, contact, found)
        each (Function, callee,
              contact_is_call(contact) ? effects_bodies_of_call(contacts->program->summaries, contact->node)
                                       : NULL)
            if (g_hash_table_add(entered, callee))
                g_ptr_array_extend(found, g_hash_table_lookup(contacts->by_callee, callee), NULL, NULL);
    return found;
}

const char *contact_describe(const Contacts *contacts, const Contact *contact)
{
    enum { LONGEST = 60 };
    const Node *node = contact->node;
    const char *text = node->type ? ir_describe(contacts->program->unit, node) : "a statement";

    if (node->kind == NODE_CALL && node->child[0]->function && strlen(text) > LONGEST)
        text = arena_printf("%s(...)", node->child[0]->function->name);
    return arena_adopt(g_utf8_make_valid(text, -1), g_free);
}
