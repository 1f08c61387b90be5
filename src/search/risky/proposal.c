#include "search/risky/proposal.h"

#include "analysis/assumptions/assumption.h"
#include "plan/risks.h"

#include <string.h>

/* One or more of the search's classes, to be asked about as one. */
typedef struct {
    Assumption *assumption;
    const char *code;
    GPtrArray *lines; /* of the classes */
} Question;

static char **words_of(const char *line)
{
    return arena_adopt(g_strsplit(line, " ", -1), (GDestroyNotify)g_strfreev);
}

static guint first_other(const Assumption *assumption)
{
    return assumption_has_others(assumption);
}

static bool has_other(const Assumption *assumption, const char *wanted)
{
    each (char, object, assumption->objects)
        if (object_index >= first_other(assumption) && object == wanted)
            return true;
    return false;
}

static bool has_same_start(const Assumption *first, const Assumption *second)
{
    return first->kind == second->kind &&
           (!assumption_has_others(first) || first->objects->pdata[0] == second->objects->pdata[0]);
}

static bool includes(const Assumption *whole, const Assumption *part)
{
    each (char, object, part->objects)
        if (object_index >= first_other(part) && !has_other(whole, object))
            return false;
    return has_same_start(whole, part);
}

static GPtrArray *find_questions(const json_t *steps)
{
    GPtrArray *questions = arena_list();
    const json_t *line = NULL;
    size_t index = 0;

    json_array_foreach (steps, index, line) {
        char **words = words_of(json_string_value(line));
        Assumption *assumption = assumption_read(words);
        Question *question = NULL;

        if (!assumption)
            continue;
        each (Question, known, questions)
            question = has_same_start(known->assumption, assumption) ? known : question;
        if (!question) {
            question = arena_copy(
                &((Question){assumption, plan_step_option(&(PlanStep){words, 0}, "code"), arena_list()}));
            g_ptr_array_add(questions, question);
        }
        each (char, object, assumption->objects)
            if (object_index >= first_other(assumption) && !has_other(question->assumption, object))
                g_ptr_array_add(question->assumption->objects, object);
        g_ptr_array_add(question->lines, (void *)json_string_value(line));
    }
    return questions;
}

int proposal_count_questions(const json_t *steps)
{
    return (int)find_questions(steps)->len;
}

/* The assumptions about one loop that are in this state: a list of PlanStep. */
static GPtrArray *reviewed(const Plan *plan, const char *file, const char *name, ReviewState state)
{
    GPtrArray *steps = arena_list();

    each (PlanRegion, region, plan ? plan->risks : NULL)
        each (PlanStep, step,
              g_str_equal(region->name, name) && plan_region_is_in(plan, region, file) ? region->steps : NULL)
            if (assumption_read(step->words) && plan_step_state(step) == state)
                g_ptr_array_add(steps, step);
    return steps;
}

/* What implies a rejected promise is rejected with it. */
static bool implies_part(const Assumption *bold, const Assumption *rejected)
{
    void *const *objects = bold->objects->pdata;
    const void *start = rejected->objects->pdata[0];

    if (!assumption_has_others(bold) || !assumption_has_others(rejected)) {
        each (char, object, bold->kind == rejected->kind ? bold->objects : NULL)
            if (has_other(rejected, object))
                return true;
        return false;
    }
    return bold->kind <= rejected->kind &&
           ((objects[0] == start && has_other(rejected, objects[1])) ||
            (bold->kind == ASSUME_APART && objects[1] == start && has_other(rejected, objects[0])));
}

bool proposal_is_rejected(const Plan *previous, const char *file, const char *name, const char *line)
{
    const Assumption *assumption = assumption_read(words_of(line));

    each (PlanStep, step, assumption ? reviewed(previous, file, name, REVIEW_REJECTED) : NULL)
        if (implies_part(assumption, assumption_read(step->words)))
            return true;
    return false;
}

bool proposal_withdraw(Plan *previous, const char *file, const char *name, const char *line)
{
    const Assumption *assumption = assumption_read(words_of(line));

    each (PlanStep, step, assumption ? reviewed(previous, file, name, REVIEW_APPROVED) : NULL)
        each (PlanRegion, region, includes(assumption_read(step->words), assumption) ? previous->risks : NULL)
            if (g_ptr_array_find(region->steps, step, NULL) && plan_region_state(region) != REVIEW_REJECTED)
                return g_ptr_array_remove(previous->risks, region);
    return false;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text && *text ? text : "?";
}

/* The place of the question's object at this index, from the class that brought it. */
static const json_t *place_of(const Finding *finding, const Question *question, guint place)
{
    const char *object = question->assumption->objects->pdata[place];
    size_t index = 0, side = 0;
    const json_t *candidate = NULL, *name = NULL;

    json_array_foreach (json_object_get(finding->loop, "assumptions"), index, candidate) {
        if (!g_ptr_array_find_with_equal_func(question->lines, text_at(candidate, "step"), g_str_equal, NULL))
            continue;
        json_array_foreach (json_object_get(candidate, "objects"), side, name)
            if ((!place || side >= first_other(question->assumption)) &&
                g_strcmp0(json_string_value(name), object) == 0)
                return json_array_get(json_object_get(candidate, "places"), side);
    }
    return NULL;
}

static void add_notes(PlanRegion *region, const Finding *finding, const Question *question)
{
    GPtrArray *examples = arena_list(), *told = arena_list();

    for (guint index = 0; index < question->assumption->objects->len; index++)
        g_ptr_array_add(examples, (void *)text_at(place_of(finding, question, index), "text"));
    plan_add_step(region,
                  (char *[]){"says", (char *)assumption_sentence(question->assumption, examples), NULL});
    for (guint index = 0; index < question->assumption->objects->len; index++) {
        const json_t *place = place_of(finding, question, index);
        g_autofree char *file = g_path_get_basename(text_at(place, "file"));
        char *line = arena_printf("%s:%d", file, (int)json_integer_value(json_object_get(place, "line")));

        if (!g_ptr_array_find_with_equal_func(told, line, g_str_equal, NULL))
            plan_add_step(region, (char *[]){"at", line, (char *)text_at(place, "source"), NULL});
        g_ptr_array_add(told, line);
    }
    each (char, line, question->lines) {
        char *evidence = (char *)text_at(finding->evidence, line);
        if (!g_ptr_array_find_with_equal_func(told, evidence, g_str_equal, NULL))
            plan_add_step(region, (char *[]){"evidence", evidence, NULL});
        g_ptr_array_add(told, evidence);
    }
}

void proposal_add(Plan *plan, const Plan *previous, const Finding *finding)
{
    const char *name = text_at(finding->loop, "name");
    PlanRegion *region = plan_add_risky(plan, finding->file, name);
    const json_t *line = NULL;
    size_t index = 0;

    plan_add_line(region, arena_printf("gain %.2f", finding->gain));
    each (Question, question, find_questions(finding->steps)) {
        g_autoptr(GString) text = g_string_new(assumption_kind_name(question->assumption->kind));
        ReviewState state = REVIEW_WAITING;

        each (PlanStep, step, reviewed(previous, finding->file, name, REVIEW_APPROVED))
            if (g_strcmp0(plan_step_option(step, "code"), question->code) == 0 &&
                includes(assumption_read(step->words), question->assumption))
                state = REVIEW_APPROVED;
        each (char, object, question->assumption->objects)
            g_string_append_printf(text, " %s", object);
        plan_add_line(region, arena_printf("assume %s code=%s status=%s", text->str, question->code,
                                           plan_state_name(state)));
        add_notes(region, finding, question);
    }
    json_array_foreach (finding->steps, index, line)
        if (!g_str_has_prefix(json_string_value(line), "assume "))
            plan_add_line(region, json_string_value(line));
}

static bool has_successor(const Plan *plan, guint count, const char *file, const char *name)
{
    each (PlanRegion, region, plan->risks)
        if (region_index < count && plan_names_nest(region->name, name) &&
            plan_region_is_in(plan, region, file))
            return true;
    return false;
}

void proposal_keep_reviews(Plan *plan, const Plan *previous)
{
    guint count = plan->risks->len;

    each (PlanRegion, old, previous ? previous->risks : NULL) {
        g_autofree char *file = g_canonicalize_filename(old->file, previous->folder);
        ReviewState state = plan_region_state(old);
        bool is_kept = state == REVIEW_APPROVED;

        if (state == REVIEW_WAITING || (is_kept && has_successor(plan, count, file, old->name)))
            continue;
        PlanRegion *region = plan_add_risky(plan, file, old->name);
        each (PlanStep, step, old->steps) {
            if (state == REVIEW_REJECTED && !plan_is_note(step))
                is_kept = plan_is_assumption(step) && plan_step_state(step) == REVIEW_REJECTED;
            if (is_kept)
                plan_add_step(region, step->words);
        }
    }
}
