/* report.h: explanations for people and for tools.
 *
 * A report is the JSON document that docs/commands.md describes. Every other format is drawn from it. */
#pragma once

#include "driver/analysis.h"

#include <stdio.h>

json_t *report_new(void);
void report_add_file(json_t *report, const char *path, const Analysis *analysis);

void report_print_json(const json_t *report, FILE *stream);
/* The loops alone: failures and refusals are messages, which the command prints. */
void report_print_text(const json_t *report, FILE *stream, bool has_colour);
