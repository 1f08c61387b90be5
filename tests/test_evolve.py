"""`--search evolve`, and the regions that it needs: gathered loops, and tasks in phases.

FUZZ_SEEDS=100:200 compares more evolved plans with the sequential program.
"""
import pytest

from generators import metaloops, nests
from generators.program import Program, seeds
from harness import CLANG, GCC, RELEASE, TESTS, compare, explain, heddle
from searching import check_finalists, rounds, search, write_plan

RUNS, PLAN = (TESTS / "samples/searches" / name for name in ("runs.c", "runs.plan"))


@pytest.fixture
def paragen(tmp_path):
    (tmp_path / "paragen.c").write_text(metaloops.paragen_program())
    return tmp_path / "paragen.c"


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_gathered_loops_and_phases_keep_the_results(compiler, tmp_path):
    assert compare(RUNS, tmp_path, plan=PLAN, compiler=compiler, races=compiler == CLANG).forced


def test_runs_are_explained():
    actions = {loop["name"]: loop["action"] for loop in explain(RUNS, "-O2", plan=PLAN)["loops"]}
    assert actions["fused/from-loop"] == "parallel, fused, vectorized"
    assert actions["fused/i#2"] == "part of fused/from-loop"
    assert actions["summed/from-loop"] == "parallel"
    assert actions["diamond/from-stir"].count("; then ") == 2
    assert actions["setters/from-root"].count("; then ") == 1


@pytest.mark.parametrize("region, steps, reason", [
    ("fused/from-loop", ["gather statements=3", "swap i#2 i#3", "swap i i#3"], "before one that it depends on"),
    ("fused/from-loop", ["gather statements=3", "swap i i#3"], "does not directly follow"),
    ("fused/from-loop", ["gather", "fuse i i#2", "parallel i"], "depend on each other"),
    ("fused/from-loop", ["gather"], "need a schedule"),
    ("fused/from-loop", ["gather", "gather"], "the first step"),
    ("fused/i", ["gather"], "not for a loop"),
    ("diamond/from-stir", ["gather"], "a declaration cannot be gathered"),
    ("diamond/from-stir", ["tasks statements=3 phases=2,1,1"], "before one that it depends on"),
    ("diamond/from-stir", ["tasks statements=3 phases=1,1"], "one phase for each"),
    ("setters/from-root", ["tasks statements=3 phases=2,1,1"], "before one that it depends on"),
])
def test_illegal_steps_are_refused(region, steps, reason, tmp_path):
    plan = write_plan(tmp_path / "heddle.plan", RUNS, [{"name": region, "steps": steps}])
    outcome = heddle("emit", RUNS, f"--plan={plan}")
    assert (outcome.status, outcome.stdout) == (1, "") and reason in outcome.stderr


@pytest.mark.parametrize("repeats", [1, 2])
def test_atom_mode_finds_the_best_schedule(repeats, tmp_path):
    source = tmp_path / "atoms.c"
    source.write_text(metaloops.independent_statements(15, repeats))
    for seed in range(3):
        best, = search(source, "evolve", seed=seed, cores=15, population=100, generations=10, program=RELEASE)["atoms"]
        assert best["time_steps"] == repeats
    assert compare(source, tmp_path, plan=write_plan(tmp_path / "heddle.plan", source, [best])).default


def test_atom_mode_beats_one_phase(tmp_path):
    """A fork and a join link all the statements, so tasks without phases would be one."""
    source = tmp_path / "diamond.c"
    source.write_text(metaloops.independent_statements(4, 0).replace("int main(void) {", """
        static void mix(double *x, const double *y) { for (int i = 1; i < N; i++) x[i] += x[i - 1] / (y[i] + 3) + i; }
        int main(void) {
            stir(cells0); mix(cells1, cells0); mix(cells1, cells1); stir(cells3); mix(cells2, cells0);
            mix(cells3, cells2); mix(cells3, cells1);"""))
    best, = search(source, "evolve", population=100, generations=10, program=RELEASE)["atoms"]
    assert best["time_steps"] == 4 and "phases=" in best["steps"][0]
    assert compare(source, tmp_path, plan=write_plan(tmp_path / "heddle.plan", source, [best])).default


def test_loop_mode_gains_with_the_population(paragen, tmp_path):
    small, large = (search(paragen, "evolve", population=size, generations=10, advised=0, program=RELEASE)
                    for size in (5, 100))
    assert large["loops"]["metaloops"] == 15
    gains = large["loops"]["gains"]
    assert len(gains) == 11 and gains == sorted(gains) and gains[-1] > 1.2 * gains[0]
    assert gains[-1] > 1.2 * small["loops"]["gains"][-1]
    assert gains[-1] < 8, "four cores of two lanes cannot give more"
    steps = {step.split()[0] for finalist in large["finalists"] for step in finalist["steps"]}
    assert {"parallel", "distribute", "gather"} <= steps
    assert compare(paragen, tmp_path, plan=write_plan(tmp_path / "heddle.plan", paragen,
                                                      rounds(large["finalists"])[0])).default


def test_a_seed_repeats_the_search(paragen):
    first, again, other = (search(paragen, "evolve", seed=seed, population=6, generations=2) for seed in (7, 7, 8))
    assert first == again and first != other


@pytest.mark.parametrize("seed", seeds([0]))
def test_evolved_runs_keep_the_results(seed, tmp_path):
    cases = [metaloops.random_run(seed * 6 + index) for index in range(6)]
    program = Program(tmp_path, cases, metaloops.SIZES, ["-O1"])
    finalists = check_finalists(program, "evolve", 4, seed=seed, population=24, generations=4)
    assert any(finalist["steps"][0].startswith("gather") for finalist in finalists)


@pytest.mark.parametrize("seed", seeds([0]))
def test_evolved_nests_keep_the_results(seed, tmp_path):
    program = Program(tmp_path, [nests.Nest(seed * 6 + index).case() for index in range(6)], nests.SIZES, ["-O1"])
    assert check_finalists(program, "evolve", 2, seed=seed, population=12, generations=3, advised=0)


@pytest.mark.parametrize("name", ["evolve", "kernels"])
def test_tuning_measures_the_finalists(name, tmp_path):
    source, plan, log = tmp_path / "kernels.c", tmp_path / "heddle.plan", tmp_path / "trials.log"
    source.write_text("""
        #include <stdio.h>
        enum { N = 300000 };
        static double a[N], b[N], c[N];
        int main(void) {
            for (int step = 0; step < 10; step++) {
                for (int i = 0; i < N; i++) b[i] = a[i] * 0.5 + step;
                for (int i = 0; i < N; i++) c[i] += b[i] * a[i];
                for (int i = 0; i < N; i++) a[i] = c[i] * 0.001 + b[i];
                printf("%a\\n", a[step]);
            }
        }""")
    outcome = heddle("tune", source, "--run", "{}", "--search", name, "--budget", "none", "--population", 12,
                     "--generations", 4, "--seed", 3, "--log", log, "-o", plan, "--", "-O2", cwd=tmp_path)
    assert outcome.status == 0 and "WARNING" not in outcome.stdout, outcome.stderr
    assert "gather statements=" in log.read_text()
    compare(source, tmp_path, plan=plan, program=RELEASE)
