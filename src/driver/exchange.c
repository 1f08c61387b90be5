#include "driver/exchange.h"

#include "ir/arena.h"

/* AnalysisRequest's members, with "" for NULL. */
#define TYPE "(uayayaayaayaybaayayayayay)"
#define FORMAT "(u^ay^ay^aay^aay^ayb^aay^ay^ay^ay^ay)"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool exchange_write_request(const AnalysisRequest *request, const char *path, GError **error)
{
    g_autoptr(GVariant) packed = g_variant_new(
        FORMAT, request->purpose, request->path, or_empty(request->folder), request->flags, request->compiler,
        or_empty(request->plan_path), request->is_whole_program,
        request->companions ? request->companions : (char *[]){NULL}, or_empty(request->database),
        or_empty(request->cache), or_empty(request->question), or_empty(request->instruments));

    return scratch_write(path, g_variant_get_data(packed), (gssize)g_variant_get_size(packed), error);
}

AnalysisRequest *exchange_read_request(const char *path)
{
    char *data = NULL;
    size_t size = 0;

    if (!g_file_get_contents(path, &data, &size, NULL))
        return NULL;

    g_autoptr(GVariant) packed =
        g_variant_new_from_data(G_VARIANT_TYPE(TYPE), data, size, false, g_free, data);
    AnalysisRequest *request = arena_new(AnalysisRequest);
    const char **texts[] = {&request->path,  &request->folder,   &request->plan_path,  &request->database,
                            &request->cache, &request->question, &request->instruments};
    char ***lists[] = {&request->flags, &request->compiler, &request->companions};
    guint32 purpose = 0;
    gboolean is_whole_program = false;

    g_variant_get(packed, FORMAT, &purpose, texts[0], texts[1], lists[0], lists[1], texts[2],
                  &is_whole_program, lists[2], texts[3], texts[4], texts[5], texts[6]);
    request->purpose = purpose;
    request->is_whole_program = is_whole_program;
    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
        if (!*(const char *)arena_adopt((void *)*texts[index], g_free))
            *texts[index] = NULL;
    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        arena_adopt(*lists[index], (GDestroyNotify)g_strfreev);
    return request;
}
