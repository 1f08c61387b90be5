/* Expressions, from their structure. */
#include "ir/print_parts.h"

#include "ir/walk.h"

#include <limits.h>
#include <string.h>

static const struct {
    const char *symbol;
    Binding binding;
} operators[] = {
    [OP_NONE] = {"", BINDS_ASSIGNMENT},
    [OP_ADD] = {"+", BINDS_SUM},
    [OP_SUBTRACT] = {"-", BINDS_SUM},
    [OP_MULTIPLY] = {"*", BINDS_PRODUCT},
    [OP_DIVIDE] = {"/", BINDS_PRODUCT},
    [OP_REMAINDER] = {"%", BINDS_PRODUCT},
    [OP_SHIFT_LEFT] = {"<<", BINDS_SHIFT},
    [OP_SHIFT_RIGHT] = {">>", BINDS_SHIFT},
    [OP_BIT_AND] = {"&", BINDS_BIT_AND},
    [OP_BIT_OR] = {"|", BINDS_BIT_OR},
    [OP_BIT_XOR] = {"^", BINDS_BIT_XOR},
    [OP_LESS] = {"<", BINDS_ORDER},
    [OP_LESS_EQUAL] = {"<=", BINDS_ORDER},
    [OP_GREATER] = {">", BINDS_ORDER},
    [OP_GREATER_EQUAL] = {">=", BINDS_ORDER},
    [OP_EQUAL] = {"==", BINDS_EQUALITY},
    [OP_NOT_EQUAL] = {"!=", BINDS_EQUALITY},
    [OP_AND] = {"&&", BINDS_AND},
    [OP_OR] = {"||", BINDS_OR},
    [OP_COMMA] = {",", BINDS_COMMA},
    [OP_NEGATE] = {"-", BINDS_PREFIX},
    [OP_NOT] = {"!", BINDS_PREFIX},
    [OP_COMPLEMENT] = {"~", BINDS_PREFIX},
};

static void word(Printer *printer, const char *text)
{
    layout_word(&printer->layout, text);
}

/* The suffix of literals of an integer type; NULL if it has none. */
static const char *suffix_of(const Type *type)
{
    if (type->kind != TYPE_INTEGER || (type->size != type_int.size && type->size != type_long.size))
        return NULL;
    if (type->size == type_int.size)
        return type->is_signed ? "" : "u";
    if (type->name && strstr(type->name, "long long"))
        return type->is_signed ? "LL" : "ULL";
    return type->is_signed ? "L" : "UL";
}

static void print_cast_prefix(Printer *printer, const Type *type)
{
    word(printer, "(");
    print_declarator(printer, type, NULL);
    word(printer, ")");
}

static void print_integer(Printer *printer, const Node *node)
{
    const Type *type = node->type;
    const char *suffix = suffix_of(type);

    if (!suffix) {
        print_cast_prefix(printer, type);
        suffix = "";
    }
    if (!type->is_signed && type->size == type_int.size)
        word(printer, arena_printf("%u%s", (unsigned)node->value, suffix));
    else if (!type->is_signed && type->size == type_long.size)
        word(printer, arena_printf("%lu%s", (unsigned long)node->value, suffix));
    else if (node->value == LONG_MIN || (node->value == INT_MIN && type->size == type_int.size))
        word(printer, arena_printf("(%ld%s - 1)", node->value + 1, suffix));
    else
        word(printer, arena_printf("%ld%s", node->value, suffix));
}

static Binding binding_of(const Printer *printer, const Node *node, bool is_text)
{
    if (is_text && source_is_parenthesized(printer, node))
        return BINDS_POSTFIX;
    switch (node->kind) {
    case NODE_INTEGER:
        return node->value < 0 || !suffix_of(node->type) ? BINDS_PREFIX : BINDS_POSTFIX;
    case NODE_FLOAT:
        return node->text[0] == '-' ? BINDS_PREFIX : BINDS_POSTFIX;
    case NODE_FUNCTION:
        return is_text && strchr("&*", printer->request->unit->text[node->span.begin]) ? BINDS_PREFIX
                                                                                       : BINDS_POSTFIX;
    case NODE_BINARY:
        return operators[node->operation].binding;
    case NODE_ASSIGN:
        return BINDS_ASSIGNMENT;
    case NODE_CONDITIONAL:
    case NODE_OPAQUE:
        return BINDS_CONDITIONAL;
    case NODE_INCREMENT:
        return node->is_postfix ? BINDS_POSTFIX : BINDS_PREFIX;
    case NODE_UNARY:
    case NODE_CAST:
    case NODE_ADDRESS:
    case NODE_DEREFERENCE:
    case NODE_SIZEOF:
    case NODE_STATEMENTS:
        return BINDS_PREFIX;
    default:
        return BINDS_POSTFIX;
    }
}

/* Stricter than the grammar where compilers warn and readers stumble, as in `a && b || c` and `a + b << c`.
 */
static Binding least_for_operand(const Node *binary, int index, const Node *operand)
{
    Binding own = operators[binary->operation].binding;

    if (!index && operand->kind == NODE_BINARY && operand->operation == binary->operation &&
        own != BINDS_EQUALITY && own != BINDS_ORDER)
        return own;
    if (!index && operand->operation == OP_NOT && own >= BINDS_BIT_OR && own <= BINDS_ORDER)
        return BINDS_POSTFIX;
    switch (own) {
    case BINDS_OR:
        return BINDS_BIT_OR;
    case BINDS_BIT_OR:
    case BINDS_BIT_XOR:
    case BINDS_BIT_AND:
    case BINDS_SHIFT:
        return BINDS_PRODUCT;
    case BINDS_EQUALITY:
    case BINDS_ORDER:
        return BINDS_SHIFT;
    default:
        return own + index;
    }
}

static Binding least_for_child(const Node *parent, int index, const Node *child)
{
    switch (parent->kind) {
    case NODE_BINARY:
        return least_for_operand(parent, index, child);
    case NODE_ASSIGN:
        return index ? BINDS_ASSIGNMENT : BINDS_PREFIX;
    case NODE_CONDITIONAL:
        return index ? BINDS_CONDITIONAL : BINDS_OR;
    case NODE_INDEX:
    case NODE_CALL:
        return index ? BINDS_ASSIGNMENT : BINDS_POSTFIX;
    case NODE_INCREMENT:
        return parent->is_postfix ? BINDS_POSTFIX : BINDS_PREFIX;
    case NODE_MEMBER:
    case NODE_OPAQUE:
        return BINDS_POSTFIX;
    case NODE_UNARY:
    case NODE_CAST:
    case NODE_ADDRESS:
    case NODE_DEREFERENCE:
        return BINDS_PREFIX;
    case NODE_EVALUATE:
    case NODE_RETURN:
        return BINDS_COMMA;
    case NODE_FOR:
        return index == LOOP_STEP ? BINDS_COMMA : BINDS_CONDITIONAL;
    case NODE_IF:
    case NODE_WHILE:
    case NODE_DO:
    case NODE_CASE:
        return BINDS_CONDITIONAL;
    default:
        return BINDS_ASSIGNMENT;
    }
}

static const Node *visible(const Printer *printer, const Node *node)
{
    while (printer->is_describing && node->kind == NODE_CAST && node->is_implicit)
        node = node->child[0];
    return conversion_skip_idle(node);
}

void print_child(Printer *printer, const Node *parent, int index)
{
    const Node *child = visible(printer, conversion_bare_child(parent, index));

    print_expression(printer, child, least_for_child(parent, index, child));
}

void print_enclosed_child(Printer *printer, const Node *parent, int index)
{
    print_expression(printer, conversion_bare_child(parent, index), BINDS_ASSIGNMENT);
}

static void print_between(Printer *printer, const char *before, const Node *node, int index,
                          const char *after)
{
    word(printer, before);
    print_child(printer, node, index);
    word(printer, after);
}

static void print_member(Printer *printer, const Node *node)
{
    const Node *record = node->child[0];

    while (record->kind == NODE_MEMBER && !record->field->name)
        record = record->child[0];
    bool is_arrow = record->kind == NODE_DEREFERENCE;
    print_expression(printer, is_arrow ? record->child[0] : record, BINDS_POSTFIX);
    /* glibc's `sa_handler` is a member, and a macro for the path to that member. */
    if (!node->field->name || (record->kind == NODE_MEMBER && g_str_has_prefix(record->field->name, "_") &&
                               g_hash_table_contains(printer->request->unit->macros, node->field->name)))
        printer->has_failed = true;
    word(printer, is_arrow ? "->" : ".");
    word(printer, node->field->name ? node->field->name : "");
}

static void print_function(Printer *printer, const Function *function)
{
    bool is_macro = g_hash_table_contains(printer->request->unit->macros, function->name);

    word(printer,
         is_macro && !printer->is_describing ? arena_printf("(%s)", function->name) : function->name);
}

static void print_list(Printer *printer, const Node *node, int first, const char *open, const char *close)
{
    word(printer, open);
    for (int index = first; index < node->count; index++)
        print_between(printer, index > first ? ", " : "", node, index, "");
    word(printer, close);
}

static void print_entry(Printer *printer, const Node *entry)
{
    if (entry->text && *entry->text)
        word(printer, arena_printf("%s = ", entry->text));
    print_child(printer, entry, 0);
}

static void print_operation(Printer *printer, const Node *node)
{
    const char *symbol = operators[node->operation].symbol;

    if (node->kind == NODE_UNARY) {
        print_between(printer, symbol, node, 0, "");
    } else if (node->kind == NODE_INCREMENT) {
        const char *twice = node->operation == OP_ADD ? "++" : "--";
        print_between(printer, node->is_postfix ? "" : twice, node, 0, node->is_postfix ? twice : "");
    } else {
        print_between(printer, "", node, 0, node->operation == OP_COMMA ? "" : " ");
        print_between(printer, arena_printf("%s%s ", symbol, node->kind == NODE_ASSIGN ? "=" : ""), node, 1,
                      "");
    }
}

static void print_structure(Printer *printer, const Node *node)
{
    switch (node->kind) {
    case NODE_INTEGER:
        print_integer(printer, node);
        break;
    case NODE_FLOAT:
    case NODE_STRING:
    case NODE_TEXT:
        word(printer, node->text);
        break;
    case NODE_VARIABLE:
        word(printer, node->variable->name);
        break;
    case NODE_FUNCTION:
        print_function(printer, node->function);
        break;
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_ASSIGN:
    case NODE_INCREMENT:
        print_operation(printer, node);
        break;
    case NODE_CONDITIONAL:
        print_between(printer, "", node, 0, " ? ");
        print_between(printer, "", node, 1, " : ");
        print_child(printer, node, 2);
        break;
    case NODE_CAST:
    case NODE_COMPOUND:
        print_cast_prefix(printer, node->type);
        print_child(printer, node, 0);
        break;
    case NODE_ADDRESS:
    case NODE_DEREFERENCE:
        print_between(printer, node->kind == NODE_ADDRESS ? "&" : "*", node, 0, "");
        break;
    case NODE_INDEX:
        print_child(printer, node, 0);
        print_between(printer, "[", node, 1, "]");
        break;
    case NODE_MEMBER:
        print_member(printer, node);
        break;
    case NODE_CALL:
        print_child(printer, node, 0);
        print_list(printer, node, 1, "(", ")");
        break;
    case NODE_LIST:
        print_list(printer, node, 0, "{", "}");
        break;
    case NODE_ENTRY:
        print_entry(printer, node);
        break;
    case NODE_STATEMENTS:
        word(printer, "__extension__ (");
        print_statement(printer, node->child[0]);
        word(printer, ")");
        break;
    case NODE_SIZEOF:
        print_between(printer, "sizeof(", node, 0, ")");
        break;
    case NODE_TYPE:
        print_declarator(printer, node->type, node->text);
        break;
    case NODE_CODE:
        print_code(printer, node);
        break;
    default:
        if (!print_opaque_source(printer, node))
            word(printer, node->text ? node->text : "...");
    }
}

void print_expression(Printer *printer, const Node *node, Binding least)
{
    node = visible(printer, node);
    bool is_text = source_is_usable(printer, node);
    bool needs_parentheses = binding_of(printer, node, is_text) < least;

    if (needs_parentheses)
        word(printer, "(");
    if (is_text)
        print_source(printer, node);
    else
        print_structure(printer, node);
    if (needs_parentheses)
        word(printer, ")");
}
