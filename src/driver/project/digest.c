/* One walk both writes and reads, so the two cannot disagree. An object is spelled out where it is first met,
 * and is a number from then on. */
#include "driver/project/digest.h"

#include "ir/print_scan.h"

#include <string.h>

enum { HASH_DIGITS = 24 };
enum { REFERENCE_NULL, REFERENCE_NEW, REFERENCE_FIRST };

struct Layouts {
    GHashTable *types;      /* a Type of each signature */
    GHashTable *signatures; /* by Record */
};

typedef struct {
    GByteArray *output; /* NULL while reading */
    const guint8 *input;
    GHashTable *numbers; /* of the objects written */
    GPtrArray *objects;  /* that have been read */
} Stream;

typedef struct {
    Stream meaning, places;
    Layouts *layouts;
    Foreign *foreign; /* NULL while writing */
    const char *folder;
    GHashTable *paths; /* as they are read, to what they become */
    guint32 size;
} Codec;

static unsigned long pass_number(Stream *stream, unsigned long number)
{
    if (stream->output) {
        unsigned long rest = number;
        do
            g_byte_array_append(stream->output, &(guint8){(rest & 0x7F) | (rest > 0x7F) << 7}, 1);
        while (rest >>= 7);
        return number;
    }
    number = 0;
    for (int shift = 0, has_more = 1; has_more; shift += 7) {
        number |= (unsigned long)(*stream->input & 0x7F) << shift;
        has_more = *stream->input++ >> 7;
    }
    return number;
}

#define PASS(codec, member)                                                                                  \
    ((member) = (__typeof__(member))pass_number(&(codec)->meaning, (unsigned long)(member)))

static void pass_flags(Codec *codec, bool *const *flags)
{
    unsigned long bits = 0;

    for (int index = 0; flags[index]; index++)
        bits |= (unsigned long)*flags[index] << index;
    bits = pass_number(&codec->meaning, bits);
    for (int index = 0; codec->foreign && flags[index]; index++)
        *flags[index] = bits >> index & 1;
}

#define PASS_FLAGS(codec, ...) pass_flags(codec, (bool *[]){__VA_ARGS__, NULL})

static void enter(Stream *stream, const void *object)
{
    if (stream->output)
        g_hash_table_insert(stream->numbers, (void *)object,
                            GUINT_TO_POINTER(REFERENCE_FIRST + g_hash_table_size(stream->numbers)));
    else
        g_ptr_array_add(stream->objects, (void *)object);
}

/* Returns whether the object is new; the caller then has to enter it, and to pass its contents. */
static bool pass_reference(Stream *stream, const void **object)
{
    unsigned long number = REFERENCE_NULL;

    if (stream->output && *object)
        number = MAX(GPOINTER_TO_UINT(g_hash_table_lookup(stream->numbers, *object)), REFERENCE_NEW);
    number = pass_number(stream, number);
    if (!stream->output)
        *object = number < REFERENCE_FIRST ? NULL : stream->objects->pdata[number - REFERENCE_FIRST];
    return number == REFERENCE_NEW;
}

/* Where the contents of a new object are passed: in itself when reading, else in a copy, since the unit
 * must not change. NULL if the object is not new. */
static void *open_object(Codec *codec, const void **object, void *copy, size_t size)
{
    if (!pass_reference(&codec->meaning, object))
        return NULL;
    if (codec->foreign)
        *object = arena_allocate(size);
    g_assert(*object);
    enter(&codec->meaning, *object);
    return codec->foreign ? (void *)*object : memcpy(copy, *object, size);
}

static const char *pass_text(Stream *stream, const char *text)
{
    const void *known = g_intern_string(text);

    if (!pass_reference(stream, &known))
        return known;
    if (stream->output) {
        g_byte_array_append(stream->output, known, strlen(known) + 1);
    } else {
        known = g_intern_string((const char *)stream->input);
        stream->input += strlen(known) + 1;
    }
    enter(stream, known);
    return known;
}

static Span pass_span(Codec *codec, Span span)
{
    const char *file = pass_text(&codec->places, span.file);
    unsigned line = pass_number(&codec->places, span.line), column = pass_number(&codec->places, span.column);

    if (file && !g_hash_table_contains(codec->paths, file))
        g_hash_table_insert(codec->paths, (void *)file,
                            codec->folder ? arena_adopt(g_canonicalize_filename(file, codec->folder), g_free)
                                          : (void *)file);
    return (Span){.file = g_hash_table_lookup(codec->paths, file), .line = line, .column = column};
}

static const char *signature_of(Layouts *layouts, const Type *type);

/* A name ends the description behind a pointer, where records can form cycles. */
static void describe(Layouts *layouts, GString *text, const Type *type)
{
    for (bool is_pointed_to = false; type; type = type->element) {
        g_string_append_printf(text, "%d%d%d %s ", type->kind, type->is_volatile, type->may_alias,
                               type->name ? type->name : "");
        if (type->kind != TYPE_RECORD)
            g_string_append_printf(text, "%ld ", type->size);
        else if (!is_pointed_to)
            g_string_append(text, signature_of(layouts, type));
        is_pointed_to |= type->kind == TYPE_POINTER || type->kind == TYPE_FUNCTION;
    }
}

static const char *signature_of(Layouts *layouts, const Type *type)
{
    char *signature = g_hash_table_lookup(layouts->signatures, type->record);
    if (signature)
        return signature;

    g_autoptr(GString) text = g_string_new(type->name);
    g_string_append_printf(text, " %ld %d", type->size, type->record->is_union);
    each (const Field, field, type->record->fields) {
        g_string_append_printf(text, ";%s %ld %ld %d ", field->name ? field->name : "", field->offset,
                               field->size, field->is_bit_field);
        describe(layouts, text, field->type);
    }
    signature = arena_adopt(g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1), g_free);
    g_hash_table_insert(layouts->signatures, (void *)type->record, signature);
    return signature;
}

static const Type *pass_type(Codec *codec, const Type *type);
static Node *pass_node(Codec *codec, const Node *node);
static Function *pass_function(Codec *codec, const Function *function);

static void pass_field(Codec *codec, Field *field)
{
    field->name = pass_text(&codec->meaning, field->name);
    field->type = pass_type(codec, field->type);
    PASS(codec, field->offset);
    PASS(codec, field->size);
    PASS_FLAGS(codec, &field->is_bit_field, &field->is_last);
}

/* A record that is known already keeps its own fields; what the stream says of them is only skipped. */
static void pass_record(Codec *codec, const Type *identity, Type *type)
{
    const char *signature =
        pass_text(&codec->meaning, codec->foreign ? NULL : signature_of(codec->layouts, type));
    const Type *known = g_hash_table_lookup(codec->layouts->types, signature);
    const void *seen = type->record;

    if (!known)
        g_hash_table_insert(codec->layouts->types, (void *)signature, (void *)identity);
    type->declared = known ? known->declared : G_MAXUINT;
    if (!pass_reference(&codec->meaning, &seen)) {
        type->record = seen;
        return;
    }

    bool is_made = codec->foreign && !known;
    guint count = pass_number(&codec->meaning, codec->foreign ? 0 : type->record->fields->len);
    bool is_union = pass_number(&codec->meaning, !codec->foreign && type->record->is_union);
    if (codec->foreign)
        type->record = known ? known->record : arena_copy(&((Record){arena_list(), is_union}));
    while (is_made && type->record->fields->len < count)
        g_ptr_array_add(type->record->fields, arena_copy(&((Field){.is_foreign = true})));
    enter(&codec->meaning, type->record);
    each (Field, field, type->record->fields)
        enter(&codec->meaning, field);
    each (Field, field, type->record->fields) {
        Field copy = *field;
        pass_field(codec, is_made ? field : &copy);
    }
}

static const Type *pass_type(Codec *codec, const Type *type)
{
    const void *identity = type;
    Type copy, *open = open_object(codec, &identity, &copy, sizeof copy);

    if (!open)
        return identity;
    PASS(codec, open->kind);
    PASS(codec, open->size);
    PASS(codec, open->length);
    PASS_FLAGS(codec, &open->is_signed, &open->is_bool, &open->is_const, &open->is_restrict,
               &open->is_volatile, &open->may_alias);
    open->name = pass_text(&codec->meaning, open->name);
    open->element = pass_type(codec, open->element);
    open->length_code = pass_node(codec, open->length_code);
    if (open->kind == TYPE_RECORD)
        pass_record(codec, identity, open);
    return identity;
}

static Variable *pass_variable(Codec *codec, const Variable *variable)
{
    const void *identity = variable;
    Variable copy, *open = open_object(codec, &identity, &copy, sizeof copy);

    if (!open)
        return (Variable *)identity;
    PASS(codec, open->storage);
    PASS_FLAGS(codec, &open->is_parameter, &open->is_external, &open->is_defined, &open->is_address_taken,
               &open->is_register, &open->is_irregular);
    open->name = pass_text(&codec->meaning, open->name);
    open->span = pass_span(codec, open->span);
    open->type = pass_type(codec, open->type);
    open->owner = pass_function(codec, open->owner);
    open->initializer = pass_node(codec, open->initializer);
    open->declared = G_MAXUINT;
    open->is_foreign = open->storage != STORAGE_AUTOMATIC;
    if (codec->foreign)
        g_ptr_array_add(codec->foreign->variables, open);
    return (Variable *)identity;
}

static GPtrArray *pass_variables(Codec *codec, GPtrArray *variables)
{
    guint count = pass_number(&codec->meaning, variables ? variables->len : 0);
    GPtrArray *passed = variables ? variables : arena_list();

    g_ptr_array_set_size(passed, (int)count);
    for (guint index = 0; index < count; index++)
        passed->pdata[index] = pass_variable(codec, passed->pdata[index]);
    return passed;
}

static Function *pass_function(Codec *codec, const Function *function)
{
    const void *identity = function;
    Function copy, *open = open_object(codec, &identity, &copy, sizeof copy);

    if (!open)
        return (Function *)identity;
    PASS_FLAGS(codec, &open->is_external, &open->is_address_taken, &open->is_replaceable, &open->is_library,
               &open->is_variadic, &open->is_noreturn, &open->is_const, &open->is_pure, &open->is_off,
               &open->is_irregular, &open->is_renamed);
    open->name = pass_text(&codec->meaning, open->name);
    open->span = pass_span(codec, open->span);
    open->type = pass_type(codec, open->type);
    open->parameters = pass_variables(codec, open->parameters);
    open->locals = pass_variables(codec, open->locals);
    open->body = pass_node(codec, open->body);
    open->declared = G_MAXUINT;
    open->is_foreign = true;
    return (Function *)identity;
}

static Node *pass_node(Codec *codec, const Node *node)
{
    const void *identity = node;
    Node copy, *open = open_object(codec, &identity, &copy, sizeof copy);

    if (!open)
        return (Node *)identity;
    codec->size++;
    PASS(codec, open->kind);
    PASS(codec, open->operation);
    PASS(codec, open->value);
    PASS(codec, open->count);
    PASS_FLAGS(codec, &open->is_postfix, &open->is_implicit, &open->is_off, &open->has_directive,
               &open->is_openmp);
    open->text = pass_text(&codec->meaning, open->text);
    open->symbol = pass_text(&codec->meaning, open->symbol);
    open->span = pass_span(codec, open->span);
    open->type = pass_type(codec, open->type);
    open->variable = pass_variable(codec, open->variable);
    open->function = pass_function(codec, open->function);
    if (codec->foreign) {
        open->origin = open;
        open->child = arena_allocate((size_t)open->count * sizeof(Node *));
        g_ptr_array_add(codec->foreign->nodes, open);
    }
    for (int index = 0; index < open->count; index++)
        open->child[index] = pass_node(codec, open->child[index]);

    const void *field = open->field;
    if (pass_reference(&codec->meaning, &field))
        g_error("a member's field is not in the type of its record");
    open->field = field;
    return (Node *)identity;
}

static void pass_unit(Codec *codec, Foreign *unit)
{
    Dialect *dialect = &unit->dialect;
    guint count = pass_number(&codec->meaning, unit->functions->len);

    PASS_FLAGS(codec, &dialect->strict_aliasing, &dialect->signed_wraps, &dialect->math_sets_errno);
    g_ptr_array_set_size(unit->functions, (int)count);
    for (guint index = 0; index < count; index++)
        unit->functions->pdata[index] = pass_function(codec, unit->functions->pdata[index]);
    unit->globals = pass_variables(codec, unit->globals);
}

Layouts *digest_layouts(void)
{
    return arena_copy(&((Layouts){scan_set(), arena_table()}));
}

static GBytes *finish(const Stream *stream)
{
    return arena_adopt(g_byte_array_free_to_bytes(stream->output), (GDestroyNotify)g_bytes_unref);
}

Digest digest_write(const Unit *unit, Layouts *layouts)
{
    Codec codec = {{g_byte_array_new(), .numbers = arena_table()},
                   {g_byte_array_new(), .numbers = arena_table()},
                   layouts,
                   .paths = arena_table()};

    pass_unit(&codec, &(Foreign){unit->dialect, unit->functions, .globals = unit->globals});
    return (Digest){finish(&codec.meaning), finish(&codec.places), codec.size};
}

Foreign *digest_read(const Digest *digest, const char *folder, Layouts *layouts)
{
    Foreign foreign = {.functions = arena_list(), .nodes = arena_list(), .variables = arena_list()};
    Codec codec = {{.input = g_bytes_get_data(digest->meaning, NULL), .objects = arena_list()},
                   {.input = g_bytes_get_data(digest->places, NULL), .objects = arena_list()},
                   layouts,
                   &foreign,
                   folder,
                   .paths = arena_table()};

    pass_unit(&codec, &foreign);
    return arena_copy(&foreign);
}

const char *digest_hash(const Digest *digest)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, digest->meaning);

    return arena_printf("%.*s", HASH_DIGITS, hash);
}
