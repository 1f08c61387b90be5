/* runtime.h: the text of the headers in runtime/, which the build embeds in the program. */
#pragma once

#include <glib.h>

/* The headers that declare some of `words`, after those that they include. Lines end in \n.
 * The result lives in the arena. */
const char *runtime_text_for(GHashTable *words);
