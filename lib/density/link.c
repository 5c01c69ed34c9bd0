#include "density/link.h"

#include "density/special.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static zi_tails gumbel_tails(double x)
{
    return (zi_tails){-expm1(-exp(x)), exp(-exp(x))};
}

/* The smaller tail of a symmetric link, at a distance from its centre. */
static double symmetric_tail(int32_t link, double distance)
{
    return link == ZIC_LINK_PROBIT    ? erfc(distance * M_SQRT1_2) / 2
           : link == ZIC_LINK_CAUCHIT ? atan(1 / distance) * M_1_PI
                                      : 1 / (1 + exp(distance));
}

zi_tails zi_link_probability(int32_t link, double x)
{
    if (link == ZIC_LINK_CLOGLOG)
        return gumbel_tails(x);
    if (link == ZIC_LINK_LOGLOG)
        return zi_swap_tails(gumbel_tails(-x));
    double tail = symmetric_tail(link, fabs(x));
    return (zi_tails){x < 0 ? tail : 1 - tail, x < 0 ? 1 - tail : tail};
}

double zi_link_predictor(int32_t link, double pi)
{
    switch (link) {
    case ZIC_LINK_PROBIT:
        return gsl_cdf_ugaussian_Pinv(pi);
    case ZIC_LINK_CLOGLOG:
        return log(-log1p(-pi));
    case ZIC_LINK_LOGLOG:
        return -log(-log(pi));
    case ZIC_LINK_CAUCHIT:
        return -1 / tan(M_PI * pi);
    default:
        return log(pi) - log1p(-pi);
    }
}
