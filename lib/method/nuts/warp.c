#include "method/nuts/warp.h"

#include <math.h>

/* h keeps this share of w, so that a tail which falls as a power of d is still exponential in w. */
static const double straight_share = 0.03;

/* Below this, log(1 + exp(w)) is exp(w) to rounding. */
static const double least_bent = -40;

static double softplus(double w)
{
    return fmax(w, 0) + log1p(exp(-fabs(w)));
}

zi_warped zi_warp_at(zi_warp warp, double w)
{
    if (warp.power == 0)
        return (zi_warped){w, 1};
    double shifted = w + warp.bend, bent = fmax(shifted, least_bent);
    double d = softplus(bent), p = 1 / (1 + exp(-bent));
    double rate = p / d, share = 1 - straight_share, slope = straight_share + share * rate;
    double h = straight_share * w + share * (log(d / softplus(warp.bend)) + (shifted - bent));
    return (zi_warped){warp.centre + h / warp.power, slope / warp.power,
                       share * rate * (1 - p - rate) / slope};
}
