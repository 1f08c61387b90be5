"""The headers in runtime/, through the self-checking programs in samples/runtime."""
import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

RUNTIME = Path(__file__).parent.parent / "runtime"
SAMPLES = Path(__file__).parent / "samples" / "runtime"
COMPILERS = ["gcc", "clang-19"]
STRONG = ("-fopenmp",)
WEAK = ("-fopenmp", "-U_OPENMP", "-DHEDDLE_WEAK_OPENMP")
PROGRAMS = ["sharing", "environment", "process", "callers"]
SETTINGS = [{"OMP_NUM_THREADS": "1"}, {"OMP_NUM_THREADS": "2"}, {"OMP_NUM_THREADS": "5"},
            {"OMP_NUM_THREADS": "4", "OMP_THREAD_LIMIT": "3"}, {"HEDDLE_REVERSE": "1"}]
CPUS = sorted(os.sched_getaffinity(0))


def run(*command, **settings):
    inherited = {name: os.environ[name] for name in os.environ if not re.match("G?OMP_|KMP_|HEDDLE_", name)}
    result = subprocess.run(command, env={**inherited, "OMP_WAIT_POLICY": "passive", **settings},
                            capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def report(*command, **settings):
    return {name: int(value) for name, value in re.findall(r"(\w+)=(-?\d+)", run(*command, **settings))}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def compile_sample(compiler, name, flags):
        output = tmp_path_factory.mktemp("runtime") / f"{name}.o"
        run(compiler, "-O2", "-g", "-Wall", "-Wextra", "-Werror", *flags, f"-I{RUNTIME}", "-c",
            SAMPLES / f"{name}.c", "-o", output)
        return output

    @functools.cache
    def link(compiler, name, flags=STRONG, link_flags=None):
        objects = [compile_sample(compiler, source, flags) for source in (name, "other_file")]
        program = tmp_path_factory.mktemp("runtime") / name
        run(compiler, "-Wl,--no-as-needed", *objects, *(flags if link_flags is None else link_flags), "-lm",
            "-o", program)
        return program

    return link


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_any_team_behaves_like_one_thread(build, compiler, name):
    expected = run(build("gcc", name, ()))
    program = build(compiler, name, WEAK)
    for settings in SETTINGS:
        assert run(program, **settings) == expected, settings
    assert run("taskset", "-c", str(CPUS[0]), program, OMP_NUM_THREADS="3") == expected


@pytest.mark.parametrize("name", ["sharing", "environment", "callers"])
def test_thread_sanitizer_sees_the_ordering(build, name):
    program = build("clang-19", name, ("-fopenmp", "-fsanitize=thread"))
    archer = Path(run("llvm-config-19", "--libdir").strip()) / "libarcher.so"
    run("setarch", "-R", program, OMP_NUM_THREADS="3", OMP_TOOL_LIBRARIES=str(archer),
        TSAN_OPTIONS="ignore_noninstrumented_modules=1")


def test_overlap_checks_and_buffers(build):
    run(build("gcc", "memory", ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")),
        ASAN_OPTIONS="allocator_may_return_null=1")


@pytest.mark.skipif(len(CPUS) < 2, reason="unforced teams have one thread for each CPU")
@pytest.mark.parametrize("shape", ["regions", "barriers", "wavefront"])
def test_stalling_workers_are_shed(build, shape):
    run(build("gcc", "shedding"), shape, OMP_NUM_THREADS="2")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_team_sizes(build, compiler):
    program = build(compiler, "report", WEAK)
    usual = report(program, OMP_NUM_THREADS="3")
    assert (usual["small"], usual["small_team"], usual["forced"], usual["forced_team"]) == (0, 1, 1, 3)
    assert (usual["large_team"], usual["last"]) == (min(3, len(CPUS)), 6)
    assert report("taskset", "-c", str(CPUS[0]), program, OMP_NUM_THREADS="4")["large_team"] == 1
    assert report(program, OMP_NUM_THREADS="1")["forced"] == 0
    backward = report(program, HEDDLE_REVERSE="1")
    assert (backward["forced"], backward["forced_team"], backward["last"]) == (1, 1, 0)


@pytest.mark.parametrize("compiler, extra", [("gcc", ()), ("gcc", ("-O0",)), ("gcc", ("-flto",)),
                                             ("clang-19", ()), ("clang-19", ("-O0",))])
def test_objects_link_without_openmp(build, compiler, extra):
    found = report(build(compiler, "report", WEAK + extra, ("-fno-openmp",)))
    assert (found["available"], found["forced"]) == (0, 0)


@pytest.mark.parametrize("limit, settings, expected", [
    ("8192", {}, 1), ("8192", {"OMP_STACKSIZE": "1M"}, 0), ("8192", {"OMP_STACKSIZE": "16384"}, 1),
    ("unlimited", {}, 0)])
def test_deep_stacks(build, limit, settings, expected):
    command = f'ulimit -s {limit} && exec "$0"'
    assert report("sh", "-c", command, build("gcc", "report", WEAK), **settings)["deep"] == expected


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", [(), STRONG, WEAK])
def test_each_header_is_strict_c89(compiler, flags, tmp_path):
    sources = [tmp_path / f"{header.stem}.c" for header in RUNTIME.glob("*.h")]
    for source in sources:
        source.write_text(f'#include "{source.stem}.h"\nextern int something;\n')
    run(compiler, "-std=c89", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror", *flags,
        f"-I{RUNTIME}", "-fsyntax-only", *sources)


def test_no_macro_of_the_program_can_reach_the_runtime():
    allowed = set("""break case char const continue default define defined do double elif else endif
        enum extern float for if ifdef ifndef int long return short sizeof static struct switch typedef union unsigned
        void volatile while""".split())
    for header in RUNTIME.glob("*.h"):
        code = re.sub(r'(?s)/\*.*?\*/|"[^"]*"|\'.\'|#(pragma|include)[^\n]*', " ", header.read_text())
        words = set(re.findall(r"\b[A-Za-z]\w*", code))
        assert {word for word in words if not word.lower().startswith("heddle_")} <= allowed, header
