/* failure.h: errors for the user. Each is one line that starts with its place, where it has one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Always false, so that a function can return it. */
#define failure(error, ...) (g_set_error((error), G_FILE_ERROR, G_FILE_ERROR_FAILED, __VA_ARGS__), false)
