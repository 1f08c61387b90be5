#include "emit/emit.h"

#include "emit/directives.h"
#include "emit/facts.h"
#include "emit/guard.h"
#include "emit/lines.h"
#include "emit/runtime.h"
#include "ir/build.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

#include <string.h>

typedef struct {
    const Unit *unit;
    EmitPurpose purpose;
    const char *line_break; /* the file's own */
    GHashTable *telling;    /* the words that reveal their line; NULL if the program has none */
    LineMap *map;           /* NULL if line numbers are free to move */
    LinePlace place;        /* that the compiler gives the line being written */
    Guards *guards;         /* NULL if macros keep their values */
    GHashTable *words;      /* of the new code */
    const GPtrArray *insertions;
    guint next_dormant, next_insertion;
    GString *text;
} Emitter;

static const char *find_line_break(const Unit *unit)
{
    const char *end = unit->text + unit->length;
    const char *first = scan_line_end(unit->text, end);

    return first == end ? "\n" : arena_printf("%.*s", scan_line_break(first, end), first);
}

/* Text whose lines end in \n. */
static void write_lines(const Emitter *emitter, GString *text, const char *lines)
{
    for (; *lines; lines++) {
        if (*lines == '\n')
            g_string_append(text, emitter->line_break);
        else
            g_string_append_c(text, *lines);
    }
}

static void end_line(Emitter *emitter)
{
    g_string_append(emitter->text, emitter->line_break);
    emitter->place.line++;
}

static void write_comment(GString *text, const char *words, size_t length)
{
    g_string_append(text, "/* ");
    for (size_t index = 0; index < length; index++) {
        bool is_delimiter = index && ((words[index - 1] == '*' && words[index] == '/') ||
                                      (words[index - 1] == '/' && words[index] == '*'));
        if (is_delimiter)
            g_string_append_c(text, ' ');
        g_string_append_c(text, words[index]);
    }
    g_string_append(text, " */");
}

/* The user's bytes, but for the OpenMP directives that -fopenmp would wake. */
static void copy_source(Emitter *emitter, unsigned begin, unsigned end)
{
    const Unit *unit = emitter->unit;

    for (; emitter->next_dormant < unit->dormant_directives->len; emitter->next_dormant++) {
        const Span *dormant = unit->dormant_directives->pdata[emitter->next_dormant];
        if (dormant->begin >= end)
            break;
        if (dormant->begin < begin)
            continue;
        g_string_append_len(emitter->text, unit->text + begin, dormant->begin - begin);
        write_comment(emitter->text, unit->text + dormant->begin, dormant->end - dormant->begin);
        begin = dormant->end;
    }
    g_string_append_len(emitter->text, unit->text + begin, end - begin);
    if (emitter->map)
        emitter->place = lines_place(emitter->map, end);
}

/* Makes the insertions up to `end`. Returns how much of the file is then written. */
static unsigned insert_until(Emitter *emitter, unsigned done, unsigned end)
{
    for (; emitter->next_insertion < emitter->insertions->len; emitter->next_insertion++) {
        const Insertion *insertion = emitter->insertions->pdata[emitter->next_insertion];
        if (insertion->position > end)
            break;
        copy_source(emitter, done, insertion->position);
        g_string_append(emitter->text, insertion->text);
        scan_add_words(emitter->words, insertion->text, strlen(insertion->text));
        done = insertion->position + insertion->replaced;
    }
    return done;
}

/* Makes the line that starts here stand for the one at `position`. */
static void stand_for(Emitter *emitter, unsigned position)
{
    if (!emitter->map)
        return;
    LinePlace wanted = lines_place(emitter->map, position);
    if (strcmp(wanted.file, emitter->place.file) != 0)
        g_string_append_printf(emitter->text, "#line %ld %s%s", wanted.line, wanted.file,
                               emitter->line_break);
    else if (wanted.line != emitter->place.line)
        g_string_append_printf(emitter->text, "#line %ld%s", wanted.line, emitter->line_break);
    emitter->place = wanted;
}

static bool starts_line(const Unit *unit, unsigned position)
{
    unsigned start = scan_line_start(unit, position);
    unsigned before = start;

    while (before > 0 && start - before < 2 && scan_line_break(unit->text + before - 1, unit->text + start))
        before--;
    bool is_continued = before > 0 && unit->text[before - 1] == '\\';
    return !is_continued && start + strlen(scan_indentation(unit, position)) == position;
}

/* One level, as the user indents the statement's own body, or else the function's. */
static const char *find_step(const Unit *unit, const Edit *edit)
{
    const Node *outers[] = {edit->original, edit->function->body};

    for (size_t index = 0; index < G_N_ELEMENTS(outers); index++) {
        const char *outer = scan_indentation(unit, outers[index]->span.begin);
        const Node *inner = outers[index];
        while (inner && !inner->type && inner->span.end) {
            const char *indent = scan_indentation(unit, inner->span.begin);
            if (g_str_has_prefix(indent, outer) && strlen(indent) > strlen(outer))
                return indent + strlen(outer);
            inner = inner->count ? inner->child[inner->count - 1] : NULL;
        }
    }
    return "    ";
}

static bool holds_in_block(const Node *node, const void *statement)
{
    if (node->kind == NODE_BLOCK)
        each_child (child, node)
            if (child == statement)
                return true;
    return false;
}

/* An `if` whose arms all have braces. */
static bool is_one_if(const GPtrArray *lines, const char *margin)
{
    const char *last = "";

    each (PrintedLine, line, lines) {
        last = line->text + MIN(strlen(line->text), strlen(margin));
        if (!line_index && !g_str_has_prefix(last, "if ("))
            return false;
        if (line_index && *last && !g_ascii_isspace(*last) && *last != '}')
            return false;
        if (line_index == lines->len - 1 && (line->is_continued || line->is_pinned))
            return false;
    }
    return strcmp(last, "}") == 0;
}

static gboolean is_guard(const void *node)
{
    return strstr(((const Node *)node)->text, EMIT_MACRO_GUARD) != NULL;
}

/* What such an edit declares must stay in scope, so it gets no braces. */
static bool is_run(const Edit *edit)
{
    return edit->original->kind == NODE_BLOCK && !edit->original->origin;
}

/* But for a run, the last line is a lone closing brace. */
static GPtrArray *print_edit(Emitter *emitter, const Edit *edit, bool has_own_line)
{
    const Unit *unit = emitter->unit;
    PrintRequest request = {.unit = unit,
                            .original = edit->original,
                            .margin = scan_indentation(unit, edit->original->span.begin),
                            .step = find_step(unit, edit),
                            .telling = emitter->telling,
                            .pins_all = emitter->purpose == EMIT_FOR_COMPILER};

    each (Node, text, ir_collect(edit->replacement, NODE_TEXT))
        if (emitter->guards && !request.guard && is_guard(text))
            request.guard = guards_for_edit(emitter->guards, edit);
    if (is_run(edit))
        return ir_print(&request, edit->replacement);
    if (has_own_line && ir_find(edit->function->body, holds_in_block, edit->original)) {
        GPtrArray *lines = ir_print(&request, edit->replacement);
        if (is_one_if(lines, request.margin))
            return lines;
    }
    return ir_print(&request, ir_code(NULL, "{\n%n}", edit->replacement));
}

static void write_original(Emitter *emitter, Span span, const char *indentation)
{
    bool keeps_column =
        starts_line(emitter->unit, span.begin) && scan_line_start(emitter->unit, span.end) > span.begin;

    stand_for(emitter, span.begin);
    g_string_append(emitter->text, keeps_column ? scan_indentation(emitter->unit, span.begin) : indentation);
    copy_source(emitter, span.begin, span.end);
}

static void write_line(Emitter *emitter, const PrintedLine *line, Span original)
{
    if (line->is_original) {
        write_original(emitter, original, line->text);
        return;
    }
    if (!line->is_continued && (line->is_pinned || emitter->purpose == EMIT_FOR_COMPILER))
        stand_for(emitter, line->has_source ? line->source : original.begin);
    g_string_append(emitter->text, line->text);
}

static void write_remark(Emitter *emitter, char *remark, const char *indentation)
{
    enum { WIDTH = 110 };
    g_autoptr(GString) comment = g_string_new(NULL);

    write_comment(comment, g_strdelimit(remark, "\r\n", ' '), strlen(remark));
    g_auto(GStrv) words = g_strsplit(comment->str, " ", -1);
    size_t start = emitter->text->len;
    g_string_append(emitter->text, indentation);
    for (char **word = words; *word; word++) {
        if (word != words && word[1] && emitter->text->len - start + strlen(*word) + 4 > WIDTH) {
            end_line(emitter);
            start = emitter->text->len;
            g_string_append_printf(emitter->text, "%s *", indentation);
        }
        g_string_append_printf(emitter->text, "%s%s", word != words ? " " : "", *word);
    }
    end_line(emitter);
}

static void write_summary(Emitter *emitter, const Edit *edit, const char *indentation)
{
    if (edit->comment)
        write_remark(emitter, arena_printf("heddle: %s", edit->comment), indentation);
    each (const char, sentence, edit->assumptions)
        write_remark(emitter, arena_printf("heddle assumes, as approved: %s", sentence), indentation);
}

/* Writes the file from `done` to the end of the edit. */
static void write_edit(Emitter *emitter, const Edit *edit, unsigned done)
{
    const Unit *unit = emitter->unit;
    Span span = edit->original->span;
    bool has_own_line = starts_line(unit, span.begin) && done <= scan_line_start(unit, span.begin);
    GPtrArray *lines = print_edit(emitter, edit, has_own_line);
    const char *margin = scan_indentation(unit, span.begin);

    copy_source(emitter, done, has_own_line ? scan_line_start(unit, span.begin) : span.begin);
    if (!has_own_line && is_run(edit)) {
        end_line(emitter);
    } else if (!has_own_line) {
        g_string_append(emitter->text, "{");
        end_line(emitter);
        g_ptr_array_remove_index(lines, 0);
        margin = arena_printf("%s%s", margin, find_step(unit, edit));
    }
    write_summary(emitter, edit, margin);
    each (PrintedLine, line, lines) {
        scan_add_words(emitter->words, line->text, strlen(line->text));
        if (line_index + 1 < lines->len) {
            write_line(emitter, line, span);
            end_line(emitter);
        } else {
            stand_for(emitter, span.end);
            g_string_append(emitter->text, line->text);
        }
    }
}

/* New code makes a function look too large to inline, though small inputs still run its own loops, and in a
 * caller they would know their sizes. Returns how much of the file is written. */
static unsigned keep_inlinable(Emitter *emitter, const Function *function, unsigned done)
{
    unsigned begin = function->span.begin;

    if (emitter->purpose != EMIT_FOR_COMPILER || function->is_external || begin < done ||
        !g_str_has_prefix(emitter->unit->text + begin, "static "))
        return done;
    copy_source(emitter, done, begin);
    g_string_append(emitter->text, "__inline__ ");
    return begin;
}

static void write_checks(Emitter *emitter)
{
    const char *checks = guards_checks(emitter->guards);

    if (!*checks)
        return;
    scan_add_words(emitter->words, checks, strlen(checks));
    write_lines(emitter, emitter->text,
                "\n\n/* heddle: the parallel code above relies on these settings. */\n");
    write_lines(emitter, emitter->text, checks);
}

static void insert_preamble(Emitter *emitter)
{
    const Unit *unit = emitter->unit;
    const char *definitions = emitter->guards ? guards_definitions(emitter->guards) : "";
    g_autoptr(GString) text = g_string_new(NULL);

    scan_add_words(emitter->words, definitions, strlen(definitions));
    const char *runtime = runtime_text_for(emitter->words);
    if (emitter->purpose == EMIT_FOR_COMPILER)
        write_lines(emitter, text, "#line 1 \"<heddle>\"\n");
    /* The weakness would spread to the program's own references. */
    if (emitter->purpose == EMIT_FOR_COMPILER && !unit->uses_openmp)
        write_lines(emitter, text, "#define HEDDLE_WEAK_OPENMP\n");
    if (unit->dialect.most_threads && *runtime)
        write_lines(emitter, text,
                    arena_printf("#define HEDDLE_MOST_THREADS %d\n", unit->dialect.most_threads));
    write_lines(emitter, text, runtime);
    write_lines(emitter, text, facts_premises(unit));
    write_lines(emitter, text, definitions);
    if (emitter->purpose == EMIT_FOR_PEOPLE && unit->tests_openmp && !unit->dialect.has_openmp)
        write_lines(emitter, text, "#undef _OPENMP /* the program below is the one without OpenMP */\n\n");
    if (emitter->purpose == EMIT_FOR_PEOPLE && *runtime)
        write_lines(emitter, text, "/* The end of heddle's runtime. */\n\n");
    if (emitter->map)
        g_string_append_printf(text, "#line 1 %s%s", lines_quote(unit->path), emitter->line_break);
    g_string_insert_len(emitter->text, directives_text_start(unit), text->str, (gssize)text->len);
}

static int compare_edits(const void *first, const void *second)
{
    unsigned left = (*(const Edit *const *)first)->original->span.begin;
    unsigned right = (*(const Edit *const *)second)->original->span.begin;

    return (left > right) - (left < right);
}

GString *emit_unit(const Unit *unit, const GPtrArray *edits, const GPtrArray *insertions, EmitPurpose purpose)
{
    insertions = insertions ? insertions : arena_list();
    if (!edits->len && !insertions->len && !*facts_offers(unit))
        return g_string_new_len(unit->text, (gssize)unit->length);

    GPtrArray *directives = directives_find(unit);
    Emitter emitter = {.unit = unit,
                       .purpose = purpose,
                       .line_break = find_line_break(unit),
                       .words = scan_set(),
                       .insertions = insertions,
                       .text = g_string_new(NULL)};
    if (purpose == EMIT_FOR_PEOPLE) {
        emitter.telling = lines_telling_words(unit, directives);
        emitter.guards = guards_new(unit, directives);
    }
    if (purpose == EMIT_FOR_COMPILER || emitter.telling)
        emitter.map = lines_map(unit, directives);

    GPtrArray *in_order = arena_list();
    unsigned done = 0;
    g_ptr_array_extend(in_order, (GPtrArray *)edits, NULL, NULL);
    g_ptr_array_sort(in_order, compare_edits);
    each (Edit, edit, in_order) {
        g_assert((edit->original->span.is_exact || edit->original->span.crosses_branches) &&
                 edit->original->span.begin >= done);
        if (!edit->name && edit->function->body->span.begin <= edit->original->span.begin &&
            edit->original->span.begin < edit->function->body->span.end)
            done = keep_inlinable(&emitter, edit->function,
                                  insert_until(&emitter, done, edit->function->span.begin));
        done = insert_until(&emitter, done, edit->original->span.begin);
        if (edit->name) {
            copy_source(&emitter, done, edit->original->span.begin);
            g_string_append(emitter.text, edit->name);
        } else {
            write_edit(&emitter, edit, done);
        }
        done = edit->original->span.end;
    }
    copy_source(&emitter, insert_until(&emitter, done, unit->length), unit->length);
    if (emitter.guards)
        write_checks(&emitter);
    write_lines(&emitter, emitter.text, facts_offers(unit));
    insert_preamble(&emitter);
    return emitter.text;
}
