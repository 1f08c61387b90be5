/* registers.c: a frame that is only loaded and stored at fixed offsets becomes values. */
#include "tile/optimize/optimize.h"

#include "tile/conflict.h"
#include "tile/optimize/copy.h"

/* One scalar in a frame. */
typedef struct {
    const Item *frame;
    long offset;
    TileType type;
    Item *value; /* at this point of the new code; NULL until it is stored */
    const Item *seen_in;
} Cell;

typedef struct {
    Code *old;
    GPtrArray **cells; /* by a frame's number; NULL if it must stay in memory */
} Registers;

static bool is_frame_access(const Item *item)
{
    return (item->operation == TILE_LOAD || item->operation == TILE_STORE) &&
           item->operand[1]->operation == ITEM_FRAME;
}

static Cell *cell_of(const Registers *registers, const Item *item)
{
    if (is_frame_access(item))
        each (Cell, cell, registers->cells[item->operand[1]->number])
            if (cell->offset == item->value)
                return cell;
    return NULL;
}

static bool add_cell(Registers *registers, const Item *access)
{
    enum { MOST_CELLS = 64 };
    GPtrArray *cells = registers->cells[access->operand[1]->number];
    Cell wanted = {access->operand[1], access->value, .type = access->type};

    if (!cells || cells->len > MOST_CELLS || !item_is(access->operand[0], 1) ||
        access->trace->accessor->is_ordered)
        return false;
    each (Cell, cell, cells)
        if (cell->offset < wanted.offset + tile_bytes(wanted.type) &&
            wanted.offset < cell->offset + tile_bytes(cell->type))
            return cell->offset == wanted.offset &&
                   (cell->type == wanted.type ||
                    (MAX(cell->type, wanted.type) < TILE_BOOL && cell->type / 2 == wanted.type / 2));
    Cell *cell = code_allocate(registers->old, sizeof *cell);
    *cell = wanted;
    g_ptr_array_add(cells, cell);
    return true;
}

static void find_cells(Registers *registers)
{
    g_autoptr(GPtrArray) items = code_flatten(registers->old->root);

    each (const Item, item, items)
        if (item->operation == ITEM_FRAME)
            registers->cells[item->number] = code_list(registers->old);
    each (const Item, item, items)
        for (int index = 0; index < item->count; index++)
            if (item->operand[index]->operation == ITEM_FRAME &&
                !(index == 1 && is_frame_access(item) && add_cell(registers, item)))
                registers->cells[item->operand[index]->number] = NULL;
}

static Item *value_of(Code *code, const Cell *cell)
{
    return cell->value ? cell->value : code_constant(code, TILE_I64, 0);
}

/* The cells from outside that a structure may change. */
static GPtrArray *changed_by(const Registers *registers, Item *structure)
{
    g_autoptr(GPtrArray) accesses = conflict_accesses(structure);
    GPtrArray *cells = g_ptr_array_new();

    each (const Item, access, accesses) {
        Cell *cell = access->operation == TILE_STORE ? cell_of(registers, access) : NULL;
        if (cell && cell->seen_in != structure && !item_is_within(cell->frame, structure)) {
            cell->seen_in = structure;
            g_ptr_array_add(cells, cell);
        }
    }
    return cells;
}

static void thread_through(Copier *copier, Item *old)
{
    Code *code = copier->code;
    g_autoptr(GPtrArray) cells = changed_by(copier->data, old);
    g_autofree Item **kept = g_new(Item *, cells->len + 1);
    Item *structure = copy_open(copier, old);

    each (Cell, cell, cells) {
        kept[cell_index] = value_of(code, cell);
        if (old->operation == ITEM_LOOP)
            kept[cell_index] = cell->value = code_carry(code, structure, cell->type, kept[cell_index]);
    }
    copy_sequence(copier, old->arm[0]);
    each (Cell, cell, cells) {
        Item *before = kept[cell_index];
        kept[cell_index] = value_of(code, cell);
        if (old->operation == ITEM_LOOP)
            before->operand[1] = kept[cell_index];
        cell->value = before;
    }
    if (old->arm[1]) {
        code_otherwise(code, structure);
        copy_sequence(copier, old->arm[1]);
    }
    copy_close(copier, old, structure);
    each (Cell, cell, cells)
        cell->value =
            code_result(code, structure, kept[cell_index], old->arm[1] ? value_of(code, cell) : NULL);
}

static Item *retyped(Code *code, Item *value, TileType from, TileType to)
{
    return from == to || tile_bytes(to) == 8 ? value : code_apply(code, TILE_CONVERT, to, value, NULL);
}

static bool rewrite(Copier *copier, Item *item)
{
    const Registers *registers = copier->data;
    Cell *cell = cell_of(registers, item);

    if (item_is_structure(item) &&
        (item->operation != ITEM_CHOICE || copy_value(copier, item->operand[0])->operation != ITEM_CONSTANT))
        thread_through(copier, item);
    else if (cell && item->operation == TILE_STORE)
        cell->value = retyped(copier->code, copy_value(copier, item->operand[2]), item->type, cell->type);
    else if (cell)
        copier->map[item->number] =
            retyped(copier->code, value_of(copier->code, cell), cell->type, item->type);
    else
        return item->operation == ITEM_FRAME && registers->cells[item->number];
    return true;
}

void optimize_registers(Code **code)
{
    g_autofree GPtrArray **cells = g_new0(GPtrArray *, (*code)->count);
    Registers registers = {*code, cells};

    find_cells(&registers);
    code_replace(code, copy_code(*code, FLATTEN_TRIVIAL, rewrite, &registers));
}
