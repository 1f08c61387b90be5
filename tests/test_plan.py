"""Plans: saved by emit, followed by every command, and never trusted."""
import os
from pathlib import Path

import pytest

from harness import HEDDLE, explain, heddle, is_threaded, must
from projects import KERNEL, PLAN, RECURRENCE, assert_parallel_program, cc, write

pytestmark = pytest.mark.usefixtures("project")
COMMANDS = {"cc": ["cc", "-O2", "-c", "-o", "out"], "explain": ["explain"], "emit": ["emit", "-o", "out"]}


@pytest.mark.parametrize("name", ["kernel.c", "my src/#1 \"best\".c"])
def test_saved_plan_repeats_the_default_from_any_folder(project, name):
    write({name: KERNEL, "plans/keep": "", "out/deep/keep": ""})
    default = must(HEDDLE, "emit", name, "--plan-out", "plans/a.plan")
    assert str(project) not in Path("plans/a.plan").read_text()
    assert must(HEDDLE, "emit", name, "--plan", "plans/a.plan") == default != KERNEL

    words = ["cc", "-O2", "-c", f"../../{name}", "-o", "a.o"]
    assert heddle(*words, cwd="out/deep", env={"HEDDLE_PLAN": "../../plans/a.plan"}) == (0, "", "")
    assert is_threaded("out/deep/a.o")


def test_only_the_plans_regions_change():
    write({"heddle.plan": PLAN, "other/kernel.c": KERNEL, "empty.plan": "heddle-plan 1\n"})
    cc("--plan=heddle.plan", "-O2", "kernel.c", "main.c", env={"HEDDLE_PLAN": "empty.plan"})
    assert_parallel_program("a.out")
    cc("--plan=heddle.plan", "-O2", "-c", "other/kernel.c")
    assert not is_threaded("kernel.o")
    assert must(HEDDLE, "emit", "--plan=empty.plan", "kernel.c") == KERNEL


@pytest.mark.parametrize("text", [
    PLAN.replace("\n", "\r\n"), PLAN.replace("\n", "\r"), "\ufeff" + PLAN, PLAN.rstrip(),
    PLAN.replace(" ", "\t"), b"# caf\xe9\n\n" + PLAN.replace("\n", " # why\n").encode(),
    PLAN.replace("kernel.c", '"./kernel.c"'),
])
def test_plan_as_people_save_it(text):
    write({"heddle.plan": text})
    assert explain("kernel.c", plan="heddle.plan")["loops"][0]["verdict"] == "parallel"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("text, message", [
    (None, "heddle.plan: cannot read the plan"),
    ("", "heddle.plan:1: the plan is empty"),
    ("\nregion kernel.c fill/i\n", "heddle.plan:2: a plan starts with `heddle-plan 1`"),
    ("heddle-plan 3\n", "heddle.plan:1: this plan has format 3"),
    ("heddle-plan 1\nparallel i\n", "heddle.plan:2: expected `region FILE NAME` before `parallel`"),
    ("heddle-plan 1\nregion my kernel.c fill/i\n", "heddle.plan:2: expected `region FILE NAME`"),
    ('heddle-plan 1\nregion "kernel.c fill/i\n', "heddle.plan:2: a quote is not closed"),
    (PLAN + "region kernel.c fill/i\n", "heddle.plan:4: region fill/i is already planned on line 2"),
    (PLAN + "    frobnicate i\n", "heddle.plan:4:"),
    (PLAN.encode("utf-16"), "heddle.plan:1: this is not a text file"),
])
def test_malformed_plan_is_an_error_with_no_output(command, text, message):
    write({} if text is None else {"heddle.plan": text})
    outcome = heddle(*COMMANDS[command], "--plan=heddle.plan", "kernel.c")
    assert outcome[:2] == (1, "") and message in outcome.stderr and outcome.stderr.count("\n") == 1
    assert not Path("out").exists()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("region", ["smooth/j", "gone/j"])
def test_refused_region_stays_as_written(command, region):
    write({"kernel.c": KERNEL + RECURRENCE, "heddle.plan": f"{PLAN}region kernel.c {region}\n    parallel j\n"})
    outcome = heddle(*COMMANDS[command], "--plan=heddle.plan", "kernel.c")
    severity = "error" if command == "emit" else "warning"
    assert outcome.stderr.startswith((f"heddle: {severity}: heddle.plan:4:", f"heddle: {severity}: heddle.plan:5:"))
    assert outcome.status == (command == "emit")
    assert is_threaded("out") if command == "cc" else not os.path.exists("out")


def test_misspelled_file_is_noticed():
    write({"heddle.plan": PLAN.replace("kernel.c", "colonel.c")})
    outcome = heddle("emit", "--plan=heddle.plan", "kernel.c")
    assert outcome[:2] == (1, "") and "heddle.plan:2: there is no file colonel.c" in outcome.stderr
