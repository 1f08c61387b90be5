void shift_left(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = a[i + 1];
}
