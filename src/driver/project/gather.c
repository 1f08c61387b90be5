#include "driver/project/gather.h"

#include "driver/analysis.h"
#include "driver/project/index.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MOST_FILES = 48,
    MOST_NODES = 150000,    /* in files that are taken whole */
    RESERVED_NODES = 50000, /* besides, for functions of the others */
    MOST_READ_NODES = 1500000,
    MOST_CANDIDATES = 3, /* files tried for one name */
    FEW_FILES = 16,      /* so few that all are tried for a name that the index lacks */
};

typedef struct {
    Foreign *foreign; /* NULL if the file cannot be used */
    const char *hash;
    GHashTable *offered; /* Functions, by name */
    bool is_partial;     /* too large to take whole, so only the functions that are reached count */
    bool is_merged;
} File;

typedef struct {
    const GatherRequest *request;
    Merge *merge;
    GPtrArray *paths;    /* of the others */
    GHashTable *index;   /* NULL until a name is looked up */
    GHashTable *files;   /* by Compilation */
    GHashTable *homes;   /* the File of each foreign Function with a body */
    GHashTable *chosen;  /* the definition of each name that was looked up, or NULL */
    GHashTable *reached; /* a set of Functions and Variables */
    GPtrArray *waiting;  /* of Node: code whose names are still to be followed */
    GPtrArray *premises;
    long nodes, read_nodes;
} Gathering;

/* As its command spells it, since __FILE__ is part of its meaning. */
static const char *spelling_of(const Compilation *compilation, const struct stat *file)
{
    each (const Argument, argument, compilation->folder ? compilation->arguments->list : NULL) {
        const char *word = argument->word;
        struct stat named;

        if (argument->role == ROLE_C_SOURCE &&
            stat(*word == '/' ? word : arena_printf("%s/%s", compilation->folder, word), &named) == 0 &&
            named.st_dev == file->st_dev && named.st_ino == file->st_ino)
            return word;
    }
    return compilation->path;
}

static const Digest *digest_of(const GatherRequest *request, const Compilation *compilation)
{
    g_auto(GStrv) flags = request->assumes_optimization ? arguments_optimizing_flags(compilation->arguments)
                                                        : arguments_select(compilation->arguments, ROLE_FLAG);
    struct stat file;

    if (arguments_forbidding_option(compilation->arguments) || stat(compilation->path, &file) != 0 ||
        !S_ISREG(file.st_mode) || file.st_size > (off_t)ANALYSIS_LARGEST_FILE_MIB << 20)
        return NULL;
    return cache_digest(request->cache,
                        &(Member){{spelling_of(compilation, &file), flags, request->source->compiler, false},
                                  compilation->folder});
}

/* Foreign code is analyzed by the unit's rules, which must not assume more than its own compiler did. */
static bool follows_rules(Dialect foreign, Dialect own)
{
    return foreign.strict_aliasing >= own.strict_aliasing && foreign.signed_wraps <= own.signed_wraps &&
           foreign.math_sets_errno <= own.math_sets_errno;
}

/* NULL if it cannot be used. */
static File *file_of(Gathering *gathering, const Compilation *compilation)
{
    const GatherRequest *request = gathering->request;

    if (g_hash_table_contains(gathering->files, compilation) ||
        g_hash_table_size(gathering->files) >= MOST_FILES)
        return g_hash_table_lookup(gathering->files, compilation);
    g_hash_table_insert(gathering->files, (void *)compilation, NULL);

    const Digest *digest = digest_of(request, compilation);
    if (!digest || gathering->read_nodes + digest->size > MOST_READ_NODES)
        return NULL;
    gathering->read_nodes += digest->size;

    File *file = arena_new(File);
    *file = (File){digest_read(digest, compilation->folder, request->layouts), digest_hash(digest),
                   scan_set(), .is_partial = gathering->nodes + digest->size > MOST_NODES};
    if (!follows_rules(file->foreign->dialect, request->unit->dialect))
        return NULL;
    gathering->nodes += file->is_partial ? 0 : digest->size;
    each (Function, function, file->foreign->functions) {
        if (merge_is_offered(function))
            g_hash_table_insert(file->offered, (char *)function->name, function);
        if (function->body)
            g_hash_table_insert(gathering->homes, function, file);
    }
    g_hash_table_insert(gathering->files, (void *)compilation, file);
    return file;
}

static void use_file(Gathering *gathering, File *file)
{
    if (!file->is_merged)
        merge_add(gathering->merge, file->foreign, file->is_partial);
    file->is_merged = true;
}

static bool gather_whole_program(Gathering *gathering)
{
    const GPtrArray *others = gathering->request->others;

    if (!gathering->request->is_sealed || others->len > MOST_FILES)
        return false;
    each (const Compilation, compilation, others) {
        File *file = file_of(gathering, compilation);
        if (!file || file->is_partial)
            return false;
        use_file(gathering, file);
    }
    return merge_bind_whole_program(gathering->merge);
}

static int shared_length(const char *first, const char *second)
{
    int length = 0;

    for (int index = 0; first[index] && first[index] == second[index]; index++)
        length = first[index] == '/' ? index : length;
    return length;
}

/* A project may hold several programs with functions of one name; the likeliest is in the nearest folder. */
static int compare_nearness(const void *first, const void *second, void *data)
{
    const Gathering *gathering = data;
    g_autofree char *own = g_canonicalize_filename(gathering->request->source->path, NULL);

    return shared_length(own, gathering->paths->pdata[GPOINTER_TO_UINT(*(void *const *)second)]) -
           shared_length(own, gathering->paths->pdata[GPOINTER_TO_UINT(*(void *const *)first)]);
}

static Function *offered_by(Gathering *gathering, guint position, const char *name)
{
    const File *file = file_of(gathering, gathering->request->others->pdata[position]);

    return file ? g_hash_table_lookup(file->offered, name) : NULL;
}

static Function *find_definition(Gathering *gathering, const Function *declaration, bool is_urgent)
{
    const GatherRequest *request = gathering->request;
    Function *found = NULL;

    if (!gathering->index) {
        each (const Compilation, compilation, request->others)
            g_ptr_array_add(gathering->paths,
                            arena_adopt(g_canonicalize_filename(compilation->path, NULL), g_free));
        gathering->index =
            index_build(request->cache, arena_printf("index\n%s", request->name), gathering->paths);
    }

    GPtrArray *candidates = g_hash_table_lookup(gathering->index, declaration->name);
    if (candidates)
        g_ptr_array_sort_with_data(candidates, compare_nearness, gathering);
    each (void, position, candidates)
        if (!found && position_index < MOST_CANDIDATES)
            found = offered_by(gathering, GPOINTER_TO_UINT(position), declaration->name);
    /* The text does not show a name that a macro makes. */
    if (!candidates && is_urgent && !declaration->is_library && request->others->len <= FEW_FILES)
        for (guint position = 0; !found && position < request->others->len; position++)
            found = offered_by(gathering, position, declaration->name);
    return found;
}

/* Returns whether the function's body, if it has one, is part of the analysis. */
static bool reach_function(Gathering *gathering, Function *function, bool is_urgent)
{
    File *home = g_hash_table_lookup(gathering->homes, function);

    if (g_hash_table_contains(gathering->reached, function))
        return true;

    int size = home && home->is_partial ? ir_size(function->body) : 0;
    if (gathering->nodes + size > MOST_NODES + RESERVED_NODES)
        return false;
    gathering->nodes += size;
    g_hash_table_add(gathering->reached, function);
    if (home)
        use_file(gathering, home);
    if (home && merge_is_offered(function))
        g_ptr_array_add(gathering->premises, arena_copy(&((Fact){function->name, home->hash})));
    if (function->body)
        g_ptr_array_add(gathering->waiting, function->body);
    /* A replacement for the library's function may well be meant for another of the project's programs. */
    if (!merge_is_wanted(function) || function->is_const ||
        (function->is_library && !gathering->request->is_sealed))
        return true;
    if (!g_hash_table_contains(gathering->chosen, function->name))
        g_hash_table_insert(gathering->chosen, (char *)function->name,
                            find_definition(gathering, function, is_urgent));

    Function *definition = g_hash_table_lookup(gathering->chosen, function->name);
    if (definition && reach_function(gathering, definition, is_urgent))
        merge_bind(gathering->merge, function, definition);
    return true;
}

static void follow_names(Gathering *gathering, bool is_urgent)
{
    each (const Node, code, gathering->waiting) {
        each (const Node, mention, ir_collect(code, NODE_FUNCTION))
            reach_function(gathering, mention->function, is_urgent);
        each (const Node, use, ir_collect(code, NODE_VARIABLE))
            if (use->variable->initializer && g_hash_table_add(gathering->reached, use->variable))
                g_ptr_array_add(gathering->waiting, use->variable->initializer);
    }
    g_ptr_array_set_size(gathering->waiting, 0);
}

static void collect_outer_loops(Node *node, GPtrArray *loops)
{
    if (ir_is_loop(node) && !ir_is_macro_wrapper(node))
        g_ptr_array_add(loops, node);
    else
        each_child (child, node)
            collect_outer_loops(child, loops);
}

Merge *gather_others(const GatherRequest *request, GPtrArray *premises)
{
    Gathering gathering = {request,
                           merge_new(request->unit),
                           arena_list(),
                           NULL,
                           arena_table(),
                           arena_table(),
                           scan_set(),
                           arena_table(),
                           arena_list(),
                           premises,
                           0,
                           0};

    each (Function, function, request->unit->functions) {
        if (function->body && function->body->span.end)
            collect_outer_loops(function->body, gathering.waiting);
        /* Foreign code that calls back into the unit calls unknown code. */
        if (function->body && function->is_external && !function->is_replaceable)
            g_hash_table_insert(gathering.chosen, (char *)function->name, NULL);
    }
    if (!gathering.waiting->len)
        return NULL;
    if (gather_whole_program(&gathering)) {
        merge_finish(gathering.merge, NULL);
        return gathering.merge;
    }
    follow_names(&gathering, true);
    each (Function, function, request->unit->functions)
        reach_function(&gathering, function, false);
    follow_names(&gathering, false);
    if (!premises->len)
        return NULL;
    merge_finish(gathering.merge, gathering.reached);
    return gathering.merge;
}
