/* Tasks: statements that run side by side. */
#pragma once

#include "sharing.h"

/* A task takes its data to another core, which a shared loop that runs again and again need not do. */
#define HEDDLE_LEAST_OVERLAP 300000.0

HEDDLE_INLINE double heddle_heavier(double heddle_one, double heddle_other)
{
    return heddle_one > heddle_other ? heddle_one : heddle_other;
}

/* The work to declare for a team: none, unless enough of it can run beside the longest task. */
HEDDLE_INLINE double heddle_task_work(double heddle_total, double heddle_longest)
{
    return heddle_total - heddle_longest >= HEDDLE_LEAST_OVERLAP ? heddle_total : 0.0;
}
