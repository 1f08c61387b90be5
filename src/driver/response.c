#include "driver/response.h"

#include "driver/scratch.h"

enum { MOST_FILES = 2000 }; /* gcc's own limit */

/* Unlike in a shell, a backslash works inside single quotes too, and `#` is an ordinary character. */
static char *read_word(const char **text)
{
    GString *word = g_string_new(NULL);
    const char *at = *text;

    for (char quote = 0; *at && (quote || !g_ascii_isspace(*at)); at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            g_string_append_c(word, *at);
    }
    *text = at;
    return g_string_free(word, false);
}

static void expand(GStrvBuilder *result, const char *word, const char *folder, int *files_left)
{
    g_autofree char *path = NULL;
    g_autofree char *text = NULL;

    if (word[0] == '@' && *files_left > 0)
        path = folder && word[1] != '/' ? g_build_filename(folder, word + 1, NULL) : g_strdup(word + 1);
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, NULL, NULL)) {
        g_strv_builder_add(result, word);
        return;
    }
    --*files_left;
    for (const char *at = text; *at;) {
        if (g_ascii_isspace(*at)) {
            at++;
            continue;
        }
        g_autofree char *inner = read_word(&at);
        expand(result, inner, folder, files_left);
    }
}

char **response_expand(char *const *words, const char *folder)
{
    g_autoptr(GStrvBuilder) result = g_strv_builder_new();
    int files_left = MOST_FILES;

    for (; *words; words++)
        expand(result, *words, folder, &files_left);
    return g_strv_builder_end(result);
}

bool response_write(const char *path, char *const *words, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (; *words; words++) {
        g_string_append_c(text, '"');
        for (const char *at = *words; *at; at++) {
            if (*at == '"' || *at == '\\')
                g_string_append_c(text, '\\');
            g_string_append_c(text, *at);
        }
        g_string_append(text, "\"\n");
    }
    return scratch_write(path, text->str, text->len, error);
}
