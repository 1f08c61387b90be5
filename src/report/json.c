#include "report/report.h"

#include "driver/accounts.h"

enum { REPORT_FORMAT_VERSION = 1 };

json_t *report_new(void)
{
    return json_pack("{si s[]}", "version", REPORT_FORMAT_VERSION, "files");
}

void report_add_file(json_t *report, const char *path, const Analysis *analysis)
{
    json_t *warnings = json_array();

    for (char **refusal = analysis->refusals; *refusal; refusal++)
        json_array_append_new(warnings, accounts_string(*refusal));
    json_array_append_new(json_object_get(report, "files"),
                          json_pack("{so so so so sO*}", "file", accounts_string(path), "error",
                                    accounts_string(analysis->failure), "warnings", warnings, "loops",
                                    analysis->loops ? json_incref(analysis->loops) : json_array(), "nests",
                                    analysis->charts));
}

const char *report_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

void report_print_json(const json_t *report, FILE *stream)
{
    json_dumpf(report, stream, JSON_INDENT(2));
    fputc('\n', stream);
}
