/* Matches a fit to a design. */
#include "predict/prediction.h"

#include "data/recipe.h"
#include "predict/treatment.h"
#include "result/absorbed.h"

#include <math.h>

static const char *part_name(int predictor)
{
    return zic_choice_name(ZIC_CHOICE_PART, predictor);
}

static bool has_name(const char *const *names, int64_t count, const char *name)
{
    for (int64_t j = 0; j < count; j++)
        if (strcmp(names[j], name) == 0)
            return true;
    return false;
}

static zic_status check_part(const zic_fit *fit, const zic_design *design, int predictor,
                             zic_error **error)
{
    const zi_design_part *part = &design->parts[predictor];
    int64_t first = fit->first[predictor], width = fit->first[predictor + 1] - first;
    if (part->width != width)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the design's %s part has %lld columns, but the fit's has %lld",
                       part_name(predictor), (long long)part->width, (long long)width);
    /* A matrix may have names of its own, but not the fit's in another order. */
    for (int64_t j = 0; j < width; j++)
        if (strcmp(part->names[j], fit->names[first + j]) != 0 &&
            ((fit->recipe && design->recipe) ||
             has_name(fit->names + first, width, part->names[j])))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "the design's %s part has the column `%s` where the fit's has `%s`",
                           part_name(predictor), part->names[j], fit->names[first + j]);
    if (fit->has_offset[predictor] && part->offset.data == NULL)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the fit's %s part has an offset, but the design's has none",
                       part_name(predictor));
    return ZIC_OK;
}

zic_status zi_prediction_check_trials(const zic_fit *fit, const zic_design *design,
                                      zic_error **error)
{
    if (design->trials.data == NULL && !fit->single_trials)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the %s family needs each row's number of trials",
                       zi_fit_family(fit)->name);
    for (int64_t row = 0; row < design->rows; row++) {
        double trials = zi_vector_at(design->trials, row, 0);
        if (!zi_is_count(trials) && !isnan(trials) &&
            !(design->incomplete && design->incomplete[row]))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the number of trials is %.15g, but must be a whole number, "
                           "and not negative",
                           (long long)row + 1, trials);
    }
    return ZIC_OK;
}

static zic_status check_parts(const zic_prediction *prediction, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zic_design *design = prediction->design;
    ZI_TRY(zi_fit_adapt_design(prediction->fit, &design, &pool, error));
    ZI_TRY(zi_fit_check_absorbed(prediction->fit, design, error));
    for (int predictor = 0; predictor < ZI_DESIGN_PARTS; predictor++)
        if (prediction->kernel.uses[predictor])
            ZI_TRY(check_part(prediction->fit, design, predictor, error));
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_prediction_init(zic_prediction *prediction, const zic_fit *fit,
                              const zic_design *design, const zic_spec *spec, zic_error **error)
{
    *prediction = (zic_prediction){
        .fit = fit, .design = design, .spec = spec ? *spec : fit->spec, .level = 0.95};
    ZI_CHECK(zi_kernel_init(&prediction->kernel, &fit->spec.law, zi_isa_best(), error));
    ZI_CHECK(check_parts(prediction, error));
    return prediction->kernel.family->needs_trials ? zi_prediction_check_trials(fit, design, error)
                                                   : ZIC_OK;
}

zic_status zi_prediction_move(const zic_prediction *prediction, const zic_design *design,
                              zic_prediction *moved, zic_error **error)
{
    ZI_CHECK(zi_prediction_init(moved, prediction->fit, design, &prediction->spec, error));
    moved->groups = prediction->groups;
    moved->named = prediction->named;
    moved->every_term_is_grouped = prediction->every_term_is_grouped;
    moved->level = prediction->level;
    moved->team = prediction->team;
    return ZIC_OK;
}

zic_status zic_prediction_new(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                              zic_prediction **prediction, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    *prediction = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    zic_prediction matched, *self = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zic_status status = zi_prediction_init(&matched, fit, design, spec, error);
    if (status != ZIC_OK) {
        zi_pool_free(&self->pool);
        return status;
    }
    matched.pool = self->pool;
    *self = matched;
    self->named = ZI_NEW(&self->pool, int32_t, zi_fit_term_count(fit));
    if (self->pool.failed) {
        zic_prediction_free(self);
        return ZI_OUT_OF_MEMORY(error);
    }
    *prediction = self;
    return ZIC_OK;
}

void zic_prediction_free(zic_prediction *prediction)
{
    if (prediction)
        zi_pool_free(&prediction->pool);
}

zic_status zic_prediction_set_level(zic_prediction *prediction, double level, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE(level > 0 && level < 1, "`level` is %g, but must lie between 0 and 1", level);
    prediction->level = level;
    return ZIC_OK;
}

zic_status zi_fit_require_formula(const zic_fit *fit, zic_error **error)
{
    return fit->recipe
               ? ZIC_OK
               : ZI_FAIL(
                     error, ZIC_ERROR_UNSUPPORTED,
                     "the model was fitted to arrays, so it has no formula to apply to a table");
}

zic_status zic_design_from_fit(const zic_table *table, const zic_fit *fit, zic_design **design,
                               zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    *design = NULL;
    ZI_REQUIRE_POINTER(table);
    ZI_REQUIRE_POINTER(fit);
    ZI_CHECK(zi_fit_require_formula(fit, error));
    return zi_recipe_apply(fit->recipe, table, design, error);
}
