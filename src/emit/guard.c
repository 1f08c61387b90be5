#include "emit/guard.h"

#include "emit/directives.h"
#include "emit/lines.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

enum { LONGEST_INLINE_GUARD = 48 };

struct Guards {
    const Unit *unit;
    const GPtrArray *directives;
    GPtrArray *groups;
    GPtrArray *uses;         /* the configurable ones that are not in an #if */
    GHashTable *callees;     /* for each function with a body, the list of those that it mentions */
    GHashTable *callers;     /* the other way round */
    GPtrArray *conditions;   /* those that have a macro of their own */
    GPtrArray *copies;       /* of macros, to compare them with: the parameters and body of each */
    GPtrArray *checks;       /* each some lines for the end of the file */
    GPtrArray *first_checks; /* the same for its top */
    GPtrArray *unset;        /* the names that must not be defined there */
};

/* What one edit relies on. */
typedef struct {
    Guards *guards;
    const Edit *edit;
    GArray *unrelated;     /* of Span, in order: the functions and variables that cannot matter */
    GHashTable *unguarded; /* the names of macros that could not be tested themselves */
    GPtrArray *terms;      /* of its condition */
} Reliance;

/* Returns its place, counted from 1. */
static guint add_once(GPtrArray *strings, const char *string)
{
    guint index = strings->len;

    if (!g_ptr_array_find_with_equal_func(strings, string, g_str_equal, &index))
        g_ptr_array_add(strings, (char *)string);
    return index + 1;
}

static const char *join(const GPtrArray *strings, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);

    each (char, string, strings)
        g_string_append_printf(text, "%s%s", string_index ? separator : "", string);
    return arena_printf("%s", text->str);
}

static void link_functions(GHashTable *links, const Function *from, const Function *to)
{
    if (!g_hash_table_contains(links, from))
        g_hash_table_insert(links, (void *)from, arena_list());
    g_ptr_array_add(g_hash_table_lookup(links, from), (void *)to);
}

static GPtrArray *find_uses(const Unit *unit, const GPtrArray *directives)
{
    GPtrArray *uses = arena_list();

    each (MacroUse, use, unit->macro_uses) {
        const Directive *directive = directive_at(directives, use->position);
        if (use->is_configurable && (!directive || directive_is(directive, "include")))
            g_ptr_array_add(uses, use);
    }
    return uses;
}

Guards *guards_new(const Unit *unit, const GPtrArray *directives)
{
    Guards guards = {.unit = unit,
                     .directives = directives,
                     .groups = directives_group(directives),
                     .uses = find_uses(unit, directives),
                     .callees = arena_table(),
                     .callers = arena_table(),
                     .conditions = arena_list(),
                     .copies = arena_list(),
                     .checks = arena_list(),
                     .first_checks = arena_list(),
                     .unset = arena_list()};

    each (Function, function, unit->functions) {
        each (Node, mention, ir_collect(function->body, NODE_FUNCTION)) {
            link_functions(guards.callees, function, mention->function);
            link_functions(guards.callers, mention->function, function);
        }
    }
    return arena_copy(&guards);
}

static void reach(GHashTable *links, const Function *function, GHashTable *reached)
{
    const GPtrArray *next = g_hash_table_lookup(links, function);

    if (g_hash_table_add(reached, (void *)function) && next)
        each (Function, other, next)
            reach(links, other, reached);
}

static void mark_variables(const Node *node, GHashTable *related)
{
    each (Node, use, ir_collect(node, NODE_VARIABLE))
        if (g_hash_table_add(related, use->variable))
            mark_variables(use->variable->initializer, related);
}

static int compare_spans(const void *first, const void *second)
{
    unsigned left = ((const Span *)first)->begin;
    unsigned right = ((const Span *)second)->begin;

    return (left > right) - (left < right);
}

static void add_unrelated(const Unit *unit, GArray *spans, Span span)
{
    if (g_strcmp0(span.file, unit->path) == 0)
        g_array_append_val(spans, span);
}

/* Facts flow in from the callers, and from all that they call, such as the function that allocates. */
static GArray *find_unrelated(const Guards *guards, const Function *edited)
{
    GArray *spans = arena_adopt(g_array_new(false, false, sizeof(Span)), (GDestroyNotify)g_array_unref);
    GHashTable *callers = arena_table();
    GHashTable *related = arena_table();

    reach(guards->callers, edited, callers);
    each (Function, function, guards->unit->functions)
        if (function->is_address_taken || g_hash_table_contains(callers, function))
            reach(guards->callees, function, related);
    each (Function, function, guards->unit->functions) {
        if (g_hash_table_contains(related, function))
            mark_variables(function->body, related);
        else if (function->body)
            add_unrelated(guards->unit, spans, function->body->span);
    }
    each (Variable, variable, guards->unit->globals)
        if (!g_hash_table_contains(related, variable) && variable->initializer)
            add_unrelated(guards->unit, spans, variable->initializer->span);
    g_array_sort(spans, compare_spans);
    return spans;
}

static int compare_position(const void *span, const void *position)
{
    const Span *outer = span;
    const Span *inner = position;

    return inner->begin < outer->begin ? 1 : inner->end > outer->end ? -1 : 0;
}

static bool is_related(const Reliance *reliance, unsigned begin, unsigned end)
{
    return !g_array_binary_search(reliance->unrelated, &(Span){.begin = begin, .end = end}, compare_position,
                                  NULL);
}

static bool is_integer(const MacroUse *use)
{
    return !use->parameters &&
           g_regex_match_simple("^ *(\\()? *-? *(0[xX][0-9a-fA-F]+|[0-9]+)[uUlL]* *(?(1)\\)) *$", use->body,
                                G_REGEX_RAW, 0);
}

/* Whether it can be expanded between parentheses, twice, with no effect. */
static bool can_quote(const char *body)
{
    const char *end = body + strlen(body);
    int nesting = 0;

    for (const char *at = body; at < end && nesting >= 0; at = scan_token(at, end))
        nesting += (*at == '(') - (*at == ')');
    return !nesting && !strstr(body, "_Pragma") && !strstr(body, "__COUNTER__");
}

/* A constant expression that holds while the macro expands as it did; NULL if there is none. */
static const char *same_text(Guards *guards, const MacroUse *use)
{
    if (!use->body)
        return arena_printf("HEDDLE_IS_UNDEFINED(%s)", use->name);
    if (!can_quote(use->body))
        return NULL;
    g_autofree char *names = use->parameters ? g_strjoinv(", ", use->parameters) : NULL;
    const char *parameters = names ? arena_printf("(%s)", names) : "";
    if (!strchr(use->body, '#') && !strchr(parameters, '.'))
        return arena_printf("HEDDLE_EXPANDS((%s%s), (%s))", use->name, parameters, use->body);

    /* Its operators work only within a macro. */
    guint copy = add_once(guards->copies, arena_printf("%s %s", parameters, use->body));
    const char *arguments = g_strdelimit(arena_printf("%s", parameters), ".", 'x');
    return arena_printf("HEDDLE_EXPANDS((%s%s), (HEDDLE_FORMER_%u%s))", use->name, arguments, copy,
                        arguments);
}

static const char *complaint(const char *name)
{
    return lines_quote(arena_printf("heddle made this file for another setting of %s; emit it again", name));
}

static void stop_if(GPtrArray *checks, const char *condition, const char *name)
{
    add_once(checks, arena_printf("#if %s\n#error %s\n#endif\n", condition, complaint(name)));
}

static bool is_ever_removed(const Guards *guards, const char *name)
{
    each (Directive, directive, guards->directives)
        if (directive_is(directive, "undef") && strcmp(directive->operand, name) == 0)
            return true;
    return false;
}

/* Returns whether it could. */
static bool add_check(Guards *guards, GPtrArray *checks, const MacroUse *use)
{
    const char *name = use->name;

    if (use->body && !can_quote(use->body))
        return false;
    if (!use->body)
        stop_if(checks, arena_printf("defined(%s)", name), name);
    else if (is_integer(use))
        stop_if(checks, arena_printf("!defined(%s) || (%s) != %s", name, name, use->body), name);
    else
        add_once(checks, arena_printf("__extension__ _Static_assert(%s, %s);\n", same_text(guards, use),
                                      complaint(name)));
    return true;
}

/* At the top of the file a name still is as the command line left it, whatever becomes of it later. */
static void rely_on_setting(Reliance *reliance, const char *name)
{
    Guards *guards = reliance->guards;

    each (const MacroUse, setting, guards->unit->settings) {
        if (strcmp(setting->name, name) != 0)
            continue;
        if (!setting->body) {
            add_once(guards->unset, arena_printf("defined(%s)", name));
            add_once(reliance->terms, "HEDDLE_SAME_SETTINGS");
        } else if (!add_check(guards, guards->first_checks, setting)) {
            add_once(reliance->terms, "0");
        }
    }
}

static bool is_included(const Guards *guards, unsigned position)
{
    const Directive *directive = directive_at(guards->directives, position);

    return directive && directive_is(directive, "include");
}

/* For a macro that can be tested neither at the edit nor at the end. */
static void rely_on_untestable(Reliance *reliance, const MacroUse *use)
{
    const Guards *guards = reliance->guards;

    g_hash_table_add(reliance->unguarded, (char *)use->name);
    rely_on_setting(reliance, use->name);
    /* Nothing would tell if the header came to define it otherwise. */
    if (use->defined_from && is_included(guards, use->defined_from - 1) &&
        !is_included(guards, use->position))
        add_once(reliance->terms, arena_printf("0 /* %s cannot be tested here */", use->name));
}

static void rely_on(Reliance *reliance, const MacroUse *use, bool can_fall_back)
{
    Guards *guards = reliance->guards;
    Span edit = reliance->edit->original->span;

    if (!can_fall_back || use->defined_from > edit.begin || use->defined_until < edit.end) {
        if (use->defined_until < guards->unit->length || !add_check(guards, guards->checks, use))
            rely_on_untestable(reliance, use);
        return;
    }
    /* A macro that only an #if or a header uses need not be a number, or be defined, for the file to compile.
     */
    bool is_number = use->body && is_integer(use) && !directive_at(guards->directives, use->position);
    const char *term = is_number ? arena_printf("(%s) == %s", use->name, use->body) : same_text(guards, use);
    if (term)
        add_once(reliance->terms, term);
    else
        rely_on_untestable(reliance, use);
}

static bool defines_variable(const Node *node, const void *data)
{
    const Group *group = data;

    return node->kind == NODE_DECLARATION && node->span.end > group->begin && node->span.begin < group->end;
}

/* Other branches leave the fast path compilable if they are mere statements beside the edit or within it. */
static bool can_fall_back(const Reliance *reliance, const Group *group)
{
    Span edit = reliance->edit->original->span;
    bool starts_inside = group->begin > edit.begin && group->begin < edit.end;
    bool ends_inside = group->end > edit.begin && group->end < edit.end;

    if (!group->holds_code || starts_inside || ends_inside)
        return starts_inside == ends_inside;
    if (group->begin < edit.begin && group->end > edit.end)
        return true;
    each (Function, function, reliance->guards->unit->functions) {
        const Node *body = function->body;
        if (body && body->span.begin < group->begin && group->end < body->span.end)
            return function != reliance->edit->function || !ir_find(body, defines_variable, group);
    }
    return false;
}

static const MacroUse *use_in_group(const Unit *unit, const Group *group, const char *name)
{
    for (guint index = scan_first_macro_use(unit, group->begin); index < unit->macro_uses->len; index++) {
        const MacroUse *use = unit->macro_uses->pdata[index];
        if (use->position >= group->end)
            break;
        if (strcmp(use->name, name) == 0)
            return use;
    }
    return NULL;
}

static void rely_on_tested(Reliance *reliance, const Group *group, const char *name)
{
    Guards *guards = reliance->guards;
    const MacroUse *use = use_in_group(guards->unit, group, name);
    bool is_soft = can_fall_back(reliance, group);

    if (!g_hash_table_contains(guards->unit->macros, name)) {
        rely_on(reliance, &(MacroUse){.name = name, .defined_until = G_MAXUINT}, is_soft);
    } else if (use) {
        rely_on(reliance, use, is_soft);
    } else {
        rely_on_setting(reliance, name);
        if (!is_ever_removed(guards, name))
            stop_if(guards->checks, arena_printf("!defined(%s)", name), name);
    }
}

static void rely_on_group(Reliance *reliance, const Group *group)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(group->tested), (GCompareFunc)strcmp);

    for (const GList *name = names; name; name = name->next)
        if (strcmp(name->data, "defined") != 0 && strcmp(name->data, "_OPENMP") != 0 &&
            !g_str_has_prefix(name->data, "__has_"))
            rely_on_tested(reliance, group, name->data);
}

static gboolean is_unguarded(void *name, G_GNUC_UNUSED void *value, void *data)
{
    const Reliance *reliance = data;

    return g_hash_table_contains(reliance->unguarded, name) ||
           !g_hash_table_contains(reliance->guards->unit->macros, name);
}

const char *guards_for_edit(Guards *guards, const Edit *edit)
{
    Reliance reliance = {guards, edit, find_unrelated(guards, edit->function), scan_set(), arena_list()};
    GHashTable *seen = scan_set();

    each (MacroUse, use, guards->uses)
        if (is_related(&reliance, use->position, use->position + 1) &&
            g_hash_table_add(seen, arena_printf("%s %u", use->name, use->defined_from)))
            rely_on(&reliance, use, true);
    each (const MacroUse, setting, guards->unit->settings)
        if (setting->is_configurable && !setting->body)
            rely_on_setting(&reliance, setting->name);
    /* Branches that only define macros are covered by the tests of those, if there are any. */
    each (Group, group, guards->groups)
        if ((group->holds_code || g_hash_table_find(group->defined, is_unguarded, &reliance)) &&
            is_related(&reliance, group->begin, group->end))
            rely_on_group(&reliance, group);

    const char *condition = join(reliance.terms, " && ");
    if (strlen(condition) <= LONGEST_INLINE_GUARD)
        return *condition ? arena_printf("%s && ", condition) : "";
    condition = join(reliance.terms, " && \\\n     ");
    return arena_printf("HEDDLE_SAME_MACROS_%u && ", add_once(guards->conditions, condition));
}

const char *guards_definitions(const Guards *guards)
{
    g_autoptr(GString) text = g_string_new(NULL);

    each (char, copy, guards->copies)
        g_string_append_printf(text, "#define HEDDLE_FORMER_%u%s\n", copy_index + 1, copy);
    g_string_append(text, join(guards->first_checks, ""));
    if (guards->unset->len)
        g_string_append_printf(text,
                               "#if %s\n#define HEDDLE_SAME_SETTINGS 0\n#else\n"
                               "#define HEDDLE_SAME_SETTINGS 1\n#endif\n",
                               join(guards->unset, " || \\\n    "));
    each (char, condition, guards->conditions)
        g_string_append_printf(text, "#define HEDDLE_SAME_MACROS_%u \\\n    (%s)\n\n", condition_index + 1,
                               condition);
    return arena_printf("%s", text->str);
}

const char *guards_checks(const Guards *guards)
{
    return join(guards->checks, "");
}
