/* Builds a fit. */
#include "fit/fit.h"

#include "criteria/information.h"
#include "data/recipe.h"
#include "fit/estimable.h"

#include <math.h>

zic_status zi_fit_create(const zic_spec *spec, const zic_design *design, zic_fit **fit,
                         zic_error **error)
{
    zic_fit *self = *fit = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self->spec = *spec;
    self->spec.progress = NULL;
    self->spec.payload = NULL;
    zi_fill(self->statistics, NAN, ZI_STATISTICS);
    if (design) {
        self->response_name = zi_pool_string(&self->pool, design->response_name);
        self->weight_kind = design->weight_kind;
        self->recipe = zi_recipe_share(design->recipe, &self->pool);
        for (int part = 0; part < ZI_DESIGN_PARTS; part++)
            self->has_offset[part] = design->parts[part].offset.data != NULL;
    }
    return ZI_POOL_STATUS(&self->pool, error);
}

void zic_fit_free(zic_fit *fit)
{
    if (fit && fit->shares-- == 0)
        zi_pool_free(&fit->pool);
}

zic_status zi_fit_lay_out(zic_fit *fit, const zic_design *design, const zi_basis *basis,
                          int64_t hyperparameters, zic_error **error)
{
    fit->size = basis->size + hyperparameters;
    fit->names = ZI_NEW(&fit->pool, const char *, fit->size);
    fit->flags = ZI_NEW(&fit->pool, int32_t, fit->size);
    fit->ranges = ZI_NEW(&fit->pool, int32_t, fit->size);
    fit->estimate = ZI_NEW(&fit->pool, double, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
        const zi_basis_part *part = &basis->parts[predictor];
        fit->first[predictor] = part->first;
        for (int64_t j = 0; j < part->width; j++)
            fit->names[part->first + j] =
                predictor == ZI_SHAPE
                    ? "(Shape)"
                    : zi_pool_string(&fit->pool, design->parts[predictor].names[j]);
        if (predictor < ZI_DESIGN_PARTS && part->width == 0 && design->parts[predictor].stated &&
            design->parts[predictor].width > 1)
            zi_fit_add_note(fit,
                            "This model has no %s part, so the terms given for it were not used.",
                            zic_choice_name(ZIC_CHOICE_PART, predictor));
    }
    fit->first[ZI_PREDICTORS] = basis->size;
    zi_fit_find_null_direction(fit, design, basis);
    return ZI_POOL_STATUS(&fit->pool, error);
}

void zi_fit_set_rows(zic_fit *fit, const zi_model *model)
{
    fit->digest = model->digest;
    fit->statistics[ZIC_STATISTIC_NOBS] = model->nobs;
    fit->statistics[ZIC_STATISTIC_DROPPED_ROWS] = (double)model->dropped;
}

zic_status zi_fit_set_inference(zic_fit *fit, const zi_inference *inference,
                                const zi_totals *totals, zic_error **error)
{
    fit->outcome = inference->outcome;
    fit->rank = inference->rank;
    fit->root = zi_pool_copy(&fit->pool, inference->root, fit->size * fit->rank, sizeof(double));
    zi_copy(fit->estimate, inference->estimate, fit->size);
    memcpy(fit->flags, inference->flags, (size_t)fit->size * sizeof *fit->flags);
    zi_fit_explain(fit, inference->limits, totals);
    return ZI_POOL_STATUS(&fit->pool, error);
}

void zi_fit_set_loglik(zic_fit *fit, double loglik)
{
    double df = 0, *statistics = fit->statistics, n = statistics[ZIC_STATISTIC_NOBS];
    for (int64_t j = 0; j < fit->size; j++)
        df += fit->flags[j] != ZIC_FLAG_ALIASED;
    statistics[ZIC_STATISTIC_LOGLIK] = loglik;
    statistics[ZIC_STATISTIC_DF] = df;
    statistics[ZIC_STATISTIC_AIC] = zi_aic(loglik, df);
    statistics[ZIC_STATISTIC_AICC] = zi_aicc(loglik, df, n);
    statistics[ZIC_STATISTIC_BIC] = zi_bic(loglik, df, n);
}

void zi_fit_add_paragraph(zic_fit *fit, zi_paragraph **list, zi_text *text)
{
    zi_paragraph *paragraph = ZI_NEW(&fit->pool, zi_paragraph, 1);
    fit->pool.failed |= text->failed;
    if (!fit->pool.failed && text->length > 0)
        paragraph->text = zi_pool_string(&fit->pool, text->data);
    while (*list)
        list = &(*list)->next;
    if (paragraph && paragraph->text)
        *list = paragraph;
    zi_text_free(text);
}

void zi_fit_add_note(zic_fit *fit, const char *format, ...)
{
    zi_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(&text, format, arguments);
    va_end(arguments);
    zi_fit_add_paragraph(fit, &fit->notes, &text);
}
