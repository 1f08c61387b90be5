int classify(int n, const unsigned char *pixels, int *counts, long *total)
{
    int brightest = 0, where = -1;
    for (int i = 0; i < n; i++) {
        int pixel = pixels[i];
        counts[pixel / 16]++;
        *total += pixel;
        if (pixel > brightest) {
            brightest = pixel;
            where = i;
        }
    }
    return where;
}
