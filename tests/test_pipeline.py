"""Pipelines behave as the loops that they stand for, on any team, and are chosen only where they pay.

FUZZ_SEEDS=100:200 runs a longer sweep. A failure names its function, whose number is the loop's own seed.
"""
import os
import re

import pytest

from generators.pipelines import SHARED, SIZES, Loop
from generators.program import Program, seeds
from harness import FORCE, GCC, HEDDLE, ROOT, SCHEDULES, TESTS, compare, explain, must, run

LOOPS = 24
SAMPLES = TESTS / "samples/pipelines"


def stages_of(source, *flags, **options):
    """Each pipelined loop's stages, by the name of its function."""
    return {loop["function"]: loop["stages"] for loop in explain(source, *flags, **options)["loops"] if loop["stages"]}


def test_model_takes_only_what_pays():
    stages = stages_of(SAMPLES / "choices.c", "-O2")
    assert set(stages) == {"terms", "simulate"}
    assert [re.sub(r", about \d+ cycles \(\d+%\)$", "", stage) for stage in stages["simulate"]] == [
        "line 44, in order", "lines 45-46, on all threads", "line 47, in order on the calling thread"]


@pytest.mark.parametrize("name", ["general/kmeans", "irregular/asianmc", "irregular/blockzip", "irregular/pairalign",
                                  "irregular/trackzones"])
def test_workload_is_pipelined(name):
    assert {"main", "kmeans"} & set(stages_of(ROOT / f"bench/workloads/{name}.c", "-O3"))


def test_only_harmless_work_runs_ahead_of_an_exit(tmp_path):
    source = SAMPLES / "exits.c"
    assert "on all threads" in stages_of(source, "-O2")["search"][0]
    assert compare(source, tmp_path, races=True).default


def test_streams_keep_their_order(tmp_path):
    source, text = SAMPLES / "streams.c", "".join(f"line {number}\n" for number in range(900))
    assert len(stages_of(source, "-O2")["main"]) == 3
    must(GCC, "-O2", source, "-o", tmp_path / "sequential")
    must(HEDDLE, "cc", "-O2", source, "-o", tmp_path / "forced", env=FORCE)

    def behave(program, content, arguments, env):
        (tmp_path / "in").write_text(content)
        (tmp_path / "out").write_text("")
        outcome = run(tmp_path / program, "in", *arguments, cwd=tmp_path, env=env)
        return outcome, (tmp_path / "in").read_text(), (tmp_path / "out").read_text()

    # With the same file on both sides, the loop reads its own output.
    for content in [text, text + "stop\n" + text, text + "fail\n" + text, "one\n", ""]:
        for arguments in [["out", "w"], ["in", "a"], []]:
            wanted = behave("sequential", content, arguments, None)
            for schedule in SCHEDULES:
                assert behave("forced", content, arguments, schedule) == wanted


@pytest.mark.parametrize("force", [{}, FORCE], ids=["default", "forced"])
@pytest.mark.parametrize("contraction", ["off", "fast"])
def test_any_team_gives_one_result(force, contraction, tmp_path):
    source, program = SAMPLES / "teams.c", tmp_path / "program"
    flags = ["-O2", "-march=native", "-fopenmp", f"-ffp-contract={contraction}"]
    assert "walk" in stages_of(source, *flags)
    must(HEDDLE, "cc", *flags, source, "-lm", "-o", program, env=force)
    outputs = {must(program, env=schedule, timeout=60) for schedule in [
        *SCHEDULES, {"OMP_NUM_THREADS": "6", "OMP_THREAD_LIMIT": "2"}, {"OMP_NUM_THREADS": "9", "OMP_DYNAMIC": "true"},
        {"OMP_NUM_THREADS": "3,3", "OMP_MAX_ACTIVE_LEVELS": "2"}]}
    outputs.add(must("taskset", "-c", min(os.sched_getaffinity(0)), program, env={"OMP_NUM_THREADS": "4"}, timeout=60))
    if contraction == "off":
        must(GCC, *flags, source, "-lm", "-o", program)
        outputs.add(must(program))
    assert len(outputs) == 1


def random_program(seed, folder):
    """The program, and a plan that pipelines each loop that has stages, with random switches."""
    loops = {loop.name: loop for loop in map(Loop, range(seed * LOOPS, (seed + 1) * LOOPS))}
    program = Program(folder, [SHARED, *(loop.case() for loop in loops.values())], SIZES, ["-O1"])
    outermost = {}
    for account in explain(program.source, *program.flags)["loops"]:
        outermost.setdefault(account["function"], account["name"])
    plan = folder / "cases.plan"

    def write_plan(names):
        plan.write_text("heddle-plan 1\n" + "".join(
            f"region cases.c {outermost[name]}\n    {'inline' if loops[name].inlines else ''}\n"
            f"    pipeline {loops[name].options}\n" for name in names))

    write_plan(loops)
    accounts = explain(program.source, *program.flags, plan=plan, force=True)["loops"]
    accepted = [account["function"] for account in accounts if account["stages"]]
    assert len(accepted) >= LOOPS // 3
    write_plan(accepted)
    return program, plan


@pytest.mark.parametrize("seed", seeds([0, 1]))
def test_random_loops(seed, tmp_path):
    program, plan = random_program(seed, tmp_path)
    program.check("planned", plan=plan)
    if seed % 2:
        program.check("checked", plan=plan, races=True)
