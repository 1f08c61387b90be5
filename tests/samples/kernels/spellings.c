/* Each function named like_* is a kernel in disguise; each named not_* only looks like one. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { long total; int best; } Stats;
static int larger(int a, int b) { if (a > b) return a; return b; }
static long plus(long a, long b) { return a + b; }
static void add_to(long *sum, int x) { long old = *sum; *sum = old + x; }

static long like_temporary(int n, const int *a) { long s = 1, t; for (int i = 0; i < n; i++) { t = s + a[i]; s = t; } return s; }
static long like_choice(int n, const int *a) { long s = 2; for (int i = 0; i < n; i++) s = a[i] & 1 ? s + a[i] : s; return s; }
static long like_arms(int n, const int *a)
{
    long s = 3;
    for (int i = 0; i < n; i++) {
        long t;
        if (a[i] > 500) t = s - i; else t = a[i] + s;
        if (a[i] % 7 == 0) continue;
        s = t;
    }
    return s;
}
static long like_switch(int n, const int *a)
{
    unsigned s = 4;
    for (int i = 0; i < n; i++) {
        unsigned t = s;
        for (int k = 0; k < a[i] % 4; k++)
            switch (k) { case 0: t ^= a[i]; break; case 1: t = i ^ t; /* fall through */ default: t ^= 9; }
        s = t;
    }
    return s;
}
static long like_field(int n, const int *a, Stats *p) { for (int i = 0; i < n; i++) { long t = p->total; p->total = t + a[i]; } return p->total; }
static long like_callee(int n, const int *a) { long s = 5; for (int i = 0; i < n; i++) s = plus(s, a[i]); return s; }
static long like_pointer(int n, const int *a) { long s = 6; for (int i = 0; i < n; i++) add_to(&s, a[i]); return s; }
static long like_maximum(int n, const int *a) { int m = -1; for (int i = 0; i < n; i++) { int t = a[i] > m ? a[i] : m; m = t; } return m; }
static long like_larger(int n, const int *a) { int m = -1; for (int i = 0; i < n; i++) m = larger(m, a[i]); return m; }
static long like_location(int n, const int *a)
{
    int m = 2000, at = -1;
    for (int i = 0; i < n; i++) {
        if (a[i] >= m) continue;
        m = a[i];
        at = i;
    }
    return m * 100000L + at;
}
static long like_histogram(int n, const int *a, long *bins)
{
    for (int i = 0; i < n; i++) {
        long old = bins[a[i] & 15];
        int weight = i % 3;
        bins[a[i] & 15] = old + weight;
    }
    return bins[3];
}

static long not_stored(int n, const int *a, long *out) { long s = 0; for (int i = 0; i < n; i++) { long t = s + a[i]; out[i] = t; s = t; } return s; }
static long not_gated(int n, const int *a) { long s = 0; for (int i = 0; i < n; i++) { long t = s + a[i]; s = t < 9000 ? t : s; } return s; }
static long not_reset(int n, const int *a) { long s = 0; for (int i = 0; i < n; i++) s = a[i] % 50 ? s + a[i] : 0; return s; }
static long not_twice(int n, const int *a) { unsigned s = 0; for (int i = 0; i < n; i++) { unsigned t = s + a[i]; s = t + s; } return s; }
static long not_negated(int n, const int *a) { long s = 0; for (int i = 0; i < n; i++) { long t = s; s = a[i] - t; } return s; }
static long not_narrowed(int n, const int *a) { long s = 0; for (int i = 0; i < n; i++) { short t = (short)(s + a[i]); s = t; } return s; }
static long not_mixed(int n, const int *a) { unsigned s = 1; for (int i = 0; i < n; i++) s = a[i] & 1 ? s + 2 : s * 3; return s; }
static long not_kept(int n, const int *a) { long s = 0, t = 0; for (int i = 0; i < n; i++) { t = s; s = t + a[i]; } return s ^ t; }
static long not_stale(int n, const int *a, long *bins)
{
    for (int i = 0; i < n; i++) {
        long old = bins[a[i] & 15];
        bins[i & 15] += 1;
        bins[a[i] & 15] = old + 2;
    }
    return bins[3];
}

int main(void)
{
    enum { N = 5000 };
    static int a[N];
    static long out[N], bins[16];
    Stats stats = {7, 0};
    unsigned seed = 5;

    for (int i = 0; i < N; i++)
        a[i] = (int)((seed = seed * 1664525u + 1013904223u) >> 8) % 1000;
    printf("%ld %ld %ld %ld\n", like_temporary(N, a), like_choice(N, a), like_arms(N, a), like_switch(N, a));
    printf("%ld %ld %ld\n", like_field(N, a, &stats), like_callee(N, a), like_pointer(N, a));
    printf("%ld %ld %ld %ld\n", like_maximum(N, a), like_larger(N, a), like_location(N, a), like_histogram(N, a, bins));
    printf("%ld %ld %ld %ld\n", not_stored(N, a, out), not_gated(N, a), not_reset(N, a), not_twice(N, a));
    printf("%ld %ld %ld %ld\n", not_negated(N, a), not_narrowed(N, a), not_mixed(N, a), not_kept(N, a));
    printf("%ld %ld\n", not_stale(N, a, bins), out[N / 2]);
    return 0;
}
