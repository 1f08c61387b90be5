#include "search/windows/options.h"

#include "ir/arena.h"

#include <math.h>
#include <string.h>

#define FACTOR "[0-9]{1,3}(\\.[0-9]{1,4})?"
#define COUNT "[1-9][0-9]{0,3}"

void option_set_word(PlanStep *step, const char *key, const char *value)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *start = arena_printf("%s=", key);
    bool is_set = !value;

    for (char **word = step->words; *word; word++) {
        bool is_it = g_str_has_prefix(*word, start);

        if (!is_it || value)
            g_strv_builder_add(words, is_it ? arena_printf("%s%s", start, value) : *word);
        is_set |= is_it;
    }
    if (!is_set)
        g_strv_builder_add(words, arena_printf("%s%s", start, value));
    g_strfreev(step->words);
    step->words = g_strv_builder_end(words);
}

/* The option's name ends in the key. */
static void set_key(PlanRegion *region, guint step, const char *name, const char *value)
{
    bool is_usual = g_str_equal(value, "static");

    option_set_word(region->steps->pdata[step], strchr(name, '-') ? strchr(name, '-') + 1 : name,
                    is_usual ? NULL : value);
}

static void drop(PlanRegion *region, guint step, G_GNUC_UNUSED const char *name,
                 G_GNUC_UNUSED const char *value)
{
    g_ptr_array_remove_index(region->steps, step);
}

static void set_inlining(PlanRegion *region, guint step, G_GNUC_UNUSED const char *name, const char *value)
{
    bool has_it = g_str_equal(((PlanStep *)region->steps->pdata[step])->words[0], "inline");

    if (has_it && g_str_equal(value, "off")) {
        g_ptr_array_remove_index(region->steps, step);
    } else if (!step && !has_it && g_str_equal(value, "on")) {
        plan_add_line(region, "inline");
        g_ptr_array_insert(region->steps, 0, g_ptr_array_steal_index(region->steps, region->steps->len - 1));
    }
}

/* `tile-inner` is the last size, `tile-outer` the first, and `tile-middle` all between. */
static void scale_tile(PlanRegion *region, guint step, const char *name, const char *value)
{
    PlanStep *tile = region->steps->pdata[step];
    g_auto(GStrv) sizes =
        g_strsplit(plan_step_option(tile, "size") ? plan_step_option(tile, "size") : "", ",", -1);

    for (int index = 0; sizes[index]; index++) {
        const char *place = !sizes[index + 1] ? "tile-inner" : index ? "tile-middle" : "tile-outer";
        double size = round(g_ascii_strtod(sizes[index], NULL) * g_ascii_strtod(value, NULL));

        if (g_str_equal(place, name)) {
            g_free(sizes[index]);
            sizes[index] = g_strdup_printf("%.0f", CLAMP(size, 1, 999999));
        }
    }
    option_set_word(tile, "size", arena_adopt(g_strjoinv(",", sizes), g_free));
}

static void swap_loops(PlanRegion *region, guint step, G_GNUC_UNUSED const char *name, const char *value)
{
    char **words = ((PlanStep *)region->steps->pdata[step])->words;
    guint first = g_str_equal(value, "outer") ? 1 : g_strv_length(words) - 2;
    char *word = words[first];

    words[first] = words[first + 1];
    words[first + 1] = word;
}

static void set_block(PlanRegion *region, guint step, G_GNUC_UNUSED const char *name, const char *value)
{
    option_set_word(region->steps->pdata[step], "rows",
                    arena_printf("%.*s", (int)strcspn(value, "x"), value));
    option_set_word(region->steps->pdata[step], "vectors", strchr(value, 'x') + 1);
}

static void scale_lanes(PlanRegion *region, guint step, const char *name, const char *value)
{
    const char *lanes = plan_step_option(region->steps->pdata[step], name);
    double scaled = (lanes ? g_ascii_strtod(lanes, NULL) : 4) * g_ascii_strtod(value, NULL);

    option_set_word(region->steps->pdata[step], name,
                    arena_printf("%.0f", exp2(CLAMP(round(log2(scaled)), 1, 6))));
}

const Option options_all[] = {
    {"form", "all", "all", "", NULL},
    {"pipeline-weights", "measured", "measured", "pipeline", NULL},
    {"tile-inner", "2 0.5 4", FACTOR, "tile", scale_tile},
    {"tile-outer", "2 0.5 4", FACTOR, "tile", scale_tile},
    {"vectors", "1 2 4 8", "[1-8]", "vectorize", set_key},
    {"register-block", "6x2 4x3 4x2 3x4", "([1-9]|1[0-6])x[1-8]", "jam", set_block},
    {"tile-middle", "2 0.5", FACTOR, "tile", scale_tile},
    {"schedule", "static dynamic cyclic", "static|dynamic|cyclic", "parallel", set_key},
    {"chunk", "1", COUNT, "parallel", set_key},
    {"inline", "on off", "on|off", ".*", set_inlining},
    {"pipeline-batch", "4 64 1024", COUNT, "pipeline", set_key},
    {"pipeline-stages", "2 3", "[2-8]", "pipeline", set_key},
    {"pipeline-follow", "stage", "stage|batch", "pipeline", set_key},
    {"pipeline-replicate", "off", "on|off", "pipeline", set_key},
    {"lanes", "2 0.5", FACTOR, "vectorize", scale_lanes},
    {"interchange", "inner outer", "inner|outer", "interchange", swap_loops},
    {"simd", "off", "off", "simd", drop},
    {"parallel", "off", "off", "parallel|wavefront", drop},
    {"compiler", "", "(gcc|clang)(-[0-9.]+)?", NULL, NULL},
    {"vector-width", "128 256 512", "128|256|512", NULL, NULL},
    {"analyses", "tasks pipeline inline order vectorize", "tasks|pipeline|inline|order|vectorize", NULL,
     NULL},
    {"threads", "0.5 0.25", FACTOR, NULL, NULL},
};

const int options_count = G_N_ELEMENTS(options_all);
const char *const options_dependences = "schedule chunk";

void option_apply(const Option *option, PlanRegion *region, const char *value)
{
    const char *pattern = arena_printf("^(%s)$", option->step);

    for (guint index = region->steps->len; option->edit && index-- > 0;)
        if (g_regex_match_simple(pattern, ((PlanStep *)region->steps->pdata[index])->words[0], G_REGEX_RAW,
                                 0))
            option->edit(region, index, option->name, value);
}
