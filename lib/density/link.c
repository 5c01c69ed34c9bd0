#include "density/link.h"

#include <zicount/spec.h>

#include <gsl/gsl_cdf.h>
#include <math.h>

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
