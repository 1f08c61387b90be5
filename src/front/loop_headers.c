/* loop_headers.c: which parts of a `for` are present.
 *
 * libclang leaves out absent parts without saying which. Its printing of the function tells, and has
 * the macros expanded. */
#include "front/syntax.h"

#include <string.h>

enum { ALL_PARTS = 1 << LOOP_START | 1 << LOOP_CONDITION | 1 << LOOP_STEP | 1 << LOOP_BODY };

static void collect_loops(Syntax *syntax, GPtrArray *loops)
{
    if (syntax->kind == CXCursor_ForStmt)
        g_ptr_array_add(loops, syntax);
    for (int index = 0; index < syntax->count; index++)
        collect_loops(syntax->child[index], loops);
}

/* Past one character, or one whole literal. */
static const char *advance(const char *text)
{
    char quote = *text++;

    if (quote != '"' && quote != '\'')
        return text;
    while (*text && *text != quote)
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return *text ? text + 1 : text;
}

/* A bit for each part that is present, in the header whose inside starts at `text`. */
static unsigned parts_present(const char *text)
{
    unsigned parts = 1 << LOOP_BODY;
    int part = LOOP_START;

    for (int depth = 0; *text && (depth > 0 || *text != ')'); text = advance(text)) {
        depth += (*text == '(' || *text == '{') - (*text == ')' || *text == '}');
        if (*text == ';' && depth == 0)
            part = MIN(part + 1, LOOP_STEP);
        else if (*text != ' ')
            parts |= 1U << part;
    }
    return parts;
}

static GArray *printed_headers(CXCursor function)
{
    static const char opening[] = "for (";
    GArray *headers = array_new(sizeof(unsigned));
    char previous = ' ';

    for (const char *text = cursor_print(function, false); *text; previous = *text, text = advance(text)) {
        if (g_ascii_isspace(previous) && strncmp(text, opening, strlen(opening)) == 0) {
            unsigned parts = parts_present(text + strlen(opening));
            g_array_append_val(headers, parts);
        }
    }
    return headers;
}

static void spread_children(Syntax *loop, unsigned parts)
{
    Syntax **children = g_new0(Syntax *, LOOP_BODY + 1);

    for (int part = LOOP_START, next = 0; part <= LOOP_BODY; part++)
        if (parts & 1U << part)
            children[part] = loop->child[next++];
    g_free(loop->child);
    loop->child = children;
    loop->count = LOOP_BODY + 1;
}

void loop_headers_fill(Reader *reader, Syntax *definition)
{
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    GArray *headers = NULL;

    collect_loops(definition, loops);
    each (Syntax, loop, loops) {
        unsigned parts = loop->count == 1 ? 1 << LOOP_BODY : ALL_PARTS;

        if (__builtin_popcount(parts) != loop->count) {
            headers = headers ? headers : printed_headers(definition->cursor);
            parts = headers->len == loops->len ? g_array_index(headers, unsigned, loop_index) : 0;
        }
        if (__builtin_popcount(parts) == loop->count)
            spread_children(loop, parts);
        else
            reader_fail(reader, place_of(reader, clang_getRangeStart(loop->extent)),
                        "cannot tell which parts of this loop's header are present");
    }
}
