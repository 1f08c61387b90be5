/* What keeps its order although no memory says so: streams, the library's hidden state, and exits.
 *
 * Input and output stay on the thread that would have done them, which holds the streams' locks and gets the
 * signals. Two streams may lie in different stages, if a run-time test finds them to be distinct files. */
#include "analysis/memory/library.h"
#include "ir/walk.h"
#include "partition/pipeline.h"

enum { DEEPEST_CALL = 6, MOST_CALLS = 400 };
static const double SPLIT_STREAMS_SHARE = 0.02;

typedef enum { USES_GENERATOR = 1, USES_STREAMS = 2, USES_ANY_STREAM = 4, USES_EVERYTHING = 8 } Uses;

typedef struct Frame {
    const Node *call;
    const struct Frame *caller;
    int depth;
} Frame;

typedef struct {
    const Pipeline *pipeline;
    Part *part;
    Uses uses;
    int calls;
} Survey;

static bool is_one_of(const Function *function, const char *names)
{
    return g_regex_match_simple(arena_printf("^(%s)(_unlocked)?$", names), function->name, G_REGEX_RAW, 0);
}

static Node *standard_stream(bool is_output)
{
    return ir_code(type_pointer_to(&type_void),
                   is_output ? "heddle_standard_output" : "heddle_standard_input");
}

static bool assigns(const Node *node, const void *variable)
{
    return (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT || node->kind == NODE_DEFINITION) &&
           (node->kind == NODE_DEFINITION ? node : node->child[0])->variable == variable;
}

static bool is_steady(const Pipeline *pipeline, Node *use)
{
    const Nest *nest = pipeline->graph->nest;
    const Places *places = points_to_lvalue(nest->program->points_to, use);

    if (ir_find(nest->root->code, assigns, use->variable) || use->type->is_volatile)
        return false;
    each (Access, access, nest->accesses)
        if (access->is_write && !ir_is_register(use->variable) &&
            places_overlap(places, access->places ? access->places
                                                  : points_to_lvalue(nest->program->points_to, access->site)))
            return false;
    return true;
}

/* The stream as the code before the loop can name it, or NULL. */
static Node *name_stream(const Pipeline *pipeline, Node *argument, const Frame *frame)
{
    Node *use = ir_strip_casts(argument);
    guint place = 0;

    if (use->kind != NODE_VARIABLE || use->type->kind != TYPE_POINTER)
        return NULL;
    if (frame && use->variable->owner) {
        const Function *callee = frame->call->child[0]->function;
        return g_ptr_array_find(callee->parameters, use->variable, &place) && ir_is_register(use->variable) &&
                       (int)place + 1 < frame->call->count && !ir_find(callee->body, assigns, use->variable)
                   ? name_stream(pipeline, frame->call->child[place + 1], frame->caller)
                   : NULL;
    }
    use = ir_use(use->variable);
    use->is_moved = true;
    if (!is_steady(pipeline, use))
        return NULL;
    bool is_output = g_str_equal(use->variable->name, "stdout");
    return !use->variable->is_defined && (is_output || g_str_equal(use->variable->name, "stdin"))
               ? standard_stream(is_output)
               : use;
}

static gboolean is_same_stream(const void *first, const void *second)
{
    return ir_equal(first, second);
}

static Uses survey_library(Survey *survey, const Node *call, const Frame *frame)
{
    const Function *function = call->child[0]->function;
    const LibraryCall *entry = library_call(function, call);
    Node *stream = NULL;

    if (is_one_of(function, "s?rand|s?random|[dlmsenj]rand48"))
        return USES_GENERATOR;
    if (is_one_of(function, "v?printf|puts|putchar"))
        stream = standard_stream(true);
    if (is_one_of(function, "v?scanf|getchar"))
        stream = standard_stream(false);
    for (int index = 0; entry && !stream && index < entry->count; index++)
        if (entry->role[index] == ROLE_STREAM && call->child[index + 1]->type->kind == TYPE_POINTER &&
            !is_one_of(function, "fclose|freopen") &&
            !(stream = name_stream(survey->pipeline, call->child[index + 1], frame)))
            return USES_STREAMS | USES_ANY_STREAM;
    if (stream && !g_ptr_array_find_with_equal_func(survey->part->streams, stream, is_same_stream, NULL))
        g_ptr_array_add(survey->part->streams, stream);
    return stream ? USES_STREAMS : USES_EVERYTHING;
}

static void survey_code(Survey *survey, const Node *node, const Frame *frame)
{
    Summaries *summaries = survey->pipeline->graph->nest->program->summaries;

    each_child (child, node)
        survey_code(survey, child, frame);
    if (node->type && type_has_volatile_part(node->type))
        survey->uses |= USES_EVERYTHING;
    if (node->kind != NODE_CALL || !(effects_of_call(summaries, node)->flags & EFFECT_ORDERED))
        return;
    const Function *callee = node->child[0]->function;
    Frame inner = {node, frame, frame ? frame->depth + 1 : 1};
    if (callee && callee->is_library)
        survey->uses |= survey_library(survey, node, frame);
    else if (callee && callee->body && !callee->is_replaceable && inner.depth < DEEPEST_CALL &&
             survey->calls++ < MOST_CALLS)
        survey_code(survey, callee->body, &inner);
    else
        survey->uses |= USES_EVERYTHING;
}

static bool interfere(const Survey *first, const Survey *second)
{
    Uses either = first->uses | second->uses, both = first->uses & second->uses;

    each (Node, stream, first->part->streams)
        if (g_ptr_array_find_with_equal_func(second->part->streams, stream, is_same_stream, NULL))
            return true;
    return first->uses && second->uses &&
           (either & USES_EVERYTHING || both & USES_GENERATOR ||
            (both & USES_STREAMS && either & USES_ANY_STREAM));
}

/* It runs as long in every iteration, so the first has shown that it ends. */
static bool is_regular_loop(const Nest *nest, const Node *node, bool is_conditional)
{
    bool is_known = false;

    each (Loop, loop, nest->loops) {
        const Polynomial *trips = polynomial_subtract(loop->end, loop->first);
        if (loop->code != node && (!node->origin || loop->source->origin != node->origin))
            continue;
        if (!polynomial_is_invariant(trips) || is_conditional)
            return false;
        is_known = true;
    }
    return is_known;
}

static bool is_harmless(const Nest *nest, const Node *node, bool is_conditional, int depth)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;
    const Node *target = node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0] : NULL;
    bool divides = (node->operation == OP_DIVIDE || node->operation == OP_REMAINDER) &&
                   node->child[1]->type->kind != TYPE_FLOAT;
    const Node *divisor = divides ? ir_strip_casts(node->child[1]) : NULL;

    if (node->kind == NODE_DEREFERENCE || node->kind == NODE_INDEX || node->kind == NODE_OPAQUE ||
        node->kind == NODE_GOTO || (node->kind == NODE_DEFINITION && !ir_is_register(node->variable)) ||
        (target && !(target->variable && ir_is_register(target->variable))) ||
        (divisor && (divisor->kind != NODE_INTEGER || divisor->value <= 0 || divisor->value > G_MAXINT32)) ||
        (ir_is_loop(node) && !is_regular_loop(nest, node, is_conditional)))
        return false;
    if (node->kind == NODE_CALL) {
        const LibraryEntry *entry = callee && callee->is_library ? library_find(callee) : NULL;
        if (entry ? !(entry->flags & LIBRARY_MATH) ||
                        effects_of_call(nest->program->summaries, node)->accesses->len
                  : !callee || !callee->body || callee->is_replaceable || depth == DEEPEST_CALL ||
                        !is_harmless(nest, callee->body, is_conditional, depth + 1))
            return false;
    }
    bool branches = node->kind == NODE_IF || node->kind == NODE_SWITCH || node->kind == NODE_CONDITIONAL ||
                    node->operation == OP_AND || node->operation == OP_OR;
    each_child (child, node) {
        if (!is_harmless(nest, child, is_conditional || (branches && child_index), depth))
            return false;
        is_conditional |=
            !child->type && (ir_find_kind(child, NODE_RETURN) || ir_find_kind(child, NODE_CONTINUE));
    }
    return true;
}

/* Nobody can tell that it ran: it cannot fault, and leaves nothing that is read after the loop. */
static bool may_run_ahead(const Pipeline *pipeline, const Part *part)
{
    const Nest *nest = pipeline->graph->nest;
    Summaries *summaries = nest->program->summaries;

    if (!pipeline->options.speculates || part->exit || nest->program->unit->dialect.signed_wraps ||
        part->flags & ~(EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO) ||
        (part->flags && effects_errno_is_observed(summaries)))
        return false;
    each (Value, value, part->values)
        if (value->is_carried && part_has(value->writers, part)) {
            if (g_ptr_array_find(nest->live, value->variable, NULL))
                return false;
            each (Part, user, value->users)
                if (user->exit)
                    return false;
        }
    return is_harmless(nest, part->code, part->guard, 0);
}

void order_link(const Pipeline *pipeline, StageGraph *links)
{
    g_autofree Survey *surveys = g_new0(Survey, pipeline->parts->len);
    GPtrArray *on_streams = arena_list();

    each (Part, part, pipeline->parts) {
        Survey *survey = &surveys[part->index];
        *survey = (Survey){pipeline, .part = part};
        if (!part->exit)
            survey_code(survey, part->code, NULL);
        if (!part->exit && part->flags & EFFECT_ORDERED && !survey->uses)
            survey->uses = USES_EVERYTHING;
        links->is_led[part->index] = survey->uses & ~USES_GENERATOR;
        if (part->streams->len)
            g_ptr_array_add(on_streams, part);
        part->is_harmless = pipeline->exits && may_run_ahead(pipeline, part);
    }
    /* Streams in one stage need no test, which might fail. */
    traffic_add(links, on_streams, SPLIT_STREAMS_SHARE * pipeline->weight);
    each (Part, first, pipeline->parts)
        each (Part, second, pipeline->parts) {
            if (interfere(&surveys[first->index], &surveys[second->index]))
                stage_graph_tie(links, first->index, second->index);
            if (first->exit && !second->is_harmless && !second->is_recomputed)
                stage_graph_link(links, first->index, second->index, true);
        }
}
