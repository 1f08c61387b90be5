/* layout.c: which banks hold which data.
 *
 * Accesses that may touch the same object form an equivalence class, which has one layout. A class that lanes
 * share is dealt over the banks. One that several tiles read and hardly any write is copied to each. Any
 * other lives with the tile that uses it most. */
#include "tile/schedule/schedule.h"

#include "tile/conflict.h"

/* A store does not wait for its bank, so it counts for less than a load. */
static const double STORE_WEIGHT = 0.3, RARE = 0.05;

typedef struct {
    GPtrArray *accesses;
    const Item *model; /* the spread access that the layout suits */
} Class;

static bool is_access(const Item *item)
{
    return item->operation == TILE_LOAD || item->operation == TILE_STORE;
}

static const Accessor *leader_of(const Accessor *accessor)
{
    while (accessor->leader && accessor->leader != accessor)
        accessor = accessor->leader;
    return accessor;
}

void layout_unify(const Code *code)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);
    g_autoptr(GPtrArray) seen = g_ptr_array_new();

    each (const Item, item, items) {
        Accessor *accessor = is_access(item) && item->home->visits > 0 ? item->trace->accessor : NULL;

        if (!accessor || accessor->leader)
            continue;
        accessor->leader = accessor;
        each (const Accessor, other, seen)
            if (leader_of(other) != leader_of(accessor) && accessors_share_objects(accessor, other))
                ((Accessor *)leader_of(accessor))->leader = leader_of(other);
        g_ptr_array_add(seen, accessor);
    }
}

/* Each lane's copy of a frame is a class of its own. */
const void *layout_class(const Item *access)
{
    const Item *object = item_object(access->operand[1]);

    return object && object->home && item_loop(object) ? (const void *)object
                                                       : leader_of(access->trace->accessor);
}

static double merit(const Item *access)
{
    return access->home->visits * (access->trace->pitch ? 1 : RARE) * (access->trace->is_regular ? 1 : RARE) *
           (access->operation == TILE_STORE ? 2 : 1);
}

static void free_class(void *data)
{
    g_ptr_array_unref(((Class *)data)->accesses);
    g_free(data);
}

static GPtrArray *find_classes(const Code *code)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    GPtrArray *classes = g_ptr_array_new_with_free_func(free_class);

    each (Item, item, items) {
        if (!is_access(item))
            continue;
        Class *class = g_hash_table_lookup(known, layout_class(item));
        if (!class) {
            class = g_memdup2(&(Class){g_ptr_array_new(), NULL}, sizeof *class);
            g_hash_table_insert(known, (void *)layout_class(item), class);
            g_ptr_array_add(classes, class);
        }
        g_ptr_array_add(class->accesses, item);
        if (item->is_spread && (!class->model || merit(item) > merit(class->model)))
            class->model = item;
    }
    return classes;
}

static void set_layout(const Class *class, long grain, int home)
{
    each (const Item, access, class->accesses) {
        access->trace->grain = grain;
        access->trace->home = home;
    }
}

void layout_distribute(const Code *code, const Mesh *mesh)
{
    g_autoptr(GPtrArray) classes = find_classes(code);
    long banks = mesh_banks(mesh);

    each (const Class, class, classes) {
        const Trace *trace = class->model ? class->model->trace : NULL;

        if (!trace)
            continue;
        long grain = mesh->distribution != DISTRIBUTION_INTERLEAVED && trace->pitch
                         ? labs(trace->pitch)
                         : MAX(trace->element, tile_bytes(class->model->type));
        set_layout(class, grain,
                   (int)(((MAX(class->model->tile, 0) - trace->first / grain) % banks + banks) % banks));
    }
}

void layout_settle(const Code *code, const Mesh *mesh)
{
    g_autoptr(GPtrArray) classes = find_classes(code);

    each (const Class, class, classes) {
        double weight[TILES_MOST] = {0}, total = 0, stores = 0;
        int keenest = 0;

        each (const Item, access, class->accesses)
            each_tile (tile, access->tiles) {
                double share = access->home->visits * (access->operation == TILE_STORE ? STORE_WEIGHT : 1);
                weight[tile] += share;
                total += share;
                stores += access->operation == TILE_STORE ? access->home->visits : 0;
                keenest = weight[tile] > weight[keenest] ? (int)tile : keenest;
            }
        bool is_shared = weight[keenest] < (1 - RARE) * total;
        each (const Item, access, class->accesses)
            access->trace->is_contended = is_shared && !class->model && stores >= RARE * total;
        if (is_shared && class->model)
            continue;
        set_layout(class, is_shared && stores < RARE * total ? TILE_COPIED : 0, keenest % mesh_banks(mesh));
    }
}

int layout_bank(const Mesh *mesh, const Item *access)
{
    const Trace *trace = access->trace;
    long banks = mesh_banks(mesh);

    if (trace->grain <= 0)
        return trace->grain ? NO_TILE : trace->home;
    for (int level = 1; level < TILE_LEVELS; level++)
        if (trace->stride[level] % (trace->grain * banks) &&
            (trace->grain <= trace->element || labs(trace->stride[level]) >= trace->grain))
            return NO_TILE;
    return trace->is_regular && trace->first >= 0 ? (int)((trace->home + trace->first / trace->grain) % banks)
                                                  : NO_TILE;
}
