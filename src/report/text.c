/* text.c: a report in the shape of a compiler's messages, so that editors can jump to each place. */
#include "report/report.h"

#include <string.h>

#define BOLD "1"
#define GREEN "1;32"
#define MAGENTA "1;35"
#define CYAN "1;36"

typedef struct {
    FILE *stream;
    bool has_colour;
} Printer;

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Names and quotations come from the user's files, and must not steer the terminal or start a line. */
static void print_plain(const Printer *printer, const char *text)
{
    for (; text && *text; text = g_utf8_next_char(text)) {
        if (g_unichar_iscntrl(g_utf8_get_char(text)))
            fputc(' ', printer->stream);
        else
            fwrite(text, 1, g_utf8_next_char(text) - text, printer->stream);
    }
}

static void print_label(const Printer *printer, const char *colour, const char *text)
{
    if (printer->has_colour)
        fprintf(printer->stream, "\033[%sm", colour);
    print_plain(printer, text);
    fputs(printer->has_colour ? ":\033[m " : ": ", printer->stream);
}

static void print_place(const Printer *printer, const json_t *object)
{
    g_autofree char *place = g_strdup_printf("%s:%lld:%lld", text_of(object, "file"),
                                             json_integer_value(json_object_get(object, "line")),
                                             json_integer_value(json_object_get(object, "column")));

    if (text_of(object, "file"))
        print_label(printer, BOLD, place);
    else
        fputs("    ", printer->stream);
}

static void print_detail(const Printer *printer, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    fprintf(printer->stream, "    %s: ", label);
    print_plain(printer, text);
    fputc('\n', printer->stream);
}

static void print_details(const Printer *printer, const char *label, const json_t *texts)
{
    for (size_t index = 0; index < json_array_size(texts); index++)
        print_detail(printer, label, json_string_value(json_array_get(texts, index)));
}

static void print_obstacle(const Printer *printer, const json_t *obstacle)
{
    const json_t *remark = NULL;
    size_t index = 0;

    print_detail(printer, "obstacle", text_of(obstacle, "reason"));
    json_array_foreach (json_object_get(obstacle, "remarks"), index, remark) {
        print_place(printer, remark);
        print_label(printer, CYAN, "note");
        print_plain(printer, text_of(remark, "text"));
        fputc('\n', printer->stream);
    }
    print_detail(printer, "remedy", text_of(obstacle, "remedy"));
}

static const char *verdict_colour(const char *verdict)
{
    if (strcmp(verdict, "parallel") == 0 || strcmp(verdict, "restructured") == 0)
        return GREEN;
    return strcmp(verdict, "sequential") == 0 ? MAGENTA : BOLD;
}

static void print_loop(const Printer *printer, const json_t *loop)
{
    const json_t *obstacle = NULL;
    size_t index = 0;

    print_place(printer, loop);
    print_label(printer, verdict_colour(text_of(loop, "verdict")), text_of(loop, "verdict"));
    print_plain(printer, text_of(loop, "action"));
    fputs(" [", printer->stream);
    print_plain(printer, text_of(loop, "name"));
    fputs("]\n", printer->stream);
    print_detail(printer, "computes", text_of(loop, "computes"));
    print_details(printer, "step", json_object_get(loop, "steps"));
    print_details(printer, "check", json_object_get(loop, "checks"));
    json_array_foreach (json_object_get(loop, "obstacles"), index, obstacle)
        print_obstacle(printer, obstacle);
}

void report_print_text(const json_t *report, FILE *stream, bool has_colour)
{
    Printer printer = {stream, has_colour};
    const json_t *file = NULL, *loop = NULL;
    size_t file_index = 0, loop_index = 0;

    json_array_foreach (json_object_get(report, "files"), file_index, file) {
        const json_t *loops = json_object_get(file, "loops");

        json_array_foreach (loops, loop_index, loop)
            print_loop(&printer, loop);
        if (json_array_size(loops) == 0 && !text_of(file, "error")) {
            print_label(&printer, BOLD, text_of(file, "file"));
            fputs("no loops\n", stream);
        }
    }
}
