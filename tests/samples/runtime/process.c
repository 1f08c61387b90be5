/* Signals reach only the program's own thread, and a forked child can run regions from any file. */
#include "check.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int count_team(double work);

static volatile sig_atomic_t handled;

static void handle(int number)
{
    handled = number;
}

static void check_signals(void)
{
    sigset_t set;
    heddle_team team;

    signal(SIGUSR1, handle);
    REGION(HEDDLE_FORCED, {
        sigset_t own;
        sigprocmask(SIG_BLOCK, NULL, &own);
        CHECK(sigismember(&own, SIGUSR1) == !heddle_leads(&share));
        CHECK(!sigismember(&own, SIGSEGV) && !sigismember(&own, SIGFPE) && !sigismember(&own, SIGPIPE) &&
              !sigismember(&own, SIGABRT) && !sigismember(&own, SIGBUS) && !sigismember(&own, SIGXFSZ));
    });
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    count_team(HEDDLE_FORCED);
    CHECK(!handled);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    CHECK(handled == SIGUSR1);
    handled = 0;
}

int main(void)
{
    int size = count_team(HEDDLE_FORCED);

    for (int round = 0; round < 2; round++) {
        int status = -1;
        check_signals();
        pid_t child = fork();
        if (!child) {
            CHECK(count_team(HEDDLE_FORCED) == size);
            check_signals();
            _Exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
}
