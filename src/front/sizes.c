/* sizes.c: the expressions inside variable-length array types, and sizeof.
 *
 * libclang lists a type's lengths innermost first, constant ones too, after any operand of typeof. */
#include "front/syntax.h"
#include "ir/walk.h"

#include <string.h>

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray ||
           type.kind == CXType_IncompleteArray;
}

static bool is_variably_modified(CXType type)
{
    for (type = clang_getCanonicalType(type); type.kind == CXType_Pointer || is_array(type);
         type = types_inner(type))
        if (type.kind == CXType_VariableArray)
            return true;
    return false;
}

static GPtrArray *lower_expressions(Reader *reader, const Syntax *syntax, int end)
{
    GPtrArray *sizes = arena_list();

    for (int index = 0; index < end; index++)
        if (syntax_is_expression(syntax->child[index]))
            g_ptr_array_add(sizes, lower_expression(reader, syntax->child[index]));
    return sizes;
}

GPtrArray *sizes_lower(Reader *reader, const Syntax *syntax, int end)
{
    return lower_expressions(reader, syntax,
                             is_variably_modified(clang_getCursorType(syntax->cursor)) ? end : 0);
}

bool sizes_have_effects(const GPtrArray *sizes)
{
    each (const Node, size, sizes)
        if (ir_has_effects(size))
            return true;
    return false;
}

/* `written` is the same type as `type`, as far as the declarator spells it out. */
static const Type *with_lengths(const Type *type, CXType written, GPtrArray *sizes)
{
    if (written.kind != CXType_Pointer && !is_array(written))
        return type;

    Type *copy = arena_copy(type);
    if (is_array(written) && written.kind != CXType_IncompleteArray) {
        Node *size = g_ptr_array_steal_index(sizes, sizes->len - 1);

        if (type->kind == TYPE_ARRAY && written.kind == CXType_VariableArray)
            copy->length_code = size;
    }
    copy->element = with_lengths(type->element, types_inner(written), sizes);
    return copy;
}

void sizes_attach(const Syntax *declaration, Variable *variable, GPtrArray *sizes)
{
    CXType written = clang_getCursorType(declaration->cursor);
    guint count = 0;

    for (CXType type = written; type.kind == CXType_Pointer || is_array(type); type = types_inner(type))
        count += is_array(type) && type.kind != CXType_IncompleteArray;
    if (count == sizes->len)
        variable->type = with_lengths(variable->type, written, sizes);
}

/* The size of the arithmetic type that keywords spell, or 0. */
static long size_of_keywords(const char *text)
{
    static const char keywords[] = "char _Bool short int long float double signed unsigned const volatile";
    g_auto(GStrv) words = g_strsplit(text, " ", -1);

    for (char **word = words; *word; word++)
        if (**word && !word_is_among(*word, keywords))
            return 0;
    if (strstr(text, "long"))
        return strstr(text, "double") ? 16 : 8;
    if (strstr(text, "double"))
        return 8;
    if (strstr(text, "short"))
        return 2;
    return strstr(text, "char") || strstr(text, "_Bool") ? 1 : 4;
}

/* libclang does not give the operand's type, so it is read from `sizeof(NAME[a][b])` in plain tokens.
 * Returns the size of NAME, or 0. */
static long element_size(Reader *reader, const Syntax *syntax, guint lengths)
{
    if (syntax->first || syntax->last || syntax->is_ragged || !place_is_users(syntax->place))
        return 0;

    const Source *source = syntax->place.source;
    g_autoptr(GString) name = g_string_new(NULL);
    unsigned index = ranges_search(source->tokens, syntax->range.begin) + 2;
    unsigned end = ranges_search(source->tokens, syntax->range.end) - 1;
    for (; index < end && *tokens_text(source->tokens, index) != '['; index++) {
        const Token *token = &g_array_index(source->tokens, Token, index);
        const Expansion *use = ranges_at(source->expansions, token->range.begin);

        g_string_append_printf(name, "%s ", use && use->macro ? use->macro->text : token->text);
    }
    if (!name->len || strpbrk(name->str, "([{"))
        return 0;
    for (int depth = 0; index < end; index++) {
        char first = *tokens_text(source->tokens, index);

        lengths -= depth == 0;
        depth += (first == '[') - (first == ']');
    }
    if (lengths)
        return 0;
    if (strchr(name->str, '*'))
        return 8;
    if (syntax->child[0]->kind == CXCursor_TypeRef)
        return MAX(types_of(reader, syntax->child[0]->cursor)->size, 0);
    return size_of_keywords(name->str);
}

Node *lower_sizeof(Reader *reader, const Syntax *syntax)
{
    Node *node = lower_constant(reader, syntax);
    if (node)
        return node;

    GPtrArray *operands = lower_expressions(reader, syntax, syntax->count);
    Node *first = operands->len ? operands->pdata[0] : NULL;
    if (!first || sizes_have_effects(operands))
        return lower_opaque_of(reader, syntax, "sizeof", operands);
    if (operands->len == 1 && first->type->kind == TYPE_ARRAY)
        return syntax_stamp(syntax, ir_node(NODE_SIZEOF, &type_unsigned_long, 1, first));

    long size = element_size(reader, syntax, operands->len);
    if (!size)
        return lower_opaque_of(reader, syntax, "sizeof", operands);
    node = syntax_stamp_part(syntax, ir_integer(&type_unsigned_long, size));
    each (Node, length, operands) {
        node =
            ir_node(NODE_BINARY, &type_unsigned_long, 2, node, lower_conversion(length, &type_unsigned_long));
        node->operation = OP_MULTIPLY;
        syntax_stamp_part(syntax, node);
    }
    return syntax_stamp(syntax, node);
}
