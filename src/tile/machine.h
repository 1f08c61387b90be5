/* machine.h: the tiled processor, as a preset or a file of `key = value` lines describes it. */
#pragma once

#include "runtime/tiles/image.h"

#include <glib.h>

typedef enum { DISTRIBUTION_INTERLEAVED, DISTRIBUTION_CYCLIC, DISTRIBUTION_BLOCK } Distribution;

typedef struct {
    TileHardware hardware; /* `banks` is 0 for one on each tile */
    long tiles, columns;   /* `columns` is 0 for the squarest mesh */
    long integer_latency, multiply_latency, divide_latency;
    long float_add_latency, float_multiply_latency, float_divide_latency, root_latency, call_latency;
    long distribution, privatize; /* switches of the compiler, here so that they can be swept */
} Mesh;

/* `name` is a preset's, or else a file's. An error starts with its place. */
bool mesh_read(Mesh *mesh, const char *name, GError **error);
bool mesh_set(Mesh *mesh, const char *key, const char *value, GError **error);
bool mesh_check(const Mesh *mesh, GError **error); /* that the entries fit each other */
char *mesh_to_text(const Mesh *mesh);              /* as a file; the caller frees it */

int mesh_columns(const Mesh *mesh);
int mesh_banks(const Mesh *mesh);
int mesh_hops(const Mesh *mesh, int from, int to); /* between places, which are numbered row by row */
double mesh_mean_hops(const Mesh *mesh);

/* The cycles from a result on one tile to its use on another. */
double mesh_transfer(const Mesh *mesh, double hops);
