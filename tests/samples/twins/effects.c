/* Legal twins of the traps about calls, jumps and the state of the process. */
#include <fenv.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "twins.h"

static int bound = N, seed = 17;
static int below_bound(int i) { return bound - i; }
int bound_changed_by_callee(int offset)
{
    for (int i = 0; i < bound; i++)
        more[i] = below_bound(i) + offset;
    return bound++;
}

static int twice(int v) { return 2 * v; }
static int thrice(int v) { return 3 * v; }
int call_function_pointer(int n, int which)
{
    int (*function)(int) = which ? twice : thrice;
    for (int i = 0; i < n; i++)
        more[i] = function(ints[i]);
    return 0;
}

static int scramble(int v)
{
    static const int primes[] = {3, 5, 7, 11};
    return v * primes[v & 3] ^ seed;
}
int call_hidden_state(int n)
{
    for (int i = 0; i < n; i++)
        more[i] = scramble(ints[i]);
    return seed++;
}

static double y1(double v) { return v * 0.5 + 1; }
int call_libm_name(int n)
{
    for (int i = 0; i < n; i++)
        reals[i] = y1(reals[i]);
    return 0;
}

double fenv_rounding_mode(int n, double *a)
{
    fesetround(FE_UPWARD);
    for (int i = 0; i < n; i++)
        a[i] = a[i] / 3;
    fesetround(FE_TONEAREST);
    return a[n - 2] - a[1] + a[n - 5];
}

int fork_after_loop(int n)
{
    int status = 0;
    for (int i = 0; i < n; i++)
        more[i] += ints[i];
    if (fork() == 0)
        _exit(more[n - 1] % 100);
    wait(&status);
    return status;
}

int io_order_exit(int n)
{
    for (int i = 0; i < n; i++)
        more[i] = abs(ints[i] - 500);
    if (more[5] > 600)
        exit(3);
    return 0;
}

int jump_out_of_loop(int n)
{
    for (int i = 0; i < n; i++) {
        if (ints[i] % 5 == 0)
            continue;
        for (int k = 0; k < 20; k++) {
            if (ints[i + k] > 900)
                break;
            more[i]++;
        }
    }
    return 0;
}

static void fill_part(int *part, int length, int value)
{
    for (int k = 0; k < length; k++)
        part[k] = part[k] * 3 + value;
}
int task_shared_buffer(int parts, int length)
{
    for (int part = 0; part < parts; part++)
        fill_part(more + part * length, length, part);
    return 0;
}

static _Thread_local int gain;
int thread_local_table(int n)
{
    int factor = gain += 3;
    for (int i = 0; i < n; i++)
        more[i] = ints[i] * factor;
    return 0;
}

static volatile int port = 4;
int volatile_atomic_counter(int n)
{
    int base = port;
    for (int i = 0; i < n; i++)
        more[i] = base + i;
    return port = more[n - 1];
}

int main(void)
{
    RUN(bound_changed_by_callee, 2);
    RUN(call_function_pointer, N, 1);
    RUN(call_hidden_state, N);
    RUN(call_libm_name, N);
    RUN(fenv_rounding_mode, N, reals);
    RUN(io_order_exit, N);
    RUN(jump_out_of_loop, N);
    RUN(task_shared_buffer, 40, 200);
    RUN(thread_local_table, N);
    RUN(volatile_atomic_counter, N);
    RUN(fork_after_loop, N);
    return 0;
}
