#include "check/positions.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

/* An upper tail below these is computed itself, as subtraction would lose its digits. A quadrature
 * over effects has fewer digits to lose. */
static const double least_subtracted = 1e-6, least_subtracted_in_mixture = 1e-3;

/* A response with less than this share of its nearer tail is as good as a point. */
static const double narrow_share = 1e-4;

void zi_read_response(zi_predictors *block, double *y)
{
    for (int i = 0; i < block->padded; i++) {
        y[i] =
            i < block->count ? zi_vector_at(block->pass->design->response, block->first + i, 0) : 0;
        if (!zi_kernel_takes(block->pass->kernel, y[i])) {
            y[i] = 0;
            block->incomplete[i] = 1;
            block->any_incomplete = true;
        }
    }
}

void zi_predictive_values(zi_predictors *block, int32_t quantity, const double *at, double *values)
{
    zi_estimate_block answer;
    zi_estimate_quantity(block, (zi_quantity_request){quantity, at}, ZI_WITH_VALUE, &answer);
    zi_copy(values, answer.at[ZIC_ESTIMATE_VALUE], block->count);
}

void zi_find_positions(zi_predictors *block, const double *y, zi_position *positions)
{
    double asked[ZI_STRIDE], below[ZI_STRIDE], at[ZI_STRIDE], above[ZI_STRIDE];
    bool amounts = zi_family_is_continuous(block->pass->kernel->family);
    for (int i = 0; i < block->padded; i++)
        asked[i] = y[i] > 0 ? y[i] - !amounts : NAN;
    zi_predictive_values(block, ZIC_QUANTITY_PROBABILITY, y, at);
    zi_predictive_values(block, ZIC_QUANTITY_CUMULATIVE, asked, below);
    double least = block->pass->mixes ? least_subtracted_in_mixture : least_subtracted;
    bool any_far = false;
    zi_fill(asked, NAN, block->padded);
    for (int i = 0; i < block->count; i++) {
        below[i] = y[i] > 0 ? below[i] : 0;
        at[i] = y[i] > 0 && amounts ? 0 : at[i];
        positions[i] = (zi_position){below[i], at[i], 1 - below[i] - at[i]};
        asked[i] = positions[i].above < least ? y[i] : NAN;
        any_far |= !isnan(asked[i]);
    }
    if (any_far)
        zi_predictive_values(block, ZI_QUANTITY_SURVIVAL, asked, above);
    for (int i = 0; any_far && i < block->count; i++)
        positions[i].above = isnan(asked[i]) ? positions[i].above : above[i];
}

/* The normal quantile at `share` of the way through the response's probability, from the nearer
 * tail. */
static double normal_quantile(zi_position position, double share)
{
    double lower = position.below + share * position.at;
    double upper = position.above + (1 - share) * position.at;
    double size = gsl_cdf_ugaussian_Qinv(fmax(fmin(lower, upper), DBL_MIN));
    return isnan(lower + upper) ? NAN : lower < upper ? -size : size;
}

double zi_quantile_residual(zi_position position, zi_random *random)
{
    return normal_quantile(position, zi_random_uniform(random));
}

/* These are the moments of a standard normal between the quantiles a and b. */
void zi_residual_moments(zi_position position, double *location, double *spread)
{
    if (!(position.at >
          narrow_share * fmin(position.below, position.above) + DBL_MIN / DBL_EPSILON)) {
        *location = normal_quantile(position, 0.5);
        *spread = *location * *location - 1;
        return;
    }
    double a = position.below > 0 ? normal_quantile(position, 0) : 0,
           b = normal_quantile(position, 1);
    double at_a = position.below > 0 ? exp(-a * a / 2) : 0, at_b = exp(-b * b / 2);
    double scale = 1 / (sqrt(2 * M_PI) * position.at);
    *location = (at_a - at_b) * scale;
    *spread = (a * at_a - b * at_b) * scale;
}
