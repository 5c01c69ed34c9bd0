/* Consul's generalised Poisson, with mean mu and variance phi mu. With s = 1 / sqrt(phi),
 * theta = s mu and A = theta + (1 - s) y,
 *
 *     log f(y) = log theta + (y - 1) log A - A - log y!.
 *
 * If phi < 1, only counts with A > 0 can occur, and the formula sums to 1 only nearly. A mean so
 * small that even 1 is impossible gives 1 all that 0 leaves, so that a hurdle keeps a positive
 * count. */
#include "density/nb_mixture_vec.h"
#include "density/special.h"
#include "density/summed_tails.h"

/* Off the support log f(y) has this times A - 1: finite, as a search needs, and leading back. */
static const double wall = 1e6;

/* A is held above this, so that its inverse cube is finite. */
static const double least_rate = 1e-70;

/* (y - 1) log A, or 0 where y is, as a function of A. */
static vec_curve log_power(vec a, vec y)
{
    vec held = vec_at_least(a, least_rate), inverse = 1 / held, power = vec_at_least(y - 1, 0);
    vec slope = vec_select(a >= 0, power * inverse, (vec){0});
    return (vec_curve){{vec_select(a >= 0, power * vec_log(held), wall * (a - 1)),
                        vec_select(a >= 0, slope, vec_splat(wall)), -slope * inverse,
                        2 * slope * inverse * inverse}};
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {2, order};
    vec_taylor log_s, lambda, log_theta, theta, linear, f;
    FOR_LANES(i, rows->count)
    {
        if (i == 0 || rows->table == NULL) {
            zi_taylor_line(form, &log_s, -vec_log_theta(rows, i) / 2, VEC_DISPERSION, -0.5);
            vec_curve g = vec_exp_remainder(log_s.d[ZI_D0]);
            zi_taylor_apply(form, &lambda, (vec_curve){{-g.d[1], -g.d[2], -g.d[2], -g.d[2]}},
                            &log_s);
        }
        zi_taylor_line(form, &log_theta, vec_load(rows->predictor[ZI_COUNT] + i), VEC_COUNT, 1);
        zi_taylor_add(form, &log_theta, &log_theta, 1, &log_s);
        zi_taylor_exp(form, &theta, &log_theta);
        if (at_y) {
            vec y = vec_load(rows->y + i);
            zi_taylor_scale(form, &linear, y, &lambda);
            zi_taylor_add(form, &f, &linear, 1, &theta);
            vec_mask remainder = vec_select(y == 1, f.d[ZI_D0], (vec){0}) < 0;
            zi_taylor_apply(form, &f, log_power(f.d[ZI_D0], y), &f);
            zi_taylor_add(form, &linear, &linear, zi_constant_factor(rows), &theta);
            zi_taylor_add(form, &f, &f, -1, &linear);
            zi_taylor_scale(form, &log_theta, vec_at_most(y, 1), &log_theta);
            zi_taylor_add(form, &f, &f, 1, &log_theta);
            if (vec_any(remainder)) {
                zi_taylor_apply(form, &linear, zi_cloglog_curve(log_theta.d[ZI_D0]), &log_theta);
                zi_taylor_add(form, &linear, &linear, 1 - zi_constant_factor(rows), &theta);
                zi_taylor_select(form, &f, remainder, &linear, &f);
            }
            zi_taylor_store(form, &f, at_y, i);
        }
        if (at_zero) {
            zi_taylor_scale(form, &f, vec_splat(-1), &theta);
            zi_taylor_store(form, &f, at_zero, i);
        }
    }
}

/* In zi_parameters.derived. Lambda is 1 - s. */
enum {
    THETA,
    LAMBDA,
    LARGEST
};

static const zi_scalar_family scalar;

static double log_pmf(double y, const zi_parameters *p)
{
    double theta = p->derived[THETA], a = theta + p->derived[LAMBDA] * y;
    if (y == 0)
        return -theta;
    if (!(a > 0) || isinf(a))
        return y == 1 && a <= 0 ? zi_log_complement(-theta) : -INFINITY;
    double gap = (y - p->mean) / sqrt(p->theta);
    return log(theta / a) - zi_stirling_error(y) - zi_deviance_term(y, a, gap) - VEC_HALF_LOG_2PI -
           log(y) / 2;
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    return zi_summed_log_tails(&scalar, p, y, fmax(p->derived[LARGEST], 1));
}

static void ratios(double first, int count, const zi_parameters *p, double *ratio)
{
    double lambda = p->derived[LAMBDA];
    for (int k = 0; k < count; k++) {
        double y = first + k, a = p->derived[THETA] + lambda * y;
        double growth = y == 0 ? 0 : y * log1p(lambda / a);
        ratio[k] = a + lambda > 0 ? a / (y + 1) * exp(growth - lambda) : y == 0 ? expm1(a) : 0;
    }
}

static zi_moments moments(const zi_parameters *p)
{
    return (zi_moments){p->mean, p->theta * p->mean};
}

/* The error falls with f at the end of the support, so it vanishes unless that end is near. */
static double log_total(const zi_parameters *p)
{
    double largest = p->derived[LARGEST], middle = floor(p->mean);
    const double far = 40; /* in standard deviations, and in counts */
    if (largest > p->mean + far * (sqrt(p->theta * p->mean) + 1))
        return 0;
    double below = zi_log_pmf_sum(&scalar, p, middle, 0);
    return largest > middle ? zi_log_add(below, zi_log_pmf_sum(&scalar, p, middle + 1, largest))
                            : below;
}

static const zi_scalar_family scalar = {log_pmf, log_tails, ratios, moments,
                                        .log_total = log_total};

static const char *complete(zi_parameters *p)
{
    double theta = p->mean / sqrt(p->theta), lambda = -expm1(-log(p->theta) / 2);
    p->derived[THETA] = theta;
    p->derived[LAMBDA] = lambda;
    p->derived[LARGEST] = lambda < 0 ? fmax(ceil(-theta / lambda) - 1, 0) : INFINITY;
    return NULL;
}

/* Overdispersed, so that every count is possible. */
static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log1p(moments->mean / moments->theta);
}

const zi_family ZI_ISA(zi_family_genpois) = {
    .name = "genpois",
    .title = "generalised Poisson",
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_PHI, "log phi, where the variance is phi times the mean",
                .prior_sd = ZI_WIDE_PRIOR_SD}},
    .truncated_limit = "Borel",
    .contains = {{ZIC_FAMILY_POISSON, ZI_AT_ZERO_DISPERSION}},
    .count_terms = zi_factorial_terms,
    .evaluate = evaluate,
    .scalar = &scalar,
    .complete = complete,
    .start = start,
};
