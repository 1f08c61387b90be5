/* loads.c: loads and stores that need not be made, since their location's value is at hand. */
#include "tile/optimize/optimize.h"

#include "tile/conflict.h"
#include "tile/optimize/copy.h"

typedef struct {
    GHashTable *latest; /* an access, by its location; to the length of `writes` after it */
    GPtrArray *writes;  /* in order; a loop's are also listed at its start */
} History;

static bool is_plain_access(const Item *item)
{
    return item->trace && item->operation != TILE_CALL && !item->trace->accessor->is_ordered;
}

static guint hash_location(const void *data)
{
    const Item *item = data;

    return (guint)item->operand[1]->number * 8191 + (guint)item->value * 67 + (guint)item->tile;
}

static gboolean is_same_location(const void *first, const void *second)
{
    const Item *one = first, *other = second;

    return one->operand[1] == other->operand[1] && one->value == other->value && one->type == other->type &&
           one->tile == other->tile;
}

static bool dominates(const Item *earlier, const Item *later)
{
    const Sequence *sequence = later->home;

    while (sequence && sequence != earlier->home)
        sequence = sequence->parent;
    return sequence && (item_is(earlier->operand[0], 1) || earlier->operand[0] == later->operand[0]);
}

static Item *known_value(const History *history, const Item *load)
{
    void *found = NULL, *since = NULL;

    if (!g_hash_table_lookup_extended(history->latest, load, &found, &since) || !dominates(found, load))
        return NULL;
    Item *earlier = found;
    for (guint index = GPOINTER_TO_UINT(since); index < history->writes->len; index++)
        if (conflict_between(earlier, history->writes->pdata[index], NULL))
            return NULL;
    return earlier->operation == TILE_STORE ? earlier->operand[2] : earlier;
}

static bool is_write(const Item *access)
{
    return access->operation != TILE_LOAD && access->trace->accessor->is_write;
}

static void forward(History *history, const Sequence *sequence)
{
    each (Item, item, sequence->items) {
        Item *value =
            item->operation == TILE_LOAD && is_plain_access(item) ? known_value(history, item) : NULL;

        if (value) {
            item->operation = TILE_COPY;
            item->operand[0] = value;
            item->count = 1;
            item->trace = NULL;
            continue;
        }
        if (item->trace || item->operation == ITEM_LOOP) {
            g_autoptr(GPtrArray) accesses = conflict_accesses(item);
            each (Item, access, accesses)
                if (is_write(access))
                    g_ptr_array_add(history->writes, access);
        }
        if (is_plain_access(item))
            g_hash_table_replace(history->latest, item, GUINT_TO_POINTER(history->writes->len));
        for (int side = 0; side < 2 && item->arm[side]; side++)
            forward(history, item->arm[side]);
    }
}

void optimize_reloads(Code **code)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_location, is_same_location);
    g_autoptr(GPtrArray) writes = g_ptr_array_new();

    forward(&(History){latest, writes}, (*code)->root);
    code_replace(code, copy_code(*code, FLATTEN_TRIVIAL, NULL, NULL));
}

/* A location that a loop keeps in a frame. */
typedef struct {
    const Item *model;
    Trace trace;
    bool is_written;
    Item *frame;
} Kept;

static bool vouches(const Item *item, const Kept *kept)
{
    return is_plain_access(item) && is_same_location(item, kept->model) && item_is(item->operand[0], 1) &&
           (item->operation == TILE_STORE || !kept->is_written);
}

/* An access that is sure to run if the loop does, and so shows that the location may be touched. */
static const Item *find_witness(const Item *loop, const Kept *kept)
{
    each (const Item, item, loop->arm[0]->items)
        if (vouches(item, kept))
            return item;
    for (const Item *inner = loop; inner && (inner == loop || inner->operation != ITEM_LOOP);
         inner = inner->home->owner) {
        guint index = 0;

        g_ptr_array_find(inner->home->items, inner, &index);
        while (index-- > 0) {
            const Item *item = inner->home->items->pdata[index];
            if (vouches(item, kept))
                return item;
            if (item->operation == TILE_CALL || item_holds(item, TILE_CALL))
                return NULL;
        }
    }
    return NULL;
}

static bool can_keep(const Item *loop, const GPtrArray *accesses, Kept *kept)
{
    const Item *address = kept->model->operand[1];

    each (const Item, access, accesses) {
        if (!is_plain_access(access) || !is_same_location(access, kept->model))
            continue;
        kept->is_written |= access->operation == TILE_STORE;
        each (const Item, other, accesses)
            if (!item_is(access->operand[0], 1) ||
                (!(is_plain_access(other) && is_same_location(other, access)) &&
                 conflict_within(access, other, loop)))
                return false;
    }
    const Item *witness = find_witness(loop, kept);
    if (witness) {
        kept->trace = *witness->trace;
        return true;
    }
    each (const Item, access, accesses)
        if (is_plain_access(access) && is_same_location(access, kept->model) &&
            (access->operation == TILE_STORE || !kept->is_written))
            kept->trace = *access->trace;
    kept->trace.accessor = accessor_guessed(kept->trace.accessor);
    return (address->operation == ITEM_SYMBOL || address->operation == ITEM_FRAME) && kept->model->value >= 0;
}

static Item *emit_access(Code *code, const Item *model, Trace *trace, Item *address, long offset, Item *value)
{
    Item access = {value ? TILE_STORE : TILE_LOAD,  model->type,           offset, .trace = trace,
                   .is_pointer = model->is_pointer, .count = value ? 3 : 2};

    return code_emit(code, &access, (Item *[]){code_constant(code, TILE_BOOL, 1), address, value});
}

/* `frames` gives the new frame of each old access that has one. */
static void keep_in_frames(Copier *copier, Item *loop, Item **frames)
{
    Code *code = copier->code;
    g_autoptr(GPtrArray) accesses = conflict_accesses(loop);
    g_autoptr(GHashTable) tried = g_hash_table_new(hash_location, is_same_location);
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);

    each (Item, access, accesses) {
        Kept kept = {.model = access};

        if (!is_plain_access(access) || frames[access->number] || item_is_within(access->operand[1], loop) ||
            !g_hash_table_add(tried, access) || !can_keep(loop, accesses, &kept))
            continue;
        copy_style(copier, access);
        kept.frame = code_emit(code, &(Item){ITEM_FRAME, TILE_U64, .value = 8}, NULL);
        emit_access(code, access, &kept.trace, kept.frame, 0,
                    emit_access(code, access, &kept.trace, copy_value(copier, access->operand[1]),
                                access->value, NULL));
        each (const Item, other, accesses)
            if (is_plain_access(other) && is_same_location(other, access))
                frames[other->number] = kept.frame;
        if (kept.is_written)
            g_ptr_array_add(written, g_memdup2(&kept, sizeof kept));
    }
    copy_plainly(copier, loop);
    each (Kept, kept, written)
        emit_access(code, kept->model, &kept->trace, copy_value(copier, kept->model->operand[1]),
                    kept->model->value, emit_access(code, kept->model, &kept->trace, kept->frame, 0, NULL));
}

static bool rewrite(Copier *copier, Item *item)
{
    Item **frames = copier->data, *frame = frames[item->number];

    if (item->operation == ITEM_LOOP)
        keep_in_frames(copier, item, frames);
    else if (frame)
        copier->map[item->number] =
            emit_access(copier->code, item, item->trace, frame, 0,
                        item->operation == TILE_STORE ? copy_value(copier, item->operand[2]) : NULL);
    return item->operation == ITEM_LOOP || frame;
}

void optimize_invariants(Code **code)
{
    g_autofree Item **frames = g_new0(Item *, (*code)->count);

    code_replace(code, copy_code(*code, FLATTEN_TRIVIAL, rewrite, frames));
}
