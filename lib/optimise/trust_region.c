#include "optimise/trust_region.h"

#include "linalg/dense.h"

/* H is known to about this share of its diagonal, which is therefore always added. */
static const double diagonal_noise = 1e-14;
/* A diagonal entry that is negative by less than this is noise about 0. */
static const double lost_curvature = 1e-9;

/* A step may overrun the radius by this factor, as finding the exact shift gains nothing. */
static const double overrun = 1.2;

/* The search for a shift that makes H positive starts at this share of |g| / radius, which is the
 * shift of a steepest step, and multiplies it by the second. The third is a margin on the shift
 * that suffices, which keeps the step off the least eigenvalue's pole. */
static const double first_shift_share = 1.0 / 16, shift_growth = 4, shift_margin = 1.5;

/* A shift exceeds any negative diagonal entry by this factor. The others only keep 0 away. */
static const double diagonal_margin = 1.01, least_shift = 1e-40, least_diagonal = 1e-100;

enum {
    MOST_SHIFTS = 30
};

void zi_trust_step_init(zi_trust_step *step, zi_pool *pool, int64_t size,
                        const zi_block_pattern *pattern)
{
    *step = (zi_trust_step){.size = size, .s = ZI_NEW_RAW(pool, double, size)};
    zi_bordered_init(&step->factor, pool, size, pattern);
}

static bool solve_shifted(zi_trust_step *step, const double *g, const zi_information *h,
                          double shift)
{
    int64_t n = step->size;
    if (!zi_bordered_load(&step->factor, h, NULL))
        return false;
    for (int64_t j = 0; j < n; j++) {
        double *diagonal = zi_bordered_diagonal(&step->factor, j);
        /* A coordinate at its limit has only noise left, which must not hold back the others. */
        if (*diagonal <= 0 && *diagonal > -lost_curvature)
            *diagonal = fabs(*diagonal) + fabs(g[step->factor.order[j]]) + least_diagonal;
        *diagonal += shift + diagonal_noise * fabs(*diagonal);
    }
    if (!zi_bordered_factorise(&step->factor))
        return false;
    zi_copy(step->s, g, n);
    zi_bordered_solve(&step->factor, step->s);
    step->shift = shift;
    step->length = zi_norm(n, step->s);
    step->rounding = 0;
    for (int64_t j = 0; j < n; j++)
        step->rounding +=
            diagonal_noise * fabs(*zi_information_entry(h, j, j)) * step->s[j] * step->s[j];
    step->gain = (zi_dot(n, g, step->s) + shift * step->length * step->length) / 2;
    return isfinite(step->gain);
}

/* Newton's method on 1 / |s(shift)| = 1 / radius (Hebden), which never overshoots from below. */
static double next_shift(zi_trust_step *step, double radius)
{
    double ratio = step->length / zi_bordered_inverse_norm(&step->factor, step->s);
    return step->shift + ratio * ratio * (step->length - radius) / radius;
}

bool zi_trust_step_solve(zi_trust_step *step, const double *g, const zi_information *h,
                         double radius)
{
    int64_t n = step->size;
    if (!solve_shifted(step, g, h, 0)) {
        if (!isfinite(zi_largest(n, g)) || !zi_bordered_load(&step->factor, h, NULL))
            return false;
        double shift = fmax(zi_norm(n, g) / radius * first_shift_share, least_shift);
        for (int64_t j = 0; j < n; j++)
            shift = fmax(shift, -diagonal_margin * *zi_information_entry(h, j, j));
        while (!solve_shifted(step, g, h, shift))
            if (!isfinite(shift *= shift_growth))
                return false;
        if (!solve_shifted(step, g, h, shift_margin * shift))
            return false;
    }
    for (int round = 0; round < MOST_SHIFTS && step->length > overrun * radius; round++)
        if (!solve_shifted(step, g, h, next_shift(step, radius)))
            return false;
    return true;
}
