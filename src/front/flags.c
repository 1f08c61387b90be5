#include "front/flags.h"

#include <string.h>

/* These take the next word as their value, unless it is attached. */
static const char with_value[] =
    "-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot --sysroot -target -x -o -MF -MT -MQ "
    "-L -l -u -z -T -e -B -Xlinker -Xassembler --param";

/* These mean the same to libclang as to the real compiler. */
static const char shared[] =
    "-D* -U* -I* -include* -imacros* -isystem* -iquote* -idirafter* -isysroot* --sysroot* -target --target=* "
    "-std=* --std=* -ansi -O* -pthread -trigraphs -m64 -march=* -mcpu=* -ffast-math -fno-fast-math "
    "-fmath-errno -fno-math-errno -ffinite-math-only -fno-finite-math-only -fsigned-char -funsigned-char "
    "-fno-signed-char -fno-unsigned-char -fshort-enums -fno-short-enums -fshort-wchar -fms-extensions "
    "-fgnu89-inline -fno-gnu89-inline -fvisibility=* -fPIC -fpic -fPIE -fpie -fno-PIC -fno-pic -fno-PIE "
    "-fno-pie -fno-builtin* -fbuiltin -fno-inline -fasm -fno-asm -fdollars-in-identifiers "
    "-ffile-prefix-map=* -fmacro-prefix-map=* -fwrapv -fno-wrapv";

/* What follows -m or -mno- in the flags that choose instructions, which libclang shares too. */
static const char instruction_sets[] =
    "mmx sse sse2 sse3 ssse3 sse4 sse4.1 sse4.2 sse4a avx avx2 avx512* avxvnni fma fma4 f16c bmi bmi2 popcnt "
    "lzcnt aes vaes pclmul vpclmulqdq sha gfni cx16 crc32 movbe adx rdrnd rdseed xsave* xop prfchw";

/* These only direct messages, output and linking. */
static const char about_output[] =
    "-c -S -E -P -C -CC -H -v -o* -M* -g* -W* -w -d* -pedantic* --pedantic* -pipe -save-temps* -L* -l* -u -z "
    "-T -e -s -r -Xlinker -Xassembler -shared* -static* -pie -no-pie -rdynamic -nostartfiles -fuse-* "
    "-fdump-* -fopt-info* -fdiagnostics-* -fno-diagnostics-* -fcolor-diagnostics -fno-color-diagnostics "
    "-fmessage-length=* -fmax-errors=* -ferror-limit=* -fstack-usage -ftime-* -fsyntax-only -Rpass* "
    "-Qunused-arguments -fanalyzer";

/* These change the code that is made, but not what the source means. */
static const char harmless[] =
    "-x* -B* --param* -p -pg -mtune=* -mfpmath=sse -mprefer-vector-width=* -mcmodel=small -mcmodel=medium "
    "-mcmodel=large -mno-omit-leaf-frame-pointer -momit-leaf-frame-pointer -mbranch-protection=* "
    "-mno-red-zone -mstackrealign -mvzeroupper -mno-vzeroupper -mtls-dialect=* -mshstk "
    "-moutline-atomics -mno-outline-atomics -fexcess-precision=standard -fexcess-precision=fast "
    "-finput-charset=UTF-8 -finput-charset=utf-8 -fno-profile-* -fno-openacc -fno-sanitize* -fsanitize-*";

/* Likewise, after -f or -fno-. */
static const char harmless_features[] =
    "aggressive-loop-optimizations align-* associative-math asynchronous-unwind-tables builtin caller-saves "
    "cf-protection* code-hoisting common conserve-stack cse-* cx-* data-sections dce debug-* "
    "delete-null-pointer-checks dse eliminate-unused-* exceptions expensive-optimizations fat-lto-objects "
    "fp-contract=* function-sections gcse* graphite* guess-branch-probability hosted ident if-conversion* "
    "inline* ipa-* ira-* ivopts jump-tables keep-* lto* loop-* merge-* modulo-sched* move-loop-* "
    "omit-frame-pointer openmp openmp=* openmp-simd optimize-* partial-inlining peel-loops peephole* "
    "permissive plt predictive-commoning prefetch-loop-arrays random-seed=* reciprocal-math record-* "
    "rename-registers reorder-* rounding-math sched* semantic-interposition show-* signaling-nans "
    "signed-zeros slp-vectorize split-loops split-paths stack-check* stack-clash-protection stack-protector* "
    "strength-reduce strict-aliasing strict-flex-arrays* strict-overflow tls-model=* toplevel-reorder tracer "
    "trapping-math trapv tree-* trivial-auto-var-init=* unit-at-a-time unroll-* unsafe-math-optimizations "
    "unswitch-loops unwind-tables var-tracking* vect-cost-model* vectorize verbose-asm visibility-* web "
    "whole-program wrapv-pointer zero-call-used-regs=* zero-initialized-in-bss";

bool word_is_among(const char *word, const char *patterns)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        bool is_prefix = patterns[length - 1] == '*';

        if (strncmp(word, patterns, length - is_prefix) == 0 && (is_prefix || !word[length]))
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

GHashTable *string_table(void)
{
    return arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

/* Whether `flag` is `prefix`, perhaps "no-", and one of `names`. */
static bool is_switch(const char *flag, const char *prefix, const char *names)
{
    if (!g_str_has_prefix(flag, prefix))
        return false;
    flag += strlen(prefix);
    return word_is_among(g_str_has_prefix(flag, "no-") ? flag + 3 : flag, names);
}

static bool is_harmless(const char *flag, const char *value)
{
    if (g_str_has_prefix(flag, "-x"))
        return word_is_among(value ? value : flag + 2, "c none");
    if (g_str_has_prefix(flag, "-fsanitize="))
        return !strstr(flag, "fuzzer") && !strstr(flag, "dataflow");
    return word_is_among(flag, harmless) || is_switch(flag, "-f", harmless_features);
}

/* The last of the flags that match `on` or `off` decides. */
static bool is_on(const GPtrArray *words, const char *on, const char *off, bool otherwise)
{
    each (const char, word, words)
        otherwise = word_is_among(word, on) || (otherwise && !word_is_among(word, off));
    return otherwise;
}

static void read_dialect(Flags *flags)
{
    const GPtrArray *words = flags->for_preprocessor;
    Dialect *dialect = &flags->dialect;
    const char *level = "-O0";

    each (const char, word, words)
        if (g_str_has_prefix(word, "-O"))
            level = word;
    bool is_fast = strcmp(level, "-Ofast") == 0;
    bool assumes_types = !word_is_among(level, flags->compiler.is_gcc ? "-O0 -O -O1 -Og" : "-O0");

    dialect->optimizes = !word_is_among(level, "-O0 -Og -Os -Oz");
    dialect->strict_aliasing =
        strcmp(level, "-O0") != 0 && is_on(words, "-fstrict-aliasing", "-fno-strict-aliasing", assumes_types);
    dialect->signed_wraps = is_on(words, "-fwrapv", "-fno-wrapv", false) ||
                            is_on(words, "-fno-strict-overflow", "-fstrict-overflow", false) ||
                            is_on(words, "-ftrapv", "-fno-trapv", false);
    dialect->math_sets_errno =
        is_on(words, "-fmath-errno -fno-fast-math", "-fno-math-errno -ffast-math", !is_fast);
    dialect->may_reorder_sums =
        is_on(words, "-ffast-math -fassociative-math -funsafe-math-optimizations",
              "-fno-fast-math -fno-associative-math -fno-unsafe-math-optimizations", is_fast);
    dialect->may_contract =
        is_on(words, "-ffp-contract=fast -ffp-contract=on -ffast-math", "-ffp-contract=off", true);
    dialect->has_openmp = is_on(words, "-fopenmp -fopenmp=*", "-fno-openmp", false);
    dialect->is_c89 = is_on(words,
                            "-ansi -std=c89 -std=c90 -std=gnu89 -std=gnu90 -std=iso9899:1990 "
                            "-std=iso9899:199409 --std=c89 --std=c90 --std=gnu89 --std=gnu90",
                            "-std=* --std=*", false);

    flags->has_standard = is_on(words, "-ansi -std=* --std=*", "", false);
    flags->has_openmp_simd = is_on(words, "-fopenmp-simd", "-fno-openmp-simd", false);
    flags->has_gnu_inline = is_on(words, "-fgnu89-inline", "-fno-gnu89-inline", dialect->is_c89);
    flags->has_no_builtins = is_on(words, "-fno-builtin", "-fbuiltin", false);
    flags->is_interposable = is_on(words, "-fPIC -fpic", "-fno-PIC -fno-pic -fPIE -fpie", false) &&
                             is_on(words, "-fsemantic-interposition", "-fno-semantic-interposition", true);
}

/* The flags, with each -Wp,A,B spelled out. There, unlike elsewhere, -MD takes a file name. */
static GPtrArray *unwrap(char **flags)
{
    GPtrArray *words = arena_list();

    for (; flags && *flags; flags++) {
        if (!g_str_has_prefix(*flags, "-Wp,")) {
            g_ptr_array_add(words, *flags);
            continue;
        }
        for (char **part = arena_adopt(g_strsplit(*flags + 4, ",", -1), (GDestroyNotify)g_strfreev); *part;
             part++)
            g_ptr_array_add(words, word_is_among(*part, "-MD -MMD") ? "-MF" : *part);
    }
    return words;
}

static void add_flag(GPtrArray *list, char *flag, char *value)
{
    g_ptr_array_add(list, flag);
    if (value)
        g_ptr_array_add(list, value);
}

static bool take_flag(Flags *flags, char *flag, char *value)
{
    if (word_is_among(flag, about_output))
        return true;
    if (word_is_among(flag, shared) || is_switch(flag, "-m", instruction_sets))
        add_flag(flags->for_libclang, flag, value);
    else if (!is_harmless(flag, value))
        return false;
    add_flag(flags->for_preprocessor, flag, value);

    if (g_str_has_prefix(flag, "-D")) {
        const char *definition = value ? value : flag + 2;
        g_hash_table_add(flags->defined, arena_printf("%.*s", (int)strcspn(definition, "=("), definition));
    }
    if (g_str_has_prefix(flag, "-fno-builtin-"))
        g_hash_table_add(flags->not_builtin, flag + strlen("-fno-builtin-"));
    return true;
}

const Flags *flags_read(const FrontRequest *request, GError **error)
{
    Flags *flags = arena_new(Flags);
    GPtrArray *words = arena_list();

    *flags = (Flags){.for_libclang = arena_list(),
                     .for_preprocessor = arena_list(),
                     .defined = string_table(),
                     .not_builtin = string_table(),
                     .dialect.is_whole_program = request->is_whole_program};

    /* The compiler's command may end in flags, as in "gcc -std=gnu99". */
    char **leading = request->compiler;
    while (*leading && **leading != '-')
        leading++;
    g_ptr_array_extend(words, unwrap(leading), NULL, NULL);
    g_ptr_array_extend(words, unwrap(request->flags), NULL, NULL);

    for (guint index = 0; index < words->len; index++) {
        char *flag = words->pdata[index];
        bool needs_value = word_is_among(flag, with_value);

        if (needs_value && index + 1 == words->len) {
            g_set_error(error, FRONT_ERROR, 0, "%s: the flag %s needs a value", request->path, flag);
            return NULL;
        }
        if (!take_flag(flags, flag, needs_value ? words->pdata[++index] : NULL)) {
            g_set_error(error, FRONT_ERROR, 0, "%s: heddle does not model the flag %s", request->path, flag);
            return NULL;
        }
    }
    if (!compiler_identify(request->compiler, &flags->compiler, error)) {
        g_prefix_error(error, "%s: ", request->path);
        return NULL;
    }
    read_dialect(flags);
    if (flags->dialect.has_openmp)
        g_ptr_array_insert(flags->for_libclang, 0,
                           flags->compiler.is_gcc ? "-D_OPENMP=201511" : "-D_OPENMP=202011");
    return flags;
}

char *path_as_operand(const char *path)
{
    return arena_printf("%s%s", *path == '-' || *path == '@' ? "./" : "", path);
}
