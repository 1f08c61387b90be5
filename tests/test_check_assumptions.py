"""`heddle cc --check-assumptions`: silent while an assumption holds, and stopped by its first violation."""
import os
import random
import re
import shutil

import pytest

from harness import CLANG, GCC, HEDDLE, RELEASE, TESTS, heddle, must, run

SAMPLES = TESTS / "samples" / "watched"
BROKEN = 70
ASSUMPTIONS = {
    "plain": "independent a[] a[]", "macro": "independent a[] a[]", "header": "independent a[] a[]",
    "foreign": "independent a[] a[]", "bytes": "independent a[] a[]", "widths": "independent a[] b[]",
    "fields": "independent a[] a[]", "copies": "independent a[] a[]", "strings": "independent a[] a[]",
    "sorts": "independent a[] a[]", "reuse": "independent fill:target[] fill:target[]",
    "overlap": "apart a[] b[]", "compact": "read-first a[] a[]", "scratch": "scratch work[]",
    "draws": "quiet draws:rand()", "notes": "quiet notes:note()", "leaves": "independent a[] a[]"}
# What each violation's message says, from the earlier access to the later.
VIOLATIONS = [
    *[(name, 1, r"in iteration 3 .*\n.* in iteration 6 ") for name in
      ["header", "foreign", "bytes", "widths", "fields", "copies", "sorts", "reuse", "leaves"]],
    ("plain", 1, r"cases.c:22:9: `a\[order\[i\]\]` is written in iteration 3 of the loop's run 1\n"
                 r".*cases.c:22:9: `a\[order\[i\]\]` is read in iteration 6 "),
    ("macro", 1, r"cases.c:28:9: .* in iteration 3 .*\n.* in iteration 6 "),
    ("strings", 1, r"`a\[i\]` in snprintf\(\) is written in iteration 3 .*\n.* in iteration 4 "),
    ("overlap", 1, r"`b\[i\]` is read in iteration 1 .*\n.*`a\[i\]` is written in iteration 1 "),
    ("compact", 1, r"is written in iteration 3 .*\n.* is read in iteration 6 "),
    ("scratch", 1, r"is written in iteration 5 .*\n.* is read in iteration 6 "),
    ("scratch", 2, r"is written in iteration 8 .*\n.* is read after it"),
    ("draws", 1, r"`rand\(\)` is called .* in iteration 6 "),
    ("notes", 1, r"other.c:\d+:\d+: `puts\(\)` is called .* in iteration 6 "),
    ("notes", 2, r"`calls` is written in iteration 1 .*\n.*`calls` is read in iteration 2 ")]


def write_plan(path, source, assumptions, status="approved"):
    path.write_text("heddle-plan 2\n" + "".join(
        f"risky {source} {loop}\n    assume {words} code=0 status={status}\n    parallel i\n"
        for loop, words in assumptions.items()))
    return path


def build(folder, plan, *words, compiler=GCC, program=HEDDLE):
    must(program, "cc", f"--plan={plan}", "--check-assumptions", *words, "-lm", "-o", folder / "checked",
         env={"HEDDLE_CC": compiler})
    return folder / "checked"


@pytest.fixture(scope="module", params=[GCC, CLANG])
def cases(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    plan = write_plan(folder / "plan", "cases.c", {
        f"{name}/{'loop' if name == 'leaves' else 'i'}": text for name, text in ASSUMPTIONS.items()})
    words = ["-O1", SAMPLES / "cases.c", SAMPLES / "other.c"]
    must(request.param, *words, "-o", folder / "plain")
    return folder / "plain", build(folder, plan, *words, compiler=request.param)


def test_assumptions_that_hold_change_nothing(cases):
    for name in [*ASSUMPTIONS, "all"]:
        assert run(cases[1], name) == run(cases[0], name), name


@pytest.mark.parametrize("name, way, message", VIOLATIONS)
def test_a_violation_stops_the_program(cases, name, way, message):
    outcome = run(cases[1], name, way)
    assert outcome.status == BROKEN
    assert "error: an assumption does not hold" in outcome.stderr
    assert re.search(message, outcome.stderr), outcome.stderr


def test_files_that_are_compiled_apart(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    plan = write_plan(tmp_path / "plan", "cases.c", {"notes/i": "quiet notes:note()"})
    for name in "cases", "other":
        must(HEDDLE, "cc", f"--plan={plan}", "--check-assumptions", "-c", f"{name}.c", cwd=tmp_path)
    must(GCC, "cases.o", "other.o", "-o", "seen", cwd=tmp_path)
    must(GCC, "cases.o", "other.c", "-o", "unseen", cwd=tmp_path)

    assert run(tmp_path / "seen", "notes")[::2] == (0, "")
    assert run(tmp_path / "seen", "notes", 2).status == BROKEN
    assert re.fullmatch(r"cases.c:\d+:5: warning: .*`note\(\)` is not observed\n",
                        run(tmp_path / "unseen", "notes", 2).stderr)


SCRIPTED = """#include <stdio.h>
#include <string.h>
static char memory[3 << 16] __attribute__((aligned(1 << 16))), seen[16];
static int script[64][4];
static void play(char *a, const char *b, int n)
{
    for (int i = 0; i < n; i++) {
        if (script[i][0] % 3)
            memcpy(seen, b + script[i][0], script[i][1]);
        else
            for (int k = 0; k < script[i][1]; k++)
                seen[k] = b[script[i][0] + k];
        memset(a + script[i][2], i, script[i][3]);
    }
}
int main(void)
{
    int n = 0;
    while (scanf("%d %d %d %d", &script[n][0], &script[n][1], &script[n][2], &script[n][3]) == 4)
        n++;
    play(memory, memory, n);
    return 0;
}"""


def first_violation(kind, script):
    read, written = set(), set()
    for number, (source, size, target, length) in enumerate(script, 1):
        reads, writes = set(range(source, source + size)), set(range(target, target + length))
        if reads & written or (kind != "read-first" and writes & read) or (kind == "apart" and writes & reads):
            return number
        read |= reads
        written |= writes
    return None


@pytest.mark.parametrize("kind", ["apart", "independent", "read-first"])
def test_verdicts_are_exact_to_the_byte(tmp_path, kind):
    """Accesses of mixed widths around the edge of a page of shadow memory, in a file with CRLF."""
    source = tmp_path / "scripted.c"
    source.write_bytes(b"\xef\xbb\xbf" + SCRIPTED.replace("\n", "\r\n").encode())
    program = build(tmp_path, write_plan(tmp_path / "plan", source.name, {"play/i": f"{kind} a[] b[]"}), source)
    dice, verdicts = random.Random(1), set()

    def access():
        size = dice.choice([1, 2, 3, 4, 8, 8, 16])
        return (65536 + dice.randrange(-80, 80)) // (step := dice.choice([1, size, size])) * step, size

    for _ in range(100):
        script = [(*access(), *access()) for _ in range(5)]
        outcome = run(program, stdin=" ".join(str(n) for line in script for n in line).encode())
        found = re.findall(r"iteration (\d+)", outcome.stderr)
        assert (int(found[-1]) if found else None) == first_violation(kind, script), script
        verdicts.add(outcome.status)
    assert verdicts == {0, BROKEN}


def test_what_cannot_be_checked_is_said(tmp_path):
    words = ["--check-assumptions", SAMPLES / "cases.c", SAMPLES / "other.c", "-o", tmp_path / "checked"]
    assert heddle("cc", *words).status == 2

    plan = write_plan(tmp_path / "plan", "cases.c", {"plain/i": "independent gone[] a[]"})
    outcome = heddle("cc", f"--plan={plan}", *words, env={"HEDDLE_STRICT": "0"})
    assert outcome.status == 1 and "plan:3: plain/i: cannot check the assumption" in outcome.stderr
    assert not (tmp_path / "checked").exists()

    write_plan(plan, "cases.c", {"plain/i": "independent a[] a[]"}, status="waiting")
    assert "approves no assumption" in heddle("cc", f"--plan={plan}", *words).stderr
    assert run(tmp_path / "checked", "plain", 1).status == 0


TRAPS = sorted((TESTS / "traps").glob("*.c"))


@pytest.mark.parametrize("source", TRAPS if os.environ.get("HEDDLE_SWEEP") else TRAPS[::16], ids=lambda p: p.stem)
def test_probes_keep_the_behaviour_of_traps(tmp_path, source):
    """A file that is compiled by itself has a probe on everything."""
    (tmp_path / "plan").write_text("heddle-plan 1\n")
    must(GCC, "-fopenmp", source, "-lm", "-o", tmp_path / "plain")
    probed = build(tmp_path, tmp_path / "plan", "-fopenmp", "-c", source, program=RELEASE)
    assert b"heddle_watch" in probed.read_bytes()
    must(GCC, "-fopenmp", probed, "-lm", "-o", tmp_path / "probed")
    assert run(tmp_path / "probed", cwd=tmp_path) == run(tmp_path / "plain", cwd=tmp_path)
