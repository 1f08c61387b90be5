#include "analysis/memory/solver.h"

enum {
    SET_LIMIT = 256,      /* the targets of one set */
    TIRED_SET_LIMIT = 8,  /* the same, once WORK_LIMIT is spent */
    ANSWER_LIMIT = 1024,  /* the same, for a question */
    WORK_LIMIT = 3000000, /* constraints applied to a target */
    TARGET_LIMIT = 128,   /* the different pointers into one object */
    CELL_LIMIT = 256,     /* the cells of one kind in one object */
    UNINDEXED_LIMIT = 8,  /* a set this small is searched */
    WORD = sizeof(void *),
};

struct Pointers {
    GPtrArray *targets;
    GHashTable *index;
    GArray *uses;
    guint done; /* the uses have seen this many targets */
    bool has_unknown, is_queued, is_escaping;
};

typedef enum { USE_FLOW, USE_ACCESS, USE_ESCAPE, USE_WATCH } UseKind;

/* A constraint, kept with the set whose targets it applies to. */
typedef struct {
    UseKind kind;
    CellKind access;
    Offsets shift;
    long size;
    Pointers *other;
    void (*notify)(const Object *, void *);
    void *data;
} Use;

/* The accesses of one kind to some bytes of an object. Contents flow from the cells that write to the
 * cells that read wherever the two overlap, so no object needs a type. */
typedef struct {
    Target target;
    long size;
    CellKind kind;
    Pointers *contents; /* NULL for data */
} Cell;

/* Equal loads share one result. */
typedef struct {
    const Pointers *address;
    Offsets shift;
    long size;
} Load;

struct Solver {
    GPtrArray *objects;
    GHashTable *targets, *cells, *loads;
    GQueue changed;  /* of Pointers */
    GQueue escaping; /* of Object */
    Object *unknown, *anything;
    void (*escaped)(const Function *, void *);
    void *data;
    long work;
    bool is_finished;
};

static guint hash_target(const void *key)
{
    const Target *target = key;

    return (target->object->number * 2654435761U) + offsets_hash(target->offsets);
}

static gboolean equal_targets(const void *first, const void *second)
{
    const Target *one = first;
    const Target *other = second;

    return one->object == other->object && offsets_equal(one->offsets, other->offsets);
}

static guint hash_cell(const void *key)
{
    const Cell *cell = key;

    return (hash_target(&cell->target) * 31U) + ((guint)cell->size * CELL_KINDS) + cell->kind;
}

static gboolean equal_cells(const void *first, const void *second)
{
    const Cell *one = first;
    const Cell *other = second;

    return equal_targets(&one->target, &other->target) && one->size == other->size &&
           one->kind == other->kind;
}

static guint hash_load(const void *key)
{
    const Load *load = key;

    return (g_direct_hash(load->address) * 31U) + offsets_hash(load->shift);
}

static gboolean equal_loads(const void *first, const void *second)
{
    const Load *one = first;
    const Load *other = second;

    return one->address == other->address && offsets_equal(one->shift, other->shift) &&
           one->size == other->size;
}

static GHashTable *table_new(GHashFunc hash, GEqualFunc equal)
{
    return arena_adopt(g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}

static Target *target_at(Solver *solver, Object *object, Offsets offsets)
{
    Target key = {object, offsets};

    if (object->kind != OBJECT_VARIABLE && object->kind != OBJECT_HEAP)
        key.offsets = OFFSETS_ANY;
    Target *target = g_hash_table_lookup(solver->targets, &key);
    if (target)
        return target;
    if (object->target_count >= TARGET_LIMIT && key.offsets.stride != 1 && !solver->is_finished)
        return target_at(solver, object, OFFSETS_ANY);
    object->target_count++;
    target = arena_copy(&key);
    g_hash_table_add(solver->targets, target);
    return target;
}

static void escape(Solver *solver, Object *object)
{
    if (object->is_escaped)
        return;
    object->is_escaped = object->identity->is_escaped = true;
    g_queue_push_tail(&solver->escaping, object);
}

static guint set_limit(const Solver *solver)
{
    if (solver->is_finished)
        return ANSWER_LIMIT;
    return solver->work > WORK_LIMIT ? TIRED_SET_LIMIT : SET_LIMIT;
}

static bool holds(Pointers *pointers, const Target *target)
{
    if (pointers->targets->len <= UNINDEXED_LIMIT)
        return g_ptr_array_find(pointers->targets, target, NULL);
    if (!pointers->index)
        pointers->index = arena_table();
    for (guint next = g_hash_table_size(pointers->index); next < pointers->targets->len; next++)
        g_hash_table_add(pointers->index, pointers->targets->pdata[next]);
    return g_hash_table_contains(pointers->index, target);
}

static void add_target(Solver *solver, Pointers *pointers, Target *target)
{
    if ((pointers->has_unknown && target->object->is_escaped) || holds(pointers, target))
        return;
    if (pointers->targets->len >= set_limit(solver)) {
        if (!solver->is_finished)
            escape(solver, target->object);
        target =
            target_at(solver, target->object->is_escaped ? solver->unknown : solver->anything, OFFSETS_ANY);
        if (holds(pointers, target))
            return;
    }
    pointers->has_unknown |= target->object == solver->unknown;
    g_ptr_array_add(pointers->targets, target);
    if (!pointers->is_queued)
        g_queue_push_tail(&solver->changed, pointers);
    pointers->is_queued = true;
}

static void add_unknown(Solver *solver, Pointers *pointers)
{
    add_target(solver, pointers, solver->unknown->address->targets->pdata[0]);
}

static void connect_cells(Solver *solver, const Cell *write, const Cell *read)
{
    if (!offsets_overlap(write->target.offsets, write->size, read->target.offsets, read->size))
        return;
    if (!write->contents)
        add_unknown(solver, read->contents);
    else if (!read->contents)
        solver_escape(solver, write->contents);
    else
        solver_flow(solver, read->contents, write->contents, (Offsets){0});
}

static void connect_kind(Solver *solver, const Cell *cell, CellKind kind)
{
    const GPtrArray *others = cell->target.object->cells[kind];
    bool is_read = kind == CELL_WRITE || kind == CELL_WRITE_DATA;

    if (others)
        each (const Cell, other, others)
            connect_cells(solver, is_read ? other : cell, is_read ? cell : other);
}

static Cell *cell_new(Solver *solver, const Cell *key)
{
    Cell *cell = arena_copy(key);
    Object *object = cell->target.object;

    if (cell->kind == CELL_READ || cell->kind == CELL_WRITE)
        cell->contents = solver_pointers();
    g_hash_table_add(solver->cells, cell);
    if (!object->cells[cell->kind])
        object->cells[cell->kind] = arena_list();
    g_ptr_array_add(object->cells[cell->kind], cell);

    bool is_read = cell->kind == CELL_READ || cell->kind == CELL_READ_DATA;
    connect_kind(solver, cell, is_read ? CELL_WRITE : CELL_READ);
    if (cell->contents)
        connect_kind(solver, cell, is_read ? CELL_WRITE_DATA : CELL_READ_DATA);
    if (object->is_escaped && cell->kind == CELL_WRITE)
        solver_escape(solver, cell->contents);
    return cell;
}

static Cell *cell_at(Solver *solver, Cell key)
{
    Cell *cell = g_hash_table_lookup(solver->cells, &key);
    const GPtrArray *cells = key.target.object->cells[key.kind];

    if (!cell && cells && cells->len >= CELL_LIMIT && !solver->is_finished) {
        Offsets word = {.stride = offsets_gcd(WORD, key.target.offsets.step)};
        key.target.offsets = offsets_add(key.target.offsets, word);
        key.size = MIN(key.size, WORD);
        cell = g_hash_table_lookup(solver->cells, &key);
    }
    return cell ? cell : cell_new(solver, &key);
}

static void apply_access(Solver *solver, const Use *use, const Target *target)
{
    Object *object = target->object;

    if (object->kind == OBJECT_ANYTHING || object->kind == OBJECT_CONSTANT ||
        object->kind == OBJECT_FUNCTION) {
        if (use->access == CELL_READ)
            add_target(solver, use->other, target_at(solver, object, OFFSETS_ANY));
        return;
    }
    if (object->is_escaped && !object->is_read_only) {
        if (use->access == CELL_READ)
            add_unknown(solver, use->other);
        else if (use->access == CELL_WRITE)
            solver_escape(solver, use->other);
        return;
    }

    Offsets offsets = offsets_add(target->offsets, use->shift);
    const Cell *cell = cell_at(solver, (Cell){{object, offsets}, use->size, use->access, NULL});
    if (use->access == CELL_READ)
        solver_flow(solver, use->other, cell->contents, (Offsets){0});
    else if (use->access == CELL_WRITE)
        solver_flow(solver, cell->contents, use->other, (Offsets){0});
}

static void apply(Solver *solver, const Use *use, Target *target)
{
    solver->work++;
    switch (use->kind) {
    case USE_FLOW:
        if (!offsets_equal(use->shift, (Offsets){0}))
            target = target_at(solver, target->object, offsets_add(target->offsets, use->shift));
        add_target(solver, use->other, target);
        break;
    case USE_ACCESS:
        apply_access(solver, use, target);
        break;
    case USE_ESCAPE:
        escape(solver, target->object);
        break;
    case USE_WATCH:
        use->notify(target->object, use->data);
        break;
    }
}

static void add_use(Solver *solver, Pointers *pointers, Use use)
{
    if (!pointers)
        return;
    if (!pointers->uses)
        pointers->uses = arena_adopt(g_array_new(false, false, sizeof(Use)), (GDestroyNotify)g_array_unref);
    g_array_append_val(pointers->uses, use);
    for (guint index = 0; index < pointers->done; index++)
        apply(solver, &use, pointers->targets->pdata[index]);
}

static void propagate(Solver *solver, Pointers *pointers)
{
    while (pointers->done < pointers->targets->len) {
        Target *target = pointers->targets->pdata[pointers->done++];
        guint count = pointers->uses ? pointers->uses->len : 0;
        for (guint index = 0; index < count; index++) {
            Use use = g_array_index(pointers->uses, Use, index); /* a copy: the array may move */
            apply(solver, &use, target);
        }
    }
    pointers->is_queued = false;
}

static void open_to_unknown_code(Solver *solver, const Object *object)
{
    if (object->function)
        solver->escaped(object->function, solver->data);
    if (object->cells[CELL_WRITE])
        each (const Cell, cell, object->cells[CELL_WRITE])
            solver_escape(solver, cell->contents);
    if (object->cells[CELL_READ] && !object->is_read_only)
        each (const Cell, cell, object->cells[CELL_READ])
            add_unknown(solver, cell->contents);
}

void solver_run(Solver *solver)
{
    while (solver->escaping.length > 0 || solver->changed.length > 0) {
        if (solver->escaping.length > 0)
            open_to_unknown_code(solver, g_queue_pop_head(&solver->escaping));
        else
            propagate(solver, g_queue_pop_head(&solver->changed));
    }
}

Pointers *solver_pointers(void)
{
    Pointers *pointers = arena_new(Pointers);

    pointers->targets = arena_list();
    return pointers;
}

Object *solver_object(Solver *solver, ObjectKind kind)
{
    Object *object = arena_new(Object);

    *object = (Object){.kind = kind, .number = solver->objects->len, .identity = object};
    object->is_read_only = kind == OBJECT_CONSTANT || kind == OBJECT_FUNCTION;
    object->address = solver_pointers();
    g_ptr_array_add(object->address->targets, target_at(solver, object, (Offsets){0}));
    object->address->done = 1;
    g_ptr_array_add(solver->objects, object);
    return object;
}

Solver *solver_new(void (*escaped)(const Function *, void *), void *data)
{
    Solver *solver = arena_new(Solver);

    *solver = (Solver){.objects = arena_list(), .escaped = escaped, .data = data};
    solver->targets = table_new(hash_target, equal_targets);
    solver->cells = table_new(hash_cell, equal_cells);
    solver->loads = table_new(hash_load, equal_loads);
    solver->unknown = solver_object(solver, OBJECT_UNKNOWN);
    solver->unknown->is_escaped = true;
    solver->anything = solver_object(solver, OBJECT_ANYTHING);
    return solver;
}

Pointers *solver_unknown(const Solver *solver)
{
    return solver->unknown->address;
}

Pointers *solver_anything(const Solver *solver)
{
    return solver->anything->address;
}

void solver_flow(Solver *solver, Pointers *to, Pointers *from, Offsets shift)
{
    add_use(solver, from, (Use){.kind = USE_FLOW, .shift = shift, .other = to});
}

static void add_access(Solver *solver, CellKind kind, Pointers *address, Offsets shift, long size,
                       Pointers *other)
{
    add_use(solver, address, (Use){USE_ACCESS, kind, shift, size, .other = other});
}

Pointers *solver_load(Solver *solver, Pointers *address, Offsets shift, long size)
{
    Load load = {address, shift, size};
    Pointers *value = g_hash_table_lookup(solver->loads, &load);

    if (!value) {
        value = solver_pointers();
        g_hash_table_insert(solver->loads, arena_copy(&load), value);
        add_access(solver, CELL_READ, address, shift, size, value);
    }
    return value;
}

void solver_store(Solver *solver, Pointers *address, Offsets shift, long size, Pointers *value)
{
    if (value)
        add_access(solver, CELL_WRITE, address, shift, size, value);
}

void solver_load_data(Solver *solver, Pointers *address, Offsets shift, long size)
{
    add_access(solver, CELL_READ_DATA, address, shift, size, NULL);
}

void solver_store_data(Solver *solver, Pointers *address, Offsets shift, long size)
{
    add_access(solver, CELL_WRITE_DATA, address, shift, size, NULL);
}

void solver_escape(Solver *solver, Pointers *pointers)
{
    if (!pointers || pointers->is_escaping)
        return;
    pointers->is_escaping = true;
    add_use(solver, pointers, (Use){.kind = USE_ESCAPE});
}

void solver_watch(Solver *solver, Pointers *pointers, void (*notify)(const Object *, void *), void *data)
{
    add_use(solver, pointers, (Use){.kind = USE_WATCH, .notify = notify, .data = data});
}

const GPtrArray *solver_targets(const Pointers *pointers)
{
    static const GPtrArray none;

    return pointers ? pointers->targets : &none;
}

static void push_objects(const Pointers *pointers, GPtrArray *waiting)
{
    each (const Target, target, solver_targets(pointers))
        g_ptr_array_add(waiting, target->object);
}

static void reach(GPtrArray *waiting, GHashTable *reached)
{
    while (waiting->len > 0) {
        Object *object = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (object->is_global || !g_hash_table_add(reached, object))
            continue;
        g_hash_table_add(reached, object->identity);
        if (object->cells[CELL_WRITE])
            each (const Cell, cell, object->cells[CELL_WRITE])
                push_objects(cell->contents, waiting);
    }
}

void solver_reach(const Pointers *pointers, GHashTable *reached)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();

    push_objects(pointers, waiting);
    reach(waiting, reached);
}

void solver_finish(Solver *solver)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);

    solver_run(solver);
    solver->is_finished = true;
    each (Object, object, solver->objects)
        if (object->is_escaped || (object->variable && object->variable->storage != STORAGE_AUTOMATIC))
            g_ptr_array_add(roots, object);
    reach(roots, reached);
    each (Object, object, solver->objects)
        object->is_global = g_hash_table_contains(reached, object);
}
