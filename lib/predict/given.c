/* A model with given parameters, as a fit without uncertainty. */
#include "predict/prediction.h"
#include "result/fitted_latent.h"

#include <math.h>

static void release_fit(void *fit)
{
    zic_fit_free(fit);
}

static zic_status add_latent(zic_fit *fit, const zi_terms *terms, zic_error **error)
{
    ZI_CHECK(zi_fit_add_latent(fit, terms, error));
    for (int64_t h = 0, j = fit->first[ZI_PREDICTORS]; h < terms->hyper_count; h++, j++) {
        fit->latent->hyper[h] = zi_hyper_working(terms->hypers[h].role, fit->estimate[j]);
        ZI_REQUIRE(isfinite(fit->latent->hyper[h]), "%g is outside the range of `%s`",
                   fit->estimate[j], fit->names[j]);
    }
    return ZIC_OK;
}

static zic_status set_parameters(zic_fit *fit, const zic_design *design, const double *parameters,
                                 int64_t length, zic_error **error)
{
    zi_kernel kernel;
    zi_standardisation layout = {0};
    zi_terms terms = {0};
    ZI_CHECK(zi_kernel_init(&kernel, &fit->spec.law, ZI_ISA_BASELINE, error));
    ZI_CHECK(zi_refuse_absorbed(design, &kernel, "a model of given parameters", error));
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        layout.parts[k].first = layout.size;
        layout.parts[k].width = kernel.uses[k] ? zi_predictor_part(design, k)->width : 0;
        layout.size += layout.parts[k].width;
    }
    if (design->latent_count > 0)
        ZI_CHECK(
            zi_terms_create(&terms, &fit->pool, &fit->spec.law, design, ZI_FOR_GIVEN, NULL, error));
    ZI_CHECK(zi_fit_lay_out(fit, design, &layout, terms.hyper_count, error));
    ZI_REQUIRE(length == fit->size,
               "%lld parameters were given, but the model has %lld: %lld count, %lld zero, %lld "
               "dispersion and %lld latent",
               (long long)length, (long long)fit->size, (long long)layout.parts[ZI_COUNT].width,
               (long long)layout.parts[ZI_ZERO].width,
               (long long)(layout.size - fit->first[ZI_DISPERSION]), (long long)terms.hyper_count);
    for (int64_t j = 0; j < length; j++) {
        ZI_REQUIRE(isfinite(parameters[j]), "parameter %lld is not finite", (long long)j + 1);
        fit->estimate[j] = parameters[j];
    }
    return terms.count > 0 ? add_latent(fit, &terms, error) : ZIC_OK;
}

zic_status zic_prediction_from_parameters(const zic_spec *spec, const zic_design *design,
                                          const double *parameters, int64_t length,
                                          zic_prediction **prediction, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    *prediction = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(parameters);
    zic_status status;
    zic_fit *fit = NULL;
    zic_prediction *self = NULL;
    ZI_TRY(zi_fit_create(spec, design, &fit, error));
    fit->kind = ZIC_FIT_GIVEN;
    ZI_TRY(set_parameters(fit, design, parameters, length, error));
    ZI_TRY(zic_prediction_new(fit, design, spec, &self, error));
    self->groups = ZIC_GROUPS_NEW;
    self->every_term_is_grouped = true;
    zi_pool_defer(&self->pool, release_fit, fit);
    fit = NULL;
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    *prediction = self;
    self = NULL;
out:
    zic_prediction_free(self);
    zic_fit_free(fit);
    return status;
}
