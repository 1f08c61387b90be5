/* process.h: child processes that do not outlive heddle. A status is a shell's: 128 + N after signal N. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { PROCESS_NOT_STARTED = 127, PROCESS_SIGNALLED = 128, PROCESS_MOST_CHILDREN = 260 };

typedef struct {
    const char *output, *errors; /* files that take stdout and stderr; NULL shares heddle's own */
    bool is_helper;              /* reads no input, and takes its own children with it when it ends */
} ProcessOptions;

/* 0 if it could not be started. */
GPid process_start(char *const *words, ProcessOptions options);
int process_wait(GPid process);
int process_run(char *const *words, ProcessOptions options);

/* Replaces heddle with the command; returns a status only if that fails. */
int process_become(char *const *words);

/* Between these two, a signal that would end heddle ends its children and lets no more of them start.
 * The outermost release then delivers it. */
void process_hold_signals(void);
void process_release_signals(void);
bool process_is_interrupted(void);

/* This program's own file. The caller frees the result. */
char *process_own_path(void);
