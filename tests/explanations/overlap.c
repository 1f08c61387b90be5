struct item { int *count; };

void copy_counts(int n, const struct item *items, int *counts)
{
    for (int i = 0; i < n; i++)
        counts[i] = *items[i].count;
}
