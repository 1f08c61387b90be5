void scatter(int n, double *restrict out, const int *slot, const double *in)
{
    for (int i = 0; i < n; i++)
        out[slot[i]] = in[i];
}
