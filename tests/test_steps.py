"""Each step by a written plan: it keeps the results on awkward sizes, and is refused for an illegal twin."""
import platform
import re

import pytest

from harness import CLANG, GCC, HEDDLE, RELEASE, TESTS, compare, heddle, is_threaded, must

SOURCE, LEGAL, ILLEGAL = (TESTS / "samples/steps" / name for name in ("nests.c", "legal.plan", "illegal.plan"))
PRODUCT = TESTS / "samples/steps/product.c"
STEPS = re.findall(r"region nests.c (\w+)_/", LEGAL.read_text())
ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")


def test_each_step_is_applied(tmp_path):
    must(HEDDLE, "emit", f"--plan={LEGAL}", "--plan-out", tmp_path / "applied.plan", SOURCE)
    applied = dict(re.findall(r"^region \S+ (\w+)_/\w+\n((?: .*\n)+)", (tmp_path / "applied.plan").read_text(), re.M))
    assert [step for step in STEPS if step not in applied[step].split()] == []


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
    assert compare(SOURCE, tmp_path, flags=flags, compiler=compiler, plan=LEGAL, races=compiler == CLANG,
                   program=RELEASE).forced


@ON_X86
def test_register_blocks_fit_avx512(tmp_path):
    must(HEDDLE, "cc", "-O2", "-mavx512f", "-c", PRODUCT, "-o", tmp_path / "product.o")
    assert "%zmm" in must("objdump", "--disassemble", tmp_path / "product.o")


def test_register_blocks_fit_neon(tmp_path):
    must(HEDDLE, "cc", "-O2", "--target=aarch64-linux-gnu", "-c", PRODUCT, "-o", tmp_path / "product.o",
         env={"HEDDLE_CC": CLANG})
    assert is_threaded(tmp_path / "product.o")
    report = must(HEDDLE, "explain", PRODUCT, "--", "-O2", "--target=aarch64-linux-gnu", env={"HEDDLE_CC": CLANG})
    assert re.search(r"step: jam .* lanes=2\b", report)
