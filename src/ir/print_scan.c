#include "ir/print_scan.h"

#include <string.h>

bool scan_is_word(const char *at)
{
    return g_ascii_isalnum(*at) || *at == '_' || *at == '$' || (unsigned char)*at >= 0x80;
}

bool scan_is_comment(const char *at, const char *end)
{
    return end - at >= 2 && at[0] == '/' && (at[1] == '*' || at[1] == '/');
}

int scan_line_break(const char *at, const char *end)
{
    if (at >= end || (*at != '\r' && *at != '\n'))
        return 0;
    return *at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
}

const char *scan_line_end(const char *at, const char *end)
{
    while (at < end && !scan_line_break(at, end))
        at++;
    return at;
}

static const char *after_escape(const char *backslash, const char *end)
{
    return MIN(end, backslash + 1 + MAX(1, scan_line_break(backslash + 1, end)));
}

/* Stops after `closer`, or before a line break that no backslash hides. */
static const char *skip_within_line(const char *at, const char *end, char closer)
{
    while (at < end && !scan_line_break(at, end)) {
        if (*at == closer)
            return at + 1;
        at = *at == '\\' ? after_escape(at, end) : at + 1;
    }
    return at;
}

const char *scan_token(const char *at, const char *end)
{
    if (*at == '"' || *at == '\'')
        return skip_within_line(at + 1, end, *at);
    if (*at == '\\' && scan_line_break(at + 1, end))
        return after_escape(at, end);
    if (scan_is_comment(at, end)) {
        if (at[1] == '/')
            return skip_within_line(at, end, '\n');
        for (at += 2; at + 1 < end; at++)
            if (at[0] == '*' && at[1] == '/')
                return at + 2;
        return end;
    }
    if (!scan_is_word(at))
        return at + 1;
    while (at < end && scan_is_word(at))
        at++;
    return at;
}

GHashTable *scan_set(void)
{
    return arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

void scan_add_words(GHashTable *words, const char *text, size_t length)
{
    const char *end = text + length;

    for (const char *at = text, *next = NULL; at < end; at = next) {
        next = scan_token(at, end);
        if (!scan_is_word(at) || g_ascii_isdigit(*at))
            continue;
        g_autofree char *word = g_strndup(at, next - at);
        g_hash_table_add(words, (char *)g_intern_string(word));
    }
}

guint scan_first_macro_use(const Unit *unit, unsigned position)
{
    guint low = 0;
    guint high = unit->macro_uses->len;

    while (low < high) {
        guint middle = (low + high) / 2;
        const MacroUse *use = unit->macro_uses->pdata[middle];
        if (use->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GHashTable *scan_expanded_words(const Unit *unit, unsigned begin, unsigned end)
{
    GHashTable *words = scan_set();

    scan_add_words(words, unit->text + begin, end - begin);
    for (guint index = scan_first_macro_use(unit, begin); index < unit->macro_uses->len; index++) {
        const MacroUse *use = unit->macro_uses->pdata[index];
        if (use->position >= end)
            break;
        if (use->body)
            scan_add_words(words, use->body, strlen(use->body));
    }
    return words;
}

static gboolean is_member(void *word, G_GNUC_UNUSED void *value, void *set)
{
    return g_hash_table_contains(set, word);
}

bool scan_sets_meet(GHashTable *few, GHashTable *many)
{
    return g_hash_table_find(few, is_member, many);
}

unsigned scan_line_start(const Unit *unit, unsigned position)
{
    while (position > 0 && unit->text[position - 1] != '\n' && unit->text[position - 1] != '\r')
        position--;
    return position;
}

const char *scan_indentation(const Unit *unit, unsigned position)
{
    unsigned start = scan_line_start(unit, position);
    unsigned end = start;

    while (end < unit->length && (unit->text[end] == ' ' || unit->text[end] == '\t'))
        end++;
    return arena_printf("%.*s", (int)(end - start), unit->text + start);
}
