/* Tweedie with mean mu and variance phi mu^p, for 1 < p < 2: the sum of a Poisson number j, of mean
 * lambda = mu^q / (phi q), of gamma amounts of shape alpha. Here q = 2 - p, r = p - 1 and
 * alpha = q / r. Then log f(0) = -lambda and, with Stirling's error s in place of each factorial,
 *
 *     log f(y) = log(sqrt(alpha) / (2 pi y)) - m (g(q t) + alpha g(-r t)) + log S,
 *     S = the sum over j >= 1 of exp(-(1 + alpha) D(j, m) - s(j) - s(j alpha)),
 *
 * where t = log(mu / y), g(x) = exp(x) - 1 - x, m is lambda at mu = y, and
 * D(j, m) = j log(j / m) + m - j. No part cancels another. The terms of S peak at j = m, with the
 * variance m / (1 + alpha). The predictors are log mu, log phi and -log alpha = logit(p - 1). */
#include "density/beta.h"
#include "density/log_gamma_vec.h"
#include "density/sample.h"
#include "density/special.h"
#include "density/taylor_algebra_vec.h"

/* Below this the density is spikes that rounding misplaces; above, no double tells p from 2. */
static const double least_shape = -20, greatest_shape = 40;

/* Terms are dropped once their logarithm is this far below the largest. */
static const double log_negligible = 40;

/* From this variance of the terms on, S is its own integral to the last digit. */
static const double wide_variance = 200;

enum {
    MOST_TERMS = 320,    /* enough for any narrower peak */
    TABULATED_PEAK = 120 /* the greatest m whose terms all lie below MOST_TERMS */
};

/* What the power decides, and the parts of the first terms of S that are free of m. */
typedef struct {
    vec predictor;
    vec_taylor log_alpha, alpha, log_q, q, log_r, r;
    int tabulated;
    double log_j[MOST_TERMS], stirling[4][MOST_TERMS];
} power_terms;

static void set_power(vec_form form, power_terms *power, vec predictor)
{
    power->predictor = predictor;
    power->tabulated = 0;
    zi_taylor_line(form, &power->log_alpha, -predictor, VEC_SHAPE, -1);
    zi_taylor_exp(form, &power->alpha, &power->log_alpha);
    zi_taylor_softplus(form, &power->log_r, &power->log_alpha);
    zi_taylor_scale(form, &power->log_r, vec_splat(-1), &power->log_r);
    zi_taylor_add(form, &power->log_q, &power->log_r, 1, &power->log_alpha);
    zi_taylor_exp(form, &power->q, &power->log_q);
    zi_taylor_exp(form, &power->r, &power->log_r);
}

/* s(j) + s(j alpha), with its derivatives in log alpha. */
static vec_curve stirling_terms(vec j, vec alpha, int order)
{
    vec_curve s = zi_stirling_curve(j * alpha, order);
    s.d[0] += zi_stirling_curve(j, 0).d[0];
    return s;
}

/* Tabulates as far as the j-th term, where every lane has the same power. */
static void extend_table(power_terms *power, int j, int order)
{
    for (; power->tabulated < j; power->tabulated += VEC_LANES) {
        vec next;
        for (int lane = 0; lane < VEC_LANES; lane++)
            next[lane] = power->tabulated + lane + 1;
        vec_curve s = stirling_terms(next, power->alpha.d[ZI_D0], order);
        vec_store(power->log_j + power->tabulated, vec_log(next));
        for (int k = 0; k < 4; k++)
            vec_store(power->stirling[k] + power->tabulated, s.d[k]);
    }
}

static vec deviance(vec j, vec m, vec log_m)
{
    vec_mask near = m > 1;
    vec log_ratio = vec_log1p(vec_select(near, (j - m) / vec_at_least(m, 1), j - 1));
    return j * (log_ratio - vec_select(near, (vec){0}, log_m)) - (j - m);
}

VEC_INLINE vec whole_part(vec x)
{
    for (int lane = 0; lane < VEC_LANES; lane++)
        x[lane] = floor(x[lane]);
    return x;
}

/* log S term by term, with its derivatives in log m and log alpha. */
VEC_INLINE void sum_terms(int order, power_terms *power, vec log_m, vec_taylor *log_sum)
{
    const vec_form form = {2, order};
    vec m = vec_exp_bounded(log_m), alpha = power->alpha.d[ZI_D0], inverse_r = 1 + alpha;
    vec peak = vec_at_least(whole_part(m), 1), left = deviance(peak, m, log_m),
        right = deviance(peak + 1, m, log_m);
    vec least = vec_select(left < right, left, right);
    vec j = vec_at_least(whole_part(m - vec_sqrt(2 * log_negligible * m / inverse_r)), 1);
    bool shared = !vec_any(~(m <= (double)TABULATED_PEAK) | (alpha != alpha[0]));
    int first = MOST_TERMS;
    for (int lane = 0; shared && lane < VEC_LANES; lane++)
        first = j[lane] < first ? (int)j[lane] : first;
    j = shared ? vec_splat(first) : j;
    vec_taylor sum, term;
    vec_taylor_line(form, &sum, vec_splat(DBL_MIN), 0, 0);
    term.d[ZI_D2(0, 0)] = term.d[ZI_D3(0, 0, 0)] = -inverse_r * m;
    term.d[ZI_D3(0, 0, 1)] = -alpha * m;
    for (int k = shared ? first - 1 : 0; k < MOST_TERMS; k++, j += 1) {
        vec d;
        vec_curve s;
        if (shared) {
            if (k >= power->tabulated)
                extend_table(power, k + 1, order);
            d = j * (power->log_j[k] - log_m) - (j - m);
            for (int e = 0; e < 4; e++)
                s.d[e] = vec_splat(power->stirling[e][k]);
        } else {
            d = deviance(j, m, log_m);
            s = stirling_terms(j, alpha, order);
        }
        term.d[ZI_D1(0)] = inverse_r * (j - m);
        term.d[ZI_D2(0, 1)] = term.d[ZI_D3(0, 1, 1)] = alpha * (j - m);
        term.d[ZI_D1(1)] = -alpha * d - s.d[1];
        term.d[ZI_D2(1, 1)] = -alpha * d - s.d[2];
        term.d[ZI_D3(1, 1, 1)] = -alpha * d - s.d[3];
        vec depth = inverse_r * (d - least);
        vec_taylor_compose(form, &sum, &sum, 1, vec_exp_curve(-depth - s.d[0]), &term);
        if (!vec_any((j <= peak) | (depth < log_negligible)))
            break;
    }
#define COPY(slot) (log_sum->d[slot] = sum.d[slot])
    FOR_TAYLOR_SLOTS(form, COPY);
#undef COPY
    zi_taylor_log(form, log_sum, log_sum);
    log_sum->d[ZI_D0] -= inverse_r * least;
}

/* log S as an integral over v = log(j / m), where D(j, m) = m exp(v) g(-v). The nodes move with the
 * peak, so that the derivatives do not cancel as m grows, which it does as p goes to 2. */
static void integrate_terms(vec_form form, const power_terms *power, const vec_taylor *log_m,
                            vec_taylor *log_sum)
{
    /* In SDs of the peak. The trapezoid rule's error is 2 exp(-2 pi^2 / step^2). */
    const double step = 0.75;
    const int first = -14, last = 11;
    vec_taylor precision, log_sd, sd, v, log_j, term, part;
    zi_taylor_add(form, &precision, log_m, -1, &power->log_r);
    zi_taylor_scale(form, &log_sd, vec_splat(-0.5), &precision);
    zi_taylor_exp(form, &precision, &precision);
    zi_taylor_exp(form, &sd, &log_sd);
    zi_taylor_constant(form, log_sum, vec_splat(DBL_MIN));
    for (int k = first; k <= last; k++) {
        zi_taylor_scale(form, &v, vec_splat(k * step), &sd);
        vec x = v.d[ZI_D0], e = vec_exp_bounded(x);
        vec_curve scaled_deviance = {
            {e * vec_exp_remainder(-x).d[0], e * x, e * (x + 1), e * (x + 2)}};
        zi_taylor_apply(form, &term, scaled_deviance, &v);
        zi_taylor_multiply(form, &term, &term, &precision);
        zi_taylor_add(form, &term, &v, -1, &term);
        zi_taylor_add(form, &log_j, log_m, 1, &v);
        for (int factorial = 0; factorial < 2; factorial++) {
            zi_taylor_apply(form, &part,
                            zi_stirling_curve(vec_exp_bounded(log_j.d[ZI_D0]), form.order), &log_j);
            zi_taylor_add(form, &term, &term, -1, &part);
            zi_taylor_add(form, &log_j, &log_j, 1, &power->log_alpha);
        }
        zi_taylor_add_exp(form, log_sum, &term);
    }
    zi_taylor_log(form, log_sum, log_sum);
    zi_taylor_add(form, log_sum, log_sum, 1, log_m);
    zi_taylor_add(form, log_sum, log_sum, 1, &log_sd);
    log_sum->d[ZI_D0] += log(step);
}

/* Each lane takes the sum or the integral. The other is given a harmless m. */
static void log_series(vec_form form, power_terms *power, vec_taylor *log_m, vec_taylor *f)
{
    vec at = log_m->d[ZI_D0], limit = log(wide_variance) - power->log_r.d[ZI_D0];
    vec_mask wide = at > limit;
    vec_taylor other;
    VEC_WITH_ORDER(sum_terms, form.order, power, vec_select(wide, (vec){0}, at), &other);
    zi_taylor_substitute(form, f, &other, log_m, &power->log_alpha);
    if (!vec_any(wide))
        return;
    log_m->d[ZI_D0] = vec_select(wide, at, limit);
    integrate_terms(form, power, log_m, &other);
    log_m->d[ZI_D0] = at;
    zi_taylor_select(form, f, wide, &other, f);
}

/* log lambda, given the log of the mean in `f`. */
static void to_log_rate(vec_form form, const power_terms *power, vec log_phi, vec_taylor *f)
{
    zi_taylor_multiply(form, f, f, &power->q);
    zi_taylor_add(form, f, f, -1, &power->log_q);
    f->d[ZI_D0] -= log_phi;
    if (form.order >= 1)
        f->d[ZI_D1(VEC_DISPERSION)] -= 1;
}

static void log_density(vec_form form, power_terms *power, const zi_rows *rows, int i,
                        vec_taylor *f)
{
    vec log_y = vec_log(vec_load(rows->y + i));
    vec_taylor m, rising, falling;
    zi_taylor_constant(form, &m, log_y);
    to_log_rate(form, power, vec_log_theta(rows, i), &m);
    log_series(form, power, &m, f);
    zi_taylor_exp(form, &m, &m);
    zi_taylor_line(form, &falling, log_y - vec_load(rows->predictor[ZI_COUNT] + i), VEC_COUNT, -1);
    zi_taylor_multiply(form, &rising, &falling, &power->q);
    zi_taylor_scale(form, &rising, vec_splat(-1), &rising);
    zi_taylor_apply(form, &rising, vec_exp_remainder(rising.d[ZI_D0]), &rising);
    zi_taylor_multiply(form, &falling, &falling, &power->r);
    zi_taylor_apply(form, &falling, vec_exp_remainder(falling.d[ZI_D0]), &falling);
    zi_taylor_multiply(form, &falling, &falling, &power->alpha);
    zi_taylor_add(form, &rising, &rising, 1, &falling);
    zi_taylor_multiply(form, &rising, &rising, &m);
    zi_taylor_add(form, f, f, -1, &rising);
    zi_taylor_add(form, f, f, 0.5, &power->log_alpha);
    f->d[ZI_D0] -= log_y + 2 * VEC_HALF_LOG_2PI;
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {3, order};
    power_terms power;
    vec_taylor f;
    FOR_LANES(i, rows->count)
    {
        vec shape = vec_at_most(vec_at_least(vec_load(rows->predictor[ZI_SHAPE] + i), least_shape),
                                greatest_shape);
        if (i == 0 || vec_any(shape != power.predictor))
            set_power(form, &power, shape);
        if (at_y) {
            log_density(form, &power, rows, i, &f);
            zi_taylor_store(form, &f, at_y, i);
        }
        if (at_zero) {
            zi_taylor_line(form, &f, vec_load(rows->predictor[ZI_COUNT] + i), VEC_COUNT, 1);
            to_log_rate(form, &power, vec_log_theta(rows, i), &f);
            zi_taylor_exp(form, &f, &f);
            zi_taylor_scale(form, &f, vec_splat(-1), &f);
            zi_taylor_store(form, &f, at_zero, i);
        }
    }
}

/* In zi_parameters.derived. The scale is that of each gamma amount. */
enum {
    ALPHA,
    LAMBDA,
    SCALE
};

enum {
    DENSITY,
    LOWER_TAIL,
    UPPER_TAIL
};

static double log_term(double j, double y, const zi_parameters *p, int kind)
{
    double x = y / p->derived[SCALE], shape = j * p->derived[ALPHA];
    zi_tails tails = kind == DENSITY ? (zi_tails){0} : zi_gamma_log_tails(x, shape);
    return zi_poisson_log_pmf(j, p->derived[LAMBDA]) + (kind == DENSITY
                                                            ? zi_gamma_log_kernel(x, shape)
                                                        : kind == LOWER_TAIL ? tails.lower
                                                                             : tails.upper);
}

/* Sums over j >= 1, outwards from m. Of a wide peak, every so many terms stand for the rest. */
static double log_mixture(double y, const zi_parameters *p, int kind)
{
    enum {
        FARTHEST = 1 << 20 /* more than the least shape can need */
    };
    double alpha = p->derived[ALPHA],
           m = p->derived[LAMBDA] * pow(y / p->mean, alpha / (1 + alpha));
    double variance = m / (1 + alpha), step = variance > wide_variance ? sqrt(variance) / 1.5 : 1;
    double peak = fmax(round(m), 1), first = log_term(peak, y, p, kind), top = first, sum = 1;
    if (!(peak + step > peak) || !isfinite(first))
        return (y > p->mean) == (kind == LOWER_TAIL) && kind != DENSITY ? 0 : -INFINITY;
    for (int side = -1; side <= 1; side += 2)
        for (int k = 1; k < FARTHEST && peak + side * k * step >= 1; k++) {
            double term = log_term(peak + side * k * step, y, p, kind);
            if (!(term - top > -log_negligible))
                break;
            sum = term > top ? sum * exp(top - term) + 1 : sum + exp(term - top);
            top = fmax(top, term);
        }
    return top + log(sum * step);
}

static double log_pmf(double y, const zi_parameters *p)
{
    return y == 0 ? -p->derived[LAMBDA] : log_mixture(y, p, DENSITY) - log(y);
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    /* Subtracting a smaller tail than this from 1 costs no more than two digits. */
    const double log_nearly_all = -0.01;
    double log_zero = -p->derived[LAMBDA];
    if (y == 0 || p->mean == 0)
        return zi_log_tails_from_lower(log_zero);
    if (y < p->mean) {
        double lower = zi_log_add(log_zero, log_mixture(y, p, LOWER_TAIL));
        if (lower < log_nearly_all)
            return zi_log_tails_from_lower(lower);
    }
    return zi_log_tails_from_upper(log_mixture(y, p, UPPER_TAIL));
}

static zi_moments moments(const zi_parameters *p)
{
    return (zi_moments){p->mean, p->theta * pow(p->mean, p->shape)};
}

static double draw(const zi_parameters *p, zi_random *random)
{
    double j = zi_random_poisson(random, p->derived[LAMBDA]);
    return j == 0 || !isfinite(j)
               ? j
               : fmax(p->derived[SCALE] * zi_random_gamma(random, j * p->derived[ALPHA]), DBL_MIN);
}

static void from_predictors(zi_parameters *p)
{
    p->derived[ALPHA] = 1 / fmin(fmax(p->shape, exp(least_shape)), exp(greatest_shape));
    p->shape = 1 + 1 / (1 + 1 / p->shape);
}

static const char *complete(zi_parameters *p)
{
    if (isnan(p->derived[ALPHA]))
        p->derived[ALPHA] = (2 - p->shape) / (p->shape - 1);
    double r = 1 / (1 + p->derived[ALPHA]), q = p->derived[ALPHA] * r;
    p->derived[LAMBDA] = pow(p->mean, q) / (p->theta * q);
    p->derived[SCALE] = p->theta * r * pow(p->mean, r);
    return NULL;
}

/* At p = 1.5. */
static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log(sqrt(moments->mean) / moments->theta);
}

const zi_family ZI_ISA(zi_family_tweedie) = {
    .name = "tweedie",
    .title = "Tweedie",
    .support = ZI_SUPPORT_NOT_NEGATIVE,
    .extra_predictors = 2,
    /* Phi's units depend on the power, so its prior is wide. */
    .extras = {{ZIC_PARAMETER_PHI, "log phi, where the variance is phi times the mean to the power",
                .prior_sd = 10},
               {ZIC_PARAMETER_POWER, "logit(power - 1)", "scaled Poisson", "gamma"}},
    .truncated_limit = "gamma",
    .contains = {{ZIC_FAMILY_GAMMA, ZI_AT_SHAPE_LIMIT}},
    .evaluate = evaluate,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, NULL, moments, draw},
    .from_predictors = from_predictors,
    .complete = complete,
    .start = start,
};
