/* attributes.c: a declaration's attributes, from libclang's printing of it. The tree names few of them,
 * and the source may hide them in macros. */
#include "front/syntax.h"

#include <string.h>

static const char harmless[] =
    "aligned alloc_align alloc_size always_inline artificial assume_aligned cold const counted_by deprecated "
    "error flatten format format_arg gnu_inline hot leaf malloc may_alias maybe_unused mode "
    "no_instrument_function "
    "nocommon common nodebug nodiscard noinline nonnull nonstring noreturn nothrow packed pure regparm "
    "returns_nonnull sentinel tls_model transparent_union unavailable uninitialized unused used retain "
    "vector_size __vector_size__ ext_vector_type visibility warn_unused_result warning constructor "
    "destructor";

static void note_attribute(Reader *reader, Attributes *attributes, const char *text)
{
    static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_$.";
    size_t length = strspn(text, letters);
    g_autofree char *name = g_strndup(text, length);

    attributes->is_const |= strcmp(name, "const") == 0;
    attributes->is_pure |= strcmp(name, "pure") == 0;
    attributes->is_noreturn |= strcmp(name, "noreturn") == 0;
    attributes->is_gnu_inline |= strcmp(name, "gnu_inline") == 0;
    attributes->returns_twice |= strcmp(name, "returns_twice") == 0;
    attributes->may_alias |= strcmp(name, "may_alias") == 0;
    attributes->is_overloaded |= strcmp(name, "overloadable") == 0;
    attributes->has_cleanup |= strcmp(name, "cleanup") == 0;
    attributes->is_weak |= word_is_among(name, "weak weakref");
    attributes->is_renamed |= word_is_among(name, "alias weakref ifunc");
    attributes->is_entry |= word_is_among(name, "constructor destructor used retain section interrupt");
    attributes->is_unusual |= !word_is_among(name, harmless);

    if (word_is_among(name, "alias weakref ifunc cleanup")) {
        const char *target = text + length + strspn(text + length, "(\"");
        g_ptr_array_add(reader->named_targets, arena_printf("%.*s", (int)strspn(target, letters), target));
    }
}

void attributes_read(Reader *reader, CXCursor declaration, Attributes *attributes)
{
    static const char *const openings[] = {"__attribute__((", "[["};

    if (!clang_Cursor_hasAttrs(declaration))
        return;

    const char *text = cursor_print(declaration, true);
    attributes->is_noreturn |= strstr(text, "_Noreturn ") != NULL;
    attributes->is_renamed |= strstr(text, " asm(\"") != NULL;
    for (size_t index = 0; index < G_N_ELEMENTS(openings); index++) {
        for (const char *at = text; (at = strstr(at, openings[index]));) {
            at += strlen(openings[index]);
            note_attribute(reader, attributes, g_str_has_prefix(at, "gnu::") ? at + strlen("gnu::") : at);
        }
    }
}
