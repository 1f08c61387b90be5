"""Random affine nests behave as written: by the cost model's plans, with small tiles, and by random plans.

FUZZ_SEEDS=100:200 runs a longer sweep. A failure names its function, whose number is the nest's own seed.
"""
import random

import pytest

from generators.nests import LARGE_SIZES, SIZES, Nest
from generators.plans import chains, drop_refused, random_steps, with_small_tiles
from generators.program import Program, seeds
from harness import FORCE, HEDDLE, RELEASE, must

NESTS = 12
FLAGS = [["-O1", "-march=native"], ["-O1"], ["-O2", "-march=native"], ["-O1", "-march=native", "-fsanitize=address"]]


def nests_of(seed):
    return [Nest(seed * NESTS + index) for index in range(NESTS)]


def program_of(seed, folder, sizes=SIZES):
    return Program(folder, [nest.case() for nest in nests_of(seed)], sizes, FLAGS[seed % len(FLAGS)])


@pytest.mark.parametrize("seed", seeds([0]))
def test_default_plan(seed, tmp_path):
    program_of(seed, tmp_path, SIZES + LARGE_SIZES).check("default", force=False, program=RELEASE)


@pytest.mark.parametrize("seed", seeds([1]))
def test_forced_plan_and_small_tiles(seed, tmp_path):
    program, plan = program_of(seed, tmp_path), tmp_path / "cases.plan"
    program.check("forced", program=RELEASE)
    must(HEDDLE, "emit", "--plan-out", plan, program.source, "--", *program.flags, env=FORCE)
    accepted, _ = drop_refused(program, plan, with_small_tiles(random.Random(seed), plan.read_text()), rounds=1)
    assert len(accepted) >= NESTS // 4
    program.check("small", plan=plan, races=seed % 5 == 4, program=RELEASE)


@pytest.mark.parametrize("seed", seeds([2]))
def test_random_plans(seed, tmp_path):
    program, plan, dice = program_of(seed, tmp_path), tmp_path / "cases.plan", random.Random(seed)
    regions = {f"{nest.name}/{chains(nest.body)[0][0]}": random_steps(dice, nest) for nest in nests_of(seed)}
    accepted, refusals = drop_refused(program, plan, regions)
    program.check("planned", plan=plan)
    assert len(accepted) >= NESTS // 3 and sum(map(len, accepted.values())) >= NESTS * 2 // 3
    assert any("depend" in reason for reason in refusals)
