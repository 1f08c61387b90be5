"""Asking the analysis about assumptions, and writing plans that hold them."""
import json
import re
import tempfile

from harness import HEDDLE, ROOT, TESTS, heddle, must

KINDS = TESTS / "samples/assumptions/kinds.c"
MESH = ROOT / "bench/workloads/risky/meshsmooth.c"


def ask(source, question):
    return json.loads(must(HEDDLE.parent / "heddle-analyze", "--ask", json.dumps(question), source, "-O2"))


def candidates(source, *names):
    """The `assume` steps of these loops, by the loop's name."""
    loops = ask(source, {"ask": "risks", "hot": dict.fromkeys(names, 1)})
    return {loop["name"]: [assumption["step"] for assumption in loop["assumptions"]] for loop in loops}


def fingerprint(source, name, *flags):
    """From the refusal of another one, which is quicker than a question, since the cost model does not run."""
    with tempfile.NamedTemporaryFile("w") as plan:
        print(f'heddle-plan 1\nregion "{source}" {name}\nassume scratch x code=0 status=approved', file=plan,
              flush=True)
        return re.search(r"fingerprint is (\w+)", heddle("emit", "--plan", plan.name, source, "--", *flags).stderr)[1]


def bare(step):
    return re.sub(r"^assume | (code|status)=\w+", "", step)


def mesh_plan(source, status="waiting", name="meshsmooth.c"):
    """A plan as `heddle tune --risky` leaves it."""
    return f"""heddle-plan 2

risky {name} smooth_colours/c/k
    gain 1.77
    assume independent mesh[] mesh[] code={fingerprint(source, "smooth_colours/c/k")} status={status}  # colours
        says "in this loop, no iteration writes through `v->x` what another reads through `u->x`"
        at meshsmooth.c:91 "v->x += 0.1 * x / total;"
        at meshsmooth.c:84 "double dx = u->x - v->x;"
        evidence "no conflict in 153664 iterations"
    parallel k
"""
