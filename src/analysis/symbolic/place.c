/* Addresses, and the accesses made through them. */
#include "analysis/symbolic/reader.h"

static Base *object_base(Reader *reader, Variable *variable)
{
    return reader_base(reader, (Base){BASE_OBJECT, variable, .code = ir_address(ir_use(variable))});
}

void place_declare(Reader *reader, Variable *variable)
{
    for (const Type *type = variable->type; type; type = type->element)
        if (type->length_code) {
            Value length = value_exact(reader, expression_read(reader, type->length_code), type->length_code);
            value_commit(reader, &length);
            g_hash_table_insert(reader->lengths, (void *)type, (void *)length.number);
        }
    if (ir_is_register(variable) || variable->storage != STORAGE_AUTOMATIC)
        return;
    Base *base = object_base(reader, variable);
    base->home = reader->scope->loop;
    base->is_hidden = reader->callers->len > 0;
}

static const Polynomial *size_of_object(Reader *reader, Node *object)
{
    const Type *type = object->type;
    void *length = NULL;

    if (type->size >= 0 || type->kind != TYPE_ARRAY)
        return type->size >= 0 ? polynomial_constant(type->size) : NULL;

    Node *element = ir_index(object, ir_long(0));
    const Polynomial *element_size = size_of_object(reader, element);
    if (type->length >= 0)
        return polynomial_scale(element_size, type->length);
    if (g_hash_table_lookup_extended(reader->lengths, type, NULL, &length))
        return polynomial_multiply(length, element_size);
    if (!type->length_code)
        return NULL;
    /* The array keeps the length that it was declared with, whatever became of the variables since. */
    Node *whole = ir_node(NODE_SIZEOF, &type_unsigned_long, 1, object);
    Node *part = element->type->size > 0 ? ir_integer(&type_unsigned_long, element->type->size)
                                         : ir_node(NODE_SIZEOF, &type_unsigned_long, 1, element);
    Node *count = ir_convert(&type_long, ir_binary(OP_DIVIDE, whole, part));
    if (element->type->size <= 0)
        count = ir_conditional(part, count, ir_long(0));
    return polynomial_multiply(value_invariant(reader, count, "row_length", object, true).number,
                               element_size);
}

/* The same expression with its subscripts zero and the types of its variable's declaration; or NULL. */
static Node *declared_shape(const Node *node)
{
    if (node->kind == NODE_VARIABLE)
        return ir_use(node->variable);

    bool is_decay = node->kind == NODE_CAST && node->child[0]->type->kind == TYPE_ARRAY;
    bool selects = node->kind == NODE_INDEX || node->kind == NODE_DEREFERENCE;
    bool moves = (node->kind == NODE_BINARY && node->operation != OP_COMMA) || node->kind == NODE_INCREMENT;
    Node *inner = is_decay || selects || moves ? declared_shape(node->child[0]) : NULL;
    return inner && selects ? ir_index(inner, ir_long(0)) : inner;
}

static const Polynomial *element_size(Reader *reader, const Node *pointer)
{
    if (pointer->type->element->size >= 0)
        return polynomial_constant(pointer->type->element->size);
    if (pointer->type->element->kind == TYPE_VOID)
        return polynomial_constant(1);
    Node *shape = declared_shape(pointer);
    return shape ? size_of_object(reader, ir_index(shape, ir_long(0))) : NULL;
}

static Node *offset_pointer(Node *pointer, Node *count, bool is_backward)
{
    /* (a + x) + y becomes a + (x + y), which then reads as a subscript. */
    if (pointer->kind == NODE_BINARY && pointer->operation == OP_ADD && type_equal(count->type, &type_long) &&
        type_equal(pointer->child[1]->type, &type_long) && !ir_has_effects(pointer) && !ir_has_effects(count))
        return ir_binary(OP_ADD, pointer->child[0],
                         ir_binary(is_backward ? OP_SUBTRACT : OP_ADD, pointer->child[1], count));
    return ir_binary(is_backward ? OP_SUBTRACT : OP_ADD, pointer, count);
}

Value place_advance(Reader *reader, const Node *pointer_site, Value pointer, Value count, bool is_backward)
{
    /* Addresses wrap just as a 64-bit subscript does. */
    if (count.code->type->size != type_long.size)
        count = value_exact(reader, count, count.code->origin ? count.code : pointer_site);

    /* In 64 bits, the compiler can see that a subscript moves evenly. */
    if (polynomial_is_known(count.number) && count.closed) {
        value_commit(reader, &count);
        count.closed = polynomial_code(count.number);
        count.code =
            ir_has_effects(count.code) ? ir_binary(OP_COMMA, count.code, count.closed) : count.closed;
    }
    const Polynomial *bytes = polynomial_multiply(count.number, element_size(reader, pointer_site));
    Value moved = pointer;
    moved.number = (is_backward ? polynomial_subtract : polynomial_add)(pointer.number, bytes);
    if (!moved.number)
        moved.number = value_between(reader, NULL, NULL);
    moved.debts = debts_join(pointer.debts, count.debts);
    moved.code = offset_pointer(pointer.code, count.code, is_backward);
    moved.closed =
        pointer.closed && count.closed ? offset_pointer(pointer.closed, count.closed, is_backward) : NULL;
    return moved;
}

static Node *element_at(Node *pointer, const Node *site)
{
    bool is_sum = pointer->kind == NODE_BINARY && pointer->operation == OP_ADD;
    Node *element = is_sum ? ir_index(pointer->child[0], pointer->child[1])
                    : site->kind == NODE_INDEX && pointer->kind != NODE_ADDRESS
                        ? ir_index(pointer, ir_long(0))
                        : ir_copy(ir_dereference(pointer));

    element->span = site->span;
    return element;
}

static Value dereference(Value pointer, const Node *site)
{
    pointer.code = element_at(pointer.code, site);
    pointer.closed = pointer.closed ? element_at(pointer.closed, site) : NULL;
    return pointer;
}

/* C lets a subscript reach only its own array, but old code runs on from `a[0]` or a last member. */
static Value confine(Reader *reader, const Node *lvalue, Value index)
{
    const Node *pointer = lvalue->child[0], *array = pointer->kind == NODE_CAST ? pointer->child[0] : pointer;

    if (polynomial_is_known(index.number) || array->type->kind != TYPE_ARRAY || array->type->length <= 1 ||
        (array->kind == NODE_MEMBER && array->field->is_last) || array->kind == NODE_DEREFERENCE ||
        (array->kind == NODE_INDEX && array->child[1]->kind == NODE_INTEGER))
        return index;
    if (!index.may_wrap && polynomial_bound(index.number, false) && polynomial_bound(index.number, true) &&
        !polynomial_is_constant(polynomial_bound(index.number, true), NULL))
        return index;
    long high = 0;
    if (index.may_wrap || !polynomial_is_constant(polynomial_bound(index.number, true), &high) ||
        high >= array->type->length)
        high = array->type->length - 1;
    index.number = value_between(reader, polynomial_constant(0), polynomial_constant(high));
    index.may_wrap = false;
    return index;
}

static Value select_member(const Node *lvalue, Value record)
{
    Node *code = ir_with_child(reader_copy(lvalue), 0, record.code);

    record.closed = record.closed ? ir_with_child(code, 0, record.closed) : NULL;
    record.code = code;
    record.number = polynomial_shift(record.number, lvalue->field->offset);
    return record;
}

static Value read_lvalue(Reader *reader, const Node *lvalue, bool is_accessed)
{
    Value place = {.code = reader_copy(lvalue), .number = polynomial_constant(0)};

    switch (lvalue->kind) {
    case NODE_VARIABLE:
        place.base = object_base(reader, lvalue->variable);
        place.closed = lvalue->variable->is_irregular ? NULL : place.code;
        if (lvalue->variable->storage == STORAGE_THREAD)
            reader_hazard(reader, EFFECT_THREAD, lvalue, "each thread has its own copy of a variable");
        if (lvalue->variable->is_irregular)
            reader_hazard(reader, EFFECT_UNKNOWN, lvalue,
                          "a variable has an attribute that heddle does not model");
        /* Its address differs from one iteration to the next. */
        if (place.base->home || place.base->is_hidden)
            place.closed = NULL;
        return place;
    case NODE_DEREFERENCE:
        return dereference(expression_read(reader, lvalue->child[0]), lvalue);
    case NODE_INDEX: {
        Value pointer = expression_read(reader, lvalue->child[0]);
        Value index = expression_read(reader, lvalue->child[1]);
        if (is_accessed)
            index = confine(reader, lvalue, index);
        return dereference(place_advance(reader, lvalue->child[0], pointer, index, false), lvalue);
    }
    case NODE_MEMBER:
        return select_member(lvalue, read_lvalue(reader, lvalue->child[0], true));
    case NODE_COMPOUND:
        place.code->child[0] = expression_read(reader, lvalue->child[0]).code;
        place_declare(reader, lvalue->variable);
        place.base = object_base(reader, lvalue->variable);
        place_access(reader, lvalue, &place, true);
        return place;
    default: /* a string, or the record that a call returns */
        if (lvalue->kind != NODE_STRING)
            place.code = expression_read(reader, lvalue).code;
        place.base = arena_copy(&((Base){BASE_UNKNOWN, .code = place.code, .is_hidden = true}));
        return place;
    }
}

Value place_read(Reader *reader, const Node *lvalue)
{
    if (lvalue->kind != NODE_ADDRESS)
        return read_lvalue(reader, lvalue, true);

    Value place = read_lvalue(reader, lvalue->child[0], false);
    place.code = ir_address(place.code);
    place.closed = place.closed ? ir_address(place.closed) : NULL;
    return place;
}

Access *place_access(Reader *reader, const Node *site, const Value *place, bool is_write)
{
    bool is_bit_field = site->kind == NODE_MEMBER && site->field->is_bit_field;
    long size = is_bit_field ? site->field->size : ir_is_lvalue(site) ? site->type->size : -1;
    Access *access = arena_new(Access);

    *access = (Access){site,
                       reader->callers->len ? NULL : place->code,
                       place->base,
                       place->row,
                       .scope = reader->scope,
                       .order = (int)reader->nest->accesses->len,
                       .is_write = is_write,
                       .closed = place->closed,
                       .plane = place->plane};
    if (size > 0 && place->number) {
        access->offset = place->number;
        access->size = polynomial_constant(size);
        access->is_certain = !is_bit_field;
    }
    reader_charge(reader, 0.5);
    if (ir_is_lvalue(site) && type_has_volatile_part(site->type))
        reader_hazard(reader, EFFECT_ORDERED, site, "volatile and atomic accesses keep their order");
    if (!place->base->is_hidden && !reader->trials) {
        value_commit(reader, place);
        g_ptr_array_add(reader->nest->accesses, access);
    }
    return access;
}

static const char *name_hint(const Node *lvalue)
{
    if (lvalue->kind == NODE_VARIABLE)
        return lvalue->variable->name;
    const char *outer = lvalue->count ? name_hint(lvalue->child[0]) : "value";
    return lvalue->kind == NODE_MEMBER && lvalue->field->name
               ? arena_printf("%s_%s", outer, lvalue->field->name)
               : outer;
}

static Value load_invariant(Reader *reader, const Node *lvalue, const Value *place, Access *access)
{
    Invariant *invariant = NULL;

    each (Invariant, known, reader->nest->invariants)
        if (known->source == place->base && polynomial_equal(known->source_offset, place->number) &&
            type_equal(known->variable->type, lvalue->type))
            invariant = known;
    if (!invariant) {
        const Variable *object = place->base->variable;
        const char *hint = name_hint(place->closed);
        long offset = 0;
        invariant = invariant_new(reader, place->closed,
                                  place->closed->kind == NODE_MEMBER ? hint : arena_printf("%s_value", hint));
        invariant->source = place->base;
        invariant->source_offset = place->number;
        invariant->is_safe = place->base->kind == BASE_OBJECT &&
                             polynomial_is_constant(place->number, &offset) && offset >= 0 &&
                             offset + lvalue->type->size <= object->type->size;
    }
    invariant_use(reader, invariant, lvalue);
    access->invariant = invariant;
    if (invariant->base)
        invariant->base->is_named_by_callee |= reader->callers->len > 0;

    Value value = value_of_invariant(invariant);
    value.debts = place->debts;
    if (ir_has_effects(place->code))
        value.code = place->code;
    return value;
}

Value place_load(Reader *reader, const Node *lvalue, Value place)
{
    Access *access = place_access(reader, lvalue, &place, false);
    const Type *type = lvalue->type;
    bool is_plain = place.base->kind == BASE_OBJECT || place.base->kind == BASE_POINTER;

    bool is_table_row = place.base->kind == BASE_ROWS && !place.plane && type->kind == TYPE_POINTER;

    if (!(is_plain || is_table_row) || !place.closed || !access->is_certain || type->is_volatile ||
        type->size > type_long.size || (type->kind != TYPE_INTEGER && type->kind != TYPE_POINTER) ||
        type_has_variable_size(type) || reader_distrusts(reader, lvalue) || ir_is_foreign(place.closed))
        return value_unknown(reader, place.code);

    const Polynomial *row = polynomial_divide_exactly(place.number, type->size);
    if (type->kind == TYPE_POINTER && place.closed->kind == NODE_INDEX && polynomial_is_affine(row) &&
        (is_table_row || ir_strip_casts(place.closed->child[0])->kind == NODE_VARIABLE)) {
        Base *rows = reader_base(reader, (Base){BASE_ROWS, .code = place.closed, .table = place.base});
        access->rows = rows;
        return (Value){place.code, place.closed, polynomial_constant(0), rows,
                       row,        place.row,    .debts = place.debts};
    }
    return is_plain && polynomial_is_invariant(place.number) ? load_invariant(reader, lvalue, &place, access)
                                                             : value_unknown(reader, place.code);
}
