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

/* A name belongs to the first part that mentions it. */
static void choose_by_names(GHashTable *words, bool *is_needed)
{
    GHashTable *earlier = scan_set();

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
