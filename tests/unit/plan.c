/* Plans survive the trip through text, and their regions find their sources. */
#include "plan/plan.h"
#include "driver/scratch.h"

#include <glib/gstdio.h>

static const char *scratch_folder;

static char *scratch_file(const char *name, const char *text)
{
    char *path = g_build_filename(scratch_folder, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static char *random_word(void)
{
    static const char bytes[] = "ab #\"\\\t\n\r=\xE9'07";
    int length = g_test_rand_int_range(1, 7);
    char *word = g_malloc0(length + 1);

    for (int index = 0; index < length; index++)
        word[index] = bytes[g_test_rand_int_range(0, sizeof bytes - 1)];
    return word;
}

static void test_any_word_survives(void)
{
    for (int round = 0; round < 200; round++) {
        g_autoptr(Plan) plan = plan_new();
        g_autofree char *file = random_word(), *name = random_word(), *operand = random_word();
        char *words[] = {"tile", operand, "i#2", NULL};

        plan_add_step(plan_add_region(plan, file, name), words);
        g_autofree char *text = plan_to_text(plan);
        g_autofree char *path = scratch_file("heddle.plan", text);
        g_autoptr(Plan) again = plan_read(path, NULL);
        g_assert_nonnull(again);

        const PlanRegion *region = again->regions->pdata[0];
        const PlanStep *step = region->steps->pdata[0];
        g_assert_cmpstr(region->file, ==, file);
        g_assert_cmpstr(region->name, ==, name);
        g_assert_cmpstrv(step->words, words);
        g_assert_cmpint(step->line, ==, 4);
        g_assert_cmpint(g_remove(path), ==, 0);
    }
}

static void test_regions_find_their_source(void)
{
    g_autofree char *planned = scratch_file("project/src/util.c", "");
    g_autofree char *namesake = scratch_file("project/other/src/util.c", "");
    g_autofree char *path = scratch_file("project/plans/a.plan", "heddle-plan 1\nregion ../src/util.c f/i\n");
    g_autofree char *moved_path = scratch_file("away/a.plan", "heddle-plan 1\nregion ../src/util.c f/i\n");
    g_autofree char *longer = scratch_file("project/mysrc/util.c", "");
    g_autofree char *name = plan_name_source(path, planned);
    g_autoptr(Plan) plan = plan_read(path, NULL);
    g_autoptr(Plan) moved = plan_read(moved_path, NULL);

    g_assert_cmpstr(name, ==, "../src/util.c");
    g_assert_true(plan_region_is_in(plan, plan->regions->pdata[0], planned));
    g_assert_false(plan_region_is_in(plan, plan->regions->pdata[0], namesake));
    g_assert_true(plan_region_is_in(moved, moved->regions->pdata[0], planned));
    g_assert_false(plan_region_is_in(moved, moved->regions->pdata[0], longer));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);

    g_autoptr(Scratch) scratch = scratch_open(NULL);
    g_assert_nonnull(scratch);
    scratch_folder = scratch_path(scratch, "plans");
    g_test_add_func("/plan/any-word-survives", test_any_word_survives);
    g_test_add_func("/plan/regions-find-their-source", test_regions_find_their_source);
    return g_test_run();
}
