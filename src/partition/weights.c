/* Measured weights. A profile gives the share of the loop's time that each loop inside it takes; the parts
 * that run none of those divide the rest by their estimates. */
#include "partition/pipeline.h"

#include "analysis/loops.h"
#include "ir/walk.h"

static const double LEAST_REST = 0.01;

static bool runs(const Node *code, const Node *loop, GHashTable *visited)
{
    if (code->origin == loop ||
        (code->kind == NODE_FUNCTION && code->function->body && g_hash_table_add(visited, code->function) &&
         runs(code->function->body, loop, visited)))
        return true;
    each_child (child, code)
        if (runs(child, loop, visited))
            return true;
    return false;
}

/* Several parts that run the loop divide its share by their estimates too. */
static void spread(const Pipeline *pipeline, const Node *loop, double share, double *shares)
{
    GPtrArray *holders = arena_list();
    double estimate = 0;

    each (Part, part, pipeline->parts)
        if (!part->exit && runs(part->code, loop, arena_table())) {
            g_ptr_array_add(holders, part);
            estimate += part->weight;
        }
    each (Part, part, estimate > 0 ? holders : NULL)
        shares[part->index] += share * part->weight / estimate;
}

void weights_apply(Pipeline *pipeline)
{
    g_auto(GStrv) entries = g_strsplit(pipeline->options.weights ? pipeline->options.weights : "", ",", -1);
    g_autofree double *shares = g_new0(double, pipeline->parts->len);
    double measured = 0, unmeasured = 0;

    each (Site, site, *entries ? loops_find(pipeline->graph->nest->program->unit) : NULL)
        for (char **entry = entries; *entry; entry++)
            if (g_str_has_prefix(*entry, arena_printf("%s:", site->name)))
                spread(pipeline, site->loop, g_ascii_strtod(strrchr(*entry, ':') + 1, NULL) / 100, shares);
    each (Part, part, pipeline->parts) {
        measured += shares[part->index];
        unmeasured += shares[part->index] ? 0 : part->weight;
    }
    each (Part, part, measured ? pipeline->parts : NULL)
        if (shares[part->index])
            part->weight = shares[part->index] * pipeline->weight;
        else if (unmeasured)
            part->weight *= MAX(1 - measured, LEAST_REST) * pipeline->weight / unmeasured;
}
