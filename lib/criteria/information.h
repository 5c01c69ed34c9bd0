/* Information criteria of a maximised log-likelihood with `df` parameters and `n` observations. */
#pragma once

double zi_aic(double loglik, double df);

/* Hurvich and Tsai's small-sample form; infinite unless n > df + 1. */
double zi_aicc(double loglik, double df, double n);

double zi_bic(double loglik, double df, double n);
