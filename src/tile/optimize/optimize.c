#include "tile/optimize/optimize.h"

#include "tile/conflict.h"
#include "tile/optimize/copy.h"

enum { MOST_ROUNDS = 8 };

static void need(GPtrArray *work, bool *is_needed, Item *item)
{
    if (item && !is_needed[item->number]) {
        is_needed[item->number] = true;
        g_ptr_array_add(work, item);
    }
}

static void keep_needed(GPtrArray *items, const bool *is_needed)
{
    guint kept = 0;

    each (Item, item, items) {
        if (!is_needed[item->number])
            continue;
        items->pdata[kept++] = item;
        for (int side = 0; side < 2 && item->arm[side]; side++)
            keep_needed(item->arm[side]->items, is_needed);
        if (item_is_structure(item)) {
            keep_needed(item->carries, is_needed);
            keep_needed(item->results, is_needed);
        }
    }
    g_ptr_array_set_size(items, (int)kept);
}

static bool has_effect(const Item *item)
{
    if (item->operation == TILE_LOAD)
        return item->trace->accessor->is_ordered;
    return item->operation == TILE_RETURN || (item->trace && item->trace->accessor->is_write);
}

void optimize_prune(Code *code)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_autofree bool *is_needed = g_new0(bool, code->count);

    each (Item, item, items)
        if (has_effect(item))
            need(work, is_needed, item);
    each (Item, item, work) {
        for (int index = 0; index < item->count; index++)
            need(work, is_needed, item->operand[index]);
        need(work, is_needed, item->owner);
        need(work, is_needed, item->home ? item->home->owner : NULL);
    }
    keep_needed(code->root->items, is_needed);
}

static void tidy(Code **code, Flattening flattening)
{
    optimize_prune(*code);
    code_replace(code, copy_code(*code, flattening, NULL, NULL));
    optimize_prune(*code);
}

static guint fingerprint(const Code *code)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);
    guint hash = 0;

    each (const Item, item, items)
        hash = hash * 31 + (guint)item->operation * 7 + (guint)item->home->depth;
    return hash;
}

/* Each round uncovers more: a pointer that has become a value may point to another frame. */
void optimize_blindly(Code **code)
{
    guint before = 0;

    optimize_registers(code);
    for (int round = 0; round < MOST_ROUNDS && before != fingerprint(*code); round++) {
        before = fingerprint(*code);
        tidy(code, FLATTEN_TRIVIAL);
        optimize_registers(code);
        tidy(code, FLATTEN_TRIVIAL);
        optimize_small_loops(code);
        optimize_reloads(code);
        optimize_invariants(code);
        optimize_registers(code);
        tidy(code, FLATTEN_TRIVIAL);
    }
}

void optimize_with_profile(Code **code)
{
    tidy(code, FLATTEN_PROFITABLE);
    tidy(code, FLATTEN_TRIVIAL);
    optimize_addresses(code);
    optimize_reloads(code);
    tidy(code, FLATTEN_TRIVIAL);
    code_weigh(*code);
}

void optimize_spread(Code **code)
{
    optimize_prune(*code);
    optimize_inner_loops(code);
    optimize_prune(*code);
    optimize_reloads(code);
    optimize_prune(*code);
    code_weigh(*code);
}
