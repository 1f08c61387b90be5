/* machine.h: the cores and caches of the machine that compiles, which is taken to be like the one that runs.
 */
#pragma once

typedef struct {
    int cores;
    long first_cache, second_cache; /* bytes of data, for one core */
} Machine;

const Machine *machine_get(void);
