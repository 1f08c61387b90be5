#include "driver/project/cache.h"

#include "ir/print_scan.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ENTRY_TYPE "(a(ays)uayay)" /* each input with the checksum of its content, then the Digest */
enum { CHECKSUM_DIGITS = 64 };

struct Cache {
    const char *folder;
    gint64 deadline;
    GHashTable *checksums; /* by path; the files of a project share their headers */
};

Cache *cache_open(const char *folder, const char *spare, gint64 deadline)
{
    bool is_usable = g_mkdir_with_parents(folder, 0700) == 0 && access(folder, R_OK | W_OK | X_OK) == 0;

    return arena_copy(&((Cache){is_usable ? folder : spare, deadline, scan_set()}));
}

static char *checksum(const void *data, size_t size)
{
    return arena_adopt(g_compute_checksum_for_data(G_CHECKSUM_SHA256, data, size), g_free);
}

const char *cache_file_stamp(const char *path)
{
    struct stat status;

    return stat(path, &status) != 0 ? ""
                                    : arena_printf("%ld %ld.%ld", (long)status.st_size, status.st_ctim.tv_sec,
                                                   status.st_ctim.tv_nsec);
}

/* Another build of heddle may lay entries out otherwise. */
static const char *entry_path(const Cache *cache, const char *key)
{
    const char *whole = arena_printf("%s\n%s", cache_file_stamp("/proc/self/exe"), key);

    return arena_printf("%s/%s", cache->folder, checksum(whole, strlen(whole)));
}

GVariant *cache_load(const Cache *cache, const char *key, const char *type)
{
    char *data = NULL;
    size_t size = 0;

    if (!g_file_get_contents(entry_path(cache, key), &data, &size, NULL))
        return NULL;
    arena_adopt(data, g_free);
    if (size < CHECKSUM_DIGITS ||
        memcmp(data, checksum(data + CHECKSUM_DIGITS, size - CHECKSUM_DIGITS), CHECKSUM_DIGITS) != 0)
        return NULL;

    GVariant *value = g_variant_new_from_data(G_VARIANT_TYPE(type), data + CHECKSUM_DIGITS,
                                              size - CHECKSUM_DIGITS, true, NULL, NULL);
    return arena_adopt(g_variant_ref_sink(value), (GDestroyNotify)g_variant_unref);
}

void cache_save(const Cache *cache, const char *key, GVariant *value)
{
    g_autoptr(GVariant) owned = g_variant_ref_sink(value);
    const char *data = g_variant_get_data(owned);
    g_autoptr(GString) text = g_string_new(checksum(data, g_variant_get_size(owned)));

    g_string_append_len(text, data, (gssize)g_variant_get_size(owned));
    g_file_set_contents_full(entry_path(cache, key), text->str, (gssize)text->len,
                             G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static const char *content_checksum(Cache *cache, const char *path)
{
    char *known = g_hash_table_lookup(cache->checksums, path);
    g_autofree char *text = NULL;
    size_t length = 0;

    if (!known) {
        known = g_file_get_contents(path, &text, &length, NULL) ? checksum(text, length) : "";
        g_hash_table_insert(cache->checksums, arena_printf("%s", path), known);
    }
    return known;
}

static const char *key_of(const Member *member)
{
    const FrontRequest *request = &member->request;
    g_autofree char *folder = g_canonicalize_filename(member->folder ? member->folder : ".", NULL);
    g_autofree char *flags = g_strjoinv("\n", request->flags),
                    *compiler = g_strjoinv("\n", request->compiler);
    const char *paths[] = {g_getenv("CPATH"), g_getenv("C_INCLUDE_PATH")};

    return arena_printf("digest\n%s\n%s\n%s\n%s\n%s\n%s\n%s", folder, request->path, compiler,
                        cache_file_stamp(request->compiler[0]), paths[0] ? paths[0] : "",
                        paths[1] ? paths[1] : "", flags);
}

static void keep(Cache *cache, const char *key, const Unit *unit, const Digest *digest)
{
    g_autofree char *folder = g_get_current_dir();
    GVariantBuilder inputs;

    g_variant_builder_init(&inputs, G_VARIANT_TYPE("a(ays)"));
    each (const char, name, unit->inputs) {
        const char *path = g_path_is_absolute(name) ? name : arena_printf("%s/%s", folder, name);

        g_variant_builder_add(&inputs, "(^ays)", path,
                              name == unit->path ? checksum(unit->text, unit->length)
                                                 : content_checksum(cache, path));
    }
    cache_save(cache, key,
               g_variant_new("(a(ays)u@ay@ay)", &inputs, digest->size,
                             g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, digest->meaning, true),
                             g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, digest->places, true)));
}

void cache_keep(Cache *cache, const FrontRequest *request, const Unit *unit, const Digest *digest)
{
    keep(cache, key_of(&(Member){*request, NULL}), unit, digest);
}

static GBytes *bytes_of(GVariant *value)
{
    return arena_adopt(g_variant_get_data_as_bytes(value), (GDestroyNotify)g_bytes_unref);
}

static const Digest *find_current(Cache *cache, const char *key)
{
    GVariant *entry = cache_load(cache, key, ENTRY_TYPE);
    g_autoptr(GVariantIter) inputs = NULL;
    g_autoptr(GVariant) meaning = NULL;
    g_autoptr(GVariant) places = NULL;
    guint32 size = 0;

    if (!entry)
        return NULL;
    g_variant_get(entry, "(a(ays)u@ay@ay)", &inputs, &size, &meaning, &places);
    for (const char *path = NULL, *kept = NULL; g_variant_iter_next(inputs, "(^&ay&s)", &path, &kept);)
        if (strcmp(kept, content_checksum(cache, path)) != 0)
            return NULL;
    return arena_copy(&((Digest){bytes_of(meaning), bytes_of(places), size}));
}

static void parse_and_keep(Cache *cache, const Member *member, const char *key)
{
    if (member->folder && chdir(member->folder) != 0)
        return;

    const Unit *unit = front_parse(&member->request, NULL);
    if (unit && front_agrees_with_compiler(&member->request, unit, NULL)) {
        Digest digest = digest_write(unit, digest_layouts());
        keep(cache, key, unit, &digest);
    }
}

const Digest *cache_digest(Cache *cache, const Member *member)
{
    const char *key = key_of(member);
    const Digest *digest = find_current(cache, key);
    gint64 left = cache->deadline - g_get_monotonic_time();

    if (digest || left <= 0)
        return digest;

    /* A crash on that file must not cost this one its analysis. The process's only other thread is idle. */
    pid_t child = fork();
    if (child == 0) {
        alarm(left / G_TIME_SPAN_SECOND + 1);
        parse_and_keep(cache, member, key);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return find_current(cache, key);
}
