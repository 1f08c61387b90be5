void small(double *a)
{
    for (int i = 0; i < 4; i++)
        a[i] = i;
}

void turned_off(int n, double *a)
{
#pragma heddle off
    for (int i = 0; i < n; i++)
        a[i] = i;
}
