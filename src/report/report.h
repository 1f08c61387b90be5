/* report.h: explanations for people and for tools.
 *
 * A report is the JSON document that docs/commands.md describes. Every other format is drawn from it. */
#pragma once

#include "driver/analysis.h"

#include <stdio.h>

json_t *report_new(void);
void report_add_file(json_t *report, const char *path, const Analysis *analysis);
const char *report_text(const json_t *object, const char *key); /* NULL if it is no string */

void report_print_json(const json_t *report, FILE *stream);
/* The loops alone: failures and refusals are messages, which the command prints. */
void report_print_text(const json_t *report, FILE *stream, bool has_colour);

/* The graphs of kernels alone. */
void report_print_kernels(const json_t *report, FILE *stream, bool has_colour);
void report_print_dot(const json_t *report, FILE *stream);
