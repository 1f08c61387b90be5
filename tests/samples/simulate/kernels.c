/* Small kernels, each of which suits another scheduler. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 2048 };

static float x[N], y[N];
static unsigned char bytes[N];

static void saxpy(int n, float a)
{
    for (int i = 0; i < n; i++)
        y[i] = a * x[i] + y[i];
}

/* One stage takes long in the first iterations of each 16, and the other in the last. */
static unsigned bursts(int n)
{
    unsigned first = 1, second = 2;
    for (int i = 0; i < n; i++) {
        for (int k = i % 16 < 8 ? 12 : 1; k > 0; k--)
            first = first * 33 + (first >> 9);
        second ^= first;
        for (int k = i % 16 < 8 ? 1 : 12; k > 0; k--)
            second = second * 37 + (second >> 11);
    }
    return second;
}

/* Two recurrences that feed each other, so tiles that split them talk in each iteration. */
static double coupled(int n)
{
    double u = 0.3, v = 0.7;
    for (int i = 0; i < n; i++) {
        double next = cos(u + v);
        v = sin(u - v);
        u = next;
    }
    return u + v;
}

static int escapes(double re, double im)
{
    double a = 0, b = 0;
    int count = 0;
    while (a * a + b * b < 4) {
        double next = a * a - b * b + re;
        b = 2 * a * b + im;
        a = next;
        if (++count == 30)
            break;
    }
    return count;
}

static void mandelbrot(int side)
{
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++)
            bytes[i * side + j] = (unsigned char)escapes(3.0 * j / side - 2, 2.0 * i / side - 1);
}

static void give_up(int n)
{
    for (int i = 0; i < n; i++) {
        x[i] = sqrtf(y[i] + 5);
        if (i == 77) {
            printf("%a\n", x[i]);
            exit(4);
        }
    }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : N;
    long sum = 0;
    for (int i = 0; i < N; i++)
        x[i] = (float)(i % 17);
    saxpy(n, 1.5f);
    saxpy(n, 0.1f);
    mandelbrot(40);
    for (int i = 0; i < N; i++)
        sum += (long)(y[i] * 10) * (i % 5) + bytes[i] * (i % 7);
    printf("%ld %u %a\n", sum, bursts(n / 4), coupled(n / 4));
    give_up(n);
    return 0;
}
