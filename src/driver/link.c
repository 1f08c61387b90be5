#include "driver/link.h"

#include "driver/compiler.h"
#include "driver/settings.h"
#include "driver/symbols.h"
#include "ir/arena.h"

#include <string.h>

LinkNeeds *link_needs_new(void)
{
    LinkNeeds *needs = g_new0(LinkNeeds, 1);

    needs->weak_names = g_ptr_array_new_with_free_func(g_free);
    return needs;
}

void link_needs_free(LinkNeeds *needs)
{
    g_ptr_array_unref(needs->weak_names);
    g_free(needs);
}

static bool has_name(const LinkNeeds *needs, const char *name)
{
    return g_ptr_array_find_with_equal_func(needs->weak_names, name, g_str_equal, NULL);
}

static void note_symbol(const char *name, bool is_weak, void *context)
{
    LinkNeeds *needs = context;
    bool is_llvm = g_str_has_prefix(name, "__kmpc_");

    needs->uses_llvm |= is_llvm;
    if (is_weak && (is_llvm || g_str_has_prefix(name, "GOMP_") || g_str_has_prefix(name, "omp_")) &&
        !has_name(needs, name))
        g_ptr_array_add(needs->weak_names, g_strdup(name));
}

void link_scan_file(LinkNeeds *needs, const char *path)
{
    symbols_visit_undefined(path, note_symbol, needs);
}

/* What the linker itself is given, read as a compiler's command: the two spell -l, -L and files alike. */
static Arguments *linker_arguments(const Arguments *arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    each (const Argument, argument, arguments->list) {
        if (argument_matches(argument, "-Wl,*")) {
            g_auto(GStrv) pieces = g_strsplit(argument->word + strlen("-Wl,"), ",", -1);
            g_strv_builder_addv(builder, (const char **)pieces);
        } else if (argument_matches(argument, "-Xlinker")) {
            g_strv_builder_add(builder, argument_value(argument));
        } else if (argument->role == ROLE_OBJECT || argument_matches(argument, "-l* -L*")) {
            argument_append(builder, argument);
        }
    }

    g_auto(GStrv) words = g_strv_builder_end(builder);
    return arguments_parse(words, NULL);
}

static char **library_folders(const Arguments *linker)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_auto(GStrv) path = g_strsplit(settings_text("LIBRARY_PATH") ? g_getenv("LIBRARY_PATH") : "", ":", -1);

    each (const Argument, argument, linker->list)
        if (argument_matches(argument, "-L*"))
            g_strv_builder_add(folders, argument_value(argument));
    g_strv_builder_addv(folders, (const char **)path);
    g_strv_builder_add(folders, "/usr/local/lib");
    return g_strv_builder_end(folders);
}

static void scan_library(LinkNeeds *needs, const char *name, char *const *folders)
{
    g_autofree char *file = name[0] == ':' ? g_strdup(name + 1) : g_strconcat("lib", name, ".a", NULL);

    for (; *folders; folders++) {
        g_autofree char *path = g_build_filename(*folders, file, NULL);

        if (g_file_test(path, G_FILE_TEST_EXISTS)) {
            link_scan_file(needs, path);
            return;
        }
    }
}

void link_scan_command(LinkNeeds *needs, const Arguments *arguments)
{
    g_autoptr(Arguments) linker = linker_arguments(arguments);
    g_auto(GStrv) folders = library_folders(linker);

    each (const Argument, argument, linker->list) {
        if (argument->role & ROLE_INPUT)
            link_scan_file(needs, argument->word);
        else if (argument_matches(argument, "-l*"))
            scan_library(needs, argument_value(argument), folders);
    }
}

bool link_wants_openmp(const LinkNeeds *needs, const Arguments *arguments)
{
    return (has_name(needs, "GOMP_parallel") || has_name(needs, "__kmpc_fork_call")) &&
           !arguments_find(arguments, "-c -S -r -Wl,-r -nostdlib -nodefaultlibs -nolibc");
}

bool link_is_static(const Arguments *arguments)
{
    return arguments_find(arguments, "-static --static -static-pie") != NULL;
}

/* Debian keeps LLVM's library where the loader looks; elsewhere the program must be told its folder. */
static void append_llvm_library(GStrvBuilder *command, char *const *compiler)
{
    g_autofree char *system = compiler_ask(compiler, (char *[]){"-print-file-name=libomp.so.5", NULL});
    g_autofree char *own = compiler_ask(compiler, (char *[]){"-print-file-name=libomp.so", NULL});
    g_autofree char *folder = g_path_get_dirname(own);

    if (g_path_is_absolute(system) || !g_path_is_absolute(own))
        g_strv_builder_add(command, "-l:libomp.so.5");
    else
        g_strv_builder_add_many(command, "-Xlinker", own, "-Xlinker", "-rpath", "-Xlinker", folder, NULL);
}

void link_append_openmp(GStrvBuilder *command, const LinkNeeds *needs, const Arguments *arguments,
                        char *const *compiler)
{
    if (link_is_static(arguments))
        each (const char, name, needs->weak_names)
            g_strv_builder_add_many(command, "-u", name, NULL);
    if (arguments_use_openmp(arguments)) { /* the compiler puts its own library after this */
        g_strv_builder_add(command, "-Wl,--no-as-needed");
        return;
    }

    /* Not -fopenmp or -pthread, which would change how the command's other sources are compiled. */
    g_strv_builder_add(command, "-Wl,--push-state,--no-as-needed");
    if (needs->uses_llvm)
        append_llvm_library(command, compiler);
    else
        g_strv_builder_add(command, "-lgomp");
    g_strv_builder_add_many(command, "-Wl,--as-needed", "-lpthread", "-ldl", "-Wl,--pop-state", NULL);
}

/* Unloading a plug-in would unload libgomp from under its idle workers. Marking the plug-in itself as
 * not unloadable would keep its static variables and code when the program loads it again. */
const char *link_pinning_source(const LinkNeeds *needs, const Arguments *arguments)
{
    if (needs->uses_llvm || !arguments_find(arguments, "-shared --shared"))
        return NULL;
    return "#include <dlfcn.h>\n"
           "__attribute__((constructor)) static void heddle_pin_openmp(void)\n"
           "{ dlopen(\"libgomp.so.1\", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE); }\n";
}

static bool adds_no_code(const Argument *argument)
{
    return argument_matches(argument,
                            "-lm -lc -lpthread -lrt -s -pie -no-pie -static -static-pie -static-libgcc "
                            "-fuse-ld=* -Wl,-O1 -Wl,--as-needed -Wl,--gc-sections -Wl,-z,relro -Wl,-z,now");
}

bool link_is_whole_program(const Arguments *arguments)
{
    int sources = 0;

    each (const Argument, argument, arguments->list) {
        sources += argument->role == ROLE_C_SOURCE;
        if (argument->role == ROLE_LINK && !adds_no_code(argument))
            return false;
    }
    /* A fuzzer's library brings its own main, and gcc has a short way to spell -e and -u. */
    return sources > 0 && !(arguments->roles & (ROLE_STAGE | ROLE_OTHER_SOURCE | ROLE_OBJECT)) &&
           !arguments_find(arguments, "-e* -u* -z* -fsanitize=fuzzer* -specs* --specs*");
}
