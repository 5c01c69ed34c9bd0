/* zicount field and zicount map */
#include "../plot/map.h"
#include "csv.h"
#include "saved.h"

#include <math.h>

enum {
    PANEL_WIDTH = 430,
    PANEL_HEIGHT = 470
};

/* The field that --field numbers from 1, or else the first that suits. */
static int64_t choose_field(const zic_fit *fit, bool of_points)
{
    int64_t count = zic_fit_field_count(fit), first = 0;
    while (first < count && of_points && zic_fit_field_place_count(fit, first) == 0)
        first++;
    if (first == count)
        cli_fail(of_points ? "the model has no matern or exponential term; map areas with `zicount "
                             "field --plot`"
                           : "the model has no time, area or point term");
    return cli_integer("field", first + 1, 1, count) - 1;
}

static void finish_plot(plot *figure)
{
    const char *fault = plot_finish(figure, cli_text("plot"));
    if (fault)
        cli_fail("cannot draw %s: %s", cli_text("plot"), fault);
}

static const double *coordinate(const zic_table *table, const char *option)
{
    int64_t column;
    const double *values;
    if (!cli_has(option))
        cli_fail("--plot needs the columns --x and --y");
    CHECK(zic_table_find_column(table, cli_text(option), &column, &error));
    CHECK(zic_table_numbers(table, column, &values, &error));
    return values;
}

static int field(const char *const *operands)
{
    cli_applied model = cli_apply_model(operands);
    int64_t chosen = choose_field(model.fit, false), rows = zic_table_row_count(model.table);
    cli_columns columns = {model.table};
    double *mean = cli_add_column(&columns, "field", ""),
           *sd = cli_add_column(&columns, "field", "_sd");
    double *count = cli_add_column(&columns, "mean", "");
    CHECK(zic_fit_field_values(model.fit, chosen, model.design, mean, sd, rows, &error));
    CHECK(zic_prediction_values(model.prediction, ZIC_QUANTITY_MEAN, 0, count, NULL, NULL, NULL,
                                rows, &error));
    if (cli_has("plot")) {
        map_places places = {rows, coordinate(model.table, "x"), coordinate(model.table, "y"),
                             cli_has("lonlat") || zic_fit_field_coordinates(model.fit, chosen) ==
                                                      ZIC_COORDINATES_LONLAT};
        plot *figure = plot_new(1, 3, PANEL_WIDTH, PANEL_HEIGHT);
        plot_cells(figure, "Mean of the field", &places, mean, MAP_SIGNED);
        plot_cells(figure, "Standard deviation of the field", &places, sd, MAP_POSITIVE);
        plot_cells(figure, "Predicted count", &places, count, MAP_COUNTS);
        finish_plot(figure);
    }
    cli_print_columns(&columns);
    return cli_finish_applied(&model);
}

#define FIELD_OPTION                                                                               \
    {                                                                                              \
        "field", "N",                                                                              \
            "which time, area or point term, in the summary's order (default: the first)"          \
    }

const cli_command field_command = {
    "field",
    "MODEL.json DATA.csv",
    "Give a field and the predicted count in each row, as CSV or a map",
    CLI_INPUT | CLI_RUNNING,
    (const cli_option[]){
        FIELD_OPTION,
        {"plot", "FILE.svg",
         "map the three columns, averaged over the rows at each place; also .png or .pdf",
         CLI_FIGURE},
        {"x", "COLUMN", "where the map puts each row, from left to right"},
        {"y", "COLUMN", "and from bottom to top"},
        {"lonlat", NULL, "those are longitude and latitude"},
        CLI_KEEP_OPTIONS,
        {NULL}},
    field};

static void draw_raster(const zic_fit *fit, int64_t chosen, const map_raster *raster)
{
    zic_mesh *mesh = NULL;
    CHECK(zic_fit_field_mesh(fit, chosen, &mesh, &error));
    plot *figure = plot_new(1, mesh ? 3 : 2, PANEL_WIDTH, PANEL_HEIGHT);
    if (mesh)
        plot_mesh(figure, "Mesh", mesh, &raster->places);
    plot_raster(figure, "Mean of the field", raster, raster->mean, true);
    plot_raster(figure, "Standard deviation of the field", raster, raster->sd, false);
    finish_plot(figure);
    zic_mesh_free(mesh);
}

static int map(const char *const *operands)
{
    zic_fit *fit = cli_load_fit(operands[0]);
    int64_t chosen = choose_field(fit, true);
    map_raster raster;
    CHECK(map_raster_init(&raster, fit, chosen, cli_number("time", NAN),
                          cli_integer("cells", 100, 2, 2000), &error));
    if (cli_has("plot"))
        draw_raster(fit, chosen, &raster);
    puts("x,y,field,field_sd");
    const double *columns[] = {raster.x, raster.y, raster.mean, raster.sd};
    for (int64_t k = 0; k < raster.columns * raster.rows; k++)
        for (int j = 0; j < 4; j++) {
            cli_write_number(stdout, columns[j][k]);
            putchar(j < 3 ? ',' : '\n');
        }
    int status = cli_exit_status(fit);
    map_raster_free(&raster);
    zic_fit_free(fit);
    return status;
}

const cli_command map_command = {
    "map",
    "MODEL.json",
    "Give a point field on a grid, as CSV or a map",
    0,
    (const cli_option[]){FIELD_OPTION,
                         {"time", "T", "the time of a product with ar1 (default: the last fitted)"},
                         {"cells", "N", "cells along the grid's longer side (default: 100)"},
                         {"plot", "FILE.svg",
                          "draw the mesh, the mean and the standard deviation; also .png or .pdf",
                          CLI_FIGURE},
                         {NULL}},
    map};
