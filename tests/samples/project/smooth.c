double smooth(double x)
{
    for (int k = 0; k < 40; k++)
        x = x * 0.5 + k;
    return x;
}
