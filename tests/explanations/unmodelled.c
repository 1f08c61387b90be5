#define CLEAR_AND_COUNT(a, n) for (int i = 0; i < n; i++) a[i] = 0; n++

void with_assembly(int n, int *a)
{
    for (int i = 0; i < n; i++)
        __asm__("" : "+r"(a[i]));
}

void with_label(int n, int *a)
{
    for (int i = 0; i < n; i++) {
        if (a[i] < 0)
            goto next;
        a[i]++;
    next:;
    }
}

int in_macro(int n, int *a)
{
    CLEAR_AND_COUNT(a, n);
    return n;
}
