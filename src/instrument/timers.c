/* Timers around loops. They are text, added after all analysis, so they change no decision. */
#include "instrument/instrument.h"

#include "ir/walk.h"

static bool is_in_region(const Decision *decision, const Account *loop)
{
    each (Account, account, decision->accounts)
        if (account != loop && account->replacement &&
            account->original->span.begin <= loop->loop->span.begin &&
            loop->loop->span.begin < account->original->span.end)
            return true;
    return false;
}

static bool is_directed(const Node *node, const void *loop)
{
    const Span *span = &((const Node *)loop)->span;

    return (node->is_openmp || (node->has_directive && node == loop)) && node->span.begin <= span->begin &&
           span->begin < node->span.end;
}

bool instrument_can_wrap(const Function *function, const Node *loop)
{
    return ir_is_loop(loop) && loop->span.is_exact && !function->is_irregular &&
           !ir_find_kind(loop, NODE_LABEL) &&
           (!ir_find_kind(loop, NODE_CASE) || ir_find_kind(loop, NODE_SWITCH)) &&
           !ir_find(function->body, is_directed, loop);
}

/* Of two at one place, the end of a loop comes before the start of the next. */
static int by_position(const void *first, const void *second)
{
    const Insertion *left = *(Insertion *const *)first, *right = *(Insertion *const *)second;

    return left->position != right->position ? (left->position > right->position) * 2 - 1
                                             : (*right->text == '}') - (*left->text == '}');
}

GPtrArray *instrument_timers(const Decision *decision, const json_t *instruments)
{
    const char *file = json_string_value(json_object_get(instruments, "file"));
    const json_t *numbers = json_object_get(json_object_get(instruments, "timers"), file);
    GPtrArray *insertions = arena_list();

    each (Account, account, decision->accounts) {
        const json_t *number = json_object_get(numbers, account->name);

        if (!number || (account->replacement && account->original != account->loop) ||
            !instrument_can_wrap(account->function, account->loop) || is_in_region(decision, account))
            continue;
        char *start = arena_printf("{ heddle_time_block(%d); ", (int)json_integer_value(number));
        g_ptr_array_add(insertions, arena_copy(&((Insertion){account->loop->span.begin, start, 0})));
        g_ptr_array_add(insertions, arena_copy(&((Insertion){account->loop->span.end, "}", 0})));
    }
    g_ptr_array_sort(insertions, by_position);
    return insertions;
}
