#include "analysis/assumptions/fingerprint.h"

#include "ir/walk.h"

#include <string.h>

enum { FINGERPRINT_DIGITS = 16, DEEPEST_RECORD = 2 };

static void write_type(GString *text, const Type *type, int depth)
{
    for (; type; type = type->element) {
        g_string_append_printf(text, "<%d%d%d%d%d", type->kind, type->is_signed, type->is_bool,
                               type->is_volatile, type->is_restrict);
        if (type_is_scalar(type))
            g_string_append_printf(text, " %ld", type->size);
        if (type->kind == TYPE_RECORD && type->record->is_union)
            g_string_append(text, " union");
        each (Field, field,
              type->kind == TYPE_RECORD && depth < DEEPEST_RECORD ? type->record->fields : NULL) {
            g_string_append_printf(text, " %s%d", field->name ? field->name : "", field->is_bit_field);
            write_type(text, field->type, depth + (field->type->kind == TYPE_POINTER ? DEEPEST_RECORD : 1));
        }
    }
    g_string_append_c(text, '>');
}

/* The symbols that all of a constant expression is spelled with, in one use of a macro; or NULL. */
static const char *symbol_of(const Node *node)
{
    const char *all = node->symbol;

    if (!node->type || node->type->kind != TYPE_INTEGER ||
        (node->kind != NODE_INTEGER && node->kind != NODE_UNARY && node->kind != NODE_BINARY &&
         node->kind != NODE_CAST))
        return NULL;
    each_child (child, node) {
        bool is_in_place = child->span.line == node->span.line && child->span.column == node->span.column;
        const char *own = is_in_place ? symbol_of(child) : NULL;
        if (!own)
            return NULL;
        all = !all || g_str_equal(own, all) ? own : arena_printf("%s %s", all, own);
    }
    return all;
}

/* __FILE__ follows the command line, and the strings that macros make, as assert does, follow the white
 * space. */
static void write_string(GString *text, const Node *string)
{
    g_autofree char *file = g_path_get_basename(string->span.file ? string->span.file : "");

    if (g_str_has_suffix(string->text, arena_printf("%s\"", file)))
        return;
    for (const char *at = string->text; *at; at++)
        g_string_append_len(text, at, *at != ' ' || string->span.is_exact);
}

static void write_variable(GString *text, const Variable *variable)
{
    g_string_append_printf(text, " %s %d%d", variable->name ? variable->name : "", variable->storage,
                           variable->owner != NULL);
    write_type(text, variable->type, 0);
}

/* A floating-point value that is only passed to a function of the program. */
static bool is_data(const Node *parent, const Node *child)
{
    const Function *callee = parent->kind == NODE_CALL ? parent->child[0]->function : NULL;

    return child && child->type && child->type->kind == TYPE_FLOAT && !ir_has_effects(child) && callee &&
           !callee->is_library;
}

static bool is_left_out(const Node *node, GHashTable *kept)
{
    return kept && node && !node->type && node->kind != NODE_DEFINITION && node->kind != NODE_ENTRY &&
           !g_hash_table_contains(kept, node);
}

/* With `kept`, statements that are not in that set are left out, and so are data. */
static void write_node(GString *text, const Node *node, GHashTable *kept)
{
    while (node && node->kind == NODE_CAST && node->is_implicit)
        node = node->child[0];
    const char *symbol = node ? symbol_of(node) : "-";

    if (symbol && (!node || !node->count || node->span.is_exact)) {
        g_string_append_printf(text, "(%s)", symbol);
        return;
    }
    if (is_left_out(node, kept))
        return;
    g_string_append_printf(text, "(%d %d %d %ld ", node->kind, node->operation, node->is_postfix,
                           node->kind == NODE_INTEGER ? node->value : 0);
    if (node->kind == NODE_STRING)
        write_string(text, node);
    else if (node->text)
        g_string_append(text, node->text);
    if (node->variable)
        write_variable(text, node->variable);
    for (const Type *type = node->kind == NODE_DEFINITION ? node->variable->type : NULL; type;
         type = type->element)
        if (type->length_code)
            write_node(text, type->length_code, NULL);
    if (node->function)
        g_string_append(text, node->function->name);
    if (node->field && node->field->name)
        g_string_append(text, node->field->name);
    if (node->kind == NODE_CAST || node->kind == NODE_INTEGER || node->field)
        write_type(text, node->type, 0);
    for (int index = 0; index < node->count; index++)
        if (node->kind == NODE_IF && is_left_out(node->child[index], kept))
            write_node(text, NULL, NULL); /* the other arm keeps its place */
        else if (!kept || !is_data(node, node->child[index]))
            write_node(text, node->child[index],
                       node->kind == NODE_STATEMENTS || node->kind == NODE_OPAQUE ? NULL : kept);
    g_string_append_c(text, ')');
}

static char *function_text(const Function *function, GHashTable *kept)
{
    GString *text = g_string_new(function->name);

    write_type(text, function->type, 0);
    each (Variable, parameter, function->parameters)
        write_variable(text, parameter);
    write_node(text, function->body, kept);
    return g_string_free(text, false);
}

static char *variable_text(const Variable *variable)
{
    GString *text = g_string_new(NULL);

    write_variable(text, variable);
    write_node(text, variable->initializer, NULL);
    return g_string_free(text, false);
}

static int by_text(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

const char *fingerprint_of(Contacts *contacts)
{
    if (contacts->fingerprint)
        return contacts->fingerprint;

    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) text = g_string_new(NULL);
    Writers writers = writers_find(contacts);

    each (Function, function, contacts->program->unit->functions) {
        bool is_callee = g_ptr_array_find(contacts->callees, function, NULL);
        if (is_callee || (function->body && g_hash_table_contains(writers.statements, function->body)))
            g_ptr_array_add(parts, function_text(function, is_callee ? NULL : writers.statements));
    }
    each (Variable, variable, writers.variables)
        g_ptr_array_add(parts, variable_text(variable));
    g_ptr_array_sort(parts, by_text); /* moving a function changes nothing */
    write_node(text, contacts->loop, NULL);
    each (char, part, parts)
        g_string_append_printf(text, "\n%s", part);

    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
    hash[FINGERPRINT_DIGITS] = '\0';
    return contacts->fingerprint = arena_adopt(hash, g_free);
}
