/* The test that indirect accesses of different iterations never meet: it lists their addresses, and compares.
 */
#include "transform/lower/lowering.h"

enum { CYCLES_PER_PAIR = 24 }; /* about four times what the test takes for an iteration */

static Variable *list_for(Lowering *lowering, GHashTable *lists, Node *address, GPtrArray *stores)
{
    const Loop *root = lowering->nest->root;
    Variable *list = g_hash_table_lookup(lists, address);

    if (list)
        return list;
    list = lowering_allocate(lowering, "addresses", &type_unsigned_long,
                             ir_code(&type_double, "8 * (double)%e", work_trips(root)));
    Node *place = polynomial_code(polynomial_subtract(polynomial_symbol(root->counter), root->first));
    g_ptr_array_add(stores, ir_code(NULL, "%v[%a] = (unsigned long)%e;\n", list, place, address));
    g_hash_table_insert(lists, address, list);
    return list;
}

void forms_test_distinct(Lowering *lowering)
{
    const GPtrArray *pairs = lowering->region->kernels->distinct;
    const Loop *root = lowering->nest->root;

    if (!pairs)
        return;
    long least = CYCLES_PER_PAIR * (long)pairs->len;
    if (!lowering->region->is_forced) {
        if (lowering->nest->loops->len == 1 && root->cycles < (double)least)
            lowering_fail(lowering,
                          "testing that its addresses are distinct would cost more than threads gain");
        g_ptr_array_add(lowering->tests, ir_code(&type_int, "%e >= %d * (double)%e",
                                                 work_cycles(root, lowering->nest), least, work_trips(root)));
    }
    GHashTable *lists = arena_table();
    GPtrArray *stores = arena_list(), *tests = arena_list();
    each (AddressPair, pair, pairs) {
        Variable *written = list_for(lowering, lists, pair->written, stores),
                 *other = list_for(lowering, lists, pair->other, stores);
        g_ptr_array_add(tests, ir_code(&type_int, "heddle_never_meet(%v, %d, %v, %d, %a)", written,
                                       pair->written->type->element->size, other,
                                       pair->other->type->element->size, work_trips(root)));
    }
    g_ptr_array_add(lowering->tests,
                    ir_code(&type_int, "__extension__({\n%n1;\n})",
                            ir_counted_loop(root->counter->code->variable, polynomial_code(root->first),
                                            polynomial_code(root->end), ir_block(stores))));
    g_ptr_array_extend(lowering->tests, tests, NULL, NULL);
    g_ptr_array_add(lowering->checks, "the indices of different iterations are distinct");
}
