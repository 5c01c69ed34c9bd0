/* The scales on which a field's standard deviation and range, and the dispersion, are sampled.
 *
 * A field and the dispersion can explain the same variation. The posterior of their logarithms then
 * has two arms: one is wide where a quantity may vanish, and narrow in the other, and no step size
 * suits both. The widths are alike in each quantity's distance from its simplest model, d = exp(a
 * x): sd, 1 / range and 1 / sqrt(theta). So the sampler moves w, where d is in proportion to log(1
 * + exp(w + bend)): the logarithm of a small d, and a large d itself. */
#pragma once

/* x = centre + h(w) / power, where h(0) = 0. */
typedef struct {
    double centre;
    double power; /* a; 0 for a coordinate that is sampled as it is */
    double bend;  /* d at the centre is about this many times that at which the scale bends */
} zi_warp;

typedef struct {
    double x, slope;       /* dx / dw */
    double log_slope_rate; /* d log |slope| / dw */
} zi_warped;

zi_warped zi_warp_at(zi_warp warp, double w);
