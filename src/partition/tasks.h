/* tasks.h: which statements of a run may execute side by side?
 *
 * The run is read as a loop of one trip, with each statement in such a loop of its own, so the one
 * dependence graph answers for memory. Tasks are the user's own text, so variables go by their names.
 * Statements that depend on each other, however indirectly, form one task and keep their order in it. */
#pragma once

#include "analysis/graph/graph.h"

enum { TASKS_MOST_STATEMENTS = 32 };

typedef struct {
    GPtrArray *statements; /* of Node, in the order of the text */
    GPtrArray *loops;      /* of Loop: the one that stands for each statement */
    double cycles;         /* a guess */
} Task;

typedef struct Run {
    const GPtrArray *statements;
    GPtrArray *loops;
    GPtrArray *declared; /* of Variable: those that stay in scope after the run */
    GPtrArray *assigned; /* the outer registers that it assigns */
    GPtrArray *live;     /* those of them that are read after it */
    GPtrArray *carried;  /* those that are live, or bring a value into one of its statements */
    double cycles[TASKS_MOST_STATEMENTS];
    bool is_linked[TASKS_MOST_STATEMENTS][TASKS_MOST_STATEMENTS];
    bool sets_errno[TASKS_MOST_STATEMENTS]; /* where the program can tell */
} Run;

/* Why a statement cannot be part of any task, as far as its own text tells; NULL if it may. */
const char *tasks_refuse_statement(const Program *program, const Node *statement);

bool tasks_are_adjacent(const Unit *unit, const Node *previous,
                        const Node *statement); /* no directive between */
bool tasks_can_assign(const Type *type);        /* a value of it can pass through a new variable */

/* The loop whose graph describes these consecutive statements of one block. */
Node *tasks_as_loop(const Unit *unit, const GPtrArray *statements);

/* The same without a loop around each, for steps that reorder them. None may be a declaration. */
Node *tasks_as_nest(const Unit *unit, const GPtrArray *statements);

Node *tasks_span(const GPtrArray *statements); /* a block that stands for their text */

/* NULL, with the reason, if nothing in the run may move. */
Run *tasks_read_run(Graph *graph, const GPtrArray *statements, const char **reason);

/* The Tasks of the statements from `first` up to `end`, in the order in which to start them. */
GPtrArray *tasks_divide(const Run *run, int first, int end);

bool tasks_must_follow(const Run *run, guint earlier, guint later); /* of two statements, by their places */

/* `phases` has a number for each statement, and a phase starts when all with lower numbers have ended. Says
 * whether that keeps the dependences; if so, the second gives for each phase a list of Task. */
bool tasks_keep_order(const Run *run, const int *phases);
GPtrArray *tasks_arrange(const Run *run, const int *phases);
