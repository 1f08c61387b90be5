/* polyhedra.h: between symbolic values and isl.
 *
 * Iterations are isl sets with one dimension for each enclosing loop; invariants
 * are parameters. isl works under a quota and a timer. Once either runs out its
 * answers mean nothing, so ask polyhedra_failed() before acting on any of them. */
#pragma once

#include <isl/aff.h>
#include <isl/ast.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>

#include "analysis/symbolic/nest.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_set, isl_set_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_map, isl_map_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_union_set, isl_union_set_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_union_map, isl_union_map_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_pw_aff, isl_pw_aff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_aff, isl_aff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_val, isl_val_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_id, isl_id_free)

/* Hands an isl object to the arena. */
#define polyhedra_keep(type, object)                                                                         \
    ((type *)arena_adopt((object), (GDestroyNotify)(void (*)(void))type##_free))

isl_ctx *polyhedra_context(void);
void polyhedra_start(void); /* a fresh quota */
void polyhedra_stop(void);
bool polyhedra_failed(void);

/* Both take their argument, and answer no after an error. */
bool polyhedra_is_empty(__isl_take isl_set *set);
bool polyhedra_has_no_pairs(__isl_take isl_map *map);

__isl_give isl_set *polyhedra_everything(void); /* all values of the parameters */
__isl_give isl_id *polyhedra_id(Symbol *symbol);

/* `value` must be affine, in the counters of the `depth` outermost loops. */
__isl_give isl_pw_aff *polyhedra_value(Nest *nest, const Polynomial *value, int depth);
__isl_keep isl_set *polyhedra_iterations(Nest *nest, Scope *scope); /* or more, if the scope is not exact */
__isl_give isl_set *polyhedra_occurrence(Nest *nest, Scope *scope); /* the parameters with which it runs */

/* From each iteration to the `count` integers from `first`; to all integers where those are not affine. */
__isl_give isl_map *polyhedra_interval(Nest *nest, Scope *scope, const Polynomial *first,
                                       const Polynomial *count);

/* What the types of the set's parameters say of them. */
__isl_give isl_set *polyhedra_facts(__isl_keep isl_set *set);

/* Expressions of type long, and conditions, over the parameters. They are right where `context` holds. */
Node *polyhedra_expression(__isl_take isl_ast_expr *expression);
Node *polyhedra_number(__isl_take isl_pw_aff *value, __isl_keep isl_set *context);
Node *polyhedra_condition(__isl_take isl_set *set, __isl_keep isl_set *context); /* NULL if always true */
Node *
polyhedra_early_condition(__isl_keep isl_set *set); /* right even before the parameters' sizes are tested */
Node *polyhedra_both(Node *first, Node *second);    /* of two such conditions */
