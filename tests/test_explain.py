"""heddle explain: its formats, its inputs and its errors."""
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from harness import ENVIRONMENT, HEDDLE, TESTS, explain, heddle, must, run, verdicts
from projects import KERNEL, RECURRENCE, heddle_with_analyzer, write

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize("name", sorted(path.name for path in (TESTS / "explanations").glob("*.c")))
def test_golden_explanation(name):
    """Adding a test is adding NAME.c and NAME.expected."""
    source = TESTS / "explanations" / name
    assert must(HEDDLE, "explain", source.name, cwd=source.parent) == source.with_suffix(".expected").read_text()


def test_text_gives_each_loop_its_place():
    write({"smooth.c": RECURRENCE})
    lines = must(HEDDLE, "explain", "kernel.c", "main.c", "smooth.c").splitlines()
    assert lines[0].startswith("kernel.c:3:5: parallel: ") and lines[0].endswith(" [fill/i]")
    assert "main.c: no loops" in lines
    assert any(line.startswith("smooth.c:3:5: sequential: ") for line in lines)
    assert any(line.startswith("smooth.c:4:9: note: ") for line in lines)


def test_json_names_both_accesses():
    write({"smooth.c": RECURRENCE})
    (loop,) = explain("smooth.c")["loops"]
    assert (loop["file"], loop["line"], loop["column"], loop["function"]) == ("smooth.c", 3, 5, "smooth")
    assert {(remark["line"], remark["column"]) for remark in loop["obstacles"][0]["remarks"]} == {(4, 9), (4, 16)}


@pytest.mark.parametrize("setting, has_colour", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(setting, has_colour):
    ours, theirs = pty.openpty()
    subprocess.run([HEDDLE, "explain", "kernel.c"], stdout=theirs, check=True,
                   env={**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": "", **setting})
    assert (b"\033[" in os.read(ours, 4096)) == has_colour
    os.close(ours)
    os.close(theirs)


def test_odd_bytes_stay_text():
    name = os.fsdecode(b"caf\xe9 \x1b[2J\"#.c")
    write({name: b"/* \xe9 */ " + KERNEL.encode()})
    assert explain(name)["loops"][0]["file"] == "caf\ufffd \x1b[2J\"#.c"
    assert "\x1b" not in must(HEDDLE, "explain", name)


def test_flags_reach_the_parser():
    write({"guarded.c": f"#ifdef WANTED\n{KERNEL}#endif\n", "flags.rsp": "-DWANTED"})
    assert verdicts("guarded.c") == {}
    assert verdicts("guarded.c", "@flags.rsp", "-c", "-MD", "-o", "guarded.o", "-lm")["fill/i"] == "parallel"
    assert sorted(os.listdir()) == ["flags.rsp", "guarded.c", "kernel.c", "main.c"]


@pytest.mark.parametrize("entry", [
    {"arguments": ["cc", "-I../my include", '-DNAME="a b"', "-c", "../src/a.c", "-o", "a.o"]},
    {"command": "cc '-I../my include' -DNAME=\\\"a\\ b\\\" -MD -c ../src/a.c"},
    {"command": "ccache no-such-compiler @flags.rsp -c ../src/a.c"},
    {"command": "heddle cc --plan=none @flags.rsp -c ../src/a.c"},
])
def test_compile_commands(project, entry):
    entries = [{"directory": ".", "file": "../src/a.c", **entry}] * 2 + [
        {"directory": str(project), "file": "main.c", "command": "cc -c main.c"},
        {"directory": str(project), "file": "other.cpp", "command": "c++ -c other.cpp"}]
    write({"src/a.c": '#include "a.h"\nconst char *name = NAME;\n' + KERNEL, "my include/a.h": "",
           "out/flags.rsp": "'-I../my include' '-DNAME=\"a b\"'",
           "out/compile_commands.json": "\ufeff" + json.dumps(entries, indent=1).replace("\n", "\r\n")})
    files = json.loads(must(HEDDLE, "explain", "--format=json", "-p", "out"))["files"]
    assert [file["file"] for file in files] == [str(project / "src/a.c"), str(project / "main.c")]
    assert files[0]["loops"][0]["verdict"] == "parallel"
    assert must(HEDDLE, "explain", "-p", "out/compile_commands.json", "./main.c") == f"{project}/main.c: no loops\n"


@pytest.mark.parametrize("text, message", [
    ('[\n{"file": }]', "db.json:2:10: "),
    ("{}", "db.json:1:1: expected a list"),
    ("[]", "db.json: no command compiles"),
    ('[{"directory": "."}]', 'db.json: entry 1: expected a string "file"'),
    ('[{"directory": ".", "file": "kernel.c"}]', "db.json: entry 1: expected a list"),
    ('[{"directory": ".", "file": "kernel.c", "arguments": ["cc", 3]}]', "db.json: entry 1: argument 2"),
    ('[{"directory": ".", "file": "kernel.c", "command": "cc \'"}]', "db.json: entry 1: "),
    ('[{"directory": ".", "file": "main.c", "command": "cc main.c"}]', "no command compiles kernel.c"),
])
def test_bad_compile_commands(text, message):
    write({"db.json": text})
    outcome = heddle("explain", "-p", "db.json", "kernel.c")
    assert outcome[:2] == (1, "") and message in outcome.stderr and outcome.stderr.count("\n") == 1


@pytest.mark.parametrize("command", ["explain", "emit"])
@pytest.mark.parametrize("words, status, message", [
    ("missing.c", 1, "missing.c: cannot read the file: No such file"),
    (".", 1, ".: not a regular file"),
    ("broken.c", 1, "broken.c:2:12: "),
    ("huge.c", 1, "huge.c: heddle analyzes files of at most 32 MiB"),
    ("kernel.c -- --coverage", 1, "kernel.c: heddle changes nothing under --coverage"),
    ("-p missing.json", 1, "missing.json"),
    ("kernel.c --frobnicate", 2, "--frobnicate"),
    ("kernel.c -O2", 2, "compiler flags go after --"),
    ("kernel.c --format=yaml", 2, "yaml"),
    ("-p . -- -O2", 2, "-p gives the flags"),
    ("", 2, "no C file"),
])
def test_bad_input_gets_one_message(command, words, status, message):
    write({"broken.c": "int fine;\nint oops = ;\n", "huge.c": ""})
    os.truncate("huge.c", 33 << 20)
    outcome = heddle(command, *words.split())
    assert outcome[:2] == (status, "") and message in outcome.stderr and outcome.stderr.count("\n") == 1


def test_one_bad_file_does_not_stop_the_others():
    outcome = heddle("explain", "--format", "json", "missing.c", "kernel.c")
    missing, kernel = json.loads(outcome.stdout)["files"]
    assert outcome.status == 1 and "missing.c" in missing["error"] and kernel["loops"] and not kernel["error"]


def test_crash_is_reported():
    outcome = run(heddle_with_analyzer("kill -SEGV $$"), "explain", "kernel.c")
    assert outcome.status == 1 and "kernel.c: the analysis crashed (Segmentation fault)" in outcome.stderr


def test_time_limit_ends_an_analysis_that_hangs():
    os.mkfifo("endless.h")
    write({"waits.c": '#include "endless.h"\n'})
    outcome = heddle("explain", "waits.c", env={"HEDDLE_TIME_LIMIT": "1"})
    assert outcome.status == 1 and "waits.c: the analysis took more than 1 s" in outcome.stderr


def test_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([HEDDLE, "explain", "kernel.c"], stdout=full, stderr=subprocess.PIPE, env=ENVIRONMENT)
    assert done.returncode == 1 and b"No space left" in done.stderr


@pytest.mark.parametrize("words, status, text", [
    ("--version", 0, "heddle 0."), ("--help", 0, "heddle explain"), ("explain --help", 0, "--format"),
    ("emit --help", 0, "--in-place"), ("", 2, "no command"), ("weave", 2, "unknown command weave"),
])
def test_usage(words, status, text):
    outcome = heddle(*words.split())
    assert outcome.status == status and text in (outcome.stderr if status else outcome.stdout)


def test_copy_of_a_record_with_a_volatile_member_keeps_its_order():
    write({"copy.c": "struct port { int id; volatile int status; };\n"
                     "void copy(int n, struct port *restrict to, struct port *restrict from)\n"
                     "{ for (int i = 0; i < n; i++) to[i] = from[i]; }\n"})
    text = must(HEDDLE, "explain", "copy.c", env={"HEDDLE_FORCE": "1"})
    assert "sequential" in text and "volatile" in text
