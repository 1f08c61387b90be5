"""Random general loops: a header, and a few pieces from fragments.py under random control."""
import random
import re

from generators.fragments import CONDITIONS, FRIENDLY, HELPERS, HOSTILE, INTEGERS, REALS
from generators.program import Case, block

PLAIN, SPECIAL_REALS, OVERLAPPING, SAME, NULLS = range(5)
SIZES = [(0, 3, 1, NULLS), (0, 0, 0, PLAIN), (1, 1, 1, PLAIN), (2, 0, 2, SPECIAL_REALS), (7, 4, 0, PLAIN),
         (33, 5, 5, SPECIAL_REALS), (64, 16, 3, PLAIN), (101, 4, 1, OVERLAPPING), (101, 4, 4, SAME),
         (307, 7, 7, SPECIAL_REALS), (1009, 5, 9, PLAIN)]
SHARED = Case("shared", HELPERS + """\
typedef void Loop(int n, int m, int p, const int *a, const int *key, const int *order, const double *d,
                  const unsigned char *u, int *o, double *e, int *bins, int *work, int *grid, Cell *cell, int *sums);
#pragma heddle off
static void exercise(Loop *loop, int n, int m, int p, int variant)
{
    static const double special[] = {0.0, -0.0, NAN, 0.0, -0.0, INFINITY, -INFINITY, 0.25};
    enum { SIDE = 1100, LONG = 80 * SIDE };
    static int a[LONG], key[SIDE], order[SIDE], o[LONG], bins[256], work[16], grid[LONG], sums[32];
    static double d[SIDE], e[SIDE];
    static unsigned char u[SIDE];
    static Cell cell[SIDE];
    for (int k = 0; k < n + 20; k++) {
        key[k] = draw() %% 16, order[k] = draw() %% (n + 1), u[k] = draw(), cell[k] = make(e[k] = k %% 5);
        d[k] = variant == %d && draw() %% 3 ? special[draw() %% (n < 99 ? 5 : 8)] : (int)(draw() %% 17 - 8) / 8.0;
    }
    for (int k = 0; k < 80 * (n + 20); k++)
        a[k] = draw() %% 101 - 50, o[k] = k %% 9, grid[k] = k %% 7;
    for (int k = 0; k < 256; k++)
        bins[k] = work[k %% 16] = sums[k %% 32] = table[k %% 16] = k %% 5;
    calls = 0, limit = 3, remember(0), errno = 0;
    if (variant == %d)
        loop(n, m, p, o + 2, key, order, e + 1, u, o, e, bins, grid + 30, grid, cell, sums);
    else if (variant == %d)
        loop(n, m, p, o, key, order, e, u, o, e, bins, bins, grid, cell, sums);
    else if (variant == %d)
        loop(n, m, p, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, sums);
    else
        loop(n, m, p, a, key, order, d, u, o, e, bins, work, grid, cell, sums);
    fold(calls), fold(limit);
    for (int k = 0; k < 80 * (n + 20); k++)
        fold(o[k]), fold(grid[k]), fold(bins[k %% 256]), fold(work[k %% 16]), fold(sums[k %% 32]), fold(table[k %% 16]);
    for (Cell *c = cell; c < cell + n + 20; c++) {
        fold(c->count), fold(c->low), fold(c->high), fold(c->pair[0]), fold(c->pair[1]);
        fold_real(c->x), fold_real(c->y), fold_real(e[c - cell]);
    }
}
static void run_shared(int n, int m, int p, int variant) {}
""" % (SPECIAL_REALS, OVERLAPPING, SAME, NULLS))
PARAMETERS = ("int n, int m, int p, const int *a, const int *key, const int *order, const double *d, "
              "const unsigned char *u, int *o, double *e, int *bins, int *work, int *grid, Cell *cell, int *sums")
TYPES = {"I": ["int", "int", "long"], "U": ["unsigned", "unsigned long"], "R": ["double", "double", "float"],
         "N": ["unsigned char", "short", "signed char", "_Bool"]}
# The name of the loop, what comes before it, its header, and the first and last statements of its body.
HEADERS = [
    *[("i", "", "for ((|int|long|size_t|unsigned|short|) i = (|0|0|1|m|); i < n; (|i++|++i|i += 2|i += 3|))")] * 5,
    ("i", "int i;", "for (i = 0; i (|<|!=|) n; i++)"), ("i", "int i;", "for (i = n - 1; i >= (|0|1|m|); i -= (|1|2|))"),
    ("i", "(|int|size_t|unsigned|) i;", "for (i = n; i-- > 0;)"), ("i", "int i;", "for (i = 0; i < n; i += p + 1)"),
    ("i", "int i;", "for (i = 1; i <= n && i < 90 * m; i++)"), ("i", "int i = -1;", "while (++i < n)"),
    ("i", "int i, j;", "for (i = 0, j = n - 1; i < j; i++, j--)"),
    ("q", "", "for (const int *q = key; q (|<|!=|) key + n; q++)", "int i = q - key;"),
    ("left", "int left = n, i = -1;", "while (left--)", "i++;"),
    ("i", "(|int|unsigned|) i = 0;", "while (i < n)", "", "i++;"),
]


class Loop:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick, self.name = self.random.choice, f"loop{seed}"
        self.globals, self.before, self.after, self.count = [], [], [], 0
        self.counter, start, header, first, last = [*self.pick(HEADERS), "", ""][:5]
        self.may_continue = not last
        body = [line for _ in range(self.pick([1, 1, 2, 2, 3])) for line in self.controlled()]
        self.body = [self.choose(start), *block(self.choose(header), [first, *body, last])]
        if start and self.random.random() < 0.5:
            self.after.append("fold(i);")

    def choose(self, text):
        while match := re.search(r"\(\|((?:(?!\(\|).)*?)\|\)", text):
            text = text[:match.start()] + self.pick(match[1].split("|")) + text[match.end():]
        return text

    def expand(self, text, depth=0):
        def value(match):
            options = {"i": INTEGERS, "r": REALS, "c": CONDITIONS}[match[1]]
            inner = self.expand(self.pick(options if depth < 2 else options[:1]), depth + 1)
            return f"({inner})" if match[1] == "c" else inner

        return re.sub(r"\$([irc])", value, self.choose(text))

    def variable(self, kind):
        self.count += 1
        name = f"v{self.count}"
        if kind == "T":
            return name
        is_read = self.random.random() < 0.7
        if kind in "WH":
            return self.array(name, 16 if kind == "W" else 256, "work" if kind == "W" else "bins", is_read)
        storage, type_name = self.pick(["local"] * 5 + ["global", "static", "field", "pointer"]), self.pick(TYPES[kind])
        if storage == "pointer" and kind == "I":
            return f"sums[{self.count % 32}]"
        if storage == "global":
            name += "_" + self.name
            self.globals.append(f"static {type_name} {name};")
        elif storage == "field":
            self.before.append(f"struct {{ int other; {type_name} value; }} {name}_record, *{name} = &{name}_record;")
            name += "->value"
        else:
            self.before.append(f"{'static ' * (storage == 'static')}{type_name} {name};")
        initial = self.pick(["0", "-0.0", "NAN", "0.5"] if kind == "R" else ["0", "1", "-1", "m"])
        self.before.append(f"{name} = {initial};")
        self.after += [f"FOLD({name} + 0);"] * is_read
        return name

    def array(self, name, length, parameter, is_read):
        if self.random.random() < 0.3:
            return parameter
        self.before += [self.pick([f"int {name}[{length}];", f"static int {name}[{length}];",
                                   f"int {name}[{length} + m];", f"int {name}_room[{length}], *{name} = {name}_room;"]),
                        f"memset({name}, 0, {length} * sizeof(int));"]
        self.after += [f"fold(total({name}, {length})), fold({name}[1]);"] * is_read
        return name

    def piece(self):
        names = {}

        def name(match):
            if match[0] not in names:
                names[match[0]] = self.variable(match[1])
            return names[match[0]]

        text = self.expand(self.pick(HOSTILE if self.random.random() < 0.15 else FRIENDLY))
        return re.sub(r"@([A-Z])\d?", name, text)

    def controlled(self):
        kind, lines = self.pick(["plain"] * 8 + ["if", "if", "else", "continue", "switch", "repeat"]), [self.piece()]
        if kind in ("if", "else"):
            lines = block(self.expand("if $c"), lines) + (block("else", [self.piece()]) if kind == "else" else [])
        elif kind == "continue" and self.may_continue:
            lines.insert(0, self.expand("if $c continue;"))
        elif kind == "switch":
            lines = block(self.expand("switch ((|key[i] % 4|i % 3|p|))"), [
                "case 0:;", *lines, self.choose("(|break;||)"), "case 1:;", self.piece(), "break;"])
        elif kind == "repeat":
            lines = block(self.choose("for (int r = 0; r < (|2|p % 3|u[i] % 3|); r++)"), lines)
        return lines

    def case(self):
        body = "\n".join(self.body)
        walkers = ["int *out = o;"] * ("out" in body) + ["const int *in = a;"] * ("*in" in body or "++in" in body)
        ending = ["fold(out - o);"] * ("out" in body and self.random.random() < 0.5)
        ending += ["fold(errno);"] * bool(re.search("sqrt|log", body) and self.random.random() < 0.3)
        lines = [*block(f"void {self.name}({PARAMETERS})", [*self.before, *walkers, *self.body, *self.after, *ending]),
                 f"static void run_{self.name}(int n, int m, int p, int variant) "
                 f"{{ exercise({self.name}, n, m, p, variant); }}", ""]
        text = "\n".join(line for line in [*self.globals, *lines] if line.strip())
        return Case(self.name, text.replace("OR=", "|=").replace(" OR ", " || "))

    def steps(self):
        vector = f"vectorize {self.counter} lanes={self.pick('248')} vectors={self.pick('12')}"
        shared = f"parallel {self.counter} schedule={self.pick(['static', 'dynamic'])}"
        has_calls = any(name + "(" in line for name in re.findall(r"(\w+)\(\w+ ", HELPERS) for line in self.body)
        return ["inline"] * has_calls + self.pick([
            [vector], [vector], [vector, shared], ["substitute", shared], [f"simd {self.counter}", shared],
            ["unroll factor=3", shared], [f"distribute {self.counter}", shared], ["schedule"],
            [f"tile {self.counter} size=5", f"parallel {self.counter}.tile"]])
