/* review.c: `heddle review`. It changes only the states in the plan's text, so comments there survive. */
#include "cli/commands.h"
#include "driver/analysis.h"
#include "driver/failure.h"
#include "driver/save.h"
#include "ir/arena.h"
#include "plan/risks.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int number;
    const PlanRegion *region;
    const PlanStep *step;
    ReviewState state;
} Item;

typedef struct {
    const char *path;
    GString *text; /* as last read or saved */
    GPtrArray *items;
} Review;

static void add_items(GPtrArray *items, const GPtrArray *regions)
{
    each (PlanRegion, region, regions)
        each (PlanStep, step, region->steps)
            if (plan_is_assumption(step))
                g_ptr_array_add(
                    items, arena_copy(&((Item){(int)items->len + 1, region, step, plan_step_state(step)})));
}

/* A plan may come from anywhere, so its text does not get to steer the terminal. */
static const char *plain(const char *text)
{
    GString *safe = g_string_new(NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(safe, g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ');
    return arena_adopt(g_string_free(safe, false), g_free);
}

static const GPtrArray *notes_of(const Item *item, const char *word)
{
    return arena_adopt(plan_notes(item->region, g_str_equal(word, "gain") ? NULL : item->step, word),
                       (GDestroyNotify)g_ptr_array_unref);
}

static const char *words_of(const Item *item)
{
    GString *text = g_string_new(NULL);

    for (char **word = item->step->words + 1; *word; word++)
        if (!strchr(*word, '='))
            g_string_append_printf(text, "%s%s", text->len ? " " : "", *word);
    return plain(arena_adopt(g_string_free(text, false), g_free));
}

static const char *sentence_of(const Item *item)
{
    const GPtrArray *says = notes_of(item, "says");

    return says->len ? plain(((PlanStep *)says->pdata[0])->words[1]) : words_of(item);
}

static void print_line(const Item *item)
{
    printf("%d %s %s %s: %s\n", item->number, plan_state_name(item->state), plain(item->region->file),
           plain(item->region->name), sentence_of(item));
}

/* Breaks the text at spaces, under a label that only its first line has. */
static void print_wrapped(const char *label, const char *text)
{
    enum { MARGIN = 14, WIDTH = 79 };
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = printf("    %-*s", MARGIN - 5, label);

    for (char **word = words; *word; word++) {
        if (column >= MARGIN && column + 1 + g_utf8_strlen(*word, -1) > WIDTH)
            column = printf("\n%*s", MARGIN - 1, "") - 1;
        printf(" %s", *word);
        column += 1 + (int)g_utf8_strlen(*word, -1);
    }
    putchar('\n');
}

static const char *partners_of(const Review *review, const Item *item)
{
    GString *text = g_string_new(NULL);

    each (Item, other, review->items)
        if (other != item && other->region == item->region)
            g_string_append_printf(text, "%s%d", text->len ? ", " : ", if you also approve ", other->number);
    return arena_adopt(g_string_free(text, false), g_free);
}

static void print_item(const Review *review, const Item *item)
{
    printf("%sAssumption %d of %u, for the loop %s in %s: %s\n", item->number > 1 ? "\n" : "", item->number,
           review->items->len, plain(item->region->name), plain(item->region->file),
           plan_state_name(item->state));
    print_wrapped("Promise:", sentence_of(item));
    print_wrapped("In short:", words_of(item));
    each (PlanStep, place, notes_of(item, "at"))
        printf("    %-9s %s: %s\n", place_index ? "" : "Source:", plain(place->words[1]),
               plain(place->words[2]));
    each (PlanStep, evidence, notes_of(item, "evidence"))
        print_wrapped(evidence_index ? "" : "Evidence:", plain(evidence->words[1]));
    each (PlanStep, gain, notes_of(item, "gain"))
        print_wrapped("Gain:", arena_printf("the program runs %s times as fast as with the proven plan%s",
                                            plain(gain->words[1]), partners_of(review, item)));
}

static bool save(Review *review, GError **error)
{
    g_autofree char *now = NULL;
    g_autoptr(GString) text = g_string_new(review->text->str);

    each (Item, item, review->items)
        plan_text_set_state(text, item->step, item->state);
    if (g_string_equal(text, review->text))
        return true;
    if (!g_file_get_contents(review->path, &now, NULL, error))
        return false;
    if (!g_str_equal(now, review->text->str))
        return failure(error, "%s: the plan has changed since it was shown; this answer is not saved",
                       review->path);

    g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
    g_string_assign(review->text, text->str);
    return save_file(review->path, bytes, error);
}

/* The first letter of approve, reject, skip or quit. An empty line skips, and the end of input quits. */
static char ask(void)
{
    static const char *const answers[] = {"approve", "reject", "quit", "skip"};
    g_autofree char *line = NULL;
    size_t size = 0;

    for (;;) {
        fputs("Does this hold for every input? [a]pprove, [r]eject, [s]kip, [q]uit: ", stdout);
        fflush(stdout);
        if (getline(&line, &size, stdin) < 0) {
            putchar('\n');
            return 'q';
        }
        g_autofree char *word = g_ascii_strdown(g_strstrip(line), -1);
        for (size_t index = 0; index < G_N_ELEMENTS(answers); index++)
            if (*word ? g_str_has_prefix(answers[index], word) : *answers[index] == 's')
                return *answers[index];
    }
}

static int count_in(const Review *review, ReviewState state)
{
    int count = 0;

    each (Item, item, review->items)
        count += item->state == state;
    return count;
}

static bool converse(Review *review, GError **error)
{
    puts("heddle cannot prove these. If you approve one that is false for some input, the\n"
         "program may crash on it, or give wrong results with no sign of it.\n");
    each (Item, item, review->items) {
        bool is_moot = false; /* its region cannot be used without one that is rejected */
        each (Item, other, review->items)
            is_moot |= other->region == item->region && other->state == REVIEW_REJECTED;
        if (item->state != REVIEW_WAITING || is_moot)
            continue;
        print_item(review, item);
        char answer = ask();
        if (answer == 'q')
            break;
        item->state = answer == 'a' ? REVIEW_APPROVED : answer == 'r' ? REVIEW_REJECTED : REVIEW_WAITING;
        if (!save(review, error))
            return false;
    }
    return true;
}

/* `all` stands for those that wait, so it never undoes an earlier answer. Gives an ID that is unknown. */
static const char *apply_flags(const Review *review, char **flags, ReviewState state, GHashTable *named)
{
    for (char **flag = flags; flag && *flag; flag++) {
        char **names = arena_adopt(g_strsplit(**flag ? *flag : ",", ",", -1), (GDestroyNotify)g_strfreev);

        for (char **name = names; *name; name++) {
            guint64 number = 0;
            bool is_all = g_str_equal(*name, "all");

            if (!is_all && (!review->items->len ||
                            !g_ascii_string_to_unsigned(*name, 10, 1, review->items->len, &number, NULL)))
                return arena_printf("%s has no assumption '%s'", review->path, *name);
            each (Item, item, review->items) {
                bool is_named = g_hash_table_contains(named, item);
                if (is_all ? is_named || plan_step_state(item->step) != REVIEW_WAITING
                           : item->number != (int)number)
                    continue;
                if (is_named && item->state != state)
                    return arena_printf("assumption %d cannot be both approved and rejected", item->number);
                if (!is_all)
                    g_hash_table_add(named, item);
                item->state = state;
            }
        }
    }
    return NULL;
}

typedef struct {
    gboolean lists;
    char **approved, **rejected;
} Flags;

static int run(Review *review, const Flags *flags)
{
    GHashTable *named = arena_table();
    g_autoptr(GError) error = NULL;
    const char *mistake = apply_flags(review, flags->approved, REVIEW_APPROVED, named);
    bool has_answers = flags->approved || flags->rejected;

    if (mistake || (mistake = apply_flags(review, flags->rejected, REVIEW_REJECTED, named)))
        return command_misused("review", "%s", mistake);
    bool converses = !has_answers && !flags->lists && count_in(review, REVIEW_WAITING) &&
                     isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    if (converses ? !converse(review, &error) : has_answers && !save(review, &error))
        return command_fail(error->message);
    each (Item, item, review->items)
        if (flags->lists)
            print_line(item);
        else if (!converses && !has_answers)
            print_item(review, item);
    if (!flags->lists)
        printf("%s%s: %d approved, %d rejected, %d waiting\n", has_answers || !review->items->len ? "" : "\n",
               review->path, count_in(review, REVIEW_APPROVED), count_in(review, REVIEW_REJECTED),
               count_in(review, REVIEW_WAITING));
    return STATUS_DONE;
}

static int open_and_run(const char *path, const Flags *flags)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *contents = NULL;

    /* The text is read first: if the file changes in between, no answer is saved. */
    if (!save_is_stream(path))
        g_file_get_contents(path, &contents, NULL, NULL);
    g_autoptr(Plan) plan = analysis_read_plan(path, &error);
    if (!plan)
        return command_fail(error->message);
    if (!contents && (!flags->lists || flags->approved || flags->rejected))
        return command_fail(arena_printf("%s: answers can be saved only in a regular file", path));

    g_autoptr(GString) text = g_string_new(contents);
    Review review = {path, text, arena_list()};
    add_items(review.items, plan->regions);
    add_items(review.items, plan->risks);
    return run(&review, flags);
}

int command_review(char **words)
{
    Flags flags = {0};
    const GOptionEntry options[] = {
        {"list", 0, 0, G_OPTION_ARG_NONE, &flags.lists, "Print one line for each assumption, its ID first",
         NULL},
        {"approve", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.approved, "Approve one, or all that wait",
         "ID|all"},
        {"reject", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.rejected, "Reject one, or all that wait",
         "ID|all"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new("PLAN");
    g_auto(GStrv) rest = g_strdupv(words);
    g_autoptr(GError) error = NULL;

    g_set_prgname("heddle review");
    g_option_context_set_summary(context,
                                 "Shows the assumptions that `heddle tune --risky` proposes, and records "
                                 "your answers.\nOn a terminal it asks about each that is waiting.");
    g_option_context_add_main_entries(context, options, NULL);

    int status = !g_option_context_parse_strv(context, &rest, &error)
                     ? command_misused(words[0], "%s", error->message)
                 : g_strv_length(rest) != 2 ? command_misused(words[0], "give one plan")
                                            : open_and_run(rest[1], &flags);
    g_strfreev(flags.approved);
    g_strfreev(flags.rejected);
    arena_release();
    return status;
}
