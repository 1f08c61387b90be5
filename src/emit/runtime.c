#include "emit/runtime.h"

#include "ir/print_scan.h"

#include <string.h>

/* Each comes after those that it includes. */
static const struct {
    const char *name, *text;
} parts[] = {
#include "runtime/parts.inc"
};

enum { PART_COUNT = G_N_ELEMENTS(parts) };

static gboolean is_foreign(void *word, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    return g_ascii_strncasecmp(word, "heddle_", strlen("heddle_")) != 0;
}

static void choose_by_definitions(GHashTable *words, GHashTable *claimed, bool *is_needed)
{
    g_autoptr(GRegex) definition =
        g_regex_new("^(?:#define |HEDDLE_\\w+ .*?)\\b(heddle_\\w+)\\(", G_REGEX_MULTILINE, 0, NULL);

    for (int index = 0; index < PART_COUNT; index++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(definition, parts[index].text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            char *name = arena_adopt(g_match_info_fetch(match, 1), g_free);
            g_hash_table_add(claimed, name);
            is_needed[index] |= g_hash_table_contains(words, name);
        }
    }
}

/* A function or macro belongs to the part that defines it, any other name to the first that mentions it. */
static void choose_by_names(GHashTable *words, bool *is_needed)
{
    GHashTable *earlier = scan_set();

    choose_by_definitions(words, earlier, is_needed);

    for (int index = 0; index < PART_COUNT; index++) {
        GHashTable *own = scan_set();
        scan_add_words(own, parts[index].text, strlen(parts[index].text));
        g_hash_table_foreach_remove(own, is_foreign, NULL);

        GHashTableIter iterator;
        void *word = NULL;
        g_hash_table_iter_init(&iterator, own);
        while (g_hash_table_iter_next(&iterator, &word, NULL))
            if (g_hash_table_add(earlier, word) && g_hash_table_contains(words, word))
                is_needed[index] = true;
    }
}

static void choose_included(bool *is_needed)
{
    for (int user = PART_COUNT - 1; user > 0; user--)
        for (int used = 0; used < user && is_needed[user]; used++)
            if (strstr(parts[user].text, arena_printf("#include \"%s\"", parts[used].name)))
                is_needed[used] = true;
}

const char *runtime_text_for(GHashTable *words)
{
    g_autoptr(GRegex) plumbing = g_regex_new("^(#pragma once|#include .*)\n+", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_needed[PART_COUNT] = {false};

    choose_by_names(words, is_needed);
    choose_included(is_needed);
    for (int index = 0; index < PART_COUNT; index++)
        if (is_needed[index])
            g_string_append_printf(text, "%s\n", parts[index].text);
    return arena_adopt(g_regex_replace_literal(plumbing, text->str, -1, 0, "", 0, NULL), g_free);
}
