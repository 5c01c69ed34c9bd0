#include "method/ml/dispersion_adjustment.h"

#include <math.h>

/* With this many positive counts for each parameter, the adjustment changes the variance by about
 * 1%, and is not worth its climb. */
static const double ample_counts = 50;

/* The likelihood bounds the variance only while the coefficients are fewer than the positive
 * counts. At most this share of those is counted. */
static const double most_share_of_counts = 0.5;

/* Of central differences in the dispersion predictor, along which log V is smooth. */
static const double step = 1e-2;

static double count_free(const zi_standardisation *basis, int predictor)
{
    const zi_standardised_part *part = &basis->parts[predictor];
    double count = 0;
    for (int64_t j = part->first; j < part->first + part->width; j++)
        count += !basis->aliased[j];
    return count;
}

/* Mixtures of the NB are left out, as their variance can be infinite. */
static bool has_plain_dispersion(const zi_problem *problem)
{
    const zi_family *family = problem->kernel->family;
    int32_t parent = family->needs_trials ? ZIC_FAMILY_BINOMIAL : ZIC_FAMILY_POISSON;
    return family->extra_predictors == 1 && problem->basis->parts[ZI_DISPERSION].has_intercept &&
           zi_family_contains(family, parent) != ZI_NOT_CONTAINED;
}

double zi_counts_per_parameter(const zi_problem *problem)
{
    double parameters = 0;
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        parameters += count_free(problem->basis, predictor);
    return has_plain_dispersion(problem)
               ? (problem->totals->weight - problem->totals->zeros) / parameters
               : INFINITY;
}

bool zi_dispersion_needs_adjustment(const zi_problem *problem)
{
    return zi_counts_per_parameter(problem) < ample_counts;
}

static double value_at(const zi_dispersion_adjustment *self, double intercept)
{
    double predictor[ZI_PREDICTORS];
    memcpy(predictor, self->predictor, sizeof predictor);
    predictor[ZI_DISPERSION] = intercept + self->offset;
    zi_parameters parameters = zi_family_parameters(self->family, predictor, self->trials);
    return self->coefficients / 2 * log(self->family->scalar->moments(&parameters).variance);
}

double zi_dispersion_adjustment_value(const zi_dispersion_adjustment *adjustment, const double *x)
{
    return value_at(adjustment, x[adjustment->coordinate]);
}

static double add_adjustment(const void *context, const double *x, double *gradient,
                             const zi_information *information)
{
    const zi_dispersion_adjustment *self = context;
    int64_t j = self->coordinate;
    double value = value_at(self, x[j]);
    if (!isfinite(value))
        return -INFINITY;
    if (gradient == NULL)
        return value;
    double up = value_at(self, x[j] + step), down = value_at(self, x[j] - step);
    gradient[j] += (up - down) / (2 * step);
    if (information)
        *zi_information_entry(information, j, j) -= (up - 2 * value + down) / (step * step);
    return value;
}

zi_objective zi_adjust_dispersion(zi_dispersion_adjustment *adjustment, const zi_problem *problem)
{
    const zi_totals *totals = problem->totals;
    const zi_standardisation *basis = problem->basis;
    double positive = totals->weight - totals->zeros;
    *adjustment = (zi_dispersion_adjustment){
        .adjusted = {problem->objective, adjustment, add_adjustment},
        .family = problem->kernel->family,
        .trials = round(totals->trials / totals->weight),
        .coordinate = basis->parts[ZI_DISPERSION].first,
        .coefficients = fmin(count_free(basis, ZI_COUNT), most_share_of_counts * positive),
        .offset = totals->offset[ZI_DISPERSION] / totals->weight};
    zi_parameters typical = {
        .mean = totals->y / positive, .theta = 1, .trials = adjustment->trials};
    adjustment->predictor[ZI_COUNT] = log(typical.mean);
    if (adjustment->family->start)
        adjustment->family->start(&typical, adjustment->predictor);
    return zi_penalised_objective(&adjustment->adjusted);
}
