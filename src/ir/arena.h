/* arena.h: memory that lives as long as the translation unit.
 *
 * A process handles one translation unit, so it has one arena. The IR and all
 * facts about it come from here, point at each other freely and go together. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void *arena_allocate(size_t size); /* zeroed */
#define arena_new(type) ((type *)arena_allocate(sizeof(type)))
#define arena_copy(object) ((__typeof__(((void)0, *(object))) *)arena_duplicate((object), sizeof *(object)))
void *arena_duplicate(const void *data, size_t size);
char *arena_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
GPtrArray *arena_list(void);
GHashTable *arena_table(void); /* keyed by address */

/* Hands over an object made elsewhere, and returns it. NULL is allowed. */
void *arena_adopt(void *object, GDestroyNotify release);

/* Frees everything, the newest first. */
void arena_release(void);

/* Declares `item` as each element of a GPtrArray in turn. The list may grow meanwhile. */
#define each(type, item, list)                                                                               \
    for (const GPtrArray *item##_list = (list); item##_list; item##_list = NULL)                             \
        for (guint item##_index = 0, item##_more = 1; item##_more && item##_index < item##_list->len;        \
             item##_index++)                                                                                 \
            for (type *item = (item##_more = 0, item##_list->pdata[item##_index]); !item##_more;             \
                 item##_more = 1)
