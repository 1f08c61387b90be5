/* invariant.c: one path that covers many, as the top of a loop's body covers all iterations.
 *
 * Whatever differs between the paths gets a new symbol. The facts about those are guessed from a few
 * patterns, and each is kept as far as every path proves it. A guess only ever gets weaker, so a loop's
 * rounds come to an end. */
#include "analysis/footprint/visit.h"

#include "ir/walk.h"

/* A guess is that a form is at least some number between these. */
enum { STRONGEST = 1, WEAKEST = -1, MOST_IN_TRIPLES = 6 };

typedef enum { SLOT_SAME, SLOT_MOVES, SLOT_IN_OBJECT, SLOT_UNKNOWN } Change;

typedef struct {
    const Linear *form;
    long lowest, weakest;
} Guess;

struct Cover {
    Visitor *visitor;
    const Path *origin;
    const Path *first; /* has all the bindings */
    const Node *loop;  /* may be NULL */
    Change *changes;   /* of each binding */
    bool stores;
    GPtrArray *stoppers; /* of Stopper: if memory changes, the elements that still stay in it somewhere */
    GPtrArray *guesses;  /* of Guess */
    int moving;          /* the new symbols: those of bindings, then those of stoppers */
};

/* A pointer counts in elements, so that it keeps its alignment. */
static long unit_of(const Variable *variable)
{
    return variable->type->kind == TYPE_POINTER ? MAX(variable->type->element->size, 1) : 1;
}

static const Linear *number_of(const Binding *binding)
{
    return visit_holds_value(binding->variable)
               ? linear_divide(binding->content.number, unit_of(binding->variable))
               : NULL;
}

static Change change_of(const Cover *cover, const Path *path, int index)
{
    const Binding *was = &cover->first->bindings[index], *now = &path->bindings[index];
    Content old = was->content, new = now->content;

    if (old.base != new.base)
        return SLOT_UNKNOWN;
    if (!old.number && !new.number)
        return old.token.number == new.token.number &&old.token.field == new.token.field ? SLOT_SAME
                                                                                         : SLOT_UNKNOWN;
    if (old.number && linear_equal(old.number, new.number) && old.number->width <= cover->origin->symbols)
        return SLOT_SAME;
    return number_of(was) && number_of(now) ? SLOT_MOVES : old.base ? SLOT_IN_OBJECT : SLOT_UNKNOWN;
}

static void add_guess(Cover *cover, const Linear *form, long weakest)
{
    if (!form || form->width <= cover->origin->symbols)
        return;
    for (int sign = 1; sign >= -1; sign -= 2) {
        Guess guess = {linear_scale(form, sign), STRONGEST, weakest};
        bool is_new = guess.form != NULL;
        each (Guess, known, cover->guesses)
            is_new &= !linear_equal(known->form, guess.form);
        if (is_new)
            g_ptr_array_add(cover->guesses, arena_copy(&guess));
    }
}

/* The bindings with their new symbols, and no facts about those. */
static Path *bare_path(const Cover *cover)
{
    Path *path = cover->stores ? contents_forget(cover->origin) : arena_copy(cover->origin);
    Binding *bindings = arena_allocate((size_t)(cover->first->bound + 1) * sizeof(Binding));

    for (int index = 0; index < cover->first->bound; index++) {
        Content *content = &bindings[index].content;
        bindings[index] = cover->first->bindings[index];
        if (cover->changes[index] == SLOT_MOVES)
            content->number = linear_scale(linear_symbol(path->symbols++), unit_of(bindings[index].variable));
        else if (cover->changes[index] == SLOT_IN_OBJECT)
            content->number = NULL;
        else if (cover->changes[index] == SLOT_UNKNOWN)
            *content = visit_unknown(cover->visitor);
    }
    path->bindings = bindings;
    path->bound = cover->first->bound;
    each (Stopper, stopper, cover->stoppers)
        contents_place(cover->visitor, path, stopper, linear_symbol(path->symbols++));
    return path;
}

/* What a sum of variables and constants would be, were there no wrapping. Good enough for a guess. */
static const Linear *sketch(const Path *path, Node *expression)
{
    const Node *node = ir_strip_casts(expression);
    const Content *content = node->kind == NODE_VARIABLE ? path_find(path, node->variable) : NULL;

    if (content)
        return number_of(&(Binding){node->variable, *content});
    if (node->kind == NODE_BINARY && (node->operation == OP_ADD || node->operation == OP_SUBTRACT))
        return linear_add(sketch(path, node->child[0]), node->operation == OP_ADD ? 1 : -1,
                          sketch(path, node->child[1]));
    return node->kind == NODE_INTEGER ? linear_constant(node->value) : NULL;
}

/* That a symbol stays on one side of zero, a variable, a quotient or a known element's position. */
static void guess_sides(Cover *cover, const Path *bare, const Linear *symbol)
{
    add_guess(cover, symbol, WEAKEST);
    for (int index = 0; index < bare->bound; index++)
        add_guess(cover, linear_add(symbol, -1, number_of(&bare->bindings[index])), WEAKEST);
    for (const Quotient *quotient = bare->quotients; quotient; quotient = quotient->earlier)
        add_guess(cover, linear_add(symbol, -1, quotient->symbol), WEAKEST);
    for (const Cell *cell = bare->cells; cell; cell = cell->earlier)
        add_guess(cover, linear_add(symbol, -1, linear_divide(cell->address.number, cell->type->size)),
                  WEAKEST);
}

/* That a variable moves one way, that it keeps up with another, or that its steps are those of two others. */
static void guess_steps(Cover *cover, const GPtrArray *steps)
{
    each (Linear, one, steps) {
        add_guess(cover, one, 0);
        for (guint second = 0; second < one_index; second++)
            for (int sign = 1; sign >= -1; sign -= 2) {
                const Linear *pair = linear_add(one, sign, steps->pdata[second]);
                add_guess(cover, pair, 0);
                for (guint third = 0; third < second && steps->len <= MOST_IN_TRIPLES; third++) {
                    add_guess(cover, linear_add(pair, 1, steps->pdata[third]), 0);
                    add_guess(cover, linear_add(pair, -1, steps->pdata[third]), 0);
                }
            }
    }
}

static void make_guesses(Cover *cover)
{
    const Path *bare = bare_path(cover);
    GPtrArray *steps = arena_list();

    cover->guesses = arena_list();
    cover->moving = bare->symbols - cover->origin->symbols;
    for (int symbol = cover->origin->symbols; symbol < bare->symbols; symbol++)
        guess_sides(cover, bare, linear_symbol(symbol));
    for (int index = 0; index < cover->origin->bound; index++) {
        const Linear *step =
            linear_add(number_of(&bare->bindings[index]), -1, number_of(&cover->origin->bindings[index]));
        if (step && cover->changes[index] == SLOT_MOVES)
            g_ptr_array_add(steps, (void *)step);
    }
    guess_steps(cover, steps);
    if (cover->loop)
        each (Node, node, ir_collect(cover->loop, NODE_BINARY))
            if (node->operation >= OP_LESS && node->operation <= OP_NOT_EQUAL)
                add_guess(cover, linear_add(sketch(bare, node->child[0]), -1, sketch(bare, node->child[1])),
                          WEAKEST);
}

/* Any position would be right. The farthest stays ahead of the scan longest; in doubt, the latest does. */
static const Linear *choose_position(const Path *path, const Stopper *stopper)
{
    const Linear *best = NULL;

    each (Linear, position, contents_positions(path, stopper))
        if (!best || facts_imply(path->facts,
                                 linear_scale(linear_add(position, -1, best), stopper->is_ahead ? 1 : -1)))
            best = position;
    return best;
}

static bool weaken(Cover *cover, const Path *path)
{
    const Linear **values = (const Linear **)arena_allocate((size_t)(cover->moving + 1) * sizeof(Linear *));
    GPtrArray *kept = arena_list();
    bool has_changed = false;
    int count = 0;

    for (int index = 0; index < cover->first->bound; index++)
        if (cover->changes[index] == SLOT_MOVES)
            values[count++] = number_of(&path->bindings[index]);
    each (Stopper, stopper, cover->stoppers)
        values[count++] = choose_position(path, stopper);
    each (Guess, guess, cover->guesses) {
        long lowest =
            facts_lowest(path->facts, linear_substitute(guess->form, cover->origin->symbols, values));
        has_changed |= lowest < guess->lowest;
        guess->lowest = MIN(guess->lowest, lowest);
        if (guess->lowest >= guess->weakest)
            g_ptr_array_add(kept, guess);
    }
    cover->guesses = kept;
    return has_changed;
}

/* Finds what needs a symbol, and returns whether that has changed. */
static bool reshape(Cover *cover, const Path *path)
{
    bool has_changed = false;

    for (int index = 0; index < cover->first->bound; index++) {
        Change change = change_of(cover, path, index);
        has_changed |= change > cover->changes[index];
        cover->changes[index] = MAX(cover->changes[index], change);
    }
    if (!cover->stores && path->stores != cover->origin->stores) {
        cover->stores = true;
        has_changed |= cover->visitor->follows_contents;
        if (cover->loop)
            each (Stopper, stopper, contents_stoppers(cover->origin, cover->loop))
                if (contents_positions(cover->origin, stopper)->len)
                    g_ptr_array_add(cover->stoppers, stopper);
    }
    for (guint index = cover->stoppers->len; index-- > 0;)
        if (!contents_positions(path, cover->stoppers->pdata[index])->len) {
            g_ptr_array_remove_index(cover->stoppers, index);
            has_changed = true;
        }
    return has_changed;
}

static Cover *start_cover(Visitor *visitor, const Path *origin, const Path *first, const Node *loop)
{
    return arena_copy(
        &((Cover){visitor, origin, first, loop, arena_allocate((size_t)(first->bound + 1) * sizeof(Change)),
                  .stoppers = arena_list(), .guesses = arena_list()}));
}

Cover *cover_new(Visitor *visitor, const Path *origin, const Node *loop)
{
    return start_cover(visitor, origin, origin, loop);
}

bool cover_extend(Cover *cover, const GPtrArray *paths)
{
    bool has_changed = false;

    each (Path, path, paths)
        has_changed |= reshape(cover, path);
    if (has_changed) {
        make_guesses(cover);
        weaken(cover, cover->first);
    }
    each (Path, path, paths)
        has_changed |= weaken(cover, path);
    return has_changed;
}

const Path *cover_path(Cover *cover)
{
    Path *path = bare_path(cover);

    each (Guess, guess, cover->guesses)
        path->facts = facts_add(path->facts, linear_shift(guess->form, -guess->lowest));
    if (cover->guesses->len)
        facts_tidy(path->facts);
    return path;
}

const Path *cover_all(Visitor *visitor, const Path *origin, const GPtrArray *paths)
{
    Cover *cover = start_cover(visitor, origin, paths->pdata[0], NULL);

    cover_extend(cover, paths);
    return cover_path(cover);
}
