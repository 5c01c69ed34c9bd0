/* The negative binomial one row at a time. */
#pragma once

#include "density/family.h"

/* It reads `mean` and `size`, so it serves Poisson (an infinite size), NB1 and geometric too. */
extern const zi_scalar_family zi_scalar_nb;
