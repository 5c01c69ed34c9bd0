#include "clusters.h"

#include "density/sample.h"
#include "sample.h"

#include <stdlib.h>

enum {
    COLUMNS = 9
};

clusters clusters_new(int64_t rows, uint64_t seed)
{
    double *all = calloc((size_t)(COLUMNS * rows), sizeof *all), effects[CLUSTER_GROUPS];
    assert_non_null(all);
    clusters data = {rows,           all,
                     all + rows,     all + 2 * rows,
                     all + 3 * rows, all + 4 * rows,
                     all + 5 * rows, all + 6 * rows,
                     all + 7 * rows, all + 8 * rows};
    zi_random random;
    zi_random_init(&random, seed, 0);
    for (int g = 0; g < CLUSTER_GROUPS; g++)
        effects[g] = 0.5 * zi_random_normal(&random);
    for (int64_t i = 0; i < rows; i++) {
        int64_t g = i % CLUSTER_GROUPS, t = i / CLUSTER_GROUPS % CLUSTER_TIMES;
        data.g[i] = (double)g;
        data.clan[i] = floor(data.g[i] / 3);
        data.t[i] = (double)t;
        data.east[i] = cos(data.g[i] / 2);
        data.north[i] = sin(data.g[i] / 2) * (1 + data.g[i] / 10);
        data.x[i] = zi_random_normal(&random);
        data.y[i] = zi_random_nb(&random, exp(1.3 + 0.4 * data.x[i] + effects[g]), 4);
        data.y[i] *= zi_random_uniform(&random) > 0.25;
        data.trials[i] = fmax(data.y[i], 20);
        data.w[i] = 1;
    }
    return data;
}

void clusters_free(clusters *data)
{
    free(data->y);
}

static void set_ring(zic_design *design)
{
    int32_t from[CLUSTER_GROUPS], to[CLUSTER_GROUPS];
    for (int32_t g = 0; g < CLUSTER_GROUPS; g++) {
        from[g] = g;
        to[g] = (g + 1) % CLUSTER_GROUPS;
    }
    zic_graph *graph = NULL;
    assert_ok(zic_graph_from_indices(CLUSTER_GROUPS, CLUSTER_GROUPS, from, to, &graph, &error));
    assert_ok(zic_design_set_graph(design, graph, &error));
    zic_graph_free(graph);
}

zic_design *clusters_design(const clusters *data, const char *formula, int32_t weight_kind)
{
    static const char *const names[COLUMNS] = {"y",    "x",     "g",      "clan", "t",
                                               "east", "north", "trials", "w"};
    zic_table *table = NULL;
    zic_formula *stated = NULL;
    zic_design *design = NULL;
    assert_ok(zic_table_new(data->rows, &table, &error));
    for (int k = 0; k < COLUMNS; k++)
        assert_ok(
            zic_table_add_numeric(table, names[k], data->y + k * data->rows, data->rows, &error));
    assert_ok(zic_formula_new(formula, &stated, &error));
    assert_ok(zic_formula_set_weights(stated, weight_kind, "w", &error));
    assert_ok(zic_design_from_table(table, stated, &design, &error));
    set_ring(design);
    zic_formula_free(stated);
    zic_table_free(table);
    return design;
}

zic_spec *sampler_spec(int32_t family, int32_t zeros, int32_t chains, int32_t draws,
                       const char *const *priors)
{
    zic_spec *spec = spec_of(family, zeros);
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_NUTS, &error));
    assert_ok(zic_spec_set_threads(spec, 1, &error));
    assert_ok(zic_spec_set_chains(spec, chains, &error));
    assert_ok(zic_spec_set_warmup(spec, 150, &error));
    assert_ok(zic_spec_set_draws(spec, draws, &error));
    for (; priors && *priors; priors++)
        assert_ok(zic_spec_parse_prior(spec, *priors, &error));
    return spec;
}

zic_fit *sampled_fit(zic_spec *spec, zic_design *design)
{
    zic_fit *fit = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    zic_design_free(design);
    return fit;
}
