"""Runs of adjacent loops: random ones for comparing results, and a program in the manner of Paragen's."""
import random

from generators.program import Case, block, indent

SIZES = [(0, 0, 0, 0), (1, 2, 1, 1), (5, 3, 2, 0), (19, 33, 3, 1), (70, 41, 2, 0)]


def random_loop(dice, counter):
    def element(*names):
        index = dice.choice(["i + 1"] * 5 + ["i", "i + 2"])
        return f"{dice.choice(names)}[{index}]"

    def cell():
        return f"{dice.choice('AB')}[{dice.choice(['i + 1][j + 1'] * 3 + ['j + 1][i + 1', 'i][j + 1', 'i + 1][j'])}]"

    def statement():
        return dice.choice([
            [f"{element(*'wxyz')} = {element(*'wxyz')} * 3 + {element(*'wxyz')};"],
            [f"{element(*'wxyz')} += {element(*'wxyz')} ^ s;"],
            [f"t = {element(*'wxyz')} + i;", f"{element(*'wxyz')} = t * t;"],
            [dice.choice([f"s += {element(*'wxyz')};", f"if ({element(*'wx')} & 1) t = i;"])],
            *[block(f"for ({counter}j = 0; j < m; j++)",
                    [f"{dice.choice([cell(), cell(), element(*'wx')])} += {cell()} * {element(*'yz')};"])] * 2])

    head = dice.choice(["i = 0; i < n; i++"] * 4 + ["i = 1; i < m; i++", "i = n - 1; i >= 0; i--"])
    return block(f"for ({counter}{head})", [line for _ in range(dice.choice([1, 1, 2, 3])) for line in statement()])


def random_run(seed):
    """Variant 1 passes arrays that overlap."""
    dice, name = random.Random(seed), f"loops{seed}"
    counter, body = dice.choice(["", "int "]), []
    for index in range(dice.randint(2, 4)):
        if index and dice.random() < 0.3:
            body.append(dice.choice(["s += 5;", "x[1] = s;", "t = y[2];", "n = MIN(n, m);"]))
        body += random_loop(dice, counter)
    if dice.random() < 0.3:
        body = block("for (int step = 0; step < p; step++)", [*body, 'fputs("", stdout);', "fold(x[1]);"])
    live = [f"fold({variable});" for variable in "stij" if dice.random() < 0.5]
    return Case(name, "\n".join([
        *block(f"void {name}(int n, int m, int p, unsigned *w, unsigned *x, unsigned *y, unsigned *z, "
               "unsigned A[80][80], unsigned B[80][80])",
               ["int i = 7, j = 7;", "unsigned s = 1, t = 2;", *body, *live]),
        *block(f"static void run_{name}(int n, int m, int p, int variant)", [
            "static unsigned rows[4][80], grids[2][80][80];",
            *block("for (int i = 0; i < 2 * 80 * 80; i++)",
                   ["rows[i / 80 % 4][i % 80] = draw();", "grids[i / 6400][i / 80 % 80][i % 80] = draw();"]),
            f"{name}(n, m, p, rows[0], rows[1], variant ? rows[0] + 1 : rows[2], rows[3], grids[0], grids[1]);",
            *block("for (int i = 0; i < 2 * 80 * 80; i++)",
                   ["fold(rows[i / 80 % 4][i % 80]);", "fold(grids[i / 6400][i / 80 % 80][i % 80]);"])]), ""]))


def paragen_program():
    """15 runs of one to four loops with fixed bounds, in five patterns of which three repeat. Most loops mix
    recurrences with independent statements, and later loops use what earlier ones wrote."""
    def loop(*statements):
        return block("for (int i = 1; i < N; i++)", statements)

    chain, pair = "c[i] = c[i - 1] / 2 + a[i];", "d[i] = HEAVY(a[i]);"
    patterns = [loop(chain, pair) + loop("e[i] = HEAVY(d[i]);", "d[i] += e[i];") + loop(chain, "b[i] = HEAVY(c[i]);") +
                loop("e[i] += HEAVY(b[i]);"),
                loop(chain, pair) + loop("b[i] = HEAVY(d[i]);", "e[i] = e[i - 1] / 2 + b[i];", "d[i] = HEAVY(e[i]);"),
                loop(pair),
                loop(chain, pair) + loop("b[i] = b[i - 1] / 4 + a[i];") + loop("e[i] = HEAVY(d[i]);"),
                loop(chain, pair) + loop("e[i] = HEAVY(d[i]);")]
    runs = patterns + patterns[2:] * 3 + patterns[2:3]
    lines = ["#include <stdio.h>", "#define HEAVY(x) (((x) * 3 + 1) / ((x) * (x) + 2) + 7 / ((x) * (x) + 3))",
             "enum { N = 20000 };", "static double a[N], b[N], c[N], d[N], e[N];"]
    for index, run in enumerate(runs):
        lines += [f"static void run{index}(void)", "{", *indent(run), "}"]
    calls = [line for index in range(len(runs))
             for line in (f"run{index}();", 'printf("%a\\n", b[N - 1] + c[N / 2] + d[N / 3] + e[N - 2]);')]
    return "\n".join([*lines, "int main(void)", "{", *indent([*loop("a[i] = i % 97;"), *calls]), "}", ""])


def independent_statements(count, repeats):
    """Calls of equal weight, each a recurrence over its own array."""
    calls = [f"stir(cells{index});" for index in range(count)]
    return "\n".join([
        "#include <stdio.h>", "enum { N = 100000 };", *(f"static double cells{index}[N];" for index in range(count)),
        *block("static void stir(double *x)", ["for (int i = 1; i < N; i++)",
                                               "    x[i] += x[i - 1] / (x[i] + 3) + i;"]),
        *block("int main(void)", [*calls * repeats,
                                  *(f'printf("%a\\n", cells{index}[N - 1]);' for index in range(count))]), ""])
