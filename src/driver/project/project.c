#include "driver/project/project.h"

#include "driver/project/gather.h"
#include "driver/settings.h"
#include "ir/build.h"
#include "ir/print.h"
#include "ir/walk.h"

#include <string.h>

struct Project {
    GatherRequest gather;
    bool makes_offers;
};

static void add_others(Project *project, const AnalysisRequest *request, GPtrArray *compilations)
{
    arena_adopt(compilations, (GDestroyNotify)g_ptr_array_unref);
    each (Compilation, compilation, compilations)
        if (strcmp(compilation->path, request->path) != 0)
            g_ptr_array_add(project->gather.others, compilation);
}

Project *project_open(const AnalysisRequest *request, const char *spare_folder, const char **warning)
{
    gint64 deadline = g_get_monotonic_time() + settings_time_limit() * G_TIME_SPAN_SECOND / 3;
    Project *project = arena_new(Project);
    g_autoptr(GError) error = NULL;

    project->gather =
        (GatherRequest){.others = arena_list(),
                        .name = request->database ? request->database : "",
                        .is_sealed = request->is_whole_program,
                        .assumes_optimization = request->purpose != ANALYSIS_TO_COMPILE && !request->question,
                        .cache = cache_open(request->cache, spare_folder, deadline),
                        .layouts = digest_layouts()};
    project->makes_offers = !request->is_whole_program && request->purpose == ANALYSIS_TO_COMPILE;
    add_others(project, request, database_of_files(request->companions, request->flags));

    GPtrArray *listed = request->database ? database_read(request->database, (char *[]){NULL}, &error) : NULL;
    if (listed)
        add_others(project, request, listed);
    *warning = error ? arena_printf("%s", error->message) : NULL;
    return project;
}

static GPtrArray *find_offers(const Unit *unit, const Digest *digest)
{
    GPtrArray *offers = arena_list();
    const char *hash = digest_hash(digest);

    each (const Function, function, unit->functions)
        if (merge_is_offered(function) && strcmp(function->name, "main") != 0)
            g_ptr_array_add(offers, arena_copy(&((Fact){function->name, hash})));
    return offers;
}

/* The test goes around everything, since even the loads before a region's own test rely on the facts.
 * Where it fails, `alone` runs: a replacement that needs no other file, or else NULL for the user's loop. */
static bool add_test(const Unit *unit, Account *account, Node *alone)
{
    Node *copy = ir_copy(account->original);

    g_ptr_array_insert(account->checks, 0, "the code in other files is what was analyzed");
    account->replacement =
        ir_code(NULL, "if (heddle_premises_hold()) {\n%n} else {\n%n}\n", account->replacement,
                alone ? ir_replace(alone, account->original, copy) : copy);
    return ir_is_printable(unit, account->function, account->original->span.begin, copy);
}

static void give_up(Account *account)
{
    account->verdict = VERDICT_UNPROFITABLE;
    account->action = "sequential: it relies on other files, and cannot be copied for when they change";
    account->original = account->replacement = NULL;
    account->assumptions = NULL;
    account->steps = arena_list();
    account->checks = arena_list();
}

/* Each region is tried again without the other files. One that then needs no more checks does not rely on
 * them. Returns whether any does. */
static bool protect_regions(const Unit *unit, const DecideRequest *question, const Decision *decision)
{
    DecideRequest again = {
        .plan = decision->plan, .is_forced = question->is_forced, .deadline = question->deadline};
    const GPtrArray *alone = decide_unit(unit, &again)->accounts;
    bool relies = false;

    each (Account, account, decision->accounts) {
        const Account *own = alone->pdata[account_index];

        if (!account->replacement)
            continue;
        bool stands_alone = own->original == account->original && own->verdict == account->verdict;
        if (stands_alone && own->checks->len <= account->checks->len) {
            account->replacement = own->replacement;
            account->checks = own->checks;
        } else if (add_test(unit, account, stands_alone ? own->replacement : NULL)) {
            relies = true;
        } else {
            give_up(account);
        }
    }
    return relies;
}

Decision *project_decide(Project *project, const FrontRequest *source, Unit *unit,
                         const DecideRequest *question)
{
    GatherRequest *gather = &project->gather;
    Digest digest = digest_write(unit, gather->layouts);
    GPtrArray *premises = arena_list();

    if (front_agrees_with_compiler(source, unit, NULL)) {
        cache_keep(gather->cache, source, unit, &digest);
        unit->offers = project->makes_offers ? find_offers(unit, &digest) : NULL;
    }
    gather->unit = unit;
    gather->source = source;

    Merge *merge = gather_others(gather, premises);
    Decision *decision = decide_unit(unit, question);
    if (merge)
        merge_undo(merge);
    if (merge && !gather->is_sealed && protect_regions(unit, question, decision))
        unit->premises = premises;
    return decision;
}
