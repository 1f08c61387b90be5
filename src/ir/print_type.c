/* Declarators. */
#include "ir/print_parts.h"

#include <string.h>

static bool is_derived(const Type *type)
{
    return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

/* With a space after each. */
static const char *qualifiers(Printer *printer, const Type *type)
{
    /* The IR does not tell _Atomic from volatile, and an attribute belongs to a typedef that it resolved. */
    if (type->is_volatile || type->may_alias)
        printer->has_failed = true;
    return arena_printf("%s%s%s", type->is_const ? "const " : "", type->is_volatile ? "volatile " : "",
                        type->is_restrict ? "__restrict " : "");
}

static void print_base(Printer *printer, const Type *type)
{
    if (!type->name || type->declared > printer->begin)
        printer->has_failed = true;
    const char *name = type->name ? type->name : "void";
    layout_word(&printer->layout, qualifiers(printer, type));
    layout_word(&printer->layout, strpbrk(name, "([") ? arena_printf("__typeof__(%s)", name) : name);
}

static const char *prefix(Printer *printer, const Type *type)
{
    if (!is_derived(type))
        return "";
    const char *inner = prefix(printer, type->element);
    if (type->kind == TYPE_ARRAY)
        return inner;
    return arena_printf("%s%s*%s", inner, type->element->kind == TYPE_ARRAY ? "(" : "",
                        qualifiers(printer, type));
}

static void print_length(Printer *printer, const Type *array)
{
    layout_word(&printer->layout, "[");
    if (array->length >= 0)
        layout_word(&printer->layout, arena_printf("%ld", array->length));
    else if (array->length_code)
        print_expression(printer, array->length_code, BINDS_ASSIGNMENT);
    else
        printer->has_failed = true;
    layout_word(&printer->layout, "]");
}

void print_declarator(Printer *printer, const Type *type, const char *name)
{
    const Type *base = type;

    while (is_derived(base))
        base = base->element;
    print_base(printer, base);
    layout_word(&printer->layout, g_strchomp(arena_printf(" %s%s", prefix(printer, type), name ? name : "")));
    for (; is_derived(type); type = type->element) {
        if (type->kind == TYPE_ARRAY)
            print_length(printer, type);
        else if (type->element->kind == TYPE_ARRAY)
            layout_word(&printer->layout, ")");
    }
}
