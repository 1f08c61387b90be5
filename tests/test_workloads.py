"""The benchmarks, at their small size, give every bit of their sequential results."""
import pytest

from harness import RELEASE, ROOT, SCHEDULES, compare

WORKLOADS = sorted(path for path in (ROOT / "bench/workloads").rglob("*.c") if ".omp" not in path.suffixes)


@pytest.mark.parametrize("source", WORKLOADS, ids=lambda path: path.stem)
def test_workload(source, tmp_path):
    exact = tmp_path / source.name
    exact.write_text(source.read_text().replace("%.9e", "%a"))
    # Forced, the others share millions of tiny inner loops. Waking threads for each would take minutes.
    schedules = SCHEDULES if source.parent.name == "dense" else [each for each in SCHEDULES if "HEDDLE_REVERSE" in each]
    compare(exact, tmp_path, flags=["-O3", "-march=native"], arguments=["train"], program=RELEASE,
            forced_schedules=schedules)
