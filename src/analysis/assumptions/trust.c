#include "analysis/assumptions/trust.h"

#include "analysis/memory/summary.h"

static GHashTable *quiet_calls(const Trust *trust)
{
    GHashTable *calls = arena_table();

    each (Assumption, assumption, trust->assumptions)
        each (Contact, contact, assumption->kind == ASSUME_QUIET ? trust->contacts->all : NULL)
            if (assumption_is_first(assumption, contact))
                g_hash_table_add(calls, (void *)contact->node);
    return calls;
}

static void find_hushed(Trust *trust, GHashTable *quiet)
{
    const Contacts *contacts = trust->contacts;
    g_autoptr(GPtrArray) reached = g_ptr_array_new();

    each (Contact, contact, contacts->all)
        g_hash_table_add(trust->hushed, contact);
    g_ptr_array_add(reached, NULL);
    each (Function, function, reached)
        each (Contact, contact, g_hash_table_lookup(contacts->by_callee, function)) {
            if (g_hash_table_contains(quiet, contact->node))
                continue;
            g_hash_table_remove(trust->hushed, contact);
            each (Function, callee,
                  contact_is_call(contact)
                      ? effects_bodies_of_call(contacts->program->summaries, contact->node)
                      : NULL)
                if (!g_ptr_array_find(reached, callee, NULL))
                    g_ptr_array_add(reached, callee);
        }
}

const Program *trust_grant(const Contacts *contacts, const GPtrArray *assumptions)
{
    Program *program = arena_copy(contacts->program);
    Trust *trust = arena_copy(&((Trust){contacts, arena_list(), arena_table()}));

    g_ptr_array_extend(trust->assumptions, (GPtrArray *)assumptions, NULL, NULL);
    GHashTable *quiet = quiet_calls(trust);
    if (g_hash_table_size(quiet)) {
        find_hushed(trust, quiet);
        program->summaries = summaries_with_quiet_calls(program->summaries, quiet);
    }
    program->trust = trust;
    return program;
}

static bool is_pair(const Assumption *assumption, Act first, Act other)
{
    return assumption_is_first(assumption, first.contact) && assumption_is_other(assumption, other.contact);
}

static bool rules_out(const Assumption *assumption, Act earlier, Act later, bool is_carried)
{
    switch (assumption->kind) {
    case ASSUME_APART:
        return is_pair(assumption, earlier, later) || is_pair(assumption, later, earlier);
    case ASSUME_INDEPENDENT:
        return is_carried && ((earlier.is_write && is_pair(assumption, earlier, later)) ||
                              (later.is_write && is_pair(assumption, later, earlier)));
    case ASSUME_READ_FIRST:
        return is_carried && earlier.is_write && !later.is_write && is_pair(assumption, earlier, later);
    default:
        return false;
    }
}

bool trust_rules_out(const Trust *trust, Act earlier, Act later, bool is_carried)
{
    each (Assumption, assumption, trust->assumptions)
        if (rules_out(assumption, earlier, later, is_carried))
            return true;
    return is_carried && (g_hash_table_contains(trust->hushed, earlier.contact) ||
                          g_hash_table_contains(trust->hushed, later.contact));
}

bool trust_is_scratch(const Trust *trust, const Contact *contact)
{
    each (Assumption, assumption, trust->assumptions)
        if (assumption->kind == ASSUME_SCRATCH && assumption_is_first(assumption, contact))
            return true;
    return false;
}
