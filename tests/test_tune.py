"""heddle tune: the trial runner, and what it leaves behind.

No test depends on how fast a plan really is. A trial's plan lies beside its program, so the --run command can make
a chosen plan slow, wrong or wild.
"""
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import ENVIRONMENT, HEDDLE, RELEASE, TESTS, heddle, must, run
from projects import write

OPTIONS = ("form pipeline-weights tile-inner tile-outer tile-middle vectors register-block schedule chunk inline "
           "pipeline-batch pipeline-stages pipeline-follow pipeline-replicate lanes interchange simd parallel "
           "vector-width analyses threads").split()
SOURCE = (TESTS / "samples/tune/two_nests.c").read_text()
OWN_REGION = "region nests.c second/i\n    parallel i\n"
FILES = ["nests.c", "--", "-O1", "-ffp-contract=off", "-lm"]  # these flags make for fewer and quicker builds


def plan_has(pattern):
    return f"grep -q '{pattern}' \"$(dirname {{}})/plan\""


SLOW_UNLESS_CYCLIC = f"if {plan_has('cyclic')}; then {{}} 0; else {{}} 1; fi"

SLOW_IF_SEQUENTIAL = f"{plan_has('region')} || sleep 0.3; "


@pytest.fixture
def nests(project):
    write({"nests.c": SOURCE})
    return project


def command(*words, vary="", files=FILES):
    """A window search of only the options in `vary`, to its end."""
    write({"few.definition": "".join(f"option {name}\n" for name in OPTIONS) + vary})
    return ["tune", "--search", "windows", "--budget", "none", "--definition", "few.definition", "--log", "trials.log",
            *words, *files]


def tune(*words, program=RELEASE, **options):
    """Each trial starts heddle several times, so only a few tests use the sanitized one."""
    return run(program, *command(*words, **options))


def trials(event="trial"):
    records = map(json.loads, Path("trials.log").read_text().splitlines()[1:])
    return [record for record in records if record["event"] == event]


def assert_plan_runs_right():
    must("gcc", "nests.c", "-O2", "-lm", "-o", "plain")
    built = heddle("cc", "--plan=heddle.plan", "nests.c", "-O2", "-lm", "-o", "tuned")
    assert (built.status, built.stderr) == (0, "")
    assert must("./tuned") == must("./plain")


def is_running(marker):
    return subprocess.run(["pgrep", "-f", marker], capture_output=True).returncode == 0


def test_a_faster_plan_is_kept_and_a_second_tuning_resumes(nests):
    options = {"vary": "option schedule cyclic\n", "files": ["nests.c", "--", "-O2", "-lm"]}
    done = tune("--run", SLOW_UNLESS_CYCLIC, **options)
    assert done.status == 0, done.stderr
    assert "first/i\n" in Path("heddle.plan").read_text() and "schedule=cyclic" in Path("heddle.plan").read_text()
    assert "times as fast as the sequential program" in done.stdout and "no time" not in done.stdout
    assert any("region" not in trial["plan"] for trial in trials("race") if trial["search"] == "the last race")
    assert_plan_runs_right()

    known = {trial["key"] for trial in trials() if trial["search"] == "windows"}
    count = len(trials())
    again = tune("--run", SLOW_UNLESS_CYCLIC, **options)
    assert "resuming" in again.stderr and "schedule=cyclic" in Path("heddle.plan").read_text()
    assert known and not known & {trial["key"] for trial in trials()[count:]}
    assert not list((nests.parent / "cache/tune").glob("*.work"))


def test_a_program_that_disagrees_with_itself_is_shown_the_line(nests):
    done = tune("--run", "{}; echo took $$ ticks")
    assert done.status == 1 and not Path("heddle.plan").exists()
    assert "disagrees with itself" in done.stderr and "line 2" in done.stderr and "< took " in done.stderr
    assert tune("--run", "{}; echo took $$ ticks", "--ignore", "^took").status == 0


@pytest.mark.parametrize("symptom", ["echo more", "exit 3", "kill -SEGV $$"])
def test_a_wrong_proven_plan_is_narrowed_to_its_region(nests, symptom):
    done = tune("--run", f"{{}}; if {plan_has('second/i')}; then {symptom}; fi")
    assert done.status == 0 and "WRONG RESULT" in done.stderr and "WARNING" in done.stdout
    assert f"region: second/i in {nests}/nests.c\n" in done.stderr
    assert "second/i" not in Path("heddle.plan").read_text()


@pytest.mark.parametrize("wild, note", [
    ("(setsid sleep 7771 &); sleep 7771", "stopped after"),
    ("yes", "for writing"),
    ("tail /dev/zero", "of memory")])
def test_a_wild_trial_fails_alone(nests, wild, note):
    """A slow sequential run leaves the trial the time to reach the other limits."""
    pause = "" if "sleep" in wild else f"mkdir {nests}/once && sleep 2; "
    write({"alone.c": SOURCE.replace("static void second", "#pragma heddle off\nstatic void second")})
    done = tune("--run", f"{pause}if {plan_has('cyclic')}; then {wild}; fi; {{}} 1",
                vary="option schedule cyclic\n", files=["alone.c", *FILES[1:]])
    assert done.status == 0 and "WRONG" not in done.stderr, done.stderr
    assert any(trial["state"] == "failed" and note in trial["note"] for trial in trials())
    assert "cyclic" not in Path("heddle.plan").read_text()
    assert "sleep" not in wild or not is_running("^sleep 7771")


def test_a_suspended_trial_is_not_taken_for_hung(nests):
    done = tune("--run", f"if {plan_has('region')} && mkdir {nests}/once; then "
                         "kill -STOP $PPID; sleep 5; kill -CONT $PPID; sleep 0.2; fi; {}")
    assert done.status == 0 and Path("once").exists()
    assert all(trial["state"] == "right" for trial in trials())


def test_outputs_are_compared_away_from_the_users_files(nests):
    write({"results/sum.txt": "precious\n", "size.txt": "0\n"})
    line = "{} $(cat ../project/size.txt) results/sum.txt"
    line += f"; if {plan_has('second/i')}; then echo >>results/sum.txt; fi"
    done = tune("--run", line, "--output", "results/sum.txt", program=HEDDLE)
    assert "results/sum.txt of" in done.stderr and "region: second/i" in done.stderr
    assert Path("results/sum.txt").read_text() == "precious\n"
    assert "does not write this --output" in tune("--run", "{}", "--output", "absent.txt").stderr


def test_every_run_has_the_same_name_and_files_and_leaves_the_users_alone(nests):
    write({"state/count.txt": "1\n", "old.txt": "precious\n", "gone.txt": "input\n"})
    os.symlink("old.txt", "alias.txt")
    before = snapshot(nests / "state")
    done = tune("--run", "mkdir new && cat state/count.txt gone.txt && rm gone.txt && echo 2 >>state/count.txt && "
                         "{} >alias.txt && touch state/more", "--run", 'cat old.txt state/count.txt; echo {}; "{}"')
    assert done.status == 0 and "warning" not in done.stderr, done.stderr
    assert snapshot(nests / "state") == before
    assert (Path("old.txt").read_text(), Path("gone.txt").read_text()) == ("precious\n", "input\n")


def test_only_the_sequential_run_writes_to_a_file_too_large_to_copy(nests):
    Path("large.bin").write_bytes(bytes(17 << 20))
    assert tune("--run", "{}; printf x >>large.bin").status == 0
    assert Path("large.bin").stat().st_size == (17 << 20) + 1


def test_an_absolute_output_replaces_no_file(nests):
    write({"sum.txt": "precious\n"})
    words = ["--run", f"{{}} 0 {nests}/sum.txt", "--output", f"{nests}/sum.txt"]
    assert "trials would replace this file" in tune(*words).stderr
    assert Path("sum.txt").read_text() == "precious\n"
    os.remove("sum.txt")
    assert tune(*words).status == 0 and not Path("sum.txt").exists()


def test_a_fault_that_shows_only_in_the_last_race_is_not_saved(nests):
    untimed = "! grep -q timers $(dirname {})/instruments"
    done = tune("--run", f"{SLOW_IF_SEQUENTIAL}{{}}; if {plan_has('second/i')} && {untimed}; then echo more; fi")
    assert done.status == 0 and "WRONG RESULT" in done.stderr and "--ignore" in done.stderr
    assert "second/i" not in Path("heddle.plan").read_text() and "first/i" in Path("heddle.plan").read_text()


def test_another_compilers_result_is_no_fault_of_a_region(nests):
    done = tune("--run", f"{{}}; if {plan_has('clang')}; then echo more; fi", "--compiler", "clang-19")
    assert "clang-19 gives the sequential program another result" in done.stderr and "WRONG" not in done.stderr
    assert "clang" not in Path("heddle.plan").read_text()


def test_a_plan_that_is_slower_than_sequential_is_dropped(nests):
    done = tune("--run", f"if {plan_has('region')}; then sleep 0.4; fi; {{}}")
    assert "so it is dropped" in done.stderr and "region" not in Path("heddle.plan").read_text()


@pytest.mark.parametrize("mistake", ["region nests.c main/i\n    parallel nothing\n", "set compiler clang-19\n"])
def test_a_stored_plan_keeps_other_files_and_tells_what_it_loses(nests, mistake):
    stored = f"heddle-plan 1\n# mine\n{mistake}region other.c work/i\n    parallel i\n" + OWN_REGION
    write({"other.c": "int other;\n", "heddle.plan": stored})
    done = tune("--run", f"{SLOW_IF_SEQUENTIAL}{{}}; ! {plan_has('clang')}")
    assert done.status == 0 and "is set aside" in done.stderr, done.stderr
    assert all(text in Path("heddle.plan").read_text() for text in ("region other.c work/i\n", "first/i"))
    assert Path(done.stdout.split("the plan that it replaces is in ")[1].strip()).read_text() == stored


def test_another_programs_plan_is_replaced_whole(nests):
    stored = "heddle-plan 1\nset threads 3\nregion other.c work/i\n    parallel i\n"
    write({"other.c": "int other;\n", "heddle.plan": stored})
    done = tune("--run", f"{SLOW_IF_SEQUENTIAL}{{}}")
    assert not any(text in Path("heddle.plan").read_text() for text in ("other.c", "threads"))
    assert Path(done.stdout.split("the plan that it replaces is in ")[1].strip()).read_text() == stored


def test_a_check_command_replaces_the_comparison(nests):
    done = tune("--run", f"echo $$; {plan_has('second/i')} || {{}}", "--check", "grep -q ^sum")
    assert done.status == 0 and "`grep -q ^sum` ended with status 1" in done.stderr
    assert "second/i" not in Path("heddle.plan").read_text()
    assert "the sequential program fails" in tune("--run", "{}", "--check", "false").stderr


def test_a_tolerance_is_recorded_and_reorders_sums(nests):
    write({"dot.c": "double dot(int n, const double *a) { double s = 0;\n"
                    "for (int i = 0; i < n; i++) s += a[i] * a[i]; return s; }\n"})
    assert tune("--run", f"{SLOW_IF_SEQUENTIAL}{{}}", "--tolerance", "1e-9").status == 0
    assert "set tolerance 1e-09\n" in Path("heddle.plan").read_text()
    region = "region dot.c dot/i\n parallel i\n"
    write({"exact.plan": f"heddle-plan 1\n{region}", "loose.plan": f"heddle-plan 1\nset tolerance 1e-9\n{region}"})
    exact, loose = (heddle("emit", "dot.c", "--plan", name) for name in ("exact.plan", "loose.plan"))
    assert loose.status == 0 and exact.stdout != loose.stdout


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_a_projects_own_build_runs_in_a_copy(project):
    probe = "mkdir try && cd try && cc -c ../probe.c && cd .. && rm -r try && "
    write({"tree/src/nests.c": SOURCE, "tree/other.c": "int other;\n", "tree/probe.c": "int probe;\n",
           "beside/library.c": "int library;\n",
           "tree/Makefile": "CC = gcc\nCFLAGS = -O2 -MD\napp: src/nests.o other.o\n\t$(CC) $^ -lm -o $@\n"})
    must("make", "-C", "tree")
    before = snapshot(project / "tree")
    words = command("--build", f"{probe}make", "--run", "{} 1", "--run", "./app; grep -q GOMP app || sleep 0.3",
                    "-o", "../heddle.plan", files=[])
    shutil.move("few.definition", project.parent)
    words = [str(project.parent / word) if word in ("few.definition", "trials.log") else word for word in words]
    done = run(RELEASE, *words, cwd="tree")
    assert done.status == 0 and "warning" not in done.stderr, done.stderr
    assert snapshot(project / "tree") == before
    assert "region tree/src/nests.c second/i" in Path("heddle.plan").read_text()

    refused = heddle("tune", "--build", f"cc src/nests.c -lm -o {project}/tree/app", "--run", "{}", "-o", "../x.plan",
                     cwd="tree")
    assert refused.status == 1 and "in your own tree" in refused.stderr
    refused = heddle("tune", "--build", "cd ../beside && cc -c library.c", "--run", "true", cwd="tree")
    assert "in your own tree" in refused.stderr and not Path("beside/library.o").exists()
    assert "compiled no C file" in heddle("tune", "--build", "true", "--run", "true", cwd="tree").stderr
    assert snapshot(project / "tree") == before


def test_a_compilation_database_is_built_and_linked(project):
    write({"it's here/nests.c": SOURCE, "other.c": "int other;\n", "compile_commands.json": json.dumps(
        [{"directory": str(project), "file": name, "arguments": ["gcc", "-O2", "-c", name]}
         for name in ("it's here/nests.c", "other.c")])})
    done = tune("--run", SLOW_IF_SEQUENTIAL + "{}", "--compiler", "clang-19", files=["-p", "."])
    assert done.status == 0, done.stderr
    assert "region \"it's here/nests.c\" second/i" in Path("heddle.plan").read_text()
    assert any("set compiler clang-19" in trial["plan"] and trial["state"] == "right" for trial in trials())


def test_a_launcher_starts_every_build_and_run(nests):
    write({"launch": '#!/bin/sh\nLAUNCHED=yes exec "$@"\n'})
    os.chmod("launch", 0o755)
    done = tune("--run", 'test "$LAUNCHED" && {}', "--jobs", "3", "--launcher", "./launch",
                vary="option schedule dynamic cyclic\n", program=HEDDLE)
    assert done.status == 0 and "warning" not in done.stderr, done.stderr
    assert sum(trial["search"] == "windows" and trial["state"] == "right" for trial in trials()) >= 2
    assert "the launcher gave no result" in tune("--run", "{}", "--launcher", "false").stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_a_valid_plan_and_no_process(nests, number):
    sleeper = f"sleep 777{number.value}"
    words = command("--run", f"if {plan_has('cyclic')}; then {sleeper}; fi; {{}} 1", vary="option schedule cyclic\n")
    # A shell starts its background jobs with SIGINT ignored, and heddle would respect that.
    with subprocess.Popen(["env", "--default-signal=INT", RELEASE, *words], env=ENVIRONMENT,
                          stdout=subprocess.PIPE) as tuning:
        while not is_running(f"^{sleeper}"):
            assert tuning.poll() is None
            time.sleep(0.05)
        assert "another heddle is tuning" in heddle(*words).stderr
        tuning.send_signal(number)
        assert tuning.wait() == -number
    while is_running(f"^{sleeper}"):
        time.sleep(0.05)
    assert_plan_runs_right()


def test_a_budget_too_small_for_one_run_says_so(nests):
    done = heddle("tune", "--run", "sleep 7773; {}", "--budget", "1s", *FILES)
    assert done.status == 1 and "the budget ran out" in done.stderr


@pytest.mark.parametrize("words, status, message", [
    (["nests.c"], 2, "--run"),
    (["nests.c", "--run", "./a.out"], 2, "has no {}"),
    (["--run", "{}"], 2, "give C files"),
    (["nests.c", "--run", "{}", "--build", "make"], 2, "--build stands for"),
    (["nests.c", "--run", "{}", "--budget", "soon"], 2, "--budget takes"),
    (["nests.c", "--run", "{}", "--tolerance", "-1"], 2, "--tolerance takes"),
    (["nests.c", "--run", "{}", "--ignore", "("], 2, "regular expression"),
    (["nests.c", "--run", "{}", "--search", "luck"], 2, "no search `luck`"),
    (["nests.c", "--run", "{}", "--jobs", "1.5"], 2, "whole number"),
    (["nests.c", "--run", "{}", "--compiler", "/bin/rm"], 1, "no value of compiler"),
    (["nests.c", "--run", "{}", "-o", "main.c"], 1, "is not replaced"),
    (["nests.c", "--run", "{}", "--log", "main.c", "--", "-lm"], 1, "is not replaced"),
    (["nests.c", "--run", "{}", "--definition", "bad.definition"], 1, "bad.definition:2: there is no option `tiles`"),
    (["nests.c", "--run", "{}"], 1, "undefined reference")])
def test_bad_requests_are_refused_and_lose_nothing(nests, words, status, message):
    write({"bad.definition": "\ufeff# mine\r\ndepend tiles schedule"})
    before = snapshot(nests)
    done = heddle("tune", *words)
    assert done.status == status and message in done.stderr, done.stderr
    assert snapshot(nests) == before
