"""heddle simulate: right output from every scheduler, cycle counts worked out on paper, and its reports.

SIMULATE_ALL=1 tries every number of tiles from 1 to 64, and FUZZ_SEEDS=100:200 more random programs.
"""
import json
import os
import re
import runpy

import pytest

from generators.loops import SHARED, SIZES, Loop
from generators.nests import SIZES as NEST_SIZES, Nest
from generators.program import Program, seeds
from harness import CLANG, GCC, HEDDLE, RELEASE, ROOT, TESTS, heddle, must, run

BENCH = runpy.run_path(str(ROOT / "bench/tiles.py"))
SAMPLES = TESTS / "samples/simulate"
KERNELS = SAMPLES / "kernels.c"
EACH_SCHEDULER = "--sweep=scheduler=rawcc,gremio,dswp,doall,doacross"
# The random loops' helpers, without the bit-fields and the recursion that cannot be simulated.
HELPERS = SHARED._replace(text=SHARED.text.replace("low : 5, high : 7", "char low, high").replace("depth(v /", "(v /"))
EXP_SUM = "double f(double a, double b) { return exp(a) + exp(b); }", 'printf("%a", f(argc, 2))'


def simulate(source, function, *options, program=HEDDLE, **how):
    outcome = run(program, "simulate", source, f"--function={function}", "--format=json", *options, **how)
    assert outcome.status == 0, outcome.stderr
    report = json.loads(outcome.stdout)
    assert report["correct"] and all(point["correct"] for point in report.get("sweep", []))
    return report


def cycles_of(report):
    return [point["cycles"] for point in report["sweep"]]


def tile_counts(usual):
    return "--sweep=tiles=" + ",".join(map(str, range(1, 65) if "SIMULATE_ALL" in os.environ else usual))


def program(folder, function, call, name="program.c"):
    source = folder / name
    source.write_text("#include <math.h>\n#include <stdio.h>\n"
                      f"{function}\nint main(int argc, char **argv) {{ {call}; return 0; }}\n")
    return source


@pytest.mark.parametrize("name, tiles", zip([*BENCH["REGULAR"], *BENCH["IRREGULAR"]], [7, 16, 3, 32, 64, 5, 64, 12]))
def test_workload_is_right(name, tiles, tmp_path):
    source, function = BENCH["write_kernel"](name, tmp_path, True)
    report = simulate(source, function, "--tiles=2", EACH_SCHEDULER, tile_counts([tiles]), program=RELEASE)
    assert report["speedup"] >= 1.33


@pytest.mark.parametrize("source, function", [("language.c", "tour"), ("dependences.c", "work"), ("kernels.c", "main")])
def test_sample_is_right(source, function):
    report = simulate(SAMPLES / source, function, "--tiles=1", "--set=queue_length=1", EACH_SCHEDULER, tile_counts([3]))
    assert sum(any(tile["received"] for tile in point["per_tile"]) for point in report["sweep"]) >= 4


def test_switches_keep_the_output():
    simulate(SAMPLES / "dependences.c", "work", "--machine=cmp-queues", "--tiles=4", "--scheduler=doall",
             "--sweep=scheduler=rawcc,doacross", "--sweep=distribution=cyclic,block", "--set=privatize=off",
             program=RELEASE)


def test_clang_builds_the_program():
    simulate(SAMPLES / "language.c", "tour", "--tiles=2", "--scheduler=gremio", env={"HEDDLE_CC": CLANG})


@pytest.mark.parametrize("seed", seeds([0]))
@pytest.mark.parametrize("kind", ["loops", "nests"])
def test_random_programs(kind, seed, tmp_path):
    if kind == "loops":
        cases, sizes = [HELPERS, *(Loop(seed * 2 + index).case() for index in range(2))], SIZES[:8:2]
    else:
        cases, sizes = [Nest(seed * 2 + index).case() for index in range(2)], NEST_SIZES
    source = Program(tmp_path, cases, sizes, []).source
    simulate(source, "main", "--scheduler=doall", f"--tiles={2 + seed % 7}", f"--set=queue_length={1 + seed % 3}",
             f"--set=distribution={['interleaved', 'block'][seed % 2]}", EACH_SCHEDULER, "--", "-O1", "-fwrapv",
             program=RELEASE)


def test_latencies_on_paper(tmp_path):
    """The product starts in cycle 0, the sum when that is ready, and the return one cycle later."""
    source = program(tmp_path, "long f(long a, long b) { return a * b + a; }", 'printf("%ld", f(argc, 7))')
    assert cycles_of(simulate(source, "f", "--tiles=1", "--sweep=multiply_latency=1,2,9")) == [3, 4, 11]


def test_issue_width_on_paper(tmp_path):
    """Four operations that are independent, then two, then one, then the return."""
    source = program(tmp_path, "long f(long a, long b) { return ((a + b) ^ (a - b)) + ((a & b) ^ (a | b)); }",
                     'printf("%ld", f(argc, 7))')
    assert cycles_of(simulate(source, "f", "--tiles=1", "--sweep=issue_width=1,2,4")) == [8, 5, 4]


def test_loop_on_paper(tmp_path):
    """Ten times a product (2), a comparison and a branch, of which the last is mispredicted; then the return."""
    source = program(tmp_path, "long f(long x) { do x *= 3; while (x < 59049); return x; }", 'printf("%ld", f(argc))')
    assert cycles_of(simulate(source, "f", "--tiles=1", "--sweep=branch_penalty=0,3")) == [41, 44]


@pytest.mark.parametrize("machine, miss, hit", [("raw", 54 + 3, 3), ("cmp", 300 + 12 + 1, 1)])
def test_caches_on_paper(machine, miss, hit, tmp_path):
    """A load and a return, twice: the first call misses."""
    source = program(tmp_path, "long f(long *p) { return *p; }", 'static long x = 5; printf("%ld", f(&x) + f(&x))')
    assert simulate(source, "f", "--tiles=1", f"--machine={machine}")["cycles"] == miss + 1 + hit + 1


@pytest.mark.parametrize("scheduler", ["rawcc", "gremio"])
def test_network_on_paper(scheduler, tmp_path):
    """Each tile calls exp (35), one result crosses the network, and the sum (4) and the return follow."""
    costs = ["send_occupancy=0,2", "send_latency=0,3", "hop_latency=1,6", "receive_latency=2,4",
             "receive_occupancy=0,7"]
    report = simulate(program(tmp_path, *EXP_SUM), "f", "--tiles=2", f"--scheduler={scheduler}",
                      *(f"--sweep={cost}" for cost in costs))
    assert (report["sequential_cycles"], report["cycles"], report["speedup"]) == (75, 43, 75 / 43)
    assert cycles_of(report) == [35 + sum(point["settings"].values()) + 4 + 1 for point in report["sweep"]]
    assert sorted((tile["busy"], tile["sent"], tile["stalls"]["network"]) for tile in report["per_tile"]) == \
        [(35, 1, 0), (37, 0, 3)]


@pytest.mark.parametrize("how, problem", [("drop", "deadlock: tile"), ("zero", "line 1 of the output differs")])
def test_wrong_streams_are_caught(how, problem, tmp_path):
    must(GCC, f"-I{ROOT}", SAMPLES / "sabotage.c", "-o", tmp_path / "sabotage")
    outcome = heddle("simulate", program(tmp_path, *EXP_SUM), "--function=f", "--tiles=2", "--scheduler=rawcc",
                     "--format=json", f"--run=./sabotage {how}; {{}}", cwd=tmp_path)
    assert outcome.status == 1 and problem in outcome.stderr
    assert json.loads(outcome.stdout)["correct"] is False


@pytest.mark.parametrize("name", BENCH["REGULAR"])
def test_rawcc_scales(name, tmp_path):
    report = simulate(*BENCH["write_kernel"](name, tmp_path), "--scheduler=rawcc", "--sweep=tiles=32", program=RELEASE)
    assert report["speedup"] >= 10 and report["sweep"][0]["speedup"] >= 20


def test_what_each_scheduler_suffers_from():
    def slowdowns(function, scheduler):
        report = simulate(KERNELS, function, "--tiles=2", f"--scheduler={scheduler}", "--sweep=send_latency=0,16",
                          "--sweep=queue_length=32,1", program=RELEASE)
        usual, short, slow, _ = cycles_of(report)
        return slow / usual, short / usual

    latency, length = slowdowns("bursts", "dswp")
    assert latency < 1.02 and length > 1.2
    for scheduler in ["rawcc", "gremio"]:
        latency, length = slowdowns("coupled", scheduler)
        assert latency > 1.2 and length < 1.02


def test_reports(tmp_path):
    source = tmp_path / "<b>&'.c"
    source.write_bytes(b"\xef\xbb\xbf" + KERNELS.read_bytes().replace(b"\n", b"\r\n").rstrip())
    words = [HEDDLE, "simulate", source, "--function=saxpy", "--tiles=3", "--scheduler=doall", "--run={} 900; {} 900"]
    report = simulate(KERNELS, "saxpy", *words[4:])
    assert report["calls"] == 4 and [region["scheduler"] for region in report["regions"]] == ["doall"]
    assert all(tile["busy"] + tile["stalled"] + tile["idle"] == report["cycles"] for tile in report["per_tile"])
    assert f"{report['cycles']} cycles in 4 calls, against {report['sequential_cycles']} on one tile" in must(*words)
    page = must(*words, "--format=html")
    assert "<b>" not in page and "&lt;b&gt;&amp;" in page
    assert page.count("<circle") == 8 and re.search(r"<title>fmul, line 14</title>", page)


def test_other_files_run_natively(tmp_path):
    source = program(tmp_path, '#include "own.h"\nint f(int a) { return other(a) + ONE; }', 'printf("%d", f(argc))')
    (tmp_path / "own.h").write_text("int other(int);\n")
    (tmp_path / "other.c").write_text("int other(int a) { return a * ONE; }\n")
    report = simulate(source, "f", tmp_path / "other.c", "--set=call_latency=77", "--", "-DONE=1")
    assert report["cycles"] == 77 + 2 and "other runs natively" in report["notes"][0]


def test_best_samples_the_calls_of_a_long_run(tmp_path):
    source = program(tmp_path, "static int a[4000];\nvoid f(int k) { for (int i = 0; i < 4000; i++) a[i] ^= i + k; }",
                     'for (int k = 0; k < 1100; k++) f(k); printf("%d", a[77])')
    report = simulate(source, "f", "--tiles=2", program=RELEASE)
    assert report["calls"] == 1100 and report["speedup"] > 1.5
    assert report["simulator"]["instructions"] < 0.8 * report["simulator"]["runs"] * report["sequential_instructions"]


def test_machine_file(tmp_path):
    machine = tmp_path / "mine.machine"
    machine.write_bytes(b"\xef\xbb\xbf# caf\xe9\r\nbase = cmp\r\n\r\n  Cache_Size=128k  # more\r\ntiles\t= 6")
    text = must(HEDDLE, "simulate", "--print-machine", f"--machine={machine}")
    assert text == must(HEDDLE, "simulate", "--print-machine", "--machine=cmp", "--tiles=6", "--set=cache_size=131072")
    machine.write_text(text)
    assert must(HEDDLE, "simulate", "--print-machine", f"--machine={machine}") == text


@pytest.mark.parametrize("text, message", [
    ("tiles = 4\ntiles = 8\n", ":2: tiles is given twice"),
    ("\n\ntiles = 65\n", ":3: tiles must be a whole number from 1 to 64, not `65`"),
    ("hop_latency = 1.5\n", ":1: hop_latency must be a whole number"),
    ("# a\nspeed = 3\n", ":2: a machine has no entry `speed`"),
    ("# nothing\n", ":1: the file has no entries"),
    ("tiles 4\n", ":1: expected `key = value`"),
    ("memory = flat\n", ":1: memory must be one of banked, coherent"),
    ("tiles = 4\nbase = cmp\n", ":2: base must come before"),
    ("tiles = 4\ncache_ways = 3\n\n", ":2: cache_size must be cache_ways times"),
])
def test_bad_machine_file(text, message, tmp_path):
    (tmp_path / "bad").write_text(text)
    outcome = heddle("simulate", KERNELS, "--function=saxpy", "--machine=bad", cwd=tmp_path)
    assert outcome.status == 1 and f"bad{message}" in outcome.stderr


@pytest.mark.parametrize("words", [[], ["--function=f", "--tiles=0"], ["--function=f", "--scheduler=fast"],
                                   ["--function=f", "--set=tiles"], ["--function=f", "--sweep=tiles=2,,4"],
                                   ["--function=f", "--run=./a.out"], ["--function=f", "--format=pdf"]])
def test_wrong_usage(words):
    assert heddle("simulate", KERNELS, *words).status == 2


@pytest.mark.parametrize("function, message", [
    ("int f(int n) { return n < 2 ? n : f(n - 1); }", "3:35: cannot simulate a recursive call of f"),
    ("int f(int n) { again: if (n--) goto again; return n; }", "3:32: cannot simulate a goto that leads backwards"),
    ("int f(int n) { return n * 1.5L; }", "3:23: cannot simulate a value of type long double"),
    ('int f(int n) { __asm__(""); return n; }', "3:16: cannot simulate this construct (asm)"),
    ("struct { int b : 3; } s;\nint f(int n) { return s.b; }", "4:23: cannot simulate a bit-field"),
    ("int g(int n) { return n; }\n#define f g", " the file defines no function f; it defines g, main"),
    ("int f(int n) { return n; }\n#define f(n) n", "3: the run does not call f"),
])
def test_unsupported_code(function, message, tmp_path):
    outcome = heddle("simulate", program(tmp_path, function, "f(argc)").name, "--function=f", cwd=tmp_path)
    assert outcome.status == 1 and f"program.c:{message}" in outcome.stderr
