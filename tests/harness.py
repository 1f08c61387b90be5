"""What the tests share: running heddle, and comparing its programs with their sequential builds.

$HEDDLE names the program under test (default: build/heddle).

    report = explain(source)                      # heddle explain's JSON for one file
    assert verdicts(source)["blur/y"] == "parallel"
    assert compare(source, tmp_path).forced       # same behaviour, and the forced build starts threads
"""
import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TESTS = ROOT / "tests"
HEDDLE = Path(os.environ.get("HEDDLE") or ROOT / "build/heddle").absolute()
# `make test` puts a sanitized build in $HEDDLE, and keeps this one for the longest tests.
RELEASE = Path(os.environ.get("HEDDLE_RELEASE") or HEDDLE).absolute()
GCC, CLANG = "gcc", "clang-19"
FORCE = {"HEDDLE_FORCE": "1"}
SCHEDULES = [{"OMP_NUM_THREADS": "1"}, {"OMP_NUM_THREADS": "2"}, {"OMP_NUM_THREADS": "5"},
             {"OMP_NUM_THREADS": "2", "HEDDLE_REVERSE": "1"}]
RACE_CHECK = {"OMP_NUM_THREADS": "3", "OMP_TOOL_LIBRARIES": "/usr/lib/llvm-19/lib/libarcher.so",
              "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 die_after_fork=0"}

# A sanitizer's exit status must not pass for one of heddle's own.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.startswith(("HEDDLE", "OMP_", "GOMP_", "MAKE", "MFLAGS"))}
ENVIRONMENT.update(HEDDLE_STRICT="1", OMP_WAIT_POLICY="passive", LC_ALL="C.UTF-8", G_SLICE="always-malloc",
                   ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="halt_on_error=1:exitcode=99:print_stacktrace=1")


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Threaded(NamedTuple):
    """Which of heddle's builds can start threads."""
    default: bool
    forced: bool


def run(*command, env=None, cwd=None, stdin=b"", timeout=300):
    """Output is decoded without loss, and its line ends are left alone."""
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True, cwd=cwd,
                          env={**ENVIRONMENT, **(env or {})}, timeout=timeout)
    return Outcome(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))


def must(*command, **options):
    """The stdout of a command that has to succeed."""
    outcome = run(*command, **options)
    assert outcome.status == 0, f"{' '.join(map(str, command))}\n{outcome.stderr}"
    return outcome.stdout


def heddle(*words, **options):
    return run(HEDDLE, *words, **options)


def explain(source, *flags, force=False, plan=None):
    """The file's entry in the JSON report; its "loops" are in source order."""
    words = [*([f"--plan={plan}"] if plan else []), source, "--", *flags]
    text = must(HEDDLE, "explain", "--format=json", *words, env=FORCE if force else None)
    return json.loads(text)["files"][0]


def verdicts(source, *flags, **options):
    """Each loop's verdict, by the loop's name."""
    return {loop["name"]: loop["verdict"] for loop in explain(source, *flags, **options)["loops"]}


def is_threaded(path):
    return bool(re.search(rb"GOMP_parallel|__kmpc_fork_call", Path(path).read_bytes()))


def compare(source, scratch, *, flags=("-O2",), arguments=(), stdin=b"", compiler=GCC, plan=None, races=False,
            program=HEDDLE, forced_schedules=SCHEDULES):
    """Builds a C file as written and with heddle, by default and forced, and asserts that status, stdout and
    stderr agree on 1, 2 and 5 threads and with the chunks in reverse. With `races`, a forced build by clang
    must also be clean under ThreadSanitizer. Returns a Threaded."""
    words = [*flags, "-ffp-contract=off", source, "-lm"]
    stand_in = [program, "cc", *([f"--plan={plan}"] if plan else [])]

    def build(name, command, env=None):
        must(*command, *words, "-o", scratch / name, env=env)
        return scratch / name

    def behave(path, env):
        return run(path, *arguments, stdin=stdin, env=env, cwd=scratch)

    wanted = behave(build("sequential", [compiler]), SCHEDULES[1])
    default = build("default", stand_in, {"HEDDLE_CC": compiler})
    forced = build("forced", stand_in, {"HEDDLE_CC": compiler, **FORCE})
    for path in [forced] if default.read_bytes() == forced.read_bytes() else [default, forced]:
        schedules = forced_schedules if path == forced else SCHEDULES
        for schedule in schedules if is_threaded(path) else SCHEDULES[:1]:
            assert behave(path, schedule) == wanted, f"the {path.name} build differs with {schedule}"
    if races:
        checked = build("checked", [*stand_in, "-g", "-fsanitize=thread"], {"HEDDLE_CC": CLANG, **FORCE})
        if compiler != CLANG:  # the two differ where C lets them, as in the order of arguments
            wanted = behave(build("sequential", [CLANG]), SCHEDULES[1])
        assert is_threaded(checked) or not is_threaded(forced), "the build for ThreadSanitizer has no threads"
        outcome = behave(checked, RACE_CHECK)
        assert "ThreadSanitizer" not in outcome.stderr, outcome.stderr
        assert outcome == wanted, "the build for ThreadSanitizer differs"
    return Threaded(is_threaded(default), is_threaded(forced))
