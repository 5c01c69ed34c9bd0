/* The negative binomial mixed over any density, by quadrature, for *.isa.c files.
 *
 * Y | x ~ NB(r, exp(-x)), so E[Y] = r (M(1) - 1), where M is the moment generating function of x.
 * The count predictor is log E[Y], and the others belong to the mixing density. */
#pragma once

#include "density/taylor_algebra_vec.h"

#define zi_cloglog_curve ZI_ISA(zi_cloglog_curve)
#define zi_mixture_evaluate ZI_ISA(zi_mixture_evaluate)
#define zi_mixture_complete ZI_ISA(zi_mixture_complete)
#define zi_mixture_start ZI_ISA(zi_mixture_start)
#define zi_mixture_log_pmf ZI_ISA(zi_mixture_log_pmf)
#define zi_mixture_log_tails ZI_ISA(zi_mixture_log_tails)
#define zi_mixture_ratios ZI_ISA(zi_mixture_ratios)
#define zi_mixture_moments ZI_ISA(zi_mixture_moments)
#define zi_mixture_draw ZI_ISA(zi_mixture_draw)

/* A mixing density's predictors are held within this of 0, where it is at its limits. */
#define ZI_MIXING_LIMIT 40.0

/* Whatever functions of its predictors a density needs at every point. */
typedef struct {
    vec_taylor at[6];
} zi_mixing_terms;

/* A density of x, as that of a variable w on the real line. So that derivatives do not cancel, w
 * should keep a spread near 1 or more as the density narrows. `predictors` holds the dispersion D
 * and then the shapes, of which the first is S. They must be such that x has the tail exp(-k x),
 * with k = 1 + exp(D) (1 + exp(S)), and that k alone sets its scale. */
typedef struct {
    int predictors;
    void (*prepare)(vec_form form, const double *predictors, zi_mixing_terms *terms);
    /* log M(1), to full relative accuracy. */
    void (*log_mgf)(vec_form form, const zi_mixing_terms *terms, vec_taylor *f);
    /* log x at w, and the log of the density of w. */
    void (*at)(vec_form form, const zi_mixing_terms *terms, vec w, vec_taylor *log_x,
               vec_taylor *log_density);
    double (*draw_w)(const zi_mixing_terms *terms, zi_random *random);
} zi_mixing;

/* log(1 - exp(-exp(v))). */
vec_curve zi_cloglog_curve(vec v);

/* The members of zi_family and zi_scalar_family with the same names. The parameters must hold the
 * density's predictors in `derived`. */
void zi_mixture_evaluate(const zi_mixing *mixing, const zi_rows *rows, int order, zi_jet *at_y,
                         zi_jet *at_zero);
void zi_mixture_complete(const zi_mixing *mixing, zi_parameters *p);
void zi_mixture_start(const zi_parameters *moments, double predictor[ZI_PREDICTORS]);
double zi_mixture_log_pmf(const zi_mixing *mixing, double y, const zi_parameters *p);
zi_tails zi_mixture_log_tails(const zi_mixing *mixing, double y, const zi_parameters *p);
void zi_mixture_ratios(const zi_mixing *mixing, double first, int count, const zi_parameters *p,
                       double *ratio);
zi_moments zi_mixture_moments(const zi_mixing *mixing, const zi_parameters *p);
double zi_mixture_draw(const zi_mixing *mixing, const zi_parameters *p, zi_random *random);

/* Defines a family's `evaluate` and `scalar` from its mixing density. */
#define ZI_DEFINE_MIXTURE(mixing)                                                                  \
    static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)            \
    {                                                                                              \
        zi_mixture_evaluate(mixing, rows, order, at_y, at_zero);                                   \
    }                                                                                              \
    static double log_pmf(double y, const zi_parameters *p)                                        \
    {                                                                                              \
        return zi_mixture_log_pmf(mixing, y, p);                                                   \
    }                                                                                              \
    static zi_tails log_tails(double y, const zi_parameters *p)                                    \
    {                                                                                              \
        return zi_mixture_log_tails(mixing, y, p);                                                 \
    }                                                                                              \
    static void ratios(double first, int count, const zi_parameters *p, double *ratio)             \
    {                                                                                              \
        zi_mixture_ratios(mixing, first, count, p, ratio);                                         \
    }                                                                                              \
    static zi_moments moments(const zi_parameters *p)                                              \
    {                                                                                              \
        return zi_mixture_moments(mixing, p);                                                      \
    }                                                                                              \
    static double draw(const zi_parameters *p, zi_random *random)                                  \
    {                                                                                              \
        return zi_mixture_draw(mixing, p, random);                                                 \
    }                                                                                              \
    static const zi_scalar_family scalar = {log_pmf, log_tails, ratios, moments, draw}

#define ZI_MIXTURE_HEAVY_TAIL                                                                      \
    "The counts have so long a tail that no mean exists. The count intercept is therefore "        \
    "infinite, and the rate ratios are ratios of r."
