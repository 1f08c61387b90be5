#include "tile/machine.h"

#include <stdlib.h>
#include <string.h>

#define refuse(error, ...) (g_set_error((error), G_FILE_ERROR, G_FILE_ERROR_INVAL, __VA_ARGS__), false)
#define NUMBER(member, low, high) {#member, offsetof(Mesh, member), low, high, NULL}
#define HARDWARE(member, low, high) {#member, offsetof(Mesh, hardware.member), low, high, NULL}

enum { SLOWEST = 10000, LARGEST_CACHE = 1 << 26, MOST_WAYS = 64 };

typedef struct {
    const char *name;
    size_t offset;
    long low, high;
    const char *words; /* the names of the values from 0, if it is no number */
} Entry;

static const Entry entries[] = {
    NUMBER(tiles, 1, TILES_MOST),
    NUMBER(columns, 0, TILES_MOST),
    HARDWARE(issue_width, 1, 16),
    HARDWARE(branch_penalty, 0, SLOWEST),
    NUMBER(integer_latency, 1, SLOWEST),
    NUMBER(multiply_latency, 1, SLOWEST),
    NUMBER(divide_latency, 1, SLOWEST),
    NUMBER(float_add_latency, 1, SLOWEST),
    NUMBER(float_multiply_latency, 1, SLOWEST),
    NUMBER(float_divide_latency, 1, SLOWEST),
    NUMBER(root_latency, 1, SLOWEST),
    NUMBER(call_latency, 1, SLOWEST),
    HARDWARE(send_occupancy, 0, SLOWEST),
    HARDWARE(send_latency, 0, SLOWEST),
    HARDWARE(hop_latency, 0, SLOWEST),
    HARDWARE(receive_latency, 0, SLOWEST),
    HARDWARE(receive_occupancy, 0, SLOWEST),
    HARDWARE(queue_length, 1, 4096),
    {"memory", offsetof(Mesh, hardware.memory), .words = "banked, coherent"},
    HARDWARE(banks, 0, TILES_MOST),
    HARDWARE(remote_latency, 0, SLOWEST),
    HARDWARE(cache_size, 8, LARGEST_CACHE),
    HARDWARE(cache_ways, 1, MOST_WAYS),
    HARDWARE(cache_line, 8, 4096),
    HARDWARE(cache_latency, 1, SLOWEST),
    HARDWARE(shared_size, 0, LARGEST_CACHE),
    HARDWARE(shared_ways, 1, MOST_WAYS),
    HARDWARE(shared_latency, 0, SLOWEST),
    HARDWARE(memory_latency, 0, SLOWEST),
    {"distribution", offsetof(Mesh, distribution), .words = "interleaved, cyclic, block"},
    {"privatize", offsetof(Mesh, privatize), .words = "off, on"},
};

/* A file starts from `raw`, which sets every entry. */
static const struct {
    const char *name, *text;
} presets[] = {
    {"raw", "tiles=16\n columns=0\n issue_width=1\n branch_penalty=3\n"
            "integer_latency=1\n multiply_latency=2\n divide_latency=36\n float_add_latency=4\n"
            "float_multiply_latency=4\n float_divide_latency=10\n root_latency=15\n call_latency=200\n"
            "send_occupancy=0\n send_latency=0\n hop_latency=1\n receive_latency=2\n receive_occupancy=0\n"
            "queue_length=32\n memory=banked\n banks=0\n remote_latency=4\n"
            "cache_size=32K\n cache_ways=2\n cache_line=32\n cache_latency=3\n"
            "shared_size=0\n shared_ways=4\n shared_latency=0\n memory_latency=54\n"
            "distribution=interleaved\n privatize=on\n"},
    {"cmp-queues", "tiles=2\n issue_width=3\n branch_penalty=14\n"
                   "send_occupancy=1\n hop_latency=1\n receive_latency=0\n receive_occupancy=1\n"
                   "queue_length=512\n memory=coherent\n remote_latency=0\n"
                   "cache_size=64K\n cache_ways=4\n cache_line=64\n cache_latency=1\n"
                   "shared_size=2M\n shared_latency=12\n memory_latency=300\n"},
    {"cmp",
     "base=cmp-queues\n"
     "send_occupancy=6\n send_latency=24\n hop_latency=0\n receive_latency=24\n receive_occupancy=6\n"},
};

static const char *find_preset(const char *name)
{
    for (size_t index = 0; index < G_N_ELEMENTS(presets); index++)
        if (g_str_equal(presets[index].name, name))
            return presets[index].text;
    return NULL;
}

static bool parse_word(const Entry *entry, const char *text, long *value, GError **error)
{
    g_auto(GStrv) words = g_strsplit(entry->words, ", ", -1);

    for (long index = 0; words[index]; index++)
        if (g_ascii_strcasecmp(words[index], text) == 0) {
            *value = index;
            return true;
        }
    return refuse(error, "%s must be one of %s, not `%s`", entry->name, entry->words, text);
}

static bool parse_number(const Entry *entry, const char *text, long *value, GError **error)
{
    char *end = NULL;
    long number = g_ascii_isdigit(*text) ? g_ascii_strtoll(text, &end, 10) : -1;
    bool is_size = g_str_has_suffix(entry->name, "_size");

    if (is_size && end && *end && strchr("KkMm", *end) && number <= entry->high)
        number <<= g_ascii_toupper(*end++) == 'K' ? 10 : 20;
    if (!end || *end || number < entry->low || number > entry->high)
        return refuse(error, "%s must be a whole number from %ld to %ld%s, not `%s`", entry->name, entry->low,
                      entry->high, is_size ? " (bytes, or with K or M)" : "", text);
    *value = number;
    return true;
}

bool mesh_set(Mesh *mesh, const char *key, const char *value, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(key, -1), "-", '_');

    for (const Entry *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++)
        if (g_str_equal(entry->name, name))
            return (entry->words ? parse_word : parse_number)(entry, value,
                                                              (long *)((char *)mesh + entry->offset), error);
    return refuse(error, "a machine has no entry `%s` (--print-machine lists them)", key);
}

static bool parse_text(Mesh *mesh, const char *text, const char *path, GError **error);

/* `seen` holds the keys of earlier lines. */
static bool parse_line(Mesh *mesh, char *line, GHashTable *seen, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    if (!*g_strstrip(line))
        return true;

    char *value = strchr(line, '=');
    if (!value)
        return refuse(error, "expected `key = value`, not `%s`", line);
    *value++ = '\0';
    g_strstrip(value);
    if (!g_hash_table_add(seen, g_strdelimit(g_ascii_strdown(g_strchomp(line), -1), "-", '_')))
        return refuse(error, "%s is given twice", line);
    if (g_ascii_strcasecmp(line, "base") != 0)
        return mesh_set(mesh, line, value, error);
    if (g_hash_table_size(seen) > 1)
        return refuse(error, "base must come before the other entries");
    if (!find_preset(value))
        return refuse(error, "base must be raw, cmp-queues or cmp, not `%s`", value);
    return parse_text(mesh, find_preset(value), value, error);
}

static bool parse_text(Mesh *mesh, const char *text, const char *path, GError **error)
{
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text, 0, 0);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int line = 0, fitting = 0; /* the last line after which the entries fitted each other */

    while (lines[line] && parse_line(mesh, lines[line], seen, error)) {
        line++;
        fitting = mesh_check(mesh, NULL) ? line : fitting;
    }
    if (!lines[line] && g_hash_table_size(seen) == 0)
        return refuse(error, "%s:1: the file has no entries", path);
    if (!lines[line] && mesh_check(mesh, error))
        return true;
    g_prefix_error(error, "%s:%d: ", path, (lines[line] ? line : fitting) + 1);
    return false;
}

static bool read_file(Mesh *mesh, const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    size_t length = 0;

    if (!g_file_get_contents(path, &bytes, &length, NULL))
        return refuse(error, "%s: neither a preset (raw, cmp-queues, cmp) nor a readable file", path);
    if (memchr(bytes, '\0', length))
        return refuse(error, "%s:1: the file has NUL bytes; save it as UTF-8", path);

    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
    return parse_text(mesh, text + (g_str_has_prefix(text, "\ufeff") ? strlen("\ufeff") : 0), path, error);
}

bool mesh_read(Mesh *mesh, const char *name, GError **error)
{
    *mesh = (Mesh){0};
    parse_text(mesh, presets[0].text, presets[0].name, NULL);
    return find_preset(name) ? parse_text(mesh, find_preset(name), name, error)
                             : read_file(mesh, name, error);
}

static bool is_power_of_two(long number)
{
    return number > 0 && !(number & (number - 1));
}

static bool check_cache(const char *name, long size, long ways, long line, GError **error)
{
    return (ways && size % (ways * line) == 0 && is_power_of_two(size / (ways * line))) ||
           refuse(error, "%s_size must be %s_ways times cache_line times a power of two", name, name);
}

bool mesh_check(const Mesh *mesh, GError **error)
{
    const TileHardware *hardware = &mesh->hardware;

    if (!is_power_of_two(hardware->cache_line))
        return refuse(error, "cache_line must be a power of two");
    return check_cache("cache", hardware->cache_size, hardware->cache_ways, hardware->cache_line, error) &&
           (!hardware->shared_size ||
            check_cache("shared", hardware->shared_size, hardware->shared_ways, hardware->cache_line, error));
}

char *mesh_to_text(const Mesh *mesh)
{
    GString *text = g_string_new(NULL);

    for (const Entry *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++) {
        long value = *(const long *)((const char *)mesh + entry->offset);
        g_auto(GStrv) words = entry->words ? g_strsplit(entry->words, ", ", -1) : NULL;

        if (words)
            g_string_append_printf(text, "%s = %s\n", entry->name, words[value]);
        else
            g_string_append_printf(text, "%s = %ld\n", entry->name, value);
    }
    return g_string_free(text, false);
}

int mesh_columns(const Mesh *mesh)
{
    int side = (int)ceil(sqrt((double)mesh->tiles));

    if (mesh->columns)
        return (int)MIN(mesh->columns, mesh->tiles);
    for (int columns = side; columns * columns <= 2 * mesh->tiles; columns++)
        if (mesh->tiles % columns == 0)
            return columns;
    return side;
}

int mesh_banks(const Mesh *mesh)
{
    return (int)(mesh->hardware.banks ? MIN(mesh->hardware.banks, mesh->tiles) : mesh->tiles);
}

int mesh_hops(const Mesh *mesh, int from, int to)
{
    int columns = mesh_columns(mesh);

    return abs(from % columns - to % columns) + abs(from / columns - to / columns);
}

double mesh_mean_hops(const Mesh *mesh)
{
    double columns = mesh_columns(mesh), rows = ceil((double)mesh->tiles / columns);

    return MAX(1, (columns + rows) / 3);
}

double mesh_transfer(const Mesh *mesh, double hops)
{
    const TileHardware *hardware = &mesh->hardware;

    return hops * (double)hardware->hop_latency +
           (double)(hardware->send_occupancy + hardware->send_latency + hardware->receive_latency +
                    hardware->receive_occupancy);
}
