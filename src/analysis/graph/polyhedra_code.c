/* isl's expressions as IR. All arithmetic is in long. */
#include <isl/ast_build.h>

#include "analysis/graph/polyhedra.h"

static Node *operand(isl_ast_expr *expression, int index)
{
    return polyhedra_expression(isl_ast_expr_op_get_arg(expression, index));
}

static Node *fold_call(const char *function, isl_ast_expr *expression)
{
    Node *value = operand(expression, 0);

    for (int index = 1; index < isl_ast_expr_op_get_n_arg(expression); index++)
        value = ir_code(&type_long, "%s(%a, %a)", function, value, operand(expression, index));
    return value;
}

static Node *operation_code(isl_ast_expr *expression)
{
    static const Operation operations[] = {
        [isl_ast_expr_op_and] = OP_AND,
        [isl_ast_expr_op_and_then] = OP_AND,
        [isl_ast_expr_op_or] = OP_OR,
        [isl_ast_expr_op_or_else] = OP_OR,
        [isl_ast_expr_op_add] = OP_ADD,
        [isl_ast_expr_op_sub] = OP_SUBTRACT,
        [isl_ast_expr_op_mul] = OP_MULTIPLY,
        [isl_ast_expr_op_div] = OP_DIVIDE,
        [isl_ast_expr_op_pdiv_q] = OP_DIVIDE,
        [isl_ast_expr_op_pdiv_r] = OP_REMAINDER,
        [isl_ast_expr_op_zdiv_r] = OP_REMAINDER,
        [isl_ast_expr_op_eq] = OP_EQUAL,
        [isl_ast_expr_op_le] = OP_LESS_EQUAL,
        [isl_ast_expr_op_lt] = OP_LESS,
        [isl_ast_expr_op_ge] = OP_GREATER_EQUAL,
        [isl_ast_expr_op_gt] = OP_GREATER,
    };
    enum isl_ast_expr_op_type type = isl_ast_expr_op_get_type(expression);

    switch (type) {
    case isl_ast_expr_op_max:
        return fold_call("heddle_max", expression);
    case isl_ast_expr_op_min:
        return fold_call("heddle_min", expression);
    case isl_ast_expr_op_fdiv_q:
        return fold_call("heddle_floor_divide", expression);
    case isl_ast_expr_op_minus:
        return ir_unary(OP_NEGATE, operand(expression, 0));
    case isl_ast_expr_op_cond:
    case isl_ast_expr_op_select:
        return ir_conditional(operand(expression, 0), operand(expression, 1), operand(expression, 2));
    default:
        g_assert((size_t)type < G_N_ELEMENTS(operations) && operations[type]);
        return ir_binary(operations[type], operand(expression, 0), operand(expression, 1));
    }
}

Node *polyhedra_expression(isl_ast_expr *expression)
{
    Node *code = ir_long(0); /* after an error */

    if (expression && isl_ast_expr_get_type(expression) == isl_ast_expr_op) {
        code = operation_code(expression);
    } else if (expression && isl_ast_expr_get_type(expression) == isl_ast_expr_id) {
        g_autoptr(isl_id) id = isl_ast_expr_id_get_id(expression);
        code = ir_convert(&type_long, ((const Symbol *)isl_id_get_user(id))->code);
    } else if (expression) {
        g_autoptr(isl_val) value = isl_ast_expr_int_get_val(expression);
        code = ir_long(isl_val_get_num_si(value));
    }
    isl_ast_expr_free(expression);
    return code;
}

static isl_ast_build *build_for(isl_set *context, isl_space *parameters)
{
    return isl_ast_build_from_context(isl_set_align_params(isl_set_copy(context), parameters));
}

Node *polyhedra_number(isl_pw_aff *value, isl_set *context)
{
    isl_ast_build *build = build_for(context, isl_pw_aff_get_domain_space(value));
    Node *code = polyhedra_expression(isl_ast_build_expr_from_pw_aff(build, isl_pw_aff_coalesce(value)));

    isl_ast_build_free(build);
    return code;
}

Node *polyhedra_condition(isl_set *set, isl_set *context)
{
    g_autoptr(isl_set) known = isl_set_intersect(polyhedra_facts(set), isl_set_copy(context));
    g_autoptr(isl_set) owned = set;

    if (isl_set_is_subset(known, set) == isl_bool_true)
        return NULL;
    isl_set *simple = isl_set_coalesce(isl_set_gist(isl_set_copy(set), isl_set_copy(known)));
    isl_ast_build *build = isl_ast_build_from_context(isl_set_universe(isl_set_get_space(simple)));
    Node *code = polyhedra_expression(isl_ast_build_expr_from_set(build, simple));
    isl_ast_build_free(build);
    return code;
}

Node *polyhedra_both(Node *first, Node *second)
{
    return first && second ? ir_binary(OP_AND, first, second) : first ? first : second;
}

Node *polyhedra_early_condition(isl_set *set)
{
    g_autoptr(isl_set) everything = polyhedra_everything();
    Node *fit = NULL;

    for (int index = 0; index < isl_set_dim(set, isl_dim_param); index++) {
        g_autoptr(isl_id) id = isl_set_get_dim_id(set, isl_dim_param, (unsigned)index);
        Node *code = ((const Symbol *)isl_id_get_user(id))->code;
        if (!code->type->is_signed && code->type->size == type_long.size)
            fit = polyhedra_both(fit, ir_code(&type_int, "heddle_fits(%a)", code));
    }
    return polyhedra_both(fit, polyhedra_condition(isl_set_copy(set), everything));
}
