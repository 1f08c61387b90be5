"""heddle tune --risky: what is proposed, and what never is.

No test depends on how fast threads are. The --run command waits unless the trial's plan assumes something.
"""
import json
import re
from pathlib import Path

import pytest
from harness import GCC, HEDDLE, RELEASE, TESTS, heddle, must, run
from projects import write
from test_tune import command, plan_has

SOURCE = (TESTS / "samples/risky/lists.c").read_text()
OUTSIDE = {
    "pure": "double outside(int i) { return i; }",
    "ordered": "static int calls; double outside(int i) { return i * calls++; }",
    "racy": "int latest; double outside(int i) { latest = i; return i; }"}


@pytest.fixture
def lists(project):
    write({"lists.c": SOURCE})


def tune(*words, inputs=("",), flags=(), env=None, program=RELEASE):
    """Without their timers, trials are judged by the whole command's time."""
    runs = [word for text in inputs for word in (
        "--run", f"if {plan_has('assume')}; then HEDDLE_REPORT=/dev/null {{}} {text}; else {{}} {text}; sleep 0.2; fi")]
    words = command("--risky", "--fresh", *runs, *words, files=["lists.c", "--", "-O1", *flags, "-lm"])
    outcome = run(program, *words, env=env)
    assert outcome.status == 0 and "WRONG" not in outcome.stderr, outcome.stderr
    return outcome.stderr


def tune_briefly(**options):
    return tune("--risky-population", 1, "--risky-generations", 1, **options)


def risky_trials():
    records = map(json.loads, Path("trials.log").read_text().splitlines()[1:])
    return [record["plan"] for record in records if record["event"] == "trial" and "assume" in record["plan"]]


def questions():
    return must(HEDDLE, "review", "heddle.plan", "--list").splitlines()


def test_from_proposal_to_withdrawal(lists):
    assert "converged" in tune("--risky-generations", 1000, "--risky-population", 4)
    assert not any("gather/i\n    assume" in plan for plan in risky_trials())
    assert any("schedule=" in plan for plan in risky_trials())
    assert len(questions()) == 2 and all("spread/i" in line and "waiting" in line for line in questions())
    review = must(HEDDLE, "review", "heddle.plan")
    assert re.search(r"1200\s+iterations\s+of\s+2\s+runs\s+on\s+1\s+input", review)
    assert re.search(r"no\s+run\s+reached\s+lists.c:21:13:\s+`abort\(\)`", review)
    assert re.search(r"under\s+ThreadSanitizer", review)

    must(HEDDLE, "review", "heddle.plan", "--approve", "all")
    must(GCC, "-O1", "lists.c", "-lm", "-o", "plain")
    assert heddle("cc", "--plan=heddle.plan", "-O1", "lists.c", "-lm", "-o", "tuned") == (0, "", "")
    assert must("./tuned") == must("./plain")
    must(HEDDLE, "cc", "--plan=heddle.plan", "--check-assumptions", "-O1", "lists.c", "-lm", "-o", "checked")
    assert run("./checked") == run("./plain")
    assert re.search("iteration 401 .*\n.* iteration 402 ", run("./checked", "repeat").stderr)

    must(HEDDLE, *command("--run", "{}", files=["lists.c", "--", "-O1", "-lm"]))
    assert len(questions()) == 2 and all("approved" in line for line in questions())
    tune_briefly()
    assert len(questions()) == 2 and all("approved" in line for line in questions())

    assert "withdrawn" in tune_briefly(inputs=["", "repeat"])
    assert not any("approved" in line or "cells[]" in line for line in questions())


def test_a_rejected_assumption_is_not_tried_again(lists):
    tune_briefly(program=HEDDLE)
    must(HEDDLE, "review", "heddle.plan", "--reject", "all")
    before = questions()
    assert before and "no assumption to propose" in tune_briefly()
    assert questions() == before and not risky_trials()


@pytest.mark.parametrize("callee, verdict", [
    ("pure", None), ("ordered", "not proposed: in another order"), ("racy", "ThreadSanitizer finds a data race")])
def test_luck_is_not_enough(lists, callee, verdict):
    """The profile cannot see into a preprocessed file, and on one thread every trial is right."""
    write({"outside.i": OUTSIDE[callee]})
    said = tune_briefly(flags=["-DOUTSIDE", Path("outside.i").absolute()], env={"OMP_NUM_THREADS": "1"})
    if verdict:
        assert verdict in said and not questions()
    else:
        assert re.search(r"`outside\(\)`\s+is\s+not\s+observed", must(HEDDLE, "review", "heddle.plan"))
