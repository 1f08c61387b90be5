/* plan.c: building a plan, and tying its regions to source files. */
#include "plan/risks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void free_step(void *data)
{
    PlanStep *step = data;

    g_strfreev(step->words);
    g_free(step);
}

static void free_region(void *data)
{
    PlanRegion *region = data;

    g_free(region->file);
    g_free(region->name);
    g_ptr_array_unref(region->steps);
    g_free(region);
}

static int compare_names(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    return strcmp(first, second);
}

Plan *plan_new(void)
{
    Plan *plan = g_new0(Plan, 1);

    plan->regions = g_ptr_array_new_with_free_func(free_region);
    plan->risks = g_ptr_array_new_with_free_func(free_region);
    plan->settings = g_tree_new_full(compare_names, NULL, g_free, g_free);
    return plan;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_free(plan->path);
    g_free(plan->folder);
    g_ptr_array_unref(plan->regions);
    g_ptr_array_unref(plan->risks);
    g_tree_unref(plan->settings);
    g_free(plan);
}

static PlanRegion *add_region(GPtrArray *regions, const char *file, const char *name)
{
    PlanRegion *region = g_new0(PlanRegion, 1);

    region->file = g_strdup(file);
    region->name = g_strdup(name);
    region->steps = g_ptr_array_new_with_free_func(free_step);
    g_ptr_array_add(regions, region);
    return region;
}

PlanRegion *plan_add_region(Plan *plan, const char *file, const char *name)
{
    return add_region(plan->regions, file, name);
}

PlanRegion *plan_add_risky(Plan *plan, const char *file, const char *name)
{
    return add_region(plan->risks, file, name);
}

const char *plan_step_option(const PlanStep *step, const char *key)
{
    for (char **word = step->words + 1; *word; word++)
        if (g_str_has_prefix(*word, key) && (*word)[strlen(key)] == '=')
            return *word + strlen(key) + 1;
    return NULL;
}

void plan_add_step(PlanRegion *region, char *const *words)
{
    PlanStep *step = g_new0(PlanStep, 1);

    step->words = g_strdupv((char **)words);
    g_ptr_array_add(region->steps, step);
}

void plan_add_line(PlanRegion *region, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);

    plan_add_step(region, words);
}

static PlanRegion *add_copy(GPtrArray *regions, const PlanRegion *region)
{
    PlanRegion *copy = add_region(regions, region->file, region->name);

    for (guint index = 0; index < region->steps->len; index++)
        plan_add_step(copy, ((const PlanStep *)region->steps->pdata[index])->words);
    return copy;
}

PlanRegion *plan_add_copy(Plan *plan, const PlanRegion *region)
{
    return add_copy(plan->regions, region);
}

static gboolean copy_setting(void *name, void *value, void *plan)
{
    plan_set(plan, name, value);
    return false;
}

Plan *plan_copy(const Plan *plan, char *(*rename)(const char *file, const void *data), const void *data)
{
    Plan *copy = plan_new();

    g_tree_foreach(plan->settings, copy_setting, copy);
    for (guint index = 0, proven = plan->regions->len; index < proven + plan->risks->len; index++) {
        PlanRegion *region = index < proven ? add_copy(copy->regions, plan->regions->pdata[index])
                                            : add_copy(copy->risks, plan->risks->pdata[index - proven]);

        if (rename) {
            g_autofree char *file = region->file;
            region->file = rename(file, data);
        }
    }
    return copy;
}

PlanRegion *plan_find_region(const Plan *plan, const char *file, const char *name)
{
    for (guint index = 0; index < plan->regions->len; index++) {
        PlanRegion *region = plan->regions->pdata[index];

        if (g_str_equal(region->name, name) && g_str_equal(region->file, file))
            return region;
    }
    return NULL;
}

static int compare_regions(const void *first, const void *second)
{
    const PlanRegion *left = *(PlanRegion *const *)first, *right = *(PlanRegion *const *)second;

    return strcmp(left->file, right->file) ? strcmp(left->file, right->file)
                                           : strcmp(left->name, right->name);
}

void plan_sort(Plan *plan)
{
    g_ptr_array_sort(plan->regions, compare_regions);
}

const char *plan_setting(const Plan *plan, const char *name)
{
    return g_tree_lookup(plan->settings, name);
}

void plan_set(Plan *plan, const char *name, const char *value)
{
    if (value)
        g_tree_replace(plan->settings, g_strdup(name), g_strdup(value));
    else
        g_tree_remove(plan->settings, name);
}

char *plan_real_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    char *real = realpath(folder, NULL);

    return real ? real : g_canonicalize_filename(folder, NULL);
}

static bool path_ends_with(const char *path, const char *file)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *ending = g_canonicalize_filename(file, "/"); /* drops leading `..` */

    return g_str_has_suffix(whole, ending);
}

bool plan_region_is_in(const Plan *plan, const PlanRegion *region, const char *source_path)
{
    g_autofree char *named = g_canonicalize_filename(region->file, plan->folder);
    struct stat planned, source;

    if (stat(named, &planned) != 0 || stat(source_path, &source) != 0)
        return path_ends_with(source_path, region->file);
    return planned.st_dev == source.st_dev && planned.st_ino == source.st_ino;
}

char *plan_name_source(const char *plan_path, const char *source_path)
{
    g_autofree char *plan_folder = plan_real_folder(plan_path);
    g_autofree char *source_folder = plan_real_folder(source_path);
    g_autofree char *base = g_path_get_basename(source_path);
    g_auto(GStrv) from = g_strsplit(plan_folder + 1, "/", -1);
    g_auto(GStrv) to = g_strsplit(source_folder + 1, "/", -1);
    GString *name = g_string_new(NULL);
    int shared = 0;

    while (from[shared] && g_strcmp0(from[shared], to[shared]) == 0)
        shared++;
    for (int index = shared; from[index]; index++)
        g_string_append(name, "../");
    for (int index = shared; to[index]; index++)
        g_string_append_printf(name, "%s/", to[index]);
    return g_string_free(g_string_append(name, base), false);
}
