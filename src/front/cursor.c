#include "front/cursor.h"

#include <string.h>

const char *string_take(CXString string)
{
    const char *text = clang_getCString(string);
    char *copy = arena_adopt(g_strdup(text ? text : ""), g_free);

    clang_disposeString(string);
    return copy;
}

const char *cursor_name(CXCursor cursor)
{
    return string_take(clang_getCursorSpelling(cursor));
}

GArray *array_new(size_t element_size)
{
    return arena_adopt(g_array_new(false, true, element_size), (GDestroyNotify)g_array_unref);
}

static enum CXChildVisitResult collect(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData list)
{
    g_array_append_val(list, cursor);
    return CXChildVisit_Continue;
}

GArray *cursor_children(CXCursor cursor)
{
    GArray *children = array_new(sizeof(CXCursor));

    clang_visitChildren(cursor, collect, children);
    return children;
}

static const char *keep_unspliced(const char *text, GStringChunk *strings)
{
    if (!strchr(text, '\n') && !strchr(text, '\r'))
        return g_string_chunk_insert_const(strings, text);

    g_autoptr(GString) joined = g_string_new(NULL);
    for (; *text; text++) {
        size_t blanks = *text == '\\' ? strspn(text + 1, " \t") : 0;
        size_t breaks = *text == '\\' ? strspn(text + 1 + blanks, "\r\n") : 0;

        if (breaks)
            text += blanks + breaks;
        else
            g_string_append_c(joined, *text);
    }
    return g_string_chunk_insert_const(strings, joined->str);
}

const char *token_text(CXTranslationUnit translation, CXToken token, GStringChunk *strings)
{
    CXString spelling = clang_getTokenSpelling(translation, token);
    const char *text = keep_unspliced(clang_getCString(spelling), strings);

    clang_disposeString(spelling);
    return text;
}

const char *cursor_token(CXCursor cursor)
{
    CXTranslationUnit translation = clang_Cursor_getTranslationUnit(cursor);
    CXSourceLocation location = clang_getCursorLocation(cursor);
    GStringChunk *strings = g_string_chunk_new(32);
    CXToken *tokens = NULL;
    unsigned count = 0;

    clang_tokenize(translation, clang_getRange(location, location), &tokens, &count);
    const char *text = arena_printf("%s", count ? token_text(translation, tokens[0], strings) : "");
    clang_disposeTokens(translation, tokens, count);
    g_string_chunk_free(strings);
    return text;
}

const char *cursor_print(CXCursor cursor, bool is_terse)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(cursor);

    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, is_terse);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers, is_terse);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_AnonymousTagLocations, false);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_Indentation, 0);
    const char *text = string_take(clang_getCursorPrettyPrinted(cursor, policy));
    clang_PrintingPolicy_dispose(policy);
    return text;
}

bool cursor_fold(CXCursor cursor, long *value)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result)
        return false;

    bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_integer)
        *value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_integer;
}

static guint hash_cursor(const void *cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean are_equal_cursors(const void *first, const void *second)
{
    return clang_equalCursors(*(const CXCursor *)first, *(const CXCursor *)second) != 0;
}

GHashTable *cursor_table(void)
{
    return arena_adopt(g_hash_table_new(hash_cursor, are_equal_cursors), (GDestroyNotify)g_hash_table_unref);
}

void cursor_table_set(GHashTable *table, CXCursor cursor, void *value)
{
    g_hash_table_insert(table, arena_duplicate(&cursor, sizeof cursor), value);
}
