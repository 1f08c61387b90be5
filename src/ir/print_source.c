/* Printing a node as the user wrote it, with the children that a rewrite changed spliced in. */
#include "ir/print_parts.h"

#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

/* A changed child, and the bytes whose place it takes. */
typedef struct {
    const Node *parent;
    int index;
    unsigned begin, end;
} Splice;

static bool has_shape_of_origin(const Node *node)
{
    const Node *origin = node->origin;

    return !node->is_moved && conversions_are_as_written(node) && node->variable == origin->variable &&
           node->function == origin->function && node->field == origin->field &&
           node->value == origin->value && node->is_postfix == origin->is_postfix &&
           node->is_implicit == origin->is_implicit && g_strcmp0(node->text, origin->text) == 0 &&
           (node->kind != NODE_CAST || node->type == origin->type);
}

static bool can_take_place(const Printer *printer, const Node *parent, int index)
{
    const Node *child = parent->child[index];
    const Node *written = parent->origin->child[index];

    if (!written->span.is_exact || child == printer->request->original)
        return false;
    if (parent->kind == NODE_BLOCK)
        return true;
    if (child->type) /* The text of `p->f` has no `*p`, and that of `i + p` has its operands swapped. */
        return parent->kind != NODE_MEMBER &&
               (parent->count != 2 || !parent->origin->child[0] || !parent->origin->child[1] ||
                parent->origin->child[0]->span.begin <= parent->origin->child[1]->span.begin);
    /* Other statements could need braces. */
    return child->kind == written->kind && (child->kind == NODE_BLOCK || child->kind == NODE_EVALUATE);
}

static bool collect_splices(const Printer *printer, const Node *node, GArray *splices)
{
    if (node->origin == node)
        return true;
    if (!has_shape_of_origin(node))
        return false;
    each_child (child, node) {
        const Node *written = node->origin->child[child_index];
        if (child == written)
            continue;
        if (child->kind == NODE_DEFINITION) {
            if (child->origin != written || !collect_splices(printer, child, splices))
                return false;
            continue;
        }
        unsigned free_from = splices->len ? g_array_index(splices, Splice, splices->len - 1).end : 0;
        if (!can_take_place(printer, node, child_index) || written->span.begin < free_from)
            return false;
        g_array_append_vals(splices, &(Splice){node, child_index, written->span.begin, written->span.end}, 1);
    }
    return true;
}

static bool macros_hold(const Printer *printer, Span span)
{
    const GPtrArray *uses = printer->request->unit->macro_uses;

    for (guint index = scan_first_macro_use(printer->request->unit, span.begin); index < uses->len; index++) {
        const MacroUse *use = uses->pdata[index];
        if (use->position >= span.end)
            break;
        if (use->defined_from > printer->begin || use->defined_until < printer->end)
            return false;
    }
    return true;
}

/* -fopenmp would wake it in a copy. */
static bool holds_dormant_directive(const Unit *unit, Span span)
{
    each (Span, dormant, unit->dormant_directives)
        if (dormant->begin < span.end && span.begin < dormant->end)
            return true;
    return false;
}

/* The IR does not show the operand of sizeof or typeof, so a rewrite may have renamed or dropped it. */
static bool may_name_lost_variable(const Printer *printer, const Node *node)
{
    static const char *const keywords[] = {"sizeof",    "typeof",      "__typeof__", "__typeof", "_Alignof",
                                           "__alignof", "__alignof__", "alignof",    "_Generic"};

    if (!printer->inner_names)
        return false;
    GHashTable *words = scan_expanded_words(printer->request->unit, node->span.begin, node->span.end);
    bool hides_operand = false;
    for (size_t index = 0; index < G_N_ELEMENTS(keywords); index++)
        hides_operand |= g_hash_table_contains(words, keywords[index]);
    if (hides_operand && node->origin == node)
        each (Node, definition, ir_collect(node, NODE_DEFINITION))
            g_hash_table_remove(words, definition->variable->name);
    return hides_operand && scan_sets_meet(words, printer->inner_names);
}

static bool has_text(const Printer *printer, const Node *node)
{
    g_autoptr(GArray) splices = g_array_new(false, false, sizeof(Splice));

    if (!node->origin || (node->kind == NODE_CAST && node->is_implicit))
        return false;
    if (printer->is_describing)
        return node->origin->span.is_exact && !node->is_moved && collect_splices(printer, node, splices);
    return node->origin->span.is_copyable && !node->is_moved && collect_splices(printer, node, splices) &&
           macros_hold(printer, node->origin->span) &&
           !holds_dormant_directive(printer->request->unit, node->origin->span);
}

bool source_is_usable(const Printer *printer, const Node *node)
{
    return !printer->request->ignores_text && has_text(printer, node) &&
           !may_name_lost_variable(printer, node);
}

bool source_is_parenthesized(const Printer *printer, const Node *node)
{
    const char *at = printer->request->unit->text + node->origin->span.begin;
    const char *end = printer->request->unit->text + node->origin->span.end;
    int depth = 0;

    if (*at != '(')
        return false;
    do {
        depth += (*at == '(') - (*at == ')');
        at = scan_token(at, end);
    } while (depth && at < end);
    return at == end;
}

/* Indentation could become part of a token after a backslash, or in a raw string. */
static bool can_reindent(const char *at, const char *end)
{
    for (; at + 1 < end; at++)
        if ((*at == '\\' && (g_ascii_isspace(at[1]))) || (*at == 'R' && at[1] == '"'))
            return false;
    return true;
}

static bool is_enclosed(const Unit *unit, const Splice *splice)
{
    Span whole = splice->parent->origin->span;

    return whole.begin < splice->begin && splice->end < whole.end && unit->text[splice->begin - 1] == '(' &&
           unit->text[splice->end] == ')';
}

static void print_splice(Printer *printer, const Splice *splice)
{
    Layout *layout = &printer->layout;
    const Node *child = splice->parent->child[splice->index];
    const char *margin = layout->margin;

    layout->margin = layout_indentation(layout);
    if (child->type && is_enclosed(printer->request->unit, splice)) {
        print_enclosed_child(printer, splice->parent, splice->index);
    } else if (child->type) {
        print_child(printer, splice->parent, splice->index);
    } else {
        if (child->kind == NODE_CODE)
            layout_end_line(layout);
        if (!layout->text->len) /* The text before it has ended, so it can have a line of its own. */
            layout->line = (PrintedLine){0};
        print_statement(printer, child);
        if (layout_in_directive(layout))
            layout_end_line(layout);
    }
    layout->margin = margin;
}

void print_source(Printer *printer, const Node *node)
{
    g_autoptr(GArray) splices = g_array_new(false, false, sizeof(Splice));
    const Unit *unit = printer->request->unit;
    Layout *layout = &printer->layout;
    Span span = node->origin->span;
    bool moves = can_reindent(unit->text + span.begin, unit->text + span.end);
    const char *from = moves ? scan_indentation(unit, span.begin) : NULL;
    const char *to = layout_indentation(layout);
    unsigned done = span.begin;

    collect_splices(printer, node, splices);
    for (guint index = 0; index < splices->len; index++) {
        const Splice *splice = &g_array_index(splices, Splice, index);
        layout_source(layout, done, splice->begin, from, to);
        /* `return(x)` may lose its parentheses. */
        if (splice->begin > done && scan_is_word(unit->text + splice->begin - 1))
            layout_word(layout, " ");
        print_splice(printer, splice);
        done = splice->end;
    }
    layout_source(layout, done, span.end, from, to);
}

bool print_opaque_source(Printer *printer, const Node *node)
{
    if (has_text(printer, node)) {
        print_source(printer, node);
        return true;
    }
    printer->has_failed = true;
    if (printer->is_describing)
        return false;
    /* Code that must not be built fails loudly. */
    layout_word(&printer->layout, node->type ? "heddle_cannot_print" : "heddle_cannot_print;");
    return true;
}
