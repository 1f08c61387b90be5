/* Only the loop reads `next`, but it runs again and needs the value that it left. */
#include <stdio.h>

static int next, label[1000];

static void number(int n)
{
    for (int i = 0; i < n; i++) {
        next += 3;
        label[i] = next;
    }
}

int main(int argc, char **argv)
{
    number(999 + argc);
    number(999 + argc);
    printf("%d %d\n", label[0], label[999]);
    return 0;
}
