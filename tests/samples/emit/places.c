/* Prints its own file and line from within, between and after loops. */
#include <stdio.h>

#define HERE(n) printf("%s:%d %d\n", __FILE__, __LINE__, n)
#define BASE 700

static void f(int n)
{
    HERE(0); for (int i = 0; i < n; i++) HERE(i); HERE(1);
    for (int i = 0; i < n; i++) {
        /* a comment
           of two lines */
        printf("%d %d\n", i +
               __LINE__, n * \
               __LINE__);
        HERE(2);
    } HERE(3);
    if (n)
        for (int i = 0; i < n; i++) {
#if BASE
            printf("%d\n",

                   __LINE__);
#endif
        }
    else
        HERE(4);
#line 100 "grammar.y"
    for (int i = 0; i < n; i++) {
        HERE(5);
    }
#line BASE
    HERE(6);
#if 0
#line 900 "never.y"
#endif
    for (int i = 0; i < n; i++)
        printf("%d\n", __LINE__);
#ifndef NO_LINES
#line 40
#else
#line 50
#endif
    for (int i = 0; i < n; i++)
        HERE(i);
    HERE(7);
}

int main(void)
{
    f(2);
    HERE(8);
    return 0;
}
