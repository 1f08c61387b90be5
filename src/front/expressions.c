/* expressions.c: lowering expressions.
 *
 * The type of an lvalue is derived from its operands, because libclang reports an array parameter, and
 * whatever is computed from one, as an array. */
#include "front/syntax.h"
#include "ir/walk.h"

#include <string.h>

static const Operation binary_operations[CXBinaryOperator_Comma + 1] = {
    [CXBinaryOperator_Mul] = OP_MULTIPLY,    [CXBinaryOperator_MulAssign] = OP_MULTIPLY,
    [CXBinaryOperator_Div] = OP_DIVIDE,      [CXBinaryOperator_DivAssign] = OP_DIVIDE,
    [CXBinaryOperator_Rem] = OP_REMAINDER,   [CXBinaryOperator_RemAssign] = OP_REMAINDER,
    [CXBinaryOperator_Add] = OP_ADD,         [CXBinaryOperator_AddAssign] = OP_ADD,
    [CXBinaryOperator_Sub] = OP_SUBTRACT,    [CXBinaryOperator_SubAssign] = OP_SUBTRACT,
    [CXBinaryOperator_Shl] = OP_SHIFT_LEFT,  [CXBinaryOperator_ShlAssign] = OP_SHIFT_LEFT,
    [CXBinaryOperator_Shr] = OP_SHIFT_RIGHT, [CXBinaryOperator_ShrAssign] = OP_SHIFT_RIGHT,
    [CXBinaryOperator_And] = OP_BIT_AND,     [CXBinaryOperator_AndAssign] = OP_BIT_AND,
    [CXBinaryOperator_Xor] = OP_BIT_XOR,     [CXBinaryOperator_XorAssign] = OP_BIT_XOR,
    [CXBinaryOperator_Or] = OP_BIT_OR,       [CXBinaryOperator_OrAssign] = OP_BIT_OR,
    [CXBinaryOperator_LT] = OP_LESS,         [CXBinaryOperator_LE] = OP_LESS_EQUAL,
    [CXBinaryOperator_GT] = OP_GREATER,      [CXBinaryOperator_GE] = OP_GREATER_EQUAL,
    [CXBinaryOperator_EQ] = OP_EQUAL,        [CXBinaryOperator_NE] = OP_NOT_EQUAL,
    [CXBinaryOperator_LAnd] = OP_AND,        [CXBinaryOperator_LOr] = OP_OR,
    [CXBinaryOperator_Comma] = OP_COMMA,
};

static const Type *value_type(Reader *reader, const Syntax *syntax)
{
    return types_decay(types_of(reader, syntax->cursor));
}

static Node *operand(Reader *reader, const Syntax *syntax, int index)
{
    return lower_expression(reader, syntax->child[index]);
}

static Node *with_operation(Node *node, Operation operation)
{
    node->operation = operation;
    return node;
}

static void take_address(const Node *lvalue)
{
    while (lvalue->kind == NODE_MEMBER)
        lvalue = lvalue->child[0];
    if (lvalue->kind == NODE_VARIABLE || lvalue->kind == NODE_COMPOUND)
        lvalue->variable->is_address_taken = true;
}

Node *lower_opaque_of(Reader *reader, const Syntax *syntax, const char *construct, const GPtrArray *children)
{
    const Type *type = syntax_is_expression(syntax) ? types_of(reader, syntax->cursor) : NULL;
    Node *node = ir_node_of_list(NODE_OPAQUE, type && type->kind == TYPE_FUNCTION ? types_decay(type) : type,
                                 children);

    node->text = construct;
    return syntax_stamp(syntax, node);
}

/* Takes the children from `first` on. One that no conversion reads may be written, or have its address kept.
 */
static Node *opaque_from(Reader *reader, const Syntax *syntax, const char *construct, int first)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();

    for (int index = first; index < syntax->count; index++) {
        const Syntax *child = syntax->child[index];

        if (syntax_is_statement(child)) {
            g_ptr_array_add(children, lower_statement(reader, child));
        } else if (syntax_is_expression(child)) {
            Node *node = lower_expression(reader, child);

            if (!syntax_is_conversion(child) || syntax->kind == CXCursor_GCCAsmStmt)
                take_address(node);
            g_ptr_array_add(children, node);
        }
    }
    return lower_opaque_of(reader, syntax, construct, children);
}

Node *lower_opaque(Reader *reader, const Syntax *syntax, const char *construct)
{
    return opaque_from(reader, syntax, construct, 0);
}

Node *lower_constant(Reader *reader, const Syntax *syntax)
{
    const Type *type = value_type(reader, syntax);
    long value = 0;

    if (type->kind != TYPE_INTEGER || type->size > 8 || !cursor_fold(syntax->cursor, &value))
        return NULL;
    Node *node = ir_integer(type, value);
    if (syntax->kind == CXCursor_UnaryExpr)
        node->symbol = "sizeof";
    else if (syntax->kind == CXCursor_IntegerLiteral || syntax->kind == CXCursor_CharacterLiteral)
        node->symbol = macro_of_literal(reader, syntax->cursor, value);
    return syntax_stamp(syntax, node);
}

Node *lower_conversion(Node *value, const Type *type)
{
    if (value->type->kind == TYPE_ARRAY && type->kind == TYPE_ARRAY)
        return value;
    if (value->type->kind != TYPE_ARRAY && type_equal(value->type, type))
        return value;

    Node *cast = ir_node(NODE_CAST, type_unqualified(type), 1, value);
    if (value->type->kind == TYPE_ARRAY) {
        take_address(value);
        cast->type = types_decay(value->type);
    }
    cast->is_implicit = true;
    cast->origin = cast;
    cast->span = value->span;
    return lower_conversion(cast, type);
}

static Node *lower_implicit(Reader *reader, const Syntax *syntax)
{
    Node *value = operand(reader, syntax, 0);
    const Type *type = types_of(reader, syntax->cursor);

    /* The cursor around the string that __func__ stands for. */
    if (value->kind == NODE_STRING && type->kind == TYPE_ARRAY)
        return value;

    /* No cast spells the copying of a scalar to all of a vector's elements. */
    if (type_is_scalar(value->type) &&
        clang_getCanonicalType(clang_getCursorType(syntax->cursor)).kind == CXType_Vector)
        return value;
    return lower_conversion(value, types_decay(type));
}

/* For what adds nothing to its operand, such as parentheses. A macro may spell the whole but not the inside.
 */
static Node *see_through(Reader *reader, const Syntax *syntax, const Syntax *inside)
{
    Node *node = lower_expression(reader, inside);

    if (!node->span.is_exact && syntax->span.is_exact && node->span.begin == syntax->span.begin &&
        node->span.end == syntax->span.end)
        for (Node *same = node; same; same = same->is_implicit ? same->child[0] : NULL)
            same->span = syntax->span;
    return node;
}

static Node *lower_cast(Reader *reader, const Syntax *syntax)
{
    GPtrArray *children = sizes_lower(reader, syntax, syntax->count - 1);
    bool has_effects = sizes_have_effects(children);
    const Type *type = value_type(reader, syntax);
    Node *value = operand(reader, syntax, syntax->count - 1);

    g_ptr_array_insert(children, 0, value);
    if (has_effects)
        return lower_opaque_of(reader, syntax, "array length with side effects", children);
    if (type->kind == TYPE_RECORD && !type_equal(type, value->type))
        return lower_opaque_of(reader, syntax, "cast to a union", children);
    return syntax_stamp(syntax, ir_node_of_list(NODE_CAST, type, children));
}

static Node *lower_name(Reader *reader, const Syntax *syntax)
{
    CXCursor declaration = clang_getCursorReferenced(syntax->cursor);

    if (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl)
        return syntax_stamp(syntax, ir_use(entities_variable(reader, declaration)));
    if (declaration.kind != CXCursor_FunctionDecl)
        return lower_constant(reader, syntax);

    Function *function = entities_function(reader, declaration);
    Node *node = ir_node(NODE_FUNCTION, types_decay(types_of(reader, declaration)), 0);
    node->function = function;
    return syntax_stamp(syntax, node);
}

static Node *lower_literal(Reader *reader, const Syntax *syntax, NodeKind kind, const char *text)
{
    Node *node = ir_node(kind, types_of(reader, syntax->cursor), 0);

    node->text = text;
    return syntax_stamp(syntax, node);
}

/* libclang joins the pieces and escapes what is not printable, but may leave a trigraph. */
static const char *string_text(CXCursor cursor)
{
    GString *text = g_string_new(cursor_name(cursor));

    while (g_string_replace(text, "??", "?\\?", 0))
        continue;
    return arena_adopt(g_string_free(text, false), g_free);
}

static Node *lower_increment(Reader *reader, const Syntax *syntax, enum CXUnaryOperatorKind kind)
{
    Node *target = operand(reader, syntax, 0);
    Node *node = ir_node(NODE_INCREMENT, type_unqualified(target->type), 1, target);

    node->operation =
        kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc ? OP_ADD : OP_SUBTRACT;
    node->is_postfix = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec;
    return syntax_stamp(syntax, node);
}

/* A function's name already stands for its address, so `&` and `*` do nothing to it. */
static Node *lower_indirection(Reader *reader, const Syntax *syntax, bool is_address)
{
    const Type *pointer = value_type(reader, is_address ? syntax : syntax->child[0]);

    if (pointer->element->kind == TYPE_FUNCTION)
        return see_through(reader, syntax, syntax->child[0]);

    Node *value = operand(reader, syntax, 0);
    if (!is_address)
        return syntax_stamp(syntax, ir_node(NODE_DEREFERENCE, value->type->element, 1, value));
    take_address(value);
    return syntax_stamp(syntax, ir_address(value));
}

static Node *lower_unary(Reader *reader, const Syntax *syntax)
{
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(syntax->cursor);

    switch (kind) {
    case CXUnaryOperator_PostInc ... CXUnaryOperator_PreDec:
        return lower_increment(reader, syntax, kind);
    case CXUnaryOperator_AddrOf:
    case CXUnaryOperator_Deref:
        return lower_indirection(reader, syntax, kind == CXUnaryOperator_AddrOf);
    case CXUnaryOperator_Plus:
    case CXUnaryOperator_Extension:
        return see_through(reader, syntax, syntax->child[0]);
    case CXUnaryOperator_Minus ... CXUnaryOperator_LNot: {
        Node *node = ir_node(NODE_UNARY, value_type(reader, syntax), 1, operand(reader, syntax, 0));

        node->operation = kind == CXUnaryOperator_Minus ? OP_NEGATE
                          : kind == CXUnaryOperator_Not ? OP_COMPLEMENT
                                                        : OP_NOT;
        return syntax_stamp(syntax, node);
    }
    default:
        return lower_opaque(reader, syntax, "part of a complex number");
    }
}

static Node *lower_binary(Reader *reader, const Syntax *syntax)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(syntax->cursor);
    Operation operation = binary_operations[kind];
    Node *left = operand(reader, syntax, 0), *right = operand(reader, syntax, 1);
    Node *node = NULL;

    if (kind == CXBinaryOperator_Assign || syntax->kind == CXCursor_CompoundAssignOperator)
        node = ir_node(NODE_ASSIGN, type_unqualified(left->type), 2, left, right);
    else if (operation == OP_ADD && right->type->kind == TYPE_POINTER)
        node = ir_node(NODE_BINARY, value_type(reader, syntax), 2, right, left);
    else
        node = ir_node(NODE_BINARY, value_type(reader, syntax), 2, left, right);
    return syntax_stamp(syntax, with_operation(node, operation));
}

static Node *lower_index(Reader *reader, const Syntax *syntax)
{
    bool is_swapped = types_of(reader, syntax->child[0]->cursor)->kind == TYPE_INTEGER;

    if (types_of(reader, syntax->child[is_swapped]->cursor)->kind == TYPE_OTHER)
        return lower_opaque(reader, syntax, "element of a vector");

    Node *pointer = operand(reader, syntax, is_swapped);
    pointer = lower_conversion(pointer, types_decay(pointer->type));
    return syntax_stamp(syntax, ir_index(pointer, operand(reader, syntax, !is_swapped)));
}

static Node *lower_member(Reader *reader, const Syntax *syntax)
{
    CXCursor declaration = clang_getCursorReferenced(syntax->cursor);
    int width = clang_getFieldDeclBitWidth(declaration);

    /* gcc computes in the width of such a field, clang in that of its type. */
    if (width > 32 && width < 8 * types_of(reader, declaration)->size)
        return lower_opaque(reader, syntax, "wide bit-field");

    Node *node = operand(reader, syntax, 0);
    if (node->type->kind == TYPE_POINTER)
        node = syntax_stamp_part(syntax->child[0], ir_node(NODE_DEREFERENCE, node->type->element, 1, node));

    GPtrArray *path = types_path(node->type, types_field(reader, declaration));
    if (!path->len) {
        take_address(node);
        g_ptr_array_add(path, node);
        return lower_opaque_of(reader, syntax, "member of a built-in type", path);
    }
    each (const Field, field, path) {
        const Type *record = node->type;
        const Type *type = types_qualify(field->type, record->is_const, record->is_volatile);

        node = ir_node(NODE_MEMBER, record->may_alias ? types_with_may_alias(type) : type, 1, node);
        node->field = field;
        (field->name ? syntax_stamp : syntax_stamp_part)(syntax, node);
    }
    return node;
}

static Node *lower_call(Reader *reader, const Syntax *syntax)
{
    static const char unevaluating[] =
        "__builtin_constant_p __builtin_classify_type __builtin_object_size __builtin_dynamic_object_size";
    g_autoptr(GPtrArray) children = g_ptr_array_new();

    for (int index = 0; index < syntax->count; index++)
        g_ptr_array_add(children, operand(reader, syntax, index));

    /* A function's type differs between its declarations, which is no conversion. */
    Node *callee = children->pdata[0];
    while (callee->is_implicit && callee->child[0]->kind == NODE_FUNCTION)
        children->pdata[0] = callee = callee->child[0];
    if (callee->kind == NODE_FUNCTION) {
        entities_note_call(reader, callee->function);
        if (entities_is_overloaded(reader, callee->function))
            return lower_opaque_of(reader, syntax, "type-generic call", children);
        if (word_is_among(callee->function->name, unevaluating) && sizes_have_effects(children))
            return lower_opaque_of(reader, syntax, callee->function->name, children);
    }
    return syntax_stamp(syntax, ir_node_of_list(NODE_CALL, value_type(reader, syntax), children));
}

static Node *lower_compound(Reader *reader, const Syntax *syntax)
{
    const Type *type = types_of(reader, syntax->cursor);
    GPtrArray *sizes = sizes_lower(reader, syntax, syntax->count - 1);
    Node *list = lower_list(reader, syntax_last(syntax), type);
    Node *node = syntax_stamp(syntax, ir_node(NODE_COMPOUND, type, 1, list));

    node->variable = arena_copy(&((Variable){.name = "(compound literal)",
                                             .type = type,
                                             .storage = reader->function ? STORAGE_AUTOMATIC : STORAGE_STATIC,
                                             .owner = reader->function,
                                             .span = node->span,
                                             .declared = node->span.begin,
                                             .initializer = reader->function ? NULL : list,
                                             .is_defined = true}));
    g_ptr_array_add(reader->function ? reader->function->locals : reader->unit->globals, node->variable);
    if (!sizes->len)
        return node;
    take_address(node);
    g_ptr_array_add(sizes, node);
    return lower_opaque_of(reader, syntax, "compound literal of variable type", sizes);
}

/* libclang does not mark the chosen arm, but only an arm of the result's type can be it. */
static Node *lower_generic(Reader *reader, const Syntax *syntax)
{
    CXType type = clang_getCursorType(syntax->cursor);
    const Syntax *chosen = NULL;
    int candidates = 0;

    for (int index = 1; index < syntax->count; index++) {
        const Syntax *arm = syntax->child[index];

        if (syntax_is_expression(arm) && clang_equalTypes(type, clang_getCursorType(arm->cursor))) {
            chosen = arm;
            candidates++;
        }
    }
    return candidates == 1 ? see_through(reader, syntax, chosen) : opaque_from(reader, syntax, "_Generic", 1);
}

static Node *lower_unexposed(Reader *reader, const Syntax *syntax)
{
    if (syntax_is_conversion(syntax))
        return lower_implicit(reader, syntax);
    if (syntax->count && clang_equalLocations(clang_getRangeStart(syntax->extent),
                                              clang_getRangeStart(syntax->child[0]->extent)))
        return lower_opaque(reader, syntax, "?: without a middle operand");

    const char *word = cursor_token(syntax->cursor);
    long condition = 0;
    if (strcmp(word, "__builtin_choose_expr") == 0 && syntax->count == 3 &&
        cursor_fold(syntax->child[0]->cursor, &condition))
        return see_through(reader, syntax, syntax->child[condition ? 1 : 2]);
    if (strcmp(word, "__builtin_types_compatible_p") == 0)
        return lower_constant(reader, syntax);

    Node *opaque = lower_opaque(reader, syntax, word);
    bool may_fold = word_is_among(word, "__builtin_offsetof __builtin_LINE");
    each_child (child, opaque)
        may_fold &= !ir_has_effects(child);
    Node *constant = may_fold ? lower_constant(reader, syntax) : NULL;
    return constant ? constant : opaque;
}

/* NULL for what the IR has no node for. */
static Node *lower_known(Reader *reader, const Syntax *syntax)
{
    switch (syntax->kind) {
    case CXCursor_UnexposedExpr:
        return lower_unexposed(reader, syntax);
    case CXCursor_ParenExpr:
        return see_through(reader, syntax, syntax->child[0]);
    case CXCursor_DeclRefExpr:
        return lower_name(reader, syntax);
    case CXCursor_IntegerLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
        return lower_constant(reader, syntax);
    case CXCursor_FloatingLiteral:
    case CXCursor_ImaginaryLiteral:
        return lower_literal(reader, syntax, NODE_FLOAT, cursor_token(syntax->cursor));
    case CXCursor_StringLiteral:
        return lower_literal(reader, syntax, NODE_STRING, string_text(syntax->cursor));
    case CXCursor_UnaryOperator:
        return lower_unary(reader, syntax);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return lower_binary(reader, syntax);
    case CXCursor_ConditionalOperator: {
        Node *condition = operand(reader, syntax, 0), *then = operand(reader, syntax, 1);
        return syntax_stamp(syntax, ir_node(NODE_CONDITIONAL, value_type(reader, syntax), 3, condition, then,
                                            operand(reader, syntax, 2)));
    }
    case CXCursor_CStyleCastExpr:
        return lower_cast(reader, syntax);
    case CXCursor_ArraySubscriptExpr:
        return lower_index(reader, syntax);
    case CXCursor_MemberRefExpr:
        return lower_member(reader, syntax);
    case CXCursor_CallExpr:
        return lower_call(reader, syntax);
    case CXCursor_InitListExpr:
        return lower_list(reader, syntax, types_of(reader, syntax->cursor));
    case CXCursor_CompoundLiteralExpr:
        return lower_compound(reader, syntax);
    case CXCursor_StmtExpr:
        return syntax_stamp(syntax, ir_node(NODE_STATEMENTS, value_type(reader, syntax), 1,
                                            lower_statement(reader, syntax->child[0])));
    case CXCursor_UnaryExpr:
        return lower_sizeof(reader, syntax);
    case CXCursor_GenericSelectionExpr:
        return lower_generic(reader, syntax);
    case CXCursor_AddrLabelExpr:
        reader->function->is_irregular = true;
        return lower_opaque(reader, syntax, "address of a label");
    default:
        return NULL;
    }
}

Node *lower_expression(Reader *reader, const Syntax *syntax)
{
    Node *node = lower_known(reader, syntax);

    return node ? node : lower_opaque(reader, syntax, "unusual expression");
}
