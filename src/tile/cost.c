#include "tile/cost.h"

enum { RECIPROCAL_STEPS = 3, UNKNOWN_CALL = 200 };

/* The part of a latency that scheduling is taken to leave exposed. */
static const double EXPOSED = 0.2;

/* A division by a constant is a multiplication and shifts. */
static bool has_reciprocal(const Item *item)
{
    return (item->operation == TILE_DIVIDE || item->operation == TILE_REMAINDER) &&
           item->operand[1]->operation == ITEM_CONSTANT;
}

int cost_occupancy(const Mesh *mesh, const Item *item)
{
    if (item->operation == TILE_CALL)
        return item->share > 0 ? (int)item->share : (int)mesh->call_latency;
    return item_is_free(item) ? 0 : has_reciprocal(item) ? RECIPROCAL_STEPS : 1;
}

int cost_latency(const Mesh *mesh, const Item *item)
{
    int operation = item->operation;

    if (item_is_free(item) || operation == TILE_CALL)
        return cost_occupancy(mesh, item);
    if (has_reciprocal(item))
        return (int)(mesh->multiply_latency + RECIPROCAL_STEPS * mesh->integer_latency);
    if (operation >= TILE_FLOAT_EQUAL && operation <= TILE_TRUNCATE && operation != TILE_FLOAT_NEGATE &&
        operation != TILE_FLOAT_ABSOLUTE)
        return (int)mesh->float_add_latency;
    switch (operation) {
    case TILE_MULTIPLY:
        return (int)mesh->multiply_latency;
    case TILE_DIVIDE:
    case TILE_REMAINDER:
        return (int)mesh->divide_latency;
    case TILE_FLOAT_MULTIPLY:
        return (int)mesh->float_multiply_latency;
    case TILE_FLOAT_DIVIDE:
        return (int)mesh->float_divide_latency;
    case TILE_ROOT:
        return (int)mesh->root_latency;
    case TILE_LOAD:
        return (int)mesh->hardware.cache_latency;
    default:
        return operation <= TILE_ROOT ? (int)mesh->integer_latency : 1;
    }
}

double cost_cycles(const Mesh *mesh, long occupancy)
{
    return occupancy == 1 ? 1.0 / (double)mesh->hardware.issue_width : (double)occupancy;
}

double cost_slots(const Mesh *mesh, const Item *item)
{
    return cost_cycles(mesh, cost_occupancy(mesh, item));
}

double cost_of_item(const Mesh *mesh, const Item *item)
{
    if (item->operation == ITEM_CHOICE)
        return 2 + (double)mesh->hardware.branch_penalty * MIN(item->share, 1 - item->share) +
               item->share * cost_of_sequence(mesh, item->arm[0]) +
               (1 - item->share) * cost_of_sequence(mesh, item->arm[1]);
    if (item_is_structure(item))
        return item->share * (cost_of_sequence(mesh, item->arm[0]) + (item->operation == ITEM_LOOP));
    return cost_slots(mesh, item) + EXPOSED * (cost_latency(mesh, item) - cost_occupancy(mesh, item));
}

double cost_of_sequence(const Mesh *mesh, const Sequence *sequence)
{
    double cycles = 0;

    each (const Item, item, sequence->items)
        cycles += cost_of_item(mesh, item);
    return cycles;
}

int cost_size(const Item *item)
{
    int size = item->operation != TILE_CALL ? !item_is_free(item)
               : item->share > 0            ? (int)item->share
                                            : UNKNOWN_CALL;

    for (int side = 0; side < 2 && item->arm[side]; side++)
        each (const Item, inner, item->arm[side]->items)
            size += cost_size(inner);
    return size;
}
