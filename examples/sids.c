/* Sudden infant deaths in the counties of North Carolina: a zero-inflated Poisson model with a BYM2
 * field, by INLA, and the counties where the field raises the risk most.
 *
 * Usage, from the repository's root: sids [MAP.svg] */
#include "check.h"
#include "plot/map.h"

#include <math.h>

enum {
    COUNTIES = 100, /* the file lists them all for one period, then all for the other */
    ROWS = 2 * COUNTIES
};

static const double *numbers(const zic_table *table, const char *name)
{
    int64_t column;
    const double *values;
    CHECK(zic_table_find_column(table, name, &column, &error));
    CHECK(zic_table_numbers(table, column, &values, &error));
    return values;
}

int main(int argc, char **argv)
{
    zic_table *table, *edges;
    zic_graph *graph;
    zic_design *design;
    zic_spec *spec;
    zic_fit *fit;
    CHECK(zic_table_read_csv("examples/data/nc_sids.csv", NULL, &table, &error));
    CHECK(zic_table_read_csv("examples/data/nc_sids_adjacency.csv", NULL, &edges, &error));
    CHECK(zic_graph_from_table(edges, &graph, &error));
    CHECK(zic_design_from_formula(
        table, "deaths ~ I(nonwhite_births / births) + offset(log(births)) + bym2(county) | 1",
        &design, &error));
    CHECK(zic_design_set_graph(design, graph, &error));
    CHECK(zic_spec_new(ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, &spec, &error));
    CHECK(zic_spec_set_method(spec, ZIC_METHOD_INLA, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));

    char text[8192];
    double mean[ROWS], sd[ROWS];
    CHECK(zic_fit_summary(fit, text, sizeof text, NULL, &error));
    printf("%s\nCounties whose field is over 1.5 standard deviations above 0\n", text);
    CHECK(zic_fit_field_values(fit, 0, design, mean, sd, ROWS, &error));
    for (int i = 0; i < COUNTIES; i++)
        if (mean[i] > 1.5 * sd[i]) {
            CHECK(zic_table_cell(table, 0, i, text, sizeof text, NULL, &error));
            printf("  %-12s relative risk %.2f\n", text, exp(mean[i]));
        }

    const char *fault = NULL;
    if (argc > 1) {
        map_places seats = {COUNTIES, numbers(table, "lon"), numbers(table, "lat"), true};
        plot *figure = plot_new(2, 1, 800, 340);
        plot_cells(figure, "Posterior mean of the log relative risk", &seats, mean, MAP_SIGNED);
        plot_cells(figure, "Posterior standard deviation", &seats, sd, MAP_POSITIVE);
        fault = plot_finish(figure, argv[1]);
    }
    if (fault)
        fprintf(stderr, "cannot draw %s: %s\n", argv[1], fault);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    zic_graph_free(graph);
    zic_table_free(edges);
    zic_table_free(table);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
