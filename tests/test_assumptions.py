"""Assumptions in the analysis: which are offered, what they unlock, and when an approval holds."""
import shutil

import pytest

from harness import FORCE, compare, explain, heddle, is_threaded, verdicts
from risks import KINDS, MESH, ask, bare, candidates, fingerprint, mesh_plan

# For each loop: the kinds that are true of it, and the first technique with all that it needs.
UNLOCKED = {
    "apart/i": ("apart", "pipeline", ["apart basket[][] item->partner[]"]),
    "tasks/i": ("apart", "tasks", ["apart basket[][] age:item[]"]),
    "independent/i": ("independent", "doall", ["independent table table"]),
    "read_first/i": ("read-first", "pipeline", ["read-first values[] values[]"]),
    "scratch/i": ("scratch", "doall", ["scratch buffer"]),
    "swapped/i": ("scratch", "doall", ["scratch front blur:from[] blur:to[]"]),
    "quiet/i": ("quiet", "doall", ["quiet quiet:tick()", "quiet checked:__assert_fail()", "quiet checked:fprintf()",
                                   "quiet checked:exit()"]),
}
LOOP = "smooth_colours/c/k"


@pytest.fixture(scope="module")
def offered():
    return candidates(KINDS, *UNLOCKED, "twin/i", "proven/i", "loud/i", "checkable/i")


@pytest.fixture(scope="module")
def ways(offered):
    sets = [{"name": name, "assume": [step for step in offered[name] if step.split()[1] == kind]}
            for name, (kind, _, _) in UNLOCKED.items()]
    return {name: found[0] for name, found in zip(UNLOCKED, ask(KINDS, {"ask": "unlock", "sets": sets}))}


def write_plan(folder, regions, source=KINDS):
    lines = ["heddle-plan 1"]
    for name, steps in regions.items():
        lines += [f'region "{source}" {name}', *steps]
    (folder / "heddle.plan").write_text("\n".join(lines) + "\n")
    return folder / "heddle.plan"


def refusal(folder, name, *steps, source=KINDS):
    outcome = heddle("emit", f"--plan={write_plan(folder, {name: steps}, source)}", source, "--", "-O2")
    assert outcome.status == 1 and not outcome.stdout
    return outcome.stderr


@pytest.mark.parametrize("name", UNLOCKED)
def test_each_kind_unlocks_its_loop_with_no_more_than_it_needs(ways, name):
    _, technique, needs = UNLOCKED[name]
    assert ways[name]["technique"] == technique
    assert sorted(bare(step) for step in ways[name]["steps"] if step.startswith("assume")) == sorted(needs)


def test_true_assumptions_keep_the_behaviour(ways, tmp_path):
    plan = write_plan(tmp_path, {name: way["steps"] for name, way in ways.items()})
    found = verdicts(KINDS, "-O2", plan=plan)
    assert [found[name] for name in UNLOCKED] == ["parallel"] * len(UNLOCKED)
    assert found["twin/i"] != "parallel"  # it calls the same function
    assert compare(KINDS, tmp_path, plan=plan, races=True).forced


def test_nothing_is_asked_about_what_is_proven_or_can_be_tested(offered):
    assert not {"proven/i", "loud/i", "checkable/i"} & offered.keys()
    assert verdicts(KINDS, "-O2")["checkable/i"] == "parallel"


def test_no_assumption_removes_a_proven_dependence(tmp_path):
    step = f"assume independent table table code={fingerprint(KINDS, 'proven/i')} status=approved"
    assert "depend on each other" in refusal(tmp_path, "proven/i", step, "parallel i")


def test_an_assumption_holds_only_if_approved_for_its_own_loop(offered, tmp_path):
    step = offered["independent/i"][0]
    for status in "waiting", "rejected":
        assert "not approved" in refusal(tmp_path, "independent/i", step.replace("approved", status), "parallel i")
    assert "not approved for this code" in refusal(tmp_path, "twin/i", step, "parallel i")
    assert "before the other steps" in refusal(tmp_path, "independent/i", "inline", step, "parallel i")
    assert "no object 'tables'" in refusal(tmp_path, "independent/i", step.replace("table ", "tables "))


def test_a_weaker_promise_does_not_stand_for_a_stronger(offered, tmp_path):
    steps = [step for step in offered["read_first/i"] if "read-first" in step]
    assert "depend on each other" in refusal(tmp_path, "read_first/i", *steps, "parallel i")
    steps = [step for step in offered["quiet/i"] if "exit" not in step]
    assert "depend on each other" in refusal(tmp_path, "quiet/i", *steps, "parallel i")


@pytest.mark.parametrize("step", ["assume sure a b", "assume apart a", "assume apart a a", "assume quiet a",
                                  "assume scratch f:g()", "assume"])
def test_a_malformed_assumption_is_an_error(tmp_path, step):
    assert "heddle.plan:3: " in refusal(tmp_path, "quiet/i", f"{step} code=0 status=approved")


def test_a_copy_is_not_made_of_what_an_iteration_may_also_reach_otherwise(tmp_path):
    source = tmp_path / "alias.c"
    source.write_text("""int counts[64];
        void tally(int **seen, int *out, const unsigned *key, int n) {
            for (int i = 0; i < n; i++) { counts[key[i] % 64]++; out[i] = *seen[key[i]]; }
        }""")
    steps = [step for step in candidates(source, "tally/i")["tally/i"] if bare(step).startswith("independent")]
    assert any("counts seen" in step for step in steps)
    assert "depend on each other" in refusal(tmp_path, "tally/i", *steps, "parallel i", source=source)


def test_explain_points_to_the_search_only_where_an_assumption_could_help():
    loops = {loop["name"]: loop for loop in explain(KINDS, "-O0")["loops"]}

    def points(name):
        return any("tune --risky" in obstacle["remedy"] for obstacle in loops[name]["obstacles"])
    assert points("independent/i") and points("swapped/i")
    assert not points("proven/i") and not points("loud/i")


@pytest.fixture(scope="module")
def original():
    return fingerprint(MESH, LOOP)


HARMLESS = {
    "comments and space": ("static void relax(Vertex *v, int steps)\n{", "\n\nstatic void relax(Vertex* v,\n"
                           "int steps) // now\n{"),
    "line ends": ("\n", "\r\n"),
    "a size macro": ("MAX_DEGREE 8", "MAX_DEGREE (1 << 4)"),
    "another function": ("moment += (i % 7 + 1)", "moment += (i % 9 + 2)"),
    "another caller": ("members[k]], 2)", "members[k]], 3)"),
    "output in main": ("    free(lists);", '    puts("done");\n    free(lists);'),
    "a new function": ("int main(", "int twice(int x) { return 2 * x; }\nint main("),
}
TELLING = {
    "the loop": ("k < colours[c].count", "k <= colours[c].count"),
    "a callee": ("v->x += 0.1", "v->x += 0.2"),
    "a type": ("double x, y, z;", "float x, y, z;"),
    "a writer": ("taken >> v->colour & 1", "taken >> v->colour & 0"),
    "a writer's call": ("        choose_colour(&mesh[i]);\n", ""),
    "a writer's writer": ("join(i, i - side);", "join(i, i - side + 1);"),
    "a jump before a writer": ("if (mesh[i].fixed)\n            continue;", "if (mesh[i].fixed)\n            break;"),
    "the argument": ("smooth_colours(colours);", "smooth_colours(materials);"),
}


@pytest.mark.parametrize("edit", [*HARMLESS, *TELLING])
def test_a_fingerprint_follows_the_code_that_matters(original, tmp_path, edit):
    old, new = {**HARMLESS, **TELLING}[edit]
    assert old in MESH.read_text()
    (tmp_path / "other.c").write_bytes(MESH.read_text().replace(old, new).encode())
    assert (fingerprint(tmp_path / "other.c", LOOP) == original) == (edit in HARMLESS)


def test_a_fingerprint_sees_through_macros_but_not_into_sizes(tmp_path):
    def of(*flags, top="", index="(2 * (i) % SIZE)"):
        (tmp_path / "macros.c").write_text(f"""{top}#include <assert.h>
            #ifndef SIZE
            #define SIZE 100
            #endif
            #define AT(i) {index}
            double cells[SIZE];
            void fill(int *to) {{
                for (int i = 0; i < SIZE; i++) {{ assert(to[i] < sizeof cells); cells[to[AT(i)]] = i; }}
            }}""")
        return fingerprint(tmp_path / "macros.c", "fill/i", *flags)
    assert of(index="(i % SIZE)") != of(index="(i % (SIZE * SIZE))")
    assert of() == of("-DSIZE=7777") == of(top="\n\n\n") != of(index="(3 * (i) % SIZE)")


def test_a_fingerprint_leaves_out_data_that_a_writer_is_given(tmp_path):
    def of(step, shift):
        (tmp_path / "shift.c").write_text(f"""static int at[99]; static double cells[999];
            static void set(int step, double shift) {{
                for (int i = 0; i < 99; i++) {{ at[i] = i * step; cells[i] = shift; }}
            }}
            int main(void) {{
                set({step}, {shift});
                for (int i = 0; i < 99; i++) if (at[i]) cells[at[i]] = cells[i];
                return cells[7];
            }}""")
        return fingerprint(tmp_path / "shift.c", "main/i")
    assert of(2, 12.0) == of(2, 20.0) != of(3, 20.0)


@pytest.mark.parametrize("writer, old, new, matters", [
    ("if (mode) at[i] = i; else cells[i] = 0;", "at[i] = i; else cells[i] = 0;", "cells[i] = 0; else at[i] = i;", True),
    ("if (mode) at[i] = i; else cells[i] = 0;", "cells[i] = 0;", "cells[i] = 1;", False),
    ("switch (mode) { default: at[i] = i; break; case 1: cells[i] = 0; }", "case 1", "case 2", True),
    ("at[i] = i; cells[i] = ({ if (i > 5) break; 1; });", "i > 5", "i > 7", True),
    ('at[i] = "a b"[i % 2];', '"a b"', '" ab"', True),
    ("at[i] = PLACE;", "(i / 1)", "(i / 2)", True),
    ("at[i] = i % AREA;", "(size_t)3", "(size_t)4", False)])
def test_a_fingerprint_follows_what_steers_a_writer(tmp_path, writer, old, new, matters):
    text = f"""#include <stddef.h>
        #define PLACE (i / 1)
        #define SIDE 9
        #define AREA ((size_t)3 * SIDE)
        static int at[99]; static double cells[999];
        static void set(int mode) {{ for (int i = 0; i < 99; i++) {{ {writer} }} }}
        static void add(void) {{ for (int i = 0; i < 99; i++) cells[at[i]] += 1; }}
        int main(int count, char **words) {{ set(count); add(); return cells[7]; }}"""

    def of(text):
        (tmp_path / "steer.c").write_text(text)
        return fingerprint(tmp_path / "steer.c", "add/i")
    assert old in text and (of(text) != of(text.replace(old, new))) == matters


@pytest.fixture
def mesh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copy(MESH, tmp_path)


def build(tmp_path, plan, *words):
    (tmp_path / "heddle.plan").write_text(plan)
    outcome = heddle("cc", "--plan=heddle.plan", "-O2", "-c", "meshsmooth.c", *words, env=FORCE)
    assert outcome.status == 0
    return is_threaded("meshsmooth.o"), outcome.stderr


def test_until_the_review_the_proven_plan_is_used_with_one_note(mesh, tmp_path):
    shutil.copy(mesh, "second.c")
    plan = mesh_plan(mesh) + mesh_plan(mesh, name="second.c").partition("\n")[2]
    threaded, messages = build(tmp_path, plan, "second.c")
    assert not threaded and messages.count("\n") == 1 and "a review is waiting" in messages
    emitted = heddle("emit", "--plan=heddle.plan", "meshsmooth.c")
    assert emitted.stdout == MESH.read_text() and emitted.stderr == messages
    assert build(tmp_path, mesh_plan(mesh, "rejected")) == (False, "")


def test_an_approved_region_displaces_the_proven_one_and_says_what_it_assumes(mesh, tmp_path):
    proven = "region meshsmooth.c smooth_colours/c\n    inline\n"
    assert build(tmp_path, mesh_plan(mesh, "approved") + proven) == (True, "")
    text = heddle("emit", "--plan=heddle.plan", "meshsmooth.c").stdout
    comment = text[text.index("/* heddle assumes"):].partition("*/")[0]
    assert "`v->x`" in comment and "`u->x`" in comment
    assert text.index("void smooth_colours") < text.index(comment) < text.index("void smooth_materials")
    loop = next(loop for loop in explain(mesh, plan="heddle.plan")["loops"] if loop["name"] == LOOP)
    assert len(loop["assumptions"]) == 1


@pytest.mark.parametrize("old, new", [TELLING["a writer"], ("smooth_colours", "smooth_classes")])
def test_an_approval_lapses_with_a_message(mesh, tmp_path, old, new):
    plan = mesh_plan(mesh, "approved")
    (tmp_path / "meshsmooth.c").write_text(MESH.read_text().replace(old, new))
    threaded, messages = build(tmp_path, plan)
    assert not threaded and f"heddle.plan:3: {LOOP}: the approval has lapsed" in messages
    emitted = heddle("emit", "--plan=heddle.plan", "meshsmooth.c")
    assert (emitted.status, emitted.stderr) == (0, messages) and "pragma omp" not in emitted.stdout


@pytest.mark.parametrize("status", ["approved", "waiting", "rejected"])
def test_a_saved_plan_keeps_its_risky_regions_and_their_answers(mesh, tmp_path, status):
    plan = tmp_path / "heddle.plan"
    plan.write_text(mesh_plan(mesh, status))
    before = heddle("review", plan)
    assert heddle("emit", "--plan=heddle.plan", "--plan-out=heddle.plan", "meshsmooth.c").status == 0
    assert heddle("review", plan) == before and "\nregion " not in plan.read_text()
