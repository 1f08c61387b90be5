/* Whether a loop that carries dependences gains from a pipeline, and in which form. */
#include "partition/pipeline.h"
#include "ir/walk.h"
#include "model/planner.h"
#include "model/strides.h"

enum { FEW_THREADS = 2, MANY_THREADS = 8, FEW_TRIPS = 8, DEEP_NEST = 3, SMALLEST_PLAIN_BODY = 100 };
static const double LIGHTEST_ITERATION = 24, FINE_ITERATION = 400, LEAST_CYCLES = 150000,
                    HEAVY_INNER_LOOP = 40000, COARSE_ITERATION = 4000, LEAST_SPEEDUP = 1.4, CLEARLY = 1.1;

static double iteration_cycles(const Nest *nest)
{
    double cycles = 0;

    each (Loop, loop, nest->loops)
        cycles += loop->cycles * loop->visits;
    return cycles / nest->root->visits;
}

static double speedup_of(const Region *region, int threads)
{
    return region ? region->pipeline->weight / stages_time(&region->pipeline->stages, threads) : 0;
}

static bool is_independent(Graph *graph, Loop *loop)
{
    each (Dependence, edge, graph_dependences(graph, loop))
        if (!edge->source)
            return false;
        else if (edge->source->array->base->kind != BASE_SCALAR ||
                 edge->source->array->base->variable->type->kind != TYPE_INTEGER ||
                 kernel_update_operation(loop->code, edge->source->array->base->variable) == OP_NONE)
            return false;
    return true;
}

/* The cycles of an iteration that lie in the parallel loops within `outer`, and how deep those nests are. */
static double shared_cycles(Graph *graph, const Loop *outer, double least, int *depth)
{
    const Nest *nest = graph->nest;
    double sum = 0;

    each (Loop, loop, nest->loops) {
        bool is_constant = true;
        double cycles = loop->parent == outer ? lower_guess_cycles(loop, nest, &is_constant) : -1;
        if (cycles < least)
            continue;
        if (!is_independent(graph, loop)) {
            sum += shared_cycles(graph, loop, least, depth);
            continue;
        }
        each (Loop, inner, nest->loops)
            if (loop_contains(loop, inner)) {
                sum += inner->cycles * inner->visits / nest->root->visits;
                *depth = MAX(*depth, inner->is_in_callee ? 0 : inner->depth - 1);
            }
    }
    return sum;
}

/* Deep nests also gain from tiling, which they would lose inside a stage. */
static bool prefers_inner_loops(const Region *region, const Region *piped)
{
    const Nest *nest = region->graph->nest;
    int depth = 0;
    double total = iteration_cycles(nest),
           shared = shared_cycles(region->graph, nest->root, HEAVY_INNER_LOOP, &depth);
    double inner = total / (total - shared + shared / MANY_THREADS);
    double outer = MIN(speedup_of(piped, MANY_THREADS),
                       nest->root->end ? (double)strides_trips(nest->root) / 2 : FEW_TRIPS);

    return inner > outer * CLEARLY || (depth >= DEEP_NEST && 2 * shared > total);
}

static const Region *piped(const Region *region)
{
    return planner_try(&region, "pipeline") ? region : NULL;
}

static bool calls_own_function(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL && node->child[0]->function && node->child[0]->function->body;
}

/* Inlining shows a callee's own stages, and keeps the state of short iterations in registers. */
static const Region *best_form(const Region *region)
{
    const Region *plain = piped(region), *open = region;
    bool is_fine = iteration_cycles(region->graph->nest) < FINE_ITERATION;

    if ((!is_fine && speedup_of(plain, MANY_THREADS) * CLEARLY > MANY_THREADS) ||
        !ir_find(region->loop, calls_own_function, NULL) || !planner_try(&open, "inline") ||
        !(open = piped(open)))
        return plain;
    return speedup_of(open, MANY_THREADS) * (is_fine ? CLEARLY : 1 / CLEARLY) >
                   speedup_of(plain, MANY_THREADS)
               ? open
               : plain;
}

static bool is_work(const Node *node, const void *loop)
{
    return node->kind == NODE_CALL || (node != loop && ir_is_loop(node));
}

bool pipeline_may_pay(const Node *loop)
{
    return ir_find(loop, is_work, loop) || ir_size(loop) >= SMALLEST_PLAIN_BODY;
}

/* Steps that only mark inner loops leave the root as it was. An expansion into new memory holds a temporary
 * for all iterations at once, where a pipeline holds it for a few batches. */
bool pipeline_may_beat(const Region *reordered)
{
    each (Expansion, expansion, reordered->expansions)
        if (!expansion->destination)
            return !reordered->is_forced;
    each (char *, words, reordered->steps)
        if (!g_regex_match_simple("^(inline|schedule|parallel|simd|vectorize|require)$", words[0], 0, 0))
            return false;
    return !reordered->is_forced;
}

const Region *pipeline_plan(const Region *region)
{
    const Nest *nest = region->graph->nest;
    double cycles = iteration_cycles(nest);
    int depth = 0;

    each (Hazard, hazard, nest->hazards)
        if (hazard->flags & EFFECT_UNKNOWN)
            return NULL;
    bool may_pay = cycles >= LIGHTEST_ITERATION &&
                   !(nest->root->end &&
                     polynomial_is_constant(polynomial_subtract(nest->root->end, nest->root->first), NULL) &&
                     nest->loops->len == 1 && !ir_find(region->loop, calls_own_function, NULL) &&
                     cycles * (double)strides_trips(nest->root) < LEAST_CYCLES);
    /* The weights of long iterations are the least certain, and their hand-over costs nothing. */
    double least = cycles >= COARSE_ITERATION ? CLEARLY : LEAST_SPEEDUP;
    const Region *best = may_pay || region->is_forced ? best_form(region) : NULL;
    if (best && may_pay && speedup_of(best, FEW_THREADS) >= least && !prefers_inner_loops(region, best))
        return best;
    return region->is_forced && shared_cycles(region->graph, nest->root, 0, &depth) == 0 ? best : NULL;
}

static int by_number(const void *first, const void *second)
{
    return GPOINTER_TO_INT(*(void *const *)first) - GPOINTER_TO_INT(*(void *const *)second);
}

/* The lines of the statements in `code`, or else of its first expression that has one. */
static bool find_lines(const Node *code, GPtrArray *lines)
{
    bool is_found = code->span.file && code->span.line && code->kind != NODE_BLOCK;

    if (is_found && !g_ptr_array_find(lines, GINT_TO_POINTER(code->span.line), NULL))
        g_ptr_array_add(lines, GINT_TO_POINTER(code->span.line));
    each_child (child, code)
        if (!is_found || !child->type)
            is_found |= find_lines(child, lines);
    return is_found;
}

static const char *lines_of(const Pipeline *pipeline, int stage)
{
    g_autoptr(GString) text = g_string_new(NULL);
    GPtrArray *lines = arena_list();

    each (Part, part, pipeline->parts) {
        bool is_test = part->code != part->site && (part->site->kind == NODE_IF || ir_is_loop(part->site));
        if (part->stage == stage && !part->exit && !part->is_recomputed)
            find_lines(is_test ? &(Node){.kind = NODE_IF, .span = part->site->span} : part->site, lines);
    }
    g_ptr_array_sort(lines, by_number);
    for (guint first = 0, last = 0; first < lines->len; first = ++last) {
        while (last + 1 < lines->len &&
               GPOINTER_TO_INT(lines->pdata[last + 1]) == GPOINTER_TO_INT(lines->pdata[last]) + 1)
            last++;
        g_string_append_printf(text, first ? ", %d" : "%d", GPOINTER_TO_INT(lines->pdata[first]));
        if (last > first)
            g_string_append_printf(text, "-%d", GPOINTER_TO_INT(lines->pdata[last]));
    }
    return lines->len ? arena_printf("line%s %s", lines->len > 1 ? "s" : "", text->str) : "the loop's header";
}

GPtrArray *pipeline_describe(const Region *region)
{
    const Pipeline *pipeline = region->pipeline;
    GPtrArray *phrases = arena_list();

    for (int stage = 0; pipeline && stage < pipeline->stages.count; stage++) {
        const Stages *stages = &pipeline->stages;
        double total = stages_time(stages, 1);
        g_ptr_array_add(phrases, arena_printf("%s, %s, about %.0f cycles (%.0f%%)", lines_of(pipeline, stage),
                                              stages->is_led[stage] ? "in order on the calling thread"
                                              : stages->is_sequential[stage] ? "in order"
                                                                             : "on all threads",
                                              stages->weight[stage], 100 * stages->weight[stage] / total));
    }
    return phrases;
}
