"""heddle emit: where its text goes, and that an error leaves every file alone."""
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import CLANG, ENVIRONMENT, GCC, HEDDLE, heddle, must, run
from projects import KERNEL, MAIN, assert_parallel_program, heddle_with_analyzer, write

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_emitted_source_builds_alone(compiler):
    assert heddle("emit", "kernel.c", "-o", "parallel.c") == (0, "", "")
    assert Path("parallel.c").read_text() == must(HEDDLE, "emit", "kernel.c")
    must(compiler, "-O2", "-Wall", "-Wextra", "-Werror", "-fopenmp", "parallel.c", "main.c")
    assert_parallel_program("a.out")


@pytest.mark.parametrize("text", [b"", b"\xef\xbb\xbf/* caf\xe9 */\r\n" + MAIN.encode().rstrip()])
def test_file_without_changes_is_copied_byte_for_byte(text):
    write({"same.c": text})
    assert os.fsencode(must(HEDDLE, "emit", "same.c")) == text
    assert must(HEDDLE, "emit", "same.c", "--diff") == ""
    before = os.stat("same.c")
    must(HEDDLE, "emit", "same.c", "--in-place")
    assert os.stat("same.c").st_ino == before.st_ino


@pytest.mark.parametrize("name", ["kernel.c", "my src/a kernel.c"])
def test_diff_applies(project, name):
    write({name: KERNEL})
    wanted = must(HEDDLE, "emit", project / name)
    must("patch", "-p0", stdin=must(HEDDLE, "emit", "--diff", project / name, "main.c").encode())
    assert Path(name).read_text() == wanted != KERNEL


def test_in_place_keeps_the_mode_and_the_link():
    os.chmod("kernel.c", 0o666)
    os.symlink("kernel.c", "link.c")
    wanted = must(HEDDLE, "emit", "link.c")
    assert heddle("emit", "link.c", "kernel.c", "--in-place") == (0, "", "")
    assert Path("kernel.c").read_text() == wanted != KERNEL
    assert os.path.islink("link.c") and os.stat("kernel.c").st_mode & 0o777 == 0o666
    assert sorted(os.listdir()) == ["kernel.c", "link.c", "main.c"]


def test_one_bad_file_leaves_all_alone():
    write({"broken.c": "int oops = ;\n"})
    assert heddle("emit", "--in-place", "--plan-out=heddle.plan", "kernel.c", "broken.c").status == 1
    assert Path("kernel.c").read_text() == KERNEL and not Path("heddle.plan").exists()


def test_failed_write_leaves_the_old_file():
    """The analysis lifts the limit on file sizes again, so only the last write meets it."""
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))

    program = heddle_with_analyzer(f'ulimit -f unlimited; exec "{HEDDLE}-analyze" "$1"')
    done = subprocess.run([program, "emit", "--in-place", "kernel.c"], env=ENVIRONMENT, capture_output=True,
                          preexec_fn=limit_file_size)
    assert done.returncode == 1 and b"kernel.c: cannot write the file" in done.stderr
    assert Path("kernel.c").read_text() == KERNEL and sorted(os.listdir()) == ["kernel.c", "main.c", "mock"]


def test_edit_during_the_analysis_is_not_lost():
    program = heddle_with_analyzer(f'"{HEDDLE}-analyze" "$1" && echo "int late;" >>kernel.c')
    outcome = run(program, "emit", "--in-place", "kernel.c")
    assert outcome.status == 1 and "kernel.c: the file changed" in outcome.stderr
    assert Path("kernel.c").read_text() == KERNEL + "int late;\n"


def test_program_that_tests_openmp_needs_the_flag():
    write({"asks.c": "#ifdef _OPENMP\nint threaded;\n#endif\n" + KERNEL})
    refused = heddle("emit", "asks.c", "-o", "out.c")
    assert refused.status == 1 and "asks.c: the program tests _OPENMP" in refused.stderr
    assert not Path("out.c").exists()
    assert "omp parallel" in must(HEDDLE, "emit", "asks.c", "--", "-fopenmp")


@pytest.mark.parametrize("words, status, message", [
    ("-o nowhere/out.c", 1, "nowhere/out.c: cannot write the file"),
    ("-o /dev/full", 1, "No space left"),
    ("-o ./kernel.c", 2, "would overwrite the source"),
    ("--plan-out kernel.c", 2, "would overwrite a source"),
    ("-o out --plan-out out", 2, "the same file"),
    ("--diff --in-place", 2, "exclude each other"),
    ("main.c", 2, "several files need"),
])
def test_bad_destination(words, status, message):
    outcome = heddle("emit", "kernel.c", *words.split())
    assert outcome[:2] == (status, "") and message in outcome.stderr
    assert Path("kernel.c").read_text() == KERNEL and sorted(os.listdir()) == ["kernel.c", "main.c"]


SHIFTED = """\
#include <stdio.h>
static double a[4001];
static void add(void) { for (int i = 0; i < 4000; i++) a[i + shift] = a[i] + 1; }
int main(void) { add(); printf("%g\\n", a[3999]); return 0; }
"""


@pytest.mark.parametrize("header, start, made_with, other", [
    ("#ifdef ONE\nenum { shift = 1 };\n#else\nenum { shift = 0 };\n#endif\n", "", [], "-DONE"),
    ("#ifndef S\n#define S 0\n#endif\nenum { shift = S };\n#undef S\n", "", [], "-DS=1"),
    ("", "#define T ONE\n#if T\nenum { shift = 1 };\n#else\nenum { shift = 0 };\n#endif\n", [], "-DONE"),
    ("", "#ifndef S\n#define S 0\n#endif\nenum { shift = S };\n#undef S\n", [], "-DS=1"),
    ("", "enum { shift = S };\n#undef S\n", ["-DS=0"], "-DS=1"),
    ("", "enum { shift = S };\n#undef S\n", ["-DS=1-1"], "-DS=2-1"),
])
def test_other_settings_never_give_a_wrong_result(header, start, made_with, other):
    write({"shift.h": header, "shift.c": f'#include "shift.h"\n{start}{SHIFTED}'})
    must(HEDDLE, "emit", "shift.c", "-o", "out.c", "--", *made_with, env={"HEDDLE_FORCE": "1"})
    backwards = {"HEDDLE_REVERSE": "1", "OMP_NUM_THREADS": "2", "OMP_DISPLAY_ENV": "true"}
    must(GCC, "-O2", "-Wall", "-Werror", "-fopenmp", *made_with, "out.c")
    outcome = run("./a.out", env=backwards)
    assert outcome.stdout == "1\n" and "OPENMP" in outcome.stderr
    built = run(GCC, "-O2", "-fopenmp", other, "out.c")
    assert "another setting of S" in built.stderr if built.status else must("./a.out", env=backwards) == "3999\n"
