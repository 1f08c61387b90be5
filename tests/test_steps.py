"""Each step by a written plan: it keeps the results on awkward sizes, and is refused for an illegal twin."""
import platform
import re

import pytest

from harness import CLANG, FORCE, GCC, HEDDLE, TESTS, compare, explain, heddle, must

SOURCE, LEGAL, ILLEGAL = (TESTS / "samples/steps" / name for name in ("nests.c", "legal.plan", "illegal.plan"))
STEPS = re.findall(r"region nests.c (\w+)_/", LEGAL.read_text())
ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")


def test_each_step_is_applied():
    report = explain(SOURCE, plan=LEGAL)
    assert report["warnings"] == []
    applied = {loop["function"]: [step.split()[0] for step in loop["steps"]] for loop in report["loops"]
               if loop["steps"]}
    assert [step for step in STEPS if step not in applied[step + "_"]] == []


def test_each_twin_is_refused_at_its_line():
    outcome = heddle("emit", f"--plan={ILLEGAL}", SOURCE)
    assert (outcome.status, outcome.stdout) == (1, "")
    refusals = dict(re.findall(r"illegal\.plan:(\d+): (.*)", outcome.stderr))
    wanted = {str(number): line.partition("  # ")[2]
              for number, line in enumerate(ILLEGAL.read_text().splitlines(), 1) if "  # " in line}
    assert len(wanted) == len(STEPS) and refusals.keys() == wanted.keys()
    assert [refusals[line] for line, words in wanted.items() if words not in refusals[line]] == []


@pytest.mark.parametrize("compiler, flags", [
    pytest.param(GCC, ["-O3", "-march=native"], id="gcc"),
    pytest.param(GCC, ["-O1", "-std=c89", "-pedantic-errors", "-Wall", "-Wextra", "-Werror"], id="c89"),
    pytest.param(GCC, ["-O2", "-march=x86-64"], id="sse2", marks=ON_X86),
    pytest.param(CLANG, ["-O1", "-march=native"], id="clang")])
def test_steps_keep_the_results(compiler, flags, tmp_path):
    assert compare(SOURCE, tmp_path, flags=flags, compiler=compiler, plan=LEGAL, races=compiler == CLANG).forced


@ON_X86
def test_the_cost_models_steps_compile_for_avx512(tmp_path):
    must(HEDDLE, "cc", "-O2", "-mavx512f", "-c", SOURCE, "-o", tmp_path / "nests.o", env=FORCE)
    assert "%zmm" in must("objdump", "--disassemble", tmp_path / "nests.o")
