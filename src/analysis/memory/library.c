#include "analysis/memory/library.h"

#include "analysis/memory/address.h"
#include "ir/walk.h"

#include <string.h>

static void index_entry(GHashTable *index, const LibraryEntry *entry)
{
    g_auto(GStrv) names = g_strsplit(entry->names, " ", -1);
    const char *widths = entry->flags & LIBRARY_WIDTHS ? ",l,ll,_1,_2,_4,_8,_16" : ",";
    g_auto(GStrv) suffixes = g_strsplit(entry->flags & LIBRARY_MATH ? ",f,l" : widths, ",", -1);

    for (char **name = names; *name; name++)
        for (char **suffix = suffixes; *suffix; suffix++)
            g_hash_table_insert(index, g_strconcat(*name, *suffix, NULL), (void *)entry);
}

static const LibraryEntry *find_name(const char *name)
{
    static GHashTable *index;

    if (!index) {
        index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (const LibraryEntry *entry = library_table; entry->names; entry++)
            index_entry(index, entry);
    }
    return g_hash_table_lookup(index, name);
}

/* Without the decorations of builtins, of fortified variants and of glibc's versions of scanf. */
static char *plain_name(const char *name)
{
    static const char *const prefixes[] = {"__builtin_", "__isoc99_", "__isoc23_"};

    for (size_t index = 0; index < G_N_ELEMENTS(prefixes); index++)
        if (g_str_has_prefix(name, prefixes[index]))
            name += strlen(prefixes[index]);
    if (g_str_has_prefix(name, "__") && g_str_has_suffix(name + 2, "_chk"))
        return g_strndup(name + 2, strlen(name + 2) - strlen("_chk"));
    return g_strdup(name);
}

const LibraryEntry *library_find(const Function *function)
{
    if (!function->is_library)
        return NULL;
    g_autofree char *name = plain_name(function->name);
    return find_name(name);
}

bool library_is_mentioned(const Unit *unit, const char *names)
{
    g_auto(GStrv) wanted = g_strsplit(names, " ", -1);

    each (const Function, function, unit->functions) {
        g_autofree char *name = plain_name(function->name);
        if ((function->is_library || !function->body) && g_strv_contains((const char *const *)wanted, name))
            return true;
    }
    return false;
}

bool library_format_has(const Node *literal, const char *conversions)
{
    g_autofree char *text = g_strcompress(literal->text);

    /* g_strcompress() knows no hexadecimal escapes, and these could spell a conversion. */
    if (strstr(literal->text, "\\x2") || strstr(literal->text, "\\x6") || strstr(literal->text, "\\x7"))
        return true;
    for (const char *next = strchr(text, '%'); next; next = strchr(next + 1, '%')) {
        next += 1 + strspn(next + 1, "0123456789$#-+ '.*IhlLqjzZt\"\t\r\n");
        if (*next == '\0')
            break;
        if (strchr(conversions, *next))
            return true;
    }
    return false;
}

static bool format_may_have(const Node *format, const char *conversions)
{
    format = ir_strip_casts((Node *)format);
    if (format->kind == NODE_CONDITIONAL)
        return format_may_have(format->child[1], conversions) ||
               format_may_have(format->child[2], conversions);
    return format->kind != NODE_STRING || library_format_has(format, conversions);
}

/* The role of the arguments after a format. */
static Role read_format(LibraryCall *result, Role role, const Node *format)
{
    if (role == ROLE_SCAN_FORMAT)
        return ROLE_SCAN_FORMAT;
    result->prints_pointers = format_may_have(format, "p");
    if (format_may_have(format, "m"))
        result->flags |= EFFECT_THREAD;
    return format_may_have(format, "n") ? ROLE_UPDATES : ROLE_READS;
}

static Role scanned_role(const Node *argument)
{
    const Type *element = argument->type->element;

    if (element->kind == TYPE_POINTER)
        return ROLE_RECEIVES;
    bool is_alone = argument->kind == NODE_ADDRESS && argument->child[0]->kind != NODE_INDEX;
    bool may_be_text = element->size == 1 || (element->size == sizeof(wchar_t) && !is_alone);
    return element->kind == TYPE_FLOAT || (element->kind == TYPE_INTEGER && !may_be_text) ? ROLE_SETS
                                                                                          : ROLE_WRITES;
}

static Role next_role(LibraryCall *result, const char **letters, Role *formatted, const Node *argument)
{
    Role role = (Role)(*letters)[0];

    if (role && (*letters)[1] != '*')
        (*letters)++;
    if (role == ROLE_PRINT_FORMAT || role == ROLE_SCAN_FORMAT) {
        *formatted = read_format(result, role, argument);
        return ROLE_READS;
    }
    if (role == ROLE_LIST) {
        result->flags |= LIBRARY_READS_OUTSIDE | (*formatted == ROLE_READS ? 0 : LIBRARY_WRITES_OUTSIDE);
        return ROLE_UPDATES;
    }
    if (role)
        return role;
    return *formatted == ROLE_SCAN_FORMAT ? scanned_role(argument) : *formatted;
}

/* A fill or a copy counts its bytes in the argument that follows two others, or else in its last. */
static void find_size(LibraryCall *result, const Node *call)
{
    int index = MIN(result->count - 1, 2);

    if (index < 1 || call->child[index + 1]->type->kind != TYPE_INTEGER)
        return;
    const Node *size = call->child[index + 1];
    result->size_argument = index;
    while (size->kind == NODE_CAST && size->type->size >= type_int.size)
        size = size->child[0];
    if (size->kind == NODE_INTEGER && size->value > 0 && size->value <= G_MAXINT)
        result->size = size->value;
}

const LibraryCall *library_call(const Function *function, const Node *call)
{
    const LibraryEntry *entry = library_find(function);
    if (!entry)
        return NULL;

    LibraryCall result = {(Result)entry->signature[0], entry->flags, call->count - 1, .size_argument = -1};
    const char *letters = entry->signature + 2;
    Role formatted = (Role)0;
    result.role = arena_allocate((size_t)result.count * sizeof(Role));
    for (int index = 0; index < result.count; index++) {
        const Node *argument = call->child[index + 1];
        result.role[index] =
            address_is_value(argument->type) ? next_role(&result, &letters, &formatted, argument) : ROLE_NONE;
        if (!result.role[index])
            return NULL;
    }
    if (letters[0] && letters[1] != '*')
        return NULL;
    if (strpbrk(entry->signature + 2, "zd"))
        find_size(&result, call);
    return arena_copy(&result);
}

int effects_library_cycles(const Function *function)
{
    const LibraryEntry *entry = library_find(function);

    return entry ? entry->cycles : 0;
}
