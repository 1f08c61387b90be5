#include "driver/settings.h"

#include <glib.h>
#include <string.h>

enum { USUAL_TIME_LIMIT = 60, LONGEST_TIME_LIMIT = 24 * 60 * 60 };

const char *settings_text(const char *name)
{
    const char *text = g_getenv(name);

    return text && *text ? text : NULL;
}

static bool is_on(const char *name)
{
    const char *text = settings_text(name);

    return text && strcmp(text, "0") != 0;
}

bool settings_is_forced(void)
{
    return is_on("HEDDLE_FORCE");
}

bool settings_is_strict(void)
{
    return is_on("HEDDLE_STRICT");
}

int settings_time_limit(void)
{
    const char *text = settings_text("HEDDLE_TIME_LIMIT");
    gint64 seconds = 0;

    if (text && g_ascii_string_to_signed(text, 10, 1, LONGEST_TIME_LIMIT, &seconds, NULL))
        return (int)seconds;
    return USUAL_TIME_LIMIT;
}

char *settings_project(void)
{
    const char *path = settings_text("HEDDLE_PROJECT");

    return path ? g_canonicalize_filename(path, NULL) : NULL;
}

char *settings_cache(void)
{
    const char *path = settings_text("HEDDLE_CACHE");

    return path ? g_canonicalize_filename(path, NULL)
                : g_build_filename(g_get_user_cache_dir(), "heddle", NULL);
}
