#include "emit/facts.h"

static const char *symbol_of(const Fact *fact)
{
    return arena_printf("heddle_%s_%s", fact->hash, fact->function);
}

const char *facts_offers(const Unit *unit)
{
    g_autoptr(GString) text = g_string_new(NULL);

    each (const Fact, fact, unit->offers)
        g_string_append_printf(
            text, "%sextern void %s(void) __attribute__((__alias__(\"%s\"), __visibility__(\"hidden\")));\n",
            fact_index ? "" : "\n\n", symbol_of(fact), fact->function);
    return arena_printf("%s", text->str);
}

/* .weakref, unlike .weak, leaves the program's own references to the function as strong as they are. */
const char *facts_premises(const Unit *unit)
{
    if (!unit->premises)
        return "";

    g_autoptr(GString) text = g_string_new("__asm__(\".pushsection .data.rel.ro.heddle, \\\"aw\\\"\\n\"\n");
    g_string_append_printf(text, "\".balign 8\\nheddle_premises:\\n.quad %u\\n\"\n", unit->premises->len);
    each (const Fact, fact, unit->premises) {
        const char *symbol = symbol_of(fact);

        g_string_append_printf(
            text, "\".weak %s\\n.hidden %s\\n.weakref %s.linked, %s\\n.quad %s, %s.linked\\n\"\n", symbol,
            symbol, symbol, fact->function, symbol, symbol);
    }
    return arena_printf("%s\".popsection\");\n", text->str);
}
