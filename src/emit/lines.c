#include "emit/lines.h"

#include "emit/directives.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned start;
    LinePlace place;
} Line;

struct LineMap {
    GArray *lines; /* of Line */
};

const char *lines_quote(const char *text)
{
    char *escaped = arena_adopt(g_strescape(text, NULL), g_free);
    g_auto(GStrv) parts = g_strsplit(escaped, "?", -1); /* against trigraphs */

    return arena_printf("\"%s\"", (char *)arena_adopt(g_strjoinv("\\?", parts), g_free));
}

static const char *expand_operand(const Unit *unit, const Directive *directive)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *end = directive->operand + strlen(directive->operand);

    for (const char *at = directive->operand, *next = NULL; at < end; at = next) {
        next = scan_token(at, end);
        const char *token = arena_printf("%.*s", (int)(next - at), at);
        for (guint index = scan_first_macro_use(unit, directive->begin); index < unit->macro_uses->len;
             index++) {
            const MacroUse *use = unit->macro_uses->pdata[index];
            if (use->position >= directive->end)
                break;
            if (use->body && strcmp(use->name, token) == 0)
                token = use->body;
        }
        g_string_append(text, token);
    }
    return arena_printf("%s", text->str);
}

/* `place` is that of the line after the directive. */
static void obey(const Unit *unit, const Directive *directive, LinePlace *place)
{
    const char *operand = expand_operand(unit, directive);
    const char *quote = strchr(operand, '"');

    if (g_ascii_isdigit(*operand))
        place->line = strtol(operand, NULL, 10);
    else if (g_str_has_prefix(operand, "__LINE__"))
        place->line--;
    if (quote)
        place->file = arena_printf("%.*s", (int)(scan_token(quote, quote + strlen(quote)) - quote), quote);
}

static bool starts_within(Span span, const Unit *unit, Span branch)
{
    return span.begin > branch.begin && span.begin < branch.end && g_strcmp0(span.file, unit->path) == 0;
}

static bool left_traces(const Unit *unit, Span branch)
{
    guint index = scan_first_macro_use(unit, branch.begin);

    if (index < unit->macro_uses->len &&
        ((const MacroUse *)unit->macro_uses->pdata[index])->position < branch.end)
        return true;
    each (Variable, variable, unit->globals)
        if (starts_within(variable->span, unit, branch))
            return true;
    each (Function, function, unit->functions) {
        if (starts_within(function->span, unit, branch))
            return true;
        if (function->body && function->body->span.begin < branch.end &&
            function->body->span.end > branch.begin)
            for (NodeKind kind = NODE_BLOCK; kind <= NODE_RETURN; kind++)
                each (Node, statement, ir_collect(function->body, kind))
                    if (starts_within(statement->span, unit, branch))
                        return true;
    }
    return false;
}

static bool is_plainly_true(const Unit *unit, const Directive *opener)
{
    if (directive_is(opener, "ifdef") || directive_is(opener, "ifndef"))
        return g_hash_table_contains(unit->macros, opener->operand) == directive_is(opener, "ifdef");
    return strtol(expand_operand(unit, opener), NULL, 0) != 0;
}

/* The IR does not say which branches of an #if were taken, so this goes by what they left in it. */
static bool is_in_force(const Unit *unit, const GPtrArray *directives, guint index)
{
    const Directive *opener = directives_branch_edge(directives, index, -1);
    const Directive *closer = directives_branch_edge(directives, index, 1);

    return !opener || !closer || left_traces(unit, (Span){.begin = opener->end, .end = closer->begin}) ||
           is_plainly_true(unit, opener);
}

LineMap *lines_map(const Unit *unit, const GPtrArray *directives)
{
    GArray *lines = arena_adopt(g_array_new(false, false, sizeof(Line)), (GDestroyNotify)g_array_unref);
    const char *end = unit->text + unit->length;
    Line line = {0, {lines_quote(unit->path), 1}};
    guint next = 0;

    for (;;) {
        g_array_append_val(lines, line);
        const char *line_end = scan_line_end(unit->text + line.start, end);
        if (line_end == end)
            return arena_copy(&(LineMap){lines});
        line.start = line_end + scan_line_break(line_end, end) - unit->text;
        line.place.line++;
        const Directive *directive = next < directives->len ? directives->pdata[next] : NULL;
        if (!directive || directive->end >= line.start)
            continue;
        next++;
        if (directive_is(directive, "line") && is_in_force(unit, directives, next - 1))
            obey(unit, directive, &line.place);
    }
}

LinePlace lines_place(const LineMap *map, unsigned position)
{
    guint low = 0;
    guint high = map->lines->len;

    while (high - low > 1) {
        guint middle = (low + high) / 2;
        if (g_array_index(map->lines, Line, middle).start <= position)
            low = middle;
        else
            high = middle;
    }
    return g_array_index(map->lines, Line, low).place;
}

/* The bodies of system macros are unknown, but what they expanded to gives them away. */
static void add_system_macros(const Unit *unit, const Node *node, GHashTable *telling)
{
    g_autofree char *name = node->kind == NODE_STRING ? g_path_get_basename(unit->path) : NULL;
    bool tells = name ? strstr(node->text, name) != NULL
                      : node->kind == NODE_INTEGER && node->value == node->span.line;

    if (tells && node->span.begin < node->span.end) {
        const char *at = unit->text + node->span.begin;
        char *word = arena_printf("%.*s", (int)(scan_token(at, unit->text + unit->length) - at), at);
        guint index = scan_first_macro_use(unit, node->span.begin);
        const MacroUse *use = index < unit->macro_uses->len ? unit->macro_uses->pdata[index] : NULL;
        bool is_users = use && use->position == node->span.begin;
        if (g_hash_table_contains(unit->macros, word) && (name || !is_users))
            g_hash_table_add(telling, word);
    }
    each_child (child, node)
        add_system_macros(unit, child, telling);
}

GHashTable *lines_telling_words(const Unit *unit, const GPtrArray *directives)
{
    static const char known[] = "__LINE__ __FILE__ __FILE_NAME__ __builtin_LINE __builtin_FILE "
                                "__builtin_FILE_NAME assert assert_perror";
    GHashTable *telling = scan_set();
    unsigned begin = 0;

    scan_add_words(telling, known, strlen(known));
    each (Function, function, unit->functions)
        if (function->body)
            add_system_macros(unit, function->body, telling);
    each (Directive, directive, directives) {
        if (scan_sets_meet(telling, scan_expanded_words(unit, begin, directive->begin)))
            return telling;
        begin = directive->end;
    }
    return scan_sets_meet(telling, scan_expanded_words(unit, begin, unit->length)) ? telling : NULL;
}
