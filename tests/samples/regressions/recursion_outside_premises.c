/* The only write lies on a path that no call reaches from a level of zero or more. */
#include <stdio.h>

static unsigned long trail;

static void walk(int level, int turn)
{
    if (level < 0)
        trail = trail * 31 + (unsigned long)turn;
    if (level >= 2)
        return;
    walk(level + 1, 1);
    walk(level + 1, 2);
}

int main(void)
{
    walk(-19, 0);
    printf("%lu\n", trail);
    return 0;
}
