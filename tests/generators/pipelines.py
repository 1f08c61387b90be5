"""Random loops that carry state: every loop form, with branches, early exits, buffers, output and errno."""
import random

from generators.program import Case, block, indent

SIZES = [(0, 1, 1, 0), (1, 2, 3, 1), (37, 5, 11, 2), (300, 8, 1000, 3), (900, 3, 701, 4)]
SHARED = Case("shared", """\
struct node { struct node *next; unsigned key; };
struct pair { unsigned low, high; };
static unsigned tally, table[64], row[16];
static unsigned mix(unsigned x)
{
    for (int round = 0; round < 6; round++)
        x = (x ^ x >> 15) * 2246822519u + 7;
    return x;
}
static void fill(unsigned *out, int count, unsigned seed)
{
    for (int k = 0; k < count; k++)
        out[k] = seed + 3 * k;
}
static unsigned total(const unsigned *in, int count)
{
    unsigned sum = 0;
    for (int k = 0; k < count; k++)
        sum = sum * 5 + in[k];
    return sum;
}
static const char *kept;
static unsigned spell(const char *at)
{
    unsigned sum = 0;
    while (*at)
        sum = sum * 7 + *at++;
    return sum;
}
static void run_shared(int n, int m, int p, int variant) { tally = n + m + p + variant; }
""")
STATE = ["a", "b", "c", "tally"]
TEXTS = ["text", "kept", "kept = text"]
LOOPS = [  # the head, what ends the body, and what follows it
    ("for (int i = 0; i < n; i++)", [], ""),
    ("for (i = n - 1; i >= 0; i -= 2)", [], ""),
    ("for (at = nodes; at && n; at = at->next, i++)", [], ""),
    ("while (i++ < n - 1)", [], ""),
    ("while (draw() % 512 && ++i < n)", [], ""),
    ("do", [], " while (++i < n);"),
    ("for (;; i++)", ["if (i >= n) break;"], ""),
]
OPTIONS = ["", "", "", "batch=1", "batch=7", "stages=2", "stages=3 follow=stage", "recompute=off pad=off",
           "replicate=off batch=3", "speculate=off spin=off"]


class Loop:
    def __init__(self, seed):
        self.random, self.name, self.count = random.Random(seed), f"loop{seed}", 0
        self.options = self.random.choice(OPTIONS)
        self.head, self.ending, self.foot = self.random.choice(LOOPS)
        self.exits, self.inlines = self.random.choice([0, 0, 1, 2, 3]), self.random.random() < 0.3

    def fresh(self):
        self.count += 1
        return f"v{self.count % 5}_{self.count // 10}" if self.count % 3 else f"w{self.count}"

    def atom(self, names):
        choices = [*names, *names, *names, "(unsigned)i", "data[i + 1]", "(unsigned)p", self.random.choice(STATE)]
        return self.random.choice(choices + (["at->key"] if "at->next" in self.head else []))

    def value(self, names):
        x, y = self.atom(names), self.atom(names)
        return self.random.choice([f"mix({x})", f"mix({x} + {y})", f"({x} * 3 + {y})", f"mix({x}) % 97", x,
                                   f"({x} & 1 ? mix({y}) : {x})"])

    def condition(self, names, odds):
        return f"{self.value(names)} % {odds} == {self.random.randrange(odds)}"

    def leave(self, names):
        self.exits -= 1
        report = self.random.choice([[], [f"fold({self.atom(names)});"], [f"b += {self.atom(names)};"],
                                     [f'printf("left at %u\\n", {self.atom(names)});']])
        jump = self.random.choice(["break;", "break;", f"return {self.atom(names)} + a;", "goto done;"])
        return block(f"if ({self.condition(names, self.random.choice([40, 150, 400]))})", [*report, jump])

    def buffer(self, names, name):
        x, y = self.atom(names), self.atom(names)
        return self.random.choice([
            [f"fill(scratch, m, {x});", f"a += {y};", f"unsigned {name} = mix(total(scratch, m));"],
            ["fill(heap, m, draw());", f"unsigned {name} = mix(total(heap, m) + {x});"],
            [f"row[{x} % 16] += {y};", f"unsigned {name} = mix(total(row, 16));"],
            [f'sprintf(text, "%u", a += {x});', f"unsigned {name} = mix(spell(text));"],
            ['sprintf(text, "%u", draw());', f"unsigned {name} = mix(spell({self.random.choice(TEXTS)}) + {x});"],
            [f"unsigned {name}_own[4] = {{{x}, a++, 2, {y}}};", f"unsigned {name} = mix(total({name}_own, 4));"],
            [f"struct pair {name}_own;", f"{name}_own.low = draw();", f"{name}_own.high = mix({name}_own.low);",
             f"unsigned {name} = {name}_own.high + {x};"],
            [f"char {name}_own[24];", f'sprintf({name}_own, "%u", c += {x});',
             f"char *{name}_end = strchr({name}_own, 0);", f"unsigned {name} = mix({name}_end[-1]);"],
            [f"unsigned *{name}_own = malloc(m * sizeof(unsigned));", f"fill({name}_own, m, {x});",
             f"unsigned {name} = total({name}_own, m);", f"free({name}_own);"],
        ])

    def simple(self, names):
        value, x, state = self.value(names), self.atom(names), self.random.choice(STATE)
        return self.random.choice([
            f"{state} = {state} * 31 + {value};", f"{state} += {value};", f"{state} ^= mix(draw());",
            f"last = {value};", f"real += sqrt({value} % 1000) / 3;", f"real += 0.1 * sin({x});",
            f"real += fmin(log({x} % 90 - 1.0), 9);", f"out[i + 1] = {value};", f"out[i + 1] += out[i + 2] + {x};",
            f"data[i + 2] ^= {value} & 7;", f"table[{value} % 64]++;", f"fold({value});",
            f"c += mix(rand()) + {x};", f'if (i % 64 == 9) printf("%d %u\\n", i, {value});',
            f"if ({value} > best) best = {x}, where = i;", f"for (k = 0; k < (int)({x} % 4); k++) b += mix(k);",
            f"switch ({x} % 3) {{ case 0: a++; break; default: b ^= {value}; }}",
        ])

    def statements(self, names, count, depth):
        names, lines, declared = list(names), [], set()
        for _ in range(count):
            kind, name = self.random.random(), self.fresh()
            if kind < 0.35 and name not in declared and name not in names:
                plain = [f"unsigned {name} = {self.random.choice([self.value(names)] * 3 + ['draw()'])};"]
                lines += self.buffer(names, name) if kind < 0.12 else plain
                names.append(name)
            elif kind < 0.45:
                reused = self.random.choice(["t", "u", *names])
                lines.append(f"{reused} = {self.value(names)};")
                names += [] if reused in names else [reused]
            elif kind < 0.58 and depth < 2:
                lines += block(f"if ({self.condition(names, 2)})", self.statements(names, 3, depth + 1))
                lines += block("else", self.statements(names, 2, depth + 1)) if kind < 0.5 else []
            elif kind < 0.62 and not self.ending:
                lines.append(f"if ({self.condition(names, 5)}) continue;")
            elif kind < 0.76 and self.exits:
                lines += self.leave(names)
            else:
                lines.append(self.simple(names))
        return lines

    def case(self):
        body = self.statements([], self.random.randint(3, 10), 0) + self.ending
        loop = block(self.head, body)
        loop[-1] += self.foot
        kept = self.random.sample(["a", "b", "c", "last", "best", "where", "i", "t", "real"], 6)
        lines = block(f"static unsigned {self.name}(int n, int m, int p, unsigned *restrict data, "
                      "unsigned *restrict out, unsigned *restrict heap, struct node *nodes)", [
                          "unsigned a = 1, b = 2, c = 3, t = 0, u, last = 0, best = 0, scratch[8];",
                          "int i = 0, k, where = -1;", "double real = 0;", "struct node *at;",
                          'char text[16] = "";', "kept = text;", *loop,
                          "a++;", "done:", *(f"FOLD({name});" for name in kept), "return 0;"])
        lines += block(f"static void run_{self.name}(int n, int m, int p, int variant)", [
            "unsigned *data = calloc(n + 4, 4), *out = calloc(n + 4, 4), *heap = calloc(m, 4);",
            "struct node *nodes = calloc(n + 1, sizeof *nodes);", "#pragma heddle off",
            "for (int i = 0; i < n; i++)",
            *indent(["nodes[i] = (struct node){i + 1 < n ? &nodes[i + 1] : 0, data[i] = draw()};"]),
            "srand(variant), errno = tally = 0, memset(table, 0, sizeof table), memset(row, 0, sizeof row);",
            f"fold({self.name}(n, m, p, data, out, heap, nodes));",
            "fold(errno), fold(tally), fold(rand()), fold(draw()), fold(total(table, 64)), fold(total(row, 16));",
            "fold(total(data, n + 4)), fold(total(out, n + 4));", "free(data), free(out), free(heap), free(nodes);"])
        return Case(self.name, "\n".join(lines) + "\n")
