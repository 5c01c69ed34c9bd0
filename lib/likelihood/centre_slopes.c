/* Centres the slopes of a wide factor, as in year * state, whose columns are not dense.
 *
 * With I_j for level j, (x - m) I_j = x I_j - m I_j, so the intercept of level j takes -m times its
 * slope. Where the slopes have a level that the intercepts lack, I_0 = 1 - I_1 - I_2 - ... */
#include "likelihood/blocked_rows.h"

static bool have_same_levels(const zi_blocked_rows *model, const zi_indexed *intercepts,
                             const zi_indexed *slopes)
{
    int64_t extra = slopes->width - intercepts->width;
    bool same = intercepts->values < 0 && (extra == 0 || extra == 1);
    for (int64_t slot = 0; same && slot < model->block_count * ZI_BLOCK; slot++)
        same = zi_max(slopes->codes[slot], -1) - extra == zi_max(intercepts->codes[slot], -1);
    return same;
}

static void add_tie(zi_standardised_part *part, int64_t j, zi_level_tie *tie, int64_t coordinate,
                    double weight)
{
    *tie = (zi_level_tie){part->ties[j], coordinate, weight};
    part->ties[j] = tie;
}

bool zi_blocked_rows_tie_slopes(zi_blocked_rows *model, int predictor, const zi_indexed *slopes,
                                double shift)
{
    zi_standardised_part *part = &model->basis.parts[predictor];
    const zi_indexed *intercepts = model->parts[predictor].indexed;
    while (intercepts < slopes && !have_same_levels(model, intercepts, slopes))
        intercepts++;
    int64_t extra = slopes->width - intercepts->width;
    if (intercepts == slopes || (extra && !part->has_intercept))
        return false;
    if (part->ties == NULL)
        part->ties = ZI_NEW(&model->pool, const zi_level_tie *, part->width);
    zi_level_tie *tie = ZI_NEW(&model->pool, zi_level_tie, 2 * slopes->width);
    if (model->pool.failed)
        return false;
    if (extra)
        add_tie(part, 0, tie++, slopes->first, -shift * part->transform[0]);
    for (int64_t j = 0; j < intercepts->width; j++) {
        add_tie(part, intercepts->first + j, tie++, slopes->first + extra + j, -shift);
        if (extra)
            add_tie(part, intercepts->first + j, tie++, slopes->first, shift);
    }
    return true;
}

bool zi_blocked_rows_ties_aliased(const zi_blocked_rows *model, int predictor)
{
    const zi_standardised_part *part = &model->basis.parts[predictor];
    const bool *aliased = model->basis.aliased + part->first;
    for (int64_t j = 0; part->ties && j < part->width; j++)
        for (const zi_level_tie *tie = part->ties[j]; aliased[j] && tie; tie = tie->next)
            if (!aliased[tie->coordinate])
                return true;
    return false;
}
