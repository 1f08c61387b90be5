#include "trial/job.h"

#include "driver/process.h"
#include "ir/arena.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RESULT, FOLDER, INPUT, OUTPUT, ERRORS, SECONDS, MEMORY, BYTES, COMMAND, ENVIRONMENT };
enum { GLANCE_NANOSECONDS = 50 * 1000 * 1000, START_BYTES = 4000 };
static const double LONGEST_GLANCE = 0.5;

static const char *result_path(const Job *job)
{
    return arena_printf("%s.result", job->output);
}

static GPid start(const Job *job, char *const *launcher)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *heddle = process_own_path();

    if (launcher)
        g_strv_builder_addv(builder, (const char **)launcher);
    g_strv_builder_add_many(builder, heddle, JOB_WATCHER, result_path(job), job->folder, job->input,
                            job->output, job->errors, arena_printf("%g", job->most_seconds),
                            arena_printf("%ld", job->most_memory), arena_printf("%ld", job->most_output),
                            job->command, NULL);
    each (const char, setting, job->environment)
        g_strv_builder_add(builder, setting);
    unlink(result_path(job));
    unlink(job->output);
    unlink(job->errors);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    return process_start(words, (ProcessOptions){"/dev/null", job->errors, .is_helper = true});
}

static void read_result(Job *job)
{
    g_auto(GStrv) words = g_strsplit(job_read_start(result_path(job)), " ", -1);

    job->end = JOB_LOST;
    if (g_strv_length(words) != 4)
        return;
    job->end = (JobEnd)g_ascii_strtoll(words[0], NULL, 10);
    job->status = (int)g_ascii_strtoll(words[1], NULL, 10);
    job->seconds = g_ascii_strtod(words[2], NULL);
    job->memory = g_ascii_strtoll(words[3], NULL, 10);
}

void jobs_run(const GPtrArray *jobs, char *const *launcher, int width)
{
    g_autofree GPid *watchers = g_new0(GPid, jobs->len + 1);

    for (guint index = 0; index < jobs->len + (guint)width; index++) {
        if (index >= (guint)width) {
            process_wait(watchers[index - width]);
            read_result(jobs->pdata[index - width]);
        }
        if (index < jobs->len)
            watchers[index] = start(jobs->pdata[index], launcher);
    }
}

const char *job_read_start(const char *path)
{
    char *text = arena_allocate(START_BYTES + 1);
    FILE *file = fopen(path, "rb");

    if (file) {
        text[fread(text, 1, START_BYTES, file)] = '\0';
        fclose(file);
    }
    return g_strchomp(text);
}

/* Calls `visit` for the children of a process, and adds up what it gives. */
static long over_children(long process, long (*visit)(long child))
{
    g_autofree char *folder = g_strdup_printf("/proc/%ld/task", process);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    long sum = 0;

    for (const char *thread = NULL; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(folder, thread, "children", NULL);
        g_autofree char *text = NULL;
        long child = 0;

        if (g_file_get_contents(path, &text, NULL, NULL))
            for (char *next = text; (child = g_ascii_strtoll(next, &next, 10));)
                sum += visit(child);
    }
    return sum;
}

static long resident_bytes(long process)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/statm", process);
    g_autofree char *text = NULL;
    char *second = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    g_ascii_strtoll(text, &second, 10);
    return g_ascii_strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) + over_children(process, resident_bytes);
}

static long end_child(long child)
{
    return kill((pid_t)child, SIGKILL) == 0 && waitpid((pid_t)child, NULL, 0) == child;
}

static void open_as(int stream, const char *path, int flags)
{
    int file = open(path, flags | O_CLOEXEC, 0600);

    if (file < 0 || dup2(file, stream) < 0)
        _exit(PROCESS_NOT_STARTED);
}

static void become_job(char **words)
{
    rlim_t bytes = g_ascii_strtoull(words[BYTES], NULL, 10);
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    open_as(STDIN_FILENO, words[INPUT], O_RDONLY);
    open_as(STDOUT_FILENO, words[OUTPUT], O_WRONLY | O_CREAT | O_APPEND);
    open_as(STDERR_FILENO, words[ERRORS], O_WRONLY | O_CREAT | O_APPEND);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (char **setting = words + ENVIRONMENT; *setting; setting++)
        putenv(*setting);
    if (chdir(words[FOLDER]) == 0)
        execl("/bin/sh", "sh", "-c", words[COMMAND], NULL);
    perror(words[FOLDER]);
    _exit(PROCESS_NOT_STARTED);
}

/* A glance that takes long means that all was suspended, as a cluster may do. That is no hang. */
static void await_end(Job *job, pid_t process, const sigset_t *signals, gint64 started)
{
    for (double awake = 0;;) {
        double before = job->seconds;
        int number = sigtimedwait(signals, NULL, &(struct timespec){0, GLANCE_NANOSECONDS}), status = 0;
        struct rusage usage;

        job->seconds = (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND;
        awake += MIN(job->seconds - before, LONGEST_GLANCE);
        if (number > 0 && number != SIGCHLD)
            return;
        if (wait4(process, &status, WNOHANG, &usage) == process) {
            job->status = WIFEXITED(status) ? WEXITSTATUS(status) : PROCESS_SIGNALLED + WTERMSIG(status);
            job->memory = MAX(job->memory, usage.ru_maxrss << 10);
            job->end = job->status == PROCESS_SIGNALLED + SIGXFSZ ? JOB_TOO_WORDY : JOB_ENDED;
            return;
        }
        long resident = over_children(getpid(), resident_bytes);
        job->memory = MAX(job->memory, resident);
        if (awake > job->most_seconds || job->memory > job->most_memory) {
            job->end = job->memory > job->most_memory ? JOB_TOO_LARGE : JOB_TOO_LONG;
            return;
        }
    }
}

int job_watch(char **words)
{
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;

    if (g_strv_length(words) < ENVIRONMENT)
        return EXIT_FAILURE;
    sigemptyset(&signals);
    for (size_t index = 0; index < G_N_ELEMENTS(awaited); index++)
        sigaddset(&signals, awaited[index]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that even what leaves the job's group comes back here */

    Job job = {.most_seconds = g_ascii_strtod(words[SECONDS], NULL),
               .most_memory = g_ascii_strtoll(words[MEMORY], NULL, 10)};
    gint64 started = g_get_monotonic_time();
    pid_t process = fork();
    if (process < 0)
        return EXIT_FAILURE;
    if (process == 0)
        become_job(words);
    await_end(&job, process, &signals, started);
    kill(-process, SIGKILL);
    while (over_children(getpid(), end_child))
        continue;

    g_autofree char *result = g_strdup_printf("%d %d %.6f %ld", job.end, job.status, job.seconds, job.memory);
    return g_file_set_contents_full(words[RESULT], result, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
