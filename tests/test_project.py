"""Calls across files: what is learnt from other files, and that none of it goes stale."""
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import CLANG, ENVIRONMENT, FORCE, GCC, HEDDLE, RACE_CHECK, SCHEDULES, TESTS, heddle, must, run
from projects import cc, write

SAMPLE = ["main.c", "library.c", "smooth.c"]
PROJECT = {"HEDDLE_PROJECT": "compile_commands.json", **FORCE}
CALLER = """\
#include <stdio.h>
double step(int i);
static double out[1000];
int main(void)
{
    for (int i = 0; i < 1000; i++)
        out[i] = step(i);
    printf("%g %g\\n", out[1], out[999]);
    return 0;
}
"""
PURE = '#include "scale.h"\ndouble step(int i) { return SCALE * i; }\n'
COUNTING = "double step(int i) { static int calls; return calls++ * 3.0 + 0 * i; }\n"
AS_PURE, AS_COUNTING = "2 1998\n", "3 2997\n"


@pytest.fixture(autouse=True)
def small_project(project):
    write({"main.c": CALLER, "step.c": PURE, "scale.h": "#define SCALE 2.0\n"})
    describe("main.c", "step.c")


def describe(*files, flags=()):
    write({"compile_commands.json": json.dumps([
        {"directory": os.getcwd(), "file": os.path.abspath(name), "arguments": ["cc", "-O2", *flags, "-c", name]}
        for name in files])})


def compile_each(*files, flags=(), compiler=GCC):
    for name in files:
        cc("-O2", *flags, "-c", name, env=PROJECT, compiler=compiler)


def behaviour(program="./a.out"):
    """What it prints with its chunks in reverse, which shows up a wrong fact, and whether it starts threads."""
    printed = must(program, env={"OMP_NUM_THREADS": "2", "HEDDLE_REVERSE": "1"})
    shown = run(program, env={"OMP_NUM_THREADS": "2", "OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "TEAM"})
    return printed, "TEAM" in shown.stdout + shown.stderr


def loops_of(*words, env=None):
    report = json.loads(must(HEDDLE, "explain", "--format=json", *words, env={**FORCE, **(env or {})}))
    return {loop["name"]: loop for loop in report["files"][0]["loops"]}


def is_independent(loop):
    """A pipeline is parallel too, but keeps the calls that carry state in order."""
    return loop["verdict"] == "parallel" and not loop["stages"]


def take_sample():
    shutil.copytree(TESTS / "samples/project", ".", dirs_exist_ok=True)
    describe(*SAMPLE)


@pytest.mark.parametrize("words, env", [(SAMPLE, None), (["-p", ".", "main.c"], None), (["main.c"], PROJECT)])
def test_loops_are_judged_by_the_code_of_other_files(words, env):
    take_sample()
    loops = loops_of(*words, env=env)
    judged = {name: loop for name, loop in loops.items() if name.startswith(("main/p_", "main/s_"))}
    assert len(judged) == 9
    for name, loop in judged.items():
        assert is_independent(loop) == name.startswith("main/p_"), name
    assert loops["main/p_distinct"]["checks"] == ["the code in other files is what was analyzed"]
    assert (loops["main/alone"]["verdict"], loops["main/alone"]["checks"]) == ("parallel", [])
    assert loops["main/s_global"]["obstacles"][0]["remarks"][0]["file"].endswith("library.c")


@pytest.mark.parametrize("way", ["whole", "with a library", "separately"])
def test_sample_behaves_as_written(way):
    take_sample()
    must(GCC, "-O2", *SAMPLE, "-o", "sequential")
    if way == "separately":
        write({"Makefile": "a.out: main.o library.o smooth.o\n\t$(CC) $^\n"})
        must("make", "-j3", f"CC={HEDDLE} cc", "CFLAGS=-O2", env=PROJECT)
    else:
        cc("-O2", *SAMPLE, *(["-ldl"] if way == "with a library" else []), env=FORCE)
    assert must("nm", "a.out").count("main._omp_fn") >= 6
    assert ("heddle_premises" in must("nm", "a.out")) == (way != "whole")
    for schedule in SCHEDULES:
        assert must("./a.out", env=schedule) == must("./sequential")


def test_sample_has_no_race():
    take_sample()
    cc("-O2", "-g", "-fsanitize=thread", *SAMPLE, compiler=CLANG, env=FORCE)
    must(CLANG, "-O2", *SAMPLE, "-o", "sequential")
    assert run("./a.out", env=RACE_CHECK) == (0, must("./sequential"), "")


@pytest.mark.parametrize("compiler, flags", [
    (GCC, ""), (CLANG, ""), (GCC, "-flto"), (GCC, "-static"), (GCC, "-fno-pie -no-pie"),
    (CLANG, "-std=c99 -pedantic-errors -Wall -Werror -ffunction-sections"),
])
def test_only_the_changed_file_is_compiled_again(compiler, flags):
    def link():
        cc(*flags.split(), "-O2", "-Wl,--gc-sections", "main.o", "step.o", compiler=compiler)
        return behaviour()

    options = {"flags": flags.split(), "compiler": compiler}
    describe("main.c", "step.c", flags=flags.split())
    compile_each("main.c", "step.c", **options)
    assert link() == (AS_PURE, True)
    write({"step.c": COUNTING})
    compile_each("step.c", **options)
    assert link() == (AS_COUNTING, False)
    must(compiler, "-O2", *flags.split(), "-c", "step.c")
    assert link() == (AS_COUNTING, False)
    write({"step.c": "/* Only the places have moved. */\n\n" + PURE})
    compile_each("step.c", **options)
    assert link() == (AS_PURE, True)


def test_region_that_needs_no_other_file_stays_parallel():
    write({"main.c": CALLER.replace("printf", "for (int k = 0; k < 1000; k++) out[k] += 0;\n    printf")})
    compile_each("main.c")
    write({"step.c": COUNTING})
    cc("-O2", "main.o", "step.c")
    assert behaviour() == (AS_COUNTING, True)


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_another_definition_is_linked_in(compiler):
    write({"other.c": COUNTING, "wrap.c": COUNTING.replace("step", "__wrap_step")})
    compile_each("main.c", "step.c", compiler=compiler)
    must("ar", "rc", "libstep.a", "step.o")
    for words, wanted in [("libstep.a", (AS_PURE, True)),
                          ("other.c libstep.a", (AS_COUNTING, False)),
                          ("other.c step.o -Wl,--allow-multiple-definition", (AS_COUNTING, False)),
                          ("wrap.c step.o -Wl,--wrap=step", (AS_COUNTING, False))]:
        cc("main.o", *words.split(), compiler=compiler)
        assert behaviour() == wanted, words


def test_stale_allocator_leaves_the_checked_version():
    write({"step.c": "#include <stdlib.h>\ndouble *get(void) { return calloc(1001, 8); }\n",
           "main.c": "#include <stdio.h>\ndouble *get(void);\nint main(void) { double *a = get(), *b = get();\n"
                     'for (int i = 0; i < 1000; i++) a[i + 1] = b[i] + 1;\nprintf("%g\\n", a[1000]); }\n'})
    assert loops_of("main.c", env=PROJECT)["main/i"]["checks"] == ["the code in other files is what was analyzed"]
    compile_each("main.c")
    cc("main.o", "step.c")
    assert behaviour() == ("1\n", True)
    write({"step.c": "double *get(void) { static double pool[1001]; return pool; }\n"})
    compile_each("step.c")
    cc("main.o", "step.o")
    assert behaviour() == ("1000\n", False)


def test_change_two_calls_away():
    write({"step.c": "double inner(int);\ndouble step(int i) { return inner(i); }\n",
           "inner.c": PURE.replace("step", "inner")})
    cc("-O2", "-c", "main.c", "step.c", "inner.c", env=FORCE)
    cc("main.o", "step.o", "inner.o")
    assert behaviour() == (AS_PURE, True)
    write({"inner.c": COUNTING.replace("step", "inner")})
    cc("main.o", "step.o", "inner.c")
    assert behaviour() == (AS_COUNTING, False)


def test_load_that_only_the_old_callee_made_is_not_hoisted():
    write({"main.c": CALLER.replace("step(int i)", "step(int i, const int *p)").replace("step(i)", "step(i, p)")
           .replace("(void)\n{", "(int count, char **words)\n{\n    const int *p = (int *)words[count];"),
           "step.c": "double step(int i, const int *p)\n"
                     "{ double s = 0; for (int k = 0; k < *p; k++) s += i; return s; }"})
    assert loops_of("main.c", env=PROJECT)["main/i"]["verdict"] == "parallel"
    compile_each("main.c")
    write({"step.c": "double step(int i, const int *p) { return p ? 0 : 2.0 * i; }\n"})
    cc("main.o", "step.c")
    assert behaviour() == (AS_PURE, False)


@pytest.mark.parametrize("text, flags, verdict", [
    (PURE, "-fPIC", "sequential"),
    (PURE, "-fPIC -fvisibility=hidden", "parallel"),
    (PURE, "-fwrapv", "sequential"),
    (PURE.replace("double", "__attribute__((weak)) double"), "", "sequential"),
    ('double step(int) __asm__("other");\n' + PURE, "", "sequential"),
    ("#define NAME(x) st##x\ndouble NAME(ep)(int i) { return i; }\n", "", "parallel"),
    ("double step(int i) { return i +; }\n", "", "sequential"),
])
def test_which_definitions_count(text, flags, verdict):
    write({"step.c": text})
    describe("step.c", flags=flags.split())
    assert loops_of("main.c", env=PROJECT)["main/i"]["verdict"] == verdict


@pytest.mark.parametrize("call, is_parallel", [("gather(a, b)", True), ("gather(a, a)", False),
                                               ("gather(a, shared)", False)])
def test_whole_program_knows_the_callers(call, is_parallel):
    write({"step.c": "extern double a[];\ndouble *shared = a;\nvoid gather(double *to, const double *from)\n"
                     "{ for (int i = 1; i < 999; i++) to[i] = from[i * i % 997 % i] + 1; }\n",
           "main.c": "#include <stdio.h>\nvoid gather(double *, const double *);\nextern double *shared;\n"
                     f'double a[999], b[999];\nint main(void) {{ {call}; printf("%g\\n", a[998]); }}\n'})
    must(GCC, "main.c", "step.c", "-o", "sequential")
    cc("-O2", "main.c", "step.c", env=FORCE)
    assert behaviour() == (must("./sequential"), is_parallel)


def test_cache_follows_headers_and_survives_damage():
    def is_shared(**env):
        return is_independent(loops_of("main.c", env={**PROJECT, **env})["main/i"])

    def entries():
        return {path.name: path.stat().st_ino for path in Path(ENVIRONMENT["HEDDLE_CACHE"]).iterdir()}

    assert is_shared()
    first = entries()
    assert is_shared()
    assert len(first) == 3 and len(first.items() & entries().items()) == 2  # all but main.c's own are reused
    for path in Path(ENVIRONMENT["HEDDLE_CACHE"]).iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert is_shared()
    assert is_shared(HEDDLE_CACHE="main.c/impossible")
    write({"scale.h": "static int calls;\n#define SCALE ++calls\n"})
    assert not is_shared()


def test_bad_database_gets_a_warning_and_the_build_goes_on():
    write({"compile_commands.json": "[\n{oops"})
    outcome = heddle("cc", "-O2", "-c", "main.c", "step.c", env=PROJECT)
    assert outcome.status == 0 and outcome.stderr.count("compile_commands.json:2:") == 1
    cc("main.o", "step.o")
    assert behaviour() == (AS_PURE, True)


def test_plan_may_rely_on_a_file_that_it_does_not_name():
    write({"heddle.plan": "heddle-plan 1\nregion main.c main/i\n    parallel i\n"})
    compile_each("main.c", "step.c", flags=["--plan=heddle.plan"])
    cc("main.o", "step.o")
    assert behaviour() == (AS_PURE, True)


def test_emitted_source_relies_on_no_other_file():
    assert must(HEDDLE, "emit", "-p", ".", "--diff", env=PROJECT) == ""


@pytest.mark.parametrize("target, verdict", [("spare", "parallel"), ("table", "sequential")])
def test_large_file_is_read_in_part(target, verdict):
    """Only the part that is left out lets the table's address out."""
    write({"step.c": "static double table[1001], spare[1001];\ndouble *place;\n"
                     "double step(int i) { return table[i * i % 997]; }\n"
                     f"void aim(void) {{ place = {target}; }}\n"
                     "#define TEN(x) x x x x x x x x x x\n"
                     "void bulk(int n) { TEN(TEN(TEN(TEN(n = n * 3 + n / 5 + n % 7 + n * n + 1;)))) }\n",
           "main.c": "double step(int);\nvoid run(double *out) { for (int i = 0; i < 1000; i++) out[i] = step(i); }\n"})
    assert loops_of("main.c", env=PROJECT)["run/i"]["verdict"] == verdict
