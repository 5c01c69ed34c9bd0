/* The M-step is one safeguarded Newton step on the expected complete-data log-likelihood (Lange's
 * gradient EM). Two such steps are then extrapolated by Varadhan and Roland's SQUAREM. */
#include "optimise/em.h"

#include "linalg/dense.h"

enum {
    MOST_CYCLES = 200,
    WANT = ZI_WANT_COMPLETE_INFORMATION
};

/* A step that promises less than this, or than this share of the value, is lost in rounding. */
static const double least_gain = 1e-10, rounding_share = 1e-14;

/* One step that raises the likelihood; `moved` is false if there is none worth taking. */
static zic_status em_step(zi_search *search, const zi_objective *objective, bool *moved,
                          zic_error **error)
{
    zi_trust_step *step = &search->step;
    *moved = false;
    double radius = zi_search_first_radius(search);
    while (!*moved) {
        if (!zi_trust_step_solve(step, search->at.gradient, &search->at.information, radius) ||
            step->gain < least_gain + rounding_share * fabs(search->at.value))
            return ZIC_OK;
        ZI_CHECK(zi_search_try(search, objective, 1, WANT, error));
        *moved = search->trial.value > search->at.value;
        radius = step->length / 4;
    }
    zi_search_accept(search, WANT);
    search->iterations++;
    return ZIC_OK;
}

/* With steps r and r + v behind x, tries x0 + 2 a r + a^2 v for a = |r| / |v|. */
static zic_status extrapolate(zi_search *search, const zi_objective *objective, double *longest,
                              zic_error **error)
{
    int64_t n = search->size;
    const double *r = search->last_step;
    double *s = search->step.s;
    zi_axpy(n, -1, r, s);
    double a = fmin(zi_norm(n, r) / zi_norm(n, s), *longest);
    if (!(a > 1))
        return ZIC_OK;
    for (int64_t j = 0; j < n; j++)
        s[j] = 2 * (a - 1) * r[j] + (a * a - 1) * s[j];
    ZI_CHECK(zi_search_try(search, objective, 1, WANT, error));
    bool better = search->trial.value > search->at.value;
    if (better)
        zi_search_accept(search, WANT);
    *longest = better ? fmax(*longest, 3 * a) : fmax(a / 3, 2);
    return ZIC_OK;
}

zic_status zi_em(zi_search *search, const zi_objective *objective, zic_error **error)
{
    search->converged = false;
    ZI_CHECK(zi_search_evaluate(search, objective, search->x, WANT, &search->at, error));
    bool moved = search->at.value > -INFINITY;
    double longest = 2;
    for (int cycle = 0; moved && cycle < MOST_CYCLES && !zi_search_is_spent(search); cycle++) {
        ZI_CHECK(em_step(search, objective, &moved, error));
        zi_copy(search->last_step, search->step.s, search->size);
        if (moved)
            ZI_CHECK(em_step(search, objective, &moved, error));
        if (moved)
            ZI_CHECK(extrapolate(search, objective, &longest, error));
    }
    return ZIC_OK;
}
