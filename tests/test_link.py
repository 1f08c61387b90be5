"""heddle cc links OpenMP into the programs that have parallel code, and into no others."""
import os
from pathlib import Path

import pytest

from harness import CLANG, FORCE, GCC, HEDDLE, heddle, is_threaded, must, run
from projects import PRINTED, assert_parallel_program, cc, has_openmp_library, write

pytestmark = pytest.mark.usefixtures("project")
both_compilers = pytest.mark.parametrize("compiler", [GCC, CLANG])
STAND_IN = HEDDLE.with_name("heddle-cc")


@both_compilers
@pytest.mark.parametrize("flags", ["", "-Wl,--as-needed", "-no-pie", "-flto", "-fopenmp", "-s"])
def test_objects(compiler, flags):
    cc("-O2", *[flag for flag in flags.split() if flag.startswith("-f")], "-c", "kernel.c", "main.c",
       compiler=compiler)
    cc(*flags.split(), "main.o", "kernel.o", compiler=compiler)
    assert_parallel_program("a.out")


@both_compilers
def test_sources_with_split_debug_information(compiler):
    cc("-O2", "-g", "-gsplit-dwarf", "-x", "c", "kernel.c", "main.c", "-o", "program", compiler=compiler)
    assert_parallel_program("program")
    assert b"heddle" in Path("program-kernel.dwo").read_bytes()
    assert b"/heddle-" not in Path("program").read_bytes()


@pytest.mark.parametrize("maker, linker", [(GCC, CLANG), (CLANG, GCC)])
def test_objects_of_the_other_compiler(maker, linker):
    cc("-O2", "-c", "kernel.c", compiler=maker)
    cc("main.c", "kernel.o", compiler=linker)
    assert_parallel_program("a.out")


@pytest.mark.parametrize("mode, words", [
    ("rcs", "lib/libkernel.a"), ("rcsT", "lib/libkernel.a"), ("rcs", "-lkernel -L lib"),
    ("rcs", "-Llib -l:libkernel.a"), ("rcs", "-Wl,--whole-archive,lib/libkernel.a,--no-whole-archive"),
    ("rcs", "-static lib/libkernel.a"), ("rcs", "-static-pie -Llib -lkernel"),
])
def test_archives(mode, words):
    os.mkdir("lib")
    cc("-O2", "-c", "kernel.c", "main.c")
    must("ar", mode, "lib/libkernel.a", "kernel.o")
    assert heddle("cc", "main.o", *words.split()) == (0, "", "")
    assert_parallel_program("a.out")


def test_shared_library():
    cc("-O2", "-fPIC", "-shared", "kernel.c", "-Wl,--no-undefined", "-o", "libkernel.so")
    cc("main.c", "./libkernel.so")
    assert has_openmp_library("libkernel.so") and not has_openmp_library("a.out")
    assert must("./a.out") == PRINTED


@both_compilers
def test_plug_in_can_be_unloaded(compiler):
    """Its threads must not be left running in an OpenMP library that has gone with it."""
    write({"host.c": """\
#include <dlfcn.h>
#include <unistd.h>
static double data[200000];
int main(void)
{
    for (int round = 0; round < 3; round++) {
        void *plug_in = dlopen("./kernel.so", RTLD_NOW);
        ((void (*)(int, double *))dlsym(plug_in, "fill"))(200000, data);
        dlclose(plug_in);
        usleep(20000);
    }
}
"""})
    cc("-O2", "-fPIC", "-shared", "kernel.c", "-o", "kernel.so", compiler=compiler, env=FORCE)
    must(GCC, "host.c")
    assert has_openmp_library("kernel.so")
    must("./a.out", env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "active"})


def test_partial_link_leaves_openmp_to_the_last():
    cc("-O2", "-r", "kernel.c", "main.c", "-o", "all.o")
    cc("all.o")
    assert_parallel_program("a.out")


@both_compilers
@pytest.mark.parametrize("linker", [[GCC], ["g++"], [CLANG], [GCC, "-static"]], ids=" ".join)
def test_objects_link_without_heddle(compiler, linker):
    cc("-O2", "-c", "kernel.c", "main.c", compiler=compiler)
    must(*linker, "main.o", "kernel.o")
    assert is_threaded("kernel.o") and must("./a.out") == PRINTED


def test_link_goes_on_without_the_library():
    write({"bin/cc-without-openmp": '#!/bin/sh\ncase "$*" in *-lgomp*) exit 1;; esac\nexec gcc "$@"\n'})
    os.chmod("bin/cc-without-openmp", 0o755)
    cc("-O2", "kernel.c", "main.c", compiler="bin/cc-without-openmp")
    assert not has_openmp_library("a.out") and must("./a.out") == PRINTED


@pytest.mark.parametrize("words", ["", "-static", "-static libunused.a"])
def test_sequential_program_is_the_compilers_own(words):
    write({"empty.c": "int main(void) { return 0; }\n"})
    cc("-O2", "-c", "kernel.c", "empty.c")
    must("ar", "rcs", "libunused.a", "kernel.o")
    cc("empty.o", *words.split())
    must(GCC, "empty.o", *words.split(), "-o", "plain")
    assert Path("a.out").read_bytes() == Path("plain").read_bytes()


def test_link_errors_are_the_linkers_own():
    write({"openmp.c": "int main(void)\n{\n#pragma omp parallel\n    *(volatile int *)&(int){0};\n}\n"})
    must(GCC, "-fopenmp", "-c", "openmp.c")
    cc("-O2", "-c", "kernel.c")
    wanted = run("cc", "openmp.o", "kernel.o")
    assert wanted.status == 1 and heddle("cc", "openmp.o", "kernel.o") == wanted


def test_damaged_objects_are_left_to_the_linker():
    cc("-O2", "-c", "kernel.c", "main.c")
    must("ar", "rcs", "whole.a", "kernel.o")
    damaged = {}
    for name in ("kernel.o", "whole.a"):
        data = Path(name).read_bytes()
        for at in [*range(0, 128, 8), *range(len(data) - 400, len(data), 8)]:
            damaged[f"cut{at}{name}"] = data[:at]
            damaged[f"bad{at}{name}"] = data[:at] + b"\xff" * 8 + data[at + 8:]
    write(damaged)
    assert heddle("cc", "main.o", *damaged, env={"HEDDLE_CC": "false"}) == (1, "", "")


def test_make():
    write({"Makefile": "CFLAGS = -O2 -MMD\nmain: main.o kernel.o\n-include *.d\n"})
    must("make", "-j2", f"CC='{HEDDLE}' cc")
    assert_parallel_program("main")
    must("make", "--question")


def test_cmake():
    write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(sample C)\n"
                             "add_library(kernel STATIC kernel.c)\nadd_executable(main main.c)\n"
                             "target_link_libraries(main kernel)\n"})
    log = must("cmake", "-B", "out", f"-DCMAKE_C_COMPILER={STAND_IN}", "-DCMAKE_BUILD_TYPE=Release",
               "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    assert "identification is GNU" in log and "ABI info - done" in log
    must("cmake", "--build", "out")
    assert_parallel_program("out/main")
    assert "kernel.c:3:5: parallel:" in must(HEDDLE, "explain", "-p", "out")


def test_autoconf():
    write({"configure.ac": "AC_INIT([sample], [1])\nAC_PROG_CC\nAC_CHECK_FUNCS([strdup omp_get_thread_num])\n"
                           "AC_CHECK_HEADERS([math.h nothing.h])\nAC_OPENMP\nAC_CONFIG_FILES([Makefile])\n"
                           "AC_OUTPUT\n",
           "Makefile.in": "VPATH = @srcdir@\nCC = @CC@\nCFLAGS = @CFLAGS@ @DEFS@\n# @OPENMP_CFLAGS@\n"
                          "main: main.o kernel.o\n"})
    must("autoconf")
    for folder, compiler in (("plain", "cc"), ("parallel", STAND_IN)):
        os.mkdir(folder)
        must("../configure", f"CC={compiler}", cwd=folder)
    assert Path("parallel/Makefile").read_text().replace(str(STAND_IN), "cc") == Path("plain/Makefile").read_text()
    must("make", cwd="parallel")
    assert_parallel_program("parallel/main")


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_object_built_for_openmp_but_without_directives_links_without_it(compiler):
    cc("-O2", "-fopenmp", "-c", "kernel.c", compiler=compiler)
    must(GCC, "kernel.o", "main.c")
    assert must("./a.out") == PRINTED
    cc("kernel.o", "main.c", compiler=compiler)
    assert_parallel_program("a.out")
