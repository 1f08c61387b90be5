"""Random plans for the nests of a program. heddle alone decides which of their steps are legal."""
import re

from harness import FORCE, HEDDLE, run

LOOP = re.compile(r"for \([\w ]*?(\w) = ")


def chains(lines):
    """For each loop of a nest, the names of the loops around it and its own, as steps spell them."""
    found, stack, counts = [], [], {}
    for line in lines:
        depth = len(line) - len(line.lstrip())
        stack = [entry for entry in stack if entry[0] < depth]
        if match := LOOP.search(line):
            counts[match[1]] = counts.get(match[1], 0) + 1
            stack.append((depth, match[1] + (f"#{counts[match[1]]}" if counts[match[1]] > 1 else "")))
            found.append([name for _, name in stack])
    return found


def vector_options(random):
    return f"lanes={random.choice('248')} vectors={random.choice('123')}"


def reordering(random, loops):
    """Steps that change the order. New loops join `loops`, in the hope that they come to exist."""
    chain = random.choice([each for each in loops if len(each) > 1] or loops)
    run_of = chain[random.randrange(max(len(chain) - 1, 1)):][:random.choice([2, 3])]
    inner, outer = chain[-1], random.choice(chain[:-1] or chain)
    kind = random.choice(["tile"] * 3 + ["interchange"] * 2 + ["distribute", "fuse", "skew", "split", "schedule"])
    if kind == "tile":
        run_of = run_of[:random.choice([1, 2, 3, 3])]
        loops.append([f"{name}.tile" for name in run_of])
        return [f"tile {' '.join(run_of)} size={','.join(random.choice('1234458') for _ in run_of)}"]
    if kind == "interchange":
        return [f"interchange {' '.join(random.sample(run_of, len(run_of)) if len(run_of) > 2 else [inner, outer])}"]
    if kind == "fuse":
        names = random.choice([[first[-1], second[-1]] for first in loops for second in loops
                               if first[:-1] == second[:-1] and loops.index(first) < loops.index(second)] or
                              [[inner, inner + "#2"]])
        return [f"fuse {' '.join(names)} shift={random.randint(-1, 3)}"]
    return {"distribute": [f"distribute {name}" for name in reversed(chain[:-1] or chain)],
            "skew": [f"skew {inner} {outer} factor={random.choice([1, 1, 2, -1])}"],
            "split": [f"split {inner} {outer}"], "schedule": [random.choice(["schedule", "schedule fuse=yes"])]}[kind]


def random_steps(random, nest):
    loops = chains(nest.body)
    deepest = max(loops, key=len)
    steps = ["inline"] * (bool(nest.helpers) or nest.spelling.style == "accessor")
    if "spare" in "".join(nest.body) or random.random() < 0.1:
        steps.append(f"unroll factor={random.choice('223')}")
    if nest.live and random.random() < 0.8:
        steps.append("expand " + " ".join(name for name, _, _ in nest.live))
    elif nest.shape == nest.scratch:
        steps.append(f"expand {nest.spelling.variable('z').replace('g->', '')}")
    for _ in range(random.choice([0, 1, 1, 2, 2, 3])):
        steps += reordering(random, loops)
    if len(deepest) == 3 and random.random() < 0.5:
        steps.append(f"jam {random.choice(deepest)} {random.choice(['i j k', 'j i k'])} "
                     f"rows={random.choice('1235')} {vector_options(random)}")
    chain = random.choice(loops[::-1][:random.choice([1, 9])])
    pair = " ".join(chain[:2])
    steps.append(random.choice([f"parallel {chain[0]}", f"parallel {chain[-1]} schedule=dynamic", f"parallel {pair}",
                                f"wavefront {pair}" if len(chain) > 1 else "substitute"]))
    last = random.choice(loops)[-1]
    steps.append(random.choice([f"simd {last}", f"vectorize {last} {vector_options(random)}", "substitute"]))
    return [step for step in steps if not re.fullmatch(r"interchange \S+", step)]


def write_plan(path, regions):
    """Gives the region and the step of each line."""
    lines, owners = ["heddle-plan 1"], {}
    for region, steps in regions.items():
        for index, text in enumerate([f"region cases.c {region}", *steps]):
            lines.append(text)
            owners[len(lines)] = region, index - 1
    path.write_text("\n".join(lines) + "\n")
    return owners


def drop_refused(program, path, regions, rounds=4):
    """Leaves in the plan at `path` what heddle accepts of `regions`, and gives that and the refusals."""
    pending, accepted, refusals = dict(regions), {}, []
    for _ in range(rounds):
        owners = write_plan(path, pending)
        outcome = run(HEDDLE, "emit", f"--plan={path}", program.source, "--", *program.flags,
                      env={"HEDDLE_CC": program.compiler, **FORCE})
        refused = re.findall(rf"{re.escape(str(path))}:(\d+): (.*)", outcome.stderr)
        assert outcome.status == (1 if refused else 0) and len(refused) == outcome.stderr.count("\n"), outcome.stderr
        again = {}
        for line, reason in refused:
            region, index = owners[int(line)]
            steps = pending.pop(region)
            refusals.append(reason)
            del steps[index]  # a fault of the whole region goes to its last step
            again.update({region: steps} if steps else {})
        accepted.update(pending)
        if not (pending := again):
            break
    write_plan(path, accepted)
    return accepted, refusals


def with_small_tiles(random, text):
    """A saved plan, changed so that small sizes reach the edges of its tiles and register blocks."""
    regions = {}
    for line in text.splitlines()[1:]:
        if line.startswith("region"):
            steps = regions.setdefault(line.split()[2], [])
        elif line.strip() and line.split()[0] != "require":
            line = re.sub(r"(?<=size=)[\d,]+", lambda sizes: ",".join(
                str(random.choice([2, 3, 4, 7, 8, 16])) for _ in sizes[0].split(",")), line)
            steps.append(re.sub(r"rows=\d+", f"rows={random.choice('1234')}", line).strip())
    return regions
