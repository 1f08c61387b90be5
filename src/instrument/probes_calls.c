/* Probes around calls: what the library does with its arguments, and whether other callees can be seen. */
#include "analysis/memory/library.h"
#include "instrument/probes.h"
#include "ir/walk.h"

#include <string.h>

enum { LISTED_ARGUMENTS = 4 };

#define TEXT(pointer, most) "heddle_watch_text(" pointer ", " most ")"
#define WHOLE(pointer) TEXT(pointer, "~0UL")
#define UP_TO(end) "(unsigned long)((const char *)" end " - (const char *)$0)"

/* How many bytes a function touches through each argument, once it has returned. `$r` is its result. The
 * others touch a string or one element. */
static const struct {
    const char *names, *bytes[LISTED_ARGUMENTS];
} extents[] = {
    {"memcmp bcmp", {"$2", "$2"}},
    {"memchr", {"($r ? " UP_TO("$r") " + 1 : $2)"}},
    {"memrchr", {"$2"}},
    {"memmem", {"$1", NULL, "$3"}},
    {"memccpy", {"$3", "$3"}},
    {"explicit_bzero", {"$1"}},
    {"strchr strchrnul index strpbrk rawmemchr", {"($r ? " UP_TO("$r") " + 1 : " WHOLE("$0") ")"}},
    {"strstr strcasestr", {TEXT("$0", "$r ? " UP_TO("$r") " + " WHOLE("$1") " - 1 : ~0UL")}},
    {"strspn strcspn", {"$r + 1"}},
    {"strnlen strndup snprintf vsnprintf", {TEXT("$0", "$1")}},
    {"strncmp strncasecmp", {TEXT("$0", "$2"), TEXT("$1", "$2")}},
    {"strncpy stpncpy", {"$2", TEXT("$1", "$2")}},
    {"strncat", {NULL, TEXT("$1", "$2")}},
    {"strxfrm", {TEXT("$0", "$2")}},
    {"strtol strtoll strtoul strtoull strtoimax strtoumax strtof strtod strtold",
     {"($1 ? " UP_TO("*(char **)$1") " + 1 : " WHOLE("$0") ")"}},
    {"fgets fgets_unlocked", {"($r ? " TEXT("$0", "$1") " : 0)"}},
    {"fread fread_unlocked", {"$r * $1"}},
    {"fwrite fwrite_unlocked", {"$1 * $2"}},
    {"read pread", {NULL, "($r > 0 ? $r : 0)"}},
    {"write pwrite", {NULL, "$2"}},
    {"qsort", {"$1 * $2"}},
    {"bsearch", {"1", "$2 * $3"}},
    {"erand48 nrand48 jrand48", {"3 * sizeof(short)"}},
    {"pipe", {"2 * sizeof(int)"}},
    {"gettimeofday", {NULL, "2 * sizeof(int)"}},
};

typedef struct {
    Probes *probes;
    const Node *call;
    const LibraryCall *library;
    const char *name; /* the callee's, without `__builtin_` */
    const char *result;
    const char **kept;         /* for each argument, the variable that holds it; or NULL */
    const char *first, *after; /* code */
} Call;

static bool is_among(const char *name, const char *names)
{
    g_auto(GStrv) words = g_strsplit(names, " ", -1);

    return g_strv_contains((const char *const *)words, name);
}

static Touch touch_of(const Call *call, int index)
{
    const Type *element = call->call->child[index + 1]->type->element;

    switch (call->library->role[index]) {
    case ROLE_NONE:
    case ROLE_STREAM:
    case ROLE_CALLS:
        return TOUCH_NONE;
    case ROLE_READS:
    case ROLE_SENDS:
    case ROLE_SEARCHES:
    case ROLE_COPY_FROM:
        return TOUCH_READ;
    case ROLE_UPDATES: /* A format that may hold %n writes no string. */
        return strstr(call->name, "printf") && element->size == 1 ? TOUCH_READ : TOUCH_BOTH;
    case ROLE_SORTS:
    case ROLE_GROWS:
    case ROLE_ESCAPES:
        return TOUCH_BOTH;
    default:
        return TOUCH_WRITE;
    }
}

/* NULL if it is not known. */
static const char *extent_of(const Call *call, int index)
{
    const Type *element = call->call->child[index + 1]->type->element;
    Role role = call->library->role[index];
    bool is_atomic = role == ROLE_ESCAPES && !g_str_has_prefix(call->name, "str");

    if (role == ROLE_FILLS || role == ROLE_COPY_TO || role == ROLE_COPY_FROM)
        return call->library->size_argument < 0 ? NULL : arena_printf("$%d", call->library->size_argument);
    for (size_t row = 0; row < G_N_ELEMENTS(extents) && index < LISTED_ARGUMENTS; row++)
        if (extents[row].bytes[index] && is_among(call->name, extents[row].names))
            return extents[row].bytes[index];
    if (role == ROLE_GROWS || (role == ROLE_ESCAPES && !is_atomic) || g_str_has_prefix(call->name, "wcs"))
        return NULL;
    if (element->kind == TYPE_VOID ||
        (element->size == 1 && call->library->prints_pointers && role == ROLE_READS))
        return strstr(call->name, "printf") && element->kind == TYPE_VOID ? "0" : NULL;
    /* What `%c` stores has no terminator. */
    if (element->size == 1 && role != ROLE_SETS && !is_atomic &&
        !(strstr(call->name, "scanf") && call->call->child[index + 1]->kind == NODE_ADDRESS &&
          call->call->child[index + 1]->child[0]->kind != NODE_INDEX))
        return arena_printf(WHOLE("$%d"), index);
    return element->size > 0 ? arena_printf("%ld", element->size) : NULL;
}

/* The name of a variable that has the argument's value after the call; NULL if there can be none. */
static const char *keep(Call *call, int index)
{
    Probes *probes = call->probes;
    const Node *argument = call->call->child[index + 1];
    bool is_pointer = address_is_value(argument->type);

    if (is_pointer && address_is_null(argument))
        return "((const char *)0)";
    if (call->kept[index])
        return call->kept[index];
    if (probes_holds_literal(argument) || probes_is_bit_field(argument) ||
        !wraps_allow(probes->wraps, argument))
        return NULL;

    const char *name = probes_name(probes), *kept = call->kept[index] = probes_name(probes);
    const char *type = is_pointer ? "const volatile void *" : "unsigned long";
    call->first = arena_printf("%s %s %s;", call->first, type, kept);
    probes_follow(probes, argument, name, "", arena_printf("%s = (%s)%s;", kept, type, name));
    return kept;
}

static const char *fill_in(Call *call, const char *template)
{
    g_autoptr(GString) code = g_string_new(NULL);

    for (char *at = (char *)template; *at;) {
        const char *name = NULL;

        if (*at != '$') {
            g_string_append_c(code, *at++);
            continue;
        }
        if (*++at == 'r') {
            name = call->result;
            at++;
        } else {
            int index = (int)g_ascii_strtoll(at, &at, 10);
            name = index < call->library->count ? keep(call, index) : NULL;
        }
        if (!name)
            return NULL;
        g_string_append(code, name);
    }
    return arena_printf("%s", code->str);
}

/* The block's size must be asked for while it is still there. */
static bool add_release(Call *call)
{
    Probes *probes = call->probes;
    const Node *block = call->call->child[1];

    if (probes_holds_literal(block) || !wraps_allow(probes->wraps, block))
        return false;

    int site = probes_add_site(probes, call->call, 0);
    const char *name = probes_name(probes);
    bool is_moved = call->library->result == RESULT_RESIZED;
    if (!address_is_null(block))
        probes_follow(probes, block, name, "",
                      arena_printf("heddle_watch_release(%d, %s, %d);", site, name, is_moved));
    if (is_moved)
        call->after = arena_printf(
            "if (%s) heddle_watch_range(%d, HEDDLE_WATCH_WRITE, %s, heddle_watch_block_size(%s));",
            call->result, site, call->result, call->result);
    return true;
}

static bool add_argument(Call *call, int index, Touch touch)
{
    const char *extent = extent_of(call, index);
    const char *bytes = extent ? fill_in(call, extent) : NULL, *start = bytes ? keep(call, index) : NULL;

    if (!start)
        return false;

    int site = probes_add_site(call->probes, call->call, index);
    for (Touch part = TOUCH_READ; part <= TOUCH_WRITE; part++) {
        const char *code = arena_printf("heddle_watch_range(%d, HEDDLE_WATCH_%s, %s, (unsigned long)(%s));",
                                        site, part == TOUCH_READ ? "READ" : "WRITE", start, bytes);

        /* All reads come before all writes. */
        if (touch & part)
            call->after = part == TOUCH_READ ? arena_printf("%s %s", code, call->after)
                                             : arena_printf("%s %s", call->after, code);
    }
    return true;
}

/* A result may point into a literal among the arguments. */
static bool can_follow(Probes *probes, const Node *call)
{
    const Function *callee = call->child[0]->function;
    bool may_return_twice =
        probes->function->is_irregular && callee && callee->is_library && !library_find(callee);
    const LibraryCall *library = callee ? library_call(callee, call) : NULL;
    const Node *origin = library && library->result == RESULT_FIRST ? call->child[1] : call;

    return !may_return_twice && wraps_allow(probes->wraps, call) &&
           !(address_is_inside(call->type) && probes_holds_literal(origin));
}

static void add_library(Probes *probes, const Node *node, const LibraryCall *library)
{
    const char *name = node->child[0]->function->name;
    Call call = {probes,
                 node,
                 library,
                 g_str_has_prefix(name, "__builtin_") ? name + strlen("__builtin_") : name,
                 probes_name(probes),
                 arena_allocate((size_t)node->count * sizeof(char *)),
                 "",
                 ""};
    bool is_followed = can_follow(probes, node);

    for (int index = 0; index < library->count; index++) {
        const Node *argument = node->child[index + 1];
        Touch touch = touch_of(&call, index);
        Address address = touch ? address_of_pointer(argument) : (Address){0};
        bool releases = index == 0 && is_among(call.name, "free realloc reallocarray");

        if (!touch || (address.is_object && address.base->kind != NODE_VARIABLE) ||
            !(probes->sees_all || releases || probes_wants(probes, node, index)))
            continue;
        if (!is_followed || !(releases ? add_release(&call) : add_argument(&call, index, touch)))
            probes_miss(probes, node);
    }
    if (is_followed && is_among(call.name, "alloca") && keep(&call, 0))
        call.after = arena_printf("heddle_watch_born(%s, %s);", call.result, call.kept[0]);
    if (library->flags & LIBRARY_WRITES_OUTSIDE)
        probes_miss(probes, node);
    if (*call.first || *call.after)
        probes_follow(probes, node, call.result, call.first,
                      arena_printf("if (heddle_watch_is_awake()) { %s }", call.after));
}

static void precede(Probes *probes, const Node *call, const char *code)
{
    if (wraps_allow(probes->wraps, call))
        wraps_add(probes->wraps, call, arena_printf("(%s, ", code), ")");
    else
        probes_miss(probes, call);
}

static void add_effect(Probes *probes, const Node *call, unsigned flags)
{
    const char *verb = flags & EFFECT_LEAVES    ? "is called and does not return"
                       : flags & EFFECT_ORDERED ? "is called for input, output or hidden state"
                       : flags & EFFECT_THREAD  ? "is called and depends on its thread"
                                                : NULL;

    if (verb && (probes->sees_all || probes_wants(probes, call, -1)))
        precede(probes, call,
                arena_printf("heddle_watch_effect(%d, \"%s\")", probes_add_note(probes, call, NULL), verb));
}

static bool is_active(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL || node->kind == NODE_OPAQUE || node->kind == NODE_DEREFERENCE ||
           node->kind == NODE_INDEX || (node->variable && node->variable->storage != STORAGE_AUTOMATIC);
}

/* A header's text is not heddle's to change, so its functions are called through copies. */
static bool redirect(Probes *probes, const Node *name)
{
    Function *callee = name->function;
    guint number = 0;

    if (!ir_find(callee->body, is_active, NULL))
        return true;
    if (!wraps_allow(probes->wraps, name))
        return false;
    if (!g_ptr_array_find(probes->routines, callee, &number)) {
        if (!wraps_can_copy(probes->unit, callee))
            return false;
        number = probes->routines->len;
        g_ptr_array_add(probes->routines, callee);
    }
    wraps_add(probes->wraps, name, "((__typeof__(&*",
              arena_printf("))heddle_watch_here.heddle_routines[%u].heddle_code)", number));
    return true;
}

static void add_callee(Probes *probes, const Node *call)
{
    const Node *pointer = call->child[0];
    const Function *callee = pointer->function;

    if (callee && callee->body && !callee->is_replaceable && !callee->is_library &&
        (wraps_can_edit(probes->unit, callee) || redirect(probes, pointer)))
        return;
    if (!probes->sees_all || (callee && callee->is_const))
        return;
    if (callee) {
        precede(probes, call,
                arena_printf("heddle_watch_callee(%d, 0)", probes_add_note(probes, call, callee->name)));
    } else if (wraps_allow(probes->wraps, pointer) && !probes_holds_literal(pointer)) {
        const char *name = probes_name(probes);

        probes_follow(probes, pointer, name, "",
                      arena_printf("heddle_watch_callee(%d, (void (*)(void))%s);",
                                   probes_add_note(probes, call, NULL), name));
    } else {
        probes_miss(probes, call);
    }
}

/* Marks when a call that may be assumed quiet runs. Working out its arguments is no part of it. */
static void add_duration(Probes *probes, const Node *call)
{
    if (!can_follow(probes, call))
        return;

    int site = probes_add_site(probes, call, -1);
    const char *start = arena_printf("heddle_watch_call(%d, 1);", site);
    const char *end = arena_printf("heddle_watch_call(%d, -1);", site);
    each_child (argument, call)
        if (probes_may_touch(argument) && !probes_holds_literal(argument) && !probes_is_bit_field(argument) &&
            wraps_allow(probes->wraps, argument))
            probes_follow(probes, argument, probes_name(probes), end, start);
    probes_follow(probes, call, probes_name(probes), start, end);
}

unsigned probes_library_effects(const Node *call)
{
    const Function *callee = call->child[0]->function;
    const LibraryCall *library = callee ? library_call(callee, call) : NULL;

    return library ? library->flags : callee && callee->is_noreturn ? EFFECT_LEAVES : 0;
}

void probes_add_call(Probes *probes, const Node *call)
{
    const Function *callee = call->child[0]->function;
    const LibraryCall *library = callee ? library_call(callee, call) : NULL;
    unsigned flags = probes_library_effects(call);

    if (library)
        add_library(probes, call, library);
    else
        add_callee(probes, call);
    add_effect(probes, call, flags);
    if (probes_wants(probes, call, -1) ||
        (probes->is_open && (!library || flags & (EFFECT_LEAVES | EFFECT_ORDERED | EFFECT_THREAD))))
        add_duration(probes, call);
}
