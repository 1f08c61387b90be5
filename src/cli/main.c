/* main.c: choosing the command. */
#include "cli/commands.h"
#include "driver/compiler.h"
#include "trial/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(char **words);
} commands[] = {{"cc", command_cc},     {"explain", command_explain}, {"emit", command_emit},
                {"tune", command_tune}, {"review", command_review},   {"simulate", command_simulate}};

static const char help[] =
    "heddle turns sequential C into parallel C with the same behaviour.\n"
    "\n"
    "Usage:\n"
    "  heddle cc [--plan=FILE] ARGS         stand in for the C compiler; also as heddle-cc\n"
    "    --check-assumptions                build a sequential program that tests the plan's assumptions\n"
    "  heddle explain FILE.c... [-- FLAGS]  say what becomes of each loop, and why\n"
    "  heddle emit FILE.c [-- FLAGS]        print the parallel source\n"
    "  heddle review PLAN                   approve or reject a plan's assumptions\n"
    "  heddle tune FILE.c... --run CMD      measure what pays, and save the best plan\n"
    "  heddle simulate FILE.c --function F  run a function on a model of a tiled processor\n"
    "  heddle --help | --version\n"
    "\n"
    "FLAGS are your compiler flags; -p compile_commands.json can stand for the files and flags.\n"
    "`heddle COMMAND --help` lists a command's options.\n"
    "\n"
    "Environment:\n"
    "  HEDDLE_CC          the real compiler (default: cc)\n"
    "  HEDDLE_PROJECT     a compile_commands.json with the program's other files\n"
    "  HEDDLE_PLAN        a plan to follow in place of the cost model\n"
    "  HEDDLE_FORCE=1     apply legal steps whatever they cost, for testing\n"
    "  HEDDLE_TIME_LIMIT  seconds of analysis for one file (default: 60)\n"
    "  OMP_NUM_THREADS    how many threads a built program uses\n";

int command_fail(const char *message)
{
    fprintf(stderr, "heddle: error: %s\n", message);
    return STATUS_FAILED;
}

int command_misused(const char *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "heddle: error: %s; see `heddle %s%s--help`\n", message, command, *command ? " " : "");
    return STATUS_USAGE;
}

static int run(char **words)
{
    if (compiler_is_stand_in_name(words[0]))
        return command_cc(words);
    if (!words[1])
        return command_misused("", "no command was given");
    if (strcmp(words[1], JOB_WATCHER) == 0)
        return job_watch(words + 2);
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
        if (strcmp(words[1], commands[index].name) == 0)
            return commands[index].run(words + 1);

    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0)
        fputs(help, stdout);
    else if (strcmp(words[1], "--version") == 0)
        puts("heddle " HEDDLE_VERSION);
    else
        return command_misused("", "unknown %s %s", words[1][0] == '-' ? "option" : "command", words[1]);
    return STATUS_DONE;
}

int main(int argc, char **argv)
{
    int status = argc > 0 ? run(argv) : STATUS_USAGE;

    if (fflush(stdout) != 0 || ferror(stdout)) {
        g_autofree char *message = g_strconcat("cannot write the output: ", g_strerror(errno), NULL);
        return command_fail(message);
    }
    return status;
}
