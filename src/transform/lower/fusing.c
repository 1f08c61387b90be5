/* With contraction on, a compiler may fuse a multiplication and an addition in one version of a loop and not
 * in another. No result may depend on the number of threads or the machine's load. So either those do not
 * choose the version, or no version fuses. */
#include "transform/lower/lowering.h"

static bool is_product(const Node *node)
{
    const Type *type = node->operation == OP_MULTIPLY ? node->child[node->count - 1]->type : NULL;

    return type && type->kind == TYPE_FLOAT && type->size <= type_double.size;
}

static bool multiplies_floats(const Node *node, const void *visited)
{
    const Function *callee = node->kind == NODE_FUNCTION ? node->function : NULL;

    if (callee && callee->body && g_hash_table_add((GHashTable *)visited, (void *)callee))
        return ir_find(callee->body, multiplies_floats, visited);
    return is_product(node);
}

bool fusing_may_differ(const Nest *nest)
{
    return nest->program->unit->dialect.may_contract &&
           ir_find(nest->source, multiplies_floats, arena_table());
}

static Node *round_products(Node *node, void *data)
{
    if (!is_product(node) || (node->kind == NODE_ASSIGN && ir_has_effects(node->child[0])))
        return NULL;

    Node *left = ir_rewrite(node->child[0], round_products, data),
         *right = ir_rewrite(node->child[1], round_products, data);
    const Type *type = type_unqualified(right->type);
    Node *product = ir_code(type, "heddle_rounded_%s(%a)", type->name,
                            ir_binary(OP_MULTIPLY, ir_convert(type, left), right));
    return node->kind == NODE_ASSIGN ? ir_assign(left, ir_convert(left->type, product))->child[0] : product;
}

Node *fusing_prevent(Node *code)
{
    return ir_rewrite(code, round_products, NULL);
}
