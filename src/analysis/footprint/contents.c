/* contents.c: what a path knows of the values in memory.
 *
 * A scan such as `while (a[i] < pivot) i++` has no bound in its text. It cannot pass an element that is known
 * not to be less than the pivot, though: the pivot's own, or one that an earlier scan stopped at. All that
 * this assumes of `<` is that it never holds both ways and is transitive, which is true of NaNs too. */
#include "analysis/footprint/visit.h"

#include "ir/walk.h"

enum { LONGEST_CHAIN = 3 };

static bool is_same_token(Token first, Token second)
{
    return first.number && first.number == second.number && first.field == second.field;
}

static bool is_private(Content address)
{
    return address.base && !address.base->variable;
}

static bool ends_before(const Path *path, const Cell *first, const Cell *second)
{
    const Linear *distance = linear_add(second->address.number, -1, first->address.number);

    return first->type->size > 0 && facts_imply(path->facts, linear_shift(distance, -first->type->size));
}

/* Asked as late as possible, since later conditions may show that a store went elsewhere. */
static bool is_current(const Path *path, const Cell *cell)
{
    for (const Cell *later = path->cells; later != cell; later = later->earlier)
        if (later->is_stored && (later->address.base != cell->address.base ||
                                 !(ends_before(path, later, cell) || ends_before(path, cell, later))))
            return false;
    return true;
}

static void add_cell(Path *path, Content address, const Type *type, Token token, bool is_stored)
{
    path->cells = arena_copy(&((Cell){path->cells, address, type, token, is_stored}));
}

static void add_touch(Visitor *visitor, const Path *path, Content address, const Node *lvalue, bool is_write)
{
    const Linear *size = lvalue->type->size >= 0 ? linear_constant(lvalue->type->size) : NULL;

    if (lvalue->kind == NODE_MEMBER && lvalue->field->is_bit_field)
        size = linear_constant(lvalue->field->size);
    g_ptr_array_add(visitor->touches,
                    arena_copy(&((Touch){path->facts, address, size, is_write, lvalue, NULL})));
}

static bool can_keep(const Visitor *visitor, Content address, const Node *lvalue)
{
    return visitor->follows_contents && address.base && address.number && !is_private(address) &&
           !(lvalue->kind == NODE_MEMBER && lvalue->field->is_bit_field);
}

Path *contents_load(Visitor *visitor, const Path *path, Content address, const Node *lvalue)
{
    Path *next = path_with(path, visit_unknown(visitor));

    add_touch(visitor, path, address, lvalue, false);
    if (!can_keep(visitor, address, lvalue))
        return next;
    for (const Cell *cell = path->cells; cell; cell = cell->earlier)
        if (cell->address.base == address.base && linear_equal(cell->address.number, address.number) &&
            type_equal(cell->type, lvalue->type) && cell->token.number && is_current(path, cell)) {
            next->result.token = cell->token;
            return next;
        }
    add_cell(next, address, lvalue->type, next->result.token, false);
    return next;
}

Path *contents_forget(const Path *path)
{
    Path *next = arena_copy(path);

    next->cells = NULL;
    next->stores++;
    return next;
}

Path *contents_store(Visitor *visitor, const Path *path, Content address, const Node *lvalue, Content value)
{
    Path *next = path_with(path, value);

    add_touch(visitor, path, address, lvalue, true);
    if (is_private(address))
        return next;
    if (!can_keep(visitor, address, lvalue))
        return contents_forget(next);
    add_cell(next, address, lvalue->type, value.token, true);
    next->stores++;
    return next;
}

/* Along a chain of rankings. If a NaN is possible, all links but one must be strict. */
static bool is_ranked_over(const Path *path, Token left, Token right, int links, bool has_doubt)
{
    if (is_same_token(left, right))
        return true;
    for (const Ranking *known = path->rankings; known && links; known = known->earlier)
        if (is_same_token(left, known->is_less ? known->right : known->left) &&
            !(has_doubt && known->may_be_unordered) &&
            is_ranked_over(path, known->is_less ? known->left : known->right, right, links - 1,
                           has_doubt || known->may_be_unordered))
            return true;
    return false;
}

static bool is_not_less(const Path *path, Token left, Token right)
{
    return is_ranked_over(path, left, right, LONGEST_CHAIN, false);
}

static Token part_of(Token whole, const Field *field)
{
    return !field ? whole : whole.field ? (Token){0} : (Token){whole.number, field};
}

static bool is_stopper(const Path *path, const Cell *cell, const Stopper *stopper)
{
    Token key = part_of(cell->token, stopper->field);

    return cell->address.base == stopper->base && type_equal(cell->type, stopper->type) &&
           (stopper->is_high ? is_not_less(path, key, stopper->pivot)
                             : is_not_less(path, stopper->pivot, key)) &&
           is_current(path, cell);
}

GPtrArray *contents_positions(const Path *path, const Stopper *stopper)
{
    GPtrArray *positions = arena_list();

    for (const Cell *cell = path->cells; cell; cell = cell->earlier) {
        const Linear *position = linear_divide(cell->address.number, cell->type->size);
        if (position && is_stopper(path, cell, stopper))
            g_ptr_array_add(positions, (void *)position);
    }
    return positions;
}

/* An element that is beyond the pivot is none of those that are known not to be. */
static void tell_apart(Path *path, Token element, Token pivot, bool is_high)
{
    for (const Cell *cell = path->cells; cell; cell = cell->earlier) {
        const Field *field = cell->token.field ? NULL : element.field;
        if (!is_same_token(part_of(cell->token, field), element) || !is_current(path, cell))
            continue;
        const Linear *here = linear_divide(cell->address.number, cell->type->size);
        each (Linear, there,
              contents_positions(
                  path, &(Stopper){cell->address.base, cell->type, field, pivot, .is_high = is_high}))
            for (int sign = 1; sign >= -1; sign -= 2) {
                const Linear *distance = linear_scale(linear_add(there, -1, here), sign);
                if (facts_imply(path->facts, distance))
                    path->facts = facts_add(path->facts, linear_shift(distance, -1));
            }
    }
}

static void add_ranking(Path *path, Token left, Token right, bool is_less, const Type *type)
{
    path->rankings = arena_copy(
        &((Ranking){path->rankings, left, right, is_less, !is_less && type->kind != TYPE_INTEGER}));
}

static void assume_less(const Path *path, Token left, Token right, GPtrArray *paths)
{
    Path *next = arena_copy(path);

    if (is_not_less(path, left, right))
        return;
    tell_apart(next, left, right, true);
    tell_apart(next, right, left, false);
    add_ranking(next, left, right, true, NULL);
    if (next->facts == path->facts || facts_are_possible(next->facts))
        g_ptr_array_add(paths, next);
}

void contents_compare(Visitor *visitor, const Path *path, const Node *comparison, const Content *operands,
                      GPtrArray *yes, GPtrArray *no)
{
    Operation operation = comparison->operation;
    bool is_strict = operation == OP_LESS || operation == OP_GREATER,
         is_mirrored = operation == OP_GREATER || operation == OP_LESS_EQUAL;
    Token left = operands[is_mirrored].token, right = operands[!is_mirrored].token;
    bool is_ranked = left.number && right.number && operation != OP_EQUAL && operation != OP_NOT_EQUAL;
    Path *not_less = arena_copy(path);

    visitor->rankings += is_ranked;
    if (is_ranked && visitor->follows_contents)
        add_ranking(not_less, left, right, false, comparison->child[0]->type);
    g_ptr_array_add(is_strict ? no : yes, not_less);
    if (is_ranked && visitor->follows_contents &&
        (is_strict || comparison->child[0]->type->kind == TYPE_INTEGER))
        assume_less(path, left, right, is_strict ? yes : no);
    else
        g_ptr_array_add(is_strict ? yes : no, (void *)path);
}

static gboolean is_same_stopper(const void *first, const void *second)
{
    const Stopper *one = first, *other = second;

    return one->base == other->base && one->field == other->field && one->is_high == other->is_high &&
           one->is_ahead == other->is_ahead && is_same_token(one->pivot, other->pivot);
}

static void add_stoppers(const Path *path, Token pivot, GPtrArray *stoppers)
{
    for (const Cell *cell = path->cells; cell; cell = cell->earlier)
        for (int kind = 0; kind < 4; kind++) {
            Stopper stopper = {cell->address.base, cell->type, cell->type->record ? pivot.field : NULL, pivot,
                               kind % 2,           kind / 2};
            if ((stopper.field || !cell->type->record) &&
                !g_ptr_array_find_with_equal_func(stoppers, &stopper, is_same_stopper, NULL) &&
                is_stopper(path, cell, &stopper))
                g_ptr_array_add(stoppers, arena_copy(&stopper));
        }
}

GPtrArray *contents_stoppers(const Path *path, const Node *loop)
{
    GPtrArray *stoppers = arena_list();

    for (int index = 0; index < path->bound; index++) {
        const Binding *binding = &path->bindings[index];
        const Record *record = binding->variable->type->record;
        if (!ir_mentions(loop, binding->variable) || ir_assigns(loop, binding->variable))
            continue;
        if (!record)
            add_stoppers(path, binding->content.token, stoppers);
        else
            each (Field, field, record->fields)
                if (type_is_scalar(field->type))
                    add_stoppers(path, part_of(binding->content.token, field), stoppers);
    }
    return stoppers;
}

void contents_place(Visitor *visitor, Path *path, const Stopper *stopper, const Linear *position)
{
    Token whole = visit_unknown(visitor).token, key = part_of(whole, stopper->field);

    add_cell(path, (Content){linear_scale(position, stopper->type->size), .base = stopper->base},
             stopper->type, whole, false);
    add_ranking(path, stopper->is_high ? key : stopper->pivot, stopper->is_high ? stopper->pivot : key, false,
                stopper->field ? stopper->field->type : stopper->type);
}
