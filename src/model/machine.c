#include "model/machine.h"

#include <glib.h>
#include <hwloc.h>

static long cache_size(hwloc_topology_t topology, hwloc_obj_type_t level, long usual)
{
    hwloc_obj_t cache = hwloc_get_obj_by_type(topology, level, 0);

    return cache && cache->attr->cache.size ? (long)cache->attr->cache.size : usual;
}

const Machine *machine_get(void)
{
    static Machine machine;
    hwloc_topology_t topology = NULL;

    if (machine.first_cache)
        return &machine;
    machine = (Machine){(int)g_get_num_processors(), 32L << 10, 512L << 10};
    if (hwloc_topology_init(&topology) != 0)
        return &machine;
    if (hwloc_topology_load(topology) == 0)
        machine = (Machine){machine.cores, cache_size(topology, HWLOC_OBJ_L1CACHE, machine.first_cache),
                            cache_size(topology, HWLOC_OBJ_L2CACHE, machine.second_cache)};
    hwloc_topology_destroy(topology);
    return &machine;
}
