double sum(int n, const double *a)
{
    double total = 0;
    for (int i = 0; i < n; i++)
        total += a[i];
    return total;
}
