#include "criteria/information.h"

#include <math.h>

double zi_aic(double loglik, double df)
{
    return 2 * (df - loglik);
}

double zi_aicc(double loglik, double df, double n)
{
    return n > df + 1 ? zi_aic(loglik, df) + 2 * df * (df + 1) / (n - df - 1) : INFINITY;
}

double zi_bic(double loglik, double df, double n)
{
    return df * log(n) - 2 * loglik;
}
