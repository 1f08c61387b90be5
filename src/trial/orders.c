#include "trial/orders.h"

#include "driver/accounts.h"
#include "driver/arguments.h"
#include "driver/exchange.h"
#include "driver/process.h"
#include "driver/save.h"
#include "driver/settings.h"
#include "driver/stand_in.h"
#include "ir/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *own_file(const char *name)
{
    return arena_printf("%s/%s", g_getenv(ORDERS_FOLDER), name);
}

static bool is_under(const char *path, const char *folder)
{
    return folder && g_str_has_prefix(path, folder) && path[strlen(folder)] == '/';
}

static char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    g_autofree char *folder = plan_real_folder(path);
    g_autofree char *name = g_path_get_basename(path);

    return real ? real : g_build_filename(folder, name, NULL);
}

char *orders_move_path(const char *path, const char *from, const char *to)
{
    g_autofree char *real = real_path(path);

    return is_under(real, from) ? g_strconcat(to, real + strlen(from), NULL) : g_steal_pointer(&real);
}

static const char *home_name(const char *path)
{
    return arena_adopt(orders_move_path(path, settings_text(ORDERS_TREE), settings_text(ORDERS_HOME)),
                       g_free);
}

/* NULL if there are none. */
static const char *instruments_for(const char *source)
{
    json_t *instruments = json_load_file(own_file(ORDERS_INSTRUMENTS), 0, NULL);

    if (!instruments)
        return NULL;
    json_object_set_new(instruments, "file", accounts_string(home_name(source)));

    const char *text = arena_adopt(json_dumps(instruments, JSON_COMPACT | JSON_SORT_KEYS), free);
    json_decref(instruments);
    return text;
}

static void record(AnalysisRequest request)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, home_name(request.path), -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (char **companion = request.companions; *companion; companion++)
        g_strv_builder_add(builder, arena_adopt(g_canonicalize_filename(*companion, NULL), g_free));

    g_auto(GStrv) companions = g_strv_builder_end(builder);
    request.companions = companions;
    request.path = arena_adopt(g_canonicalize_filename(request.path, NULL), g_free);
    request.folder = arena_adopt(g_get_current_dir(), g_free);
    exchange_write_request(&request, own_file(arena_printf(ORDERS_REQUESTS "/%s", name)), NULL);
}

static void prepare(AnalysisRequest *request)
{
    if (g_file_test(own_file(ORDERS_REQUESTS), G_FILE_TEST_IS_DIR))
        record(*request);
    request->instruments = instruments_for(request->path);
}

static void mix(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)(text ? text : ""), (gssize)(text ? strlen(text) : 0) + 1);
}

/* The cache's name for what a command makes of its one source; NULL if it does anything else. Headers do not
 * count, as all trials start from the same tree. */
static const char *cached_object(char **compiler, const Arguments *arguments, const Plan *plan)
{
    g_auto(GStrv) inputs = arguments_select(arguments, ROLE_INPUT);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(Plan) own = plan_copy(plan, NULL, NULL);
    g_autofree char *text = NULL;

    if (!arguments_find(arguments, "-c") || arguments->roles & ROLE_QUERY || g_strv_length(inputs) != 1 ||
        !(arguments->roles & ROLE_C_SOURCE) ||
        (arguments_output(arguments) && save_is_stream(arguments_output(arguments))) ||
        !g_file_get_contents(inputs[0], &text, NULL, NULL))
        return NULL;
    g_ptr_array_set_size(own->regions, 0);
    each (const PlanRegion, region, plan->regions)
        if (plan_region_is_in(plan, region, inputs[0]))
            *plan_add_copy(own, region)->file = '\0'; /* it names this trial's copy */
    mix(sum, text);
    mix(sum, settings_text("HEDDLE_FORCE"));
    mix(sum, home_name(inputs[0]));
    mix(sum, home_name(arena_printf("%s/any", (char *)arena_adopt(g_get_current_dir(), g_free))));
    mix(sum, instruments_for(inputs[0]));
    mix(sum, arena_adopt(plan_to_text(own), g_free));
    mix(sum, arena_adopt(g_strjoinv("\n", compiler), g_free));
    mix(sum, arena_adopt(g_strjoinv("\n", arena_adopt(arguments_select(arguments, ROLE_FLAG),
                                                      (GDestroyNotify)g_strfreev)),
                         g_free));
    return own_file(arena_printf(ORDERS_OBJECTS "/%s", g_checksum_get_string(sum)));
}

static const char *output_of(const Arguments *arguments)
{
    g_auto(GStrv) inputs = arguments_select(arguments, ROLE_C_SOURCE);

    if (arguments_output(arguments))
        return arguments_output(arguments);
    if (!(arguments->roles & ROLE_STAGE) || !*inputs)
        return "a.out";

    char *name = arena_adopt(g_path_get_basename(inputs[0]), g_free);
    return arena_printf("%.*s.o", (int)(strrchr(name, '.') ? strrchr(name, '.') - name : G_MAXINT), name);
}

static bool copy_whole(const char *from, const char *to)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, false, NULL);

    return file && g_file_set_contents_full(to, g_mapped_file_get_contents(file),
                                            (gssize)g_mapped_file_get_length(file),
                                            G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL);
}

static void note_executable(const Arguments *arguments)
{
    g_autofree char *path = real_path(output_of(arguments));
    bool is_executable = !(arguments->roles & (ROLE_STAGE | ROLE_QUERY)) && arguments->roles & ROLE_INPUT &&
                         !arguments_find(arguments, "-shared -r");
    FILE *list = is_executable ? fopen(own_file(ORDERS_LINKED), "a") : NULL;

    if (list) {
        fprintf(list, "%s\n", path);
        fclose(list);
    }
}

/* A copy's neighbours are the user's own too. Only a file that lies right in /tmp is taken as nobody's. */
static bool is_the_users(const char *real)
{
    g_autofree char *workspace = g_path_get_dirname(g_getenv(ORDERS_FOLDER)),
                    *folder = g_path_get_dirname(real);

    return settings_text(ORDERS_TREE) && !is_under(real, workspace) &&
           (is_under(real, settings_text(ORDERS_HOME)) || !g_str_equal(folder, "/tmp"));
}

static char **joined(char **first, char **second)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)first);
    if (second)
        g_strv_builder_addv(builder, (const char **)second);
    return arena_adopt(g_strv_builder_end(builder), (GDestroyNotify)g_strfreev);
}

int orders_compile(char **compiler, char **words, const Plan *plan)
{
    g_auto(GStrv) more = NULL;

    if (settings_text(ORDERS_FLAGS))
        g_shell_parse_argv(g_getenv(ORDERS_FLAGS), NULL, &more, NULL);
    words = joined(words, more);

    g_autoptr(Arguments) arguments = arguments_parse(words, NULL);
    const char *output = output_of(arguments), *cached = cached_object(compiler, arguments, plan);
    g_autofree char *real = real_path(output);
    bool writes =
        !(arguments->roles & ROLE_QUERY) || arguments_output(arguments) || arguments_find(arguments, "-c");
    if (writes && !save_is_stream(output) && is_the_users(real)) {
        fprintf(stderr,
                "heddle: error: the build would write %s, in your own tree; tune from a folder that holds "
                "the whole build, and give it relative paths\n",
                real);
        return EXIT_FAILURE;
    }
    note_executable(arguments);
    if (cached && g_file_test(cached, G_FILE_TEST_EXISTS)) {
        /* Only the compiler itself makes the dependency files. */
        int status =
            arguments->roles & ROLE_REPORT ? process_run(joined(compiler, words), (ProcessOptions){0}) : 0;
        if (status != 0 || copy_whole(cached, output))
            return status;
    }

    int status = stand_in_run(&(StandInRequest){compiler, words, plan, .prepare = prepare});
    if (status == 0 && cached)
        copy_whole(output, cached);
    return status;
}
