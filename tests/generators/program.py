"""Puts many generated cases into one program, and tells which of them heddle gets wrong.

A case is C text that defines `static void run_NAME(int n, int m, int p, int variant)`, which folds all that it
computes into `digest`. The program prints one line for each case and size.
"""
import os
from typing import NamedTuple

from harness import CLANG, FORCE, GCC, HEDDLE, RACE_CHECK, SCHEDULES, must, run

PRELUDE = """\
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
static unsigned long digest, state;
static unsigned draw(void)
{
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return state >> 40;
}
static void fold(unsigned long bits) { digest = (digest ^ bits ^ digest >> 29) * 1099511628211ul; }
static void fold_real(double value)
{
    unsigned long bits = 1; /* compilers do not keep the sign of a NaN */
    if (value == value)
        memcpy(&bits, &value, sizeof bits);
    fold(bits);
}
#define FOLD(value) ((__typeof__(value))0.5 == 0 ? fold((unsigned long)(value)) : fold_real(value))
"""
MAIN = """\
int main(int argc, char **argv)
{
    static const int sizes[][4] = {%s};
    static const struct { const char *name; void (*run)(int, int, int, int); } cases[] = {%s};
    for (unsigned c = 0; c < sizeof cases / sizeof *cases; c++)
        for (unsigned s = 0; s < sizeof sizes / sizeof *sizes; s++) {
            const int *size = sizes[s];
            if (argc > 1 && strcmp(argv[1], cases[c].name))
                break;
            digest = 0, state = s;
            cases[c].run(size[0], size[1], size[2], size[3]);
            printf("%%s(%%d, %%d, %%d, %%d) %%lx\\n", cases[c].name, size[0], size[1], size[2], size[3], digest);
            fflush(stdout);
        }
    return 0;
}
"""


class Case(NamedTuple):
    name: str
    text: str


def seeds(usual):
    """The seeds of a quick run, or those of FUZZ_SEEDS=FIRST:END."""
    return range(*map(int, os.environ["FUZZ_SEEDS"].split(":"))) if "FUZZ_SEEDS" in os.environ else usual


def indent(lines):
    return ["    " + line for line in lines]


def block(head, lines):
    return [head + " {", *indent(lines), "}"]


class Program:
    """A source file and its sequential output."""

    def __init__(self, folder, cases, sizes, flags, compiler=GCC):
        self.folder, self.cases, self.compiler = folder, cases, compiler
        self.flags = [*flags, "-ffp-contract=off", "-w"]
        self.source = folder / "cases.c"
        table = ", ".join(f'{{"{case.name}", run_{case.name}}}' for case in cases)
        self.source.write_text("\n".join([PRELUDE, *(case.text for case in cases),
                                          MAIN % (", ".join("{%d, %d, %d, %d}" % size for size in sizes), table)]))
        must(GCC, "-ffp-contract=off", "-w", self.source, "-lm", "-o", folder / "sequential")
        self.wanted = must(folder / "sequential")

    def check(self, name, *, plan=None, force=True, races=False, program=HEDDLE):
        """Builds with heddle, and asserts that every case behaves as written."""
        built = self.folder / name
        races = races and "-fsanitize=address" not in self.flags
        must(program, "cc", *([f"--plan={plan}"] if plan else []), *self.flags,
             *(["-g", "-fsanitize=thread"] if races else []), self.source, "-lm", "-o", built,
             env={"HEDDLE_CC": CLANG if races else self.compiler, **(FORCE if force else {})})
        for schedule in [RACE_CHECK] if races else SCHEDULES:
            outcome = run(built, env=schedule)
            assert outcome == (0, self.wanted, ""), \
                f"{built} with {schedule} {self.flags}:\n" + "\n".join(self.faults(built, schedule) or [outcome.stderr])

    def faults(self, built, schedule):
        found = []
        for case in self.cases:
            outcome = run(built, case.name, env=schedule)
            wrong = [line.rpartition(" ")[0] for line in self.wanted.splitlines()
                     if line.startswith(case.name + "(") and line not in outcome.stdout]
            if wrong or outcome.status:
                found.append(f"WRONG {case.name}, status {outcome.status}: {' '.join(wrong)} {outcome.stderr[:600]}")
        return found
