"""Programs that heddle once got wrong. NAME.plan, where there is one, is the plan for NAME.c."""
import re

import pytest

from harness import FORCE, HEDDLE, TESTS, compare, heddle, must, verdicts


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


def test_illegal_steps_are_refused_at_their_lines(tmp_path):
    source = TESTS / "samples/regressions/illegal_steps.c"
    plan = source.with_suffix(".refused")
    lines = plan.read_text().splitlines()
    first_steps = [number + 1 for number, line in enumerate(lines, 1) if line.startswith("region")]
    outcome = heddle("emit", f"--plan={plan}", source, env=FORCE)
    assert outcome.status == 1
    assert [int(number) for number in re.findall(r"\.refused:(\d+):", outcome.stderr)] == first_steps
    compare(source, tmp_path, plan=plan)
