#include "likelihood/problem.h"

#include <math.h>

static void subsample(void *context, int64_t stride)
{
    zi_pass_subsample(context, stride);
}

zi_problem zi_pass_problem(zi_pass *pass)
{
    const zi_blocked_rows *model = pass->model;
    return (zi_problem){&model->kernel,          &model->basis, &model->totals,
                        zi_pass_objective(pass), model->rows,   subsample};
}

void zi_problem_set_constant(const zi_problem *problem, int predictor, double value, double *x)
{
    const zi_standardised_part *part = &problem->basis->parts[predictor];
    for (int64_t j = part->first; j < part->first + part->width; j++)
        x[j] = value * problem->basis->constant[j];
}

/* Bounds on a starting 1 / theta. The least for counts keeps it off the flat Poisson limit. The
 * most is lower with a zero part, which a small theta would otherwise stand in for. */
static const double least_amount_spread = 1e-8, least_spread = 0.1, most_spread = 5,
                    most_spread_with_zeros = 1.2;

/* Positive counts that are all 1 would start the mean at 0, so theirs is at least the first. The
 * second is a theta that is as good as infinite, and the third keeps a share of rows above 0. */
static const double least_positive_mean = 1.05, poisson_theta = 1e6, least_share = 1e-9;

/* At the start at least this share of the zeros is structural, as a search is slow to leave none.
 */
static const double least_structural_share = 0.25;

static double clamp(double x, double low, double high)
{
    return fmin(fmax(x, low), high);
}

/* The mean of the amounts that are the family's, and its square over their variance. Covariates add
 * to the spread, so theta is kept from being small. */
static zi_parameters match_amounts(const zi_kernel *kernel, const zi_totals *totals)
{
    if (totals->y == 0)
        return (zi_parameters){.mean = 1, .theta = 1};
    double rows = totals->weight - (kernel->law.zeros == ZIC_ZEROS_NONE ? 0 : totals->zeros);
    double mean = totals->y / rows, spread = totals->y_squared / totals->y / mean - 1;
    return (zi_parameters){.mean = mean,
                           .theta = 1 / clamp(spread, least_amount_spread, most_spread)};
}

/* No zero mechanism changes E[y^2] / E[y] - 1 = mu (1 + 1 / theta), nor E[y | y > 0], which is
 * mu / (1 - f(0)). Covariates add to the spread, so theta is kept from being small. */
static zi_parameters match_moments(const zi_kernel *kernel, const zi_totals *totals)
{
    if (zi_family_is_continuous(kernel->family))
        return match_amounts(kernel, totals);
    double sum = fmax(totals->y, 0.5 * fmin(totals->weight, 1)),
           ratio = totals->y_squared / sum - 1;
    double positive_mean =
        fmax(sum / fmax(totals->weight - totals->zeros, least_share * totals->weight),
             least_positive_mean);
    bool plain = kernel->law.zeros == ZIC_ZEROS_NONE || totals->y == 0;
    zi_parameters moments = {.mean = plain ? sum / totals->weight : positive_mean,
                             .theta = poisson_theta,
                             .trials = totals->trials / totals->weight};
    const int rounds = 8; /* of the fixed point, which a start needs only roughly */
    for (int round = 0; round < rounds; round++) {
        if (kernel->uses[ZI_DISPERSION])
            moments.theta = 1 / clamp(ratio / moments.mean - 1, least_spread,
                                      plain ? most_spread : most_spread_with_zeros);
        if (plain)
            break;
        moments.mean = -positive_mean * expm1(-moments.theta * log1p(moments.mean / moments.theta));
    }
    return moments;
}

static void start_at(const zi_problem *problem, const zi_parameters *moments, double pi, double *x)
{
    const zi_kernel *kernel = problem->kernel;
    const zi_totals *totals = problem->totals;
    double predictor[ZI_PREDICTORS] = {
        [ZI_COUNT] = log(moments->mean), [ZI_DISPERSION] = log(moments->theta)};
    if (kernel->family->start)
        kernel->family->start(moments, predictor);
    double least = 0.5 / (totals->weight + 2);
    predictor[ZI_ZERO] = zi_link_predictor(kernel->law.link, clamp(pi, least, 1 - least));
    for (int k = 0; k < ZI_PREDICTORS; k++)
        zi_problem_set_constant(
            problem, k,
            predictor[k] - (k < ZI_DESIGN_PARTS ? totals->offset[k] / totals->weight : 0), x);
}

void zi_problem_start(const zi_problem *problem, double *x)
{
    const zi_totals *totals = problem->totals;
    zi_parameters moments = match_moments(problem->kernel, totals);
    double pi = totals->below / totals->weight;
    if (problem->kernel->law.zeros == ZIC_ZEROS_INFLATED)
        pi = clamp(1 - totals->y / totals->weight / moments.mean, least_structural_share * pi, pi);
    start_at(problem, &moments, pi, x);
}

void zi_problem_start_from(const zi_problem *problem, double theta, double pi, double *x)
{
    const zi_totals *totals = problem->totals;
    zi_parameters moments = {.mean = totals->y / totals->weight / (1 - pi),
                             .theta = theta,
                             .trials = totals->trials / totals->weight};
    start_at(problem, &moments, pi, x);
}
