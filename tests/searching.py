"""Asks the model-only half of a search, and turns its finalists into plans."""
import json

from harness import HEDDLE, RELEASE, must


def ask(source, topic, *flags, program=HEDDLE, **question):
    analyzer = program.with_name("heddle-analyze")
    return json.loads(must(analyzer, "--ask", json.dumps({"ask": topic, **question}), source, *(flags or ["-O2"])))


def search(source, topic, *flags, is_hot=lambda spot: spot["function"] != "main", program=HEDDLE, **question):
    """With equal shares for the hot loops, and four cores unless the question says otherwise."""
    hot = [spot["name"] for spot in ask(source, "spots", *flags, program=program) if spot["is_loop"] and is_hot(spot)]
    return ask(source, topic, *flags, program=program,
               **{"seed": 1, "cores": 4, "hot": dict.fromkeys(hot, 1 / len(hot)), **question})


def write_plan(path, source, regions):
    path.write_text("heddle-plan 1\n" + "".join(
        f"region {source} {region['name']}\n" + "".join(f"    {step}\n" for step in region["steps"])
        for region in regions))
    return path


def rounds(finalists):
    """Lists that hold each finalist once, with at most one for a function."""
    lists = []
    for finalist in finalists:
        function = finalist["name"].split("/")[0]
        free = next((taken for taken in lists if function not in taken), None)
        if free is None:
            lists.append(free := {})
        free[function] = finalist
    return [list(taken.values()) for taken in lists]


def check_finalists(program, topic, most, **question):
    """Searches the cases of a generated Program, and compares so many rounds of finalists with it."""
    finalists = search(program.source, topic, *program.flags, program=RELEASE, **question,
                       is_hot=lambda spot: spot["function"] in [case.name for case in program.cases])["finalists"]
    for regions in rounds(finalists)[:most]:
        plan = write_plan(program.folder / "heddle.plan", program.source, regions)
        must(RELEASE, "emit", f"--plan={plan}", program.source, "--", *program.flags)  # no step is refused
        program.check("found", plan=plan, program=RELEASE)
    return finalists
