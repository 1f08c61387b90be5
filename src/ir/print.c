#include "ir/print.h"

#include "ir/print_parts.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

static Printer printer_new(const PrintRequest *request, unsigned begin, unsigned end)
{
    return (Printer){.request = request, .layout = layout_new(request), .begin = begin, .end = end};
}

GPtrArray *ir_print(const PrintRequest *request, const Node *statement)
{
    Span span = request->original ? request->original->span : statement->span;
    Printer printer = printer_new(request, span.begin, span.end);

    each (Node, definition, ir_collect(request->original, NODE_DEFINITION)) {
        if (!printer.inner_names)
            printer.inner_names = scan_set();
        g_hash_table_add(printer.inner_names, (char *)definition->variable->name);
    }
    print_statement(&printer, statement);
    return layout_finish(&printer.layout);
}

const char *ir_describe(const Unit *unit, const Node *expression)
{
    PrintRequest request = {.unit = unit};
    Printer printer = printer_new(&request, 0, 0);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);

    printer.is_describing = true;
    if (expression->type)
        print_expression(&printer, expression, BINDS_COMMA);
    else
        print_statement(&printer, expression);
    each (PrintedLine, printed, layout_finish(&printer.layout))
        g_string_append_printf(lines, "%s\n", printed->text);

    const char *end = lines->str + lines->len;
    for (const char *at = lines->str, *next = NULL; at < end; at = next) {
        next = scan_token(at, end);
        if (!g_ascii_isspace(*at) && *at != '\\' && !scan_is_comment(at, end))
            g_string_append_len(line, at, next - at);
        else if (line->len && line->str[line->len - 1] != ' ')
            g_string_append_c(line, ' ');
    }
    g_string_replace(line, "\\\n", "", 0);
    return g_strchomp(arena_printf("%s", line->str));
}

typedef struct {
    const Unit *unit;
    const Function *function;
    unsigned position;
} Place;

static bool has_local_record(const Node *node, G_GNUC_UNUSED const void *data)
{
    const Type *type = node->kind == NODE_DEFINITION ? node->variable->type : NULL;

    while (type && type->element)
        type = type->element;
    return type && type->kind == TYPE_RECORD && !type->name;
}

/* The IR does not show which names a local typedef, tag, enumeration or prototype declares. */
static bool may_be_redeclared(const Place *place, const char *name)
{
    each (Node, declaration, ir_collect(place->function->body, NODE_DECLARATION)) {
        Span span = declaration->span;
        if ((!declaration_is_plain(declaration) || ir_find(declaration, has_local_record, NULL)) &&
            g_hash_table_contains(scan_expanded_words(place->unit, span.begin, span.end), name))
            return true;
    }
    return false;
}

static bool is_shadowed(const Place *place, const char *name)
{
    const GPtrArray *lists[] = {place->function->parameters, place->function->locals};

    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        each (Variable, variable, lists[index])
            if (g_strcmp0(variable->name, name) == 0)
                return true;
    return may_be_redeclared(place, name);
}

static bool is_hidden_type(const Place *place, const Type *type)
{
    while (type->element)
        type = type->element;
    if (!type->name || (type->kind != TYPE_RECORD && type->kind != TYPE_OTHER))
        return false;
    const char *space = strrchr(type->name, ' ');
    const char *name = space ? space + 1 : type->name;
    bool is_tag = space && type->kind == TYPE_RECORD; /* no variable hides one, as in `struct node *node` */
    return g_hash_table_contains(place->unit->macros, name) ||
           (is_tag ? may_be_redeclared : is_shadowed)(place, name);
}

/* The library defines these names as macros for themselves. */
static bool is_standard_stream(const Variable *variable)
{
    return !variable->is_defined && g_regex_match_simple("^std(in|out|err)$", variable->name, G_REGEX_RAW, 0);
}

static bool is_hidden_variable(const Place *place, const Variable *variable)
{
    if (variable->storage == STORAGE_AUTOMATIC)
        return false;
    if (variable->owner)
        return variable->owner != place->function || variable->declared > place->position;
    return variable->declared > place->position || is_shadowed(place, variable->name) ||
           (g_hash_table_contains(place->unit->macros, variable->name) && !is_standard_stream(variable));
}

/* A library's function-like macro is kept away by parentheses. */
static bool is_hidden_function(const Place *place, const Function *function)
{
    return function->declared > place->position || is_shadowed(place, function->name) ||
           (!function->is_library && g_hash_table_contains(place->unit->macros, function->name));
}

static bool names_hidden_thing(const Node *node, const void *data)
{
    const Place *place = data;

    if (!node->is_moved)
        return false;
    switch (node->kind) {
    case NODE_VARIABLE:
        return is_hidden_variable(place, node->variable);
    case NODE_FUNCTION:
        return is_hidden_function(place, node->function);
    case NODE_MEMBER:
        return node->field->name && g_hash_table_contains(place->unit->macros, node->field->name);
    case NODE_DEFINITION:
        return is_hidden_type(place, node->variable->type);
    case NODE_CAST:
    case NODE_COMPOUND:
        return !node->is_implicit && is_hidden_type(place, node->type);
    default:
        return false;
    }
}

bool ir_is_printable(const Unit *unit, const Function *function, unsigned position, const Node *node)
{
    /* By structure, so that the answer still holds after a rewrite has made the text useless. */
    PrintRequest request = {.unit = unit, .ignores_text = true, .pins_all = true};
    Printer printer = printer_new(&request, position, position);

    if (node->type)
        print_expression(&printer, node, BINDS_COMMA);
    else
        print_statement(&printer, node);
    return !printer.has_failed && !ir_is_foreign(node) &&
           !ir_find(node, names_hidden_thing, &(Place){unit, function, position});
}
