"""Times pipelines with each optimization of their queues switched off in turn. Run it on an idle machine."""
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEDDLE = os.environ.get("HEDDLE") or str(HERE.parent.parent / "build/heddle")
FLAGS = ["-O3", "-march=native", "-ffp-contract=off"]
SWITCHES = ["", "batch=1", "batch=16", "batch=16 pad=off", "batch=16 spin=off", "spin=off", "follow=stage",
            "recompute=off", "replicate=off"]
RUNS = 3


def measure(program: Path) -> tuple[float, bytes]:
    """The best time, and the output. A slow program runs once."""
    times: list[float] = []
    while len(times) < RUNS and sum(times) < 1.5:
        start = time.perf_counter()
        output = subprocess.run([program], check=True, capture_output=True).stdout
        times.append(time.perf_counter() - start)
    return min(times), output


def report(source: Path, folder: Path) -> None:
    """A pipeline that loses time gives way to the plain loop, so these builds force it."""
    items = int(re.findall(r"ITEMS = (\d+)", source.read_text())[0])
    program, plan = folder / "program", folder / "queues.plan"
    subprocess.run(["cc", *FLAGS, source, "-lm", "-o", program], check=True)
    sequential, wanted = measure(program)
    print(f"{source.name}\n  {'sequential':28}{sequential / items * 1e9:8.2f} ns an item", flush=True)
    for switches in SWITCHES:
        plan.write_text(f"heddle-plan 1\nregion {source.name} main/i\n    pipeline {switches}\n")
        subprocess.run([HEDDLE, "cc", f"--plan={plan}", *FLAGS, source, "-lm", "-o", program], check=True,
                       env={**os.environ, "HEDDLE_FORCE": "1"})
        seconds, output = measure(program)
        if output != wanted:
            sys.exit(f"{source.name}: the output differs with 'pipeline {switches}'")
        print(f"  {'pipeline ' + switches:28}{seconds / items * 1e9:8.2f} ns an item{sequential / seconds:8.2f}x",
              flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ["stateful", "replicated", "handover"]:
            report(HERE / f"{name}.c", Path(folder))


if __name__ == "__main__":
    main()
