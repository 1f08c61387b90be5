#include "driver/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
static struct sigaction earlier_actions[G_N_ELEMENTS(ending_signals)];
static volatile sig_atomic_t held_signal;
static volatile sig_atomic_t children[PROCESS_MOST_CHILDREN];
static int holders;

static void hold_signal(int number)
{
    int saved = errno;

    held_signal = number;
    for (size_t slot = 0; slot < G_N_ELEMENTS(children); slot++)
        if (children[slot])
            kill(children[slot], number);
    errno = saved;
}

void process_hold_signals(void)
{
    if (holders++)
        return;
    for (size_t index = 0; index < G_N_ELEMENTS(ending_signals); index++) {
        sigaction(ending_signals[index], NULL, &earlier_actions[index]);
        if (earlier_actions[index].sa_handler != SIG_IGN)
            sigaction(ending_signals[index], &(struct sigaction){.sa_handler = hold_signal}, NULL);
    }
}

void process_release_signals(void)
{
    if (--holders)
        return;
    for (size_t index = 0; index < G_N_ELEMENTS(ending_signals); index++)
        sigaction(ending_signals[index], &earlier_actions[index], NULL);
    if (held_signal)
        raise(held_signal);
}

bool process_is_interrupted(void)
{
    return held_signal != 0;
}

static void replace_child(GPid old, GPid new)
{
    size_t slot = 0;

    while (children[slot] != old) {
        slot++;
        g_assert(slot < G_N_ELEMENTS(children));
    }
    children[slot] = new;
}

static void redirect(int stream, const char *path, int flags)
{
    int file = path ? open(path, flags | O_NOCTTY, 0600) : stream;

    if (file < 0 || dup2(file, stream) < 0)
        _exit(PROCESS_NOT_STARTED);
    if (file != stream)
        close(file);
}

static void prepare_child(void *data)
{
    const ProcessOptions *options = data;

    redirect(STDIN_FILENO, options->is_helper ? "/dev/null" : NULL, O_RDONLY);
    redirect(STDOUT_FILENO, options->output, O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, options->errors, O_WRONLY | O_CREAT | O_APPEND);
    if (options->is_helper)
        setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

GPid process_start(char *const *words, ProcessOptions options)
{
    /* Descriptors stay open for make's job server. */
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN |
                        G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    g_autoptr(GError) error = NULL;
    GPid process = 0;

    if (held_signal)
        return 0;
    signal(SIGCHLD, SIG_DFL); /* if heddle's parent left it ignored, there would be no status to wait for */
    if (!g_spawn_async(NULL, (char **)words, NULL, flags, prepare_child, &options, &process, &error)) {
        if (!options.errors)
            fprintf(stderr, "heddle: %s\n", error->message);
        return 0;
    }
    replace_child(0, process);
    if (held_signal)
        kill(process, held_signal);
    return process;
}

int process_wait(GPid process)
{
    siginfo_t end = {0};

    if (!process)
        return PROCESS_NOT_STARTED;
    /* Until it is reaped, its number can name no other process or group. */
    while (waitid(P_PID, process, &end, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    replace_child(process, 0);
    if (getpgid(process) == process)
        kill(-process, SIGKILL);
    waitpid(process, NULL, 0);
    return end.si_code == CLD_EXITED ? end.si_status : PROCESS_SIGNALLED + end.si_status;
}

int process_run(char *const *words, ProcessOptions options)
{
    return process_wait(process_start(words, options));
}

int process_become(char *const *words)
{
    execvp(words[0], words);
    fprintf(stderr, "heddle: cannot run %s: %s\n", words[0], g_strerror(errno));
    return PROCESS_NOT_STARTED;
}

char *process_own_path(void)
{
    char *path = g_file_read_link("/proc/self/exe", NULL);

    return path ? path : g_strdup("heddle");
}
