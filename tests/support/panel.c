#include "panel.h"

#include "density/sample.h"

#include <stdlib.h>

static double draw_count(const panel_law *law, double count, double zero, zi_random *random)
{
    if (zi_random_uniform(random) * (1 + exp(-zero)) < 1)
        return 0;
    double y;
    do
        y = zi_random_nb(random, exp(count), law->theta);
    while (law->hurdle && y == 0);
    return y;
}

zic_table *panel_new(panel_law law)
{
    static const char *const names[] = {"y", "x", "id", "side", "region", "trials", "weight"};
    int64_t rows = (int64_t)law.groups * law.visits;
    double *values = calloc((size_t)rows * PANEL_COLUMNS, sizeof *values), u = 0, v = 0;
    assert_non_null(values);
    zi_random random;
    zi_random_init(&random, law.seed, 0);
    for (int64_t i = 0; i < rows; i++) {
        if (i % law.visits == 0) {
            u = zi_random_normal(&random);
            v = law.correlation * u +
                sqrt(1 - law.correlation * law.correlation) * zi_random_normal(&random);
        }
        double x = zi_random_normal(&random);
        double y = draw_count(&law, 1 + 0.4 * x + law.count_sd * u,
                              -0.8 + 0.6 * x + law.zero_sd * v, &random);
        int64_t id = i / law.visits, region = id / 5;
        const double row[] = {y,
                              x,
                              (double)id,
                              (double)zi_random_index(&random, 6),
                              (double)region,
                              y + 1 + (double)zi_random_index(&random, 9),
                              (double)(1 + i % 3)};
        for (int column = 0; column < PANEL_COLUMNS; column++)
            values[column * rows + i] = row[column];
    }
    zic_table *table = NULL;
    assert_ok(zic_table_new(rows, &table, &error));
    for (int column = 0; column < PANEL_COLUMNS; column++)
        assert_ok(
            zic_table_add_numeric(table, names[column], values + column * rows, rows, &error));
    free(values);
    return table;
}

const double *panel_column(const zic_table *table, int column)
{
    const double *values = NULL;
    assert_ok(zic_table_numbers(table, column, &values, &error));
    return values;
}

zic_design *panel_design(const zic_table *table, const char *formula)
{
    zic_design *design = NULL;
    assert_ok(zic_design_from_formula(table, formula, &design, &error));
    return design;
}
