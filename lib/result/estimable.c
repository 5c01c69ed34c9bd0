/* An aliased column equals a combination of others in every fitted row. In a new row that breaks
 * the identity, as one in an empty cell of an interaction does, the prediction would depend on
 * which column happened to be dropped. One uneven sum of the identities detects a break in any. */
#include "result/estimable.h"

#include "linalg/dense.h"

#include <math.h>

static bool holds_in_block(const zic_design *design, const zi_design_part *part,
                           const double *identity, int64_t first)
{
    int count = (int)zi_min(ZI_BLOCK, design->rows - first);
    uint8_t incomplete[ZI_BLOCK];
    double sums[ZI_BLOCK] = {0};
    zi_design_find_incomplete(design, first, count, incomplete);
    for (const zi_column_group *group = part->groups; group < part->groups + part->group_count;
         group++) {
        for (int i = 0; i < count && (group->codes || identity[0] != 0); i++) {
            int64_t level = incomplete[i] ? -1 : group->codes ? group->codes[first + i] : 0;
            sums[i] += level < 0 ? 0 : identity[level] * zi_vector_at(group->values, first + i, 1);
        }
        identity += group->width;
    }
    for (int i = 0; i < count; i++)
        if (fabs(sums[i]) > ZI_ESTIMABLE_TOLERANCE / 100 &&
            zi_observed_weight(design, first + i) > 0)
            return false;
    return true;
}

/* A candidate can fail: a hurdle's count part is aliased on the positive rows alone, and the basis
 * does not record what a level of a wide factor equals. */
static bool holds(const zic_design *design, const zi_design_part *part, const double *identity)
{
    for (int64_t first = 0; first < design->rows; first += ZI_BLOCK)
        if (!holds_in_block(design, part, identity, first))
            return false;
    return true;
}

void zi_fit_find_null_direction(zic_fit *fit, const zic_design *design,
                                const zi_standardisation *basis)
{
    double *identity = NULL;
    for (int k = 0; basis->aliased && k < ZI_DESIGN_PARTS; k++) {
        const zi_standardised_part *part = &basis->parts[k];
        for (int64_t j = 0; j < part->width; j++) {
            if (!basis->aliased[part->first + j])
                continue;
            if (identity == NULL) {
                identity = ZI_NEW(&fit->pool, double, fit->size);
                fit->null_direction = ZI_NEW(&fit->pool, double, fit->size);
            }
            if (fit->pool.failed)
                return;
            zi_fill(identity, 0, part->width);
            identity[part->column[j]] = 1;
            for (int64_t i = 0; j < part->dense && i <= j; i++)
                identity[part->column[i]] = part->transform[j * part->dense + i];
            if (holds(design, &design->parts[k], identity))
                zi_axpy(part->width, 1.5 + sin((double)j) / 2, identity,
                        fit->null_direction + part->first);
        }
    }
}
