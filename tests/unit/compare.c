/* Outputs agree byte for byte, or number for number within a tolerance. */
#include "trial/compare.h"
#include "driver/scratch.h"
#include "ir/arena.h"

static const struct {
    const char *wanted, *got;
    double relative, absolute;
    bool agrees;
} cases[] = {
    {"", "", 0, 0, true},
    {"a\n", "a", 0, 0, false},
    {"a\n", "a\n\n", 0, 0, false},
    {"1.0\n", "1.00\n", 0, 0, false},
    {"time 1\na\n", "a\ntime 22\r\n", 0, 0, true},
    {"x=1.000000001e+03, y", "x=1.000000009e+03, y", 1e-8, 0, true},
    {"x=1.000000001e+03, y", "x=1.000000009e+03, y", 1e-9, 0, false},
    {"x=1.000000001e+03, y", "x=1.000000001e+03, z", 1e-9, 0, false},
    {"12.3456", "12.3457", 1e-12, 0, true}, /* the printing's own rounding */
    {"12.3456", "12.3458", 1e-12, 0, false},
    {"0.1", "0.2", 1e-12, 0, false},
    {"  9.99999", " 10.00000", 1e-9, 0, true},
    {"1000000000001", "1000000000002", 1e-9, 0, false}, /* integers are exact */
    {"hash 1234567e1", "hash 1234567e2", 1e-9, 0, false},
    {"1e-17", "-3e-16", 1e-9, 0, false},
    {"1e-17", "-3e-16", 0, 1e-15, true},
    {"1.5", "nan", 1, 1, false},
    {"-nan inf", "-nan inf", 1e-9, 0, true},
    {"0x1.0000000000001p+0", "0x1p+0", 1e-15, 0, true},
    {"2", "2.0000000000001", 1e-9, 0, true},
};

static void test_cases(void)
{
    g_autoptr(Scratch) scratch = scratch_open(NULL);
    g_autoptr(GRegex) times = g_regex_new("^time [0-9]+$", G_REGEX_RAW, 0, NULL);
    const char *wanted = NULL;
    GPtrArray *ignored = arena_list();

    g_ptr_array_add(ignored, times);
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        Leniency leniency = {cases[index].relative, cases[index].absolute, ignored};
        const char *got = scratch_path(scratch, "got");

        wanted = scratch_path(scratch, "wanted");
        g_assert_true(scratch_write(wanted, cases[index].wanted, -1, NULL));
        g_assert_true(scratch_write(got, cases[index].got, -1, NULL));
        if (!compare_files(wanted, got, &leniency) != cases[index].agrees)
            g_test_fail_printf("`%s` and `%s`", cases[index].wanted, cases[index].got);
    }
    g_assert_nonnull(compare_files(wanted, scratch_path(scratch, "absent"), &(Leniency){0}));
    arena_release();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/cases", test_cases);
    return g_test_run();
}
