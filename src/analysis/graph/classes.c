#include "analysis/graph/classes.h"

#include "analysis/assumptions/trust.h"
#include "ir/walk.h"

static bool does(const Contact *contact, const Access *access)
{
    return access->is_write ? contact->is_written : contact->is_read;
}

static GPtrArray *find_contacts(const Contacts *contacts, const Access *access)
{
    const Node *source = access->call ? access->call->origin : access->site->origin;
    const GPtrArray *own = g_hash_table_lookup(contacts->by_node, source);
    bool is_library =
        access->call && access->call->child[0]->function && !access->call->child[0]->function->body;
    GPtrArray *found = arena_list();

    if (!own || access->base->kind == BASE_SCALAR || access->base->kind == BASE_WORLD)
        return found;
    each (Contact, contact, access->call ? contacts_under(contacts, source) : own) {
        bool is_other_argument = is_library && contact->node == source && contact->argument >= 0 &&
                                 access->argument >= 0 && contact->argument != access->argument;
        if (does(contact, access) && !is_other_argument &&
            (!access->call || places_overlap(contact->places, access->places)))
            g_ptr_array_add(found, contact);
    }
    return found;
}

const GPtrArray *classes_contacts(const Contacts *contacts, Access *access)
{
    if (!access->contacts)
        access->contacts = find_contacts(contacts, access);
    return access->contacts->len ? access->contacts : NULL;
}

bool classes_may_meet(const Graph *graph, const Contact *one, const Contact *other)
{
    return places_overlap(one->places, other->places) &&
           (!graph->nest->program->unit->dialect.strict_aliasing || !ir_is_lvalue(one->node) ||
            !ir_is_lvalue(other->node) || lvalue_types_may_alias(one->node, other->node));
}

bool classes_is_exact(const Reference *reference)
{
    const Access *access = reference->access;

    if (access->base->kind == BASE_SCALAR || access->base->kind == BASE_WORLD)
        return true;
    for (int dimension = 0; dimension < reference->array->rank; dimension++)
        if (!polynomial_is_affine(reference->subscripts[dimension]))
            return false;
    return access->base->kind != BASE_UNKNOWN &&
           (access->is_certain || polynomial_is_invariant(access->offset));
}

static bool is_in_quiet_call(const Graph *graph, const Access *access)
{
    const Program *program = graph->nest->program;
    const GPtrArray *contacts =
        access->call ? classes_contacts(program->trust->contacts, (Access *)access) : NULL;

    if (access->call && summaries_is_quiet(program->summaries, access->call))
        return true;
    each (Contact, contact, contacts)
        if (!g_hash_table_contains(program->trust->hushed, contact))
            return false;
    return contacts;
}

bool classes_are_ruled_out(const Graph *graph, const Reference *source, const Reference *sink,
                           const Loop *carrier)
{
    const Trust *trust = graph->nest->program->trust;
    bool is_carried = carrier == graph->nest->root, is_any_ruled_out = false;

    if (!trust)
        return false;
    /* A call that may never happen proves nothing. */
    if (is_carried && (is_in_quiet_call(graph, source->access) || is_in_quiet_call(graph, sink->access)))
        return true;
    if (source->array == sink->array && source->array->base->kind != BASE_ROWS && classes_is_exact(source) &&
        classes_is_exact(sink))
        return false;
    each (Contact, earlier, classes_contacts(trust->contacts, source->access))
        each (Contact, later, classes_contacts(trust->contacts, sink->access)) {
            if (trust_rules_out(trust, (Act){earlier, source->access->is_write},
                                (Act){later, sink->access->is_write}, is_carried))
                is_any_ruled_out = true;
            else if (classes_may_meet(graph, earlier, later))
                return false;
        }
    return is_any_ruled_out;
}

bool classes_is_scratch(const Graph *graph, const Array *array)
{
    const Trust *trust = graph->nest->program->trust;

    each (Reference, reference, trust ? array->references : NULL) {
        const GPtrArray *contacts = classes_contacts(trust->contacts, reference->access);
        each (Contact, contact, contacts)
            if (!trust_is_scratch(trust, contact))
                return false;
        if (!contacts)
            return false;
    }
    return trust;
}
