/* zicount field and zicount map */
#include "../plot/map.h"
#include "cli.h"

#include <math.h>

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
        cli_fail("--plot needs --outlines, or the columns --x and --y");
    CHECK(zic_table_find_column(table, cli_text(option), &column, &error));
    CHECK(zic_table_numbers(table, column, &values, &error));
    return values;
}

static const double *column(const zic_result *table, const char *name)
{
    return zic_result_numbers(table, zic_result_find(table, name));
}

typedef struct {
    const char *column, *title;
    int colours;
} panel;

static const panel field_panels[] = {{"field", "Mean of the field", MAP_SIGNED},
                                     {"field_sd", "Standard deviation of the field", MAP_POSITIVE},
                                     {"mean", "Predicted count", MAP_COUNTS}};
static const panel risk_panels[] = {{"risk", "Relative risk", MAP_RATIOS},
                                    {"exceedance", "Exceedance probability", MAP_PROBABILITIES}};

/* A file of outlines does not say its units, but projected ones are far beyond those of degrees. */
static bool could_be_degrees(const map_places *places)
{
    for (int64_t v = 0; v < places->count; v++)
        if (fabs(places->x[v]) > 360 || fabs(places->y[v]) > 90)
            return false;
    return true;
}

static void draw_field(const zic_report *report)
{
    const zic_result *areas = cli_find_table(report, "areas");
    const zic_result *table = areas ? areas : zic_report_table(report, 0);
    const zic_table *data = zic_report_data(report);
    int64_t chosen = cli_integer("field", 1, 1, INT32_MAX) - 1, rows = zic_result_row_count(table);
    bool lonlat = cli_has("lonlat") || zic_fit_field_coordinates(zic_report_fit(report, 0),
                                                                 chosen) == ZIC_COORDINATES_LONLAT;
    map_outlines outlines = {0};
    if (areas) {
        outlines = map_outlines_of(cli_find_table(report, "outlines"), false);
        outlines.vertices.lonlat = could_be_degrees(&outlines.vertices);
    }
    map_places places =
        areas ? outlines.vertices
              : (map_places){rows, coordinate(data, "x"), coordinate(data, "y"), lonlat};
    const panel *panels = cli_has("risk") ? risk_panels : field_panels;
    int count = cli_has("risk") ? 2 : 3;
    plot *figure = map_new_figure(count, &places);
    for (const panel *p = panels; p < panels + count; p++)
        if (areas)
            plot_choropleth(figure, p->title, &outlines, rows, column(table, p->column),
                            p->colours);
        else
            plot_cells(figure, p->title, &places, column(table, p->column), p->colours);
    cli_finish_plot(figure, cli_text("plot"));
}

const cli_command field_command = {
    "field", "MODEL.json DATA.csv", CLI_INPUT,
    (const cli_option[]){
        {"plot", "FILE.svg",
         "map the field and the count, or the risk, averaged over the rows at each place; also "
         ".png or .pdf",
         CLI_FIGURE},
        {"x", "COLUMN", "without outlines: where the map puts each row, from left to right"},
        {"y", "COLUMN", "and from bottom to top"},
        {"lonlat", NULL, "those are longitude and latitude"},
        {NULL}},
    .draw = draw_field};

static void draw_raster(const zic_fit *fit, int64_t chosen, const map_raster *raster)
{
    zic_mesh *mesh = NULL;
    CHECK(zic_fit_field_mesh(fit, chosen, &mesh, &error));
    plot *figure = map_new_figure(mesh ? 3 : 2,
                                  raster->boundary ? &raster->boundary->vertices : &raster->places);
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
    zic_result *vertices = NULL;
    map_outlines boundary;
    if (cli_has("boundary")) {
        zic_table *table = cli_read_areas(cli_text("boundary"));
        CHECK(zic_table_outlines(table, &vertices, &error));
        zic_table_free(table);
        boundary = map_outlines_of(vertices, zic_fit_field_coordinates(fit, chosen) ==
                                                 ZIC_COORDINATES_LONLAT);
    }
    map_raster raster;
    CHECK(map_raster_init(&raster, fit, chosen, cli_number("time", NAN),
                          vertices ? &boundary : NULL, cli_integer("cells", 100, 2, 2000), &error));
    if (vertices && !map_raster_clip(&raster, &boundary))
        cli_fail("no cell of the grid lies within %s", cli_text("boundary"));
    puts("x,y,field,field_sd");
    const double *columns[] = {raster.x, raster.y, raster.mean, raster.sd};
    for (int64_t k = 0; k < raster.columns * raster.rows; k++)
        for (int j = 0; j < 4; j++) {
            printf(isnan(columns[j][k]) ? "NA" : "%.17g", columns[j][k]);
            putchar(j < 3 ? ',' : '\n');
        }
    if (cli_has("plot")) {
        if (vertices == NULL)
            map_raster_clip_to_places(&raster);
        draw_raster(fit, chosen, &raster);
    }
    zic_result_free(vertices);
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
        {"time", "T", "the time of a product (default: the last fitted)"},
        {"boundary", "FILE",
         "clip the grid to the polygons of GeoJSON, a shapefile or a table with WKT"},
        {"cells", "N", "cells along the grid's longer side (default: 100)"},
        {"plot", "FILE.svg",
         "draw any mesh, the mean and the standard deviation; also .png or .pdf", CLI_FIGURE},
        {NULL}},
    .summary = "Give a point field on a grid, as CSV or a map",
    .run = map};
