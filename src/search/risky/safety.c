/* A race may give the right output by luck, so a finalist has two more tests. Both are made on a program with
 * no other regions and no thresholds, since on a small input the loop might otherwise stay on one thread. */
#include "search/risky/risky.h"

#include <stdlib.h>
#include <string.h>

static const double REVERSE_PATIENCE = 30, SANITIZER_PATIENCE = 300, SANITIZER_SLOWDOWN = 12;
enum { BUILDS = 4 }; /* the sanitizer's counts twice */

typedef struct {
    const char *compiler, *archer;
} Sanitizer;

/* Only with clang's OpenMP and its Archer does ThreadSanitizer understand teams. */
static bool find_sanitizer(Sanitizer *sanitizer)
{
    static const char *const compilers[] = {"clang-19", "clang"};

    for (size_t index = 0; index < G_N_ELEMENTS(compilers); index++) {
        g_autofree char *path = g_find_program_in_path(compilers[index]);
        g_autofree char *real = path ? realpath(path, NULL) : NULL;
        char *archer =
            real ? arena_adopt(g_canonicalize_filename("../../lib/libarcher.so", real), g_free) : NULL;

        *sanitizer = (Sanitizer){compilers[index], archer};
        if (archer && g_file_test(archer, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static const Trial *sanitize(const Risky *risky, const Sanitizer *sanitizer, const Plan *plan)
{
    char *flags[] = {"-fsanitize=thread", "-g", NULL};
    char *environment[] = {"OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive",
                           "TSAN_OPTIONS=ignore_noninstrumented_modules=1 die_after_fork=0 halt_on_error=1",
                           arena_printf("OMP_TOOL_LIBRARIES=%s", sanitizer->archer), NULL};

    return runner_check(risky->tuning->runner, &(Recipe){plan, sanitizer->compiler, flags, NULL, environment,
                                                         SANITIZER_PATIENCE, true});
}

static const char *why(const char *test, const Trial *trial)
{
    return trial->state == TRIAL_UNTRIED ? arena_printf("the budget ran out before the test %s", test)
                                         : arena_printf("%s, %s", test, trial->note);
}

const char *safety_check(const Risky *risky, const GPtrArray *choices, const char **passed)
{
    Plan *bare = tuning_copy(risky->proven);
    Sanitizer sanitizer;

    g_ptr_array_set_size(bare->regions, 0);
    plan_set(bare, "threads", NULL);

    const Plan *plan = genes_plan(risky, bare, choices);
    Recipe reverse = {plan, .environment = (char *[]){"HEDDLE_REVERSE=1", NULL}, REVERSE_PATIENCE, true};
    const Trial *trial = runner_check(risky->tuning->runner, &reverse);
    if (trial->state != TRIAL_RIGHT)
        return why("in another order", trial);
    *passed = "right in another order; ThreadSanitizer is not installed";
    if (!find_sanitizer(&sanitizer))
        return NULL;

    trial = sanitize(risky, &sanitizer, plan);
    *passed = "right in another order and under ThreadSanitizer";
    if (trial->state == TRIAL_RIGHT)
        return NULL;
    if (strstr(trial->messages, "WARNING: ThreadSanitizer: data race"))
        return "ThreadSanitizer finds a data race";

    TrialState unchanged =
        trial->state == TRIAL_UNTRIED ? TRIAL_UNTRIED : sanitize(risky, &sanitizer, bare)->state;
    *passed = "right in another order; even the sequential program fails under ThreadSanitizer";
    return unchanged == TRIAL_RIGHT || unchanged == TRIAL_UNTRIED ? why("under ThreadSanitizer", trial)
                                                                  : NULL;
}

double safety_seconds(const Risky *risky)
{
    return BUILDS * runner_trial_cost(risky->tuning->runner) +
           MAX(risky->profile_seconds, SANITIZER_SLOWDOWN * risky->tuning->sequential_seconds);
}
