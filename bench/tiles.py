"""The figures of docs/simulate.md: tiles.py [speedups | sweeps | layouts | rate]...

The kernels are the hot functions of bench/workloads at sizes that a cycle-level model can run. All figures
but the rate are simulated cycles, and do not depend on the host.
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
HEDDLE = Path(os.environ.get("HEDDLE") or ROOT / "build/heddle").absolute()
SCHEDULERS = ["rawcc", "gremio", "dswp", "doall", "doacross", "best"]


class Outline(NamedTuple):
    """Moves the text from `first` up to `end` out of main, into a function."""
    first: str
    end: str
    heading: str
    call: str
    last: str = ""


class Kernel(NamedTuple):
    path: str
    function: str
    sizes: dict[str, tuple[object, object]]  # the source's text, to its replacement in figures and in tests
    outline: Outline | None = None


REGULAR = {
    "heat2d": Kernel("dense/heat2d.c", "diffuse", {"1500": (130, 13), "1700": (130, 21), "450": (8, 2)}, Outline(
        "    for (int t = 0;", "    double heat",
        "static double *diffuse(double *u, double *unew, int nx, int ny, int steps, double rx, double ry)",
        "u = diffuse(u, unew, nx, ny, steps, rx, ry);", "return u;")),
    "matchain": Kernel("dense/matchain.c", "matmul", {"790": (64, 9), "base - 45": ("base - 15", "base - 2"),
                                                      "base + 70": ("base + 70", "base + 8"),
                                                      "base - 11": ("base - 11", "base - 4")}),
    "sobel": Kernel("general/sobel.c", "sobel", {"2400": (200, 23), "1800": (130, 12), "72": (2, 2)}),
    "nbody": Kernel("general/nbody.c", "accelerations", {"5000": (256, 19), "6 : 9": ("6 : 1", "6 : 1")}),
}
IRREGULAR = {
    "trackzones": Kernel("irregular/trackzones.c", "charge",
                         {": 10000": (": 4", ": 2"), "i < 120": ("i < 30", "i < 5")}),
    "fourpass": Kernel("irregular/fourpass.c", "analyze", {"135000": (40, 3)}, Outline(
        "    struct cache_report cache;", "    free(pages);",
        "static void analyze(int *pages, long npages, uint32_t *journal, long nwords, short *service,\n"
        "                    long nrequests, float *load, long nloads)",
        "analyze(pages, npages, journal, nwords, service, nrequests, load, nloads);")),
    "asianmc": Kernel("irregular/asianmc.c", "path_value", {"80000": (60, 3)}),
    "pairalign": Kernel("irregular/pairalign.c", "align", {"n = 72": ("n = 3", "n = 2"), "640": (640, 60)}),
}


def write_kernel(name: str, folder: Path, is_tiny: bool = False) -> tuple[Path, str]:
    """Writes the small version of a workload; returns its path and its hot function."""
    kernel = {**REGULAR, **IRREGULAR}[name]
    text = (ROOT / "bench/workloads" / kernel.path).read_text()
    for old, new in kernel.sizes.items():
        assert text.count(old) == 1, f"{kernel.path} has {old} {text.count(old)} times"
        text = text.replace(old, str(new[is_tiny]))
    if outline := kernel.outline:
        body = text[text.index(outline.first):text.index(outline.end)]
        text = text.replace(body, f"    {outline.call}\n").replace("    free(unew);\n", "")
        text = text.replace("int main(", f"{outline.heading}\n{{\n{body}    {outline.last}\n}}\n\nint main(")
    path = folder / f"{name}.c"
    path.write_text(text)
    return path, kernel.function


def simulate(name: str, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path, function = write_kernel(name, Path(folder))
        command = [str(HEDDLE), "simulate", str(path), "--function", function, "--format=json", *options]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def table(title: str, names: list[str], key: str, values: list[Any], *options: str) -> None:
    """Speed-ups, with a row for each kernel and a column for each value of one entry."""
    print(f"\n| {title} | {' | '.join(map(str, values))} |\n|---|{'---:|' * len(values)}")
    for name in names:
        report = simulate(name, *options, f"--set={key}={values[0]}", f"--sweep={key}={','.join(map(str, values))}")
        print(f"| {name} |", " | ".join(f"{point['speedup']:.2f}" for point in report["sweep"]), "|", flush=True)


def speedups() -> None:
    for title, latency in [("RAWCC, by tiles", 54), ("The same, with misses free", 0)]:
        table(title, list(REGULAR), "tiles", [2, 4, 8, 16, 32, 64], "--scheduler=rawcc",
              f"--set=memory_latency={latency}")
    for machine in ["raw", "cmp-queues", "cmp"]:
        table(f"2 tiles of `{machine}`", list(IRREGULAR), "scheduler", SCHEDULERS, f"--machine={machine}", "--tiles=2")


def sweeps() -> None:
    """Each cell is the speed-up on 4 tiles of raw, then with a slow network, then with short queues."""
    print(f"\n| | {' | '.join(SCHEDULERS[:3])} |\n|---|---|---|---|")
    for name in [*REGULAR, *IRREGULAR]:
        options = ["--tiles=4", "--scheduler=dswp", f"--sweep=scheduler={','.join(SCHEDULERS[:3])}"]
        slow = simulate(name, *options, "--sweep=send_latency=0,32")["sweep"]
        short = simulate(name, *options, "--set=queue_length=1")["sweep"]
        cells = [" / ".join(f"{point['speedup']:.2f}" for point in points)
                 for points in zip(slow[::2], slow[1::2], short)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def layouts() -> None:
    """RAWCC on 32 tiles of raw, with one entry changed."""
    changes = ["distribution=cyclic", "distribution=block", "privatize=off", "remote_latency=28"]
    print(f"\n| | {' | '.join(f'`{change}`' for change in changes)} |\n|---|{'---:|' * len(changes)}")
    for name in REGULAR:
        reports = [simulate(name, "--scheduler=rawcc", "--tiles=32", f"--set={change}") for change in changes]
        print(f"| {name} |", " | ".join(f"{report['speedup']:.2f}" for report in reports), "|", flush=True)


def rate() -> None:
    for name in [*REGULAR, *IRREGULAR]:
        rates = [simulate(name, "--scheduler=rawcc", f"--tiles={tiles}")["simulator"]["instructions_per_second"]
                 for tiles in (1, 16, 64)]
        print(name, *(f"{value / 1e6:.0f}" for value in rates), "million a second on 1, 16 and 64 tiles")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (speedups, sweeps, layouts, rate)}
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
