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
    "trackzones": Kernel("irregular/trackzones.c", "charge", {": 10000": (": 4", ": 2"), "i < 120": ("i < 30", "i < 5")}),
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
    table("RAWCC, by tiles", list(REGULAR), "tiles", [2, 4, 8, 16, 32, 64], "--scheduler=rawcc")
    for machine in ["raw", "cmp-queues", "cmp"]:
        table(f"2 tiles of {machine}", list(IRREGULAR), "scheduler", SCHEDULERS, f"--machine={machine}", "--tiles=2")


def sweeps() -> None:
    for scheduler in SCHEDULERS[:3]:
        options = [f"--scheduler={scheduler}", "--tiles=4"]
        table(f"{scheduler}, by send_latency", [*REGULAR, *IRREGULAR], "send_latency", [0, 8, 32], *options)
        table(f"{scheduler}, by queue_length", [*REGULAR, *IRREGULAR], "queue_length", [32, 4, 1], *options)


def layouts() -> None:
    options = ["--scheduler=rawcc", "--tiles=32"]
    table("distribution", list(REGULAR), "distribution", ["interleaved", "cyclic", "block"], *options)
    table("privatize", list(REGULAR), "privatize", ["on", "off"], *options)
    table("remote_latency", list(REGULAR), "remote_latency", [4, 28], *options)


def rate() -> None:
    for name in [*REGULAR, *IRREGULAR]:
        rates = [simulate(name, "--scheduler=rawcc", f"--tiles={tiles}")["simulator"]["instructions_per_second"]
                 for tiles in (1, 16, 64)]
        print(name, *(f"{value / 1e6:.0f}" for value in rates), "million a second on 1, 16 and 64 tiles")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (speedups, sweeps, layouts, rate)}
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
