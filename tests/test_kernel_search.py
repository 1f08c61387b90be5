"""`--search kernels`: what it keeps whole, merges and maps, and that its plans keep the results."""
import pytest

from generators import metaloops
from generators.program import Program, seeds
from harness import RELEASE, TESTS, compare
from searching import check_finalists, rounds, search, write_plan

SOURCE = TESTS / "samples/searches/kernels.c"


@pytest.fixture(scope="module")
def answer():
    return search(SOURCE, "kernels")


def finalists_of(answer, function):
    return [finalist for finalist in answer["finalists"] if finalist["name"].startswith(function + "/")]


def test_consecutive_scopes_are_merged_and_mapped_on_both_levels(answer):
    best = finalists_of(answer, "chained")[0]
    assert best["steps"][:4] == ["gather statements=3", "order", "fuse i i#2", "fuse i i#3"]
    assert "parallel i" in best["steps"] and any(step.startswith(("simd", "vectorize")) for step in best["steps"])
    assert {"chained/i", "chained/i#2", "chained/i#3"} <= best["rivals"].keys()


def test_light_kernels_stay_whole(answer):
    charts = {chart["name"]: {kernel["of"]: kernel["whole"] for kernel in chart["kernels"]}
              for chart in answer["charts"]}
    assert charts["filtered/y"] == {"sum": "too little work", "edges": None}
    assert charts["light/i"] == {"a": "too little work"}
    shared = {step.split()[1] for name in ("filtered", "light") for finalist in finalists_of(answer, name)
              for step in finalist["steps"] if step.startswith("parallel")}
    assert shared and shared <= {"x", "y"}


def test_a_recurrence_is_parted_from_a_splittable_kernel(answer):
    assert {"distribute i", "parallel i#2"} <= set(finalists_of(answer, "mixed")[0]["steps"])


def test_whole_kernels_run_side_by_side(answer):
    assert [finalist["steps"] for finalist in finalists_of(answer, "forked")] == [
        ["tasks statements=6 phases=1,2,1,2,3,3"]]


def test_a_loop_that_runs_briefly_gets_no_threads(tmp_path):
    source = tmp_path / "brief.c"
    source.write_text("void f(int n, double *x, double *y)\n"
                      "{ for (int i = 1; i < n; i++) { x[i] += x[i - 1]; y[i] = 1 / (y[i] * y[i] + 2); } }\n"
                      "int main(int argc, char **argv) { static double x[99], y[99]; f(argc, x, y); return !argv; }\n")
    for seconds, is_shared in [(0.1, True), (2e-8, False)]:
        finalists = search(source, "kernels", entry_seconds={"f/i": seconds})["finalists"]
        assert any("parallel i#2" in finalist["steps"] for finalist in finalists) == is_shared


def test_the_best_mappings_keep_the_results(answer, tmp_path):
    assert compare(SOURCE, tmp_path, plan=write_plan(tmp_path / "heddle.plan", SOURCE, rounds(answer["finalists"])[0]),
                   program=RELEASE).default


@pytest.mark.parametrize("seed", seeds([1]))
def test_mappings_of_random_runs_keep_the_results(seed, tmp_path):
    cases = [metaloops.random_run(seed * 6 + index) for index in range(6)]
    program = Program(tmp_path, cases, metaloops.SIZES, ["-O1"])
    assert check_finalists(program, "kernels", 2)
