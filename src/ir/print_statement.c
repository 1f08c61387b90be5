/* Statements from their structure, and finished code. */
#include "ir/build.h"
#include "ir/print_parts.h"

#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

static void code(Printer *printer, const char *text)
{
    layout_code(&printer->layout, text);
}

static bool is_original(const Printer *printer, const Node *node)
{
    return node == printer->request->original;
}

bool declaration_is_plain(const Node *declaration)
{
    return declaration->count && declaration->child[declaration->count - 1]->kind == NODE_DEFINITION;
}

static bool declares_counter_apart(const Printer *printer, const Node *node)
{
    const Node *start = node->kind == NODE_FOR ? node->child[LOOP_START] : NULL;

    if (!start || start->kind == NODE_EVALUATE)
        return false;
    if (start->kind != NODE_DECLARATION || printer->request->unit->dialect.is_c89)
        return true;
    if (source_is_usable(printer, start) || !declaration_is_plain(start))
        return false;
    for (int index = 1; index < start->count; index++) {
        const Type *type = start->child[index]->variable->type;
        const Type *first = start->child[0]->variable->type;
        if (type->element || !type_equal(type, first) || type->is_const != first->is_const)
            return true;
    }
    return false;
}

static void print_on_own_lines(Printer *printer, const Node *node)
{
    code(printer, "\n");
    print_statement(printer, node);
    code(printer, "\n");
}

/* Whether an `else` after it could be taken for its own, by the grammar or by a reader. */
static bool ends_in_if(const Node *node)
{
    if (!node || node->kind == NODE_BLOCK || node->kind == NODE_DO || node->type || !node->count)
        return false;
    return node->kind == NODE_IF || ends_in_if(node->child[node->count - 1]);
}

static bool can_stand_bare(const Printer *printer, const Node *body)
{
    return body->kind != NODE_CODE && body->kind != NODE_DECLARATION && body->kind != NODE_BLOCK &&
           body->kind != NODE_LABEL && body->kind != NODE_CASE && !body->pragma &&
           !is_original(printer, body) && !declares_counter_apart(printer, body);
}

static void print_braced_body(Printer *printer, const Node *body)
{
    Layout *layout = &printer->layout;
    bool is_block = body->kind == NODE_BLOCK && !is_original(printer, body);

    if (is_block && layout->text->len && source_is_usable(printer, body) &&
        printer->request->unit->text[body->span.begin] == '{') {
        code(printer, g_str_has_suffix(layout->text->str, " ") ? "" : " ");
        print_source(printer, body);
        return;
    }
    layout_open_body(layout);
    if (is_block) {
        each_child (statement, body)
            print_on_own_lines(printer, statement);
    } else {
        print_on_own_lines(printer, body);
    }
    code(printer, "}");
}

/* Returns whether it ended with a brace. */
static bool print_body(Printer *printer, const Node *body, bool wants_braces)
{
    Layout *layout = &printer->layout;

    if (wants_braces || !can_stand_bare(printer, body)) {
        print_braced_body(printer, body);
        return true;
    }
    const char *margin = layout->margin;
    const char *step = printer->request->step ? printer->request->step : "    ";
    const char *inner = layout->text->len ? arena_printf("%s%s", layout_indentation(layout), step)
                                          : layout_indentation(layout);
    code(printer, "\n");
    layout->hanging = 0;
    layout->margin = inner;
    print_statement(printer, body);
    layout->margin = margin;
    return false;
}

static void print_header(Printer *printer, const char *keyword, const Node *node, int index)
{
    code(printer, keyword);
    print_child(printer, node, index);
    code(printer, ")");
}

static void print_if(Printer *printer, const Node *node)
{
    const Node *otherwise = node->child[2];

    print_header(printer, "if (", node, 0);
    bool wants_braces = ends_in_if(node->child[1]) ||
                        (otherwise && otherwise->kind != NODE_IF && !can_stand_bare(printer, otherwise));
    bool has_braces = print_body(printer, node->child[1], wants_braces);
    if (!otherwise)
        return;
    code(printer, has_braces ? " else" : "\nelse");
    if (otherwise->kind == NODE_IF && !is_original(printer, otherwise)) {
        code(printer, " ");
        print_statement(printer, otherwise);
    } else {
        print_body(printer, otherwise, has_braces);
    }
}

static void print_initializer(Printer *printer, const Node *definition)
{
    const Variable *variable = definition->variable;

    if (variable->storage != STORAGE_AUTOMATIC || variable->is_irregular)
        printer->has_failed = true;
    if (definition->child[0]) {
        code(printer, " = ");
        print_child(printer, definition, 0);
    } else if (variable->storage != STORAGE_AUTOMATIC && variable->initializer) {
        code(printer, " = ");
        print_expression(printer, variable->initializer, BINDS_ASSIGNMENT);
    }
}

static void print_declaration(Printer *printer, const Node *node, bool is_one_line)
{
    static const char *const storages[] = {
        [STORAGE_AUTOMATIC] = "", [STORAGE_STATIC] = "static ", [STORAGE_THREAD] = "static __thread "};

    if (!declaration_is_plain(node)) {
        if (node->origin)
            print_opaque_source(printer, node);
        return;
    }
    each_child (definition, node) {
        if (definition_index && is_one_line) {
            code(printer, ", ");
            layout_word(&printer->layout, definition->variable->name);
        } else {
            code(printer, definition_index ? ";\n" : "");
            code(printer, storages[definition->variable->storage]);
            print_declarator(printer, definition->variable->type, definition->variable->name);
        }
        print_initializer(printer, definition);
    }
    code(printer, ";");
}

static void mark(Printer *printer, const Node *node)
{
    const Node *origin = node->origin;

    if (origin && (origin->span.is_exact || g_strcmp0(origin->span.file, printer->request->unit->path) == 0))
        layout_mark(&printer->layout, origin->span.begin);
}

static void print_pragma(Printer *printer, const Node *loop)
{
    if (!loop->pragma)
        return;
    const char *indent = layout_indentation(&printer->layout);
    print_on_own_lines(printer, loop->pragma);
    printer->layout.indent = indent;
}

static void print_for(Printer *printer, const Node *node)
{
    const Node *start = node->child[LOOP_START];
    bool is_apart = declares_counter_apart(printer, node);

    /* OpenMP wants the counter set in the loop's own header. */
    if (is_apart && node->pragma && start->count == 1 && start->child[0]->kind == NODE_DEFINITION &&
        start->child[0]->child[0]) {
        Variable *counter = start->child[0]->variable;
        Node *loop =
            ir_with_child((Node *)node, LOOP_START, ir_assign(ir_use(counter), start->child[0]->child[0]));
        print_statement(printer, ir_node(NODE_BLOCK, NULL, 2, ir_declare(counter, NULL), loop));
        return;
    }
    if (is_apart) {
        code(printer, "{");
        print_on_own_lines(printer, start);
    }
    print_pragma(printer, node);
    mark(printer, node);
    code(printer, "for (");
    if (!start || is_apart)
        code(printer, ";");
    else if (start->kind == NODE_DECLARATION && !source_is_usable(printer, start))
        print_declaration(printer, start, true);
    else
        print_statement(printer, start);
    for (int part = LOOP_CONDITION; part <= LOOP_STEP; part++) {
        if (node->child[part]) {
            code(printer, " ");
            print_child(printer, node, part);
        }
        code(printer, part == LOOP_STEP ? ")" : ";");
    }
    print_body(printer, node->child[LOOP_BODY], false);
    if (is_apart)
        code(printer, "\n}");
}

static void print_labelled(Printer *printer, const Node *node)
{
    const Node *statement = node->child[node->count - 1];

    if (node->kind == NODE_LABEL) {
        printer->has_failed = true;
        layout_word(&printer->layout, node->text);
    } else if (node->child[0]) {
        code(printer, "case ");
        print_child(printer, node, 0);
        if (node->child[1]) {
            code(printer, " ... ");
            print_child(printer, node, 1);
        }
    } else {
        code(printer, "default");
    }
    bool needs_statement = !statement || statement->kind == NODE_DECLARATION || statement->kind == NODE_CODE;
    code(printer, needs_statement ? ":;" : ":");
    if (!statement)
        return;
    code(printer, "\n");
    printer->layout.hanging = statement->kind == NODE_EVALUATE;
    print_statement(printer, statement);
}

static void print_block(Printer *printer, const Node *node)
{
    code(printer, "{");
    each_child (statement, node)
        print_on_own_lines(printer, statement);
    code(printer, "}");
}

static void print_structure(Printer *printer, const Node *node)
{
    switch (node->kind) {
    case NODE_BLOCK:
        print_block(printer, node);
        break;
    case NODE_DECLARATION:
        print_declaration(printer, node, false);
        break;
    case NODE_EVALUATE:
    case NODE_RETURN:
        if (node->kind == NODE_RETURN)
            code(printer, node->child[0] ? "return " : "return");
        if (node->child[0])
            print_child(printer, node, 0);
        code(printer, ";");
        break;
    case NODE_IF:
        print_if(printer, node);
        break;
    case NODE_WHILE:
        print_header(printer, "while (", node, LOOP_CONDITION);
        print_body(printer, node->child[LOOP_BODY], false);
        break;
    case NODE_DO:
        code(printer, "do");
        print_body(printer, node->child[LOOP_BODY], true);
        print_header(printer, " while (", node, LOOP_CONDITION);
        code(printer, ";");
        break;
    case NODE_SWITCH:
        print_header(printer, "switch (", node, 0);
        print_body(printer, node->child[1], true);
        break;
    case NODE_CASE:
    case NODE_LABEL:
        print_labelled(printer, node);
        break;
    case NODE_GOTO:
        printer->has_failed |= node->is_moved;
        layout_word(&printer->layout, arena_printf("goto %s;", node->text));
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
        code(printer, node->kind == NODE_BREAK ? "break;" : "continue;");
        break;
    case NODE_CODE:
        print_code(printer, node);
        break;
    case NODE_TEXT:
        code(printer, node->text);
        break;
    default:
        print_opaque_source(printer, node);
    }
}

void print_statement(Printer *printer, const Node *node)
{
    if (is_original(printer, node)) {
        layout_original(&printer->layout);
        return;
    }
    printer->has_failed |= node->is_openmp;
    bool is_text = source_is_usable(printer, node) && !declares_counter_apart(printer, node);
    if (node->kind == NODE_FOR && !is_text) {
        print_for(printer, node);
        return;
    }
    print_pragma(printer, node);
    mark(printer, node);
    if (is_text)
        print_source(printer, node);
    else
        print_structure(printer, node);
}

static void print_statement_piece(Printer *printer, const Node *piece)
{
    Layout *layout = &printer->layout;

    if (layout_in_directive(layout)) {
        print_statement(printer, piece);
    } else if (layout_awaits_body(layout)) {
        print_body(printer, piece, ends_in_if(piece));
        code(printer, "\n");
    } else {
        print_on_own_lines(printer, piece);
    }
}

void print_code(Printer *printer, const Node *code_node)
{
    if (code_node->operation == OP_COMMA) {
        print_child(printer, code_node, 0);
        return;
    }
    each_child (piece, code_node) {
        if (piece->kind == NODE_TEXT)
            code(printer, piece->text);
        else if (piece->type || piece->operation == OP_COMMA)
            print_expression(printer, piece, BINDS_POSTFIX);
        else
            print_statement_piece(printer, piece);
    }
}
