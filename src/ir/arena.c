#include "ir/arena.h"

#include <string.h>

typedef struct {
    void *object;
    GDestroyNotify release;
} Owned;

static GArray *owned;

void *arena_adopt(void *object, GDestroyNotify release)
{
    if (!owned)
        owned = g_array_new(false, false, sizeof(Owned));
    if (object)
        g_array_append_vals(owned, &(Owned){object, release}, 1);
    return object;
}

void *arena_allocate(size_t size)
{
    return arena_adopt(g_malloc0(MAX(size, 1)), g_free);
}

void *arena_duplicate(const void *data, size_t size)
{
    return arena_adopt(g_memdup2(data, size), g_free);
}

char *arena_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(text, g_free);
}

GPtrArray *arena_list(void)
{
    return arena_adopt(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *arena_table(void)
{
    return arena_adopt(g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

void arena_release(void)
{
    if (!owned)
        return;
    for (guint index = owned->len; index-- > 0;) {
        Owned entry = g_array_index(owned, Owned, index);
        entry.release(entry.object);
    }
    g_clear_pointer(&owned, g_array_unref);
}
