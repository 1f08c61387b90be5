#!/usr/bin/env python3
"""Times C programs built by heddle and by its peers, and checks that all print the same.

Each figure is the speed-up over gcc -O3 -march=native, from the fastest of several interleaved runs.
NAME.omp.c beside a program is its explicit OpenMP version. Use an idle machine.
"""
import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Union

ROOT = Path(__file__).resolve().parent.parent
HEDDLE = os.environ.get("HEDDLE") or str(ROOT / "build/heddle")
THREADS = os.environ.get("OMP_NUM_THREADS") or str(len(os.sched_getaffinity(0)))
FLAGS = ["-O3", "-march=native"]
COMPILERS = {
    "gcc": ["gcc"],
    "autopar": ["gcc", f"-ftree-parallelize-loops={THREADS}"],
    "polly": ["clang-19", "-mllvm", "-polly", "-mllvm", "-polly-parallel", "-lgomp"],
    "openmp": ["gcc", "-fopenmp"],
    "heddle": [HEDDLE, "cc"],
}
CONTENDERS = [name for name in COMPILERS if name != "gcc"]
NUMBER = re.compile(r"(-?\d+\.\d+e[-+]\d+)")

Result = Union[float, str]  # seconds, or the word for what went wrong


def run(command: list[str]) -> tuple[float, str]:
    environment = {**os.environ, "HEDDLE_CC": "gcc", "OMP_NUM_THREADS": THREADS}
    start = time.perf_counter()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment,
                          check=True, timeout=600, text=True, errors="replace")
    return time.perf_counter() - start, done.stdout


def agree(wanted: str, got: str, tolerance: float) -> bool:
    """Numbers in exponent form may differ by the tolerance, since each compiler fuses multiplications and
    additions in its own way. All other text must match."""
    left, right = NUMBER.split(wanted), NUMBER.split(got)
    return left[::2] == right[::2] and all(
        math.isclose(float(one), float(other), rel_tol=tolerance) for one, other in zip(left[1::2], right[1::2]))


def build(name: str, source: Path, flags: list[str], program: Path) -> Result:
    text = source.with_suffix(".omp.c") if name == "openmp" else source
    if not text.exists():
        return "none"
    try:
        run([*COMPILERS[name], *flags, str(text), "-lm", "-o", str(program)])
    except (OSError, subprocess.SubprocessError):
        return "no build"
    return math.inf


def measure(source: Path, names: list[str], flags: list[str], arguments: list[str], runs: int,
            tolerance: float) -> dict[str, Result]:
    """Each contender's speed-up over gcc."""
    with tempfile.TemporaryDirectory() as scratch:
        best = {name: build(name, source, flags, Path(scratch, name)) for name in ["gcc", *names]}
        wanted = None
        for name in list(best) * runs:
            so_far = best[name]
            if isinstance(so_far, str):
                continue
            try:
                seconds, output = run([str(Path(scratch, name)), *arguments])
            except subprocess.SubprocessError:
                best[name] = "failed"
                continue
            wanted = output if wanted is None else wanted
            best[name] = min(so_far, seconds) if agree(wanted, output, tolerance) else "wrong"
    baseline = best.pop("gcc")
    if isinstance(baseline, str):
        sys.exit(f"{source}: no baseline from gcc: {baseline}")
    return {name: result if isinstance(result, str) else baseline / result for name, result in best.items()}


def print_row(label: str, cells: list[Result]) -> None:
    print(f"{label:24}" + "".join(f"{cell:>10}" if isinstance(cell, str) else f"{cell:10.2f}" for cell in cells),
          flush=True)


def geometric_mean(results: list[Result]) -> float:
    """A contender without a result counts as sequential."""
    return statistics.geometric_mean(1 if isinstance(result, str) else result for result in results)


def bench(sources: list[Path], arguments: list[str], runs: int) -> bool:
    print(f"Speed-up over gcc {' '.join(FLAGS)}, on {THREADS} threads")
    print_row("", list(CONTENDERS))
    rows = []
    for source in sources:
        has_single_precision = re.search(rb"\bfloat\b", source.read_bytes())
        rows.append(measure(source, CONTENDERS, FLAGS, arguments, runs, 1e-4 if has_single_precision else 1e-7))
        print_row(source.stem, list(rows[-1].values()))
    print_row("geometric mean", [geometric_mean([row[name] for row in rows]) for name in CONTENDERS])
    return not any(isinstance(row["heddle"], str) for row in rows)


def demonstrate(source: Path, runs: int) -> bool:
    flags = [*FLAGS, "-ffp-contract=off"]
    print(f"\n$ heddle explain {source} -- {' '.join(flags)}")
    print(run([HEDDLE, "explain", str(source), "--", *flags])[1])
    print("Building it with gcc and with heddle cc, and running both...", flush=True)
    result = measure(source, ["heddle"], flags, [], runs, tolerance=0)["heddle"]
    if isinstance(result, str):
        print(f"heddle's program: {result}")
        return False
    print(f"The outputs are identical. Speed-up on {THREADS} threads: {result:.2f}")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / "bench/workloads"],
                        help="C files, or folders of them (default: bench/workloads)")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--train", action="store_true", help="run the workloads at their small size")
    parser.add_argument("--demo", action="store_true", help="explain each program, and time only heddle")
    options = parser.parse_args()

    for path in options.paths:
        if not path.exists():
            parser.error(f"there is no {path}")
    sources = [source for path in options.paths for source in (sorted(path.rglob("*.c")) if path.is_dir() else [path])
               if ".omp" not in source.suffixes]
    if not sources:
        parser.error("no C programs were found")
    if options.demo:
        return 0 if all(demonstrate(source, options.runs) for source in sources) else 1
    return 0 if bench(sources, ["train"] if options.train else [], options.runs) else 1


if __name__ == "__main__":
    sys.exit(main())
