"""Random general loops behave as written, by the cost model's plans and by random ones.

FUZZ_SEEDS=100:200 runs a longer sweep. A failure names its function, whose number is the loop's own seed.
"""
import pytest

from generators.loops import SHARED, SIZES, Loop
from generators.plans import drop_refused
from generators.program import Program, seeds
from harness import FORCE, HEDDLE, must

LOOPS = 40
FLAGS = [["-O1", "-march=native"], ["-O2"], ["-O1", "-fwrapv"], ["-O1", "-fstrict-aliasing"]]


def loops_of(seed):
    return [Loop(seed * LOOPS + index) for index in range(LOOPS)]


def program_of(seed, folder):
    return Program(folder, [SHARED, *(loop.case() for loop in loops_of(seed))], SIZES, FLAGS[seed % len(FLAGS)])


@pytest.mark.parametrize("seed", seeds([0]))
def test_forced_plan(seed, tmp_path):
    program, plan = program_of(seed, tmp_path), tmp_path / "cases.plan"
    program.check("forced", races=seed % 5 == 4)
    must(HEDDLE, "emit", "--plan-out", plan, program.source, "--", *program.flags, env=FORCE)
    assert plan.read_text().count("region cases.c loop") >= LOOPS // 5


@pytest.mark.parametrize("seed", seeds([2]))
def test_random_plans(seed, tmp_path):
    program, plan = program_of(seed, tmp_path), tmp_path / "cases.plan"
    accepted, _ = drop_refused(program, plan, {f"{loop.name}/{loop.counter}": loop.steps() for loop in loops_of(seed)})
    program.check("planned", plan=plan)
    assert len(accepted) >= LOOPS // 5
