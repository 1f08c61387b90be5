"""The pieces of random loops, as templates.

`(|one|two|)` is a choice. `@I1`, `@U1`, `@N1` and `@R1` are an int, an unsigned, a narrow and a real scalar that
outlive the loop; `@T` is a name of the piece's own. `$i` is an int below 1000 in size, `$r` a real, and `$c` a
condition. `i` is between 0 and n. The int arrays a, key (0 to 15) and order, the real array d and the bytes u are
inputs; o, e, bins, work, grid and cell are outputs. No piece has undefined behaviour.
"""
HELPERS = """\
typedef struct { int count; unsigned low : 5, high : 7; double x, y; int pair[2]; } Cell;
static int calls, limit = 3, table[16];
static int square(int v) { return v * v % 97; }
static int clamp(int v, int low, int high) { if (v < low) return low; if (v > high) return high; return v; }
static int counted(int v) { calls++; return v; }
static int remember(int v) { static int last; int old = last; last = v; return old; }
static int depth(int v) { return v > 0 ? 1 + depth(v / 2) : limit; }
static void put(int *where, int v) { *where = v; }
static void add_to(int *where, int v) { *where += v; }
static void order_pair(int *x, int *y) { if (*x > *y) { int t = *x; *x = *y; *y = t; } }
static void fill(int *to, int count, int v) { while (count--) *to++ = v++; }
static int total(const int *from, int n) { int s = 0; for (int k = 0; k < n; k++) s += from[k]; return s % 999; }
static int find(const int *from, int v) { for (int k = 0; k < 4; k++) if (from[k] > v) return k; return -1; }
static double damp(double v) { for (int k = 0; k < 3; k++) v = v * 0.5 + k; return v; }
static Cell make(int v) { Cell c = {v}; c.x = v * 0.5; return c; }
"""
INTEGERS = ["a[i]"] * 4 + [
    "((int)i % 100)", "u[i]", "key[i]", "a[n - i]", "a[i + 1]", "a[order[i]]", "(|square|depth|abs|)($i)", "m",
    "clamp($i, -3, 20)", "($c ? $i : $i)", "($i (|/|%|>>|&|) (|2|3|4|7|))", "(($i (|+|-|*|^|) $i) % 500)", "(-$i)",
    "(signed char)($i * 3)", "find(a + i, 10)", "total(a + i, 3)", "($c)", "(|MIN|MAX|)(a[i], m)", "table[key[i]]",
    "(key[i] ? 100 / key[i] : 0)", "(int)(($i + 0u) (|/ 3|>> 2|) % 100)", "(int)(a[i] * 0.7)"]
REALS = ["d[i]"] * 4 + [
    "d[i + 1]", "(double)$i", "($r (|+|-|*|/|) $r)", "(|fabs|sqrt|log|floor|damp|)($r)", "(float)$r", "($c ? $r : $r)",
    "(-$r)", "(|MIN|MAX|)(d[i], 0.0)", "(0.5f * $i)", "make($i).x"]
CONDITIONS = ["$i (|<|>|==|!=|>=|) (|0|5|m|$i|)", "$r (|<|>|<=|!=|) (|0|0.25|$r|)", "i % (|2|3|) == 1", "key[i] == 3",
              "i (|<|>|==|) (|m|n / 2|n - 2|)", "p (|>|==|) 1", "($c) (|&&|OR|) ($c)", "!($c)", "u[i] & 1",
              "d[i] != d[i]", "$i < 9u"]

# Those that heddle can usually run in parallel.
FRIENDLY = [
    "o[i] (|=|+=|-=|^=|) $i;", "e[i] (|=|+=|*=|) $r;", "o[n - i] = $i;", "o[2 * i + (|0|1|)] = $i;",
    "@I1 = $i; o[i] = @I1 + $i;", "@R1 = $r; e[i] = @R1 * @R1;", "@(|I|N|U|)1 = $i;", "@R1 = $r;",
    "if ($c) @I1 = $i; else (|@I1|o[i]|) = $i;", "(void)($c && (@I1 = $i));", "@I1 = @I2 = $i;",
    "@(|I|U|N|)1 (|+=|-=|^=|OR=|&=|) $i;", "@U1 *= 2 * $i + 1;", "@I1 = (|@I1 + $i|$i + @I1|@I1 - $i + 1|);",
    "@(|I|U|N|)1(|++|--|);", "@I1 += $i; if ($c) @I1 -= 2;", "@R1 += $r;",
    "if ($c) @I1++, @I2 += $i;", "@U1 += (|3|m|-1|); o[i] = @U1 % 50;", "@N1 += (|1|37|); o[i] = @N1;",
    "@I1 += (|1|2|); grid[@I1 + 9] = $i;", "*out++ = $i;", "o[i] = *in++;", "out += 2; out[-1] = *++in;",
    "{ int @T = $i; if (@T (|<|>|<=|>=|) @I1) { @I1 = @T; (||@I2 = i;|@I2 = $i; @R1 = $r;|) } }",
    "{ double @T = $r; if (@T (|<|>|<=|>=|) @R1) { (||@I2 = i;|) @R1 = @T; } }",
    "if (@R1 (|<|>|<=|>=|) d[i]) { @R1 = d[i]; @I1 = i; }", "if (!(d[i] (|<|>=|) @R1)) @R1 = d[i];",
    "@R1 = (|MIN|MAX|)((|@R1, d[i]|d[i], @R1|));", "@R1 = @R1 (|<=|>=|) d[i] ? (|@R1 : d[i]|d[i] : @R1|);",
    *(f"@{kind}1 = (|MIN|MAX|)(@{kind}1, (|a[i]|u[i]|));" for kind in "INU"), "@R1 = (|fmin|fmax|)(@R1, d[i] + 100);",
    "bins[(|key[i]|u[i] % 16|u[i] >> 4|$i & 15|clamp($i, 0, 15)|i % 7|$i % 8 + 7|)](|++| += $i| ^= $i| OR= 4|);",
    "@H[(|key[i]|u[i]|u[i] / 3|)](|++| -= $i|);", "cell[u[i] % 4].(|count|pair[1]|low|) += $i;",
    "for (int k = 0; k < (|4|m|); k++) @W[k] = $i + k; o[i] = @W[(|0|m > 0 ? m - 1 : 0|key[i] % 4|)];",
    "for (int k = 0; k < m; k++) @W[k] = a[i] * k; for (int k = 0; k < m; k++) o[i] += @W[m - 1 - k];",
    "(|fill(@W, 4, $i)|memset(@W, u[i] & 1, 4 * sizeof(int))|memcpy(@W, a + i, 16)|); o[i] = total(@W, 4);",
    "@W[0] = $i; @W[1] = $i; order_pair(&@W[0], &@W[1]); o[i] = @W[0] - 2 * @W[1];",
    "{ int @T = u[i]; while (@T > 1) { @T = @T & 1 ? @T - 1 : @T / 2; (|o[i]|@I1|bins[@T & 7]|)++; } }",
    "{ int @T = 0; do @T += 3; while (@T < a[i]); o[i] = @T; }",
    "for (@I1 = 0; @I1 < (|m|key[i]|4|); @I1++) { if (a[i + @I1 % 4] > 30) (|break|continue|); o[i]++; }",
    "for (int k = 0; k < m; k++) grid[i * (|m|p|16|) + k] (|=|+=|) $i + k;", "for (int k = 0; k < m; k++) *out++ = k;",
    "{ double @T = 0; for (int k = 0; k < (|m|key[i]|); k++) (||if ($c) |)@T += d[k] * $r; e[i] = @T; }",
    "for (int k = 0; k < m; k++) (||if ($c) |)e[i] += d[k] * a[i];",
    "(|put|add_to|)(&(|o[i]|@I1|bins[key[i]]|), $i);", "o[i] = counted($i);", "order_pair(o + 2 * i, o + 2 * i + 1);",
    "cell[i] = make($i);", "cell[i].(|x|y|count|high|pair[i & 1]|) = $i;",
    "{ Cell @T = cell[i]; @T.count += $i; @T.low++; cell[i] = @T; }",
    "{ int *@T = (|o + i|$c ? o + i : grid + i|); *@T += $i; }",
    "{ (|signed char|unsigned short|unsigned|long|) @T = $i; @T (|/=|>>=|%=|*=|-=|) 3; if ($c) @T++; o[i] = @T; }",
    "{ float @T = $r; if ($c) @T (|=|*=|) $r; else @T += 1; e[i] = @T; }",
    "{ int *@T = malloc(8); @T[0] = $i; @T[1] = 2; o[i] = @T[u[i] & 1]; free(@T); }",
    "o[i + (|m|p|n|)] = o[i] + 1;", "o[i * p] += $i;", "o[i] = ({ int @T = $i; @T * 2; });",
]
# Those that look like the others, but tie iterations together.
HOSTILE = [
    "o[i + 1] = o[i] / 2 + $i;", "o[i] = o[i + (|1|3|)] + 1;", "o[(|key[i]|i / 2|(unsigned char)i|i & 63|)] = $i;",
    "o[i] = @I1; @I1 = $i;", "if ($c) @I1 = $i; o[i] = @I1;", "@I1 += $i; o[i] = @I1;", "@I1 = $i - @I1;",
    "@U1 = @U1 * 3 + $i;", "@U1 += $i; @U1 ^= 5;", "@U1 += @U1 / 8 + 1;", "@I1 += $i * 0.3;", "o[i] = @I1++ + $i;",
    "if ($c) *out++ = $i;", "if (a[i] > @I1) { @I1 = a[i]; (|@I2++|o[i] = 1|@I2 = counted(i)|); }",
    "if (a[i] > @I1) { @I2 = @I1; @I1 = a[i]; }", "if (a[i] > a[@I1 & 1]) @I1 = i;",
    "if (a[i] > @I1) @I1 = a[i] - 1;", "if (a[i] > @I1) @I1 = a[i]; else @I2 = i;",
    "{ int @T = a[i]; if (@T > @I1) { @T = @T / 2; @I1 = @T; } }", "if (a[i] > @I1) { @I1 = a[i]; @I1 = 0; }",
    "if (a[i] + @I2 > @I1) { @I1 = a[i] + @I2; @I2 = key[i]; }",
    "o[i] = bins[key[i]]++;", "bins[key[i]] += bins[u[i] & 15] & 3;", "bins[key[i]]++; bins[3] ^= 1;",
    "if (bins[key[i]] < 3) bins[key[i]]++;", "if ($c) @W[1] = $i; @W[0] = 1; o[i] = @W[0] + @W[1];",
    "for (int k = 0; k < key[i]; k++) @W[k] = $i; o[i] = @W[5];", "@W[key[i]] = $i; o[i] = @W[u[i] & 15];",
    "o[i] = remember($i);", "limit = key[i];", "table[key[i]] = $i;", "if ($i == 17) break;", "o[i] = calls;",
    "errno = 0; e[i] = log($r); o[i] = errno;", "if ($c) m = key[i];", "if (key[i] == 2 && i + 1 < n) o[i + 1] = 0;",
]
