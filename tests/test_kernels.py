"""Kernels: their recognition, their graphs and the parallel forms of the irregular ones."""
import json
import re

import pytest

from harness import FORCE, GCC, HEDDLE, ROOT, SCHEDULES, TESTS, compare, explain, heddle, must, run, verdicts

SAMPLES = TESTS / "samples/kernels"
GENERAL = ROOT / "bench/workloads/general"


def nests(source):
    (entry,) = json.loads(must(HEDDLE, "explain", "--kernels", "--format=json", source))["files"]
    return entry["nests"]


def nest_named(source, name):
    (nest,) = [nest for nest in nests(source) if nest["name"] == name]
    return nest


def outputs(nest, ids):
    return [kernel["output"] for kernel in nest["kernels"] if kernel["id"] in ids]


def flows(nest):
    return {(*outputs(nest, [link["from"]]), *outputs(nest, [link["to"]]))
            for link in nest["dependences"] if link["flow"]}


def outermost(found):
    return {name.split("/")[0]: verdict for name, verdict in found.items() if name.count("/") == 1}


def test_every_kind_is_recognized():
    source = SAMPLES / "kinds.c"
    found = {nest["line"]: {f"{kernel['output']}: {kernel['kind']}" for kernel in nest["kernels"]}
             for nest in nests(source)}
    wanted = {number: set(match[1].split("; ")) for number, line in enumerate(source.read_text().splitlines(), 1)
              if (match := re.search(r"\S +/\* (.*) \*/$", line))}
    assert wanted.keys() == found.keys()
    assert {line: found[line] for line in wanted if not wanted[line] <= found[line]} == {}


def test_spelling_does_not_matter(tmp_path):
    source = SAMPLES / "spellings.c"
    found = outermost(verdicts(source, "-O2", force=True))
    assert {name for name in found if found[name] == "parallel" and name.startswith("like_")} == set(
        re.findall(r"like_\w+", source.read_text()))
    assert compare(source, tmp_path).forced


def test_scatters_are_exact(tmp_path):
    source = SAMPLES / "scatters.c"
    loops = explain(source, "-O2")["loops"]
    assert {loop["function"] for loop in loops if any("of their own" in check for check in loop["checks"])} >= {
        "symmetric", "smooth", "push", "highest", "count", "rows", "roots", "through_callee"}
    assert compare(source, tmp_path, races=True) == (True, True)


def test_scatter_saves_nothing_beyond_a_shrunken_array(tmp_path):
    source, flags = SAMPLES / "scatters.c", ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover", "-lm"]
    must(GCC, source, *flags, "-o", tmp_path / "plain")
    must(HEDDLE, "cc", source, *flags, "-o", tmp_path / "forced", env=FORCE)
    for size in "1", "5", "1100":
        assert must(tmp_path / "forced", size, env=SCHEDULES[2]) == must(tmp_path / "plain", size)


def test_indirect_writes_are_checked(tmp_path):
    source = SAMPLES / "indirect.c"
    checked = {force: {loop["function"] for loop in explain(source, "-O2", force=force)["loops"]
                       if any("distinct" in check for check in loop["checks"])} for force in (False, True)}
    assert checked[True] == {"place", "exchange", "chase", "two_views", "records"}
    assert checked[False] == {"place", "exchange"}
    assert compare(source, tmp_path, races=True).forced


def test_reordered_floats_do_not_depend_on_the_threads(tmp_path):
    source, flags = SAMPLES / "float_bins.c", ["-O2", "-ffast-math"]
    assert verdicts(source, *flags)["main/k"] == "parallel"
    must(GCC, source, "-o", tmp_path / "plain")
    must(HEDDLE, "cc", source, *flags, "-o", tmp_path / "fast")
    (result,) = {must(tmp_path / "fast", env=schedule) for schedule in SCHEDULES}
    exact = must(tmp_path / "plain")
    assert result != exact
    assert [*map(float.fromhex, result.split())] == pytest.approx([*map(float.fromhex, exact.split())], rel=1e-9)


def test_sobel_case_study():
    nest = nest_named(GENERAL / "sobel.c", "sobel/y")
    sums = [kernel for kernel in nest["kernels"] if kernel["kind"] == "scalar reduction"]
    assert [(kernel["output"], kernel["splittable"], kernel["scope"]) for kernel in sums] == [
        ("gx", False, "sobel/y/x"), ("gy", False, "sobel/y/x")]
    (store,) = [kernel for kernel in nest["kernels"] if kernel["splittable"]]
    assert store["output"].startswith("edges->pixels[") and store["kind"] == "regular assignment"
    assert flows(nest) >= {("gx", "magnitude"), ("gy", "magnitude"), ("magnitude", store["output"])}


def test_finite_element_case_study():
    nest = nest_named(GENERAL / "fem_wave.c", "main/step")
    (scatter,) = [kernel for kernel in nest["kernels"] if kernel["kind"] == "irregular reduction"]
    assert scatter["output"] == "w[col]" and scatter["splittable"]
    assert [outputs(nest, merge) for merge in nest["merges"]] == [["vel[p]", "u[p]"]]
    assert flows(nest) >= {("w[i]", "w[col]"), ("sum", "w[col]"), ("w[col]", "vel[p]"), ("vel[p]", "u[p]")}
    assert ("u[p]", "w[col]") not in flows(nest)
    assert verdicts(GENERAL / "fem_wave.c", "-O2")["sym_matvec/i#2"] == "parallel"


def test_consecutive_scopes_merge_only_element_by_element():
    nest = nest_named(SAMPLES / "stages.c", "integrate/step")
    assert [outputs(nest, merge) for merge in nest["merges"]] == [["force[i]", "speed[i]", "place[i]"]]
    text = must(HEDDLE, "explain", "--kernels", SAMPLES / "stages.c")
    assert "K2 speed[i]: regular reduction, splittable; flow from K1\n" in text
    assert "merged into one scope: K1 K2 K3\n" in text


def test_dot_keeps_the_users_text_as_text(tmp_path):
    source = tmp_path / 'a"\\N&lt;.c'
    source.write_text('char a[9999];\nvoid f(void) { for (int i = 0; i < 9000; i++) a[i + \'"\' + \'\\n\'] = 1; }\n')
    text = must(HEDDLE, "explain", "--kernels", "--format=dot", source)
    assert r'''K1: a[i + '\"' + '\\n']''' in text and r'a\"\\N&amp;lt;.c' in text
    drawn = run("dot", "-Tsvg", stdin=text.encode())
    assert (drawn.status, drawn.stderr) == (0, "") and "a&quot;\\N&amp;lt;.c" in drawn.stdout


def test_dot_needs_kernels():
    outcome = heddle("explain", "--format=dot", SAMPLES / "stages.c")
    assert outcome.status == 2 and "--kernels" in outcome.stderr
