#include "driver/arguments.h"

#include "driver/response.h"
#include "driver/settings.h"
#include "ir/arena.h"

#include <string.h>

typedef struct {
    Role role;
    bool takes_operand;
    const char *patterns;
} OptionKind;

/* The first match counts. Any other word with one leading dash is a flag. */
static const OptionKind option_kinds[] = {
    {ROLE_STAGE, false, "-c -S"},
    {ROLE_OUTPUT, true, "-o"},
    {ROLE_LANGUAGE, true, "-x"},
    {ROLE_QUERY, false,
     "-E -M -MM -### -fsyntax-only -print-* -dumpversion -dumpfullversion -dumpmachine -dumpspecs -help "
     "-emit-* -cc1* -objc* -object* -fdriver-only @*"},
    {ROLE_REPORT, true,
     "-MF -MT -MQ -MJ -aux-info -serialize-diagnostics --serialize-diagnostics -gen-cdb-fragment-path"},
    {ROLE_REPORT, false,
     "-MD -MMD -MP -MG -MV -MF* -MT* -MQ* -MJ* -save-temps* --save-temps* -v -H -Q -time* -fdump-* "
     "-fopt-info* -ftime-* -fdiagnostics-format=* -Wp,-MD,* -Wp,-MMD,*"},
    {ROLE_LINK, true, "-l -L -T -u -z -e -Xlinker -rpath -Tbss -Tdata -Ttext"},
    {ROLE_LINK, false,
     "-l* -L* -T* -Wl,* -shared* --shared -static* --static -rdynamic -r -s -pie -no-pie -symbolic "
     "-nostartfiles -fuse-ld=* --ld-path=* -rtlib=* --rtlib=* -unwindlib=* --unwindlib=*"},
    {ROLE_FLAG, true,
     "-I -D -U -A -B -F -G -include -imacros -idirafter -iprefix -iwithprefix -iwithprefixbefore -isystem "
     "-iquote -isysroot -imultilib -imultiarch -iwithsysroot -isystem-after -cxx-isystem -iframework "
     "-include-pch -ivfsoverlay -Xpreprocessor -Xassembler -Xclang -Xanalyzer -Xopenmp-target -mllvm -target "
     "-arch -specs -wrapper -resource-dir -dumpbase -dumpbase-ext -dumpdir -mthread-model "
     "-fdebug-compilation-dir --param --sysroot --specs --std"},
    {ROLE_FLAG, false,
     "--param=* --sysroot=* --specs=* --std=* --target=* --gcc-toolchain=* --gcc-install-dir=* --pedantic* "
     "--coverage --pipe --no-warnings --start-no-unused-arguments --end-no-unused-arguments"},
    {ROLE_QUERY, false, "--* -working-directory*"},
    {ROLE_OUTPUT, false, "-o*"},
    {ROLE_LANGUAGE, false, "-x*"},
};

static const char other_source_suffixes[] =
    "i ii h hh hp hxx hpp HPP h++ H tcc cc cp cxx cpp CPP c++ C cppm m mi mm M mii s S sx cu cl ll bc "
    "f for ftn F FOR FTN fpp FPP f90 f95 f03 f08 F90 F95 F03 F08 go d ads adb";

static bool word_matches(const char *word, const char *patterns)
{
    for (const char *pattern = patterns; *pattern; pattern += strspn(pattern, " ")) {
        size_t length = strcspn(pattern, " ");
        size_t fixed = length - (pattern[length - 1] == '*');

        if (strncmp(word, pattern, fixed) == 0 && (fixed < length || !word[fixed]))
            return true;
        pattern += length;
    }
    return false;
}

bool argument_matches(const Argument *argument, const char *patterns)
{
    return word_matches(argument->word, patterns);
}

const char *argument_value(const Argument *argument)
{
    return argument->operand ? argument->operand : argument->word + 2;
}

static Role input_role(const char *path, const char *language)
{
    const char *dot = strrchr(path, '.');

    if (language)
        return strcmp(language, "c") == 0 ? ROLE_C_SOURCE : ROLE_OTHER_SOURCE;
    if (dot && strcmp(dot, ".c") == 0)
        return ROLE_C_SOURCE;
    return dot && word_matches(dot + 1, other_source_suffixes) ? ROLE_OTHER_SOURCE : ROLE_OBJECT;
}

/* Whether a request for a dependency file is handed to the preprocessor in a form that cannot be
 * taken out of the command alone. */
static bool hides_dependency_option(const Argument *argument)
{
    const char *word = argument->word;

    if (argument->operand)
        return word_matches(word, "-Xpreprocessor -Xclang") &&
               word_matches(argument->operand, "-M* -dependency-file");
    if (word_matches(word, "-Wp,-MD,* -Wp,-MMD,*"))
        return strchr(word + strlen("-Wp,-M"), ',') != strrchr(word, ',');
    return word_matches(word, "-Wp,*") && strstr(word, ",-M");
}

static Argument read_argument(char *const *words, const char *language)
{
    Argument argument = {.role = ROLE_FLAG, .word = words[0]};

    if (!word_matches(argument.word, "-* @*") || word_matches(argument.word, "-"))
        return (Argument){input_role(argument.word, language), argument.word, .language = language};
    for (size_t index = 0; index < G_N_ELEMENTS(option_kinds); index++) {
        const OptionKind *kind = &option_kinds[index];

        if (word_matches(argument.word, kind->patterns)) {
            argument.operand = kind->takes_operand ? words[1] : NULL;
            argument.role = kind->takes_operand && !words[1] ? ROLE_QUERY : kind->role;
            break;
        }
    }
    if (hides_dependency_option(&argument))
        argument.role = ROLE_QUERY;
    return argument;
}

Arguments *arguments_parse(char *const *words, const char *folder)
{
    Arguments *arguments = g_new0(Arguments, 1);
    const char *language = NULL;

    arguments->words = response_expand(words, folder);
    arguments->list = g_ptr_array_new_with_free_func(g_free);
    for (char **word = arguments->words; *word;) {
        Argument argument = read_argument(word, language);

        if (argument.role == ROLE_LANGUAGE)
            language = strcmp(argument_value(&argument), "none") == 0 ? NULL : argument_value(&argument);
        arguments->roles |= argument.role;
        g_ptr_array_add(arguments->list, g_memdup2(&argument, sizeof argument));
        word += argument.operand ? 2 : 1;
    }
    return arguments;
}

void arguments_free(Arguments *arguments)
{
    g_strfreev(arguments->words);
    g_ptr_array_unref(arguments->list);
    g_free(arguments);
}

const Argument *arguments_find(const Arguments *arguments, const char *patterns)
{
    const Argument *last = NULL;

    each (const Argument, argument, arguments->list)
        if (argument_matches(argument, patterns))
            last = argument;
    return last;
}

void argument_append(GStrvBuilder *words, const Argument *argument)
{
    g_strv_builder_add_many(words, argument->word, argument->operand, NULL);
}

void arguments_append(GStrvBuilder *words, const Arguments *arguments, Role roles)
{
    each (const Argument, argument, arguments->list)
        if (argument->role & roles)
            argument_append(words, argument);
}

char **arguments_select(const Arguments *arguments, Role roles)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    arguments_append(words, arguments, roles);
    return g_strv_builder_end(words);
}

char **arguments_optimizing_flags(const Arguments *arguments)
{
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();

    if (!arguments_find(arguments, "-O*"))
        g_strv_builder_add(flags, "-O2");
    arguments_append(flags, arguments, ROLE_FLAG);
    return g_strv_builder_end(flags);
}

const char *arguments_output(const Arguments *arguments)
{
    const Argument *output = arguments_find(arguments, "-o*");

    return output && output->role == ROLE_OUTPUT ? argument_value(output) : NULL;
}

bool arguments_use_openmp(const Arguments *arguments)
{
    const Argument *last = arguments_find(arguments, "-fopenmp -fopenmp=* -fno-openmp");

    return last && !argument_matches(last, "-fno-openmp");
}

const char *arguments_forbidding_option(const Arguments *arguments)
{
    /* The runtime needs libc; and counters and profiles describe the program as written, on one thread. */
    const Argument *option = arguments_find(
        arguments, "-ffreestanding -fno-hosted -nostdlib -nodefaultlibs -nolibc -mcmodel=kernel --coverage "
                   "-coverage -p -pg -fprofile-arcs -ftest-coverage -fprofile-generate* -fprofile-use* "
                   "-fprofile-instr-* -fcs-profile-generate* -fbranch-probabilities -finstrument-functions* "
                   "-fsanitize-coverage=*");

    /* These two cannot see into OpenMP's library, and would report faults that are not there. */
    each (const Argument, argument, arguments->list)
        if (argument_matches(argument, "-fsanitize=*") && !settings_is_forced() &&
            (strstr(argument->word, "thread") || strstr(argument->word, "memory")))
            option = argument;
    return option ? option->word : NULL;
}
