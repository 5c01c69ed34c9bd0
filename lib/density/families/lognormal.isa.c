/* Log-normal with mean mu, whose logarithm has the SD sigma:
 *
 *     log f(y) = -log(sigma y sqrt(2 pi)) - z^2 / 2,  z = log(y / mu) / sigma + sigma / 2. */
#include "density/special.h"
#include "density/taylor_algebra_vec.h"

#include <gsl/gsl_sf_erf.h>

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {2, order};
    vec_taylor log_sigma, sigma, inverse, z;
    FOR_LANES(i, rows->count)
    {
        if (i == 0 || rows->table == NULL) {
            zi_taylor_line(form, &log_sigma, vec_log_theta(rows, i), VEC_DISPERSION, 1);
            zi_taylor_exp(form, &sigma, &log_sigma);
            zi_taylor_scale(form, &inverse, vec_splat(-1), &log_sigma);
            zi_taylor_exp(form, &inverse, &inverse);
        }
        vec log_y = vec_log(vec_load(rows->y + i));
        zi_taylor_line(form, &z, log_y - vec_load(rows->predictor[ZI_COUNT] + i), VEC_COUNT, -1);
        zi_taylor_multiply(form, &z, &z, &inverse);
        zi_taylor_add(form, &z, &z, 0.5, &sigma);
        vec at = z.d[ZI_D0];
        zi_taylor_apply(form, &z,
                        (vec_curve){{-at * at / 2 - log_y - VEC_HALF_LOG_2PI, -at, vec_splat(-1)}},
                        &z);
        zi_taylor_add(form, &z, &z, -1, &log_sigma);
        zi_taylor_store(form, &z, at_y, i);
    }
}

static double standardised(double y, const zi_parameters *p)
{
    return log(y / p->mean) / p->theta + p->theta / 2;
}

static double log_pmf(double y, const zi_parameters *p)
{
    double z = standardised(y, p);
    return y == 0 ? -INFINITY : -log(p->theta) - log(y) - VEC_HALF_LOG_2PI - z * z / 2;
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    /* Beyond this the polynomials of GSL's function, which calls no error handler, overflow. */
    const double farthest = 1e40;
    double z = standardised(y, p);
    double small = fabs(z) > farthest ? -z * z / 2 : gsl_sf_log_erfc(fabs(z) * M_SQRT1_2) - M_LN2;
    return z < 0 ? zi_log_tails_from_lower(small) : zi_log_tails_from_upper(small);
}

static zi_moments moments(const zi_parameters *p)
{
    return (zi_moments){p->mean, p->mean * p->mean * expm1(p->theta * p->theta)};
}

static double draw(const zi_parameters *p, zi_random *random)
{
    return fmax(p->mean * exp(p->theta * (zi_random_normal(random) - p->theta / 2)), DBL_MIN);
}

static const char *complete(zi_parameters *p)
{
    return p->mean == 0 ? "the mean must be positive" : NULL;
}

static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log(log1p(1 / moments->theta)) / 2;
}

const zi_family ZI_ISA(zi_family_lognormal) = {
    .name = "lognormal",
    .title = "log-normal",
    .support = ZI_SUPPORT_POSITIVE,
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_SIGMA, "log sigma, where sigma is the SD of the log response",
                .prior_sd = ZI_WIDE_PRIOR_SD}},
    .evaluate = evaluate,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, NULL, moments, draw},
    .complete = complete,
    .start = start,
};
