/* The operation map. */
#include "request/operation.h"

#include <math.h>

/* Enough for the steps along a boundary not to show on a page. */
enum {
    CELLS_OF_PICTURE = 300
};

static zic_status choose_point_field(const zic_report *run, const zic_fit *fit, int64_t *field,
                                     zic_error **error)
{
    int64_t count = zic_fit_field_count(fit), first = 0;
    while (first < count && zic_fit_field_place_count(fit, first) == 0)
        first++;
    ZI_REQUIRE(first < count, "the model has no matern or exponential term; `field` and `risk` map "
                              "areas");
    *field = zi_given_whole(run, "field", first + 1) - 1;
    ZI_REQUIRE(*field < count, "the option `field` takes a whole number from 1 to %lld, not %lld",
               (long long)count, (long long)*field + 1);
    return ZIC_OK;
}

static zic_status map(zic_report *run, zic_error **error)
{
    zi_model_pair model = zi_given_model(run, 0);
    const zic_table *boundary = NULL;
    zic_result *grid = NULL, *vertices = NULL;
    int64_t field = 0;
    ZI_CHECK(zi_given_fit(run, &model.fit, error));
    ZI_CHECK(choose_point_field(run, model.fit, &field, error));
    zi_report_add_model(run, model);
    if (zi_has(run, "boundary"))
        ZI_CHECK(zi_given_areas(run, "boundary", &boundary, error));
    double time = zi_given_number(run, "time", NAN);
    ZI_CHECK(zic_fit_field_grid(model.fit, field, time, boundary, zi_given_whole(run, "cells", 0),
                                &grid, error));
    zi_report_keep_table(run, "grid", grid);
    if (zi_has(run, "plot-data")) {
        ZI_CHECK(
            zic_fit_field_grid(model.fit, field, time, boundary, CELLS_OF_PICTURE, &grid, error));
        zi_report_keep_table(run, "picture", grid);
    }
    if (boundary) {
        ZI_CHECK(zic_table_outlines(boundary, &vertices, error));
        zi_report_keep_table(run, "outlines", vertices);
    }
    return ZIC_OK;
}

const zi_operation zi_map_operation = {
    "map", "Give a point field on a grid", 0,
    (const zi_option[]){
        {"field", "N", "which point term, in the summary's order of fields (default: the first)",
         ZI_OPTION_WHOLE, 1},
        {"time", "T", "the time of a product (default: the last fitted)", ZI_OPTION_NUMBER},
        {"boundary", "FILE", "clip the grid to polygons: " ZI_OUTLINE_FORMATS, ZI_OPTION_TABLE},
        {"cells", "N", "cells along the grid's longer side (default: 100)", ZI_OPTION_WHOLE, 2,
         2000},
        {"plot-data", NULL, "add the table picture: a grid that is fine enough to draw"},
        {NULL}},
    map};
