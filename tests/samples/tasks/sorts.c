/* Sorts as people write them. Those named free_* divide into tasks; those named bound_* do not. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE 30011
#define SWAP(a, b) do { int swapped = (a); (a) = (b); (b) = swapped; } while (0)

struct item {
    int key, place;
};

static int numbers[SIZE], spare[SIZE], *heap;
static double reals[SIZE];
static struct item items[SIZE];

static void swap(int *a, int *b)
{
    int t = *a;
    *a = *b;
    *b = t;
}

static void merge(int *a, int *tmp, int lo, int mid, int hi)
{
    int i = lo, j = mid + 1, k = lo;

    while (i <= mid && j <= hi)
        tmp[k++] = a[i] <= a[j] ? a[i++] : a[j++];
    while (i <= mid)
        tmp[k++] = a[i++];
    while (j <= hi)
        tmp[k++] = a[j++];
    for (k = lo; k <= hi; k++)
        a[k] = tmp[k];
}

static void free_merge_by_index(int *a, int *tmp, int lo, int hi)
{
    if (lo >= hi)
        return;
    int mid = (lo + hi) / 2;
    free_merge_by_index(a, tmp, lo, mid);
    free_merge_by_index(a, tmp, mid + 1, hi);
    merge(a, tmp, lo, mid, hi);
}

static void insertion(int *a, size_t n)
{
    for (size_t i = 1; i < n; i++) {
        int x = a[i];
        size_t j = i;
        for (; j > 0 && a[j - 1] > x; j--)
            a[j] = a[j - 1];
        a[j] = x;
    }
}

static void free_merge_by_pointer(int *a, int *tmp, size_t n)
{
    if (n <= 16) {
        insertion(a, n);
        return;
    }
    size_t half = n / 2, i = 0, j = half, k = 0;
    free_merge_by_pointer(a, tmp, half);
    free_merge_by_pointer(a + half, tmp + half, n - half);
    while (i < half && j < n) {
        if (a[j] < a[i])
            tmp[k++] = a[j++];
        else
            tmp[k++] = a[i++];
    }
    memcpy(tmp + k, a + i, (half - i) * sizeof *a);
    memcpy(a, tmp, j * sizeof *a);
}

static long free_inversions(size_t lo, size_t hi)
{
    if (hi - lo < 2)
        return 0;
    size_t mid = lo + (hi - lo) / 2, i = lo, j = mid;
    long count = free_inversions(lo, mid) + free_inversions(mid, hi);
    for (size_t k = lo; k < hi; k++) {
        if (i < mid && (j >= hi || numbers[i] <= numbers[j])) {
            heap[k] = numbers[i++];
        } else {
            heap[k] = numbers[j++];
            count += (long)(mid - i);
        }
    }
    memcpy(&numbers[lo], &heap[lo], (hi - lo) * sizeof(int));
    return count;
}

static void free_merge_with_copies(int a[], int l, int r)
{
    if (l < r) {
        int m = l + (r - l) / 2;
        free_merge_with_copies(a, l, m);
        free_merge_with_copies(a, m + 1, r);

        int n1 = m - l + 1, n2 = r - m, i, j, k = l;
        int *left = malloc(n1 * sizeof(int)), right[n2];
        for (i = 0; i < n1; i++)
            left[i] = a[l + i];
        for (j = 0; j < n2; j++)
            right[j] = a[m + 1 + j];
        for (i = j = 0; i < n1 && j < n2; k++)
            a[k] = left[i] <= right[j] ? left[i++] : right[j++];
        while (i < n1)
            a[k++] = left[i++];
        while (j < n2)
            a[k++] = right[j++];
        free(left);
    }
}

static void free_merge_to_and_fro(int *from, int *to, long begin, long end)
{
    if (end - begin <= 1)
        return;
    long middle = (begin + end) >> 1;
    free_merge_to_and_fro(to, from, begin, middle);
    free_merge_to_and_fro(to, from, middle, end);
    const int *p = from + begin, *q = from + middle;
    int *out = to + begin;
    while (p < from + middle && q < from + end)
        *out++ = *q < *p ? *q++ : *p++;
    while (p < from + middle)
        *out++ = *p++;
    while (q != from + end)
        *out++ = *q++;
}

static int lomuto(int *a, int low, int high)
{
    int pivot = a[high], i = low - 1;

    for (int j = low; j <= high - 1; j++)
        if (a[j] < pivot)
            swap(&a[++i], &a[j]);
    swap(&a[i + 1], &a[high]);
    return i + 1;
}

static void free_lomuto(int *a, int low, int high)
{
    if (low < high) {
        int p = lomuto(a, low, high);
        free_lomuto(a, low, p - 1);
        free_lomuto(a, p + 1, high);
    }
}

static void free_smaller_first(int *a, int low, int high)
{
    while (low < high) {
        int p = lomuto(a, low, high);
        if (p - low < high - p) {
            free_smaller_first(a, low, p - 1);
            low = p + 1;
        } else {
            free_smaller_first(a, p + 1, high);
            high = p - 1;
        }
    }
}

static long hoare(double *a, long lo, long hi)
{
    double pivot = a[lo + (hi - lo) / 2];
    long i = lo - 1, j = hi + 1;

    for (;;) {
        do
            i++;
        while (a[i] < pivot);
        do
            j--;
        while (a[j] > pivot);
        if (i >= j)
            return j;
        double t = a[i];
        a[i] = a[j];
        a[j] = t;
    }
}

static void free_hoare(double *a, long lo, long hi)
{
    if (lo >= hi)
        return;
    long p = hoare(a, lo, hi);
    free_hoare(a, lo, p);
    free_hoare(a, p + 1, hi);
}

static void free_wirth(struct item *a, int left, int right)
{
    int i = left, j = right;
    struct item pivot = a[(left + right) / 2];

    while (i <= j) {
        while (a[i].key < pivot.key)
            i++;
        while (a[j].key > pivot.key)
            j--;
        if (i <= j) {
            struct item t = a[i];
            a[i++] = a[j];
            a[j--] = t;
        }
    }
    if (left < j)
        free_wirth(a, left, j);
    if (i < right)
        free_wirth(a, i, right);
}

static void free_median_of_three(int *a, size_t n)
{
    if (n < 12) {
        insertion(a, n);
        return;
    }
    size_t mid = n / 2, i = 0, j = n - 1;
    if (a[mid] < a[0])
        SWAP(a[mid], a[0]);
    if (a[j] < a[0])
        SWAP(a[j], a[0]);
    if (a[j] < a[mid])
        SWAP(a[j], a[mid]);
    int pivot = a[mid];
    for (;; i++, j--) {
        while (a[i] < pivot)
            i++;
        while (pivot < a[j])
            j--;
        if (i >= j)
            break;
        SWAP(a[i], a[j]);
    }
    free_median_of_three(a, i);
    free_median_of_three(a + i, n - i);
}

static void free_three_ways(int *first, int *last)
{
    if (last - first < 2)
        return;
    int pivot = first[(last - first) / 2], *less = first, *next = first, *more = last;
    while (next < more) {
        if (*next < pivot)
            swap(less++, next++);
        else if (*next > pivot)
            swap(next, --more);
        else
            next++;
    }
    free_three_ways(first, less);
    free_three_ways(more, last);
}

static void free_with_sentinels(int *a, int lo, int hi)
{
    if (hi - lo < 10) {
        insertion(a + lo, hi >= lo ? (size_t)(hi - lo + 1) : 0);
        return;
    }
    int mid = (lo + hi) / 2;
    if (a[mid] < a[lo])
        swap(a + mid, a + lo);
    if (a[hi] < a[lo])
        swap(a + hi, a + lo);
    if (a[hi] < a[mid])
        swap(a + hi, a + mid);
    swap(a + mid, a + hi - 1);
    int pivot = a[hi - 1], i = lo, j = hi - 1;
    for (;;) {
        while (a[++i] < pivot) {}
        while (pivot < a[--j]) {}
        if (i >= j)
            break;
        swap(a + i, a + j);
    }
    swap(a + i, a + hi - 1);
    free_with_sentinels(a, lo, i - 1);
    free_with_sentinels(a, i + 1, hi);
}

struct sorter {
    struct item *items;
};

static int by_key(const struct item *a, const struct item *b)
{
    return (a->key > b->key) - (a->key < b->key);
}

static void free_by_comparison(const struct sorter *sorter, size_t lo, size_t hi,
                               int (*compare)(const struct item *, const struct item *))
{
    size_t i, store;

    while (hi - lo > 1) {
        for (i = store = lo; i < hi; i++) {
            if (i == hi - 1 || compare(&sorter->items[i], &sorter->items[hi - 1]) < 0) {
                struct item t = sorter->items[i];
                sorter->items[i] = sorter->items[store];
                sorter->items[store++] = t;
            }
        }
        free_by_comparison(sorter, lo, store > lo ? store - 1 : lo, compare);
        lo = store;
    }
}

/* Both halves use the start of the buffer. */
static void bound_by_buffer(int *a, int *tmp, int n)
{
    if (n < 2)
        return;
    bound_by_buffer(a, tmp, n / 2);
    bound_by_buffer(a + n / 2, tmp, n - n / 2);
    merge(a, tmp, 0, n / 2 - 1, n - 1);
}

/* Nothing stops the first scan at the end of its range. */
static void bound_by_scan(int *a, int lo, int hi)
{
    if (lo >= hi)
        return;
    int pivot = a[lo], i = lo, j = hi + 1;
    for (;;) {
        while (a[++i] < pivot)
            ;
        while (a[--j] > pivot)
            ;
        if (i >= j)
            break;
        swap(a + i, a + j);
    }
    swap(a + lo, a + j);
    bound_by_scan(a, lo, j - 1);
    bound_by_scan(a, j + 1, hi);
}

static void shuffle(void)
{
    for (int i = 0; i < SIZE; i++) {
        items[i] = (struct item){rand() % 5000, i};
        reals[i] = i % 997 ? items[i].key : NAN;
        numbers[i] = spare[i] = items[i].key;
    }
}

static void show(void)
{
    unsigned long hash = 0;

    for (int i = 0; i < SIZE; i++)
        hash = hash * 31 + (unsigned long)(numbers[i] + 3 * spare[i] + 5 * items[i].place + (isnan(reals[i]) ? 0 : (int)reals[i]));
    printf("%lx\n", hash);
    shuffle();
}

int main(void)
{
    heap = malloc(sizeof numbers);
    shuffle();
    free_merge_by_index(numbers, spare, 0, SIZE - 1), show();
    free_merge_by_index(numbers, numbers + 100, 0, SIZE - 101), show();
    free_merge_by_pointer(numbers, spare, SIZE), show();
    free_merge_by_pointer(numbers + 7, numbers, SIZE - 7), show();
    printf("%ld\n", free_inversions(0, SIZE)), show();
    free_merge_with_copies(numbers, 0, SIZE - 1), show();
    free_merge_to_and_fro(spare, numbers, 0, SIZE), show();
    free_lomuto(numbers, 0, SIZE - 1), show();
    free_lomuto(numbers + 900, -900, 9000), show();
    free_smaller_first(numbers, 0, SIZE - 1), show();
    free_hoare(reals, 0, SIZE - 1), show();
    free_wirth(items, 0, SIZE - 1), show();
    free_median_of_three(numbers, SIZE), show();
    free_three_ways(numbers, numbers + SIZE), show();
    free_with_sentinels(numbers, 0, SIZE - 1), show();
    free_by_comparison(&(struct sorter){items}, 0, SIZE, by_key), show();
    bound_by_buffer(numbers, spare, SIZE), show();
    numbers[SIZE - 1] = 5000;
    bound_by_scan(numbers, 0, SIZE - 2), show();
    free(heap);
    return 0;
}
