/* The parameters that all rows share, on their natural scale. */
#include "density/natural.h"
#include "result/fitted_latent.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* One parameter as a function of the predictors. */
typedef struct {
    zi_kernel kernel;
    int32_t parameter;
    double predictor[ZI_PREDICTORS];
} natural;

static double value_moved(natural self, int predictor, double distance)
{
    double value[ZI_NATURAL_PARAMETERS];
    self.predictor[predictor] += distance;
    zi_kernel_natural(&self.kernel, self.predictor, NAN, value);
    return value[self.parameter];
}

static bool is_intercept_alone(const zic_fit *fit, int predictor)
{
    if (predictor >= ZI_SHAPE)
        return true;
    for (int64_t k = 0; fit->latent && k < fit->latent->terms.size; k++)
        if (fit->latent->names[k].part == predictor)
            return false;
    int64_t first = fit->first[predictor];
    return fit->first[predictor + 1] == first + 1 && !fit->has_offset[predictor] &&
           strcmp(fit->names[first], zi_intercept_part.names[0]) == 0;
}

/* Lists the predictors that the parameter depends on and sets them to their estimates. Returns
 * their number, or 0 if any varies by row. */
static int bind_predictors(natural *self, const zic_fit *fit, int used[ZI_PREDICTORS])
{
    int count = 0;
    for (int k = 0; k < ZI_PREDICTORS; k++)
        if (fabs(value_moved(*self, k, 1) - value_moved(*self, k, 0)) > 0)
            used[count++] = k;
    for (int j = 0; j < count; j++) {
        if (!is_intercept_alone(fit, used[j]))
            return 0;
        self->predictor[used[j]] = fit->estimate[fit->first[used[j]]];
    }
    return count;
}

/* The value as one predictor goes on to infinity. Families hold a predictor short of that. */
static double limit_along(const natural *self, int predictor)
{
    const double unbounded = 1e30; /* the kernel holds a predictor beyond this, short of infinity */
    /* A flagged predictor that is still this near 0 lies on a ridge, and has no limit. */
    const double least_divergence = 5;
    if (fabs(self->predictor[predictor]) < least_divergence)
        return NAN;
    double value = value_moved(*self, predictor, copysign(INFINITY, self->predictor[predictor]));
    return value > unbounded ? INFINITY : value < 1 / unbounded ? 0 : value;
}

/* The standard error of the logarithm. */
static double relative_error(const natural *self, const zic_fit *fit, const int *used, int count)
{
    const double step = 1e-5;
    double slope[ZI_PREDICTORS], variance = 0;
    for (int j = 0; j < count; j++)
        slope[j] = log(value_moved(*self, used[j], step) / value_moved(*self, used[j], -step)) /
                   (2 * step);
    for (int j = 0; j < count; j++)
        for (int i = 0; i < count; i++)
            variance +=
                slope[i] * slope[j] *
                zi_covariance_entry(&fit->covariance, fit->first[used[i]], fit->first[used[j]]);
    return sqrt(variance);
}

typedef struct {
    double estimate, se, lower, upper;
} described;

static described describe(natural *self, const zic_fit *fit, double level)
{
    int used[ZI_PREDICTORS], flagged = 0, diverging = 0;
    int count = fit->quantiles ? 0 : bind_predictors(self, fit, used);
    if (count == 0)
        return (described){NAN, NAN, NAN, NAN};
    for (int j = 0; j < count; j++)
        if (fit->flags[fit->first[used[j]]] != ZIC_FLAG_NONE) {
            flagged++;
            diverging = used[j];
        }
    double value = value_moved(*self, 0, 0), z = gsl_cdf_ugaussian_Qinv((1 - level) / 2);
    /* Predictors that diverge together can leave a finite value, which the search has reached. */
    if (flagged > 0)
        return (described){flagged == 1 ? limit_along(self, diverging) : value, NAN, NAN, NAN};
    double error = relative_error(self, fit, used, count);
    if (count > 1)
        return (described){value, value * error, value * exp(-z * error), value * exp(z * error)};
    double reach = z * zi_fit_standard_error(fit, fit->first[used[0]]);
    double a = value_moved(*self, used[0], -reach), b = value_moved(*self, used[0], reach);
    return (described){value, value * error, fmin(a, b), fmax(a, b)};
}

zic_status zic_fit_natural(const zic_fit *fit, int32_t parameter, double level, double *estimate,
                           double *se, double *lower, double *upper, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE(zic_distribution_parameter_name(parameter), "`parameter` %d is not a ZIC_PARAMETER",
               parameter);
    ZI_REQUIRE(level > 0 && level < 1, "`level` is %g, but must lie between 0 and 1", level);
    natural self = {.parameter = parameter};
    ZI_CHECK(zi_kernel_init(&self.kernel, &fit->spec.law, ZI_ISA_BASELINE, error));
    described found = describe(&self, fit, level);
    double *outputs[] = {estimate, se, lower, upper};
    const double values[] = {found.estimate, found.se, found.lower, found.upper};
    for (int k = 0; k < ZI_LENGTH(outputs); k++)
        if (outputs[k])
            *outputs[k] = values[k];
    return ZIC_OK;
}
