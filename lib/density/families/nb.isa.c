/* Negative binomial with variance mu + mu^2 / theta. With p = mu / (mu + theta) and q = 1 - p,
 *
 *     log f(y) = lgamma(y + theta) - lgamma(theta) - log y! + y log p + theta log q.
 *
 * p is the logistic function of eta - log theta, so no step overflows as theta grows. */
#include "density/nb.h"
#include "density/log_gamma_vec.h"

enum {
    C = ZI_COUNT,
    D = ZI_DISPERSION
};

static void count_terms(const zi_rows *rows, int order, zi_curve *terms)
{
    zi_rising rising;
    FOR_LANES(i, rows->count)
    vec_store(rising.x + i, vec_theta(rows, i));
    zi_log_rising(&rising, rows->count, order, rows->y);
    zi_factorial_terms(rows, 0, terms);
    FOR_LANES(i, rows->count)
    {
        vec_curve sum = vec_rising_get(&rising, i, 0, order);
        sum.d[0] += vec_load(terms->at[0] + i);
        vec_curve_store(terms, i, order, sum);
    }
}

VEC_INLINE void store(zi_jet *jet, int i, int order, vec y, vec theta, vec_logistic s)
{
    vec base = theta * s.log_q, theta_p = theta * s.p, score = y * s.q - theta_p;
    vec_store(jet->at[ZI_D0] + i, y * s.log_p + base);
    if (order < 1)
        return;
    vec_store(jet->at[ZI_D1(C)] + i, score);
    vec_store(jet->at[ZI_D1(D)] + i, base - score);
    if (order < 2)
        return;
    vec theta_pq = theta_p * s.q, curvature = y * s.p * s.q + theta_pq;
    vec_store(jet->at[ZI_D2(C, C)] + i, -curvature);
    vec_store(jet->at[ZI_D2(C, D)] + i, curvature - theta_p);
    vec_store(jet->at[ZI_D2(D, D)] + i, base + 2 * theta_p - curvature);
    if (order < 3)
        return;
    vec third = curvature * (s.q - s.p);
    vec_store(jet->at[ZI_D3(C, C, C)] + i, -third);
    vec_store(jet->at[ZI_D3(C, C, D)] + i, third - theta_pq);
    vec_store(jet->at[ZI_D3(C, D, D)] + i, 2 * theta_pq - third - theta_p);
    vec_store(jet->at[ZI_D3(D, D, D)] + i, base + 3 * (theta_p - theta_pq) + third);
}

VEC_INLINE void sweep(int order, const zi_rows *rows, const zi_logistic *chance, zi_jet *at_y,
                      zi_jet *at_zero)
{
    const double factor = zi_constant_factor(rows);
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(chance, i);
        vec theta = vec_theta(rows, i);
        if (at_y)
            store(at_y, i, order, vec_load(rows->y + i), factor * theta, s);
        if (at_zero)
            store(at_zero, i, order, (vec){0}, theta, s);
    }
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    zi_logistic chance;
    FOR_LANES(i, rows->count)
    vec_logistic_put(&chance, i, vec_load(rows->predictor[C] + i) - vec_log_theta(rows, i));
    zi_logistic_finish(&chance, rows->count);
    VEC_WITH_ORDER(sweep, order, rows, &chance, at_y, at_zero);
}

static const char *complete(zi_parameters *parameters)
{
    parameters->size = parameters->theta;
    return NULL;
}

const zi_family ZI_ISA(zi_family_nb) = {
    .name = "nb",
    .title = "negative binomial",
    .abbreviation = "NB",
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_THETA, "log theta (larger means less overdispersion)", "log-series",
                "Poisson",
                "The count intercept falls with log theta and has no meaning of its own; the "
                "slopes stand."}},
    .contains = {{ZIC_FAMILY_POISSON, ZI_AT_DISPERSION_LIMIT},
                 {ZIC_FAMILY_GEOMETRIC, ZI_AT_ZERO_DISPERSION}},
    .count_terms = count_terms,
    .evaluate = evaluate,
    .scalar = &zi_scalar_nb,
    .complete = complete,
};
