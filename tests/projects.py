"""Small projects for the tests of the commands, and ways to look at what was built."""
import shutil
from pathlib import Path

from harness import HEDDLE, is_threaded, must, run

KERNEL = """\
void fill(int n, double *restrict out)
{
    for (int i = 0; i < n; i++) {
        double x = i;
        for (int k = 0; k < 50; k++)
            x = x * 0.5 + k;
        out[i] = x;
    }
}
"""
RECURRENCE = """\
void smooth(int n, double *a)
{
    for (int j = 1; j < n; j++)
        a[j] = a[j - 1] * 0.5 + 1;
}
"""
MAIN = """\
#include <stdio.h>
void fill(int n, double *restrict out);
static double data[200000];
int main(void)
{
    fill(200000, data);
    printf("%.1f\\n", data[199999]);
    return 0;
}
"""
PRINTED = "96.0\n"
PLAN = "heddle-plan 1\nregion kernel.c fill/i\n    parallel i\n"


def write(files):
    """Makes files in the current folder, from text or bytes."""
    for name, text in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def cc(*words, compiler="gcc", env=None, **options):
    return must(HEDDLE, "cc", *words, env={"HEDDLE_CC": compiler, **(env or {})}, **options)


def has_openmp_library(path):
    return "omp.so" in must("readelf", "--dynamic", path)


def assert_parallel_program(path):
    """It is right, and has an OpenMP library that starts."""
    assert is_threaded(path)
    outcome = run(Path(path).absolute(), env={"OMP_NUM_THREADS": "2", "OMP_DISPLAY_ENV": "true"})
    assert (outcome.status, outcome.stdout) == (0, PRINTED)
    assert "OPENMP DISPLAY ENVIRONMENT" in outcome.stderr


def heddle_with_analyzer(script):
    """A copy of heddle whose analysis is this shell script."""
    write({"mock/heddle-analyze": f"#!/bin/sh\n{script}\n"})
    Path("mock/heddle-analyze").chmod(0o755)
    return Path(shutil.copy(HEDDLE, "mock/heddle")).absolute()
