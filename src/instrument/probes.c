#include "instrument/probes.h"

#include "instrument/instrument.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

enum { LONGEST_TEXT = 80, KEY_DIGITS = 16 };

Probes *probes_new(const Unit *unit)
{
    return arena_copy(&((Probes){.unit = unit,
                                 .members = scan_set(),
                                 .loops = arena_table(),
                                 .numbers = arena_table(),
                                 .labels = arena_list(),
                                 .routines = arena_list()}));
}

static void number_nodes(GHashTable *numbers, const Node *node)
{
    g_hash_table_insert(numbers, (void *)node, GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
    each_child (child, node)
        number_nodes(numbers, child);
}

const char *probes_key(Probes *probes, const Function *function, const Node *node, int argument)
{
    GHashTable *numbers = g_hash_table_lookup(probes->numbers, function);

    if (!numbers) {
        g_hash_table_insert(probes->numbers, (void *)function, numbers = arena_table());
        number_nodes(numbers, function->body);
    }

    g_autofree char *text =
        g_strdup_printf("%s %u %u %u %d", function->name, node->span.line, node->span.column,
                        GPOINTER_TO_UINT(g_hash_table_lookup(numbers, node)), argument);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
    return arena_printf("0x%.*sUL", KEY_DIGITS, hash);
}

const char *probes_quote(const char *text)
{
    g_autofree char *line = g_strdelimit(g_strdup(text), "\r\n", ' ');
    g_autofree char *escaped = g_strescape(line, NULL);
    g_autoptr(GString) literal = g_string_new(escaped);

    g_string_replace(literal, "?", "\\?", 0); /* no trigraphs */
    return arena_printf("\"%s\"", literal->str);
}

const char *probes_place(const Unit *unit, const Node *node, int argument)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;
    const char *text = node->kind == NODE_OPAQUE || !node->type ? (node->text ? node->text : "a statement")
                       : callee && argument < 0
                           ? arena_printf("%s()", callee->name)
                           : ir_describe(unit, argument < 0 ? node : node->child[argument + 1]);

    return probes_quote(arena_printf("%s:%u:%u: `%.*s`%s", node->span.file, node->span.line,
                                     node->span.column, LONGEST_TEXT, text,
                                     callee && argument >= 0 ? arena_printf(" in %s()", callee->name) : ""));
}

bool probes_wants(Probes *probes, const Node *node, int argument)
{
    return g_hash_table_contains(probes->members, probes_key(probes, probes->function, node, argument));
}

static int add_label(Probes *probes, const char *key, const char *place, const char *callee)
{
    g_ptr_array_add(probes->labels,
                    arena_printf("{%s, %s, %s}", key, place, callee ? probes_quote(callee) : "0"));
    return (int)probes->labels->len - 1;
}

int probes_add_site(Probes *probes, const Node *node, int argument)
{
    return add_label(probes, probes_key(probes, probes->function, node, argument),
                     probes_place(probes->unit, node, argument), NULL);
}

int probes_add_note(Probes *probes, const Node *node, const char *callee)
{
    return add_label(probes, "0", probes_place(probes->unit, node, -1), callee);
}

const char *probes_name(Probes *probes)
{
    return arena_printf("heddle_probe_%d", ++probes->names);
}

void probes_miss(Probes *probes, const Node *node)
{
    if (!probes->unseen && probes->sees_all)
        probes->unseen = node;
}

static bool is_kept_literal(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_COMPOUND && node->variable->is_address_taken;
}

bool probes_holds_literal(const Node *node)
{
    return ir_find(node, is_kept_literal, NULL) != NULL;
}

bool probes_is_bit_field(const Node *node)
{
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ||
        (node->kind == NODE_CAST && node->is_implicit))
        return probes_is_bit_field(node->child[0]);
    if (node->kind == NODE_BINARY && node->operation == OP_COMMA)
        return probes_is_bit_field(node->child[1]);
    return node->kind == NODE_MEMBER && node->field->is_bit_field;
}

/* Without the comma, clang would give the variable an operand's _Atomic. */
void probes_follow(Probes *probes, const Node *node, const char *name, const char *first, const char *code)
{
    if (node->type->kind == TYPE_VOID)
        wraps_add(probes->wraps, node, arena_printf("(__extension__({ %s (", first),
                  arena_printf("); %s (void)0; }))", code));
    else
        wraps_add(probes->wraps, node,
                  arena_printf("(__extension__({ %s __auto_type %s = ((void)0, ", first, name),
                  arena_printf("); %s %s; }))", code, name));
}

static void follow_address(Probes *probes, const Node *lvalue, const char *name, const char *code)
{
    wraps_add(probes->wraps, lvalue, arena_printf("(*__extension__({ __auto_type %s = &(", name),
              arena_printf("); %s %s; }))", code, name));
}

static const char *touch_code(int site, Touch touch, const char *address, long size)
{
    const char *call =
        size > type_long.size || size & (size - 1) ? "heddle_watch_range" : "heddle_watch_touch";
    const char *code = "";

    if (touch & TOUCH_READ)
        code = arena_printf("%s(%d, HEDDLE_WATCH_READ, %s, %ld);", call, site, address, size);
    if (touch & TOUCH_WRITE)
        code = arena_printf("%s %s(%d, HEDDLE_WATCH_WRITE, %s, %ld);", code, call, site, address, size);
    return code;
}

/* A bit-field has no address, so the probe goes around the named record or the pointer that leads to it. */
static void add_bit_field(Probes *probes, const Node *lvalue, Touch touch)
{
    const Node *record = lvalue->child[0];
    long offset = lvalue->field->offset;

    for (; record->kind == NODE_MEMBER && !record->field->name; record = record->child[0])
        offset += record->field->offset;

    const Node *holder = record->kind == NODE_DEREFERENCE ? record->child[0] : record;
    if (!wraps_allow(probes->wraps, holder)) {
        probes_miss(probes, lvalue);
        return;
    }
    const char *name = probes_name(probes);
    const char *code = touch_code(probes_add_site(probes, lvalue, -1), touch,
                                  arena_printf("(const char *)%s + %ld", name, offset), lvalue->field->size);
    if (holder == record)
        follow_address(probes, holder, name, code);
    else
        probes_follow(probes, holder, name, "", code);
}

static bool may_touch(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL || (ir_is_lvalue(node) && node->kind != NODE_STRING &&
                                       !(node->kind == NODE_VARIABLE && ir_is_register(node->variable)));
}

bool probes_may_touch(const Node *node)
{
    return ir_find(node, may_touch, NULL) != NULL;
}

/* An assignment writes only after its value has been worked out, whenever its target was. */
static bool add_late_write(Probes *probes, const Node *assignment, int site)
{
    const Node *target = assignment->child[0];

    if (!probes_may_touch(assignment->child[1]) || probes_holds_literal(assignment) ||
        !wraps_allow(probes->wraps, assignment))
        return false;

    const char *name = probes_name(probes), *address = probes_name(probes);
    follow_address(probes, target, name, arena_printf("%s = %s;", address, name));
    probes_follow(probes, assignment, probes_name(probes), arena_printf("const volatile void *%s;", address),
                  touch_code(site, TOUCH_WRITE, address, target->type->size));
    return true;
}

static void add_access(Probes *probes, const Node *parent, const Node *lvalue)
{
    Touch touch = address_touch(parent, lvalue);
    Address address = touch ? address_of_lvalue(lvalue) : (Address){0};
    const Variable *variable = address.is_object ? address.base->variable : NULL;
    bool is_local = variable && variable->storage == STORAGE_AUTOMATIC && !variable->is_address_taken;

    if (!touch || (address.is_object && address.base->kind != NODE_VARIABLE) ||
        (variable && ir_is_register(variable)) ||
        !((probes->sees_all && !is_local) || probes_wants(probes, lvalue, -1)))
        return;
    if (probes_holds_literal(lvalue) || (variable && variable->is_register) || lvalue->type->size <= 0 ||
        !wraps_allow(probes->wraps, lvalue)) {
        probes_miss(probes, lvalue);
    } else if (probes_is_bit_field(lvalue)) {
        add_bit_field(probes, lvalue, touch);
    } else {
        int site = probes_add_site(probes, lvalue, -1);
        const char *name = probes_name(probes), *code = touch_code(site, touch, name, lvalue->type->size);

        if (type_has_volatile_part(lvalue->type))
            code = arena_printf("heddle_watch_effect(%d, \"is a volatile access\"); %s", site, code);
        else if (variable && variable->storage == STORAGE_THREAD)
            code = arena_printf("heddle_watch_effect(%d, \"depends on its thread\"); %s", site, code);
        else if (touch == TOUCH_WRITE && add_late_write(probes, parent, site))
            return;
        follow_address(probes, lvalue, name, code);
    }
}

static const char *birth_code(const Variable *variable)
{
    if (variable->storage != STORAGE_AUTOMATIC || !variable->is_address_taken)
        return NULL;
    return arena_printf("heddle_watch_born(&%s, sizeof %s)", variable->name, variable->name);
}

/* As a declaration, which may stand among others in C89. */
static const char *declare(Probes *probes, const char *call)
{
    return arena_printf(" int %s __attribute__((__unused__)) = (%s, 0); ", probes_name(probes), call);
}

/* A local has the address that another had before it, so it starts with a clean shadow. */
static void add_births(Probes *probes, const Node *parent, const Node *declaration)
{
    each_child (definition, declaration) {
        const char *birth = definition->kind == NODE_DEFINITION ? birth_code(definition->variable) : NULL;
        const Node *value = birth ? definition->child[0] : NULL;

        if (birth && parent && parent->kind == NODE_BLOCK && wraps_allow(probes->wraps, declaration))
            wraps_add(probes->wraps, declaration, "", declare(probes, birth));
        else if (value && value->kind != NODE_LIST && value->type->kind != TYPE_ARRAY &&
                 !(value->type->kind == TYPE_POINTER && address_is_null(value)) &&
                 wraps_allow(probes->wraps, value))
            wraps_add(probes->wraps, value, arena_printf("(%s, ", birth), ")");
    }
}

static void add_literal(Probes *probes, const Node *literal)
{
    const char *type = is_kept_literal(literal, NULL) ? wraps_spell_type(probes->wraps, literal->type) : NULL;

    if (type && literal->type->size > 0 && wraps_allow(probes->wraps, literal))
        wraps_add(probes->wraps, literal, arena_printf("(*(%s *)heddle_watch_born(&(", type),
                  arena_printf("), %ld))", literal->type->size));
}

static const Node *hooked_part(const Node *loop)
{
    return loop->child[loop->kind != NODE_DO && loop->child[LOOP_CONDITION] ? LOOP_CONDITION : LOOP_BODY];
}

bool probes_can_watch(const Unit *unit, const Function *function, const Node *loop)
{
    return instrument_can_wrap(function, loop) && wraps_can_edit(unit, function) &&
           !hooked_part(loop)->has_directive && wraps_allow(wraps_new(unit, function), hooked_part(loop));
}

static const char *miss_code(Probes *probes)
{
    return probes->unseen
               ? arena_printf("heddle_watch_miss(%d)", probes_add_note(probes, probes->unseen, NULL))
               : "(void)0";
}

static void add_hooks(Probes *probes, const Node *loop, int number)
{
    const char *run = probes_name(probes);
    const char *next = arena_printf("heddle_watch_next(%s), %s", run, miss_code(probes));
    const char *count = arena_printf("heddle_watch_count(%s)", run);
    const Node *part = hooked_part(loop);

    if (part->type)
        wraps_add(probes->wraps, part, arena_printf("(%s, (", next), arena_printf(") && (%s, 1))", count));
    else
        wraps_add(probes->wraps, part, arena_printf("{ %s, %s; ", next, count), "}");
    wraps_add(probes->wraps, loop,
              arena_printf("{ heddle_watch_loop *%s __attribute__((__cleanup__(heddle_watch_leave))) = "
                           "heddle_watch_enter(heddle_watch_here.heddle_loops + %d); ",
                           run, number),
              "}");
}

static bool must_stay(const Node *node)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;

    return callee && g_str_has_prefix(callee->name, "__builtin_va_");
}

/* Children first, since their probes lie within their parent's. */
static void add_probes(Probes *probes, const Node *parent, const Node *node)
{
    int loop = GPOINTER_TO_INT(g_hash_table_lookup(probes->loops, node));
    const Node *unseen = probes->unseen;

    if (node->kind == NODE_OPAQUE || node->is_openmp)
        probes_miss(probes, node);
    if (node->kind == NODE_OPAQUE || node->is_openmp || node->kind == NODE_SIZEOF || must_stay(node))
        return;
    probes->unseen = loop ? NULL : unseen;
    each_child (child, node) {
        add_probes(probes, node, child);
        add_access(probes, node, child);
    }
    if (node->kind == NODE_CALL)
        probes_add_call(probes, node);
    else if (node->kind == NODE_DECLARATION)
        add_births(probes, parent, node);
    else if (node->kind == NODE_COMPOUND)
        add_literal(probes, node);
    else if (loop)
        add_hooks(probes, node, loop - 1);
    probes->unseen = unseen ? unseen : probes->unseen;
}

static void add_function(Probes *probes, const Function *function)
{
    const char *start = "";

    probes->function = function;
    probes->wraps = wraps_new(probes->unit, function);
    probes->unseen = NULL;
    add_probes(probes, NULL, function->body);
    each (Variable, parameter, function->parameters)
        if (birth_code(parameter))
            start = arena_printf("%s%s; ", start, birth_code(parameter));
    if (probes->unseen)
        start = arena_printf("%s%s; ", start, miss_code(probes));
    if (*start)
        wraps_add(probes->wraps, function->body, arena_printf("{ %s", start), "}");
}

/* Changes a function in place, or appends its copy to `text`. Returns its row in the table of routines. */
static char *add_routine(Probes *probes, const Function *function, int number, GPtrArray *insertions,
                         GString *text)
{
    bool can_name = (function->is_address_taken || function->is_external) && !function->is_replaceable &&
                    !g_hash_table_contains(probes->unit->macros, function->name);

    add_function(probes, function);
    if (!wraps_can_edit(probes->unit, function)) {
        const char *name = arena_printf("heddle_copy_%d", number);

        g_string_append_printf(text, "%s\n", wraps_copy(probes->wraps, name));
        return arena_printf("{0, (void (*)(void))%s}", name);
    }
    wraps_insert(probes->wraps, insertions);
    return arena_printf("{%s, (void (*)(void))%s}",
                        function->is_external ? probes_quote(function->name) : "0",
                        can_name ? function->name : "0");
}

const char *probes_table(const char *type, const char *name, const GPtrArray *rows)
{
    g_autoptr(GString) text = g_string_new(NULL);

    each (const char, row, rows)
        g_string_append_printf(text, "%s,\n", row);
    return arena_printf("static %s %s[] = {\n%s{0}};\n", type, name, text->str);
}

static int by_position(const void *first, const void *second)
{
    unsigned left = (*(Insertion *const *)first)->position, right = (*(Insertion *const *)second)->position;

    return (left > right) - (left < right);
}

GPtrArray *probes_insert(Probes *probes, const char *loops)
{
    const Unit *unit = probes->unit;
    g_autoptr(GString) text = g_string_new("\n\n");
    GPtrArray *insertions = arena_list(), *rows = arena_list();

    each (Function, function, unit->functions)
        if (function->body && wraps_can_edit(unit, function))
            g_ptr_array_add(probes->routines, function);
    each (const Function, function, probes->routines) /* Calls add those to be copied. */
        g_ptr_array_add(rows, add_routine(probes, function, (int)function_index, insertions, text));

    g_string_append(text, probes_table("const heddle_watch_routine", "heddle_watch_routines", rows));
    g_string_append(text, probes_table("const heddle_watch_label", "heddle_watch_labels", probes->labels));
    g_string_append_printf(text,
                           "%sstatic heddle_watch_site heddle_watch_sites[%u];\n"
                           "static const heddle_watch_file heddle_watch_here = {heddle_watch_sites, "
                           "heddle_watch_labels, heddle_watch_routines, heddle_watch_loops, %u, %u, %u};\n",
                           loops, probes->labels->len + 1, probes->labels->len, rows->len,
                           g_hash_table_size(probes->loops));
    g_ptr_array_add(insertions,
                    arena_copy(&((Insertion){(unsigned)unit->length, arena_printf("%s", text->str), 0})));
    g_ptr_array_sort(insertions, by_position);
    return insertions;
}
