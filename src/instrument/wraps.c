#include "instrument/wraps.h"

#include "emit/emit.h"
#include "ir/build.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

typedef struct {
    const char *before, *after;
} Wrap;

struct Wraps {
    const Unit *unit;
    const Function *function;
    bool is_copy;
    GHashTable *by_node;   /* to its Wrap */
    GHashTable *hosts;     /* from a node without bytes to the nearest around it that can be printed alone */
    GHashTable *printable; /* from a host to 1 for no, 2 for yes */
    GHashTable *reprinted; /* a set of hosts */
};

bool wraps_can_edit(const Unit *unit, const Function *function)
{
    Span span = function->body->span;

    return span.begin < span.end && unit->text[span.begin] == '{' && unit->text[span.end - 1] == '}';
}

static Node *heading(const Function *function, const char *name)
{
    Node *list = ir_code(NULL, function->parameters->len ? "" : "void");

    each (Variable, parameter, function->parameters)
        list = ir_code(NULL, parameter_index ? "%n, %D" : "%n%D", list, parameter);
    return ir_code(NULL, "static __typeof__(%t) %s(%n)", function->type->element, name, list);
}

bool wraps_can_copy(const Unit *unit, const Function *function)
{
    each (Variable, parameter, function->parameters)
        if (!parameter->name || !*parameter->name)
            return false;
    return !function->is_variadic && !function->is_irregular && !function->is_replaceable &&
           ir_is_printable(unit, function, (unsigned)unit->length, heading(function, "copy")) &&
           ir_is_printable(unit, function, (unsigned)unit->length, ir_moved(function->body));
}

static void find_hosts(Wraps *wraps, const Node *parent, const Node *node, const Node *host)
{
    bool is_part = node->kind == NODE_DEFINITION || node->kind == NODE_ENTRY ||
                   (parent && parent->kind == NODE_FOR && node == parent->child[LOOP_START]);

    if (!node->span.is_exact && parent)
        g_hash_table_insert(wraps->hosts, (void *)node, (void *)host);
    each_child (child, node)
        find_hosts(wraps, node, child, node->span.is_exact && !is_part ? node : host);
}

Wraps *wraps_new(const Unit *unit, const Function *function)
{
    Wraps *wraps = arena_copy(&((Wraps){unit, function, !wraps_can_edit(unit, function), arena_table(),
                                        arena_table(), arena_table(), arena_table()}));

    if (!wraps->is_copy)
        find_hosts(wraps, NULL, function->body, NULL);
    return wraps;
}

bool wraps_allow(Wraps *wraps, const Node *node)
{
    void *found = NULL;

    if (!g_hash_table_lookup_extended(wraps->hosts, node, NULL, &found))
        return true;

    const Node *host = found;
    if (host && !g_hash_table_contains(wraps->printable, host))
        g_hash_table_insert(
            wraps->printable, found,
            GINT_TO_POINTER(1 + ir_is_printable(wraps->unit, wraps->function, host->span.begin, host)));
    return GPOINTER_TO_INT(g_hash_table_lookup(wraps->printable, host)) == 2;
}

void wraps_add(Wraps *wraps, const Node *node, const char *before, const char *after)
{
    const Wrap *inner = g_hash_table_lookup(wraps->by_node, node);
    Wrap wrap = {arena_printf("%s%s", before, inner ? inner->before : ""),
                 arena_printf("%s%s", inner ? inner->after : "", after)};
    void *host = g_hash_table_lookup(wraps->hosts, node);

    g_hash_table_insert(wraps->by_node, (void *)node, arena_copy(&wrap));
    if (host)
        g_hash_table_add(wraps->reprinted, host);
}

/* On one line. */
static const char *spell(const Unit *unit, const Node *code)
{
    PrintRequest request = {.unit = unit, .ignores_text = true, .pins_all = true};
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);

    each (PrintedLine, printed, ir_print(&request, code))
        g_string_append_printf(lines, "%s\n", printed->text);
    g_string_replace(lines, "\\\n", "", 0);

    const char *end = lines->str + lines->len;
    for (const char *at = lines->str, *next = NULL; at < end; at = next) {
        next = scan_token(at, end);
        if (g_ascii_isspace(*at) || scan_is_comment(at, end))
            g_string_append_c(line, ' ');
        else
            g_string_append_len(line, at, next - at);
    }
    return arena_printf("%s", line->str);
}

const char *wraps_spell_type(const Wraps *wraps, const Type *type)
{
    Node *code = ir_code(NULL, "__typeof__(%t)", type);
    unsigned position = wraps->is_copy ? (unsigned)wraps->unit->length : wraps->function->body->span.end;

    return ir_is_printable(wraps->unit, wraps->function, position, code) ? spell(wraps->unit, code) : NULL;
}

static Node *apply(const Wraps *wraps, Node *node)
{
    const Wrap *wrap = g_hash_table_lookup(wraps->by_node, node);
    Node *changed = node;

    each_child (child, node)
        changed = ir_with_child(changed, child_index, apply(wraps, child));
    if (!wrap)
        return changed;
    return ir_code(node->type, node->type ? "%s%e%s" : "%s%n%s", wrap->before, changed, wrap->after);
}

static void reprint(const Wraps *wraps, const Node *node, GPtrArray *insertions)
{
    Node *changed = apply(wraps, (Node *)node);
    const char *text = spell(wraps->unit, node->type ? ir_code(NULL, "%e", changed) : changed);
    g_autoptr(GString) padded = g_string_new(" ");
    const char *end = wraps->unit->text + node->span.end;

    /* The lines after it keep their numbers. */
    g_string_append(padded, text);
    for (const char *at = wraps->unit->text + node->span.begin; (at = scan_line_end(at, end)) < end;
         at += scan_line_break(at, end))
        g_string_append_c(padded, '\n');
    Insertion insertion = {node->span.begin, arena_printf("%s", padded->str),
                           node->span.end - node->span.begin};
    g_ptr_array_add(insertions, arena_copy(&insertion));
}

static void insert(const Wraps *wraps, const Node *node, GPtrArray *insertions)
{
    const Wrap *wrap = g_hash_table_lookup(wraps->by_node, node);

    if (g_hash_table_contains(wraps->reprinted, node)) {
        reprint(wraps, node, insertions);
        return;
    }
    if (wrap)
        g_ptr_array_add(insertions, arena_copy(&((Insertion){node->span.begin, wrap->before, 0})));
    each_child (child, node)
        insert(wraps, child, insertions);
    if (wrap)
        g_ptr_array_add(insertions, arena_copy(&((Insertion){node->span.end, wrap->after, 0})));
}

void wraps_insert(const Wraps *wraps, GPtrArray *insertions)
{
    insert(wraps, wraps->function->body, insertions);
}

const char *wraps_copy(const Wraps *wraps, const char *name)
{
    const Function *function = wraps->function;

    return spell(wraps->unit, ir_code(NULL, "%n%n", heading(function, name), apply(wraps, function->body)));
}
