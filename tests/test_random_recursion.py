"""Random recursion over ranges, often off by one, behaves as before with its calls in any order.

FUZZ_SEEDS=100:200 runs a longer sweep."""
import random

import pytest
from generators.program import seeds
from harness import RELEASE, compare, explain

FUNCTIONS = 30


def off(rng):
    return rng.choice(["", "", "", "", "", "", " + 1", " - 1"])


def touch(rng, index):
    target, source = rng.choice("aaab"), rng.choice("aab")
    return f"{target}[{index}{off(rng)}] = {target}[{index}] * 3u % 1009 + {source}[{index}{off(rng)}] % 7;"


def partition(rng):
    """Hoare's, with slips that let a scan leave its range."""
    less, more = rng.choice(["<", "<", "<", "<=", ">"]), rng.choice([">", ">", ">", ">=", "<"])
    pivot = rng.choice(["a[mid]", "a[mid]", "a[lo]", "a[hi - 1]", "a[mid] + 1", "b[mid]"])
    exchange = rng.choice(["a[i] = a[j]; a[j] = t;"] * 3 + ["a[j] = t;", "a[i] = a[j];", "a[j] = t; b[j] = 0;"])
    return f"""{{ unsigned p = {pivot}; long i = lo{off(rng)}, j = hi - 1{off(rng)};
        while (i <= j) {{
            while (a[i] {less} p) i++;
            while (a[j] {more} p) j--;
            if (i {rng.choice(["<=", "<=", "<"])} j) {{ unsigned t = a[i]; {exchange} }}
            i++, j--;
        }}
        a[lo] = (a[lo] + (unsigned)(i - j)) % 1009; }}"""


def work(rng, kind):
    first, end = rng.choice([("lo", "hi"), ("lo", "hi"), ("lo", "mid"), ("mid", "hi")])
    first, end = first + off(rng), end + off(rng)
    return rng.choice([
        lambda: f"for ({kind} i = {first}; i < {end}; i++) {{ {touch(rng, 'i')} }}",
        lambda: f"for ({kind} i = {end}; i-- > {first};) {{ {touch(rng, 'i')} }}",
        lambda: f"{{ {kind} i = {first}; do {{ {touch(rng, 'i')} i += 2; }} while (i <= {end} - 1); }}",
        lambda: f"for (unsigned *p = a + {first}; p < a + {end}; p++) {{ if (*p % 5 == 0) continue; *p += 1; }}",
        lambda: f"""{{ {kind} i = lo, j = mid, k = {first};
            while (i < mid && j < hi) b[k++] = a[i] < a[j] ? a[i++] : a[j++];
            while (i < mid) b[k++] = a[i++]; }}""",
        lambda: f"""{{ {kind} k = {first};
            for ({kind} i = lo; i < hi; i++) switch (a[i] % 4) {{
                case 0: k++; break; case 1: {rng.choice(["", "k++;"])} default: k += a[i] % 8 == 1; }}
            {touch(rng, 'k')} }}""",
        lambda: f"memmove(a + {first}, b + lo, (size_t)(hi - mid{off(rng)}) * sizeof *a);",
        lambda: f"mix(a + {first}, b + {end} - 1);",
        lambda: touch(rng, rng.choice(["lo", "mid", "hi - 1", "lo + a[lo] % (unsigned)(hi - lo)", "lo + (a[lo] & 3)"])),
        lambda: partition(rng),
        lambda: "",
    ])()


def function(rng, name):
    kind = rng.choice(["int", "long", "unsigned", "size_t", "short"])
    mid = rng.choice(["(lo + hi) / 2", "lo + (hi - lo) / 2", "(lo + hi + 1) >> 1", "hi - (hi - lo) / 3"])
    arrays = rng.choice(["a, b", "a, b", "b, a"])
    calls = [f"{name}({arrays}, lo, mid{off(rng)});", f"{name}({arrays}, mid{off(rng)}, hi);"]
    if rng.random() < 0.3:
        calls[1] = f"{name}(a + mid - lo{off(rng)}, b + mid - lo, lo, lo + (hi - mid));"
    if rng.random() < 0.3:
        calls[0] = f"if (mid % 5) {calls[0]}"
    rng.shuffle(calls)
    return f"""static void {name}(unsigned *a, unsigned *b, {kind} lo, {kind} hi)
{{
    if (hi - lo < 7) {{
        for ({kind} i = lo; i < hi; i++) {{ {touch(rng, 'i')} }}
        return;
    }}
    {kind} mid = {mid};
    {work(rng, kind)}
    {calls[0]}
    {calls[1]}
    {work(rng, kind)}
}}
"""


def program(seed):
    """The margins hold both large and small numbers, which stop any scan."""
    rng = random.Random(seed)
    names = [f"divide_{index}" for index in range(FUNCTIONS)]
    calls = [f"    {name}(memory, memory + {distance}, 300, 500), show();\n"
             for name in names for distance in (1000, 0, rng.choice([1, 50, 199]))]
    return f"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static unsigned memory[2000];
static void mix(unsigned *x, unsigned *y) {{ unsigned t = *x; *x = *y; *y = (t * 5 + 1) % 1009; }}
{"".join(function(rng, name) for name in names)}
static void show(void)
{{
    unsigned long hash = 0;
    for (int i = 0; i < 2000; i++) {{
        hash = hash * 31 + memory[i];
        memory[i] = i % 1000 > 200 && i % 1000 < 800 ? 1 + (unsigned)rand() % 1000 : i % 2 ? 0 : 1000000;
    }}
    printf("%lx\\n", hash);
}}
int main(void)
{{
    show();
{"".join(calls)}}}
"""


@pytest.mark.parametrize("seed", seeds(range(1)))
def test_random_recursion(seed, tmp_path):
    source, plan = tmp_path / "random.c", tmp_path / "heddle.plan"
    source.write_text(program(seed))
    plan.write_text("heddle-plan 1\n" + "".join(
        f"region random.c {loop['name']}\n    tasks\n" for loop in explain(source, "-O1")["loops"]
        if loop["name"].endswith("/recursion") and loop["steps"]))
    assert FUNCTIONS / 4 < plan.read_text().count("tasks") < FUNCTIONS
    assert compare(source, tmp_path, flags=("-O1",), plan=plan, program=RELEASE).forced
