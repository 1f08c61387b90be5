#include "model/account.h"

#include "analysis/assumptions/contacts.h"
#include "ir/print.h"
#include "ir/walk.h"

#include <string.h>

enum { MOST_OBSTACLES = 4, MOST_NAMED = 4 };

Span account_span(const Node *site, const Node *otherwise)
{
    if (site && site->span.file)
        return site->span;
    return site && site->origin && site->origin->span.file ? site->origin->span : otherwise->span;
}

static void add_remark(Obstacle *obstacle, const Node *site, const Node *otherwise, const char *text)
{
    g_ptr_array_add(obstacle->remarks, arena_copy(&((Remark){account_span(site, otherwise), text})));
}

static Obstacle *obstacle_new(Account *account, const char *reason, const char *remedy)
{
    Obstacle *obstacle = arena_copy(&((Obstacle){reason, arena_list(), remedy}));

    g_ptr_array_add(account->obstacles, obstacle);
    return obstacle;
}

void account_add_obstacle(Account *account, const char *reason, const Node *site, const char *remark,
                          const char *remedy)
{
    Obstacle *obstacle = obstacle_new(account, reason, remedy);

    if (site && remark)
        add_remark(obstacle, site, account->loop, remark);
}

static const char *words_for(const Unit *unit, const Node *site)
{
    if (site->variable)
        return (site->variable->origin ? site->variable->origin : site->variable)->name;
    if (site->kind == NODE_CALL && site->child[0]->function)
        return arena_printf("%s()", site->child[0]->function->name);
    return site->type ? ir_describe(unit, site->origin ? site->origin : site) : "this statement";
}

static const char *or_assume(const char *remedy)
{
    return arena_printf("%s; or let `heddle tune --risky` propose an assumption", remedy);
}

/* Whether the call is of unknown code, or binds the loop only on a path that may never be taken. */
static bool may_be_quiet(const Nest *nest, const Node *loop, const Hazard *hazard)
{
    const Contacts *contacts =
        hazard->site->kind == NODE_CALL ? contacts_find(nest->program, nest->function, loop) : NULL;

    each (Contact, contact, contacts ? contacts_under(contacts, hazard->site->origin) : NULL)
        if (contact_is_call(contact) && (contact->is_conditional || hazard->flags & EFFECT_UNKNOWN) &&
            effects_of_call(nest->program->summaries, contact->node)->flags &
                (EFFECT_ORDERED | EFFECT_LEAVES))
            return true;
    return false;
}

static void describe_hazard(Account *account, const Nest *nest, const Hazard *hazard)
{
    const Unit *unit = nest->program->unit;
    const char *name = words_for(unit, hazard->site);
    const char *reason = hazard->reason, *remark = arena_printf("%s is used here", name),
               *remedy = "move it out of the loop";

    if (hazard->flags & EFFECT_UNKNOWN && !reason) {
        reason = "it calls code whose effects are unknown";
        remark = arena_printf("%s may read or write anything", name);
        remedy =
            "give heddle the callee's file too (HEDDLE_PROJECT), or declare it __attribute__((const)) or "
            "((pure)) if it is";
    } else if ((hazard->flags & (EFFECT_ORDERED | EFFECT_LEAVES)) == EFFECT_ORDERED && !reason) {
        reason = "its input, output and library state must keep their order";
        remark = arena_printf("%s has such an effect", name);
        remedy = "compute the results into an array in one loop, and do the ordered part in another";
    } else if (hazard->flags & EFFECT_LEAVES) {
        reason = "it can be left early, and no later iteration may run then";
        remark = hazard->site->type ? arena_printf("%s may not return", name) : "it is left here";
        remedy = "record the condition in a variable and act on it after the loop, if the remaining "
                 "iterations are harmless";
    } else if (!reason) {
        reason = "it depends on the thread that runs it";
        remark = arena_printf("%s uses thread-local data, errno or OpenMP", name);
    }
    Obstacle *obstacle =
        obstacle_new(account, reason, may_be_quiet(nest, account->loop, hazard) ? or_assume(remedy) : remedy);
    add_remark(obstacle, hazard->site, account->loop, remark);
    const Node *cause = hazard->site->kind == NODE_CALL
                            ? effects_of_call(nest->program->summaries, hazard->site)->reason
                            : NULL;
    if (cause && cause->origin != hazard->site->origin && cause->span.file)
        add_remark(obstacle, cause, account->loop, arena_printf("because of %s", words_for(unit, cause)));
}

static const struct {
    KernelKind kind;
    const char *reason, *remedy;
} advice[] = {
    {KERNEL_LIST_WALK, "each step of the walk needs the link from the last one",
     "collect the nodes in an array first, and loop over that"},
    {KERNEL_APPEND_COUNT, "where an item goes depends on how many came before it",
     "store a flag and a value for each iteration, and pack them in a second loop"},
    {KERNEL_APPEND, "where an item goes depends on how many came before it",
     "store a flag and a value for each iteration, and pack them in a second loop"},
    {KERNEL_PREFIX_SUM, "each partial sum needs the one before it",
     "compute the terms in one loop, and add them up in another"},
    {KERNEL_ARRAY_PREFIX_SUM, "each partial sum needs the one before it",
     "compute the terms in one loop, and add them up in another"},
};

/* The kernel of the root loop that the edge lies in, or NULL. */
static const Shape *shape_for(const Kernels *kernels, const Dependence *edge)
{
    const Base *base = edge->source->array->base;

    each (Shape, shape, shapes_find(kernels->graph))
        if (shape->loop == kernels->graph->nest->root->code &&
            (base->kind == BASE_SCALAR ? shape->variable == base->variable
                                       : shape->slice == edge->source->slice))
            return shape;
    return NULL;
}

static const char *remedy_for(const Kernels *kernels, const Dependence *edge, const char **reason)
{
    const Access *source = edge->source->access;
    const Variable *scalar = source->base->kind == BASE_SCALAR ? source->base->variable : NULL;
    const Type *type = scalar ? scalar->type : source->site->type;
    bool is_update = scalar ? kernel_update_operation(kernels->body, scalar) != OP_NONE
                            : source->update && edge->sink->access->update;

    if (source->base->kind == BASE_UNKNOWN &&
        (source->base == edge->sink->access->base || source->site == edge->sink->access->site)) {
        *reason = "a pointer that changes in the loop may point to the same place twice";
        return "reach the elements by a subscript that follows the loop's counter";
    }
    if (!graph_is_within_slice(kernels->graph, edge) || source->base->kind == BASE_UNKNOWN) {
        *reason = "these accesses may overlap, and no test before the loop can tell";
        return "declare the pointers restrict, or make the function static so that all its callers are known";
    }
    if (is_update && type && type->kind == TYPE_FLOAT &&
        (scalar || polynomial_is_invariant(source->offset))) {
        *reason = "adding floats in another order would change the rounding";
        return "allow that with -ffast-math or -fassociative-math";
    }
    const Shape *shape = shape_for(kernels, edge);
    for (size_t index = 0; shape && index < G_N_ELEMENTS(advice); index++)
        if (advice[index].kind == shape->kind) {
            *reason = advice[index].reason;
            return advice[index].remedy;
        }
    if (edge->standing != STANDING_PROVEN) {
        *reason = "two iterations may touch the same element";
        return "give each iteration elements of its own, with subscripts that follow the loop's counter";
    }
    *reason = edge->kind == DEPENDENCE_FLOW ? "an iteration needs a value from an earlier one"
                                            : "two iterations use the same memory";
    return edge->kind == DEPENDENCE_FLOW
               ? "compute the value from the loop's counter, or move the recurrence to a loop of its own"
               : "write the results to a second array, or declare the temporary inside the loop";
}

static void add_access(Obstacle *obstacle, const Account *account, const Unit *unit,
                       const Reference *reference, const char *verb, const char *when)
{
    const Access *access = reference->access;
    const Node *site = access->site, *call = ir_find_kind(reference->statement->code, NODE_CALL);
    const char *name = site->kind == NODE_CALL ? arena_printf("the memory of %s", words_for(unit, site))
                                               : words_for(unit, site);
    bool is_in_callee =
        site->span.file && call && call->span.file &&
        (site->span.begin < account->loop->span.begin || site->span.begin >= account->loop->span.end);

    add_remark(
        obstacle, site->span.file ? site : reference->statement->code, account->loop,
        arena_printf("%s %s %s here%s%s", name, verb, access->is_write ? "written" : "read", when,
                     is_in_callee ? arena_printf(", through a call on line %u", call->span.line) : ""));
}

static void describe_dependence(Account *account, const Kernels *kernels, const Dependence *edge)
{
    const Unit *unit = kernels->graph->nest->program->unit;
    const char *reason = NULL, *remedy = remedy_for(kernels, edge, &reason);
    Obstacle *obstacle =
        obstacle_new(account, reason, edge->standing == STANDING_POSSIBLE ? or_assume(remedy) : remedy);
    add_access(obstacle, account, unit, edge->source, "is", "");
    add_access(obstacle, account, unit, edge->sink, edge->standing == STANDING_PROVEN ? "is" : "may be",
               " in a later iteration");
}

/* One obstacle for each piece of memory, and a flow of values before a mere reuse. */
static void describe_blockers(Account *account, const Kernels *kernels)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (DependenceKind kind = DEPENDENCE_FLOW; kind < DEPENDENCE_CONTROL; kind++)
        each (Dependence, edge, kernels->tested ? kernels->tested : kernels->blockers) {
            if (edge->kind != kind || edge->source->array->base->kind == BASE_WORLD ||
                account->obstacles->len >= MOST_OBSTACLES)
                continue;
            const Reference *write = edge->source->access->is_write ? edge->source : edge->sink;
            if (g_hash_table_add(seen, write->array))
                describe_dependence(account, kernels, edge);
        }
}

static const char *join_some(GPtrArray *phrases)
{
    g_autoptr(GString) text = g_string_new(NULL);

    each (char, phrase, phrases)
        if (phrase_index < MOST_NAMED)
            g_string_append_printf(text, "%s%s", phrase_index ? ", " : "", phrase);
    return arena_printf("%s%s", text->str, phrases->len > MOST_NAMED ? " and more" : "");
}

const char *account_output(const Unit *unit, const Shape *shape)
{
    return words_for(unit, shape->variable ? ir_use((Variable *)shape->variable) : shape->site);
}

/* Whether its values last beyond one iteration. */
static bool is_result(const Nest *nest, const Shape *shape)
{
    if (shape->slice)
        return !shape->slice->array->base->home;
    return (shape->loop == nest->root->code && shape->kind != KERNEL_INDUCTION) ||
           (g_ptr_array_find(nest->live, shape->variable, NULL) &&
            !ir_mentions(nest->source->child[LOOP_CONDITION], shape->variable));
}

static KernelKind kind_in_root(const Kernels *kernels, const Shape *shape)
{
    each (Kernel, kernel, kernels->kernels)
        if ((kernel->kind == KERNEL_SCRATCH && shape->slice && kernel->slice->array == shape->slice->array) ||
            (shape->kind == KERNEL_TEMPORARY && kernel->kind < KERNEL_SCRATCH &&
             (kernel->slice == shape->slice || kernel->variable == shape->variable)))
            return kernel->kind;
    return shape->kind;
}

static const char *what_it_computes(const Kernels *kernels)
{
    const Nest *nest = kernels->graph->nest;
    GPtrArray *phrases = arena_list();

    each (Shape, shape, shapes_find(kernels->graph)) {
        char *phrase = arena_printf("%s (%s)", account_output(nest->program->unit, shape),
                                    kernel_kind_name(kind_in_root(kernels, shape)));
        if (is_result(nest, shape) && !g_ptr_array_find_with_equal_func(phrases, phrase, g_str_equal, NULL))
            g_ptr_array_add(phrases, phrase);
    }
    return phrases->len && !polyhedra_failed() ? join_some(phrases) : NULL;
}

void account_describe(Account *account, const Proposal *proposal)
{
    const Graph *graph = proposal->region->graph;
    const Kernels *kernels = proposal->kernels;

    if (!kernels) {
        account_add_obstacle(account, graph->complaint,
                             graph->failure != graph->nest->source ? graph->failure : NULL,
                             "that part is here", "move that part into a function or a loop of its own");
        return;
    }
    account->computes = what_it_computes(kernels);
    if (proposal->lowered || proposal->declined)
        return;
    if (proposal->failure)
        account_add_obstacle(account, proposal->failure, NULL, NULL,
                             strstr(proposal->failure, "cannot be named") ? "declare that at file scope"
                                                                          : NULL);
    if (kernels->hazard)
        describe_hazard(account, kernels->graph->nest, kernels->hazard);
    else if (!kernels->graph->nest->root->is_counted)
        account_add_obstacle(account, "its number of iterations is not known when it starts",
                             account->loop->child[LOOP_CONDITION],
                             "this is no comparison of a counter with a bound that stays fixed",
                             "count the iterations first, or keep the bound in a local variable");
    if (!kernels->hazard || !(kernels->hazard->flags & EFFECT_UNKNOWN))
        describe_blockers(account, kernels);
}

const char *account_action(const Region *region, const Lowered *lowered)
{
    static const struct {
        const char *step, *phrase;
    } phrases[] = {{"schedule", "rescheduled"}, {"distribute", "distributed"},
                   {"fuse", "fused"},           {"interchange", "interchanged"},
                   {"split", "split"},          {"skew", "skewed"},
                   {"tile", "tiled"},           {"jam", "blocked for registers"},
                   {"vectorize", "vectorized"}, {"simd", "vectorized"},
                   {"pipeline", "pipelined"},   {"tasks", "as tasks"}};
    g_autoptr(GString) action = g_string_new(lowered->is_threaded ? "parallel" : "on one thread");

    for (size_t index = 0; index < G_N_ELEMENTS(phrases); index++)
        each (char *, words, region->steps)
            if (g_str_equal(words[0], phrases[index].step) &&
                !g_str_has_suffix(action->str, phrases[index].phrase))
                g_string_append_printf(action, ", %s", phrases[index].phrase);
    return arena_printf("%s", action->str);
}
