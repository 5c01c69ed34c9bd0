/* The operations that report one model: fit, analyse and show. */
#include "request/operation.h"

#include "data/survey.h"
#include "result/fitted_latent.h"

#include <math.h>
#include <time.h>

static void describe_fit(zic_report *run, zi_model_pair model)
{
    double level = zi_given_level(run);
    zi_report_add_model(run, model);
    zi_text_add(&run->text, "%s", run->text.length > 0 ? "\n" : "");
    zi_fit_add_summary(model.fit, level, &run->text);
    json_t *json = zi_fit_report_json(model.fit, level);
    run->pool.failed |= json_object_update(run->json, json) != 0;
    json_decref(json);
    zi_report_keep_table(run, "coefficients", zi_fit_coefficient_table(model.fit, level));
    if (model.fit->latent && model.fit->latent->curves)
        zi_report_keep_table(run, "smooths", zi_fit_smooth_table(model.fit, level));
}

zic_status zi_report_fit(zic_report *run, zi_model_pair model, zic_error **error)
{
    for (int g = 0; zi_active_group(run, g); g++) {
        zic_fit *revised = NULL;
        if (zi_active_group(run, g)->revise == NULL)
            continue;
        ZI_CHECK(zi_active_group(run, g)->revise(run, model, &revised, error));
        ZI_KEEP(run, fit, revised);
        model.fit = revised ? revised : model.fit;
    }
    describe_fit(run, model);
    zic_status status = ZIC_OK;
    for (int g = 0; status == ZIC_OK && zi_active_group(run, g); g++) {
        ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
        if (zi_active_group(run, g)->on_fit)
            status = zi_active_group(run, g)->on_fit(run, model, &run->failure);
    }
    /* Any other failure stays in the report, which keeps the fit. */
    if (status == ZIC_ERROR_CANCELLED || zic_error_status(run->failure) == ZIC_ERROR_MEMORY)
        return ZI_FAIL(error, zic_error_status(run->failure), "%s",
                       zic_error_message(run->failure));
    return ZIC_OK;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Robust errors ask only that the mean be right, so with them a family whose estimating equations
 * hold for any response takes fractions, as its quasi-likelihood. */
static void admit_fractions(const zic_report *run, const zic_design *design, zic_spec *spec)
{
    const zi_family *family = zi_family_find(spec->law.family, ZI_ISA_BASELINE);
    bool robust = zi_has(run, "robust") || zi_has(run, "cluster") || zi_design_is_sampled(design);
    if (!robust || !family->fractional || spec->law.zeros != ZIC_ZEROS_NONE)
        return;
    for (int64_t row = 0; row < design->rows; row++) {
        double y = zi_vector_at(design->response, row, 0);
        if (y > floor(y) && zi_observed_weight(design, row) > 0)
            spec->law.family = family->fractional;
    }
}

static zic_status fit(zic_report *run, zic_error **error)
{
    zic_spec *spec = NULL;
    zic_fit *fitted = NULL;
    const zic_design *design = NULL;
    ZI_CHECK(zi_chosen_spec(run, &spec, error));
    run->spec = spec;
    double started = seconds();
    ZI_CHECK(zi_chosen_design(run, &design, error));
    admit_fractions(run, design, spec);
    double built = seconds();
    ZI_CHECK(zic_fit_new(spec, design, &fitted, error));
    ZI_KEEP(run, fit, fitted);
    double ended = seconds();
    ZI_CHECK(zi_report_fit(run, (zi_model_pair){fitted, design}, error));
    zi_json_set(&run->json, "seconds",
                json_pack("{s:f, s:f}", "design", built - started, "fit", ended - built));
    return ZIC_OK;
}

const zi_operation zi_fit_operation = {
    "fit", "Fit one model and report it",
    ZI_TAKES_DESIGN | ZI_TAKES_FAMILY | ZI_TAKES_METHOD | ZI_TAKES_ANALYSIS, NULL, fit};

static zic_status analyse(zic_report *run, zic_error **error)
{
    zi_model_pair model = {NULL};
    zic_spec *spec = NULL;
    ZI_CHECK(zi_given_fit(run, &model.fit, error));
    ZI_CHECK(zi_new_spec(run, model.fit->spec.law.family, model.fit->spec.law.zeros, &spec, error));
    run->spec = spec;
    ZI_CHECK(zi_chosen_design(run, &model.design, error));
    return zi_report_fit(run, model, error);
}

const zi_operation zi_analyse_operation = {
    "analyse", "Do what `fit` does after fitting, to a model that is fitted already",
    ZI_TAKES_DESIGN | ZI_TAKES_ANALYSIS | ZI_TAKES_RUNNING, NULL, analyse};

static zic_status show(zic_report *run, zic_error **error)
{
    zi_model_pair model = {NULL};
    ZI_CHECK(zi_given_fit(run, &model.fit, error));
    describe_fit(run, model);
    return ZIC_OK;
}

const zi_operation zi_show_operation = {"show", "Report a saved model", 0,
                                        (const zi_option[]){ZI_LEVEL_OPTION, {NULL}}, show};
