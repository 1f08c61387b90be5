#include "emit/directives.h"

#include "ir/print_scan.h"

#include <string.h>

unsigned directives_text_start(const Unit *unit)
{
    static const char mark[] = "\xEF\xBB\xBF";

    return unit->length >= strlen(mark) && memcmp(unit->text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

bool directive_is(const Directive *directive, const char *name)
{
    return strcmp(directive->name, name) == 0;
}

static Directive *read_directive(const Unit *unit, const char *hash)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Directive *directive = arena_new(Directive);
    const char *end = unit->text + unit->length;
    const char *at = hash + 1;

    for (const char *next = NULL; at < end && !scan_line_break(at, end); at = next) {
        next = scan_token(at, end);
        if (scan_is_comment(at, end))
            g_string_append_c(text, ' ');
        else if (*at != '\\')
            g_string_append_len(text, at, next - at);
    }
    const char *words = g_strstrip(text->str);
    int length = (int)strspn(words, "abcdefghijklmnopqrstuvwxyz_");
    directive->begin = hash - unit->text;
    directive->end = at - unit->text;
    directive->name = g_ascii_isdigit(*words) ? "line" : arena_printf("%.*s", length, words);
    directive->operand = g_strchug(arena_printf("%s", words + length));
    return directive;
}

GPtrArray *directives_find(const Unit *unit)
{
    GPtrArray *directives = arena_list();
    const char *end = unit->text + unit->length;
    bool starts_line = true;
    bool has_code = false;

    for (const char *at = unit->text + directives_text_start(unit); at < end;) {
        if (*at == '#' && starts_line) {
            Directive *directive = read_directive(unit, at);
            directive->follows_code = has_code;
            has_code = false;
            g_ptr_array_add(directives, directive);
            at = unit->text + directive->end;
            continue;
        }
        if (scan_line_break(at, end)) {
            starts_line = true;
        } else if (!g_ascii_isspace(*at) && *at != '\\' && !scan_is_comment(at, end)) {
            starts_line = false;
            has_code = true;
        }
        at = scan_token(at, end);
    }
    return directives;
}

const Directive *directive_at(const GPtrArray *directives, unsigned position)
{
    guint low = 0;
    guint high = directives->len;

    while (low < high) {
        guint middle = (low + high) / 2;
        const Directive *directive = directives->pdata[middle];
        if (position < directive->begin)
            high = middle;
        else if (position >= directive->end)
            low = middle + 1;
        else
            return directive;
    }
    return NULL;
}

const Directive *directives_branch_edge(const GPtrArray *directives, guint index, int way)
{
    int depth = 0;

    for (index += way; index < directives->len; index += way) {
        const Directive *directive = directives->pdata[index];
        depth += way * (g_str_has_prefix(directive->name, "if") - directive_is(directive, "endif"));
        if (depth < 0 || (depth == 0 && g_str_has_prefix(directive->name, "el")))
            return directive;
    }
    return NULL;
}

GPtrArray *directives_group(const GPtrArray *directives)
{
    GPtrArray *groups = arena_list();
    GPtrArray *open = arena_list();

    each (Directive, directive, directives) {
        if (directive->follows_code || directive_is(directive, "include") ||
            directive_is(directive, "pragma"))
            each (Group, group, open)
                group->holds_code = true;
        if (directive_is(directive, "define") && *directive->operand)
            each (Group, group, open)
                scan_add_words(group->defined, directive->operand,
                               scan_token(directive->operand, strchr(directive->operand, 0)) -
                                   directive->operand);
        bool opens = g_str_has_prefix(directive->name, "if");
        if (opens)
            g_ptr_array_add(
                open, arena_copy(&(
                          (Group){.begin = directive->begin, .tested = scan_set(), .defined = scan_set()})));
        if (!open->len)
            continue;
        Group *group = open->pdata[open->len - 1];
        if (opens || g_str_has_prefix(directive->name, "elif"))
            scan_add_words(group->tested, directive->operand, strlen(directive->operand));
        if (directive_is(directive, "endif")) {
            group->end = directive->end;
            g_ptr_array_add(groups, g_ptr_array_steal_index(open, open->len - 1));
        }
    }
    return groups;
}
