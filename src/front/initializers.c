/* initializers.c: lowering braced initializers.
 *
 * libclang shows a list as it is written, so the part that each entry initializes is found here by C's
 * rules for designators and omitted braces. */
#include "front/syntax.h"

#include <string.h>

/* One aggregate on the way from the list's object to the current part. */
typedef struct {
    const Type *type;
    long offset;
    long index; /* of the current element or field */
} Level;

typedef struct {
    const Type *type; /* NULL past the end of the object */
    long offset;
} Part;

static bool is_aggregate(const Type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;
}

static Level *innermost(GArray *levels)
{
    return &g_array_index(levels, Level, levels->len - 1);
}

static Part part_of(const Level *level)
{
    const Type *type = level->type;

    if (type->kind == TYPE_ARRAY && (type->length < 0 || level->index < type->length))
        return (Part){type->element, level->offset + level->index * type->element->size};
    if (type->kind == TYPE_RECORD && level->index < type->record->fields->len) {
        const Field *field = type->record->fields->pdata[level->index];
        return (Part){field->type, level->offset + field->offset};
    }
    return (Part){!is_aggregate(type) && level->index == 0 ? type : NULL, level->offset};
}

static void descend(GArray *levels, Part part)
{
    g_array_append_vals(levels, &(Level){part.type, part.offset, 0}, 1);
}

/* Moves to the next part, out of the aggregates that are full. */
static void advance(GArray *levels)
{
    for (;; g_array_set_size(levels, levels->len - 1)) {
        Level *level = innermost(levels);
        bool is_union = level->type->kind == TYPE_RECORD && level->type->record->is_union;

        level->index = is_union ? level->type->record->fields->len : level->index + 1;
        if (levels->len == 1 || part_of(level).type)
            return;
    }
}

static bool designate_field(Reader *reader, GArray *levels, const Syntax *designator, GString *text)
{
    const Field *target = types_field(reader, clang_getCursorReferenced(designator->cursor));
    GPtrArray *path = types_path(innermost(levels)->type, target);

    each (const Field, field, path) {
        guint index = 0;

        if (field_index > 0)
            descend(levels, part_of(innermost(levels)));
        g_ptr_array_find(innermost(levels)->type->record->fields, field, &index);
        innermost(levels)->index = index;
    }
    if (path->len && target->name)
        g_string_append_printf(text, ".%s", target->name);
    return path->len > 0;
}

/* libclang shows `[a ... b]` just as it shows `[a][b]`. */
typedef enum { PAIR_UNKNOWN, PAIR_NESTED, PAIR_RANGE } Pair;

static Pair pair_after(const Syntax *low, const Syntax *high, const Type *element)
{
    if (!syntax_is_expression(high))
        return PAIR_NESTED;
    if (element->kind != TYPE_ARRAY)
        return PAIR_RANGE;
    if (!place_is_users(low->place) || low->range.end > high->range.begin)
        return PAIR_UNKNOWN;

    GArray *tokens = low->place.source->tokens;
    const char *next = tokens_text(tokens, ranges_search(tokens, low->range.end));
    return *next == ']' ? PAIR_NESTED : strcmp(next, "...") == 0 ? PAIR_RANGE : PAIR_UNKNOWN;
}

/* Follows the designators, which are all the children but the last. False if they cannot be read. */
static bool designate(Reader *reader, GArray *levels, const Syntax *entry, GString *text)
{
    g_array_set_size(levels, 1);
    for (int index = 0; index < entry->count - 1; index++) {
        const Syntax *designator = entry->child[index];
        Part outer = part_of(innermost(levels));

        if (index > 0 && !outer.type)
            return false;
        if (index > 0)
            descend(levels, outer);
        if (designator->kind == CXCursor_MemberRef) {
            if (!designate_field(reader, levels, designator, text))
                return false;
            continue;
        }

        Level *level = innermost(levels);
        if (level->type->kind != TYPE_ARRAY || !cursor_fold(designator->cursor, &level->index))
            return false;
        g_string_append_printf(text, "[%ld", level->index);

        Pair pair = index + 2 < entry->count
                        ? pair_after(designator, entry->child[index + 1], level->type->element)
                        : PAIR_NESTED;
        if (pair == PAIR_UNKNOWN ||
            (pair == PAIR_RANGE && !cursor_fold(entry->child[++index]->cursor, &level->index)))
            return false;
        if (pair == PAIR_RANGE)
            g_string_append_printf(text, " ... %ld", level->index);
        g_string_append_c(text, ']');
    }
    return true;
}

static bool is_designated(const Syntax *entry)
{
    return entry->kind == CXCursor_UnexposedExpr && entry->count > 1 &&
           clang_getCursorType(entry->cursor).kind == CXType_Void;
}

/* Whether `value` initializes all of an aggregate, rather than its first part. */
static bool fills(const Node *value, const Type *type)
{
    if (type->kind == TYPE_ARRAY)
        return value->type->kind == TYPE_ARRAY && type->element->kind == TYPE_INTEGER;
    return type_equal(value->type, type);
}

/* Enters the aggregates whose braces are omitted. Returns the part that `value` initializes. */
static Part find_part(GArray *levels, const Node *value)
{
    const Level *whole = &g_array_index(levels, Level, 0);

    if (levels->len == 1 && whole->index == 0 && whole->type->kind == TYPE_ARRAY && fills(value, whole->type))
        return (Part){whole->type, whole->offset};

    Part part = part_of(innermost(levels));
    while (part.type && is_aggregate(part.type) && !fills(value, part.type)) {
        descend(levels, part);
        part = part_of(innermost(levels));
    }
    return part;
}

/* `is_lost` tells whether the current part is unknown, as it is after an entry that fits none. */
static Node *lower_entry(Reader *reader, const Syntax *syntax, GArray *levels, bool *is_lost)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const Syntax *written = is_designated(syntax) ? syntax_last(syntax) : syntax;

    if (written != syntax && !designate(reader, levels, syntax, text))
        return NULL;

    bool is_range = strstr(text->str, "...") != NULL;
    Part part = part_of(innermost(levels));
    Node *value = NULL;
    if (written->kind == CXCursor_InitListExpr) {
        value = lower_list(reader, written, part.type ? part.type : types_of(reader, written->cursor));
    } else {
        value = lower_expression(reader, written);
        part = find_part(levels, value);
        if (part.type && type_is_scalar(part.type) && !*is_lost)
            value = lower_conversion(value, part.type);
    }
    *is_lost |= !part.type || part.type->kind == TYPE_OTHER;
    advance(levels);

    Node *entry = ir_node(NODE_ENTRY, value->type, 1, value);
    entry->value = *is_lost || is_range ? -1 : part.offset;
    entry->text = text->len ? arena_printf("%s", text->str) : NULL;
    return syntax_stamp_part(syntax, entry);
}

Node *lower_list(Reader *reader, const Syntax *syntax, const Type *type)
{
    g_autoptr(GArray) levels = g_array_new(false, false, sizeof(Level));
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    bool is_lost = false;

    descend(levels, (Part){type, 0});
    for (int index = 0; index < syntax->count; index++) {
        Node *entry = lower_entry(reader, syntax->child[index], levels, &is_lost);

        if (entry)
            g_ptr_array_add(entries, entry);
        else
            reader_fail(reader, syntax->child[index]->place, "cannot tell what these designators select");
    }
    return syntax_stamp(syntax, ir_node_of_list(NODE_LIST, type, entries));
}
