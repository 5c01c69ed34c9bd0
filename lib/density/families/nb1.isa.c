/* NB1, the negative binomial of size k = mu theta, whose variance is mu + mu / theta. With
 * q = theta / (1 + theta) and p = 1 - q,
 *
 *     log f(y) = lgamma(y + k) - lgamma(k) + mu theta log q + y log p - log y!. */
#include "density/log_gamma_vec.h"
#include "density/nb.h"

enum {
    C = ZI_COUNT,
    D = ZI_DISPERSION
};

/* log k is held within this of 0. Below, log f(y) goes on as a straight line. */
static const double log_size_limit = 200;

/* The logistic function of log theta, which is q, for the first `count` rows. */
static void set_chance(zi_logistic *chance, const zi_rows *rows, int count)
{
    FOR_LANES(i, count)
    vec_logistic_put(chance, i, vec_log_theta(rows, i));
    zi_logistic_finish(chance, count);
}

static void count_terms(const zi_rows *rows, int order, zi_curve *terms)
{
    zi_logistic chance;
    set_chance(&chance, rows, rows->count);
    zi_factorial_terms(rows, 0, terms);
    FOR_LANES(i, rows->count)
    {
        vec_curve sum =
            vec_log_bernoulli((vec){0}, vec_load(rows->y + i), vec_logistic_get(&chance, i));
        sum.d[0] += vec_load(terms->at[0] + i);
        vec_curve_store(terms, i, order, sum);
    }
}

/* The derivatives of theta log q in log theta, over theta. */
VEC_INLINE vec_curve zero_rate(vec_logistic chance)
{
    vec_curve l = vec_log_bernoulli(vec_splat(1), (vec){0}, chance);
    return (vec_curve){{l.d[0], l.d[0] + l.d[1], l.d[0] + 2 * l.d[1] + l.d[2],
                        l.d[0] + 3 * (l.d[1] + l.d[2]) + l.d[3]}};
}

/* The gamma functions depend on the sum of the predictors, and log f(0) is proportional to mu. */
VEC_INLINE void store(zi_jet *jet, int i, int order, vec_curve gamma, vec k, vec_curve rate)
{
#define STORE(slot, total, in_dispersion)                                                          \
    vec_store(jet->at[slot] + i, gamma.d[total] + k * rate.d[in_dispersion])
    STORE(ZI_D0, 0, 0);
    if (order < 1)
        return;
    STORE(ZI_D1(C), 1, 0);
    STORE(ZI_D1(D), 1, 1);
    if (order < 2)
        return;
    STORE(ZI_D2(C, C), 2, 0);
    STORE(ZI_D2(C, D), 2, 1);
    STORE(ZI_D2(D, D), 2, 2);
    if (order < 3)
        return;
    STORE(ZI_D3(C, C, C), 3, 0);
    STORE(ZI_D3(C, C, D), 3, 1);
    STORE(ZI_D3(C, D, D), 3, 2);
    STORE(ZI_D3(D, D, D), 3, 3);
#undef STORE
}

VEC_INLINE vec log_size(const zi_rows *rows, int i)
{
    return vec_load(rows->predictor[C] + i) + vec_log_theta(rows, i);
}

VEC_INLINE void sweep(int order, const zi_rows *rows, const zi_rising *rising, zi_jet *at_y,
                      zi_jet *at_zero)
{
    const double factor = zi_constant_factor(rows);
    zi_logistic chance;
    set_chance(&chance, rows, rows->table ? 1 : rows->count);
    FOR_LANES(i, rows->count)
    {
        vec k = vec_load(rising->x + i);
        vec_curve rate = zero_rate(vec_logistic_get(&chance, rows->table ? 0 : i));
        if (at_y) {
            vec_curve gamma = vec_rising_get(rising, i, 0, order);
            vec beyond = vec_at_most(log_size(rows, i) + log_size_limit, 0);
            gamma.d[0] += vec_select(vec_load(rows->y + i) > 0, beyond, (vec){0});
            store(at_y, i, order, gamma, factor * k, rate);
        }
        if (at_zero)
            store(at_zero, i, order, (vec_curve){0}, k, rate);
    }
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    zi_rising rising;
    FOR_LANES(i, rows->count)
    vec_store(rising.x + i, vec_exp_bounded(vec_at_least(log_size(rows, i), -log_size_limit)));
    if (at_y)
        zi_log_rising(&rising, rows->count, order, rows->y);
    VEC_WITH_ORDER(sweep, order, rows, &rising, at_y, at_zero);
}

static const char *complete(zi_parameters *parameters)
{
    double size = parameters->mean * parameters->theta;
    parameters->size = parameters->mean == 0 ? INFINITY : size < 1e-300 ? 1e-300 : size;
    return NULL;
}

static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[D] = log(moments->theta / moments->mean);
}

const zi_family ZI_ISA(zi_family_nb1) = {
    .name = "nb1",
    .title = "NB1",
    .abbreviation = "NB1",
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_THETA,
                "log theta, where the variance is the mean times 1 + 1 / theta",
                .upper_limit = "Poisson"}},
    .contains = {{ZIC_FAMILY_POISSON, ZI_AT_DISPERSION_LIMIT}},
    .truncated_limit = "log-series",
    .count_terms = count_terms,
    .evaluate = evaluate,
    .scalar = &zi_scalar_nb,
    .complete = complete,
    .start = start,
};
