/* settings.c: the macros through which a command line can change what the file means. */
#include "front/reader.h"

#include <string.h>

typedef struct {
    Reader *reader;
    GHashTable *settings; /* MacroUse, by name */
    GHashTable *followed; /* a set of Macros */
} Search;

static MacroUse *add_setting(Search *search, const char *name)
{
    MacroUse *setting = g_hash_table_lookup(search->settings, name);

    if (!setting) {
        setting = arena_copy(&((MacroUse){.name = arena_printf("%s", name)}));
        g_hash_table_insert(search->settings, (char *)setting->name, setting);
        g_ptr_array_add(search->reader->unit->settings, setting);
    }
    return setting;
}

static void add_tested(Search *search, const GArray *tokens, char *const *parameters, bool is_hidden)
{
    for (guint index = 0; index < tokens->len; index++) {
        const char *name = tokens_text(tokens, index);
        Macro *macro = g_hash_table_lookup(search->reader->macros, name);

        if (!token_is_word(&g_array_index(tokens, Token, index)) || (macro && macro->is_foreign) ||
            word_is_among(name, "defined _OPENMP __has_* __is_* __VA_* __COUNTER__ __LINE__ __FILE__") ||
            (parameters && g_strv_contains((const char *const *)parameters, name)))
            continue;
        add_setting(search, name)->is_configurable |= is_hidden;
        for (; macro && g_hash_table_add(search->followed, macro); macro = macro->previous) {
            macro_fill(search->reader, macro);
            add_tested(search, macro->body, macro->parameters, true);
        }
    }
}

/* Defining it would take the whole header away, which no build does to configure it. */
static bool is_include_guard(const Source *source)
{
    const Directive *lines = (const Directive *)source->directives->data;
    guint count = source->directives->len;

    if (count < 3 || strcmp(lines[0].name, "ifndef") != 0 || lines[0].follows_code ||
        strcmp(lines[1].name, "define") != 0 || lines[1].operands->len != 1 ||
        strcmp(tokens_text(lines[0].operands, 0), tokens_text(lines[1].operands, 0)) != 0)
        return false;
    return g_regex_match_simple("_H(_|$)|INCLUDED", tokens_text(lines[0].operands, 0), G_REGEX_CASELESS, 0);
}

void settings_read(Reader *reader)
{
    Search search = {reader, string_table(), arena_table()};
    g_autoptr(GList) given = g_list_sort(g_hash_table_get_keys(reader->flags->defined), (GCompareFunc)strcmp);

    for (const GList *name = given; name; name = name->next)
        for (Macro *macro = g_hash_table_lookup(reader->macros, name->data); macro; macro = macro->previous) {
            if (!macro->is_from_command_line)
                continue;
            MacroUse *setting = add_setting(&search, macro->name);
            macro_fill(reader, macro);
            setting->parameters = macro->parameters;
            setting->body = macro->text;
            setting->is_from_command_line = true;
            break;
        }
    each (const Source, source, reader->user_sources)
        for (guint index = !source->is_main && is_include_guard(source); index < source->directives->len;
             index++) {
            const Directive *line = &g_array_index(source->directives, Directive, index);

            /* A condition that skips its branch counts as skipped itself; the text before it tells. */
            if (directive_is_condition(line) &&
                (g_str_has_prefix(line->name, "el") || !line->range.begin ||
                 source_skips(source, line->range.begin - 1) < source->inclusions))
                add_tested(&search, line->operands, NULL, !source->is_main);
        }
}
