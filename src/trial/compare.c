#include "trial/compare.h"

#include "ir/arena.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 400, SHOWN_BEFORE = 60, SHOWN = 120 };

typedef struct {
    const char *next, *end;      /* the rest of the file */
    const char *line, *line_end; /* with its line break; NULL past the last */
    long number;
} Reader;

typedef struct {
    double value, last_place; /* the latter is 0 for an integer */
    size_t length;            /* 0 if there is no number */
} Number;

static bool is_ignored(const Reader *reader, const Leniency *leniency)
{
    const char *end = reader->line_end;

    while (end > reader->line && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    each (const GRegex, pattern, leniency->ignored)
        if (g_regex_match_full(pattern, reader->line, end - reader->line, 0, 0, NULL, NULL))
            return true;
    return false;
}

static void advance(Reader *reader, const Leniency *leniency)
{
    do {
        reader->number++;
        reader->line = reader->next < reader->end ? reader->next : NULL;
        if (!reader->line)
            return;
        const char *line_break = memchr(reader->line, '\n', reader->end - reader->line);
        reader->next = reader->line_end = line_break ? line_break + 1 : reader->end;
    } while (is_ignored(reader, leniency));
}

/* Takes the blanks before it too, since a sign or a digit more moves a padded column. */
static Number read_number(const char *at, const char *end)
{
    const char *start = at;
    char text[LONGEST_NUMBER + 1] = {0}, *rest = NULL;

    while (at < end && *at == ' ')
        at++;
    if (at == end || !*at || !strchr("+-.0123456789", *at))
        return (Number){0};
    memcpy(text, at, MIN(end - at, LONGEST_NUMBER));

    Number number = {.value = g_ascii_strtod(text, &rest)};
    *rest = '\0';
    bool is_hexadecimal = strpbrk(text, "xX");
    const char *point = strchr(text, '.'), *exponent = strpbrk(text, is_hexadecimal ? "pP" : "eE");
    if (rest == text || !isfinite(number.value))
        return (Number){0};
    number.length = (size_t)((at - start) + (rest - text));
    if (is_hexadecimal && exponent)
        number.last_place = G_MINDOUBLE;
    else if (!is_hexadecimal && (point || exponent))
        number.last_place = pow(10, (exponent ? g_ascii_strtod(exponent + 1, NULL) : 0) -
                                        (double)(point ? (exponent ? exponent : rest) - point - 1 : 0));
    return number;
}

/* Values within the tolerance can still round to neighbouring digits when they are printed. */
static bool is_close(Number wanted, Number got, const Leniency *leniency)
{
    double rounding = wanted.last_place && got.last_place ? MIN(wanted.last_place, got.last_place) : 0;
    double size = MAX(fabs(wanted.value), fabs(got.value));

    return (wanted.last_place || got.last_place) &&
           fabs(wanted.value - got.value) <= leniency->relative * size + leniency->absolute +
                                                 (rounding < size / 1000 ? 1.001 * rounding : 0);
}

/* The offset in the wanted line at which they part, or -1. */
static long find_difference(const Reader *wanted, const Reader *got, const Leniency *leniency)
{
    const char *left = wanted->line, *right = got->line;
    bool reads_numbers = leniency->relative > 0 || leniency->absolute > 0;

    if (wanted->line_end - left == got->line_end - right && memcmp(left, right, got->line_end - right) == 0)
        return -1;
    while (left < wanted->line_end && right < got->line_end) {
        bool is_in_word =
            left > wanted->line && (g_ascii_isalnum(left[-1]) || left[-1] == '_') && g_ascii_isdigit(*left);
        Number first = reads_numbers && !is_in_word ? read_number(left, wanted->line_end) : (Number){0};
        Number second = first.length ? read_number(right, got->line_end) : first;

        if (second.length && is_close(first, second, leniency)) {
            left += first.length;
            right += second.length;
        } else if (*left == *right && first.length == second.length &&
                   memcmp(left, right, first.length) == 0) {
            left += MAX(first.length, 1);
            right += MAX(first.length, 1);
        } else {
            break;
        }
    }
    return left == wanted->line_end && right == got->line_end ? -1 : left - wanted->line;
}

static const char *show(const Reader *reader, long offset)
{
    if (!reader->line)
        return "(no such line)";

    const char *from = MIN(reader->line + MAX(offset - SHOWN_BEFORE, 0), reader->line_end);
    const char *end = MIN(from + SHOWN, reader->line_end);
    GString *text = g_string_new(from > reader->line ? "..." : "");
    for (const char *at = from; at < end && *at != '\n'; at++)
        if (g_ascii_isprint(*at))
            g_string_append_c(text, *at);
        else
            g_string_append_printf(text, "\\x%02x", (guchar)*at);
    g_string_append(text, end < reader->line_end ? "..." : "");
    return arena_adopt(g_string_free(text, false), g_free);
}

static Reader start_reading(GMappedFile *file)
{
    const char *text = g_mapped_file_get_length(file) ? g_mapped_file_get_contents(file) : "";

    return (Reader){.next = text, .end = text + g_mapped_file_get_length(file)};
}

const char *compare_files(const char *wanted, const char *got, const Leniency *leniency)
{
    g_autoptr(GMappedFile) first = g_mapped_file_new(wanted, false, NULL);
    g_autoptr(GMappedFile) second = g_mapped_file_new(got, false, NULL);

    if (!first || !second)
        return first ? "is missing" : second ? "was not written before" : NULL;
    for (Reader left = start_reading(first), right = start_reading(second);;) {
        advance(&left, leniency);
        advance(&right, leniency);
        if (!left.line && !right.line)
            return NULL;

        long offset = left.line && right.line ? find_difference(&left, &right, leniency) : 0;
        if (offset >= 0)
            return arena_printf("differs at line %ld:\n    < %s\n    > %s", left.number, show(&left, offset),
                                show(&right, offset));
    }
}
