"""Pipelines behave as the loops that they stand for, on any team, and are chosen only where they pay.

FUZZ_SEEDS=100:200 runs a longer sweep. A failure names its function, whose number is the loop's own seed.
"""
import pytest

from generators.pipelines import SHARED, SIZES, Loop
from generators.program import Program, seeds
from harness import explain

LOOPS = 30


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
