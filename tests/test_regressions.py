"""Programs that heddle once got wrong. NAME.plan, where there is one, is the plan for NAME.c."""
import pytest

from harness import FORCE, HEDDLE, TESTS, compare, must, verdicts


@pytest.mark.parametrize("source", sorted((TESTS / "samples/regressions").glob("*.c")), ids=lambda path: path.stem)
def test_regression(source, tmp_path):
    plan = source.with_suffix(".plan")
    if plan.exists():
        must(HEDDLE, "emit", f"--plan={plan}", source, env=FORCE)  # fails if a step is refused
    compare(source, tmp_path, plan=plan if plan.exists() else None)


def test_scratch_space_of_callees_is_private_unless_it_carries_values():
    found = verdicts(TESTS / "samples/regressions/scratch_across_calls.c", "-O2", force=True)
    assert {found[name] for name in ("main/i", "main/i#2", "main/i#3", "main/i#5")} == {"parallel"}
    assert "parallel" not in {found["main/i#6"], found["main/i#7"]}
