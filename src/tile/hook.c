/* hook.c: the program's side of a simulation. Nothing is inserted that holds a line break, so the user's
 * lines keep their numbers; the rest goes at the end, where everything can be named. */
#include "tile/routine.h"

#include "ir/walk.h"

#include <string.h>

#define VALUE_TYPE "union heddle_value { long heddle_integer; double heddle_real; void *heddle_pointer; };"

typedef struct {
    unsigned position;
    const char *text;
} Insertion;

static const char *member_for(const Type *type)
{
    return type->kind == TYPE_FLOAT     ? "heddle_real"
           : type->kind == TYPE_INTEGER ? "heddle_integer"
                                        : "heddle_pointer";
}

static const char *cast_for(const Type *type)
{
    static const char *const integers[] = {"long", "int", "short", "char"};

    if (type->kind == TYPE_FLOAT)
        return type->size == sizeof(float) ? "(float)" : "";
    if (type->kind != TYPE_INTEGER)
        return "(void *)";
    return arena_printf("(%s %s)", type->is_signed ? "signed" : "unsigned",
                        integers[3 - __builtin_ctzl((gulong)type->size)]);
}

static const char *entry_text(const Function *function)
{
    const Type *type = function->type->element;
    GString *text = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);

    g_string_append_printf(
        text, " { " VALUE_TYPE " extern int heddle_simulate(void *); union heddle_value heddle_given[%u];",
        function->parameters->len + 1);
    each (const Variable, parameter, function->parameters)
        g_string_append_printf(names, "%s%s", parameter_index ? ", " : "", parameter->name);
    if (type->kind == TYPE_RECORD)
        g_string_append_printf(
            text,
            " __typeof__(%s(%s)) heddle_result; heddle_given[0].heddle_pointer = (void *)&heddle_result;",
            function->name, names->str);
    each (const Variable, parameter, function->parameters)
        g_string_append_printf(text, " heddle_given[%u].%s = %s%s%s;", parameter_index + 1,
                               member_for(parameter->type), cast_for(parameter->type),
                               parameter->type->kind == TYPE_RECORD ? "&" : "", parameter->name);
    g_string_append_printf(text, " if (heddle_simulate(heddle_given)) return %s; } ",
                           type->kind == TYPE_VOID ? ""
                           : type->kind == TYPE_RECORD
                               ? "heddle_result"
                               : arena_printf("heddle_given[0].%s", member_for(type)));
    return arena_adopt(g_string_free(text, false), g_free);
}

static bool declares(const Node *node, const void *variable)
{
    if (node->kind == NODE_DECLARATION)
        each_child (child, node)
            if (child->kind == NODE_DEFINITION && child->variable == variable)
                return true;
    return false;
}

static bool is_static_local(const Node *symbol)
{
    return symbol->variable && symbol->variable->owner;
}

/* A static local cannot be named from outside, so its address is left in a section, with its number. */
static Insertion expose(const Variable *variable, guint number)
{
    const Node *declaration = ir_find(variable->owner->body, declares, variable);

    return (Insertion){declaration->span.end,
                       arena_printf(" static void *heddle_static_%u[2] __attribute__((used, "
                                    "section(\"heddle_statics\"))) = {(void *)%u, (void *)&%s};",
                                    number, number + 1, variable->name)};
}

static void append_calls(GString *text, const Routine *routine)
{
    g_string_append(text,
                    "static void heddle_native(long heddle_number, const union heddle_value *heddle_given, "
                    "union heddle_value *heddle_result)\n{\n    switch (heddle_number) {\n");
    each (const Node, call, routine->calls) {
        g_string_append_printf(text, "    case %u: ", call_index);
        if (call->type->kind != TYPE_VOID)
            g_string_append_printf(text, "heddle_result->%s = %s", member_for(call->type),
                                   cast_for(call->type));
        g_string_append_printf(text, "(%s)(", call->child[0]->function->name);
        for (int index = 1; index < call->count; index++)
            g_string_append_printf(text, "%s%sheddle_given[%d].%s", index > 1 ? ", " : "",
                                   cast_for(call->child[index]->type), index - 1,
                                   member_for(call->child[index]->type));
        g_string_append(text, "); break;\n");
    }
    g_string_append(text, "    }\n}\n");
}

static void append_entry(GString *text, const Routine *routine)
{
    g_string_append_printf(text,
                           "extern int heddle_tile_call(void *, void **, void (*)(long, const union "
                           "heddle_value *, union heddle_value *));\n"
                           "extern void *__start_heddle_statics[] __attribute__((weak)), "
                           "*__stop_heddle_statics[] __attribute__((weak));\n"
                           "int heddle_simulate(void *heddle_given)\n{\n"
                           "    void *heddle_symbols[%u], **heddle_static;\n",
                           routine->symbols->len + 1);
    each (const Node, symbol, routine->symbols)
        if (!is_static_local(symbol))
            g_string_append_printf(text, "    heddle_symbols[%u] = (void *)%s%s;\n", symbol_index,
                                   symbol->variable ? "&" : "",
                                   symbol->variable   ? symbol->variable->name
                                   : symbol->function ? symbol->function->name
                                                      : symbol->text);
    g_string_append(text, "    for (heddle_static = __start_heddle_statics; heddle_static != "
                          "__stop_heddle_statics; heddle_static += 2)\n"
                          "        if (heddle_static[0])\n"
                          "            heddle_symbols[(long)heddle_static[0] - 1] = heddle_static[1];\n"
                          "    return heddle_tile_call(heddle_given, heddle_symbols, heddle_native);\n}\n");
}

static int by_position(const void *first, const void *second)
{
    unsigned one = ((const Insertion *)first)->position, other = ((const Insertion *)second)->position;

    return (one > other) - (one < other);
}

GString *routine_hook(const Routine *routine)
{
    const Unit *unit = routine->unit;
    g_autoptr(GArray) insertions = g_array_new(false, false, sizeof(Insertion));
    g_autofree char *path = g_strescape(unit->path, NULL);
    GString *text = g_string_new(NULL);
    unsigned done = g_str_has_prefix(unit->text, "\ufeff") ? strlen("\ufeff") : 0;

    g_array_append_vals(
        insertions, &(Insertion){routine->function->body->span.begin + 1, entry_text(routine->function)}, 1);
    each (const Node, symbol, routine->symbols)
        if (is_static_local(symbol))
            g_array_append_vals(insertions, (Insertion[]){expose(symbol->variable, symbol_index)}, 1);
    g_array_sort(insertions, by_position);
    g_string_append_printf(text, "#line 1 \"%s\"\n", path);
    for (guint index = 0; index < insertions->len; index++) {
        const Insertion *insertion = &g_array_index(insertions, Insertion, index);
        g_string_append_len(text, unit->text + done, insertion->position - done);
        g_string_append(text, insertion->text);
        done = insertion->position;
    }
    g_string_append_len(text, unit->text + done, (gssize)(unit->length - done));
    g_string_append(text, "\n\n" VALUE_TYPE "\n");
    append_calls(text, routine);
    append_entry(text, routine);
    return text;
}
