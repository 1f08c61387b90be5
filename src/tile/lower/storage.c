/* storage.c: objects, their addresses, and copying them. */
#include "tile/lower/lowerer.h"

#include "ir/walk.h"

enum { LARGEST_PIECEWISE = 192, LARGEST_FRAME = 1 << 28 };

TileType lowerer_type(Lowerer *lowerer, const Node *site, const Type *type)
{
    if (type->kind == TYPE_INTEGER && type->size <= 8)
        return type->is_bool ? TILE_BOOL
                             : (TileType)(2 * (3 - __builtin_ctzl((gulong)type->size)) + !type->is_signed);
    if (type->kind == TYPE_FLOAT && (type->size == sizeof(float) || type->size == sizeof(double)))
        return type->size == sizeof(float) ? TILE_F32 : TILE_F64;
    if (type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT || type->kind == TYPE_OTHER)
        lowerer_refuse(lowerer, site,
                       arena_printf("a value of type %s", type->name ? type->name : "unknown"));
    return TILE_U64;
}

/* At the top of the loop, since a jump may pass the declaration. */
Item *lowerer_frame(Lowerer *lowerer, long bytes)
{
    Code *code = lowerer->code;
    Sequence *open = code->open;

    while (code->open->owner && code->open->owner->operation != ITEM_LOOP)
        code->open = code->open->parent;
    Item *frame = code_emit(code, &(Item){ITEM_FRAME, TILE_U64, .value = bytes}, NULL);
    code->open = open;
    return frame;
}

Item *lowerer_symbol(Lowerer *lowerer, const Node *node)
{
    GPtrArray *symbols = lowerer->routine->symbols;
    const Variable *variable = node->variable;

    if (variable && variable->owner &&
        (variable->storage == STORAGE_THREAD ||
         !g_str_equal(variable->span.file, lowerer->program.unit->path)))
        return lowerer_refuse(lowerer, node, "a static local variable that is thread-local or in a header");
    each (const Node, known, symbols)
        if (known->variable == variable && known->function == node->function &&
            (node->kind != NODE_STRING || g_str_equal(known->text, node->text)))
            return code_leaf(lowerer->code, ITEM_SYMBOL, TILE_U64, known_index);
    g_ptr_array_add(symbols, (void *)node);
    return code_leaf(lowerer->code, ITEM_SYMBOL, TILE_U64, symbols->len - 1);
}

static Item *emit_access(Lowerer *lowerer, Spot spot, TileType type, Item *value)
{
    bool is_own = !spot.site || (spot.site->kind == NODE_VARIABLE && ir_is_register(spot.site->variable));
    Trace trace = {
        .accessor = accessor_of_lvalue(&lowerer->program, lowerer->cycle, is_own ? NULL : spot.site, value)};
    Item model = {value ? TILE_STORE : TILE_LOAD, type, .trace = &trace, .count = value ? 3 : 2};

    model.is_pointer = !value && !is_own && spot.site->type->kind == TYPE_POINTER;
    return code_emit(lowerer->code, &model,
                     (Item *[]){code_constant(lowerer->code, TILE_BOOL, 1), spot.address, value});
}

Item *lowerer_load(Lowerer *lowerer, Spot spot, TileType type)
{
    return emit_access(lowerer, spot, type, NULL);
}

void lowerer_store(Lowerer *lowerer, Spot spot, TileType type, Item *value)
{
    emit_access(lowerer, spot, type, value);
}

static Spot moved(Lowerer *lowerer, Spot spot, Item *bytes)
{
    if (spot.address)
        spot.address = code_apply(lowerer->code, TILE_ADD, TILE_U64, spot.address, bytes);
    return spot;
}

static Spot shifted(Lowerer *lowerer, Spot spot, long bytes)
{
    return moved(lowerer, spot, code_constant(lowerer->code, TILE_I64, bytes));
}

static void copy_scalar(Lowerer *lowerer, Spot to, Spot from, TileType type)
{
    lowerer_store(lowerer, to, type,
                  from.address ? lowerer_load(lowerer, from, type) : code_constant(lowerer->code, type, 0));
}

static void copy_bytes(Lowerer *lowerer, Spot to, Spot from, long bytes)
{
    Code *code = lowerer->code;
    long done = 0;

    if (bytes > LARGEST_PIECEWISE) {
        Cycle *outer = lowerer->cycle;
        Item *loop = code_open(code, ITEM_LOOP, NULL);
        Item *offset = code_carry(code, loop, TILE_I64, code_constant(code, TILE_I64, 0));

        done = bytes / 8 * 8;
        loop->cycle = lowerer->cycle = lowerer_cycle(lowerer, NULL);
        copy_scalar(lowerer, moved(lowerer, to, offset), moved(lowerer, from, offset), TILE_I64);
        offset->operand[1] = code_long(code, TILE_ADD, offset, 8);
        loop->operand[0] =
            code_apply(code, TILE_LESS, TILE_BOOL, offset->operand[1], code_constant(code, TILE_I64, done));
        code_close(code, loop);
        lowerer->cycle = outer;
    }
    for (TileType type = TILE_I64; type <= TILE_I8; type += 2)
        for (; bytes - done >= tile_bytes(type); done += tile_bytes(type))
            copy_scalar(lowerer, shifted(lowerer, to, done), shifted(lowerer, from, done), type);
}

static bool has_plain_fields(const Type *type)
{
    each (const Field, field, type->record->fields)
        if (field->is_bit_field)
            return false;
    return !type->record->is_union;
}

/* Member by member, so that a small record can live in registers. */
void lowerer_copy(Lowerer *lowerer, Spot to, Spot from, const Type *type)
{
    if (type_is_scalar(type) && type->size <= 8 && (type->kind != TYPE_FLOAT || type->size >= 4)) {
        copy_scalar(lowerer, to, from, lowerer_type(lowerer, NULL, type));
    } else if (type->size <= LARGEST_PIECEWISE && type->kind == TYPE_ARRAY) {
        for (long index = 0, size = type->element->size; index < type->length; index++)
            lowerer_copy(lowerer, shifted(lowerer, to, index * size), shifted(lowerer, from, index * size),
                         type->element);
    } else if (type->size <= LARGEST_PIECEWISE && type->kind == TYPE_RECORD && has_plain_fields(type)) {
        each (const Field, field, type->record->fields)
            lowerer_copy(lowerer, shifted(lowerer, to, field->offset), shifted(lowerer, from, field->offset),
                         field->type);
    } else {
        copy_bytes(lowerer, to, from, type->size);
    }
}

Item *lowerer_size(Lowerer *lowerer, const Node *site, const Type *type)
{
    Code *code = lowerer->code;
    Item *frame = g_hash_table_lookup(lowerer->frames, type);

    if (type->size >= 0 || type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION)
        return code_constant(code, TILE_I64, type->size >= 0 && type->kind != TYPE_VOID ? type->size : 1);
    if (frame && frame->home->is_open)
        return lowerer_load(lowerer, (Spot){frame, NULL}, TILE_I64);
    if (type->kind == TYPE_ARRAY && type->length >= 0)
        return code_long(code, TILE_MULTIPLY, lowerer_size(lowerer, site, type->element), type->length);
    return lowerer_refuse(lowerer, site, "an array whose length is not in a variable's declaration");
}

/* Only a variable's own type knows its lengths. */
static const Type *declared_type(const Node *node)
{
    bool is_decay = node->kind == NODE_CAST && node->child[0]->type->kind == TYPE_ARRAY;
    bool moves = (node->kind == NODE_BINARY && node->operation != OP_COMMA) || node->kind == NODE_INCREMENT;

    if (node->kind == NODE_VARIABLE)
        return node->variable->type;
    if (node->kind == NODE_INDEX || node->kind == NODE_DEREFERENCE)
        return declared_type(node->child[0])->element;
    return is_decay || moves ? declared_type(node->child[0]) : node->type;
}

Item *lowerer_stride(Lowerer *lowerer, const Node *pointer)
{
    const Type *element = pointer->type->element;

    return lowerer_size(lowerer, pointer, element->size >= 0 ? element : declared_type(pointer)->element);
}

Item *lowerer_extent(Lowerer *lowerer, const Node *lvalue)
{
    return lowerer_size(lowerer, lvalue, declared_type(lvalue));
}

static void measure(Lowerer *lowerer, const Type *type)
{
    if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY)
        return;
    measure(lowerer, type->element);
    if (type->length_code) {
        Item *frame = lowerer_frame(lowerer, 8), *length = lowerer_value(lowerer, type->length_code);
        Item *size = lowerer_size(lowerer, type->length_code, type->element);

        lowerer_store(lowerer, (Spot){frame, NULL}, TILE_I64,
                      code_apply(lowerer->code, TILE_MULTIPLY, TILE_I64, length, size));
        g_hash_table_insert(lowerer->frames, (void *)type, frame);
    }
}

Spot lowerer_declare(Lowerer *lowerer, Variable *variable)
{
    Node *use = ir_use(variable);
    Item *address = NULL;

    use->span = variable->span;
    measure(lowerer, variable->type);
    if (variable->is_irregular || variable->type->size > LARGEST_FRAME)
        lowerer_refuse(lowerer, use,
                       variable->is_irregular ? "a variable with an attribute such as cleanup"
                                              : "a local variable this large");
    if (variable->type->size >= 0)
        address = lowerer_frame(lowerer, variable->type->size);
    else
        address =
            code_apply(lowerer->code, TILE_RESERVE, TILE_U64, code_constant(lowerer->code, TILE_BOOL, 1),
                       lowerer_size(lowerer, use, variable->type));
    address->is_pointer = true;
    g_hash_table_insert(lowerer->frames, variable, address);
    for (Cycle *cycle = lowerer->cycle; cycle->level && !ir_is_register(variable); cycle = cycle->parent)
        g_ptr_array_add(cycle->locals, (void *)points_to_lvalue(lowerer->program.points_to, use));
    return (Spot){address, use};
}

static bool is_in_bit_field(const Type *type, long offset)
{
    if (type->kind == TYPE_RECORD)
        each (const Field, field, type->record->fields)
            if (offset >= field->offset && offset < field->offset + field->size &&
                (field->is_bit_field || is_in_bit_field(field->type, offset - field->offset)))
                return true;
    return type->kind == TYPE_ARRAY && type->element->size > 0 &&
           is_in_bit_field(type->element, offset % type->element->size);
}

static void initialize_from_list(Lowerer *lowerer, Spot spot, const Node *list)
{
    long covered = 0;

    each_child (entry, list)
        covered += !entry->text && type_is_scalar(entry->type) && !ir_find_kind(entry, NODE_LIST)
                       ? entry->type->size
                       : -G_MAXINT;
    if (covered != list->type->size)
        lowerer_copy(lowerer, spot, (Spot){0}, list->type);
    each_child (entry, list) {
        const Node *value = entry->child[0];
        const Type *type = value->type;

        if (entry->value < 0 || (type_is_scalar(type) && is_in_bit_field(list->type, entry->value)))
            lowerer_refuse(lowerer, entry, "an initializer with a range of elements or for bit-fields");
        else if (type->size > 0 && entry->value + type->size > list->type->size)
            lowerer_refuse(lowerer, entry, "an initializer that is larger than its object");
        else
            lowerer_initialize(lowerer, shifted(lowerer, spot, entry->value), type, value);
    }
}

/* The literal is padded with zeros, so that the whole array can be copied from it. */
static void initialize_from_string(Lowerer *lowerer, Spot spot, const Type *type, const Node *value)
{
    if (value->kind != NODE_STRING) {
        lowerer_refuse(lowerer, value, "this initializer");
        return;
    }
    Node *padded = ir_copy(value);
    GString *text = g_string_new(value->text);

    g_string_append(text, " \"");
    for (long index = 0; index < type->length; index++)
        g_string_append(text, "\\0");
    g_string_append(text, "\"");
    padded->text = arena_adopt(g_string_free(text, false), g_free);
    lowerer_copy(lowerer, spot, (Spot){lowerer_symbol(lowerer, padded), NULL}, type);
}

void lowerer_initialize(Lowerer *lowerer, Spot spot, const Type *type, const Node *value)
{
    if (value->kind == NODE_LIST) {
        initialize_from_list(lowerer, spot, value);
    } else if (type->kind == TYPE_ARRAY) {
        initialize_from_string(lowerer, spot, type, value);
    } else if (type->kind == TYPE_RECORD) {
        lowerer_copy(lowerer, spot, lowerer_spot(lowerer, value), type);
    } else {
        lowerer_store(lowerer, spot, lowerer_type(lowerer, value, type),
                      lowerer_convert(lowerer, value, lowerer_value(lowerer, value), value->type, type));
    }
}

static Item *variable_address(Lowerer *lowerer, const Node *use)
{
    Item *address = g_hash_table_lookup(lowerer->frames, use->variable);

    if (use->variable->storage != STORAGE_AUTOMATIC)
        return lowerer_symbol(lowerer, use);
    return address && address->home->is_open
               ? address
               : lowerer_refuse(lowerer, use, "a jump past this variable's declaration");
}

Spot lowerer_spot(Lowerer *lowerer, const Node *lvalue)
{
    Code *code = lowerer->code;
    Spot spot = {NULL, lvalue};

    switch (lvalue->kind) {
    case NODE_VARIABLE:
        return (Spot){variable_address(lowerer, lvalue), lvalue};
    case NODE_STRING:
        return (Spot){lowerer_symbol(lowerer, lvalue), lvalue};
    case NODE_DEREFERENCE:
        return (Spot){lowerer_value(lowerer, lvalue->child[0]), lvalue};
    case NODE_INDEX: {
        spot.address = lowerer_value(lowerer, lvalue->child[0]);
        Item *index = lowerer_value(lowerer, lvalue->child[1]);
        return moved(
            lowerer, spot,
            code_apply(code, TILE_MULTIPLY, TILE_I64, index, lowerer_stride(lowerer, lvalue->child[0])));
    }
    case NODE_MEMBER:
        if (lvalue->field->is_bit_field)
            lowerer_refuse(lowerer, lvalue, "a bit-field");
        spot = shifted(lowerer, lowerer_spot(lowerer, lvalue->child[0]), lvalue->field->offset);
        return (Spot){spot.address, spot.site ? lvalue : NULL};
    case NODE_COMPOUND:
        spot = lowerer_declare(lowerer, lvalue->variable);
        lowerer_initialize(lowerer, spot, lvalue->type, lvalue->child[0]);
        return spot;
    default:
        return (Spot){lowerer_value(lowerer, lvalue), NULL};
    }
}
