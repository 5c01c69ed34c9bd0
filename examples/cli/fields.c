/* zicount field and zicount map */
#include "../plot/map.h"
#include "cli.h"

#include <math.h>

enum {
    PANEL_WIDTH = 430,
    PANEL_HEIGHT = 470
};

/* The field that --field numbers from 1, or else the first over points. */
static int64_t choose_point_field(const zic_fit *fit)
{
    int64_t count = zic_fit_field_count(fit), first = 0;
    while (first < count && zic_fit_field_place_count(fit, first) == 0)
        first++;
    if (first == count)
        cli_fail("the model has no matern or exponential term; map areas with `zicount field "
                 "--plot`");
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

static const double *column(const zic_result *table, const char *name)
{
    return zic_result_numbers(table, zic_result_find(table, name));
}

static void draw_field(const zic_report *report)
{
    const zic_result *table = zic_report_table(report, 0);
    const zic_table *data = zic_report_data(report);
    int64_t chosen = cli_integer("field", 1, 1, INT32_MAX) - 1;
    bool lonlat =
        zic_fit_field_coordinates(zic_report_fit(report, 0), chosen) == ZIC_COORDINATES_LONLAT;
    map_places places = {zic_result_row_count(table), coordinate(data, "x"), coordinate(data, "y"),
                         lonlat || cli_has("lonlat")};
    plot *figure = plot_new(1, 3, PANEL_WIDTH, PANEL_HEIGHT);
    plot_cells(figure, "Mean of the field", &places, column(table, "field"), MAP_SIGNED);
    plot_cells(figure, "Standard deviation of the field", &places, column(table, "field_sd"),
               MAP_POSITIVE);
    plot_cells(figure, "Predicted count", &places, column(table, "mean"), MAP_COUNTS);
    finish_plot(figure);
}

const cli_command field_command = {
    "field", "MODEL.json DATA.csv", CLI_INPUT,
    (const cli_option[]){
        {"plot", "FILE.svg",
         "map the three columns, averaged over the rows at each place; also .png or .pdf",
         CLI_FIGURE},
        {"x", "COLUMN", "where the map puts each row, from left to right"},
        {"y", "COLUMN", "and from bottom to top"},
        {"lonlat", NULL, "those are longitude and latitude"},
        {NULL}},
    .draw = draw_field};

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
    int64_t chosen = choose_point_field(fit);
    map_raster raster;
    CHECK(map_raster_init(&raster, fit, chosen, cli_number("time", NAN),
                          cli_integer("cells", 100, 2, 2000), &error));
    if (cli_has("plot"))
        draw_raster(fit, chosen, &raster);
    puts("x,y,field,field_sd");
    const double *columns[] = {raster.x, raster.y, raster.mean, raster.sd};
    for (int64_t k = 0; k < raster.columns * raster.rows; k++)
        for (int j = 0; j < 4; j++) {
            printf(isnan(columns[j][k]) ? "NA" : "%.17g", columns[j][k]);
            putchar(j < 3 ? ',' : '\n');
        }
    int status = zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED ? EXIT_NOT_CONVERGED : 0;
    map_raster_free(&raster);
    zic_fit_free(fit);
    return status;
}

const cli_command map_command = {
    "map",
    "MODEL.json",
    0,
    (const cli_option[]){
        {"field", "N", "which point term, in the summary's order of fields (default: the first)"},
        {"time", "T", "the time of a product with ar1 (default: the last fitted)"},
        {"cells", "N", "cells along the grid's longer side (default: 100)"},
        {"plot", "FILE.svg",
         "draw the mesh, the mean and the standard deviation; also .png or .pdf", CLI_FIGURE},
        {NULL}},
    .summary = "Give a point field on a grid, as CSV or a map",
    .run = map};
