/* The tuning definition file:
 *
 *     option tile-inner 0.25 0.5 2    # these values in place of the usual ones; none leaves the option out
 *     depend tile-inner tile-outer    # such lines replace the usual dependences
 */
#include "search/windows/options.h"

#include "driver/failure.h"
#include "ir/arena.h"
#include "search/windows/window.h"

#include <string.h>

enum { MOST_VALUES = 64, LARGEST_FILE = 1 << 20 };

typedef struct {
    Definition *definition;
    bool *depends;
    bool has_dependences;
    const char *place;
    GError **error;
} Reader;

static char **split(const char *text)
{
    char *trimmed = g_strstrip(arena_printf("%s", text));

    return arena_adopt(g_regex_split_simple("\\s+", trimmed, G_REGEX_RAW, 0), (GDestroyNotify)g_strfreev);
}

static int number_of(const char *name)
{
    for (int index = 0; index < options_count; index++)
        if (g_str_equal(options_all[index].name, name))
            return index;
    return -1;
}

char **definition_values(const Definition *definition, const char *name)
{
    return definition->values[number_of(name)];
}

static bool check_name(const Reader *reader, const char *name)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (int index = 0; index < options_count; index++)
        g_string_append_printf(names, "%s%s", index ? ", " : "", options_all[index].name);
    return number_of(name) >= 0 || failure(reader->error, "%s: there is no option `%s`; there are %s",
                                           reader->place, name, names->str);
}

bool definition_set(Definition *definition, const char *name, char **values, const char *place,
                    GError **error)
{
    const Option *option = &options_all[number_of(name)];

    if (g_strv_length(values) > MOST_VALUES)
        return failure(error, "%s: an option has at most %d values", place, MOST_VALUES);
    for (char **value = values; *value; value++)
        if (!g_regex_match_simple(arena_printf("^(%s)$", option->pattern), *value, G_REGEX_RAW, 0))
            return failure(error, "%s: `%s` is no value of %s, whose values are like `%s`", place, *value,
                           name, *option->values ? option->values : "clang-19");
    definition->values[number_of(name)] = values;
    return true;
}

static bool read_dependence(Reader *reader, char **names)
{
    for (char **name = names; *name; name++) {
        if (!check_name(reader, *name))
            return false;
        if (!options_all[number_of(*name)].step)
            return failure(reader->error, "%s: %s is tuned for the whole program, and by itself",
                           reader->place, *name);
        reader->depends[number_of(names[0]) * options_count + number_of(*name)] = true;
    }
    return reader->has_dependences = true;
}

static bool read_line(Reader *reader, char *line)
{
    line[strcspn(line, "#")] = '\0';

    char **words = split(line);
    if (!words[0])
        return true;
    if (g_str_equal(words[0], "option") && words[1])
        return check_name(reader, words[1]) &&
               definition_set(reader->definition, words[1], words + 2, reader->place, reader->error);
    if (g_str_equal(words[0], "depend"))
        return read_dependence(reader, words + 1);
    return failure(reader->error, "%s: expected `option NAME VALUE...` or `depend NAME NAME...`",
                   reader->place);
}

static bool read_file(Reader *reader, const char *path)
{
    g_autofree char *text = NULL;
    size_t length = 0;

    if (!g_file_get_contents(path, &text, &length, reader->error))
        return false;
    if (strlen(text) != length || length > LARGEST_FILE)
        return failure(reader->error, "%s:1: this is no short text file; save it as UTF-8", path);

    g_auto(GStrv) lines = g_regex_split_simple(
        "\r\n|\r|\n", text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0), G_REGEX_RAW, 0);
    for (int index = 0; lines[index]; index++) {
        reader->place = arena_printf("%s:%d", path, index + 1);
        if (!read_line(reader, lines[index]))
            return false;
    }
    return true;
}

Definition *definition_read(const char *path, GError **error)
{
    Definition *definition = arena_copy(&((Definition){arena_allocate(options_count * sizeof(char **)),
                                                       arena_allocate(options_count * sizeof(int))}));
    Reader reader = {definition, arena_allocate((size_t)options_count * options_count), .error = error};

    for (int index = 0; index < options_count; index++)
        definition->values[index] = split(options_all[index].values);
    if (path && !read_file(&reader, path))
        return NULL;
    if (!reader.has_dependences)
        read_dependence(&reader, split(options_dependences));
    windows_group(options_count, reader.depends, definition->groups);
    return definition;
}
