"""Each trap has a legal twin, which must come out parallel and right. So caution alone cannot pass the traps."""
import re

import pytest

from harness import FORCE, HEDDLE, RELEASE, TESTS, compare, explain, must

TWINS = TESTS / "samples/twins"
FILES = ["memory.c", "values.c", "effects.c", "syntax.c"]


def twins_in(source):
    return re.findall(r"RUN\((\w+),", source.read_text())


def test_every_trap_has_a_twin():
    twins = [twin for name in FILES for twin in twins_in(TWINS / name)]
    assert sorted(twins) == sorted(path.stem for path in (TESTS / "traps").glob("*.c"))


@pytest.mark.parametrize("name", FILES)
def test_twins_are_parallel_by_default(name):
    parallel = {loop["function"] for loop in explain(TWINS / name)["loops"] if loop["verdict"] == "parallel"}
    assert [twin for twin in twins_in(TWINS / name) if twin not in parallel] == []


@pytest.mark.parametrize("name", FILES)
def test_twins_pass_their_run_time_checks(name, tmp_path):
    must(HEDDLE, "cc", "-O2", TWINS / name, TWINS / "marker.c", "-Wl,--wrap=GOMP_parallel", "-lgomp", "-lm",
         "-o", tmp_path / "marked", env={"HEDDLE_CC": "gcc", **FORCE})
    threaded = re.findall(r"\*(\w+)", must(tmp_path / "marked", env={"OMP_NUM_THREADS": "2"}))
    assert threaded == twins_in(TWINS / name)


@pytest.mark.parametrize("name", FILES)
def test_twins_are_right(name, tmp_path):
    source = tmp_path / name
    source.write_text((TWINS / name).read_text(), newline="\r\n" if name == "syntax.c" else "\n")
    assert compare(source, tmp_path, flags=["-O1", "-frounding-math", f"-I{TWINS}"], program=RELEASE).forced
