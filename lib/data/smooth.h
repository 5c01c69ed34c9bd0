/* What a formula says of a smooth, as the `options` of its latent statement.
 *
 * A smooth is a fixed term and a latent one. The fixed columns are the functions that its penalty
 * leaves free, in this order for each curve, and each times any number `by`:
 *
 *     1                                  with a number `by` alone
 *     x - centre[0]                      unless x is cyclic
 *     z - centre[1]                      if there is a z that is not cyclic
 *     the product of those - centre[2]   in a tensor product that has both
 */
#pragma once

#include "data/design.h"

#define ZI_SMOOTH_KIND_NAME "smooth"

/* Bases, by mgcv's names: "tp", "cr" and "cc". */
enum {
    ZI_BASIS_THIN_PLATE,
    ZI_BASIS_CUBIC,
    ZI_BASIS_CYCLIC
};

typedef struct {
    int variables; /* 1 or 2, whose values are the factor's x and y */
    bool tensor;
    const char *names[2];
    int32_t basis[2];
    int64_t k[2];
    double period[2]; /* of a cyclic basis; 0 if it is not given */
    double centre[3];
    /* A factor `by` gives each of its levels from `first_level` on a curve. Its codes count from
     * -1, as those of any fixed factor do. A number `by` is the values of the statement's effect.
     */
    zi_levels by;
    int32_t first_level;
    bool lacks_heights;   /* no other term of its part uses that factor */
    int64_t first_column; /* of its fixed columns in their part */
} zi_smooth_options;

static inline int64_t zi_smooth_curves(const zi_smooth_options *options)
{
    return options->by.codes ? options->by.count - options->first_level : 1;
}

/* A row's curve; negative at the first level of an ordered factor. */
static inline int64_t zi_smooth_curve(const zi_smooth_options *options, int64_t row)
{
    return options->by.codes ? options->by.codes[row] + 1 - options->first_level : 0;
}
