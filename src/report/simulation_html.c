/* simulation_html.c: a simulation as one page, with inline SVG and no script. */
#include "report/simulation.h"

#include "ir/arena.h"
#include "report/report.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 1100,
    MARGIN = 56,
    AXIS = 24,
    PLOT = WIDTH - MARGIN - 20,
    CURVE_WIDTH = 480,
    CURVE_HEIGHT = 280,
    DOUBLINGS = 6
};

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1140px;margin:2em auto;padding:0 "
    "1em;color:#1c2430;background:#fff}"
    "h1{font-size:1.4em;overflow-wrap:anywhere}h2{font-size:1.1em;margin:1.8em 0 .2em}p{margin:.3em "
    "0;white-space:pre-line}"
    "svg{width:100%;height:auto}svg "
    "text{font-size:12px;fill:#4a5565}.curve{max-width:580px}div{overflow-x:auto}"
    "table{border-collapse:collapse;margin:1.4em 0;font-variant-numeric:tabular-nums}"
    "td,th{padding:.15em .7em;text-align:right;border-bottom:1px solid "
    "#dde2e9}td:first-child,th:first-child{text-align:left}"
    ".grid{stroke:#dde2e9}.message{stroke:#1c2430;stroke-opacity:.4}"
    ".integer{fill:#3b78c4;color:#3b78c4}.float{fill:#1f9470;color:#1f9470}.memory{fill:#d9871c;color:#"
    "d9871c}"
    ".branch{fill:#8a94a3;color:#8a94a3}.call{fill:#9457b8;color:#9457b8}.port{fill:#cf4450;color:#cf4450}";

static void print_escaped(FILE *stream, const char *before, const char *text, const char *after)
{
    g_autofree char *safe = g_markup_escape_text(text, -1);

    fprintf(stream, "%s%s%s", before, safe, after);
}

static void print_scaling(FILE *stream, const json_t *points)
{
    double across = (double)CURVE_WIDTH / DOUBLINGS, up = (double)CURVE_HEIGHT / (DOUBLINGS + 1),
           floor = AXIS + CURVE_HEIGHT, left = MARGIN;
    double last[2] = {0};
    const json_t *point = NULL;
    size_t index = 0;

    fprintf(stream,
            "<h2>Scaling</h2><p>Speed-up over one tile. The dashed line is perfect scaling.</p>\n"
            "<svg class=curve role=img aria-label='Speed-up by number of tiles' viewBox='0 0 %d %d'>",
            MARGIN + CURVE_WIDTH + 2 * AXIS, CURVE_HEIGHT + 3 * AXIS);
    for (int step = 0; step <= DOUBLINGS; step++)
        fprintf(stream,
                "<path class=grid d='M%.0f %.0fh%dM%.0f %dV%.0f'/><text x=%.0f y=%.0f "
                "text-anchor=end>%d&times;</text><text x=%.0f y=%.0f text-anchor=middle>%d</text>\n",
                left, floor - (step + 1) * up, CURVE_WIDTH, left + step * across, AXIS, floor, left - 8,
                floor - (step + 1) * up + 4, 1 << step, left + step * across, floor + 16, 1 << step);
    fprintf(stream,
            "<text x=%d y=%.0f text-anchor=middle>tiles</text><path d='M%d %.0fL%d %d' stroke='#8a94a3' "
            "stroke-dasharray='4 4'/>\n",
            MARGIN + CURVE_WIDTH / 2, floor + 36, MARGIN, floor - up, MARGIN + CURVE_WIDTH, AXIS);
    json_array_foreach (points, index, point) {
        double speedup = simulation_number(point, "speedup"),
               x = left + across * log2(simulation_number(point, "tiles"));
        double y = CLAMP(floor - up * (log2(speedup) + 1), AXIS, floor);

        if (index)
            fprintf(stream, "<path d='M%.1f %.1fL%.1f %.1f' stroke='#3b78c4' stroke-width=2 />", last[0],
                    last[1], x, y);
        fprintf(stream, "<circle class=integer cx=%.1f cy=%.1f r=4 /><text x=%.1f y=%.1f>%.2f</text>\n", x, y,
                x + 6, y + 16, speedup);
        last[0] = x;
        last[1] = y;
    }
    fputs("</svg>\n", stream);
}

/* Opens a chart with a row for each tile, and cycles from `first` across it. Returns a row's height. */
static double open_chart(FILE *stream, const char *label, int tiles, double first, double length)
{
    enum { TICKS = 8, TALLEST_ROW = 36, LOWEST_ROW = 12, ALL_ROWS = 320 };
    int row = CLAMP(ALL_ROWS / tiles, LOWEST_ROW, TALLEST_ROW);

    fprintf(stream, "<svg role=img aria-label='%s' viewBox='0 0 %d %d'>", label, WIDTH,
            AXIS + row * tiles + 4);
    for (int tick = 0; tick <= TICKS; tick++)
        fprintf(stream, "<path class=grid d='M%d %dv%d'/><text x=%d y=14 text-anchor=%s>%.0f</text>",
                MARGIN + PLOT * tick / TICKS, AXIS - 4, row * tiles + 4, MARGIN + PLOT * tick / TICKS,
                tick == TICKS ? "end" : "middle", first + length * tick / TICKS);
    for (int tile = 0; tile < tiles; tile++)
        fprintf(stream, "<text x=%d y=%d text-anchor=end>tile %d</text>\n", MARGIN - 8,
                AXIS + row * tile + row / 2 + 4, tile);
    return row;
}

static void print_timeline(FILE *stream, const json_t *report, const json_t *timeline)
{
    const json_t *buckets = NULL, *busy = NULL;
    size_t tile = 0, index = 0;

    fputs("<h2>The whole run</h2><p>Cycles run across. The darker a cell, the busier its tile.</p>\n",
          stream);
    double row = open_chart(stream, "How busy each tile is over the run", (int)json_array_size(timeline), 0,
                            simulation_number(report, "cycles"));
    json_array_foreach (timeline, tile, buckets)
        json_array_foreach (buckets, index, busy) {
            double width = (double)PLOT / (double)json_array_size(buckets);
            if (json_number_value(busy) > 0)
                fprintf(stream, "<rect class=integer x=%.1f y=%.0f width=%.1f height=%.0f opacity=%.2f />\n",
                        MARGIN + width * (double)index, AXIS + row * (double)tile, width - 0.5, row - 1,
                        json_number_value(busy));
        }
    fputs("</svg>\n", stream);
}

static const char *class_of(const char *operation)
{
    static const char *const classes[][2] = {{"memory", " load store "},
                                             {"branch", " jump branch return "},
                                             {"call", " call "},
                                             {"port", " send receive signal wait "},
                                             {"float", " itof utof sqrt "}};
    g_autofree char *word = g_strconcat(" ", operation, " ", NULL);

    for (size_t index = 0; index < G_N_ELEMENTS(classes); index++)
        if (strstr(classes[index][1], word))
            return classes[index][0];
    return *operation == 'f' ? "float" : "integer";
}

static void print_event(FILE *stream, const json_t *event, double row, double length, int slot, int slots)
{
    double cycle = PLOT / length, tile = simulation_number(event, "tile"),
           receiver = simulation_number(event, "receiver");
    double start = MAX(0, simulation_number(event, "start")),
           end = MIN(length, simulation_number(event, "end"));
    const char *operation = report_text(event, "operation");

    if (tile != receiver)
        fprintf(stream, "<path class=message d='M%.1f %.1fL%.1f %.1f'/>\n", MARGIN + cycle * start,
                AXIS + row * (tile + 0.5), MARGIN + cycle * end, AXIS + row * (receiver + 0.5));
    else
        fprintf(stream,
                "<rect class=%s x=%.1f y=%.1f width=%.1f height=%.1f><title>%s, line %.0f</title></rect>\n",
                class_of(operation), MARGIN + cycle * start, AXIS + row * tile + (row - 2) * slot / slots,
                cycle * (end - start) - 1, (row - 2) / slots, operation, simulation_number(event, "line"));
}

static void print_window(FILE *stream, const json_t *report, const json_t *trace)
{
    const json_t *events = json_object_get(trace, "events"), *event = NULL;
    double length = simulation_number(trace, "length");
    int tiles = (int)simulation_number(report, "tiles");
    g_autofree int *taken = g_new0(int, (size_t)tiles *(size_t)length);
    size_t index = 0;

    fputs("<h2>Space-time schedule</h2><p>The middle of the run, cycle by cycle: <span "
          "class=integer>&#9632;</span> integer, <span class=float>&#9632;</span> floating point, "
          "<span class=memory>&#9632;</span> memory, <span class=branch>&#9632;</span> branch, <span "
          "class=call>&#9632;</span> library call, "
          "<span class=port>&#9632;</span> network port. Lines are messages. Point at an instruction for its "
          "source line.</p>\n",
          stream);
    double row = open_chart(stream, "Instructions by tile and cycle", tiles,
                            simulation_number(trace, "first"), length);
    for (int is_message = 0; is_message < 2; is_message++)
        json_array_foreach (events, index, event) {
            int tile = (int)simulation_number(event, "tile"),
                slots = (int)simulation_number(trace, "issue_width");
            int *slot = &taken[tile * (int)length + (int)MAX(0, simulation_number(event, "start"))];

            if ((tile != (int)simulation_number(event, "receiver")) == is_message)
                print_event(stream, event, row, length, (*slot)++ % slots, slots);
        }
    fputs("</svg>\n", stream);
}

static void print_table(FILE *stream, const GPtrArray *table)
{
    fputs("<div><table>\n", stream);
    each (char *, row, table) {
        fputs("<tr>", stream);
        for (int column = 0; row[column]; column++)
            print_escaped(stream, row_index ? "<td>" : "<th>", row[column], "");
        fputc('\n', stream);
    }
    fputs("</table></div>\n", stream);
}

void simulation_print_html(const json_t *report, FILE *stream)
{
    g_autoptr(GPtrArray) tables = simulation_tables(report);
    g_autofree char *title = simulation_title(report), *summary = simulation_summary(report);
    const json_t *trace = json_object_get(report, "trace");

    fprintf(stream,
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
            "content='width=device-width'>\n<style>%s</style>\n",
            style);
    print_escaped(stream, "<title>", title, "</title>\n");
    print_escaped(stream, "<h1>", title, "</h1>\n");
    print_escaped(stream, "<p>", summary, "</p>\n");
    print_scaling(stream, json_object_get(report, "scaling"));
    if (trace) {
        print_timeline(stream, report, json_object_get(trace, "timeline"));
        print_window(stream, report, trace);
    }
    fputs("<h2>Regions and tiles</h2>\n", stream);
    each (const GPtrArray, table, tables)
        print_table(stream, table);
    fputs("</html>\n", stream);
}
