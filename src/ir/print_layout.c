#include "ir/print_layout.h"

#include "ir/print_scan.h"

#include <limits.h>
#include <string.h>

enum { LINE_WIDTH = 110, TAB_WIDTH = 8, SHORTEST_PART = 24 };

static void string_free(void *string)
{
    g_string_free(string, true);
}

Layout layout_new(const PrintRequest *request)
{
    return (Layout){.request = request,
                    .lines = arena_list(),
                    .text = arena_adopt(g_string_new(NULL), string_free),
                    .margin = request->margin ? request->margin : "",
                    .margins = arena_list()};
}

static const char *deeper(const Layout *layout, const char *indent, int levels)
{
    for (; levels > 0; levels--)
        indent = arena_printf("%s%s", indent, layout->request->step ? layout->request->step : "    ");
    return indent;
}

const char *layout_indentation(const Layout *layout)
{
    return layout->indent ? layout->indent : deeper(layout, layout->margin, layout->hanging);
}

bool layout_in_directive(const Layout *layout)
{
    return layout->text->str[0] == '#' && !layout->line.is_continued;
}

static int width_of(const char *indent)
{
    int width = 0;

    for (; *indent; indent++)
        width += *indent == '\t' ? TAB_WIDTH : 1;
    return width;
}

/* How bad it is to break a line after `token`; negative if it is no place for that. */
static int break_cost(const char *start, const char *token)
{
    if (token[1] != ' ' || token == start)
        return -1;
    if (*token == ';' || ((*token == '&' || *token == '|') && token[-1] == *token))
        return 0;
    if (*token == ',')
        return 1;
    if (token[-1] != ' ' || !strchr("?:+-=*/<>", *token))
        return -1;
    return strchr("?:+-", *token) ? 2 : 3;
}

/* The length of the first part of `text`: it ends at the loosest place within `room`. 0 if there is none. */
static long first_part(const char *text, long room, int *nesting)
{
    const char *end = text + strlen(text);
    long best = 0;
    int best_cost = INT_MAX;
    int depth = *nesting;

    for (const char *at = text; at < end && (at - text < room || !best); at = scan_token(at, end)) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        int cost = break_cost(text, at);
        if (cost < 0 || at - text < SHORTEST_PART || 4 * depth + cost > best_cost)
            continue;
        best = at + 1 - text;
        best_cost = 4 * depth + cost;
        *nesting = depth;
    }
    return best;
}

static void add_line(Layout *layout, const char *indent, const char *text, long length)
{
    layout->line.text = arena_printf("%s%.*s", indent, (int)length, text);
    g_ptr_array_add(layout->lines, arena_copy(&layout->line));
}

static void flush(Layout *layout)
{
    bool may_break = !layout->is_rigid && !layout->line.is_pinned && !layout->line.is_continued &&
                     !layout_in_directive(layout) && !layout->request->pins_all;
    const char *first_indent =
        layout->text->len || layout->line.is_original ? layout_indentation(layout) : "";
    const char *indent = first_indent;
    const char *text = layout->text->str;
    int nesting = 0;

    while (may_break && width_of(indent) + strlen(text) > LINE_WIDTH) {
        long length = first_part(text, LINE_WIDTH - width_of(indent), &nesting);
        if (!length || !text[length + 1])
            break;
        add_line(layout, indent, text, length);
        text += length + 1;
        indent = deeper(layout, first_indent, 2);
    }
    add_line(layout, indent, text, (long)strlen(text));
    layout->line = (PrintedLine){0};
    layout->indent = NULL;
    layout->is_rigid = false;
    layout->quote = 0;
    g_string_truncate(layout->text, 0);
}

static void trim(GString *text)
{
    while (text->len && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
}

static bool is_header(const char *text)
{
    return g_regex_match_simple("^(} )?(else *$|do *$|(else )?(if|for|while|switch) ?\\(.*\\) *$)", text,
                                G_REGEX_RAW, 0);
}

bool layout_awaits_body(const Layout *layout)
{
    return layout->text->len ? is_header(layout->text->str) : layout->hanging > 0;
}

void layout_end_line(Layout *layout)
{
    if (!layout->text->len) {
        layout->line = (PrintedLine){0};
        return;
    }
    trim(layout->text);
    char last = layout->text->str[layout->text->len - 1];
    int hanging = layout->hanging;
    if (!layout_in_directive(layout))
        hanging = strchr(")eo", last) && is_header(layout->text->str) ? hanging + 1 : 0;
    flush(layout);
    layout->hanging = hanging;
}

GPtrArray *layout_finish(Layout *layout)
{
    layout_end_line(layout);
    return layout->lines;
}

static void append(Layout *layout, const char *text, long length)
{
    if (!length)
        return;
    layout->indent = layout_indentation(layout);
    g_string_append_len(layout->text, text, length);
}

void layout_word(Layout *layout, const char *word)
{
    /* `-` before `-x` or `&` before `&x` would make another token. */
    if (layout->text->len && *word && strchr("+-&", *word) &&
        layout->text->str[layout->text->len - 1] == *word)
        append(layout, " ", 1);
    append(layout, word, (long)strlen(word));
}

static void open_brace(Layout *layout)
{
    if (!layout->text->len && layout->hanging) {
        layout->hanging--;
        layout->indent = NULL;
    }
    g_ptr_array_add(layout->margins, (char *)layout->margin);
    layout->indent = layout_indentation(layout);
    layout->margin = deeper(layout, layout->indent, 1);
}

static void close_brace(Layout *layout)
{
    if (!layout->margins->len)
        return;
    if (!layout->text->len) {
        size_t step = strlen(deeper(layout, "", 1));
        layout->indent = arena_printf("%.*s", (int)(strlen(layout->margin) - step), layout->margin);
    }
    layout->margin = g_ptr_array_steal_index(layout->margins, layout->margins->len - 1);
}

static void code_character(Layout *layout, const char *at)
{
    if (layout->quote) {
        if (*at == layout->quote)
            layout->quote = 0;
    } else if (*at == '"') {
        layout->quote = *at;
    } else if (*at == '{') {
        open_brace(layout);
    } else if (*at == '}') {
        close_brace(layout);
    } else if (*at == ' ' && !layout->text->len) {
        return;
    }
    append(layout, at, 1);
}

void layout_code(Layout *layout, const char *code)
{
    for (const char *at = code; *at; at++) {
        if (*at == '\n' && at > code && at[-1] == '\n') {
            flush(layout);
        } else if (*at == '\n') {
            layout_end_line(layout);
        } else if (*at == PRINT_GUARD[0]) {
            layout_word(layout, layout->request->guard ? layout->request->guard : "");
        } else if (*at == '\\' && layout->quote && at[1]) {
            append(layout, at++, 2);
        } else {
            code_character(layout, at);
        }
    }
}

void layout_open_body(Layout *layout)
{
    PrintedLine *last = layout->lines->len ? layout->lines->pdata[layout->lines->len - 1] : NULL;

    if (layout->text->len) {
        trim(layout->text);
        layout_code(layout, " {\n");
    } else if (layout->hanging && last && !strchr(last->text, '#')) {
        last->text = arena_printf("%s {", last->text);
        g_ptr_array_add(layout->margins, (char *)layout->margin);
        layout->margin = deeper(layout, layout->margin, layout->hanging);
        layout->hanging = 0;
    } else {
        layout_code(layout, "{\n");
    }
}

void layout_mark(Layout *layout, unsigned position)
{
    if (layout->line.has_source)
        return;
    layout->line.has_source = true;
    layout->line.source = position;
}

void layout_original(Layout *layout)
{
    layout_end_line(layout);
    layout->line.is_original = true;
    flush(layout);
    layout->hanging = 0;
}

static bool is_on_line_of(const Layout *layout, unsigned position)
{
    const char *text = layout->request->unit->text;
    const char *end = text + MAX(position, layout->line.source);

    return scan_line_end(text + MIN(position, layout->line.source), end) == end;
}

/* Puts text that may tell its line number on a line that stands for its own. */
static void pin(Layout *layout, unsigned begin, unsigned end)
{
    const PrintRequest *request = layout->request;

    if (layout_in_directive(layout) || (!request->pins_all && !request->telling))
        return;
    if (!request->pins_all &&
        !scan_sets_meet(scan_expanded_words(request->unit, begin, end), request->telling))
        return;
    bool is_adrift = layout->line.is_continued && !layout->line.is_pinned;
    if (is_adrift || (layout->line.has_source && !is_on_line_of(layout, begin))) {
        const char *indent = layout_indentation(layout);
        layout_end_line(layout);
        layout->indent = indent;
    }
    layout_mark(layout, begin);
    layout->line.is_pinned = true;
}

static const char *reindent(Layout *layout, const char *at, const char *end, const char *from, const char *to)
{
    if (!from) {
        layout->indent = "";
        return at;
    }
    for (; at < end && *from && *at == *from; from++)
        at++;
    const char *extra = at;
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    layout->indent = arena_printf("%s%.*s", to, (int)(at - extra), extra);
    return at;
}

void layout_source(Layout *layout, unsigned begin, unsigned end, const char *from, const char *to)
{
    const char *text = layout->request->unit->text;
    const char *stop = text + end;
    const char *at = text + begin;

    if (at == stop)
        return;
    pin(layout, begin, end);
    bool is_pinned = layout->line.is_pinned;
    if (strchr("+-&", *at))
        layout_word(layout, (char[]){*at++, 0});
    for (bool is_first = true;; is_first = false) {
        const char *line_end = scan_line_end(at, stop);
        append(layout, at, line_end - at);
        layout->is_rigid |= g_strstr_len(at, line_end - at, "/*") || g_strstr_len(at, line_end - at, "//");
        if (line_end == stop)
            return;
        bool is_joined = layout->text->len || !is_first;
        layout->is_rigid = true;
        if (is_joined)
            flush(layout);
        at = line_end + scan_line_break(line_end, stop);
        layout->hanging = 0;
        layout->line = (PrintedLine){
            .source = at - text, .has_source = true, .is_pinned = is_pinned, .is_continued = is_joined};
        at = reindent(layout, at, stop, from, to);
    }
}
