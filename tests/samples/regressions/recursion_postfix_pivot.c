/* The pivot is the element's old value, so the element does not stop the scan. */
#include <stdio.h>

static int values[4097];

static void count_back(int *a, int low, int high)
{
    if (high - low < 2)
        return;
    int pivot = a[low]++, j = high - 1;
    while (a[j] > pivot)
        j--;
    a[high - 1] += low - j + 1;
    int middle = low + (high - low) / 2;
    count_back(a, low, middle);
    count_back(a, middle, high);
}

int main(void)
{
    unsigned long hash = 0;

    for (int i = 0; i < 4097; i++)
        values[i] = i ? i : -1;
    count_back(values, 1, 4097);
    for (int i = 0; i < 4097; i++)
        hash = hash * 31 + (unsigned long)values[i];
    printf("%lu\n", hash);
    return 0;
}
