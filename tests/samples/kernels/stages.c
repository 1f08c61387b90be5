/* Time integration in several loops. The last reads its neighbours' results, so it cannot join them. */
enum { N = 5000 };
double force[N], speed[N], place[N], slope[N];

void integrate(int steps)
{
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < N; i++)
            force[i] *= -0.5;
        for (int i = 0; i < N; i++)
            speed[i] += force[i];
        for (int i = 0; i < N; i++)
            place[i] = speed[i] * 0.1;
        for (int i = 0; i < N; i++)
            slope[i] = place[i] - place[N - 1 - i];
    }
}
