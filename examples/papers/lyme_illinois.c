/* The case study of Arab (2015), "Spatial and Spatio-Temporal Models for Modeling Epidemiological
 * Data with Excess Zeros": confirmed cases of Lyme disease in the 102 counties of Illinois, 2007 to
 * 2011, under six models with a Matern field, by INLA.
 *
 * Usage: lyme_illinois COUNTIES.csv [FIGURES.svg]. The file, which is not bundled, needs the
 * columns cases, lon, lat, elev_max4km_ft and pop_per_sqmi. For the figures, run it
 * from the root of the checkout, or name the state's border as a third argument. */
#include "../check.h"
#include "../plot/map.h"

#include <math.h>
#include <stdbool.h>

enum {
    MODELS = 6,
    CHOSEN = 2,
    COEFFICIENTS = 6,
    PARAMETERS = COEFFICIENTS + 2
};

static const char both_covariates[] = "elev_max4km_ft + pop_per_sqmi",
                  elevation_alone[] = "elev_max4km_ft";

/* With the paper's Table 1. */
static const struct {
    const char *name;
    int32_t family, zeros;
    bool zeros_modelled;
    double dic, effective;
} models[MODELS] = {
    {"Poisson hurdle", ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE, false, 404, 42.94},
    {"Zero-inflated Poisson", ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, false, 360, 48.54},
    {"Poisson hurdle, zeros modelled", ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE, true, 380, 44.84},
    {"NB hurdle", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, false, 459, 11.85},
    {"Zero-inflated NB", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, false, 420, 11.53},
    {"NB hurdle, zeros modelled", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, true, 435, 13.84},
};

/* The paper's Table 2: means and standard deviations. */
static const double published[COEFFICIENTS][2] = {{-3.2931, 1.6830}, {0.0051, 0.0019},
                                                  {-0.0007, 0.0056}, {7.4643, 1.8093},
                                                  {-0.0097, 0.0022}, {-0.0025, 0.0086}};

static const char usual_border[] = "examples/data/illinois.geojson";

static const char differences[] =
    "The counts are the paper's, but its covariates, mesh and priors are not available.\n"
    "- Elevation here is the highest 4 km cell of a county, which is below its true high point.\n"
    "  That changes the intercepts and the size of the slopes, but not their signs.\n"
    "- Population density has no effect in the paper, whose standard deviations for it do not fit\n"
    "  densities that reach 5,495 a square mile. The census's densities predict the zeros well,\n"
    "  which puts the hurdles with modelled zeros ahead. Without density (the last column), DIC\n"
    "  ranks the six models as the paper does.\n"
    "- The priors are this library's defaults, which penalise complexity.\n"
    "- The field has its exact covariance, as 102 places need no mesh.\n"
    "DIC is conditional on the field, so it favours the Poisson models, whose field has a short\n"
    "range and absorbs each county's excess. LOOIC and the marginal likelihood do not.\n";

static zic_fit *fit_model(const zic_table *table, int model, const char *covariates)
{
    char formula[128];
    snprintf(formula, sizeof formula, "cases ~ %s + matern(lon, lat) | %s", covariates,
             models[model].zeros_modelled ? covariates : "1");
    zic_design *design;
    zic_spec *spec;
    zic_fit *fit;
    CHECK(zic_design_from_formula(table, formula, &design, &error));
    CHECK(zic_design_set_coordinates(design, ZIC_COORDINATES_LONLAT, &error));
    CHECK(zic_spec_new(models[model].family, models[model].zeros, &spec, &error));
    CHECK(zic_spec_set_method(spec, ZIC_METHOD_INLA, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    zic_design_free(design);
    return fit;
}

static void print_criteria(const zic_table *table, zic_fit *const fits[MODELS])
{
    printf("%-32s%7s%8s%13s%8s%8s%8s%14s%17s\n", "Model", "DIC", "paper", "Effective p", "paper",
           "WAIC", "LOOIC", "Log marginal", "DIC, no density");
    for (int m = 0; m < MODELS; m++) {
        zic_fit *simpler = fit_model(table, m, elevation_alone);
        printf("%-32s%7.0f%8.0f%13.2f%8.2f%8.0f%8.0f%14.1f%17.0f\n", models[m].name,
               zic_fit_statistic(fits[m], ZIC_STATISTIC_DIC), models[m].dic,
               zic_fit_statistic(fits[m], ZIC_STATISTIC_P_DIC), models[m].effective,
               zic_fit_statistic(fits[m], ZIC_STATISTIC_WAIC),
               zic_fit_statistic(fits[m], ZIC_STATISTIC_LOOIC),
               zic_fit_statistic(fits[m], ZIC_STATISTIC_LOG_MARGINAL),
               zic_fit_statistic(simpler, ZIC_STATISTIC_DIC));
        zic_fit_free(simpler);
    }
}

static void print_coefficients(const zic_fit *fit)
{
    double mean[PARAMETERS], sd[PARAMETERS], lower[PARAMETERS], upper[PARAMETERS];
    CHECK(zic_fit_values(fit, ZIC_VALUES_SE, sd, PARAMETERS, &error));
    CHECK(zic_fit_intervals(fit, 0.95, ZIC_SCALE_LINK, mean, lower, upper, PARAMETERS, &error));
    printf("\n%-41s%9s%9s%10s%10s%12s%9s\n", models[CHOSEN].name, "Mean", "SD", "2.5%", "97.5%",
           "paper: mean", "SD");
    for (int j = 0; j < PARAMETERS; j++) {
        printf("%-7s%-34s%9.4f%9.4f%10.4f%10.4f",
               zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)),
               zic_fit_parameter_name(fit, j), mean[j], sd[j], lower[j], upper[j]);
        if (j < COEFFICIENTS)
            printf("%12.4f%9.4f", published[j][0], published[j][1]);
        printf("\n");
    }
}

static const double *column_of(const zic_table *table, const char *name)
{
    int64_t column;
    const double *numbers;
    CHECK(zic_table_find_column(table, name, &column, &error));
    CHECK(zic_table_numbers(table, column, &numbers, &error));
    return numbers;
}

/* The paper's Figure 1: a histogram of the counts, and their map. */
static void draw_cases(plot *figure, const zic_table *table, const map_raster *state)
{
    enum {
        BARS = 20,
        BAR_WIDTH = 10
    };
    const double *cases = column_of(table, "cases");
    map_places places = {zic_table_row_count(table), column_of(table, "lon"),
                         column_of(table, "lat"), true};
    double middle[BARS], counties[BARS] = {0};
    for (int bar = 0; bar < BARS; bar++)
        middle[bar] = (bar + 0.5) * BAR_WIDTH;
    for (int64_t i = 0; i < places.count; i++)
        counties[(int)fmin(cases[i] / BAR_WIDTH, BARS - 1)]++;
    plot_panel(figure, "Confirmed cases, 2007 to 2011", "Cases", "Counties");
    plot_set(figure, "set boxwidth %g\nset xrange [0:%d]\nset yrange [0:*]", 0.9 * BAR_WIDTH,
             BARS * BAR_WIDTH);
    plot_series(figure, NULL, "boxes fill solid noborder lt 1", BARS,
                PLOT_COLUMNS(middle, counties));
    plot_cells_within(figure, "Cases at the nearest county seat", state, &places, cases,
                      MAP_COUNTS);
}

/* The paper's Figures 1 and 3. */
static const char *draw_figures(const zic_table *table, const zic_fit *fit, const char *path,
                                const char *border_path)
{
    enum {
        CELLS = 300,
        PANEL_WIDTH = 470,
        PANEL_HEIGHT = 600
    };
    zic_table *outline;
    zic_result *grid, *border;
    map_raster raster;
    CHECK(zic_table_read_areas(border_path, &outline, &error));
    if (outline == NULL)
        return "the state's border is missing, or is not GeoJSON";
    CHECK(zic_table_outlines(outline, &border, &error));
    CHECK(zic_fit_field_grid(fit, 0, NAN, outline, CELLS, &grid, &error));
    CHECK(map_raster_init(&raster, fit, 0, grid, border, &error));
    plot *figure = plot_new(2, 2, PANEL_WIDTH, PANEL_HEIGHT);
    draw_cases(figure, table, &raster);
    plot_field_mean(figure, "Posterior mean of the field", &raster);
    plot_field_sd(figure, "Posterior standard deviation", &raster);
    map_raster_free(&raster);
    zic_result_free(grid);
    zic_result_free(border);
    zic_table_free(outline);
    return plot_finish(figure, path);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 4) {
        fputs("Usage: lyme_illinois COUNTIES.csv [FIGURES.svg [BORDER.geojson]]\n", stderr);
        return EXIT_FAILURE;
    }
    zic_table *table;
    zic_fit *fits[MODELS];
    CHECK(zic_table_read_csv(argv[1], NULL, &table, &error));
    for (int m = 0; m < MODELS; m++)
        fits[m] = fit_model(table, m, both_covariates);
    print_criteria(table, fits);
    print_coefficients(fits[CHOSEN]);
    printf("\n%s", differences);
    const char *border = argc > 3 ? argv[3] : usual_border;
    const char *fault = argc > 2 ? draw_figures(table, fits[CHOSEN], argv[2], border) : NULL;
    if (fault)
        fprintf(stderr, "cannot draw %s: %s\n", argv[2], fault);
    for (int m = 0; m < MODELS; m++)
        zic_fit_free(fits[m]);
    zic_table_free(table);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
