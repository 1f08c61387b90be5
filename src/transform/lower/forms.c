/* The parallel form of each kind of kernel.
 *
 * Each chunk of iterations works on its own copy of a scalar and leaves it in an array; the calling thread
 * then folds those in the order of the chunks. So no result depends on which thread ran what. */
#include "analysis/graph/builder.h"
#include "transform/lower/lowering.h"

enum { LARGEST_STACK_COPY = 32 * 1024, CYCLES_PER_MERGED_ELEMENT = 8, SAW_VALUE = 1, SAW_NAN = 2 };

typedef struct {
    Lowering *lowering;
    Forms *forms;
    Variable *chunk;
    GPtrArray *folds; /* statements, for one chunk */

} Writer;

static Node *target_of(const Kernel *kernel)
{
    return kernel->cell ? kernel->cell : ir_use(kernel->variable);
}

/* Declares the chunk's own variable, and gives the expression for its last value when folding. */
static Node *per_chunk(Writer *writer, Variable *variable, Node *initial)
{
    Variable *parts = lowering_variable(writer->lowering, arena_printf("%s_parts", variable->name),
                                        type_array_of(variable->type, 1));

    g_ptr_array_add(writer->lowering->before,
                    ir_code(NULL, "%t %v[HEDDLE_CHUNKS];\n", variable->type, parts));
    g_ptr_array_add(writer->forms->chunk_start, ir_declare(variable, initial));
    g_ptr_array_add(writer->forms->chunk_end,
                    ir_code(NULL, "%v[%v.heddle_chunk] = %v;\n", parts, writer->lowering->share, variable));
    return ir_code(variable->type, "%v[%v]", parts, writer->chunk);
}

static Node *zero_of(const Type *type)
{
    return type->kind == TYPE_POINTER ? ir_integer(&type_int, 0) : ir_convert(type, ir_integer(&type_int, 0));
}

Node *forms_identity(Operation operation, const Type *type)
{
    long value = operation == OP_MULTIPLY ? 1 : operation == OP_BIT_AND ? -1 : 0;

    return ir_convert(type, ir_integer(&type_int, value));
}

static Node *update(Operation operation, Node *target, Node *value)
{
    Node *statement = ir_assign(target, value);

    statement->child[0]->operation = operation;
    return statement;
}

/* Memory that the loop might never touch is left alone unless there is something to add. */
static Node *fold_into(Operation operation, Node *target, Node *part)
{
    return ir_if(ir_binary(OP_NOT_EQUAL, part, forms_identity(operation, part->type)),
                 update(operation, target, part), NULL);
}

static void form_private(Writer *writer, const Kernel *kernel)
{
    g_ptr_array_add(writer->lowering->privates, kernel->variable);
}

static void form_last_value(Writer *writer, const Kernel *kernel)
{
    const Type *type = kernel->variable->type;
    Variable *last =
        lowering_variable(writer->lowering, arena_printf("%s_last", kernel->variable->name), type);

    g_ptr_array_add(writer->lowering->before, ir_declare(last, zero_of(type)));
    g_ptr_array_add(writer->forms->chunk_start, ir_declare(kernel->variable, zero_of(type)));
    g_ptr_array_add(writer->forms->chunk_end, ir_if(writer->forms->is_last_chunk,
                                                    ir_assign(ir_use(last), ir_use(kernel->variable)), NULL));
    g_ptr_array_add(writer->lowering->merges, ir_assign(target_of(kernel), ir_use(last)));
}

typedef struct {
    const Variable *variable;
    Variable *flag;
} Watch;

static Node *note_write(Node *node, void *data)
{
    const Watch *watch = data;

    if (node->kind != NODE_ASSIGN || node->child[0]->variable != watch->variable)
        return NULL;
    Node *note = update(OP_BIT_OR, ir_use(watch->flag), ir_integer(&type_int, SAW_VALUE))->child[0];
    return ir_binary(OP_COMMA, note, ir_with_child(node, 1, ir_rewrite(node->child[1], note_write, data)));
}

static Variable *flag_for(Writer *writer, const Kernel *kernel, Node **part)
{
    Variable *flag =
        lowering_variable(writer->lowering, arena_printf("%s_seen", kernel->variable->name), &type_int);

    *part = per_chunk(writer, flag, zero_of(&type_int));
    return flag;
}

static void form_last_write(Writer *writer, const Kernel *kernel)
{
    Node *seen = NULL, *part = per_chunk(writer, kernel->variable, zero_of(kernel->variable->type));

    writer->forms->body = ir_rewrite(writer->forms->body, note_write,
                                     &(Watch){kernel->variable, flag_for(writer, kernel, &seen)});
    g_ptr_array_add(writer->folds, ir_if(seen, ir_assign(target_of(kernel), part), NULL));
}

static void form_reduction(Writer *writer, const Kernel *kernel)
{
    Node *part =
        per_chunk(writer, kernel->variable, forms_identity(kernel->operation, kernel->variable->type));

    writer->forms->needs_fixed_chunks |= kernel->variable->type->kind == TYPE_FLOAT;
    g_ptr_array_add(writer->folds, kernel->cell ? fold_into(kernel->operation, kernel->cell, part)
                                                : update(kernel->operation, ir_use(kernel->variable), part));
}

static bool has_location(const Kernels *kernels, const Kernel *leader)
{
    each (Kernel, kernel, kernels->kernels)
        if (kernel->leader == leader)
            return true;
    return false;
}

/* Ties and NaNs can be told apart only if the chunk notes whether it took anything. */
static bool needs_flag(const Kernels *kernels, const Kernel *kernel)
{
    const Extremum *extremum = &kernel->extremum;
    bool is_float = kernel->variable->type->kind == TYPE_FLOAT,
         takes_ties = extremum->beats == OP_LESS_EQUAL || extremum->beats == OP_GREATER_EQUAL;

    return (is_float && extremum->takes_nan) || (takes_ties && (is_float || has_location(kernels, kernel)));
}

static Node *note_taking(Node *node, void *data)
{
    const Watch *watch = data;
    Extremum extremum;

    if (node->type || !ir_match_extremum(node, &extremum) || extremum.target->variable != watch->variable)
        return NULL;
    Node *own = ir_use((Variable *)watch->variable), *take = ir_assign(own, extremum.candidate);
    Node *note = update(OP_BIT_OR, ir_use(watch->flag),
                        ir_code(&type_int, "(%v == %v ? %d : %d)", watch->variable, watch->variable,
                                (long)SAW_VALUE, (long)SAW_NAN));
    if (extremum.winner)
        return ir_with_child(node, 1, ir_node(NODE_BLOCK, NULL, 2, node->child[1], note));
    Node *condition = node->child[0]->child[1]->child[0];
    return ir_if(extremum.takes_nan ? ir_unary(OP_NOT, condition) : condition,
                 ir_node(NODE_BLOCK, NULL, 2, take, note), NULL);
}

static void form_extremum(Writer *writer, const Kernel *kernel)
{
    const Kernels *kernels = writer->lowering->region->kernels;
    const Extremum *extremum = &kernel->extremum;
    Node *target = target_of(kernel), *seen = NULL;

    bool takes_nan = extremum->takes_nan && kernel->variable->type->kind == TYPE_FLOAT;

    /* A form that takes NaN also takes whatever follows one, so its chunks start from NaN. */
    Node *start = takes_nan
                      ? ir_convert(target->type, ir_code(&type_double, "__builtin_nan(\"\")"))
                      : ir_use(lowering_constant(writer->lowering, writer->lowering->before,
                                                 arena_printf("%s_start", kernel->variable->name), target));
    Node *part = per_chunk(writer, kernel->variable, start);
    if (extremum->chooser) {
        g_ptr_array_add(writer->folds, ir_assign(target, ir_node(NODE_CALL, target->type, 3,
                                                                 extremum->chooser, target, part)));
        return;
    }
    Node *wins = ir_binary(extremum->beats, part, target);
    if (needs_flag(kernels, kernel)) {
        writer->forms->body = ir_rewrite(writer->forms->body, note_taking,
                                         &(Watch){kernel->variable, flag_for(writer, kernel, &seen)});
        if (takes_nan)
            wins =
                ir_code(&type_int, "(%e & %d || %e != %e || %a)", seen, (long)SAW_NAN, target, target, wins);
        wins = ir_binary(OP_AND, seen, wins);
    }
    GPtrArray *taken = arena_list();
    g_ptr_array_add(taken, ir_assign(target, part));
    each (Kernel, location, kernels->kernels)
        if (location->leader == kernel)
            g_ptr_array_add(
                taken, ir_assign(target_of(location),
                                 per_chunk(writer, location->variable, zero_of(location->variable->type))));
    g_ptr_array_add(writer->folds, ir_if(wins, ir_block(taken), NULL));
}

typedef struct {
    Variable *memory, *low, *high, *stride;
} Copies;

static Copies allocate_copies(Lowering *lowering, const Kernel *kernel, Node *count)
{
    static const Type type_char = {.kind = TYPE_INTEGER, .name = "char", .size = 1};
    const Extent *extent = extent_of_references(lowering->region->graph, kernel->slice->array->references);
    const char *name = kernel->variable->name;
    Copies copies = {0};

    if (!extent) {
        lowering_fail(lowering, arena_printf("the extent of %s is not known", name));
        extent =
            arena_copy(&((Extent){ir_long(0), ir_long(0), polyhedra_keep(isl_set, polyhedra_everything())}));
    }
    requirement_add(lowering->requirements, "strides are not negative", isl_set_copy(extent->requirement));
    copies.low =
        lowering_constant(lowering, lowering->declarations, arena_printf("%s_low", name), extent->low);
    copies.high =
        lowering_constant(lowering, lowering->declarations, arena_printf("%s_high", name), extent->high);
    copies.stride =
        lowering_constant(lowering, lowering->declarations, arena_printf("%s_stride", name),
                          ir_code(&type_long, "heddle_copy_size(%v, %v)", copies.low, copies.high));
    copies.memory = lowering_allocate(lowering, arena_printf("%s_copies", name), &type_char,
                                      ir_code(&type_double, "(double)%e * %v", count, copies.stride));
    return copies;
}

static Node *copy_of(const Copies *copies, Node *thread)
{
    return ir_code(copies->memory->type, "heddle_copy(%v, %e * %v, %v)", copies->memory, thread,
                   copies->stride, copies->low);
}

/* Makes the body reach the array through a pointer that each chunk sets. */
static void redirect(Writer *writer, const Kernel *kernel, Node *copy)
{
    Variable *variable = kernel->variable;
    bool is_object = kernel->slice->array->base->kind == BASE_OBJECT;
    const Type *type = is_object ? type_pointer_to(variable->type) : type_unqualified(variable->type);
    Type spelled = {TYPE_OTHER,
                    arena_printf(is_object ? "__typeof__(&%s)" : "__typeof__(%s + 0)", variable->name),
                    .size = type->size};
    Variable *own = lowering_variable(writer->lowering, arena_printf("%s_own", variable->name),
                                      type_has_variable_size(type) ? arena_copy(&spelled) : type);
    Node *value = ir_code(own->type, "(%t)%e", own->type, copy), *use = ir_use(own);
    GHashTable *values = arena_table();

    /* The last iteration leaves what is read later, so its chunk works on the array itself. */
    if (kernel->is_live)
        value = ir_conditional(writer->forms->is_last_chunk,
                               ir_code(own->type, "%s%v", is_object ? "&" : "", variable), value);
    use->type = type;
    g_ptr_array_add(writer->forms->chunk_start, ir_declare(own, value));
    g_hash_table_insert(values, variable, is_object ? ir_dereference(use) : use);
    writer->forms->body = ir_substitute(writer->forms->body, values);
}

static bool fits_on_stack(const Kernel *kernel)
{
    long size = kernel->variable->type->size;

    return kernel->kind == KERNEL_SCRATCH && !kernel->is_live && size > 0 && size <= LARGEST_STACK_COPY;
}

static void form_scratch(Writer *writer, const Kernel *kernel)
{
    if (fits_on_stack(kernel)) {
        form_private(writer, kernel);
        return;
    }
    Copies copies = allocate_copies(writer->lowering, kernel, lowering_threads(writer->lowering));
    redirect(writer, kernel, copy_of(&copies, lowering_thread(writer->lowering)));
}

static const Type *element_type(const Kernel *kernel)
{
    return type_unqualified(((Reference *)kernel->slice->references->pdata[0])->access->site->type);
}

static Node *element_of(const Kernel *kernel, Node *array, Variable *bin)
{
    return ir_index(ir_node(NODE_CAST, type_pointer_to(element_type(kernel)), 1, array), ir_use(bin));
}

static Node *for_each_bin(const Kernel *kernel, Variable *bin, Node *low, Node *high, Node *statement)
{
    Node *size = ir_long(element_type(kernel)->size);

    return ir_counted_loop(bin, ir_binary(OP_DIVIDE, low, size), ir_binary(OP_DIVIDE, high, size), statement);
}

Node *forms_merge(Lowering *lowering, const Kernel *kernel, Variable *index, Node *count, Node *copy,
                  Node *low, Node *high)
{
    Variable *bin = lowering_variable(lowering, "bin", &type_long);
    Node *fold = fold_into(kernel->operation, element_of(kernel, kernel->slice->array->base->code, bin),
                           element_of(kernel, copy, bin));

    return ir_counted_loop(index, ir_long(0), count, for_each_bin(kernel, bin, low, high, fold));
}

/* Integers have a copy for each thread. Floats have one for each of the fixed chunks, which fixes their
 * order. */
static void form_histogram(Writer *writer, const Kernel *kernel)
{
    Lowering *lowering = writer->lowering;
    const Type *type = element_type(kernel);
    bool is_float = type->kind == TYPE_FLOAT;
    Node *count = is_float ? ir_code(&type_long, "heddle_fixed_chunks((unsigned long)%e)",
                                     work_trips(lowering->nest->root))
                           : lowering_threads(lowering);
    Copies copies = allocate_copies(lowering, kernel, count);
    Variable *index = lowering_variable(lowering, "copy", &type_long),
             *bin = lowering_variable(lowering, "bin", &type_long);
    Node *low = ir_use(copies.low), *high = ir_use(copies.high), *copy = copy_of(&copies, ir_use(index));
    Node *clear = ir_assign(element_of(kernel, copy, bin), forms_identity(kernel->operation, type));

    writer->forms->needs_fixed_chunks |= is_float;
    redirect(writer, kernel,
             copy_of(&copies, is_float ? ir_code(&type_long, "%v.heddle_chunk", lowering->share)
                                       : lowering_thread(lowering)));
    g_ptr_array_add(lowering->before,
                    ir_counted_loop(index, ir_long(0), count, for_each_bin(kernel, bin, low, high, clear)));
    g_ptr_array_add(lowering->merges, forms_merge(lowering, kernel, index, count, copy, low, high));
    if (!lowering->region->is_forced)
        g_ptr_array_insert(lowering->tests, (int)lowering->tests->len - 1,
                           ir_code(&type_int, "(double)%e * %v * %d <= %e", count, copies.stride,
                                   MAX(CYCLES_PER_MERGED_ELEMENT / type->size, 1),
                                   work_cycles(lowering->nest->root, lowering->nest)));
}

static void (*const writers[KERNEL_KINDS])(Writer *, const Kernel *) = {
    [KERNEL_INDUCTION] = form_private,     [KERNEL_TEMPORARY] = form_private,
    [KERNEL_LAST_VALUE] = form_last_value, [KERNEL_LAST_WRITE] = form_last_write,
    [KERNEL_REDUCTION] = form_reduction,   [KERNEL_EXTREMUM] = form_extremum,
    [KERNEL_SCRATCH] = form_scratch,       [KERNEL_HISTOGRAM] = form_histogram,
};

bool forms_rewrite_code(const Kernels *kernels)
{
    each (Kernel, kernel, kernels->kernels)
        if (kernel->cell || kernel->kind == KERNEL_LAST_WRITE ||
            (kernel->kind == KERNEL_EXTREMUM && needs_flag(kernels, kernel)) ||
            (kernel->kind >= KERNEL_SCRATCH && !fits_on_stack(kernel)))
            return true;
    return false;
}

void forms_add(Lowering *lowering, Forms *forms)
{
    Writer writer = {lowering, forms, lowering_variable(lowering, "chunk", &type_int), arena_list()};

    each (Kernel, kernel, lowering->region->kernels->kernels)
        if (writers[kernel->kind])
            writers[kernel->kind](&writer, kernel);
    forms_test_distinct(lowering);
    lowering->changes_rounding = forms->needs_fixed_chunks;
    if (writer.folds->len)
        g_ptr_array_add(lowering->merges,
                        ir_counted_loop(writer.chunk, ir_integer(&type_int, 0),
                                        ir_code(&type_int, "%v.heddle_chunks", lowering->team),
                                        ir_block(writer.folds)));
}
