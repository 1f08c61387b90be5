"""Programs that heddle once got wrong. NAME.plan, where there is one, is the plan for NAME.c."""
import pytest

from harness import FORCE, HEDDLE, TESTS, compare, must


@pytest.mark.parametrize("source", sorted((TESTS / "samples/regressions").glob("*.c")), ids=lambda path: path.stem)
def test_regression(source, tmp_path):
    plan = source.with_suffix(".plan")
    if plan.exists():
        must(HEDDLE, "emit", f"--plan={plan}", source, env=FORCE)  # fails if a step is refused
    compare(source, tmp_path, plan=plan if plan.exists() else None)
