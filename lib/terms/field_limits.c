/* What it means when a field's hyperparameter is at a limit. */
#include "terms/field.h"

#include <math.h>

/* A standard deviation that moves a predictor by less than this, or a proportion this near to 0 or
 * 1, is at its limit if the likelihood is flat in it. */
static const double near_limit = 1e-2;

/* The likelihood is flat in a working coordinate whose standard error is larger than this. The
 * search then stopped only because the gradient had vanished on the way to the limit. */
static const double flat_se = 5;

void zi_field_find_limits(const zi_term *term, zi_limits *limits, zi_pool *pool)
{
    if (limits->natural[0] < near_limit * term->hypers[0].scale &&
        (limits->flagged[0] || !(limits->se[0] < flat_se))) {
        for (int64_t h = 0; h < term->hyper_count; h++) {
            limits->flagged[h] = true;
            limits->notes[h] = "";
        }
        limits->notes[0] =
            zi_pool_format(pool,
                           "`%s` is 0: the counts vary no more than chance would make them. The "
                           "likelihood and errors are those of the model without this field.",
                           limits->names[0]);
        return;
    }
    for (int64_t h = 1; h < term->hyper_count; h++) {
        const zi_hyper *hyper = &term->hypers[h];
        double value = limits->natural[h];
        if (!limits->flagged[h])
            continue;
        if (hyper->role == ZI_HYPER_RANGE && value < hyper->scale)
            limits->notes[h] = zi_pool_format(
                pool,
                "`%s` is far shorter than the gaps between the places, and any such range fits "
                "as well. The places vary independently, with no sign of spatial correlation.",
                limits->names[h]);
        else if (hyper->role == ZI_HYPER_PROPORTION && fabs(value - round(value)) < near_limit)
            limits->notes[h] = zi_pool_format(
                pool, "`%s` is %.0f. The likelihood and errors are those of that simpler model.",
                limits->names[h], value);
    }
}
