/* Each correction is of the first order, or along one axis, so it leaves little out only while it
 * is small itself. No limit here changes an estimate: they decide what is checked by sampling. They
 * lie below the values of all the simulated posteriors in which a standard deviation was seen to be
 * 15% off; tests/calibration/inla_against_nuts.c measures the result. */
#include "method/inla/self_check.h"

#include <math.h>

/* For an inner axis: the log of its standard deviation over the curvature's, its skewness, and its
 * shift by the other axes. The slight limits apply where the likelihood can have a plateau. */
static const double slight_stretch = 0.025, slight_skewness = 0.2;
static const double large_stretch = 0.1, large_skewness = 0.5, large_interaction = 0.3;
/* Standard deviations over the points, in the log density: of the rows' correction, and of a
 * composite design's misfit. */
static const double large_gain = 1.5, large_misfit = 0.2, gross_misfit = 1;
/* The share of points that may fail. */
static const double most_failures = 0.05;
/* The variance of an inflation's intercept beyond which the rows say little of its slopes. */
static const double weak_inflation = 0.15;

/* The work of a gradient, in rows, up to which NUTS is run, by the doubt. Default runs of 12,000 to
 * 20,000 such rows took 0.6 to 3.5 s, so these are roughly ten seconds and a minute of one core. */
static const double affordable_rows[] = {[ZI_DOUBT_MILD] = 4e4, [ZI_DOUBT_GRAVE] = 2e5};
/* The operations of a factorisation that take as long as one row, and how many times more
 * gradients a field's funnel takes than the rows' own geometry does. */
static const double operations_per_row = 20, funnel = 5;

void zi_inla_self_check_add(zi_inla_self_check *check, const zi_inla *inla, double weight)
{
    const zi_inla_conditional *at = &inla->conditional;
    double stretch = 0, skewness = 0;
    for (int64_t k = 0; k < at->rank; k++) {
        stretch = fmax(stretch, fabs(log(at->axis_sd[k])));
        skewness = fmax(skewness, fabs(at->skewness[k]));
    }
    check->stretch += weight * stretch;
    check->skewness += weight * skewness;
    check->interaction += weight * at->interaction;
    if (inla->points == 1)
        check->gain_origin = at->row_gain;
    double gain = at->row_gain - check->gain_origin;
    check->gain += weight * gain;
    check->gain_squares += weight * gain * gain;
}

/* An inflation can vanish, and a truncated family with a free dispersion keeps a shape as its mean
 * goes to 0. Either leaves a plateau of likelihood, which no axis through the mode need cross. */
static bool can_plateau(const zi_kernel *kernel)
{
    return kernel->law.zeros == ZIC_ZEROS_INFLATED ||
           (zi_is_renormalised(kernel->law.zeros) && kernel->uses[ZI_DISPERSION]);
}

static bool has_weak_inflation(const zi_inla *inla)
{
    const zi_blocked_rows *model = inla->conditional.laplace->latent->model;
    if (model->kernel.law.zeros != ZIC_ZEROS_INFLATED || inla->follows_zeros)
        return false;
    const double *intercept = inla->layout + model->basis.parts[ZI_ZERO].first;
    double variance = 0;
    for (int64_t k = 0; k < inla->outer_count; k++)
        variance += pow(intercept[k * inla->conditional.size], 2);
    return variance > weak_inflation;
}

zi_inla_verdict zi_inla_self_check_verdict(const zi_inla_self_check *check, const zi_inla *inla)
{
    double total = inla->total, gain = check->gain / total;
    double stretch = check->stretch / total, interaction = check->interaction / total;
    bool plateau = can_plateau(&inla->conditional.laplace->latent->model->kernel);
    const struct {
        bool holds;
        zi_inla_verdict verdict;
    } signs[] = {
        {!inla->converged, {ZI_DOUBT_GRAVE, "the posterior has no clear mode"}},
        {(double)inla->failures > most_failures * (double)inla->points,
         {ZI_DOUBT_GRAVE, "the Laplace approximation failed at too many points"}},
        {plateau && stretch > large_stretch && interaction > large_interaction,
         {ZI_DOUBT_GRAVE, "the coefficients' posterior is far from normal"}},
        {inla->misfit > gross_misfit,
         {ZI_DOUBT_GRAVE, "the hyperparameters' posterior is far from normal"}},
        {has_weak_inflation(inla), {ZI_DOUBT_MILD, "the rows say little about the inflation"}},
        {stretch > large_stretch || check->skewness > large_skewness * total ||
             (interaction > large_interaction && stretch > slight_stretch) ||
             (plateau && (stretch > slight_stretch || check->skewness > slight_skewness * total)),
         {ZI_DOUBT_MILD, "the coefficients' posterior is not close to normal"}},
        {inla->misfit > large_misfit,
         {ZI_DOUBT_MILD, "the hyperparameters' posterior is not close to normal"}},
        {check->gain_squares / total - gain * gain > large_gain * large_gain,
         {ZI_DOUBT_MILD, "the latent effects' posterior is not close to normal"}},
    };
    for (int64_t k = 0; k < ZI_LENGTH(signs); k++)
        if (signs[k].holds)
            return signs[k].verdict;
    return (zi_inla_verdict){ZI_DOUBT_NONE};
}

bool zi_inla_needs_grid(const zi_inla *inla)
{
    return !inla->on_grid && (inla->misfit > large_misfit || !inla->converged);
}

bool zi_inla_affords_sampling(const zi_inla *inla, int doubt)
{
    const zi_laplace *laplace = inla->conditional.laplace;
    double entries = zi_pattern_entries(&laplace->pattern);
    double factorisation = zi_factor_operations(laplace->factor) / operations_per_row;
    return (double)laplace->latent->model->rows + funnel * (entries + factorisation) <=
           affordable_rows[doubt];
}
