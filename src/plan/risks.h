/* risks.h: the risky regions of a plan, which lie beside its proven ones and wait for a review.
 *
 *     risky mesh.c smooth/k
 *         gain 1.82
 *         assume independent mesh[] mesh[] code=5f0c9e7a1b2d3c4e status=waiting
 *             says "in this loop, no iteration writes ..."
 *             at mesh.c:90 "v->x += 0.1 * x / total;"
 *             evidence "no conflict in 153664 iterations"
 *         parallel k
 *
 * The lines `gain`, `says`, `at` and `evidence` are notes for people. They lie among the steps, and the last
 * three belong to the assumption before them. */
#pragma once

#include "plan/plan.h"

/* A region is in the highest state of its assumptions. */
typedef enum { REVIEW_APPROVED, REVIEW_WAITING, REVIEW_REJECTED, REVIEW_STATES } ReviewState;

PlanRegion *plan_add_risky(Plan *plan, const char *file, const char *name);

bool plan_is_note(const PlanStep *step);
bool plan_is_assumption(const PlanStep *step);

/* Why the words are no well-formed note or assumption of a risky region; NULL if they are, or are neither. */
const char *plan_check_risky_line(char *const *words);

ReviewState plan_step_state(const PlanStep *assumption);
ReviewState plan_region_state(const PlanRegion *region);
const char *plan_state_name(ReviewState state);

/* The notes with this first word, of the assumption or with NULL of the whole region. The caller frees the
 * list. */
GPtrArray *plan_notes(const PlanRegion *region, const PlanStep *assumption, const char *word);

/* Whether two names of regions in one file are of the same loop, or of one loop and another inside it. */
bool plan_names_nest(const char *first, const char *second);

/* The text of a plan with another state for one of its assumptions. All other bytes stay. */
void plan_text_set_state(GString *text, const PlanStep *assumption, ReviewState state);
