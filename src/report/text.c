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
    g_autofree char *place = g_strdup_printf("%s:%lld:%lld", report_text(object, "file"),
                                             json_integer_value(json_object_get(object, "line")),
                                             json_integer_value(json_object_get(object, "column")));

    if (report_text(object, "file"))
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

    print_detail(printer, "obstacle", report_text(obstacle, "reason"));
    json_array_foreach (json_object_get(obstacle, "remarks"), index, remark) {
        print_place(printer, remark);
        print_label(printer, CYAN, "note");
        print_plain(printer, report_text(remark, "text"));
        fputc('\n', printer->stream);
    }
    print_detail(printer, "remedy", report_text(obstacle, "remedy"));
}

static const char *verdict_colour(const char *verdict)
{
    if (strcmp(verdict, "parallel") == 0 || strcmp(verdict, "restructured") == 0)
        return GREEN;
    return strcmp(verdict, "sequential") == 0 ? MAGENTA : BOLD;
}

/* What the action adds to the verdict. */
static const char *action_beyond(const char *verdict, const char *action)
{
    if (strcmp(action, verdict) == 0)
        return strcmp(verdict, "parallel") == 0 ? "shared among threads" : "left as written";
    return g_str_has_prefix(action, verdict)
               ? action + strlen(verdict) + strspn(action + strlen(verdict), ",: ")
               : action;
}

static void print_loop(const Printer *printer, const json_t *loop)
{
    const char *verdict = report_text(loop, "verdict"),
               *action = action_beyond(verdict, report_text(loop, "action"));
    const json_t *obstacle = NULL;
    size_t index = 0;

    print_place(printer, loop);
    print_label(printer, verdict_colour(verdict), verdict);
    print_plain(printer, action);
    fputs(" [", printer->stream);
    print_plain(printer, report_text(loop, "name"));
    fputs("]\n", printer->stream);
    print_detail(printer, "computes", report_text(loop, "computes"));
    print_details(printer, "step", json_object_get(loop, "steps"));
    print_details(printer, "stage", json_object_get(loop, "stages"));
    print_details(printer, "assumes", json_object_get(loop, "assumptions"));
    print_details(printer, "check", json_object_get(loop, "checks"));
    json_array_foreach (json_object_get(loop, "obstacles"), index, obstacle)
        print_obstacle(printer, obstacle);
}

static void print_files(const Printer *printer, const json_t *report, const char *key,
                        void (*print_item)(const Printer *, const json_t *), const char *otherwise)
{
    const json_t *file = NULL, *item = NULL;
    size_t file_index = 0, item_index = 0;

    json_array_foreach (json_object_get(report, "files"), file_index, file) {
        const json_t *items = json_object_get(file, key);

        json_array_foreach (items, item_index, item)
            print_item(printer, item);
        if (json_array_size(items) == 0 && !report_text(file, "error")) {
            print_label(printer, BOLD, report_text(file, "file"));
            fprintf(printer->stream, "%s\n", otherwise);
        }
    }
}

void report_print_text(const json_t *report, FILE *stream, bool has_colour)
{
    print_files(&(Printer){stream, has_colour}, report, "loops", print_loop, "no loops");
}

static void print_sources(const Printer *printer, const json_t *nest, const char *id, bool is_flow)
{
    const char *separator = is_flow ? "; flow from " : "; also from ";
    const json_t *link = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(nest, "dependences"), index, link)
        if (strcmp(report_text(link, "to"), id) == 0 &&
            json_is_true(json_object_get(link, "flow")) == is_flow) {
            fprintf(printer->stream, "%s%s", separator, report_text(link, "from"));
            separator = " ";
        }
}

static void print_kernel(const Printer *printer, const json_t *nest, const json_t *kernel, int depth)
{
    const char *id = report_text(kernel, "id"), *reason = report_text(kernel, "reason");

    fprintf(printer->stream, "%*s%s ", 4 * depth, "", id);
    print_label(printer, reason ? BOLD : GREEN, report_text(kernel, "output"));
    fprintf(printer->stream, "%s, ", report_text(kernel, "kind"));
    if (reason)
        fprintf(printer->stream, "not splittable (%s)", reason);
    else
        fputs("splittable", printer->stream);
    print_sources(printer, nest, id, true);
    print_sources(printer, nest, id, false);
    fputc('\n', printer->stream);
}

/* Opens the scope, and those around it that the last kernel's scope did not share. Gives its depth. */
static int print_scope(const Printer *printer, const json_t *nest, const char *name, const char *open)
{
    const json_t *scope = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(nest, "scopes"), index, scope) {
        if (g_strcmp0(report_text(scope, "name"), name) != 0)
            continue;
        int depth = 1 + print_scope(printer, nest, report_text(scope, "parent"), open);
        if (!g_str_has_prefix(open, name) || (open[strlen(name)] && open[strlen(name)] != '/')) {
            fprintf(printer->stream, "%*sscope ", 4 * depth, "");
            print_plain(printer, name);
            fprintf(printer->stream, ", line %lld\n", json_integer_value(json_object_get(scope, "line")));
        }
        return depth;
    }
    return 0;
}

static void print_nest(const Printer *printer, const json_t *nest)
{
    const json_t *item = NULL;
    const char *open = "";
    size_t index = 0;

    print_place(printer, nest);
    fputs("kernels of ", printer->stream);
    print_plain(printer, report_text(nest, "name"));
    fputc('\n', printer->stream);
    json_array_foreach (json_object_get(nest, "kernels"), index, item) {
        print_kernel(printer, nest, item, 1 + print_scope(printer, nest, report_text(item, "scope"), open));
        open = report_text(item, "scope");
    }
    json_array_foreach (json_object_get(nest, "merges"), index, item) {
        fputs("    merged into one scope:", printer->stream);
        for (size_t member = 0; member < json_array_size(item); member++)
            fprintf(printer->stream, " %s", json_string_value(json_array_get(item, member)));
        fputc('\n', printer->stream);
    }
}

void report_print_kernels(const json_t *report, FILE *stream, bool has_colour)
{
    print_files(&(Printer){stream, has_colour}, report, "nests", print_nest, "no kernels");
}
