/* simulation_text.c: the words and tables of a simulation's report, and their form for a terminal. */
#include "report/simulation.h"

#include "ir/arena.h"
#include "report/report.h"

double simulation_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static bool is_correct(const json_t *result)
{
    return json_is_true(json_object_get(result, "correct"));
}

char *simulation_title(const json_t *report)
{
    double tiles = simulation_number(report, "tiles");

    return g_strdup_printf("%s in %s: %s on %.0f tile%s of %s", report_text(report, "function"),
                           report_text(report, "file"), report_text(report, "scheduler"), tiles,
                           tiles == 1 ? "" : "s", report_text(report, "machine"));
}

char *simulation_summary(const json_t *report)
{
    double calls = simulation_number(report, "calls");

    return g_strdup_printf(
        "%.0f cycles in %.0f call%s, against %.0f on one tile: speed-up %.2f\n%s\n%s",
        simulation_number(report, "cycles"), calls, calls == 1 ? "" : "s",
        simulation_number(report, "sequential_cycles"), simulation_number(report, "speedup"),
        is_correct(report) ? "The output is the native run's." : "The output is NOT the native run's.",
        json_array_size(json_object_get(report, "regions")) || simulation_number(report, "tiles") == 1
            ? ""
            : "The scheduler found no loop that it can take and that would gain, so one tile ran it all.\n");
}

/* Cells are separated by tabs, and the rest of `format` must bring none. */
G_GNUC_PRINTF(2, 3) static void add_row(GPtrArray *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(table, g_strsplit(text, "\t", -1));
}

static GPtrArray *add_table(GPtrArray *tables, const char *heading)
{
    GPtrArray *table = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

    add_row(table, "%s", heading);
    g_ptr_array_add(tables, table);
    return table;
}

static void add_regions(GPtrArray *tables, const json_t *regions)
{
    GPtrArray *table =
        json_array_size(regions) ? add_table(tables, "region\tscheduler\tcycles\ton one tile") : NULL;
    const json_t *region = NULL;
    size_t index = 0;

    json_array_foreach (regions, index, region) {
        g_autofree char *file = g_strdelimit(g_strdup(report_text(region, "file")), "\t", ' ');
        add_row(table, "%s at %s:%.0f\t%s\t%.0f\t%.0f", report_text(region, "kind"), file,
                simulation_number(region, "line"), report_text(region, "scheduler"),
                simulation_number(region, "cycles"), simulation_number(region, "sequential_cycles"));
    }
}

static void add_tiles(GPtrArray *tables, const json_t *report)
{
    GPtrArray *table = add_table(tables, "tile\tat\tbusy\tstalled\ton operand\tmemory\tnetwork\tfull "
                                         "queue\tidle\tsent\treceived\thops\tmisses");
    double percent = 100 / MAX(1, simulation_number(report, "cycles"));
    const json_t *tile = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(report, "per_tile"), index, tile) {
        const json_t *stalls = json_object_get(tile, "stalls");
        add_row(
            table,
            "%zu\t%.0f,%.0f\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%\t%.0f\t%.0f\t%.0f\t%.0f",
            index, simulation_number(tile, "row"), simulation_number(tile, "column"),
            percent * simulation_number(tile, "busy"), percent * simulation_number(tile, "stalled"),
            percent * simulation_number(stalls, "operand"), percent * simulation_number(stalls, "memory"),
            percent * simulation_number(stalls, "network"), percent * simulation_number(stalls, "queue"),
            percent * simulation_number(tile, "idle"), simulation_number(tile, "sent"),
            simulation_number(tile, "received"), simulation_number(tile, "hops"),
            simulation_number(tile, "misses"));
    }
}

static void add_sweep(GPtrArray *tables, const json_t *sweep)
{
    GPtrArray *table = NULL;
    const json_t *result = NULL, *value = NULL;
    const char *key = NULL;
    size_t index = 0;

    json_array_foreach (sweep, index, result) {
        g_autoptr(GString) keys = g_string_new(NULL);
        g_autoptr(GString) values = g_string_new(NULL);

        json_object_foreach(json_object_get(result, "settings"), key, value)
        {
            g_string_append_printf(keys, "%s\t", key);
            if (json_is_string(value))
                g_string_append_printf(values, "%s\t", json_string_value(value));
            else
                g_string_append_printf(values, "%.0f\t", json_number_value(value));
        }
        if (!table)
            table = add_table(tables, g_string_append(keys, "cycles\ton one tile\tspeed-up\toutput")->str);
        add_row(table, "%s%.0f\t%.0f\t%.2f\t%s", values->str, simulation_number(result, "cycles"),
                simulation_number(result, "sequential_cycles"), simulation_number(result, "speedup"),
                is_correct(result) ? "right" : "WRONG");
    }
}

GPtrArray *simulation_tables(const json_t *report)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    add_regions(tables, json_object_get(report, "regions"));
    add_tiles(tables, report);
    add_sweep(tables, json_object_get(report, "sweep"));
    return tables;
}

static void print_table(const GPtrArray *table, FILE *stream)
{
    g_autofree long *widths = g_new0(long, g_strv_length(table->pdata[0]));

    each (char *, row, table)
        for (int column = 0; row[column]; column++)
            widths[column] = MAX(widths[column], g_utf8_strlen(row[column], -1));
    each (char *, row, table) {
        fprintf(stream, "\n%s%*s", row[0], (int)(widths[0] - g_utf8_strlen(row[0], -1)), "");
        for (int column = 1; row[column]; column++)
            fprintf(stream, "  %*s", (int)widths[column], row[column]);
    }
    fputc('\n', stream);
}

void simulation_print_text(const json_t *report, FILE *stream)
{
    g_autoptr(GPtrArray) tables = simulation_tables(report);
    g_autofree char *title = simulation_title(report), *summary = simulation_summary(report);

    fprintf(stream, "%s\n%s", title, summary);
    each (const GPtrArray, table, tables)
        print_table(table, stream);
}
