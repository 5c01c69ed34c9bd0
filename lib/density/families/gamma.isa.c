/* Gamma with mean mu and shape k. With t = log(y / mu) and Stirling's error s,
 *
 *     log f(y) = log(k / (2 pi)) / 2 - s(k) - log y - k (exp(t) - 1 - t),
 *
 * in which nothing cancels as k grows. */
#include "density/beta.h"
#include "density/log_gamma_vec.h"
#include "density/special.h"
#include "density/taylor_algebra_vec.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {2, order};
    vec_taylor k, constant, f;
    FOR_LANES(i, rows->count)
    {
        if (i == 0 || rows->table == NULL) {
            vec_curve s = zi_stirling_curve(vec_theta(rows, i), order);
            s.d[0] += VEC_HALF_LOG_2PI - vec_log_theta(rows, i) / 2;
            s.d[1] -= 0.5;
            zi_taylor_set(form, &constant, VEC_DISPERSION, s);
            zi_taylor_set(form, &k, VEC_DISPERSION, vec_exp_curve(vec_log_theta(rows, i)));
        }
        vec log_y = vec_log(vec_load(rows->y + i));
        vec_curve g = vec_exp_remainder(log_y - vec_load(rows->predictor[ZI_COUNT] + i));
        zi_taylor_set(form, &f, VEC_COUNT, (vec_curve){{-g.d[0], g.d[1], -g.d[2], g.d[3]}});
        zi_taylor_multiply(form, &f, &f, &k);
        zi_taylor_add(form, &f, &f, -1, &constant);
        f.d[ZI_D0] -= log_y;
        zi_taylor_store(form, &f, at_y, i);
    }
}

static double log_pmf(double y, const zi_parameters *p)
{
    return y == 0 ? -INFINITY : zi_gamma_log_kernel(y / p->mean * p->theta, p->theta) - log(y);
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    return zi_gamma_log_tails(y / p->mean * p->theta, p->theta);
}

static zi_moments moments(const zi_parameters *p)
{
    return (zi_moments){p->mean, p->mean * p->mean / p->theta};
}

/* A small shape can underflow, but a draw of 0 would belong to the hurdle. */
static double draw(const zi_parameters *p, zi_random *random)
{
    return fmax(p->mean * (zi_random_gamma(random, p->theta) / p->theta), DBL_MIN);
}

static const char *complete(zi_parameters *p)
{
    return p->mean == 0 ? "the mean must be positive" : NULL;
}

const zi_family ZI_ISA(zi_family_gamma) = {
    .name = "gamma",
    .title = "gamma",
    .support = ZI_SUPPORT_POSITIVE,
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_SHAPE,
                "log shape, where the variance is the squared mean over the shape"}},
    .evaluate = evaluate,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, NULL, moments, draw},
    .complete = complete,
};
