"""Random affine nests. Every counter lies between 0 and its size, so no subscript leaves its array."""
import random
from typing import NamedTuple

from generators.program import Case, block, indent
from generators.spellings import APART, MATRICES, NARROW, OVERLAPPING, SAME, STYLES, VECTORS, Spelling

SIZES = [(0, 0, 0, APART), (1, 1, 1, APART), (2, 3, 1, APART), (5, 0, 3, APART), (4, 5, 0, APART), (0, 4, 4, APART),
         (7, 8, 9, APART), (17, 15, 16, APART), (13, 13, 13, APART), (31, 33, 5, APART), (3, 37, 32, APART),
         (11, 9, 10, OVERLAPPING), (11, 9, 10, SAME), (11, 12, 10, NARROW)]
LARGE_SIZES = [(97, 65, 47, APART), (67, 97, 97, APART)]  # enough work for the default plan
ELEMENTS = ["double"] * 4 + ["float"] * 2 + ["unsigned", "unsigned long", "short", "unsigned char"]
COUNTERS = ["int"] * 4 + ["long", "size_t", "unsigned"]
REACH = 3  # the largest constant in a subscript


class Counter(NamedTuple):
    name: str
    size: str


class Nest:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick, self.name = self.random.choice, f"nest{seed}"
        self.element, self.counter_type = self.pick(ELEMENTS), self.pick(COUNTERS)
        self.is_real = self.element in ("float", "double")
        self.is_signed = self.counter_type in ("int", "long")
        self.spelling = Spelling(self.name, self.pick(STYLES), self.element, self.pick(["int", self.counter_type]))
        self.at = self.spelling.at
        self.declares_first = self.chance(0.3)
        self.is_wide = False
        self.helpers, self.live = [], []
        self.shape = self.pick([self.free] * 4 + [self.contraction] * 3 + [self.stencil] * 2 + [
            self.factorization, self.scratch, self.rows_by_helper, self.sweep])
        self.body = self.shape()

    def chance(self, probability):
        return self.random.random() < probability

    def loop(self, counter, body, outer=(), plain=0.55, low=None):
        """`body` is a list of lines."""
        name, size = counter
        low, test, high = low or "0", f"{name} < {size}", size
        if low == "0" and not self.chance(plain):
            other = self.pick(outer).name if outer else None
            kind = self.pick(["inset", "short"] + ["from", "after", "below", "upto", "band"] * bool(outer))
            low = {"inset": self.pick("12"), "from": other, "after": f"{other} + 1", "band": other}.get(kind, "0")
            if kind in ("below", "upto", "band"):
                high = f"MIN({size}, {other}{dict(below='', upto=' + 1', band=' + 4')[kind]})"
                test = f"{name} < {high}"
                if kind != "band" and Counter(other, size) in outer:
                    test = f"{name} {'<' if kind == 'below' else '<='} {other}"
            elif kind == "short":
                test = f"{name} < {size} - 1" if self.is_signed else f"{name} + 1 < {size}"
        start = name if self.declares_first else f"{self.counter_type} {name}"
        if self.chance(plain) or self.chance(0.5):
            return block(f"for ({start} = {low}; {test}; {name}++)", body)
        if self.chance(0.35):
            return block(f"for ({start} = {low}; {test}; {name} += {self.pick('23')})", body)
        if self.is_signed and self.chance(0.8):
            return block(f"for ({start} = {high} - 1; {name} >= {low}; {name} -= {self.pick('1112')})", body)
        return block(f"for ({start} = {high}; {name}-- > {low};)", body)

    def nest(self, counters, body, outer=(), plain=0.7):
        for depth in reversed(range(len(counters))):
            body = self.loop(counters[depth], body, [*outer, *counters[:depth]], plain)
        return body

    def counters(self, names):
        square = self.chance(0.4)
        return [Counter(name, "n" if square else self.pick("nmp")) for name in names]

    def subscript(self, counter, others):
        if self.chance(0.6):
            return counter.name
        if self.chance(0.6):
            return f"{counter.name} + {self.random.randint(1, REACH)}"
        self.is_wide = True
        return self.pick([f"{counter.size} - {counter.name}", f"{counter.name} + {self.pick(others).name}",
                          f"2 * {counter.name}", f"2 * {counter.name} + 1", f"{counter.name} / 2",
                          f"{counter.name} % 3", "0", "1", counter.size])

    def element_of(self, counters, matrices=MATRICES, vectors=VECTORS):
        if self.chance(0.2 if len(counters) > 1 else 0.7):
            return self.at(self.pick(vectors), self.subscript(self.pick(counters), counters))
        pair = counters[-2:] if self.chance(0.5) else self.random.sample(counters, min(2, len(counters)))
        return self.at(self.pick(matrices), *(self.subscript(each, counters) for each in (pair[0], pair[-1])))

    def blend(self, terms):
        """An expression whose value depends on the order of everything, and stays small."""
        if not self.is_real:
            return " + ".join(f"{term} * {self.pick('357')}u" for term in terms)
        suffix = "f" * (self.element == "float" and self.chance(0.8))
        return "(" + "".join(f"{term} {self.pick('+-')} " for term in terms) + f"0.1{suffix}) * 0.3{suffix}"

    def value(self, counters, scalars=()):
        terms = [self.element_of(counters) for _ in range(self.random.randint(1, 2))]
        if self.chance(0.15):
            terms.append(f"({self.element})({self.pick(counters).name} + 1)")
        if self.chance(0.1):
            terms[0] = f"{self.pick(['MIN', 'MAX'])}({terms[0]}, {self.element_of(counters)})"
        return self.blend([*terms, *scalars])

    def assignment(self, counters, scalars=()):
        return f"{self.element_of(counters, 'AAB', 'xy')} {self.pick(['=', '=', '+=', '-='])} " \
               f"{self.value(counters, scalars)};"

    def condition(self, counters):
        one, other = self.pick(counters).name, self.pick([*(each.name for each in counters), "m", "3"])
        test = self.pick([f"{one} {self.pick(['<', '<=', '==', '!=', '>'])} {other}", f"{one} % 2 == 0",
                          f"{one} - {other} > 2", f"{one} + {other} < n", f"{one} & 1", one,
                          f"{self.element_of(counters)} > {self.element_of(counters)}"])
        return f"({test}) {self.pick(['&&', '||'])} !({self.condition(counters)})" if self.chance(0.2) else test

    def temporary(self, value):
        """Its name, and the statement that starts it."""
        name = f"t{len(self.live)}"
        is_outer = self.chance(0.4)
        self.live.append((name, is_outer, is_outer and self.chance(0.4)))
        return name, f"{'' if is_outer else self.element + ' '}{name} = {value};"

    def statements(self, counters, rest):
        inner = rest[:1]
        kind = self.pick(["assign"] * 3 + ["if", "temporary"] + ["loop"] * 7 * len(inner) +
                         ["accumulate", "walk"] * len(inner))
        if kind == "loop":
            return self.loop(inner[0], self.sequence(counters + inner, rest[1:]), counters)
        if kind == "if":
            lines = block(f"if ({self.condition(counters)})", self.statements(counters, rest))
            return lines + block("else", [self.assignment(counters)]) if self.chance(0.4) else lines
        if kind == "temporary":
            name, start = self.temporary(self.value(counters))
            return [start, *self.nest(inner, [self.assignment(counters + inner, [name])], counters),
                    self.assignment(counters, [name])]
        if kind == "accumulate":
            name, start = self.temporary(self.pick(["0", self.element_of(counters)]))
            return [start, *self.loop(inner[0], [f"{name} += {self.value(counters + inner)};"], counters),
                    f"{self.element_of(counters)} = {self.pick([name, self.blend([name])])};"]
        if kind == "walk":
            row = self.at(self.pick("AB"), self.subscript(self.pick(counters), counters), self.pick("01"))
            return block("", [f"{self.element} *w = &{row};",
                              *self.loop(inner[0], [f"*w++ += {self.value(counters + inner)};"], counters)])
        return [self.assignment(counters)]

    def sequence(self, counters, rest):
        return [line for _ in range(self.pick([1, 1, 2])) for line in self.statements(counters, rest)]

    def free(self):
        first, *rest = self.counters("ijk"[:self.pick([2, 2, 3])])
        return self.loop(first, self.sequence([first], rest))

    def operand(self, arrays, first, second):
        pair = [first.name, second.name]
        if self.chance(0.3):
            pair.reverse()
        if self.chance(0.15):
            pair[self.pick([0, 1])] += self.pick([" + 1", " + 2"])
        return self.at(self.pick(arrays), *pair)

    def update(self, target, left, right):
        if self.chance(0.25):
            total = f"{left} + {right}"
            return self.pick([f"{target} = MIN({target}, {total});", f"if ({total} < {target}) {target} = {total};",
                              f"{target} = {total} > {target} ? {total} : {target};"])
        return self.pick([f"{target} += {left} * {right};", f"{target} -= {left} * {right};",
                          f"{target} = {target} + {left} * 3 * {right};",
                          f"{target} += ({left} - {right}) * ({left} - {right});" if self.is_real else
                          f"{target} ^= {left} & {right};",
                          f"{target} += {left} / ({right} + 2);" if self.is_real else
                          f"{target} += {left} / ({right} | 1);",
                          f"{target} = {target} / 2 + {left} * {right};"])

    def contraction(self):
        i, j, k = self.counters("ijk")
        target, left, right = self.operand("C", i, j), self.operand("AAAAAC", i, k), self.operand("BBBBAC", k, j)
        if self.chance(0.2):
            self.is_wide = True
            right = self.pick([self.at("x", "j + k"), self.at("B", "k", "j + k"), f"{right} * {self.at('y', 'k')}"])
        form = self.pick(["perfect", "perfect", "cleared", "scaled", "accumulator", "accumulator"])
        if form == "perfect":
            return self.nest(self.random.sample([i, j, k], 3), [self.update(target, left, right)])
        if form == "scaled":
            return self.loop(i, self.loop(j, [f"{target} *= 3;"], [i]) +
                             self.nest([k, j], [self.update(target, left, right)], [i]))
        name, start = (target, f"{target} = 0;") if form == "cleared" else self.temporary(self.pick(["0", target]))
        ending = [f"{target} = {self.pick([name, name, self.blend([name]), self.blend([name, target])])};"]
        if self.chance(0.2):
            ending.append(f"{self.at(self.pick('CD'), 'j', 'i')} = {self.pick([name, target])};")
        return self.nest([i, j], [start, *self.loop(k, [self.update(name, left, right)], [i, j], 0.7), *ending])

    def factorization(self):
        i, j, k = (Counter(name, "n") for name in "ijk")
        at = self.at
        pivot = f"({at('A', '%s', '%s')} {'+ 9' if self.is_real else '| 1'})"
        step = self.update(at("A", "i", "j"), at("A", "i", "k"), self.operand("A", k, j))
        if self.chance(0.5):
            scale = [f"{at('A', 'i', 'k')} /= {pivot % ('k', 'k')};"] * self.chance(0.7)
            lows = self.pick([("k + 1", "k + 1"), ("k + 1", "k"), ("k + 1", "i"), ("0", "0")])
            return self.loop(k, self.loop(i, scale + self.loop(j, [step], low=lows[1], plain=0.9), low=lows[0],
                                          plain=0.9), plain=0.9)
        head = f"for ({'' if self.declares_first else self.counter_type} %s)"
        left = block(head % "j = 0; j < i; j++", block(head % "k = 0; k < j; k++", [step]) +
                     [f"{at('A', 'i', 'j')} /= {pivot % ('j', 'j')};"])
        right = self.loop(j, block(head % "k = 0; k < i; k++", [step]), low="i", plain=0.9)
        return self.loop(i, self.pick([left, right, left + right]), plain=0.9)

    def neighbours(self, target, source, counters):
        def near(offsets):
            return [f"{each.name} + {offset}" for each, offset in zip(counters, offsets)]

        terms = [self.at(source, *near(self.pick("012") for _ in counters)) for _ in range(self.random.randint(2, 4))]
        return self.nest(counters, [f"{self.at(target, *near('11'))} = {self.blend(terms)};"], plain=0.9)

    def stencil(self):
        is_flat = self.chance(0.3)
        counters, (old, new) = self.counters("i" if is_flat else "ij"), "xy" if is_flat else "AB"
        form = self.pick(["in place", "twice", "copy"] + ["swap"] * 2 * self.spelling.can_swap)
        body = self.neighbours(old if form == "in place" else new, old, counters)
        if form == "twice":
            body += self.neighbours(old, new, counters)
        elif form == "copy":
            names = [f"{each.name} + 1" for each in counters]
            body += self.nest(counters, [f"{self.at(old, *names)} = {self.at(new, *names)};"], plain=0.9)
        elif form == "swap":
            spare = f"{self.element} *spare" if is_flat else self.spelling.matrix("spare")
            third = self.pick([new, new, "z" if is_flat else "C"])
            body += [f"{spare} = {old};", f"{old} = {new};", *[f"{new} = {third};"] * (third != new),
                     f"{third} = spare;"]
        if self.chance(0.2):
            body.insert(0, f"{self.at(old, *'11'[:len(counters)])} = t;")
        return self.loop(Counter("t", "p"), body, plain=0.9) + [f"FOLD({self.at(old, *'11'[:len(counters)])});"]

    def sweep(self):
        return self.neighbours("A", "A", self.counters("ij"))

    def scratch(self):
        i, j, k = self.counters("ijk")
        fill = self.loop(j, [f"{self.at('z', 'j')} = 0;", *self.loop(
            k, [self.update(self.at("z", "j"), self.operand("A", i, k), self.operand("B", k, j))], [i], 0.8)], [i], 0.8)
        return self.loop(i, fill + self.loop(j, [f"{self.operand('AC', i, j)} = {self.at('z', 'j')};"], [i], 0.8))

    def rows_by_helper(self):
        i, j = self.counters("ij")
        element, helper = self.element, f"row_{self.name}"
        row = {array: "&" + self.at(array, name, "0") for array, name in zip("ABC", "iji")}
        if self.chance(0.5):
            self.helpers = block(f"static {element} {helper}(int count, const {element} *a, const {element} *b)", [
                f"{element} sum = 0;", self.pick(["for (int k = 0; k < count; k++) sum += a[k] * b[k];",
                                                  "while (count-- > 0) sum += *a++ * *b++;"]), "return sum;"])
            call = f"{self.operand('CCA', i, j)} = {helper}({self.pick('pij')}, {row['A']}, {row['B']});"
        else:
            self.helpers = block(f"static void {helper}(int count, {element} f, const {element} *a, {element} *b)", [
                self.pick(["for (int k = 0; k < count; k++) b[k] += f * a[k];",
                           f"for (const {element} *end = a + count; a != end; a++, b++) *b += f * *a;"])])
            call = f"{helper}({self.pick('pij')}, {self.operand('AAC', i, j)}, {row['B']}, {row['C']});"
        return self.nest([i, j], [call])

    def case(self):
        outer = [name for name, is_outer, _ in self.live if is_outer]
        lines = [f"{self.counter_type} i = 7, j = 7, k = 7, t = 7;"] * self.declares_first
        lines += [f"{self.element} {name} = 1;" for name in outer] + self.body
        lines += [f"FOLD({name});" for name, _, is_read in self.live if is_read]
        lines += ["fold(i), fold(j), fold(k), fold(t);"] * (self.declares_first and self.chance(0.25))
        side = f"{2 if self.is_wide else 1} * MAX(n, MAX(m, p)) + {REACH + 1}"
        return Case(self.name, "\n".join([
            *self.spelling.preamble(), *self.helpers,
            f"{self.pick(['static ', ''])}void {self.name}({self.spelling.parameters()})", "{", *indent(lines), "}",
            *self.spelling.caller(side), ""]))
