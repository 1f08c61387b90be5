/* simulation.h: the report of `heddle simulate` for people, drawn from the JSON of docs/simulate.md. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

void simulation_print_text(const json_t *report, FILE *stream);
void simulation_print_html(const json_t *report, FILE *stream);

/* What both show: a list of tables. A table is a list of rows, its heading first; a row is a GStrv. */
GPtrArray *simulation_tables(const json_t *report);
char *simulation_title(const json_t *report);
char *simulation_summary(const json_t *report);
double simulation_number(const json_t *object, const char *key);
