"""heddle cc compiles as gcc and clang do, but for the parallel code in the result."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import CLANG, ENVIRONMENT, GCC, HEDDLE, heddle, is_threaded, must, run
from projects import KERNEL, MAIN, PRINTED, assert_parallel_program, cc, heddle_with_analyzer, write

pytestmark = pytest.mark.usefixtures("project")
both_compilers = pytest.mark.parametrize("compiler", [GCC, CLANG])


def new_files(action):
    """What the action returns, and the files that it makes, which are removed again."""
    before = set(Path().rglob("*"))
    result = action()
    made = {str(path): path.read_bytes() for path in set(Path().rglob("*")) - before}
    for name in made:
        os.remove(name)
    return result, made


@both_compilers
@pytest.mark.parametrize("command, changed", [
    ("-O2 -c kernel.c", "kernel.o"),
    ("-O2 -S kernel.c", "kernel.s"),
    ("-O2 -c kernel.c main.c start.s", "kernel.o"),
    ("-O2 -Wall -Wextra -c warns.c -oout.o", "out.o"),
    ("-O2 -c -MD -MP -MF deps -MT target kernel.c", "kernel.o"),
    ("-O2 -c -Wp,-MMD,deps kernel.c", "kernel.o"),
    ("-O2 -c -x c kernel.txt", "kernel.o"),
    ("-O2 -c -save-temps kernel.c", "kernel.o"),
    ("-O2 -c -g -gsplit-dwarf kernel.c", "kernel.o kernel.dwo"),
    ("-O2 -MMD kernel.c main.c start.s", "a.out"),
    ("@outer.rsp", "an object.o"),
    ("-O2 -E kernel.c", ""),
    ("-MM main.c", ""),
    ("-O2 -fsyntax-only warns.c -Wall", ""),
    ("-O2 -c main.c", ""),
    ("-O2 -c -x c++ plain.c", ""),
    ("-O2 -c kernel.c -o /dev/null", ""),
    ("-O2 -c -x c - -o piped.o", ""),
    ("-O2 -c -ffreestanding kernel.c", ""),
    ("-O2 -c -pg kernel.c", ""),
    ("-O2 -c -fsanitize=undefined,thread kernel.c", ""),
    ("-O2 -Wall -Werror -c warns.c", ""),
    ("-O2 -c broken.c", ""),
    ("-O2 -c missing.c", ""),
    ("-O2 -c kernel.c --no-such-option", ""),
    ("-O2 -c kernel.c -fno-such-option", ""),
    ("-O2 -c kernel.c main.c -o both.o", ""),
    ("-c kernel.c -o", ""),
    ("@missing.rsp", ""),
    ("--version", ""),
    ("-print-file-name=libc.so", ""),
    ("", ""),
])
def test_differs_from_the_compiler_only_in_parallel_code(compiler, command, changed):
    write({"warns.c": KERNEL + "static int unused;\n", "broken.c": KERNEL + "int oops = ;\n",
           "kernel.txt": KERNEL, "plain.c": KERNEL.replace("restrict", ""),
           "start.s": '.section .note.GNU-stack,"",@progbits\n',
           "outer.rsp": "-O2\r\n@inner.rsp -o 'an object.o'", "inner.rsp": '-c "ker"nel\\.c'})
    words, stdin = command.split(), KERNEL.encode()
    wanted, plain = new_files(lambda: run(compiler, *words, stdin=stdin))
    got, made = new_files(lambda: heddle("cc", *words, stdin=stdin, env={"HEDDLE_CC": compiler}))
    assert got == wanted
    assert made.keys() == plain.keys()
    for name in made:
        if name not in changed:
            assert made[name] == plain[name], name
        elif not name.endswith(".dwo"):
            assert b"GOMP_parallel" in made[name] or b"__kmpc_fork_call" in made[name]


def test_assembly_goes_to_stdout_once():
    text = cc("-O2", "-S", "kernel.c", "-o", "-")
    assert "GOMP_parallel" in text and text.count("\nfill:") == 1


def test_dependency_file_from_the_environment_names_the_source():
    cc("-O2", "-c", "kernel.c", env={"DEPENDENCIES_OUTPUT": "deps"})
    assert Path("deps").read_text() == "kernel.o: kernel.c\n"


def test_command_too_long_for_the_system():
    write({"long.rsp": "".join(f"-DUNUSED_{number}=\\\"{'x' * 200}\\\"\n" for number in range(400))})
    cc("-O2", "@long.rsp", "-c", "kernel.c")
    assert is_threaded("kernel.o")


NAMES = """\
#include <stdio.h>
#include "beside.h"
#include "../above.h"
#include "elsewhere.h"
static double data[9999];
""" + KERNEL + """\
int main(void)
{
    fill(9999, data);
    printf("%s:%d %s %s\\n", __FILE__, __LINE__, __BASE_FILE__, __TIMESTAMP__);
    printf("%s %s %s %d\\n", beside, sibling, above, CONFIGURED);
}
"""


@both_compilers
@pytest.mark.parametrize("folder, source, maps", [
    (".", "a b=c/src/names.c", []),
    (".", "{root}/a b=c/src/names.c", []),
    ("a b=c/src", "names.c", []),
    ("a b=c/src", "./names.c", ["-ffile-prefix-map={root}/include=/mapped"]),
    ("a b=c/src", "../src/names.c", ["-fmacro-prefix-map=../src/=top/"]),
])
def test_names_and_headers_are_those_of_the_users_file(project, compiler, folder, source, maps):
    """The config.h beside the source must not capture the include in another folder's header."""
    write({"a b=c/src/names.c": NAMES, "a b=c/above.h": "const char *above = __FILE__;\n",
           "a b=c/src/beside.h": '#include "sibling.h"\nconst char *beside = __FILE__;\n',
           "a b=c/src/sibling.h": "const char *sibling = __FILE__;\n",
           "a b=c/src/config.h": "#define CONFIGURED 1\n", "include/elsewhere.h": '#include "config.h"\n',
           "generated/config.h": "#define CONFIGURED 2\n"})
    os.utime("a b=c/src/names.c", (1e9, 1e9))
    words = [word.format(root=project) for word in ["-O2", "-I{root}/include", "-I{root}/generated", *maps, source]]
    must(compiler, *words, "-o", project / "plain", cwd=folder)
    cc(*words, "-o", project / "parallel", compiler=compiler, cwd=folder)
    assert is_threaded("parallel")
    assert must("./parallel") == must("./plain")


def test_computed_include_finds_the_header_beside_the_source():
    write({"src/a.c": '#define NAME "a.h"\n#include NAME\n' + KERNEL, "src/a.h": "int from_header;\n"})
    cc("-O2", "-c", "src/a.c")
    assert is_threaded("a.o")


@both_compilers
def test_debug_build_is_reproducible_and_names_no_copy(project, compiler):
    write({"src/a.c": '#include "a.h"\n' + KERNEL, "src/a.h": "int from_header;\n"})
    for output in ("first.o", "second.o"):
        cc("-O2", "-g3", f"-ffile-prefix-map={project}=/top", "-c", project / "src/a.c", "-o", output,
           compiler=compiler)
    built = Path("first.o").read_bytes()
    assert is_threaded("first.o") and built == Path("second.o").read_bytes()
    assert b"/top" in built and b"src/a.c" in built and b"/heddle-" not in built
    if compiler == GCC:  # clang's OpenMP keeps the unmapped name in its own records
        assert bytes(project) not in built


@both_compilers
@pytest.mark.parametrize("flags", [[], ["-pthread"], ["-D_REENTRANT=1"], ["-fopenmp"], ["-fopenmp", "-fno-openmp"]])
def test_program_sees_only_the_macros_of_its_own_flags(compiler, flags):
    write({"macros.c": KERNEL + "#include <stdio.h>\n#define SPELL(x) #x\n#define SHOW(x) SPELL(x)\n"
                                "double data[9];\nint main(int argc, char **argv)\n"
                                "{ fill(argc, data); puts(SHOW(_REENTRANT)); puts(SHOW(_OPENMP)); }\n"})
    must(compiler, "-O2", *flags, "macros.c", "-o", "plain")
    cc("-O2", *flags, "-c", "macros.c", compiler=compiler)
    cc(*flags, "macros.o", "-o", "parallel", compiler=compiler)
    assert is_threaded("parallel")
    assert must("./parallel") == must("./plain")


def test_directives_in_other_sources_stay_asleep():
    write({"main.c": MAIN.replace("    printf", "#pragma omp parallel num_threads(3)\n    printf")})
    cc("-O2", "kernel.c", "main.c")
    assert_parallel_program("a.out")


def test_what_only_gcc_can_parse_is_compiled_as_written():
    write({"nested.c": KERNEL + "int outer(int x) { int inner(void) { return x; } return inner(); }\n"})
    assert heddle("cc", "-O2", "-c", "nested.c", env={"HEDDLE_CC": GCC}) == (0, "", "")
    must(GCC, "-O2", "-c", "nested.c", "-o", "plain.o")
    assert Path("nested.o").read_bytes() == Path("plain.o").read_bytes()


@pytest.mark.parametrize("script", ["kill -SEGV $$", "exit 3", 'echo "not C" >"$1/text"'])
@pytest.mark.parametrize("stage", [["-c"], ["main.c"]])
def test_heddles_own_fault_costs_only_the_parallel_code(script, stage):
    words = ["-O2", *stage, "kernel.c", "-o", "out"]
    program = heddle_with_analyzer(script)
    must("cc", *words)
    plain = Path("out").read_bytes()
    assert run(program, "cc", *words, env={"HEDDLE_STRICT": ""}) == (0, "", "")
    assert Path("out").read_bytes() == plain

    strict = run(program, "cc", *words)
    assert strict.status == 1 and "heddle: error:" in strict.stderr and not Path("out").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_ends_the_analysis_and_removes_its_files(number):
    program = heddle_with_analyzer("echo $$ >starting; mv starting started; exec sleep 600")
    process = subprocess.Popen([program, "cc", "-O2", "-c", "kernel.c"], env=ENVIRONMENT,
                               preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    while not Path("started").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(number)
    assert process.wait(timeout=60) == -number
    assert not Path("/proc", Path("started").read_text().strip()).exists()


def test_compiler_of_several_words():
    write({"needs.c": "int answer = ANSWER;\n" + KERNEL})
    cc("-O2", "-c", "needs.c", compiler="env gcc '-DANSWER=6 * 7'")
    assert Path("needs.o").exists()


def test_missing_compiler_is_named():
    outcome = heddle("cc", "-c", "kernel.c", env={"HEDDLE_CC": "no-such-compiler"})
    assert outcome.status == 1 and "HEDDLE_CC" in outcome.stderr and "no-such-compiler" in outcome.stderr


@pytest.mark.parametrize("kind", ["link", "script"])
@pytest.mark.parametrize("setting", ["", "cc", "heddle cc"])
def test_cc_may_be_heddle_itself(project, kind, setting):
    if kind == "link":
        os.mkdir("bin")
        os.symlink(HEDDLE, "bin/cc")
    else:
        write({"bin/cc": f'#!/bin/sh\nexec "{HEDDLE}" cc "$@"\n'})
        os.chmod("bin/cc", 0o755)
    path = f"{project}/bin:{HEDDLE.parent}:{os.environ['PATH']}"
    must(project / "bin/cc", "-O2", "kernel.c", "main.c", env={"PATH": path, "HEDDLE_CC": setting})
    assert is_threaded("a.out") and must("./a.out") == PRINTED


def test_only_the_analysis_loads_libclang():
    assert "libclang" not in must("readelf", "--dynamic", HEDDLE)
