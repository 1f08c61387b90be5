#define CELL(table, index) ((table)[(index)])
#define BUMP_BOTH(first, second) (first)++; (second)++

static inline void add_to(double *target, double amount)
{
    *target += amount;
}

void elsewhere(double *target);
void note(int value);
