#include "grid.h"

#include "density/distribution.h"

#include <stdio.h>
#include <string.h>

enum {
    GROUPS = 12,
    TIMES = 6,
    TRIALS = 12
};

static const struct {
    const char *name, *count, *zero;
    bool one_factor;
    int32_t points;
} terms[] = {
    {"none", "", "", true},
    {"intercepts", "+ (1 | g)", "", true},
    {"slopes", "+ (1 + x | g)", "", true},
    {"both parts", "+ (1 |p| g)", "+ (1 |p| g)", true},
    {"crossed", "+ (1 | g) + (1 | t)", ""},
    {"ar1", "+ ar1(t)", ""},
    {"rw1", "+ rw1(t)", ""},
    {"rw2", "+ rw2(t)", ""},
    {"car", "+ car(g)", "+ car(g)"},
    {"icar", "+ icar(g)", ""},
    {"bym2", "+ bym2(g)", ""},
    {"matern", "+ matern(east, north)", ""},
    {"mesh", "+ matern(east, north)", "", .points = ZIC_POINTS_MESH},
    {"exponential", "+ exponential(east, north)", ""},
    {"knots", "+ matern(east, north)", "", .points = ZIC_POINTS_KNOTS},
    {"car:ar1", "+ car(g):ar1(t)", ""},
    {"matern:ar1", "+ matern(east, north):ar1(t)", ""},
    {"ar1 by group", "+ ar1(t | g)", ""},
    {"matern:iid", "+ matern(east, north):iid(t)", ""},
    {"trend and groups", "+ rw2(t) + (1 | g)", ""},
    {"smooths", "+ te(x, t, k = 3)", "+ s(g, k = 5)"},
    {"smooth and groups", "+ s(t, k = 4) + (1 | g)", ""},
};

int grid_term_count(void)
{
    return sizeof terms / sizeof *terms;
}

bool grid_term_has_one_factor(int term)
{
    return terms[term].one_factor;
}

const char *grid_term_name(int term)
{
    return terms[term].name;
}

int grid_term(const char *name)
{
    for (int term = 0; term < grid_term_count(); term++)
        if (strcmp(terms[term].name, name) == 0)
            return term;
    fail_msg("no term is called %s", name);
    return 0;
}

enum {
    X,
    G,
    T,
    EAST,
    NORTH,
    N,
    Y,
    COLUMNS
};

typedef double columns[COLUMNS][GRID_ROWS];

/* The groups are the areas of a 4 by 3 lattice, and their places. */
static void place_row(columns values, int row, int group, int time, double x)
{
    int north = group / 4;
    const double cells[] = {x, group, time, group % 4 + 0.1 * north, north, TRIALS};
    for (int k = 0; k < Y; k++)
        values[k][row] = cells[k];
}

static zic_table *table_of(columns values, int64_t rows, int count)
{
    static const char *const names[COLUMNS] = {"x", "g", "t", "east", "north", "n", "y"};
    zic_table *table = NULL;
    assert_ok(zic_table_new(rows, &table, &error));
    for (int k = 0; k < count; k++)
        assert_ok(zic_table_add_numeric(table, names[k], values[k], rows, &error));
    return table;
}

static int32_t label_of(int32_t group, bool disguised)
{
    return disguised && group < GROUPS ? GROUPS - 1 - group : group;
}

static zic_table *disguise(columns values)
{
    columns changed;
    for (int row = 0; row < GRID_ROWS; row++) {
        for (int k = 0; k < COLUMNS; k++)
            changed[k][row] = values[k][GRID_ROWS - 1 - row];
        changed[X][row] = 1000 * changed[X][row] + 50;
        changed[G][row] = label_of((int32_t)changed[G][row], true);
        changed[T][row] += 2000;
    }
    return table_of(changed, GRID_ROWS, COLUMNS);
}

static zic_table *simulate(const zi_response_distribution *law, bool disguised)
{
    columns values;
    zi_kernel kernel = kernel_of(law, ZI_ISA_BASELINE);
    zi_random random;
    zi_random_init(&random, 5, 0);
    for (int row = 0; row < GRID_ROWS; row++) {
        int group = row % GROUPS, time = row / GROUPS % TIMES;
        double x = zi_random_normal(&random), area = sin(0.9 * group), wave = cos(1.1 * time);
        place_row(values, row, group, time, x);
        double level = kernel.family->needs_trials ? -0.7 : 1.3;
        /* Theta and the shapes grow as the spread falls, and phi and sigma fall with it. */
        int32_t parameter = kernel.family->extras[0].parameter;
        double dispersion =
            parameter == ZIC_PARAMETER_PHI || parameter == ZIC_PARAMETER_SIGMA ? -0.3 : 1.5;
        const double predictors[ZI_PREDICTORS] = {level + 0.3 * x + 0.6 * area + 0.4 * wave,
                                                  -0.8 + 0.6 * cos(1.3 * group), dispersion, 0.3};
        zi_distribution distribution = zi_distribution_at(&kernel, predictors, TRIALS);
        values[Y][row] = zi_distribution_draw(&distribution, &random);
    }
    return disguised ? disguise(values) : table_of(values, GRID_ROWS, COLUMNS);
}

/* One more area, without data, borders the last. */
static void add_geometry(zic_design *design, int term, bool disguised)
{
    int32_t from[2 * GROUPS], to[2 * GROUPS], edges = 0;
    for (int32_t area = 0; area < GROUPS; area++)
        for (int32_t step = 1; step <= 4; step += 3)
            if (step == 1 ? area % 4 < 3 || area == GROUPS - 1 : area + step < GROUPS) {
                from[edges] = label_of(area, disguised);
                to[edges++] = label_of(area + step, disguised);
            }
    zic_graph *graph = NULL;
    assert_ok(zic_graph_from_indices(GROUPS + 1, edges, from, to, &graph, &error));
    assert_ok(zic_design_set_graph(design, graph, &error));
    zic_graph_free(graph);
    if (terms[term].points == ZIC_POINTS_MESH)
        assert_ok(zic_design_set_mesh_lengths(design, 1.6, 0.8, 1.5, &error));
    if (terms[term].points == ZIC_POINTS_KNOTS)
        assert_ok(zic_design_set_knots(design, 6, NULL, NULL, &error));
}

static zic_design *design_of(const grid_case *chosen)
{
    char text[128];
    bool has_zero_part = kernel_of(&chosen->law, ZI_ISA_BASELINE).uses[ZI_ZERO];
    snprintf(text, sizeof text, has_zero_part ? "y ~ x %s | 1 %s" : "y ~ x %s",
             terms[chosen->term].count, terms[chosen->term].zero);
    zic_table *table = simulate(&chosen->law, chosen->disguised);
    zic_formula *formula = NULL;
    zic_design *design = NULL;
    assert_ok(zic_formula_new(text, &formula, &error));
    if (zic_family_response(chosen->law.family) == ZIC_RESPONSE_SUCCESSES)
        assert_ok(zic_formula_set_trials(formula, "n", &error));
    assert_ok(zic_design_from_table(table, formula, &design, &error));
    add_geometry(design, chosen->term, chosen->disguised);
    zic_formula_free(formula);
    zic_table_free(table);
    return design;
}

/* A stated integration keeps INLA from checking itself by NUTS. */
static void spare_effort(zic_spec *spec)
{
    assert_ok(zic_spec_set_integration(spec, ZIC_INTEGRATION_CCD, &error));
    assert_ok(zic_spec_set_chains(spec, 1, &error));
    assert_ok(zic_spec_set_warmup(spec, 60, &error));
    assert_ok(zic_spec_set_draws(spec, 40, &error));
    assert_ok(zic_spec_set_max_depth(spec, 4, &error));
    assert_ok(zic_spec_set_acceptance(spec, 0.8, &error));
}

bool grid_has_heavy_posterior(const grid_case *chosen)
{
    return chosen->method == ZIC_METHOD_NUTS && chosen->law.family >= ZIC_FAMILY_NB_SHANKER &&
           chosen->law.family <= ZIC_FAMILY_NB_SUSHILA;
}

zic_status grid_fit(const grid_case *chosen, zic_design **design, zic_fit **fit,
                    zic_error **error_out)
{
    zic_spec *spec = NULL;
    assert_ok(zic_spec_new(chosen->law.family, chosen->law.zeros, &spec, &error));
    assert_ok(zic_spec_set_threshold(spec, chosen->law.threshold, &error));
    assert_ok(zic_spec_set_method(spec, chosen->method, &error));
    assert_ok(zic_spec_set_threads(spec, 1, &error));
    if (!chosen->thorough && !grid_has_heavy_posterior(chosen))
        spare_effort(spec);
    zic_design *rows = design_of(chosen);
    zic_status status = zic_fit_new(spec, rows, fit, error_out);
    zic_spec_free(spec);
    if (design)
        *design = rows;
    else
        zic_design_free(rows);
    return status;
}

zic_table *grid_new_table(void)
{
    columns values;
    for (int row = 0; row < GRID_NEW_ROWS; row++)
        place_row(values, row, (5 * row) % GROUPS, row % TIMES, 0.3 * row - 1);
    values[G][4] = GROUPS;
    values[EAST][5] = 1.45;
    values[T][6] = TIMES;
    values[X][7] = NAN;
    return table_of(values, GRID_NEW_ROWS, Y);
}

zic_design *grid_new_rows(const zic_fit *fit)
{
    zic_table *table = grid_new_table();
    zic_design *design = NULL;
    assert_ok(zic_design_from_fit(table, fit, &design, &error));
    zic_table_free(table);
    return design;
}
