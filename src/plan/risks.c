#include "plan/risks.h"

#include <string.h>

static const char *const state_names[REVIEW_STATES] = {"approved", "waiting", "rejected"};

static const struct {
    const char *word, *usage;
    guint count;
} notes[] = {{"gain", "expected `gain FACTOR`", 2},
             {"says", "expected `says \"SENTENCE\"`", 2},
             {"at", "expected `at FILE:LINE \"SOURCE\"`", 3},
             {"evidence", "expected `evidence \"TEXT\"`", 2}};

bool plan_is_note(const PlanStep *step)
{
    for (size_t index = 0; index < G_N_ELEMENTS(notes); index++)
        if (g_str_equal(step->words[0], notes[index].word))
            return true;
    return false;
}

bool plan_is_assumption(const PlanStep *step)
{
    return g_str_equal(step->words[0], "assume");
}

static int count_options(char *const *words, const char *start)
{
    int count = 0;

    for (; *words; words++)
        count += g_str_has_prefix(*words, start);
    return count;
}

const char *plan_check_risky_line(char *const *words)
{
    for (size_t index = 0; index < G_N_ELEMENTS(notes); index++)
        if (g_str_equal(words[0], notes[index].word) && g_strv_length((char **)words) != notes[index].count)
            return notes[index].usage;
    return g_str_equal(words[0], "assume") &&
                   (count_options(words, "code=") != 1 || count_options(words, "status=") != 1)
               ? "an assumption has one code=FINGERPRINT and one status=approved|waiting|rejected"
               : NULL;
}

const char *plan_state_name(ReviewState state)
{
    return state_names[state];
}

ReviewState plan_step_state(const PlanStep *assumption)
{
    for (ReviewState state = 0; state < REVIEW_STATES; state++)
        if (g_strcmp0(plan_step_option(assumption, "status"), state_names[state]) == 0)
            return state;
    return REVIEW_WAITING;
}

ReviewState plan_region_state(const PlanRegion *region)
{
    ReviewState state = REVIEW_APPROVED;

    for (guint index = 0; index < region->steps->len; index++)
        if (plan_is_assumption(region->steps->pdata[index]))
            state = MAX(state, plan_step_state(region->steps->pdata[index]));
    return state;
}

GPtrArray *plan_notes(const PlanRegion *region, const PlanStep *assumption, const char *word)
{
    GPtrArray *found = g_ptr_array_new();
    const PlanStep *owner = NULL;

    for (guint index = 0; index < region->steps->len; index++) {
        PlanStep *step = region->steps->pdata[index];

        if (!plan_is_note(step))
            owner = step;
        else if (g_str_equal(step->words[0], word) && (!assumption || owner == assumption))
            g_ptr_array_add(found, step);
    }
    return found;
}

static bool holds(const char *outer, const char *inner)
{
    return g_str_has_prefix(inner, outer) && strchr("/", inner[strlen(outer)]);
}

bool plan_names_nest(const char *first, const char *second)
{
    return holds(first, second) || holds(second, first);
}

void plan_text_set_state(GString *text, const PlanStep *assumption, ReviewState state)
{
    const char *at = text->str;

    for (int line = 1; line < assumption->line; line++) {
        at += strcspn(at, "\r\n");
        at += g_str_has_prefix(at, "\r\n") ? 2 : *at != '\0';
    }
    at = g_strstr_len(at, (gssize)strcspn(at, "\r\n"), "status=");
    if (!at)
        return;
    gssize position = at + strlen("status=") - text->str;
    g_string_erase(text, position, (gssize)strcspn(text->str + position, " \t\v\f\r\n\""));
    g_string_insert(text, position, state_names[state]);
}
