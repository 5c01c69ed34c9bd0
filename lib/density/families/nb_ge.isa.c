/* NB-GE: Y | x ~ NB(r, exp(-x)), where x has the generalised exponential distribution function
 * (1 - exp(-b x))^a. So b x = -log(1 - exp(-exp(w) / a)), with exp(w) standard exponential.
 *
 * The shape predictor is log A, with A = log(1 + a), because x narrows only as 1 / log a. The
 * dispersion is log((b - 1) / (1 + A)): the mean exists if b > 1, and x stays put as a grows.
 * `theta` is b and `shape` is a. */
#include "base/pool.h"
#include "density/nb_mixture_vec.h"

enum {
    LOG_A,
    LOG_B,
    LOG_EXCESS /* log(b - 1) */
};

static void prepare(vec_form form, const double *predictors, zi_mixing_terms *terms)
{
    vec_taylor shape, part, *log_a = &terms->at[LOG_A], *log_excess = &terms->at[LOG_EXCESS];
    zi_taylor_line(form, &shape, vec_splat(predictors[1]), VEC_SHAPE, 1);
    zi_taylor_exp(form, log_a, &shape);
    zi_taylor_apply(form, &part, zi_cloglog_curve(shape.d[ZI_D0]), &shape);
    zi_taylor_add(form, log_a, log_a, 1, &part);
    zi_taylor_softplus(form, &part, &shape);
    zi_taylor_line(form, log_excess, vec_splat(predictors[0]), VEC_DISPERSION, 1);
    zi_taylor_add(form, log_excess, log_excess, 1, &part);
    zi_taylor_softplus(form, &terms->at[LOG_B], log_excess);
}

/* f += weight (digamma(z + a) - digamma(z)), for z >= 16. With L = log(1 + a / z), that is L and a
 * series in z^-k (1 - exp(-k L)). */
static void add_digamma_gap(vec_form form, vec_taylor *f, double weight, const vec_taylor *log_z,
                            const vec_taylor *log_a)
{
    static const double series[][2] = {{1, 1. / 2},   {2, 1. / 12},   {4, -1. / 120},
                                       {6, 1. / 252}, {8, -1. / 240}, {10, 1. / 132}};
    vec_taylor l, log_l, term;
    zi_taylor_add(form, &l, log_a, -1, log_z);
    zi_taylor_softplus(form, &l, &l);
    zi_taylor_add(form, f, f, weight, &l);
    zi_taylor_log(form, &log_l, &l);
    for (int j = 0; j < ZI_LENGTH(series); j++) {
        zi_taylor_apply(form, &term, zi_cloglog_curve(log_l.d[ZI_D0] + log(series[j][0])), &log_l);
        zi_taylor_add(form, &term, &term, -series[j][0], log_z);
        zi_taylor_exp(form, &term, &term);
        zi_taylor_add(form, f, f, weight * series[j][1], &term);
    }
}

/* With e = 1 / b, the gamma functions of M(1) cancel as e or a goes to 0. But M(1) is also the
 * product over k >= 1 of 1 + e a / ((k - e) (k + a)), and the log of its factors from the n-th on
 * is the integral of digamma(n + a - u) - digamma(n - u) from u = 0 to e. */
static void log_mgf(vec_form form, const zi_mixing_terms *terms, vec_taylor *f)
{
    enum {
        FACTORS = 16
    };
    /* Gauss and Legendre's nodes and weights on the unit interval. */
    static const double rule[][2] = {{0.06943184420297371, 0.17392742256872693},
                                     {0.33000947820757187, 0.32607257743127307},
                                     {0.66999052179242813, 0.32607257743127307},
                                     {0.93056815579702629, 0.17392742256872693}};
    const vec_taylor *log_a = &terms->at[LOG_A];
    vec_taylor e, term, part;
    zi_taylor_scale(form, &e, vec_splat(-1), &terms->at[LOG_B]);
    zi_taylor_exp(form, &e, &e);
    zi_taylor_constant(form, f, (vec){0});
    for (int j = 0; j < ZI_LENGTH(rule); j++) {
        zi_taylor_scale(form, &term, vec_splat(-rule[j][0]), &e);
        term.d[ZI_D0] += FACTORS + 1;
        zi_taylor_log(form, &term, &term);
        add_digamma_gap(form, f, rule[j][1], &term, log_a);
    }
    zi_taylor_multiply(form, f, f, &e);
    for (int k = 1; k <= FACTORS; k++) {
        /* The factor is 1 + 1 / ((k b - 1) (1 + k / a)). */
        zi_taylor_exp(form, &term, &terms->at[LOG_EXCESS]);
        zi_taylor_scale(form, &term, vec_splat(k), &term);
        term.d[ZI_D0] += k - 1;
        zi_taylor_log(form, &term, &term);
        zi_taylor_scale(form, &part, vec_splat(-1), log_a);
        part.d[ZI_D0] += log(k);
        zi_taylor_softplus(form, &part, &part);
        zi_taylor_add(form, &term, &term, 1, &part);
        zi_taylor_scale(form, &term, vec_splat(-1), &term);
        zi_taylor_softplus(form, &term, &term);
        zi_taylor_add(form, f, f, 1, &term);
    }
}

static void at(vec_form form, const zi_mixing_terms *terms, vec w, vec_taylor *log_x,
               vec_taylor *log_density)
{
    /* Beyond this v, -log(1 - exp(-u)) is exp(-u) with u = exp(v), and soon underflows. */
    const double far = 3.7;
    zi_taylor_scale(form, log_x, vec_splat(-1), &terms->at[LOG_A]);
    vec v = log_x->d[ZI_D0] + w, u = vec_exp_bounded(vec_at_most(v, ZI_MIXING_LIMIT + far));
    vec_curve c = zi_cloglog_curve(vec_at_most(v, far));
    vec inverse = 1 / c.d[0], d1 = c.d[1] * inverse, d2 = c.d[2] * inverse;
    vec_curve g = {
        {vec_log(-c.d[0]), d1, d2 - d1 * d1, c.d[3] * inverse + d1 * (2 * d1 * d1 - 3 * d2)}};
    for (int k = 0; k < 4; k++)
        g.d[k] = vec_select(v > far, -u, g.d[k]);
    zi_taylor_apply(form, log_x, g, log_x);
    zi_taylor_add(form, log_x, log_x, -1, &terms->at[LOG_B]);
    zi_taylor_constant(form, log_density, w - vec_exp_bounded(w));
}

static double draw_w(const zi_mixing_terms *terms, zi_random *random)
{
    return log(-log(zi_random_uniform(random)));
}

static const zi_mixing mixing = {2, prepare, log_mgf, at, draw_w};
ZI_DEFINE_MIXTURE(&mixing);

static void from_predictors(zi_parameters *p)
{
    p->derived[0] = log(p->theta);
    p->derived[1] = log(p->shape);
    p->theta = 1 + p->theta * (1 + p->shape);
    p->shape = expm1(p->shape);
}

static const char *complete(zi_parameters *p)
{
    if (isnan(p->derived[0])) {
        if (p->theta <= 1)
            return "the mean is infinite unless theta exceeds 1";
        p->derived[0] = log((p->theta - 1) / (1 + log1p(p->shape)));
        p->derived[1] = log(log1p(p->shape));
    }
    zi_mixture_complete(&mixing, p);
    return NULL;
}

const zi_family ZI_ISA(zi_family_nb_ge) = {
    .name = "nb-ge",
    .title = "NB-GE",
    .extra_predictors = 2,
    .extras = {{ZIC_PARAMETER_THETA,
                "log((theta - 1) / (1 + log(1 + shape))) (larger means a lighter tail)",
                "infinite-mean NB-GE", "Poisson-GE", ZI_MIXTURE_HEAVY_TAIL, ZI_WIDE_PRIOR_SD},
               {ZIC_PARAMETER_SHAPE, "log log(1 + shape) (larger means less mixing)",
                "zero-shape NB-GE", "NB1"}},
    .truncated_limit = "mixed log-series",
    .contains = {{ZIC_FAMILY_NB1, ZI_AT_SHAPE_LIMIT}},
    .alternative = ZIC_PARAMETER_R,
    .evaluate = evaluate,
    .scalar = &scalar,
    .from_predictors = from_predictors,
    .complete = complete,
    .start = zi_mixture_start,
};
