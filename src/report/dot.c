/* dot.c: the graphs of kernels for Graphviz: a box for each scope, and solid arrows for flow dependences. */
#include "report/report.h"

typedef struct {
    FILE *stream;
    const json_t *nest;
    int number; /* of the nest, which keeps its nodes apart from the others' */
    int clusters;
} Drawing;

/* Within quotes. Graphviz gives meaning to backslashes and to HTML entities. */
static void print_escaped(FILE *stream, const char *text)
{
    for (; text && *text; text++) {
        if (*text == '&')
            fputs("&amp;", stream);
        else if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text);
        else
            fputc(g_ascii_iscntrl(*text) ? ' ' : *text, stream);
    }
}

static void print_kernel(const Drawing *drawing, const json_t *kernel)
{
    const char *id = report_text(kernel, "id");
    bool is_splittable = json_is_true(json_object_get(kernel, "splittable"));

    fprintf(drawing->stream, "n%d_%s [label=\"%s: ", drawing->number, id, id);
    print_escaped(drawing->stream, report_text(kernel, "output"));
    fprintf(drawing->stream, "\\n%s\\n%s\"%s];\n", report_text(kernel, "kind"),
            is_splittable ? "splittable" : "not splittable", is_splittable ? ", fillcolor=palegreen" : "");
}

static void print_scope(Drawing *drawing, const json_t *scope)
{
    const char *name = report_text(scope, "name");
    const json_t *item = NULL;
    size_t index = 0;

    fprintf(drawing->stream, "subgraph cluster_%d {\nlabel=\"", drawing->clusters++);
    print_escaped(drawing->stream, name);
    fputs("\\n", drawing->stream);
    print_escaped(drawing->stream, report_text(scope, "file"));
    fprintf(drawing->stream, ":%lld\";\n", json_integer_value(json_object_get(scope, "line")));
    json_array_foreach (json_object_get(drawing->nest, "kernels"), index, item)
        if (g_strcmp0(report_text(item, "scope"), name) == 0)
            print_kernel(drawing, item);
    json_array_foreach (json_object_get(drawing->nest, "scopes"), index, item)
        if (g_strcmp0(report_text(item, "parent"), name) == 0)
            print_scope(drawing, item);
    fputs("}\n", drawing->stream);
}

static void print_edge(const Drawing *drawing, const char *from, const char *to, const char *attributes)
{
    fprintf(drawing->stream, "n%d_%s -> n%d_%s [%s];\n", drawing->number, from, drawing->number, to,
            attributes);
}

static void print_nest(Drawing *drawing)
{
    const json_t *item = NULL;
    size_t index = 0;

    print_scope(drawing, json_array_get(json_object_get(drawing->nest, "scopes"), 0));
    json_array_foreach (json_object_get(drawing->nest, "dependences"), index, item)
        print_edge(drawing, report_text(item, "from"), report_text(item, "to"),
                   json_is_true(json_object_get(item, "flow")) ? "style=solid"
                                                               : "style=dashed, constraint=false");
    json_array_foreach (json_object_get(drawing->nest, "merges"), index, item)
        for (size_t member = 1; member < json_array_size(item); member++)
            print_edge(drawing, json_string_value(json_array_get(item, member - 1)),
                       json_string_value(json_array_get(item, member)),
                       "label=merged, dir=none, color=darkgreen, penwidth=3");
}

void report_print_dot(const json_t *report, FILE *stream)
{
    Drawing drawing = {.stream = stream};
    const json_t *file = NULL;
    size_t file_index = 0, nest_index = 0;

    fputs("digraph kernels {\nnode [shape=box, style=\"rounded,filled\", fillcolor=white];\n", stream);
    json_array_foreach (json_object_get(report, "files"), file_index, file)
        json_array_foreach (json_object_get(file, "nests"), nest_index, drawing.nest) {
            drawing.number++;
            print_nest(&drawing);
        }
    fputs("}\n", stream);
}
