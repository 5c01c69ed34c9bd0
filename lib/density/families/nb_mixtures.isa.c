/* NB-Shanker, NB-Lindley and NB-Sushila: Y | lambda ~ NB(r, exp(-lambda)), where lambda has the
 * density t^2 / (a t + 1) (a + lambda) exp(-t lambda), with a = t, 1 or a free shape. That density
 * is exponential with probability 1 - w, and gamma of shape 2 with w = 1 / (a t + 1). Then
 *
 *     P(Y >= y) = W(y) (1 + w t Delta(y)),
 *     f(y) = W(y) t / (r + t + y) (1 - w + w t Delta(y + 1)),
 *     E[Y] = r (1 + w t / (t - 1)) / (t - 1),
 *
 * with W(y) = Gamma(r + y) Gamma(r + t) / (Gamma(r) Gamma(r + t + y)), which is the tail of
 * Waring's distribution, and Delta(y) = digamma(r + t + y) - digamma(r + t). The predictors are
 * log E[Y], log(t - 1) and log a; `theta` is t and `size` is r. */
#include "density/gamma_vec.h"
#include "density/sample.h"
#include "density/special.h"
#include "density/taylor_vec.h"

/* log(r / t) is held within this of 0. Below, log f(y) goes on as a straight line. */
static const double log_ratio_limit = 200;

/* What the dispersion and shape decide. Most models have one of each, so it is rarely renewed. */
typedef struct {
    vec dispersion, shape, t;
    vec_taylor log_t, log_a, log_rest; /* log_rest = log(1 - w) */
    vec_taylor shift;                  /* log(r / t) - eta, with the slope of eta added */
} mixing;

VEC_INLINE void set_mixing(vec_form form, mixing *m, bool shanker, vec dispersion, vec shape)
{
    vec_taylor none, log_s, log_odds, minus, log_t_over_s, weight;
    m->dispersion = dispersion;
    m->shape = shape;
    m->t = 1 + vec_exp_bounded(dispersion);
    vec_taylor_line(form, &none, (vec){0}, VEC_COUNT, 0);
    vec_taylor_line(form, &log_s, dispersion, VEC_DISPERSION, 1);
    vec_taylor_softplus(form, &m->log_t, &none, 1, &log_s);
    vec_taylor_line(form, &m->log_a, shape, VEC_SHAPE, 1);
    vec_taylor_sum(form, &m->log_a, &m->log_a, shanker, &m->log_t);
    vec_taylor_sum(form, &log_odds, &m->log_a, 1, &m->log_t);
    vec_taylor_sum(form, &minus, &none, -1, &log_odds);
    vec_taylor_softplus(form, &m->log_rest, &none, -1, &minus);
    vec_taylor_sum(form, &minus, &none, -1, &log_s);
    vec_taylor_softplus(form, &log_t_over_s, &none, 1, &minus);
    vec_taylor_softplus(form, &weight, &log_t_over_s, -1, &log_odds);
    vec_taylor_line(form, &m->shift, (vec){0}, VEC_COUNT, 1);
    vec_taylor_sum(form, &m->shift, &m->shift, -1, &log_t_over_s);
    vec_taylor_softplus(form, &m->shift, &m->shift, -1, &weight);
}

/* With z = log(r / t), f(0) = (1 + (1 - w) exp(z)) / (1 + exp(z))^2. */
VEC_INLINE void log_zero(vec_form form, const mixing *m, const vec_taylor *z, vec_curve softplus,
                         vec_taylor *f)
{
    vec_taylor moved;
    vec_taylor_line(form, f, (vec){0}, VEC_COUNT, 0);
    vec_taylor_compose(form, f, f, -2, softplus, z);
    vec_taylor_sum(form, &moved, z, 1, &m->log_rest);
    vec_taylor_softplus(form, f, f, 1, &moved);
}

/* log Delta as a function of log x, from the derivatives of the log-gamma difference. */
VEC_INLINE vec_curve log_delta(vec_scaled gamma, vec log_x)
{
    vec inverse = 1 / gamma.e[1];
    vec_curve d = vec_curve_in_log(gamma.e[1], gamma.e[2] * inverse, gamma.e[3] * inverse,
                                   gamma.e[4] * inverse);
    vec square = d.d[1] * d.d[1];
    return (vec_curve){{vec_log(d.d[0]) - log_x, d.d[1], d.d[2] - square,
                        d.d[3] + d.d[1] * (2 * square - 3 * d.d[2])}};
}

/* With x = r + t, f(y) = (r)_y / (x)_(y + 1) t (1 - w) (1 + Delta(y + 1) / a). */
VEC_INLINE void log_count(vec_form form, const mixing *m, const vec_taylor *z, vec_curve softplus,
                          vec y, vec_taylor *f)
{
    vec_taylor log_r, log_x, odds;
    vec r = m->t * vec_exp_bounded(z->d[ZI_D0]);
    vec_taylor_sum(form, &log_r, z, 1, &m->log_t);
    vec_taylor_compose(form, &log_x, &m->log_t, 1, softplus, z);
    vec_taylor_sum(form, f, &m->log_t, 1, &m->log_rest);
    vec_taylor_compose(form, f, f, 1, vec_log_rising(r, log_r.d[ZI_D0], y, form.order), &log_r);
    vec_scaled gamma = vec_log_rising_scaled(r + m->t, log_x.d[ZI_D0], y + 1, form.order + 1);
    vec_taylor_compose(form, f, f, -1,
                       vec_curve_in_log(gamma.e[0], gamma.e[1], gamma.e[2], gamma.e[3]), &log_x);
    vec_taylor_line(form, &odds, (vec){0}, VEC_COUNT, 0);
    vec_taylor_sum(form, &odds, &odds, -1, &m->log_a);
    vec_taylor_compose(form, &odds, &odds, 1, log_delta(gamma, log_x.d[ZI_D0]), &log_x);
    vec_taylor_softplus(form, f, f, 1, &odds);
}

VEC_INLINE void sweep(int order, int variables, bool shanker, const zi_rows *rows, zi_jet *at_y,
                      zi_jet *at_zero)
{
    const vec_form form = {variables, order};
    mixing m;
    for (int i = 0, end = zi_padded(rows->count); i < end; i += VEC_LANES) {
        vec dispersion = vec_log_theta(rows, i);
        vec shape = variables > VEC_SHAPE
                        ? vec_held_dispersion(vec_load(rows->predictor[ZI_SHAPE] + i))
                        : (vec){0};
        if (i == 0 || vec_any((dispersion != m.dispersion) | (shape != m.shape)))
            set_mixing(form, &m, shanker, dispersion, shape);
        vec_taylor z, f;
        vec_taylor_line(form, &z, vec_load(rows->predictor[ZI_COUNT] + i), VEC_COUNT, 0);
        vec_taylor_sum(form, &z, &z, 1, &m.shift);
        vec beyond = vec_at_most(z.d[ZI_D0] + log_ratio_limit, 0);
        z.d[ZI_D0] = vec_at_most(vec_at_least(z.d[ZI_D0], -log_ratio_limit), log_ratio_limit);
        vec_curve softplus = vec_softplus(z.d[ZI_D0]);
        if (at_y) {
            vec y = vec_load(rows->y + i);
            log_count(form, &m, &z, softplus, y, &f);
            f.d[ZI_D0] += vec_select(y > 0, beyond, (vec){0});
            vec_taylor_store(form, &f, at_y, i);
        }
        if (at_zero) {
            log_zero(form, &m, &z, softplus, &f);
            vec_taylor_store(form, &f, at_zero, i);
        }
    }
}

static void evaluate_fixed_shape(bool shanker, const zi_rows *rows, int order, zi_jet *at_y,
                                 zi_jet *at_zero)
{
    VEC_WITH_ORDER(sweep, order, 2, shanker, rows, at_y, at_zero);
}

static void evaluate_shanker(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    evaluate_fixed_shape(true, rows, order, at_y, at_zero);
}

static void evaluate_lindley(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    evaluate_fixed_shape(false, rows, order, at_y, at_zero);
}

static void evaluate_sushila(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    VEC_WITH_ORDER(sweep, order, 3, false, rows, at_y, at_zero);
}

/* 1 - w + w t Delta. */
static double mixing_factor(const zi_parameters *p, double delta)
{
    return p->chance.upper + p->chance.lower * p->theta * delta;
}

static double log_pmf(double y, const zi_parameters *p)
{
    double r = p->size, t = p->theta;
    if (y == 0 && r < t)
        return log1p(-p->chance.lower * (r / (r + t))) - log1p(r / t);
    if (r == 0 || isinf(r))
        return -INFINITY;
    return zi_log_rising_ratio(r, t, y) - log1p((r + y) / t) +
           log(mixing_factor(p, zi_digamma_gap(r + t, y + 1)));
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    double r = p->size, t = p->theta;
    if (y == 0 || r == 0 || isinf(r))
        return zi_log_tails_from_lower(log_pmf(0, p));
    return zi_log_tails_from_upper(zi_log_rising_ratio(r, t, y + 1) +
                                   log1p(p->chance.lower * t * zi_digamma_gap(r + t, y + 1)));
}

static void ratios(double first, int count, const zi_parameters *p, double *ratio)
{
    double x = p->size + p->theta, factor = mixing_factor(p, zi_digamma_gap(x, first + 1));
    for (int k = 0; k < count; k++) {
        double inverse = 1 / (x + first + k + 1), step = p->chance.lower * p->theta * inverse;
        ratio[k] = (p->size + (first + k)) * inverse * (1 + step / factor);
        factor += step;
    }
}

/* With Z = exp(lambda) - 1, the mean is r E[Z] and the variance r E[Z + Z^2] + r^2 Var[Z]. */
static zi_moments moments(const zi_parameters *p)
{
    double r = p->size, t = p->theta, w = p->chance.lower;
    if (r == 0 || t <= 2 || isinf(p->mean))
        return (zi_moments){p->mean, r == 0 ? 0 : INFINITY};
    double square = 2 / (t - 1) / (t - 2) * (1 + w * (t / (t - 1) + t / (t - 2)));
    return (zi_moments){p->mean, p->mean + r * (r + 1) * square - p->mean * p->mean};
}

static double draw(const zi_parameters *p, zi_random *random)
{
    double lambda = zi_random_lindley(random, p->chance.lower) / p->theta;
    return p->size == 0 ? 0 : zi_random_nb(random, p->size * expm1(lambda), p->size);
}

static const zi_scalar_family scalar = {log_pmf, log_tails, ratios, moments, draw};

/* Relates the mean and r, given a and s = t - 1, which may be too small to show in t. */
static void derive(zi_parameters *p, double a, double s)
{
    double odds = a * p->theta, w = 1 / (1 + odds);
    double mean_over_r = s <= 0 ? INFINITY : (1 + w * p->theta / s) / s;
    p->chance = (zi_tails){w, 1 / (1 + 1 / odds)};
    if (isnan(p->size))
        p->size = p->mean / mean_over_r;
    else if (isnan(p->mean))
        p->mean = p->size == 0 ? 0 : p->size * mean_over_r;
}

/* No double tells a larger t from the limit. */
static const double largest_t = 1e60;

#define MIXTURE(id, a, ...)                                                                        \
    static void id##_from_predictors(zi_parameters *p)                                             \
    {                                                                                              \
        double s = p->theta;                                                                       \
        p->theta += 1;                                                                             \
        derive(p, a, s);                                                                           \
    }                                                                                              \
    static const char *id##_complete(zi_parameters *p)                                             \
    {                                                                                              \
        bool lacks_mean = isnan(p->size) && p->theta <= 1;                                         \
        p->theta = p->theta > largest_t ? largest_t : p->theta;                                    \
        derive(p, a, p->theta - 1);                                                                \
        return lacks_mean ? "the mean is infinite unless theta exceeds 1; give r in its place"     \
                          : NULL;                                                                  \
    }                                                                                              \
    const zi_family ZI_ISA(zi_family_nb_##id) = {                                                  \
        .name = "nb-" #id,                                                                         \
        .dispersion = "log(theta - 1) (larger means a lighter tail)",                              \
        .lower_limit = "infinite-mean (theta = 1)",                                                \
        .alternative = ZIC_PARAMETER_R,                                                            \
        .evaluate = evaluate_##id,                                                                 \
        .scalar = &scalar,                                                                         \
        .from_predictors = id##_from_predictors,                                                   \
        .complete = id##_complete,                                                                 \
        .start = start,                                                                            \
        __VA_ARGS__}

/* The variance is a poor guide to a power-law tail, so every search starts at t = 5. */
static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log(4);
}

MIXTURE(shanker, p->theta, .title = "NB-Shanker", .extra_predictors = 1,
        .upper_limit = "geometric");
MIXTURE(lindley, 1, .title = "NB-Lindley", .extra_predictors = 1, .upper_limit = "geometric");
MIXTURE(sushila, p->shape, .title = "NB-Sushila", .extra_predictors = 2,
        .upper_limit = "Poisson-Sushila");
