/* Sets up and runs scenarios. */
#include "uses.h"

#include "density/sample.h"

#include <stdio.h>
#include <stdlib.h>

_Thread_local double scene_numbers[2][MOST_SCENE_ROWS];

void digest_bytes(trial *run, const void *bytes, size_t size)
{
    for (size_t k = 0; k < size; k++)
        run->digest = zi_mix_bits(run->digest + 1) ^ ((const unsigned char *)bytes)[k];
}

void digest_numbers(trial *run, const double *numbers, int64_t count)
{
    digest_bytes(run, numbers, (size_t)count * sizeof *numbers);
}

zic_status digest_fit(trial *run, const zic_fit *fit, zic_error **error)
{
    char summary[MOST_SCENE_TEXT];
    double *values = scene_numbers[0];
    int64_t count = zic_fit_parameter_count(fit), needed = 0;
    for (int32_t kind = ZIC_VALUES_ESTIMATE; kind <= ZIC_VALUES_SE; kind++) {
        ZI_CHECK(zic_fit_values(fit, kind, values, count, error));
        digest_numbers(run, values, count);
    }
    ZI_CHECK(zic_fit_summary(fit, summary, sizeof summary, &needed, error));
    digest_bytes(run, summary, (size_t)needed);
    return ZIC_OK;
}

/* Areas lie on a square grid at (u, v). `h` is a grouping that crosses them at random. Decimals are
 * written from whole numbers, so that the locale does not matter. */
static void simulate(scene *self)
{
    enum {
        LINE = 64,
        TIMES = 4
    };
    int side = (int)sqrt((double)self->rows / 6);
    self->areas = (int64_t)side * side;
    self->csv = malloc((size_t)(self->rows + 1) * LINE);
    assert_non_null(self->csv);
    self->size = snprintf(self->csv, LINE, "y,x,arm,area,h,t,u,v,w\n");
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int i = 0; i < self->rows; i++) {
        int area = (int)(i % self->areas), u = area % side, v = area / side;
        int x = (int)zi_random_index(&random, 1000), t = (int)(i / self->areas % TIMES);
        int h = (int)zi_random_index(&random, zi_min(self->areas, 300));
        double eta = 1 + 8e-4 * x + 0.6 * sin(1.3 * u) * cos(v) + 0.3 * sin(2.0 * h) + 0.1 * t;
        double y = zi_random_uniform(&random) < 0.3 ? 0 : zi_random_nb(&random, exp(eta), 4);
        self->size +=
            snprintf(self->csv + self->size, LINE, "%d,0.%03d,%s,%d,%d,%d,%d,%d,%d\n", (int)y, x,
                     i % 5 < 2 ? "\"caf\xC3\xA9\"" : "tea", area, h, t, u, v, 1 + i % 3);
    }
}

static zic_status set_grid(zic_design *design, int64_t areas, zic_error **error)
{
    static _Thread_local int32_t from[MOST_SCENE_ROWS / 3], to[MOST_SCENE_ROWS / 3];
    int32_t side = (int32_t)sqrt((double)areas), edges = 0;
    for (int32_t area = 0; area < areas; area++) {
        from[edges] = area;
        to[edges++] = area % side ? area - 1 : area;
        from[edges] = area;
        to[edges++] = area >= side ? area - side : area;
    }
    zic_graph *graph = NULL;
    ZI_CHECK(zic_graph_from_indices(areas, edges, from, to, &graph, error));
    zic_status status = zic_design_set_graph(design, graph, error);
    zic_graph_free(graph);
    return status;
}

static zic_status new_spec(const scene_model *model, const trial *run, zic_spec **spec,
                           zic_error **error)
{
    ZI_CHECK(zic_spec_new(model->family, model->zeros, spec, error));
    ZI_CHECK(zic_spec_set_method(*spec, model->method, error));
    ZI_CHECK(zic_spec_set_threads(*spec, run->threads, error));
    ZI_CHECK(zic_spec_set_progress(*spec, run->progress, run->payload, error));
    ZI_CHECK(zic_spec_set_restarts(*spec, 1, error));
    if (model->method == ZIC_METHOD_NUTS) {
        ZI_CHECK(zic_spec_set_chains(*spec, 2, error));
        ZI_CHECK(zic_spec_set_warmup(*spec, 30, error));
        ZI_CHECK(zic_spec_set_draws(*spec, 30, error));
        ZI_CHECK(zic_spec_set_max_depth(*spec, 3, error));
        ZI_CHECK(zic_spec_set_acceptance(*spec, 0.8, error));
    }
    if (model->method == ZIC_METHOD_NUTS || model->method == ZIC_METHOD_INLA)
        ZI_CHECK(zic_spec_parse_prior(*spec, "coef ~ normal(0, 1.5)", error));
    return ZIC_OK;
}

static zic_status read_and_fit(const scene_model *model, const zic_spec *spec, scene *self,
                               zic_error **error)
{
    zic_table *table = NULL;
    ZI_CHECK(zic_table_parse_csv(self->csv, self->size, NULL, &table, error));
    self->table = table;
    ZI_CHECK(zic_design_from_formula(self->table, model->formula, &self->design, error));
    if (strstr(model->formula, "(area)"))
        ZI_CHECK(set_grid(self->design, self->areas, error));
    if (strstr(model->formula, "matern")) {
        double edge = 1 + sqrt((double)self->areas) / 30;
        ZI_CHECK(zic_design_set_mesh_lengths(self->design, edge, 0, 1, error));
    }
    return zic_fit_new(spec, self->design, &self->fit, error);
}

static void free_handles(scene *self)
{
    zic_fit_free(self->fit);
    zic_design_free(self->design);
    zic_table_free(self->table);
}

scene scene_new(const scenario *chosen, int64_t rows)
{
    scene made = {.rows = rows};
    assert_true(rows < MOST_SCENE_ROWS / 2);
    simulate(&made);
    if (chosen->use) {
        zic_spec *spec = NULL;
        assert_ok(new_spec(chosen->model, &(trial){.threads = 1}, &spec, &error));
        assert_ok(read_and_fit(chosen->model, spec, &made, &error));
        zic_spec_free(spec);
    }
    return made;
}

void scene_free(scene *given)
{
    free_handles(given);
    free(given->csv);
}

zic_status scenario_run(const scenario *chosen, const scene *given, trial *run, zic_error **error)
{
    zic_status status;
    zic_spec *spec = NULL;
    scene own = {given->rows, given->size, given->areas, given->csv};
    ZI_TRY(new_spec(chosen->model, run, &spec, error));
    if (chosen->use) {
        ZI_TRY(chosen->use(given, spec, run, error));
    } else {
        ZI_TRY(read_and_fit(chosen->model, spec, &own, error));
        ZI_TRY(digest_fit(run, own.fit, error));
    }
out:
    free_handles(&own);
    zic_spec_free(spec);
    return status;
}

uint64_t scenario_digest(const scenario *chosen, const scene *given, int32_t threads)
{
    trial run = {.threads = threads};
    zic_error *error = NULL;
    if (scenario_run(chosen, given, &run, &error) != ZIC_OK)
        fail_msg("%s: %s", chosen->name, zic_error_message(error));
    return run.digest;
}
