/* Simulated columns, and the draws that fill them. */
#include "harness.h"

#include <string.h>

RELEASER(zic_table)

double *trial_numbers(trial *t, int64_t count)
{
    return trial_memory((size_t)count * sizeof(double));
}

frame *frame_new(trial *t, int64_t rows)
{
    frame *self = trial_memory(sizeof *self);
    self->trial = t;
    self->rows = rows;
    return self;
}

int64_t frame_rows(const frame *rows)
{
    return rows->rows;
}

double *frame_column(frame *rows, const char *name)
{
    for (int k = 0; k < rows->columns; k++)
        if (!strcmp(rows->names[k], name))
            return rows->values[k];
    REQUIRE(rows->columns < MOST_COLUMNS, "too many columns");
    size_t size = strlen(name) + 1;
    rows->names[rows->columns] = memcpy(trial_memory(size), name, size);
    return rows->values[rows->columns++] = trial_numbers(rows->trial, rows->rows);
}

double *frame_normal(frame *rows, const char *name)
{
    double *values = frame_column(rows, name);
    for (int64_t i = 0; i < rows->rows; i++)
        values[i] = draw_normal(rows->trial, 0, 1);
    return values;
}

const zic_table *frame_table(frame *rows)
{
    zic_table *table = NULL;
    MUST(zic_table_new(rows->rows, &table, &error));
    trial_keep(table, release_zic_table);
    for (int k = 0; k < rows->columns; k++)
        MUST(zic_table_add_numeric(table, rows->names[k], rows->values[k], rows->rows, &error));
    return table;
}

double draw_normal(trial *t, double mean, double sd)
{
    return mean + sd * zi_random_normal(&t->random);
}

bool draw_event(trial *t, double probability)
{
    return zi_random_uniform(&t->random) < probability;
}

double draw_inflated(trial *t, double mu, double theta, double pi)
{
    return draw_event(t, pi) ? 0 : zi_random_nb(&t->random, mu, theta);
}

double draw_hurdle(trial *t, double mu, double theta, double pi)
{
    double y = 0;
    if (!draw_event(t, pi))
        while (y == 0)
            y = zi_random_nb(&t->random, mu, theta);
    return y;
}
