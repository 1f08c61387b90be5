/* text.c: the plan file's syntax, in both directions. */
#include "plan/risks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define HEADING "heddle-plan"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    Plan *plan;
    int line;
    gint64 format;      /* 0 before the heading */
    PlanRegion *region; /* the one being read */
    bool is_risky;
    GHashTable *regions; /* "file\nname" to its PlanRegion */
    GError **error;
} Reader;

G_GNUC_PRINTF(2, 3) static bool fail(const Reader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(reader->error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE, "%s:%d: %s", reader->plan->path,
                reader->line, message);
    return false;
}

/* Just past the word that starts here; NULL if it opens a quote and does not close it. */
static const char *skip_word(const char *text)
{
    if (*text != '"') {
        while (*text && !g_ascii_isspace(*text))
            text++;
        return text;
    }
    for (text++; *text != '"'; text++) {
        text += *text == '\\';
        if (!*text)
            return NULL;
    }
    return text + 1;
}

static bool split_words(const Reader *reader, const char *text, GStrvBuilder *words)
{
    for (;;) {
        while (g_ascii_isspace(*text))
            text++;
        if (!*text || *text == '#')
            return true;

        const char *end = skip_word(text);
        if (!end)
            return fail(reader, "a quote is not closed");
        if (*end && !g_ascii_isspace(*end))
            return fail(reader, "expected a space after the closing quote");

        bool is_quoted = *text == '"';
        g_autofree char *spelled =
            is_quoted ? g_strndup(text + 1, end - text - 2) : g_strndup(text, end - text);
        g_autofree char *word = is_quoted ? g_strcompress(spelled) : g_strdup(spelled);
        if (!*word)
            return fail(reader, "a quoted word is empty");
        g_strv_builder_add(words, word);
        text = end;
    }
}

static bool read_heading(Reader *reader, char **words)
{
    if (strcmp(words[0], HEADING) != 0 || g_strv_length(words) != 2)
        return fail(reader, "a plan starts with `" HEADING " %d`", PLAN_FORMAT_VERSION);
    if (!g_ascii_string_to_signed(words[1], 10, PLAN_FORMAT_VERSION, PLAN_RISKY_FORMAT_VERSION,
                                  &reader->format, NULL))
        return fail(reader, "this plan has format %s, and this heddle reads formats up to %d", words[1],
                    PLAN_RISKY_FORMAT_VERSION);
    return true;
}

static bool read_region(Reader *reader, char **words)
{
    if (g_strv_length(words) != 3)
        return fail(reader, "expected `region FILE NAME`; put a file name with spaces in double quotes");

    g_autofree char *key = g_strjoin("\n", words[1], words[2], NULL);
    const PlanRegion *earlier = g_hash_table_lookup(reader->regions, key);
    if (earlier)
        return fail(reader, "region %s is already planned on line %d", words[2], earlier->line);

    reader->region = plan_add_region(reader->plan, words[1], words[2]);
    reader->region->line = reader->line;
    reader->is_risky = false;
    g_hash_table_insert(reader->regions, g_steal_pointer(&key), reader->region);
    return true;
}

/* A loop may have several: those that were rejected stay, so that they are not proposed again. */
static bool read_risky(Reader *reader, char **words)
{
    if (reader->format < PLAN_RISKY_FORMAT_VERSION)
        return fail(reader, "a plan with risky regions starts with `" HEADING " %d`",
                    PLAN_RISKY_FORMAT_VERSION);
    if (g_strv_length(words) != 3)
        return fail(reader, "expected `risky FILE NAME`; put a file name with spaces in double quotes");
    reader->region = plan_add_risky(reader->plan, words[1], words[2]);
    reader->region->line = reader->line;
    reader->is_risky = true;
    return true;
}

static bool read_setting(Reader *reader, char **words)
{
    /* A compiler is only ever a name on the PATH, so that a plan from elsewhere starts no program of its own.
     */
    static const struct {
        const char *name, *pattern, *usage;
    } settings[] = {
        {"compiler", "^(gcc|clang)(-[0-9.]+)?$", "gcc or clang, perhaps with a version as in clang-19"},
        {"threads", "^[1-9][0-9]{0,3}$", "a number from 1 to 9999"},
        {"tolerance", "^(?=[0.]*[1-9])[0-9]*\\.?[0-9]+([eE][-+]?[0-9]+)?$", "a number above 0, such as 1e-9"},
        {"vector-width", "^(128|256|512)$", "128, 256 or 512"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(settings) && g_strv_length(words) == 3; index++) {
        if (strcmp(words[1], settings[index].name) != 0)
            continue;
        if (plan_setting(reader->plan, words[1]))
            return fail(reader, "%s is set twice", words[1]);
        if (!g_regex_match_simple(settings[index].pattern, words[2], G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
            return fail(reader, "%s must be %s", words[1], settings[index].usage);
        plan_set(reader->plan, words[1], words[2]);
        return true;
    }
    return fail(reader, "expected `set NAME VALUE`, for compiler, threads, tolerance or vector-width");
}

static bool read_step(Reader *reader, char **words)
{
    PlanRegion *region = reader->region;
    const char *mistake =
        reader->is_risky || g_str_equal(words[0], "assume") ? plan_check_risky_line(words) : NULL;

    if (!region)
        return fail(reader, "expected `region FILE NAME` before `%s`", words[0]);
    if (mistake)
        return fail(reader, "%s", mistake);
    plan_add_step(region, words);
    ((PlanStep *)region->steps->pdata[region->steps->len - 1])->line = reader->line;
    return true;
}

static bool read_line(Reader *reader, const char *text, size_t length)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (strlen(text) != length)
        return fail(reader, "this is not a text file; save the plan as UTF-8");
    if (reader->line == 1 && g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    if (!split_words(reader, text, builder))
        return false;

    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (!words[0])
        return true;
    if (!reader->format)
        return read_heading(reader, words);
    if (strcmp(words[0], "set") == 0)
        return read_setting(reader, words);
    if (strcmp(words[0], "risky") == 0)
        return read_risky(reader, words);
    return strcmp(words[0], "region") == 0 ? read_region(reader, words) : read_step(reader, words);
}

/* A line ends with LF, CRLF or CR. False at the end of the file. */
static bool next_line(FILE *file, GString *line)
{
    int byte = 0;

    g_string_truncate(line, 0);
    while ((byte = getc(file)) != EOF && byte != '\n' && byte != '\r') {
        g_string_append_c(line, (char)byte);
        if (byte == 0)
            return true;
    }
    if (byte == '\r' && (byte = getc(file)) != '\n' && byte != EOF)
        ungetc(byte, file);
    return byte != EOF || line->len > 0;
}

static bool read_lines(Reader *reader, FILE *file)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (reader->line = 1; !feof(file) && !ferror(file) && next_line(file, line); reader->line++)
        if (!read_line(reader, line->str, line->len))
            return false;
    if (ferror(file))
        return fail(reader, "cannot read the plan: %s", g_strerror(errno));
    reader->line = 1;
    return reader->format ||
           fail(reader, "the plan is empty; it starts with `" HEADING " %d`", PLAN_FORMAT_VERSION);
}

Plan *plan_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "rb");

    if (!file) {
        int cause = errno;
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "%s: cannot read the plan: %s", path,
                    g_strerror(cause));
        return NULL;
    }

    g_autoptr(Plan) plan = plan_new();
    g_autoptr(GHashTable) regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    plan->path = g_strdup(path);
    plan->folder = plan_real_folder(path);

    bool is_read = read_lines(&(Reader){.plan = plan, .regions = regions, .error = error}, file);
    fclose(file);
    return is_read ? g_steal_pointer(&plan) : NULL;
}

static void append_word(GString *text, const char *word)
{
    bool is_plain = *word != '#' && *word != '"';

    for (const char *at = word; *at; at++)
        is_plain &= !g_ascii_isspace(*at);
    if (is_plain) {
        g_string_append(text, word);
        return;
    }
    g_string_append_c(text, '"');
    for (const char *at = word; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(text, '\\');
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(text, "\\%03o", *at);
        else
            g_string_append_c(text, *at);
    }
    g_string_append_c(text, '"');
}

static void append_line(GString *text, const char *start, char *const *words)
{
    g_string_append(text, start);
    for (; *words; words++) {
        append_word(text, *words);
        g_string_append_c(text, words[1] ? ' ' : '\n');
    }
}

static gboolean append_setting(void *name, void *value, void *text)
{
    append_line(text, "set ", (char *[]){name, value, NULL});
    return false;
}

static void append_regions(GString *text, const char *start, const GPtrArray *regions)
{
    for (guint index = 0; index < regions->len; index++) {
        const PlanRegion *region = regions->pdata[index];

        append_line(text, start, (char *[]){region->file, region->name, NULL});
        for (guint place = 0; place < region->steps->len; place++) {
            const PlanStep *step = region->steps->pdata[place];
            append_line(text, place && plan_is_note(step) ? "        " : "    ", step->words);
        }
    }
}

char *plan_to_text(const Plan *plan)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, HEADING " %d\n",
                    plan->risks->len ? PLAN_RISKY_FORMAT_VERSION : PLAN_FORMAT_VERSION);
    g_tree_foreach(plan->settings, append_setting, text);
    append_regions(text, "\nregion ", plan->regions);
    append_regions(text, "\nrisky ", plan->risks);
    return g_string_free(text, false);
}
