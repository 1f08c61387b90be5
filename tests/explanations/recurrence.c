void running_total(int n, long *total)
{
    for (int i = 1; i < n; i++)
        total[i] += total[i - 1];
}

unsigned hash(int n, const unsigned char *text)
{
    unsigned state = 0;
    for (int i = 0; i < n; i++)
        state = state * 31 + text[i];
    return state;
}
