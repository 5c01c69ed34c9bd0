/* What a fit's absorbed effects add to a design's rows. */
#include "result/absorbed.h"

#include "data/formula/memory.h"
#include "linalg/incidence.h"
#include "result/estimable.h"

#include <math.h>
#include <stdlib.h>

/* The probability of a zero is this near to 0 or 1 at a limit, under any link. */
static const double vanishing_chance = 1e-15;

/* A Tweedie's zeros vanish only as a small power of the mean, so the count predictor goes nearly as
 * far as the kernel follows it. */
static const double farthest_count_predictor = 140;

double zi_limiting_predictor(const zi_response_distribution *law, int part, int32_t state)
{
    if (part == ZI_ZERO)
        return zi_link_predictor(law->link, state < 0 ? vanishing_chance : 1 - vanishing_chance);
    return state < 0 ? -farthest_count_predictor : farthest_count_predictor;
}

double zi_limit_share(int part, int32_t state, double predictor, double trials)
{
    double limit = copysign(farthest_count_predictor, state);
    return exp(zi_log_share(part, limit + predictor, trials) - zi_log_share(part, limit, 0));
}

bool zi_absorbed_name(zic_fit *fit, const char *name, zi_absorbed_factor *factor)
{
    const zi_levels *known =
        fit->recipe ? zi_registry_get(&fit->recipe->memory[ZI_ROLE_LATENT], name) : NULL;
    if (known == NULL || known->labels == NULL || known->count != factor->count)
        return false;
    factor->name = zi_pool_string(&fit->pool, name);
    factor->label = zi_pool_format(&fit->pool, "fe(%s)", name);
    factor->levels = known->labels;
    return true;
}

static bool has_factor(const zic_fit *fit, const zic_design *design,
                       const zi_absorbed_factor *factor)
{
    const zi_design_part *part = &design->parts[factor->part];
    const zi_levels *levels =
        factor->place < part->absorbed_count ? &part->absorbed[factor->place] : NULL;
    bool same = levels && levels->count == factor->count && strcmp(levels->name, factor->name) == 0;
    for (int32_t k = 0; same && design->recipe != fit->recipe && k < factor->count; k++)
        same = strcmp(levels->labels[k], factor->levels[k]) == 0;
    return same;
}

zic_status zi_fit_check_absorbed(const zic_fit *fit, const zic_design *design, zic_error **error)
{
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &fit->spec.law, ZI_ISA_BASELINE, error));
    int64_t count = fit->absorbed ? fit->absorbed->factor_count : 0;
    for (int64_t f = 0; f < count; f++)
        if (!has_factor(fit, design, &fit->absorbed->factors[f]))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "the design lacks the fit's `%s`, or has other levels of it",
                           fit->absorbed->factors[f].label);
    if (zi_absorbed_count(design, &kernel) != count)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the design absorbs a factor that the fit does not");
    return ZIC_OK;
}

zi_absorbed_sum zi_absorbed_row(const zi_absorbed *absorbed, const zic_design *design, int part,
                                int64_t row)
{
    zi_absorbed_sum sum = {ZI_LEVEL_FINITE};
    int64_t key = 0;
    int32_t earliest = ZI_LEVEL_EMPTY + 1;
    for (int64_t f = 0; f < absorbed->factor_count; f++) {
        if (absorbed->factors[f].part != part)
            continue;
        int32_t level = zi_absorbed_level(&absorbed->factors[f], design, row);
        int32_t state = absorbed->states[level];
        sum.effect += absorbed->effects[level];
        key += absorbed->keys[level];
        if (state == ZI_LEVEL_FINITE || abs(state) > earliest)
            continue;
        /* Infinities of one round and opposite signs leave anything. */
        sum.state = abs(state) == earliest && state != sum.state ? ZI_LEVEL_EMPTY : state;
        sum.level = level;
        earliest = abs(state);
    }
    if (sum.state == ZI_LEVEL_FINITE && key % ZI_KEY_MODULUS != 0)
        sum.state = ZI_LEVEL_EMPTY;
    return sum;
}

const zic_design *zi_absorbed_as_offsets(const zic_fit *fit, const zic_design *design,
                                         zi_pool *pool)
{
    zic_design *view = zi_design_view(design, pool);
    for (int k = 0; view && k < ZI_DESIGN_PARTS; k++) {
        zi_design_part *part = &view->parts[k];
        double *offset = part->absorbed_count ? ZI_NEW(pool, double, design->rows) : NULL;
        for (int64_t row = 0; offset && row < design->rows; row++) {
            if (design->incomplete && design->incomplete[row])
                continue;
            zi_absorbed_sum sum = zi_absorbed_row(fit->absorbed, design, k, row);
            offset[row] = !zi_level_is_infinite(sum.state)
                              ? zi_vector_at(part->offset, row, 0) + sum.effect
                              : zi_limiting_predictor(&fit->spec.law, k, sum.state) -
                                    zi_row_product(part, row, fit->estimate + fit->first[k]);
        }
        part->offset = offset ? (zi_vector){offset, 1} : part->offset;
        part->absorbed_count = 0;
    }
    return pool->failed ? NULL : view;
}
