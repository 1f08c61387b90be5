#include "driver/accounts.h"

#include "ir/arena.h"

static const char *const verdict_names[] = {
    [VERDICT_SEQUENTIAL] = "sequential",
    [VERDICT_UNPROFITABLE] = "unprofitable",
    [VERDICT_OFF] = "off",
    [VERDICT_INSIDE] = "inside",
    [VERDICT_RESTRUCTURED] = "restructured",
    [VERDICT_PARALLEL] = "parallel",
};

json_t *accounts_string(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

static json_t *strings_to_json(const GPtrArray *strings)
{
    json_t *array = json_array();

    for (guint index = 0; strings && index < strings->len; index++)
        json_array_append_new(array, accounts_string(strings->pdata[index]));
    return array;
}

json_t *accounts_place(Span span, bool is_absolute)
{
    g_autofree char *absolute = is_absolute && span.file ? g_canonicalize_filename(span.file, NULL) : NULL;

    return json_pack("{so si si}", "file", accounts_string(absolute ? absolute : span.file), "line",
                     span.line, "column", span.column);
}

static json_t *obstacle_to_json(const Obstacle *obstacle, bool is_absolute)
{
    json_t *remarks = json_array();

    for (guint index = 0; obstacle->remarks && index < obstacle->remarks->len; index++) {
        const Remark *remark = obstacle->remarks->pdata[index];
        json_t *object = accounts_place(remark->span, is_absolute);

        json_object_set_new(object, "text", accounts_string(remark->text));
        json_array_append_new(remarks, object);
    }
    return json_pack("{so so so}", "reason", accounts_string(obstacle->reason), "remarks", remarks, "remedy",
                     accounts_string(obstacle->remedy));
}

static json_t *account_to_json(const Account *account, bool is_absolute)
{
    json_t *object = accounts_place(account->loop->span, is_absolute);
    json_t *obstacles = json_array();

    for (guint index = 0; account->obstacles && index < account->obstacles->len; index++)
        json_array_append_new(obstacles, obstacle_to_json(account->obstacles->pdata[index], is_absolute));
    json_object_set_new(object, "function", accounts_string(account->function->name));
    json_object_set_new(object, "name", accounts_string(account->name));
    json_object_set_new(object, "computes", accounts_string(account->computes));
    json_object_set_new(object, "verdict", json_string(verdict_names[account->verdict]));
    json_object_set_new(object, "action", accounts_string(account->action));
    json_object_set_new(object, "steps", strings_to_json(account->steps));
    json_object_set_new(object, "stages", strings_to_json(account->stages));
    json_object_set_new(object, "checks", strings_to_json(account->checks));
    json_object_set_new(object, "assumptions", strings_to_json(account->assumptions));
    json_object_set_new(object, "obstacles", obstacles);
    return object;
}

json_t *accounts_to_json(const Decision *decision, bool is_absolute)
{
    json_t *loops = json_array();

    each (const Account, account, decision->accounts)
        json_array_append_new(loops, account_to_json(account, is_absolute));
    return loops;
}

void accounts_release(void *value)
{
    json_decref(value);
}
