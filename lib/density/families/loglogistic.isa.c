/* Log-logistic with mean mu and shape b, whose logarithm is logistic with the scale s = 1 / b:
 *
 *     log f(y) = log(b / y) + z - 2 log(1 + exp(z)),  z = b log(y / median),
 *
 * where mu / median = Gamma(1 + s) Gamma(1 - s). The mean exists if b > 1, so the dispersion
 * predictor is log(b - 1). */
#include "density/log_gamma_vec.h"
#include "density/special.h"
#include "density/taylor_algebra_vec.h"

/* f += lgamma(x), given log x. */
static void add_log_gamma(vec_form form, vec_taylor *f, const vec_taylor *log_x)
{
    vec l = log_x->d[ZI_D0], x = vec_exp_bounded(l);
    vec_curve g = zi_stirling_curve(x, form.order);
    g.d[0] += (x - 0.5) * l - x + VEC_HALF_LOG_2PI;
    g.d[1] += x * l - 0.5;
    g.d[2] += x * (l + 1);
    g.d[3] += x * (l + 2);
    vec_taylor term;
    zi_taylor_apply(form, &term, g, log_x);
    zi_taylor_add(form, f, f, 1, &term);
}

typedef struct {
    vec_taylor b, log_b, log_mean_over_median;
} shape_terms;

static void set_shape(vec_form form, shape_terms *shape, vec predictor)
{
    vec_taylor log_s, log_rest;
    zi_taylor_line(form, &log_rest, predictor, VEC_DISPERSION, 1);
    zi_taylor_softplus(form, &shape->log_b, &log_rest);
    zi_taylor_exp(form, &shape->b, &shape->log_b);
    zi_taylor_add(form, &log_rest, &log_rest, -1, &shape->log_b);
    zi_taylor_scale(form, &log_s, vec_splat(-1), &shape->log_b);
    shape->log_mean_over_median = log_s;
    add_log_gamma(form, &shape->log_mean_over_median, &log_s);
    add_log_gamma(form, &shape->log_mean_over_median, &log_rest);
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {2, order};
    shape_terms shape;
    vec_taylor z, f;
    FOR_LANES(i, rows->count)
    {
        if (i == 0 || rows->table == NULL)
            set_shape(form, &shape, vec_log_theta(rows, i));
        vec log_y = vec_log(vec_load(rows->y + i));
        zi_taylor_line(form, &z, log_y - vec_load(rows->predictor[ZI_COUNT] + i), VEC_COUNT, -1);
        zi_taylor_add(form, &z, &z, 1, &shape.log_mean_over_median);
        zi_taylor_multiply(form, &z, &z, &shape.b);
        zi_taylor_softplus(form, &f, &z);
        zi_taylor_add(form, &f, &z, -2, &f);
        zi_taylor_add(form, &f, &f, 1, &shape.log_b);
        f.d[ZI_D0] -= log_y;
        zi_taylor_store(form, &f, at_y, i);
    }
}

/* In zi_parameters.derived. */
enum {
    MEAN_OVER_MEDIAN
};

static zi_tails log_tails(double y, const zi_parameters *p)
{
    double z = p->theta * log(y / p->mean * p->derived[MEAN_OVER_MEDIAN]);
    return (zi_tails){-zi_log_add(0, -z), -zi_log_add(0, z)};
}

static double log_pmf(double y, const zi_parameters *p)
{
    zi_tails tails = log_tails(y, p);
    return y == 0 ? -INFINITY : log(p->theta) - log(y) + tails.lower + tails.upper;
}

/* The squared coefficient of variation is tan(x) / x - 1, with x = pi / b. */
static zi_moments moments(const zi_parameters *p)
{
    double x = M_PI / p->theta, x2 = x * x;
    double spread = x < 0.01 ? x2 * (1. / 3 + x2 * (2. / 15 + x2 * 17. / 315)) : tan(x) / x - 1;
    return (zi_moments){p->mean, p->theta > 2 ? p->mean * p->mean * spread : INFINITY};
}

static double draw(const zi_parameters *p, zi_random *random)
{
    double u = zi_random_uniform(random);
    return p->mean / p->derived[MEAN_OVER_MEDIAN] * pow(u / (1 - u), 1 / p->theta);
}

/* `excess` is b - 1, which may be too small to show in b. */
static void set_median(zi_parameters *p, double excess)
{
    double x = M_PI / p->theta;
    p->derived[MEAN_OVER_MEDIAN] = x / sin(x * fmin(excess, 1));
}

static void from_predictors(zi_parameters *p)
{
    double excess = p->theta;
    p->theta += 1;
    set_median(p, excess);
}

static const char *complete(zi_parameters *p)
{
    if (isnan(p->derived[MEAN_OVER_MEDIAN]))
        set_median(p, p->theta - 1);
    return p->mean == 0    ? "the mean must be positive"
           : p->theta <= 1 ? "the mean is infinite unless the shape exceeds 1"
                           : NULL;
}

/* Matches the variance of the logarithm, pi^2 / (3 b^2), to a log-normal's. */
static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log(fmax(M_PI / sqrt(3 * log1p(1 / moments->theta)) - 1, 0.5));
}

const zi_family ZI_ISA(zi_family_loglogistic) = {
    .name = "loglogistic",
    .title = "log-logistic",
    .support = ZI_SUPPORT_POSITIVE,
    .extra_predictors = 1,
    .extras =
        {{ZIC_PARAMETER_SHAPE, "log(shape - 1), where the log response has the scale 1 / shape",
          "infinite-mean log-logistic", NULL,
          "The amounts have so long a tail that the shape is 1 or less and no mean exists. The "
          "intercept is therefore infinite, and the ratios are ratios of medians.",
          ZI_WIDE_PRIOR_SD}},
    .evaluate = evaluate,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, NULL, moments, draw},
    .from_predictors = from_predictors,
    .complete = complete,
    .start = start,
};
