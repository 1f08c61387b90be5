"""heddle review: its flags, its dialogue on a terminal, and what it leaves in the plan."""
import shlex
import time
from pathlib import Path

import pytest

from harness import HEDDLE, heddle, must, run

PLAN = """heddle-plan 2
# my own note on status=waiting

region a.c f/i
    parallel i

risky a.c g/i
    gain 1.80
    assume independent x[] x[] code=0123 status=waiting  # see the design
        says "in this loop, no iteration writes through `x[at]` what another reads"
        at a.c:10 "x[at] = 1;"
        at a.c:12 "sum += x[from];"
        evidence "no conflict in 5000 iterations on 2 inputs"
    assume quiet check:exit() code=0123 status=waiting
    parallel i

risky "b c.c" h/k
    assume scratch buffer code=4567 status=waiting
        says "two\\nlines \\033[2J"
    parallel k
"""
PROMPT = "[q]uit: "


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("heddle.plan").write_text(PLAN)
    return Path("heddle.plan")


def states():
    return [line.split()[1] for line in must(HEDDLE, "review", "heddle.plan", "--list").splitlines()]


def test_the_list_has_one_line_for_each_assumption(plan):
    outcome = heddle("review", plan, "--list")
    assert outcome.stdout.splitlines() == [
        "1 waiting a.c g/i: in this loop, no iteration writes through `x[at]` what another reads",
        "2 waiting a.c g/i: quiet check:exit()", "3 waiting b c.c h/k: two lines  [2J"]
    plan.write_text("heddle-plan 1\nregion a.c f/i\n    parallel i\n")
    assert heddle("review", plan, "--list") == (0, "", "")
    assert heddle("review", plan, "--approve", "all").status == 0


def test_without_a_terminal_it_shows_all_and_approves_nothing(plan):
    outcome = heddle("review", plan, stdin=b"a\na\na\n")
    for part in "a.c:10: x[at] = 1;", "a.c:12: sum += x[from];", "5000 iterations", "1.80 times", "3 waiting":
        assert part in outcome.stdout
    assert outcome.status == 0 and plan.read_text() == PLAN


@pytest.mark.parametrize("flags, wanted", [
    ("--approve all", "approved approved approved"), ("--reject 2", "waiting rejected waiting"),
    ("--approve 1,3", "approved waiting approved"), ("--approve all --reject 3", "approved approved rejected"),
    ("--reject all --approve 1", "approved rejected rejected")])
def test_flags_record_answers(plan, flags, wanted):
    must(HEDDLE, "review", plan, *flags.split())
    assert states() == wanted.split()


def test_only_its_own_id_undoes_a_rejection(plan):
    must(HEDDLE, "review", plan, "--reject", "3")
    must(HEDDLE, "review", plan, "--approve", "all")
    assert states() == ["approved", "approved", "rejected"]
    must(HEDDLE, "review", plan, "--approve", "3")
    assert states() == ["approved"] * 3


@pytest.mark.parametrize("end, start", [("\n", ""), ("\r\n", "\ufeff"), ("\r", "")])
def test_all_other_bytes_survive(plan, end, start):
    text = start + PLAN.rstrip().replace("\n", end)
    plan.write_bytes(text.encode() + b" # caf\xe9")
    must(HEDDLE, "review", plan, "--approve", "1")
    assert plan.read_bytes() == text.replace("waiting  #", "approved  #").encode() + b" # caf\xe9"


@pytest.mark.parametrize("flags", ["--approve 4", "--approve 1 --reject 0", "--approve one", "--approve=",
                                   "--approve 1 --reject 1", "--approve", "another.plan"])
def test_wrong_usage_changes_nothing(plan, flags):
    outcome = heddle("review", plan, *flags.split())
    assert outcome.status == 2 and outcome.stderr.startswith("heddle: error: ") and plan.read_text() == PLAN


@pytest.mark.parametrize("old, new, line", [
    ("heddle-plan 2", "heddle-plan 1", 7), ("code=4567 status=waiting", "code=4567", 18),
    ("4567 status=waiting", "4567 status=waiting status=approved", 18), ("status=waiting  #", "status=yes #", 9),
    ("gain 1.80", "gain", 8), ("parallel k", "paralel k", 20), ("risky a.c g/i", "region a.c g/i", 8)])
def test_a_malformed_plan_is_an_error_with_its_line(plan, old, new, line):
    plan.write_text(PLAN.replace(old, new))
    outcome = heddle("review", plan, "--list")
    assert (outcome.status, outcome.stdout) == (1, "") and f"heddle.plan:{line}: " in outcome.stderr


class Terminal:
    """`heddle review` in a tmux server of its own."""

    def __init__(self, folder):
        self.tmux = ["tmux", "-f", "/dev/null", "-S", "socket"]
        must(*self.tmux, "new-session", "-d", "-x", "80", "-y", "100", "-c", folder,
             f'{shlex.quote(str(HEDDLE))} review heddle.plan; echo "status $?."; read line')

    def wait_for(self, text, count=1):
        for _ in range(2400):
            screen = must(*self.tmux, "capture-pane", "-p", "-J")
            if screen.count(text) >= count:
                return screen
            time.sleep(0.05)
        pytest.fail(f"no {text!r} in:\n{screen}")

    def answer(self, *answers):
        for count, answer in enumerate(answers, 1):
            self.wait_for(PROMPT.strip(), count)
            must(*self.tmux, "send-keys", *answer)


@pytest.fixture
def terminal(plan, tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    run(*terminal.tmux, "kill-server")


def test_the_dialogue(terminal):
    terminal.answer(["yes?", "Enter"], ["a", "Enter"], ["Enter"], ["Reject", "Enter"])
    screen = terminal.wait_for("status 0.")
    assert "wrong results" in screen and "a.c:12: sum += x[from];" in screen and "also approve 2" in screen
    assert "1 approved, 1 rejected, 1 waiting" in screen
    assert states() == ["approved", "waiting", "rejected"]


def test_each_answer_is_saved_at_once_and_a_rejection_ends_its_region(terminal):
    terminal.answer(["r", "Enter"])
    assert "Assumption 2" not in terminal.wait_for("Assumption 3")
    assert states() == ["rejected", "waiting", "waiting"]
    terminal.answer(["C-d"])
    terminal.wait_for("status 0.")
    assert states() == ["rejected", "waiting", "waiting"]


def test_an_answer_is_not_saved_into_a_plan_that_changed(terminal, plan):
    terminal.wait_for(PROMPT.strip())
    plan.write_text(PLAN.replace("0123", "9999"))
    terminal.answer(["a", "Enter"])
    assert "has changed" in terminal.wait_for("status 1.")
    assert states() == ["waiting"] * 3
