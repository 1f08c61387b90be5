"""The ways in which programs spell the matrices A, B, C, D and the vectors x, y, z of a nest."""
from generators.program import indent

MATRICES, VECTORS = "ABCD", "xyz"
STYLES = ["flat", "flat", "restrict", "rows", "vla", "struct", "global", "macro", "accessor"]
LARGEST_SIDE = 200
APART, OVERLAPPING, SAME, NARROW = range(4)  # what the caller passes


class Spelling:
    def __init__(self, name, style, element, size_type):
        self.name, self.style, self.element, self.size_type = name, style, element, size_type
        self.can_swap = style not in ("global", "struct", "restrict")

    def variable(self, array):
        return {"global": f"{array}_{self.name}", "struct": f"g->{array}"}.get(self.style, array)

    def at(self, array, *subscripts):
        base = self.variable(array)
        if len(subscripts) == 1 or self.style in ("rows", "vla", "global"):
            return base + "".join(f"[{subscript}]" for subscript in subscripts)
        row, column = subscripts
        if self.style == "macro":
            return f"AT_{self.name}({base}, {row}, {column})"
        if self.style == "accessor":
            return f"(*at_{self.name}({base}, s, {row}, {column}))"
        return f"{base}[({row}) * {'g->s' if self.style == 'struct' else 's'} + {column}]"

    def matrix(self, variable):
        return self.element + {"rows": " **{}", "vla": " (*{})[s]", "restrict": " *restrict {}"}.get(
            self.style, " *{}").format(variable)

    def preamble(self):
        element, name = self.element, self.name
        return {
            "global": [f"static {element} " + ", ".join(
                [f"{array}_{name}[{LARGEST_SIDE}][{LARGEST_SIDE}]" for array in MATRICES] +
                [f"{array}_{name}[{LARGEST_SIDE}]" for array in VECTORS]) + ";"],
            "struct": [f"struct grid_{name} {{ int s; {element} *A, *B, *C, *D, *x, *y, *z; }};"],
            "macro": [f"#define AT_{name}(a, row, column) (a)[(size_t)(row) * s + (column)]"],
            "accessor": [f"static {element} *at_{name}({element} *a, int s, int row, int column) "
                         "{ return a + row * s + column; }"],
        }.get(self.style, [])

    def parameters(self):
        arrays = {"global": [], "struct": [f"struct grid_{self.name} *g"]}.get(
            self.style, [*map(self.matrix, MATRICES), *(f"{self.element} *{array}" for array in VECTORS)])
        return ", ".join([*(f"{self.size_type} {size}" for size in "nmps"), *arrays])

    def caller(self, side):
        """Allocates no more than the nest may touch, so that a sanitizer sees a stray access."""
        element, name, style = self.element, self.name, self.style
        value = "(int)(draw() % 201 - 100) / 256.0" if element in ("float", "double") else "draw() % 100"
        lines = [f"int side = {side}, s = side;", f"{element} *data[7], **rows[4];"]
        for index, array in enumerate(MATRICES + VECTORS):
            memory = f"({element} *){self.variable(array)}" if style == "global" else \
                f"malloc(sizeof({element}) * side{' * side' * (index < 4)})"
            lines.append(f"data[{index}] = {memory};")
        pitch = LARGEST_SIDE if style == "global" else "side"
        every = "for (int a = 0; a < 7; a++) for (int r = 0; r < (a < 4 ? side : 1); r++) " \
                "for (int c = 0; c < side; c++) %s;"
        lines.append(every % f"data[a][r * {pitch} + c] = {value}")
        lines.append(f"{element} *A = data[0], *B = data[1], *C = data[2], *D = data[3], *x = data[4], *y = data[5];")
        if style != "restrict":
            lines += [f"if (variant == {OVERLAPPING}) x = A + side / 2, y = C + 1;",
                      f"if (variant == {SAME}) B = A, D = C, y = x;"]
        lines.append(f"if (variant == {NARROW}) s = side / 2;")
        arguments = ", (void *)A, (void *)B, (void *)C, (void *)D, x, y, data[6]"
        if style == "rows":
            for index, array in enumerate(MATRICES):
                lines += [f"rows[{index}] = malloc(sizeof({element} *) * side);",
                          f"for (int r = side; r-- > 0;) rows[{index}][r] = {array} + r * s;"]
            arguments = ", rows[0], rows[1], rows[2], rows[3], x, y, data[6]"
        elif style == "struct":
            lines.append(f"struct grid_{name} grid = {{s, A, B, C, D, x, y, data[6]}};")
            arguments = ", &grid"
        lines.append(f"{name}(n, m, p, s{'' if style == 'global' else arguments});")
        lines.append(every % f"FOLD(data[a][r * {pitch} + c])")
        lines += [f"free(data[{index}]);" for index in range(7) if style != "global"]
        lines += [f"free(rows[{index}]);" for index in range(4) if style == "rows"]
        return ["#pragma heddle off", f"static void run_{name}(int n, int m, int p, int variant)", "{",
                *indent(lines), "}"]
