#include "driver/charts.h"

json_t *charts_to_json(G_GNUC_UNUSED const Decision *decision, G_GNUC_UNUSED bool is_absolute)
{
    return json_array();
}
