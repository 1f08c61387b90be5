_Thread_local int gains[4];
volatile int port;

void amplify(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] *= gains[i & 3];
}

void sample(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = port;
}
