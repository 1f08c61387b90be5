#include "driver/project/index.h"

#include "ir/print_scan.h"

#include <string.h>

#define INDEX_TYPE "a(aysay)" /* each file's path, its stamp, and its names between spaces */

/* The words before a parenthesis, outside any other, that is followed by a brace or a word. Braces are not
 * counted, since the branches of an #if often leave them unbalanced. */
static const char *scan_definitions(const char *path)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *text = NULL;
    size_t length = 0;
    const char *word = NULL, *name = NULL;
    bool is_static = false;
    int depth = 0;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, &length, NULL))
        return "";

    const char *end = text + length;
    for (const char *at = text, *next = NULL; at < end; at = next) {
        next = scan_token(at, end);
        if (g_ascii_isspace(*at) || scan_is_comment(at, end))
            continue;
        if (name && !depth && !is_static && (*at == '{' || *at == '#' || scan_is_word(at)))
            g_string_append_printf(names, "%.*s ", (int)(scan_token(name, end) - name), name);
        if (!depth)
            name = *at == '(' ? word : NULL;
        depth = MAX(depth + (*at == '(') - (*at == ')'), 0);
        word = scan_is_word(at) ? at : NULL;
        is_static |= next - at == strlen("static") && g_str_has_prefix(at, "static");
        if (*at == ';' || *at == '}') {
            name = NULL;
            depth = 0;
            is_static = false;
        }
    }
    return arena_printf("%s", names->str);
}

static void add_names(GHashTable *index, const char *names, guint position)
{
    char *rest = arena_printf("%s", names);

    for (char *name; (name = strsep(&rest, " "));) {
        GPtrArray *files = g_hash_table_lookup(index, name);

        if (!files)
            g_hash_table_insert(index, name, files = arena_list());
        if (!files->len || files->pdata[files->len - 1] != GUINT_TO_POINTER(position))
            g_ptr_array_add(files, GUINT_TO_POINTER(position));
    }
}

/* Each file's names, by its stamp and path. */
static GHashTable *load_known(const Cache *cache, const char *key)
{
    GVariant *kept = cache_load(cache, key, INDEX_TYPE);
    GHashTable *known = scan_set();
    GVariantIter files;

    if (!kept)
        return known;
    g_variant_iter_init(&files, kept);
    for (const char *path, *stamp, *names;
         g_variant_iter_next(&files, "(^&ay&s^&ay)", &path, &stamp, &names);)
        g_hash_table_insert(known, arena_printf("%s %s", stamp, path), (char *)names);
    return known;
}

GHashTable *index_build(const Cache *cache, const char *key, const GPtrArray *paths)
{
    GHashTable *known = load_known(cache, key), *index = scan_set();
    g_auto(GVariantBuilder) files = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(INDEX_TYPE));
    bool has_news = false;

    each (const char, path, paths) {
        const char *stamp = cache_file_stamp(path);
        const char *names = g_hash_table_lookup(known, arena_printf("%s %s", stamp, path));

        has_news |= !names;
        names = names ? names : scan_definitions(path);
        add_names(index, names, path_index);
        g_variant_builder_add(&files, "(^ays^ay)", path, stamp, names);
    }
    if (has_news)
        cache_save(cache, key, g_variant_builder_end(&files));
    return index;
}
