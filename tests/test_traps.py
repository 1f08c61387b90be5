"""Programs that tempt a parallelizer into a wrong result must behave as written."""
import pytest

from harness import CLANG, TESTS, compare

TRAPS = sorted((TESTS / "traps").glob("*.c"))


@pytest.mark.parametrize("source", TRAPS, ids=lambda path: path.stem)
def test_trap(source, tmp_path):
    compare(source, tmp_path)


@pytest.mark.parametrize("source", [path for path in TRAPS if b"#pragma omp" in path.read_bytes()],
                         ids=lambda path: path.stem)
def test_trap_with_its_own_openmp(source, tmp_path):
    compare(source, tmp_path, flags=["-O2", "-fopenmp"])


@pytest.mark.parametrize("source", TRAPS[::5], ids=lambda path: path.stem)
def test_trap_with_clang_has_no_race(source, tmp_path):
    compare(source, tmp_path, compiler=CLANG, races=True)
