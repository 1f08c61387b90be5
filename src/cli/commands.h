/* commands.h: heddle's commands, one in each file. Each takes the words from its own name on, and returns
 * the exit status. */
#pragma once

#include <glib.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };

int command_cc(char **words);
int command_explain(char **words);
int command_emit(char **words);
int command_review(char **words);
int command_simulate(char **words);
int command_tune(char **words);

/* Each prints one message, and returns the status that goes with it. */
int command_fail(const char *message);
int command_misused(const char *command, const char *format, ...) G_GNUC_PRINTF(2, 3);
