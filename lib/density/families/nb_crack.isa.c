/* NB-Crack: Y | x ~ NB(r, exp(-x)), where x is inverse Gaussian with the probability g, and
 * otherwise that distribution biased by length. With x = t l exp(2 v), the density of v is
 *
 *     sqrt(2 l / pi) exp(-2 l sinh(v)^2) (g exp(-v) + (1 - g) exp(v)),
 *
 * and w = v sqrt(1 + l) keeps its spread as l grows. The shape predictors are log l and logit g.
 * The dispersion is log((1 - 2 t) / (2 t (1 + l))): the mean exists if t < 1/2, and x stays put as
 * l grows. `theta` is t, `shape` is l and `second_shape` is g. */
#include "density/nb_mixture_vec.h"

enum {
    LOG_L,
    LOGIT_G,
    LOGIT_SQUARE, /* of q^2 = 1 - 2 t */
    V_OVER_W,
    LOG_CENTRE,  /* log(t l) */
    LOG_CONSTANT /* the part of the log density of w that is free of it */
};

static void prepare(vec_form form, const double *predictors, zi_mixing_terms *terms)
{
    vec_taylor *at = terms->at, part;
    zi_taylor_line(form, &at[LOG_L], vec_splat(predictors[1]), VEC_SHAPE, 1);
    zi_taylor_line(form, &at[LOGIT_G], vec_splat(predictors[2]), VEC_SECOND_SHAPE, 1);
    zi_taylor_line(form, &at[LOGIT_SQUARE], vec_splat(predictors[0]), VEC_DISPERSION, 1);
    zi_taylor_softplus(form, &part, &at[LOG_L]);
    zi_taylor_add(form, &at[LOGIT_SQUARE], &at[LOGIT_SQUARE], 1, &part);
    zi_taylor_scale(form, &part, vec_splat(-0.5), &part);
    zi_taylor_exp(form, &at[V_OVER_W], &part);
    zi_taylor_add(form, &at[LOG_CONSTANT], &part, 0.5, &at[LOG_L]);
    zi_taylor_softplus(form, &part, &at[LOGIT_G]);
    zi_taylor_add(form, &at[LOG_CONSTANT], &at[LOG_CONSTANT], -1, &part);
    at[LOG_CONSTANT].d[ZI_D0] += M_LN2 - VEC_HALF_LOG_2PI;
    zi_taylor_softplus(form, &part, &at[LOGIT_SQUARE]);
    zi_taylor_add(form, &at[LOG_CENTRE], &at[LOG_L], -1, &part);
    at[LOG_CENTRE].d[ZI_D0] -= M_LN2;
}

/* log M(1) = l (1 - q) + log(1 + (1 - g) (1 - q) / q), where 1 - q = 2 t / (1 + q). */
static void log_mgf(vec_form form, const zi_mixing_terms *terms, vec_taylor *f)
{
    vec_taylor log_q, log_rest, part;
    zi_taylor_softplus(form, &log_rest, &terms->at[LOGIT_SQUARE]);
    zi_taylor_add(form, &log_q, &terms->at[LOGIT_SQUARE], -1, &log_rest);
    zi_taylor_scale(form, &log_q, vec_splat(0.5), &log_q);
    zi_taylor_softplus(form, &part, &log_q);
    zi_taylor_add(form, &log_rest, &log_rest, 1, &part);
    zi_taylor_scale(form, &log_rest, vec_splat(-1), &log_rest);
    zi_taylor_softplus(form, &part, &terms->at[LOGIT_G]);
    zi_taylor_add(form, f, &log_rest, -1, &part);
    zi_taylor_add(form, f, f, -1, &log_q);
    zi_taylor_softplus(form, f, f);
    zi_taylor_add(form, &part, &log_rest, 1, &terms->at[LOG_L]);
    zi_taylor_add_exp(form, f, &part);
}

static void at(vec_form form, const zi_mixing_terms *terms, vec w, vec_taylor *log_x,
               vec_taylor *log_density)
{
    vec_taylor v, part, l;
    zi_taylor_scale(form, &v, w, &terms->at[V_OVER_W]);
    zi_taylor_add(form, log_x, &terms->at[LOG_CENTRE], 2, &v);
    zi_taylor_add(form, &part, &terms->at[LOGIT_G], -2, &v);
    zi_taylor_softplus(form, &part, &part);
    zi_taylor_add(form, &part, &part, 1, &v);
    zi_taylor_add(form, log_density, &part, 1, &terms->at[LOG_CONSTANT]);
    /* 2 sinh(v)^2 = cosh(2 v) - 1. */
    vec_curve up = vec_exp_remainder(2 * v.d[ZI_D0]), down = vec_exp_remainder(-2 * v.d[ZI_D0]);
    vec slope = up.d[1] - down.d[1];
    zi_taylor_apply(
        form, &part,
        (vec_curve){{(up.d[0] + down.d[0]) / 2, slope, 2 * (up.d[2] + down.d[2]), 4 * slope}}, &v);
    zi_taylor_exp(form, &l, &terms->at[LOG_L]);
    zi_taylor_multiply(form, &part, &part, &l);
    zi_taylor_add(form, log_density, log_density, -1, &part);
}

/* The size of 2 sqrt(l) sinh(v) is that of a standard normal, and the last factor gives its sign.
 */
static double draw_w(const zi_mixing_terms *terms, zi_random *random)
{
    double v = asinh(zi_random_normal(random) / 2 * exp(-terms->at[LOG_L].d[ZI_D0][0] / 2));
    double g = 1 / (1 + exp(-terms->at[LOGIT_G].d[ZI_D0][0]));
    bool kept = zi_random_uniform(random) < (1 + (1 - 2 * g) * tanh(v)) / 2;
    return (kept ? v : -v) / terms->at[V_OVER_W].d[ZI_D0][0];
}

static const zi_mixing mixing = {3, prepare, log_mgf, at, draw_w};
ZI_DEFINE_MIXTURE(&mixing);

static void from_predictors(zi_parameters *p)
{
    p->derived[0] = log(p->theta);
    p->derived[1] = log(p->shape);
    p->derived[2] = log(p->second_shape);
    p->theta = 0.5 / (1 + p->theta * (1 + p->shape));
    p->second_shape = 1 / (1 + 1 / p->second_shape);
}

static const char *complete(zi_parameters *p)
{
    if (isnan(p->derived[0])) {
        if (p->theta >= 0.5)
            return "the mean is infinite unless theta is below 1/2";
        p->derived[0] = log((0.5 - p->theta) / (p->theta * (1 + p->shape)));
        p->derived[1] = log(p->shape);
        p->derived[2] = log(p->second_shape) - log1p(-p->second_shape);
    }
    zi_mixture_complete(&mixing, p);
    return NULL;
}

const zi_family ZI_ISA(zi_family_nb_crack) = {
    .name = "nb-crack",
    .title = "NB-Crack",
    .extra_predictors = 3,
    .extras = {{ZIC_PARAMETER_THETA,
                "log((1 - 2 theta) / (2 theta (1 + shape))) (larger means a lighter tail)",
                "heaviest-tailed NB-Crack", "Poisson-Crack", ZI_MIXTURE_HEAVY_TAIL,
                ZI_WIDE_PRIOR_SD},
               {ZIC_PARAMETER_SHAPE, "log shape (larger means less mixing)",
                "zero-inflated NB-gamma", "NB1"},
               {ZIC_PARAMETER_WEIGHT,
                "logit weight, that of the mixing density's inverse Gaussian part",
                "NB-length-biased inverse Gaussian", "NB-inverse Gaussian"}},
    .truncated_limit = "mixed log-series",
    .contains = {{ZIC_FAMILY_NB1, ZI_AT_SHAPE_LIMIT}},
    .alternative = ZIC_PARAMETER_R,
    .evaluate = evaluate,
    .scalar = &scalar,
    .from_predictors = from_predictors,
    .complete = complete,
    .start = zi_mixture_start,
};
