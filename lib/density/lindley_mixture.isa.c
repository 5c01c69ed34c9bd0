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
 * log E[Y], log(t - 1) and log(a t), which unlike log a stays finite as t grows. `theta` is t and
 * `size` is r. */
#include "density/kernel.h"
#include "density/lindley_mixture_vec.h"
#include "density/log_gamma_vec.h"
#include "density/sample.h"
#include "density/special.h"
#include "density/taylor_vec.h"

/* The count predictor is held above this. Below, log f(y) goes on as a straight line. */
static const double least_predictor = -160;

/* What the dispersion and shape decide. Values are on the natural scale, and only the derivatives
 * are those of logarithms, which saves taking any. */
typedef struct {
    vec s, t, a, w, rest; /* s = t - 1 and rest = 1 - w */
} mixing;

typedef struct {
    vec_taylor log_t, log_a, log_rest, z; /* z = log(r / t) */
} mixing_slopes;

VEC_INLINE mixing mixing_at(int variables, bool shanker, const zi_rows *rows, int i)
{
    vec s = vec_theta(rows, i), t = 1 + s, a = shanker ? t : vec_splat(1);
    if (variables > VEC_SHAPE)
        a = vec_exp_bounded(vec_held_dispersion(vec_load(rows->predictor[ZI_SHAPE] + i))) / t;
    vec w = 1 / (1 + a * t);
    return (mixing){s, t, a, w, a * t * w};
}

/* Whether the mixing density may differ from that of the vector before. In most models it never
 * does. */
VEC_INLINE bool is_new_mixing(int variables, const zi_rows *rows, int i)
{
    const double *shape = rows->predictor[ZI_SHAPE];
    return i == 0 || rows->table == NULL ||
           (variables > VEC_SHAPE &&
            vec_any(vec_load(shape + i) != vec_load(shape + i - VEC_LANES)));
}

/* z = eta - log(t / s) - log(1 + w t / s). */
VEC_INLINE void set_slopes(vec_form form, mixing_slopes *d, const mixing *m, bool shanker)
{
    vec_taylor none, log_s, log_odds, minus, log_t_over_s, weight;
    vec_taylor_line(form, &none, (vec){0}, VEC_COUNT, 0);
    vec_taylor_line(form, &log_s, (vec){0}, VEC_DISPERSION, 1);
    vec_taylor_softplus(form, &d->log_t, &none, 1, &log_s, m->s);
    vec_taylor_line(form, &d->log_a, (vec){0}, VEC_SHAPE, 1);
    vec_taylor_sum(form, &d->log_a, &d->log_a, form.variables > VEC_SHAPE ? -1 : shanker,
                   &d->log_t);
    vec_taylor_sum(form, &log_odds, &d->log_a, 1, &d->log_t);
    vec_taylor_sum(form, &minus, &none, -1, &log_odds);
    vec_taylor_softplus(form, &d->log_rest, &none, -1, &minus, 1 / (m->a * m->t));
    vec_taylor_sum(form, &minus, &none, -1, &log_s);
    vec_taylor_softplus(form, &log_t_over_s, &none, 1, &minus, 1 / m->s);
    vec_taylor_softplus(form, &weight, &log_t_over_s, -1, &log_odds, m->a * m->t);
    vec_taylor_line(form, &d->z, (vec){0}, VEC_COUNT, 1);
    vec_taylor_sum(form, &d->z, &d->z, -1, &log_t_over_s);
    vec_taylor_softplus(form, &d->z, &d->z, -1, &weight, m->w * m->t / m->s);
}

/* The gamma functions of r and of x = r + t, and the logarithms that do not come from them. */
typedef struct {
    zi_rising r, x;
    VEC_BLOCK(ratio); /* r / t */
    VEC_BLOCK(log_zero);
    VEC_BLOCK(log_factor);
} block_values;

/* With z = log(r / t), f(0) = (1 + (1 - w) exp(z)) / (1 + exp(z))^2. */
VEC_INLINE void log_zero(vec_form form, const mixing *m, const mixing_slopes *d,
                         const block_values *values, int i, vec_taylor *f)
{
    vec_taylor moved;
    vec ratio = vec_load(values->ratio + i);
    vec_taylor_line(form, f, (vec){0}, VEC_COUNT, 0);
    vec_taylor_softplus(form, f, f, -2, &d->z, ratio);
    vec_taylor_sum(form, &moved, &d->z, 1, &d->log_rest);
    vec_taylor_softplus(form, f, f, 1, &moved, m->rest * ratio);
    f->d[ZI_D0] = vec_load(values->log_zero + i);
}

/* The derivatives of log Delta in log x, from those of Delta times x. */
VEC_INLINE vec_curve log_delta_slopes(vec_curve scaled)
{
    vec inverse = 1 / scaled.d[0], d1 = scaled.d[1] * inverse, d2 = scaled.d[2] * inverse;
    return (vec_curve){
        {{0}, d1, d2 - d1 * d1, scaled.d[3] * inverse + d1 * (2 * d1 * d1 - 3 * d2)}};
}

/* f(y) = (r)_y / (x)_(y + 1) t (1 - w) (1 + Delta(y + 1) / a). */
VEC_INLINE void log_count(vec_form form, const mixing *m, const mixing_slopes *d,
                          const block_values *values, int i, vec_taylor *f)
{
    vec_taylor log_r, log_x, odds;
    vec_curve delta = vec_rising_get(&values->x, i, 1, form.order);
    vec_taylor_sum(form, &log_r, &d->z, 1, &d->log_t);
    vec_taylor_softplus(form, &log_x, &d->log_t, 1, &d->z, vec_load(values->ratio + i));
    vec_taylor_sum(form, f, &d->log_t, 1, &d->log_rest);
    f->d[ZI_D0] = vec_load(values->log_factor + i);
    vec_taylor_compose(form, f, f, 1, vec_rising_get(&values->r, i, 0, form.order), &log_r);
    vec_taylor_compose(form, f, f, -1, vec_rising_get(&values->x, i, 0, form.order), &log_x);
    vec_taylor_line(form, &odds, (vec){0}, VEC_COUNT, 0);
    vec_taylor_sum(form, &odds, &odds, -1, &d->log_a);
    vec_taylor_compose(form, &odds, &odds, 1, log_delta_slopes(delta), &log_x);
    vec_taylor_softplus(form, f, f, 1, &odds, delta.d[0] / (vec_load(values->x.x + i) * m->a));
}

static void set_count_values(block_values *values, const zi_rows *rows, int order,
                             const double *rest, const double *w)
{
    VEC_BLOCK(next);
    FOR_LANES(i, rows->count)
    vec_store(next + i, vec_load(rows->y + i) + 1);
    zi_log_rising(&values->r, rows->count, order, rows->y);
    zi_log_rising(&values->x, rows->count, order + 1, next);
    FOR_LANES(i, rows->count)
    {
        vec t = 1 + vec_theta(rows, i),
            delta = vec_load(values->x.e[1] + i) / vec_load(values->x.x + i);
        vec beyond = vec_at_most(vec_load(rows->predictor[ZI_COUNT] + i) - least_predictor, 0);
        vec_store(values->log_factor + i,
                  vec_log(t * (vec_load(rest + i) + vec_load(w + i) * t * delta)) +
                      vec_select(vec_load(rows->y + i) > 0, beyond, (vec){0}));
    }
}

static void set_values(block_values *values, int variables, bool shanker, const zi_rows *rows,
                       int order, bool at_y, bool at_zero)
{
    VEC_BLOCK(rest);
    VEC_BLOCK(w);
    mixing m = {0};
    vec r_over_mean = {0};
    FOR_LANES(i, rows->count)
    {
        if (is_new_mixing(variables, rows, i)) {
            m = mixing_at(variables, shanker, rows, i);
            r_over_mean = m.s * m.s / (m.s + m.w * m.t);
        }
        vec r = r_over_mean * vec_exp_bounded(vec_at_least(vec_load(rows->predictor[ZI_COUNT] + i),
                                                           least_predictor));
        vec_store(values->r.x + i, r);
        vec_store(values->x.x + i, r + m.t);
        vec_store(values->ratio + i, r / m.t);
        vec_store(rest + i, m.rest);
        vec_store(w + i, m.w);
    }
    FOR_LANES(i, at_zero ? rows->count : 0)
    {
        vec ratio = vec_load(values->ratio + i);
        vec_store(values->log_zero + i, -vec_log1p(ratio * (1 + vec_load(w + i) + ratio) /
                                                   (1 + vec_load(rest + i) * ratio)));
    }
    if (at_y)
        set_count_values(values, rows, order, rest, w);
}

VEC_INLINE void sweep(int order, int variables, bool shanker, const zi_rows *rows, zi_jet *at_y,
                      zi_jet *at_zero)
{
    const vec_form form = {variables, order};
    block_values values;
    set_values(&values, variables, shanker, rows, order, at_y != NULL, at_zero != NULL);
    mixing m;
    mixing_slopes slopes;
    FOR_LANES(i, rows->count)
    {
        if (is_new_mixing(variables, rows, i)) {
            m = mixing_at(variables, shanker, rows, i);
            set_slopes(form, &slopes, &m, shanker);
        }
        vec_taylor f;
        if (at_y) {
            log_count(form, &m, &slopes, &values, i, &f);
            vec_taylor_store(form, &f, at_y, i);
        }
        if (at_zero) {
            log_zero(form, &m, &slopes, &values, i, &f);
            vec_taylor_store(form, &f, at_zero, i);
        }
    }
}

void zi_lindley_evaluate_fixed(bool shanker, const zi_rows *rows, int order, zi_jet *at_y,
                               zi_jet *at_zero)
{
    VEC_WITH_ORDER(sweep, order, 2, shanker, rows, at_y, at_zero);
}

void zi_lindley_evaluate_free(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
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

static void ratios(double first, int count, const zi_parameters *p, double *ratio)
{
    double x = p->size + p->theta, factor = mixing_factor(p, zi_digamma_gap(x, first + 1));
    for (int k = 0; k < count; k++) {
        double inverse = 1 / (x + first + k + 1), step = p->chance.lower * p->theta * inverse;
        ratio[k] = (p->size + (first + k)) * inverse * (1 + step / factor);
        factor += step;
    }
}

/* The lower tail is the difference of two logarithms. They cancel where the mixing density is
 * nearly all gamma and the tail is small, and then a short tail is summed instead. */
static zi_tails log_tails(double y, const zi_parameters *p)
{
    double r = p->size, t = p->theta;
    if (y == 0 || r == 0 || isinf(r))
        return zi_log_tails_from_lower(log_pmf(0, p));
    double waring = zi_log_rising_ratio(r, t, y + 1);
    double log_upper = waring + log1p(p->chance.lower * t * zi_digamma_gap(r + t, y + 1));
    const double least_share = 1e-2; /* at which the difference has lost two digits */
    if (!(log_upper > least_share * waring && y <= ZI_MOST_THRESHOLD))
        return zi_log_tails_from_upper(log_upper);
    double ratio[ZI_MOST_THRESHOLD], sum = 0;
    ratios(0, (int)y, p, ratio);
    for (int k = (int)y - 1; k >= 0; k--)
        sum = (1 + sum) * ratio[k];
    return zi_log_tails_from_lower(log_pmf(0, p) + log1p(sum));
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

const zi_scalar_family zi_lindley_scalar = {log_pmf, log_tails, ratios, moments, draw};

void zi_lindley_derive(zi_parameters *p, double a, double s)
{
    double odds = a * p->theta, w = 1 / (1 + odds);
    double mean_over_r = s <= 0 ? INFINITY : (1 + w * p->theta / s) / s;
    p->chance = (zi_tails){w, 1 / (1 + 1 / odds)};
    if (isnan(p->size))
        p->size = p->mean / mean_over_r;
    else if (isnan(p->mean))
        p->mean = p->size == 0 ? 0 : p->size * mean_over_r;
}

const char *zi_lindley_complete(zi_parameters *p, double a)
{
    bool lacks_mean = isnan(p->size) && p->theta <= 1;
    p->theta = p->theta > ZI_LINDLEY_LARGEST_T ? ZI_LINDLEY_LARGEST_T : p->theta;
    zi_lindley_derive(p, a, p->theta - 1);
    return lacks_mean ? "the mean is infinite unless theta exceeds 1; give r in its place" : NULL;
}

/* The variance is a poor guide to a power-law tail, so every search starts at t = 5. */
void zi_lindley_start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log(4);
}
