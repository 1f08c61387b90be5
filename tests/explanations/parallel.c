int classify(int n, const unsigned char *pixels, int *counts, long *total)
{
    int brightest = 0, where = -1;
    for (int i = 0; i < n; i++) {
        counts[pixels[i] / 16]++;
        *total += pixels[i];
        if (pixels[i] > brightest) {
            brightest = pixels[i];
            where = i;
        }
    }
    return where;
}
