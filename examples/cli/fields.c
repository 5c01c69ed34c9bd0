/* The maps of zicount field, risk and map. */
#include "../plot/map.h"
#include "cli.h"

#include <math.h>

typedef struct {
    const char *column, *title;
    int colours;
} panel;

/* A file of outlines does not say its units, but projected ones are far beyond those of degrees. */
static bool could_be_degrees(const map_places *places)
{
    for (int64_t v = 0; v < places->count; v++)
        if (fabs(places->x[v]) > 360 || fabs(places->y[v]) > 90)
            return false;
    return true;
}

static void draw_choropleths(const zic_report *report, const panel *panels, int count)
{
    const zic_result *areas = cli_find_table(report, "areas");
    map_outlines outlines = map_outlines_of(cli_find_table(report, "outlines"), false);
    outlines.vertices.lonlat = could_be_degrees(&outlines.vertices);
    plot *figure = map_new_figure(count, &outlines.vertices);
    for (const panel *p = panels; p < panels + count; p++)
        plot_choropleth(figure, p->title, &outlines, zic_result_row_count(areas),
                        cli_numbers(areas, p->column), p->colours);
    cli_finish_plot(figure, cli_text("plot"));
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

static void draw_field(const zic_report *report)
{
    static const panel panels[] = {{"field", "Mean of the field", MAP_SIGNED},
                                   {"field_sd", "Standard deviation of the field", MAP_POSITIVE},
                                   {"mean", "Predicted count", MAP_COUNTS}};
    const int count = sizeof panels / sizeof *panels;
    if (cli_has("outlines")) {
        draw_choropleths(report, panels, count);
        return;
    }
    const zic_result *table = zic_report_table(report, 0);
    const zic_table *data = zic_report_data(report);
    int64_t chosen = cli_integer("field", 1, 1, INT32_MAX) - 1;
    bool lonlat = cli_has("lonlat") || zic_fit_field_coordinates(zic_report_fit(report, 0),
                                                                 chosen) == ZIC_COORDINATES_LONLAT;
    map_places places = {zic_result_row_count(table), coordinate(data, "x"), coordinate(data, "y"),
                         lonlat};
    plot *figure = map_new_figure(count, &places);
    for (const panel *p = panels; p < panels + count; p++)
        plot_cells(figure, p->title, &places, cli_numbers(table, p->column), p->colours);
    cli_finish_plot(figure, cli_text("plot"));
}

const cli_command field_command = {
    "field", "MODEL.json DATA.csv", CLI_INPUT,
    (const cli_option[]){
        {"plot", "FILE.svg",
         "map the three columns, averaged over the rows at each place; also .png or .pdf",
         CLI_FIGURE},
        {"x", "COLUMN", "without outlines: where the map puts each row, from left to right"},
        {"y", "COLUMN", "and from bottom to top"},
        {"lonlat", NULL, "those are longitude and latitude"},
        {NULL}},
    .draw = draw_field};

static void draw_risks(const zic_report *report)
{
    char title[80];
    snprintf(title, sizeof title, "Probability of a risk above %g", cli_number("threshold", 1));
    if (!cli_has("outlines"))
        cli_fail("--plot needs --outlines");
    draw_choropleths(report,
                     (const panel[]){{"estimate", "Relative risk", MAP_RATIOS},
                                     {"exceedance", title, MAP_PROBABILITIES}},
                     2);
}

const cli_command risk_command = {
    "risk", "MODEL.json DATA.csv", CLI_INPUT,
    (const cli_option[]){{"plot", "FILE.svg",
                          "map the risks and the probabilities on the outlines; also .png or .pdf",
                          CLI_FIGURE},
                         {NULL}},
    .draw = draw_risks};

static void prepare_grid(zic_request *request, const char *const *operands)
{
    zic_fit *fit = cli_load_fit(operands[0]);
    CHECK(zic_request_add_model(request, fit, NULL, &error));
    zic_fit_free(fit);
    if (cli_has("plot") && !cli_has("cells"))
        CHECK(zic_request_set(request, "plot-data", "", &error));
}

static void draw_grid(const zic_report *report)
{
    const zic_fit *fit = zic_report_fit(report, 0);
    int64_t chosen = cli_integer("field", 1, 1, INT32_MAX) - 1;
    while (zic_fit_field_place_count(fit, chosen) == 0)
        chosen++;
    const zic_result *picture = cli_find_table(report, "picture");
    map_raster raster;
    zic_mesh *mesh = NULL;
    CHECK(map_raster_init(&raster, fit, chosen, picture ? picture : cli_find_table(report, "grid"),
                          cli_find_table(report, "outlines"), &error));
    CHECK(zic_fit_field_mesh(fit, chosen, &mesh, &error));
    plot *figure = map_new_figure(mesh ? 3 : 2, map_raster_extent(&raster));
    if (mesh)
        plot_mesh(figure, "Mesh", mesh, &raster.places);
    plot_field_mean(figure, "Mean of the field", &raster);
    plot_field_sd(figure, "Standard deviation of the field", &raster);
    cli_finish_plot(figure, cli_text("plot"));
    zic_mesh_free(mesh);
    map_raster_free(&raster);
}

const cli_command map_command = {
    "map",
    "MODEL.json",
    0,
    (const cli_option[]){{"plot", "FILE.svg",
                          "draw any mesh, the mean and the standard deviation; also .png or .pdf",
                          CLI_FIGURE},
                         {NULL}},
    prepare_grid,
    draw_grid};
