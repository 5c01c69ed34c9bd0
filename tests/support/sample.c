#include "sample.h"

#include "base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Arrivals of a unit-rate process before time mu, which owes nothing to the library's sampler. */
static double count_arrivals(zi_random *random, double mu)
{
    int count = -1;
    double time = 0;
    do {
        time -= log(zi_random_uniform(random));
        count++;
    } while (time < mu);
    return count;
}

sample sample_new(int64_t rows, double theta, double inflation, uint64_t seed)
{
    sample data = {rows, calloc((size_t)rows * SAMPLE_COLUMNS, sizeof(double)),
                   calloc((size_t)rows, sizeof(double))};
    zi_random random;
    zi_random_init(&random, seed, 0);
    for (int64_t i = 0; i < rows; i++) {
        double *x = data.x + i;
        for (int64_t j = 0; j < SAMPLE_COLUMNS; j++)
            x[j * rows] = j == 0 ? 1 : zi_random_normal(&random);
        double mu = exp(1 + 0.4 * x[rows] - 0.3 * x[2 * rows]),
               odds = inflation / (1 - inflation) * exp(0.6 * x[3 * rows]);
        mu *= isinf(theta) ? 1 : zi_random_gamma(&random, theta) / theta;
        data.y[i] =
            zi_random_uniform(&random) < odds / (1 + odds) ? 0 : count_arrivals(&random, mu);
    }
    return data;
}

void sample_free(sample *data)
{
    free(data->x);
    free(data->y);
}

zic_design *sample_design(const sample *data, int64_t count, int64_t zero, int64_t dispersion)
{
    zic_design *design = NULL;
    const int64_t widths[] = {count, zero, dispersion};
    assert_ok(zic_design_new(data->rows, data->y, 1, &design, &error));
    for (int32_t part = 0; part < 3; part++)
        if (widths[part] != 1)
            assert_ok(zic_design_set_matrix(design, part, data->x, widths[part], 1, data->rows,
                                            NULL, &error));
    return design;
}

zic_spec *spec_of(int32_t family, int32_t zeros)
{
    zic_spec *spec = NULL;
    assert_ok(zic_spec_new(family, zeros, &spec, &error));
    return spec;
}

zic_spec *textbook_spec(int32_t family, int32_t zeros)
{
    zic_spec *spec = spec_of(family, zeros);
    assert_ok(zic_spec_set_penalty(spec, 0, &error));
    return spec;
}

estimates estimate_with(zic_spec *spec, zic_design *design)
{
    zic_fit *fit = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    zic_design_free(design);
    estimates found = {.outcome = zic_fit_outcome(fit),
                       .size = zic_fit_parameter_count(fit),
                       .loglik = zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK)};
    assert_true(found.size <= MOST_PARAMETERS);
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, found.estimate, found.size, &error));
    assert_ok(zic_fit_values(fit, ZIC_VALUES_SE, found.se, found.size, &error));
    for (int64_t j = 0; j < found.size; j++) {
        found.flags[j] = zic_fit_parameter_flag(fit, j);
        assert_true(found.flags[j] == ZIC_FLAG_NONE
                        ? isfinite(found.se[j]) && isfinite(found.estimate[j])
                        : isnan(found.se[j]));
    }
    for (int64_t i = 0; i < zic_fit_note_count(fit); i++) {
        size_t used = strlen(found.notes);
        snprintf(found.notes + used, sizeof found.notes - used, "%s\n", zic_fit_note(fit, i));
    }
    zic_fit_free(fit);
    return found;
}

estimates estimate(int32_t family, int32_t zeros, zic_design *design)
{
    return estimate_with(spec_of(family, zeros), design);
}
