"""Independent statements and recursive calls run as tasks, and their illegal twins do not."""
import os
import re

import pytest
from harness import (CLANG, FORCE, GCC, HEDDLE, RELEASE, ROOT, TESTS, compare, explain, heddle, is_threaded,
                     must, verdicts)

RUNS = TESTS / "samples/tasks/runs.c"
RECURSION = TESTS / "samples/tasks/recursion.c"
SORTS = TESTS / "samples/tasks/sorts.c"
HALVES = TESTS / "samples/tasks/halves.c"


def tasks_of(source, *flags, **options):
    return {loop["name"]: loop for loop in explain(source, "-O2", *flags, **options)["loops"]
            if any(step.startswith("tasks") for step in loop["steps"])}


def functions_with_tasks(source, **options):
    return {name.split("/")[0] for name in tasks_of(source, **options)}


def test_only_independent_statements_become_tasks():
    free = set(re.findall(r"KEEP \w+ (free_\w+)", RUNS.read_text()))
    assert functions_with_tasks(RUNS) == free
    assert functions_with_tasks(RUNS, force=True) <= free


@pytest.mark.parametrize("sample", [RECURSION, SORTS, HALVES])
def test_only_independent_recursion_becomes_tasks(sample):
    regions = {loop["name"].split("/")[0]: loop for loop in explain(sample, "-O2")["loops"]
               if loop["name"].endswith("/recursion")}
    assert set(regions) == set(re.findall(r"\b(?:free|checked|bound)_\w+(?=\()", sample.read_text()))
    for name, region in regions.items():
        is_bound = name.startswith("bound_")
        assert (region["steps"], bool(region["obstacles"])) == ([] if is_bound else ["tasks"], is_bound), name


def test_the_obstacle_of_a_recursion_has_its_place():
    regions = {loop["name"]: loop for loop in explain(HALVES, "-O2")["loops"]}
    for function, reason, place in [("bound_by_counter", "the same part of calls", "calls++"),
                                    ("bound_by_table", "do not bound the part of x", "x[order[lo]]")]:
        obstacle, = regions[f"{function}/recursion"]["obstacles"]
        assert reason in obstacle["reason"]
        assert place in HALVES.read_text().splitlines()[obstacle["remarks"][0]["line"] - 1]


@pytest.mark.parametrize("sample, compiler", [(RUNS, GCC), (RUNS, CLANG), (RECURSION, GCC), (RECURSION, CLANG),
                                              (SORTS, CLANG), (HALVES, GCC), (HALVES, CLANG)])
def test_tasks_behave_as_before(sample, compiler, tmp_path):
    assert compare(sample, tmp_path, compiler=compiler, races=compiler == CLANG,
                   program=RELEASE if sample == SORTS else HEDDLE) == (True, True)


def test_four_passes_are_four_tasks():
    region = tasks_of(ROOT / "bench/workloads/irregular/fourpass.c")["main/from-replay_cache"]
    assert region["steps"] == ["tasks statements=4"]
    assert "4 tasks" in region["action"]


def test_small_statements_stay_as_written(tmp_path):
    source = tmp_path / "small.c"
    source.write_text(RUNS.read_text().replace("i < n;", "i < 20;"))
    assert not tasks_of(source)


@pytest.mark.parametrize("sample", [RUNS, RECURSION, HALVES])
def test_emitted_source_and_its_plan(sample, tmp_path):
    source, plan, emitted = tmp_path / "crlf.c", tmp_path / "heddle.plan", tmp_path / "emitted.c"
    source.write_bytes(sample.read_bytes().replace(b"\n", b"\r\n"))
    must(HEDDLE, "emit", source, "--plan-out", plan, "-o", emitted, "--", "-O2")
    assert "tasks" in plan.read_text()
    assert must(HEDDLE, "emit", source, f"--plan={plan}", "--", "-O2").encode() == emitted.read_bytes()
    must(GCC, "-O2", source, "-lm", "-o", tmp_path / "sequential")
    for openmp in ["-fopenmp", "-fno-openmp"]:
        must(GCC, "-O2", "-Wall", "-Wextra", "-Werror", openmp, emitted, "-lm", "-o", tmp_path / "parallel")
        assert must(tmp_path / "parallel") == must(tmp_path / "sequential")


@pytest.mark.parametrize("region, step, reason", [
    ("bound_by_array/from-fold", "tasks", "depend on each other"),
    ("bound_by_output/from-loud", "tasks", "keep their order"),
    ("free_chains/from-fill", "tasks statements=9", "that many statements"),
    ("free_chains/from-fill", "parallel i", "the one step"),
    ("chain/i", "tasks", "not for a loop"),
])
def test_a_plan_is_not_trusted(region, step, reason, tmp_path):
    source, plan = tmp_path / "runs.c", tmp_path / "heddle.plan"
    source.write_text(RUNS.read_text())
    plan.write_text(f"heddle-plan 1\nregion runs.c {region}\n    {step}\n")
    outcome = heddle("emit", source, f"--plan={plan}")
    assert reason in outcome.stderr
    assert "omp parallel" not in outcome.stdout


@pytest.mark.parametrize("sample", [RUNS, RECURSION])
@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_objects_link_without_openmp(sample, compiler, tmp_path):
    must(HEDDLE, "cc", "-O2", "-c", sample, "-o", tmp_path / "tasks.o", env={"HEDDLE_CC": compiler})
    assert is_threaded(tmp_path / "tasks.o")
    must(compiler, tmp_path / "tasks.o", "-lm", "-o", tmp_path / "plain")
    must(compiler, "-O2", sample, "-lm", "-o", tmp_path / "sequential")
    assert must(tmp_path / "plain") == must(tmp_path / "sequential")


def test_recursion_ends_with_any_team(tmp_path):
    """Also on one processor, with fewer threads than it asks for, and inside the program's own region."""
    must(GCC, "-O2", HALVES, "-lm", "-o", tmp_path / "sequential")
    wanted = must(tmp_path / "sequential")
    outer = tmp_path / "outer.c"
    outer.write_text("""
        int inner_main(void);
        int main(int argc, char **argv)
        {
        #pragma omp parallel num_threads(2) if (argc > 1)
        #pragma omp master
            if (argc > 1)
                inner_main();
            return argc > 1 ? 0 : inner_main();
        }
    """)
    must(HEDDLE, "cc", "-O2", "-Dmain=inner_main", "-c", HALVES, "-o", tmp_path / "halves.o", env=FORCE)
    must(GCC, "-fopenmp", outer, tmp_path / "halves.o", "-lm", "-o", tmp_path / "parallel")
    four = {"OMP_NUM_THREADS": "4"}
    assert must("taskset", "-c", min(os.sched_getaffinity(0)), tmp_path / "parallel", env=four) == wanted
    assert must(tmp_path / "parallel", env={**four, "OMP_THREAD_LIMIT": "2"}) == wanted
    assert must(tmp_path / "parallel", "nested", env=four) == wanted


def test_loops_within_recursion_get_no_threads_of_their_own(tmp_path):
    """Their tests would run in every call, down to the smallest."""
    source = tmp_path / "nested.c"
    source.write_text("""
        static long walk(int all, int taken);
        static long step(int all, int taken) { return taken == all ? 1 : walk(all, taken); }
        static long walk(int all, int taken)
        {
            long count = 0;
            for (int open = all & ~taken; open; open &= open - 1)
                count += step(all, taken | (open & -open));
            return count;
        }
        int main(int argc, char **argv) { return argv && walk(argc * 1023, 0) == 0; }
    """)
    assert "parallel" not in verdicts(source, "-O2").values()
    assert verdicts(HALVES, "-O2")["free_transform/k"] == "unprofitable"
