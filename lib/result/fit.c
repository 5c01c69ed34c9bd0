/* Builds a fit. */
#include "result/fit.h"

#include "criteria/information.h"
#include "data/derive.h"
#include "data/recipe.h"
#include "result/estimable.h"
#include "terms/smooths/smooth.h"

#include <math.h>

zic_status zi_spec_adapt_design(const zic_spec *spec, const zic_design **design, zi_pool *pool,
                                zic_error **error)
{
    return spec->law.zeros == ZIC_ZEROS_HURDLE ? zi_design_add_exposure(design, pool, error)
                                               : ZIC_OK;
}

/* A model in format 1 has the null spaces of its terms among their effects. */
static zic_status drop_null_spaces(const zic_fit *fit, const zic_design **design, zi_pool *pool,
                                   zic_error **error)
{
    for (int64_t s = 0; s < (*design)->latent_count; s++) {
        const zi_latent_statement *statement = &(*design)->latent[s];
        int64_t width = statement->null_space.width;
        int32_t part = width > 0 ? statement->effects->part : 0;
        if (width == 0 ||
            (*design)->parts[part].width - width < fit->first[part + 1] - fit->first[part])
            continue;
        zic_design *view = zi_design_view(*design, pool);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        view->parts[part].width -= width;
        view->parts[part].group_count -= width;
        *design = view;
    }
    return ZIC_OK;
}

/* The fit's own columns decide, as a saved model or given parameters may lack the exposure. */
zic_status zi_fit_adapt_design(const zic_fit *fit, const zic_design **design, zi_pool *pool,
                               zic_error **error)
{
    ZI_CHECK(drop_null_spaces(fit, design, pool, error));
    return fit->first[ZI_ZERO + 1] - fit->first[ZI_ZERO] > (*design)->parts[ZI_ZERO].width
               ? zi_spec_adapt_design(&fit->spec, design, pool, error)
               : ZIC_OK;
}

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
        for (int64_t k = 0; k < design->latent_count; k++)
            if (!zi_statement_has_curves(&design->latent[k]) || spec->reml == ZI_REML_OFF)
                ZI_CHECK(zi_fit_require_likelihood(self, "a latent term", error));
        if (spec->method == ZIC_METHOD_INLA || spec->method == ZIC_METHOD_NUTS)
            ZI_CHECK(zi_fit_require_likelihood(self, "a posterior", error));
    }
    return ZI_POOL_STATUS(&self->pool, error);
}

void zic_fit_free(zic_fit *fit)
{
    if (fit && fit->shares-- == 0)
        zi_pool_free(&fit->pool);
}

static zic_status label_terms(zic_fit *fit, const zic_design *design, zic_error **error)
{
    fit->terms = ZI_NEW(&fit->pool, const char *, fit->size);
    for (int32_t part = 0; fit->terms && part < ZI_DESIGN_PARTS; part++) {
        const zi_fixed_term *terms = NULL;
        int64_t count = 0, width = fit->first[part + 1] - fit->first[part];
        if (width > 0)
            ZI_CHECK(zi_design_terms(design, part, &fit->pool, &terms, &count, error));
        for (const zi_fixed_term *term = terms; count-- > 0; term++) {
            const char *label = zi_pool_string(&fit->pool, term->label);
            for (int64_t j = term->first; j < zi_min(term->first + term->width, width); j++)
                fit->terms[fit->first[part] + j] = label;
        }
    }
    return ZIC_OK;
}

zic_status zi_fit_lay_out(zic_fit *fit, const zic_design *design, const zi_standardisation *basis,
                          int64_t hyperparameters, zic_error **error)
{
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &fit->spec.law, ZI_ISA_BASELINE, error));
    fit->size = basis->size + hyperparameters;
    fit->covariance.size = fit->size;
    fit->names = ZI_NEW(&fit->pool, const char *, fit->size);
    fit->flags = ZI_NEW(&fit->pool, int32_t, fit->size);
    fit->ranges = ZI_NEW(&fit->pool, int32_t, fit->size);
    fit->estimate = ZI_NEW(&fit->pool, double, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
        const zi_standardised_part *part = &basis->parts[predictor];
        fit->first[predictor] = part->first;
        for (int64_t j = 0; j < part->width; j++)
            fit->names[part->first + j] =
                predictor >= ZI_SHAPE
                    ? zi_shape_name(predictor)
                    : zi_pool_string(&fit->pool, design->parts[predictor].names[j]);
        if (predictor < ZI_DESIGN_PARTS && !kernel.uses[predictor] &&
            design->parts[predictor].stated &&
            (design->parts[predictor].width > 1 || design->parts[predictor].absorbed_count > 0))
            zi_fit_add_note(fit, ZIC_NOTE_UNUSED_TERMS,
                            "This model has no %s part, so the terms given for it were not used.",
                            zic_choice_name(ZIC_CHOICE_PART, predictor));
    }
    fit->first[ZI_PREDICTORS] = basis->size;
    if (design->recipe)
        ZI_CHECK(label_terms(fit, design, error));
    fit->single_trials = zi_fit_family(fit)->needs_trials && design->trials.data == NULL;
    zi_fit_find_null_direction(fit, design, basis);
    return ZI_POOL_STATUS(&fit->pool, error);
}

void zi_fit_set_rows(zic_fit *fit, const zi_blocked_rows *model)
{
    fit->digest = model->digest;
    fit->statistics[ZIC_STATISTIC_NOBS] = model->nobs;
    fit->statistics[ZIC_STATISTIC_DROPPED_ROWS] = (double)model->dropped;
}

void zi_fit_set_stop(zic_fit *fit, int32_t stop)
{
    fit->stop = stop;
    if (stop != ZIC_STOP_FINISHED)
        fit->outcome = ZIC_OUTCOME_NOT_CONVERGED;
}

void zi_fit_reach_boundary(zic_fit *fit)
{
    if (fit->outcome == ZIC_OUTCOME_CONVERGED)
        fit->outcome = ZIC_OUTCOME_BOUNDARY;
}

void zi_fit_set_loglik(zic_fit *fit, double loglik, double shrinkage)
{
    double df = 0;
    for (int64_t j = 0; j < fit->size; j++)
        df += fit->flags[j] != ZIC_FLAG_ALIASED;
    zi_fit_set_degrees(fit, loglik, df, df - shrinkage);
}

void zi_fit_set_degrees(zic_fit *fit, double loglik, double df, double effective_df)
{
    double *statistics = fit->statistics, n = statistics[ZIC_STATISTIC_NOBS];
    statistics[ZIC_STATISTIC_LOGLIK] = loglik;
    statistics[ZIC_STATISTIC_DF] = df;
    statistics[ZIC_STATISTIC_EFFECTIVE_DF] = effective_df;
    if (zi_fit_family(fit)->quasi)
        return;
    statistics[ZIC_STATISTIC_AIC] = zi_aic(loglik, df);
    statistics[ZIC_STATISTIC_AICC] = zi_aicc(loglik, df, n);
    statistics[ZIC_STATISTIC_BIC] = zi_bic(loglik, df, n);
}

static void add_paragraph(zic_fit *fit, zi_paragraph **list, int32_t code, zi_text *text)
{
    zi_paragraph *paragraph = ZI_NEW(&fit->pool, zi_paragraph, 1);
    fit->pool.failed |= text->failed;
    if (!fit->pool.failed && text->length > 0)
        *paragraph = (zi_paragraph){.text = zi_pool_string(&fit->pool, text->data), .code = code};
    while (*list)
        list = &(*list)->next;
    if (paragraph && paragraph->text)
        *list = paragraph;
    zi_text_free(text);
}

void zi_fit_add_note_text(zic_fit *fit, int32_t code, zi_text *text)
{
    add_paragraph(fit, &fit->notes, code, text);
}

void zi_fit_add_section(zic_fit *fit, zi_text *text)
{
    add_paragraph(fit, &fit->sections, ZIC_NOTE_OTHER, text);
}

void zi_fit_add_note(zic_fit *fit, int32_t code, const char *format, ...)
{
    zi_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(&text, format, arguments);
    va_end(arguments);
    zi_fit_add_note_text(fit, code, &text);
}

zic_status zi_fit_require_likelihood(const zic_fit *fit, const char *what, zic_error **error)
{
    if (zi_fit_family(fit)->quasi)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s needs a distribution, and the %s family states only a mean; fit the "
                       "tweedie family or a gamma hurdle",
                       what, zi_fit_family(fit)->name);
    return ZIC_OK;
}

zic_status zi_fits_require_same_measure(const zic_fit *first, const zic_fit *second,
                                        zic_error **error)
{
    const zi_family *a = zi_fit_family(first), *b = zi_fit_family(second);
    ZI_CHECK(zi_fit_require_likelihood(a->quasi ? first : second, "a comparison", error));
    if (zi_family_is_continuous(a) != zi_family_is_continuous(b))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the %s and %s families cannot be compared, as one gives probabilities of "
                       "counts and the other a density of amounts",
                       a->name, b->name);
    return ZIC_OK;
}
