#include "density/logistic_vec.h"

/* log(1 + s) = h log 2 + 2 atanh((s - h) / (s + 2 + h)), where h is 0 or 1, whichever makes the
 * ratio smaller. One division serves that ratio and 1 / (1 + s). */
void zi_logistic_finish(zi_logistic *block, int count)
{
    FOR_LANES(i, count)
    {
        vec s = vec_load(block->small + i), h = vec_select(s > M_SQRT2 - 1, vec_splat(1), (vec){0});
        vec sum = 1 + s, below = s + (2 + h), inverse = 1 / (sum * below);
        vec_store(block->large + i, below * inverse);
        vec_store(block->log_large + i, (h - s) * sum * inverse);
    }
    FOR_LANES(i, count)
    {
        vec halved =
            vec_select(vec_load(block->small + i) > M_SQRT2 - 1, vec_splat(M_LN2), (vec){0});
        vec_store(block->log_large + i, vec_twice_atanh(vec_load(block->log_large + i)) - halved);
    }
}

void zi_logistic_of(zi_logistic *block, int count, const double *x)
{
    FOR_LANES(i, count)
    vec_logistic_put(block, i, vec_load(x + i));
    zi_logistic_finish(block, count);
}
