/* Exact samplers of counts of any size. GSL's wrap at 32 bits. */
#pragma once

#include "density/family.h"

double zi_random_poisson(zi_random *random, double mu);

/* `size` may be infinite. */
double zi_random_nb(zi_random *random, double mu, double size);

double zi_random_binomial(zi_random *random, double trials, zi_tails chance);

/* Whether those draws are by inversion of the CDF. */
bool zi_nb_inverts(double mu, double size);
bool zi_binomial_inverts(double trials, zi_tails chance);

/* Of rate 1: gamma of shape 2 with probability w, and otherwise exponential. The Shanker, Lindley
 * and Sushila densities are all of this form. */
double zi_random_lindley(zi_random *random, double w);
