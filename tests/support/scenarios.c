#include "uses.h"

#include <stdlib.h>

#define ZINB ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED
#define ZAP ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE
#define MODEL(...) (&(const scene_model){__VA_ARGS__})

static const scene_model fixed = {"y ~ x + arm | x", ZINB},
                         mixed = {"y ~ x + (1 | area) | 1", ZAP, ZIC_METHOD_QUADRATURE},
                         areal = {"y ~ x + car(area) | 1", ZAP},
                         field = {"y ~ x + matern(u, v) | 1", ZAP},
                         smooth = {"y ~ arm + s(x, by = arm, k = 5) | s(x, period = 1)", ZAP},
                         absorbed = {"y ~ x + I(2 * x) + fe(area, h, t) | x + fe(h)", ZAP},
                         sampled = {"y ~ x | 1", ZINB, ZIC_METHOD_NUTS},
                         integrated = {"y ~ x + icar(area) | 1", ZAP, ZIC_METHOD_INLA};

static const scenario scenarios[] = {
    {"newton", &fixed},
    {"em", MODEL("y ~ x + I(2 * x) | 1", ZINB, ZIC_METHOD_EM)},
    {"levels", MODEL("y ~ x + factor(h):factor(t)", ZIC_FAMILY_POISSON)},
    {"absorbed", &absorbed},
    {"absorbed-inflated", MODEL("y ~ x + fe(area) | fe(h)", ZINB)},
    {"absorbed-predict", &absorbed, use_prediction},
    {"absorbed-survey", &absorbed, use_survey},
    {"absorbed-save", &absorbed, use_saving},
    {"mixture", MODEL("y ~ x | 1", ZIC_FAMILY_NB_SUSHILA, ZIC_ZEROS_HURDLE)},
    {"amounts", MODEL("y ~ x + (1 | area) | 1", ZIC_FAMILY_GAMMA, ZIC_ZEROS_HURDLE)},
    {"genpois", MODEL("y ~ x | 1", ZIC_FAMILY_GENPOIS, ZIC_ZEROS_INFLATED)},
    {"quadrature", &mixed},
    {"crossed", MODEL("y ~ x + (1 | area) + (1 | h) | 1", ZINB)},
    {"ep", MODEL("y ~ x + (1 | area) + (1 | h) | 1", ZINB, ZIC_METHOD_EP)},
    {"correlated", MODEL("y ~ x + (1 |p| area) | (1 |p| area)", ZAP, ZIC_METHOD_LAPLACE)},
    {"car", &areal},
    {"bym2", MODEL("y ~ x + bym2(area) | 1", ZAP)},
    {"smooths", &smooth},
    {"surfaces", MODEL("y ~ te(x, area, k = 4) + s(h, t, k = 6) | 1", ZAP)},
    {"smooth-groups", MODEL("y ~ s(x, k = 5) + (1 | area) | 1", ZAP)},
    {"smooth-survey", &smooth, use_survey},
    {"smooth-predict", &smooth, use_prediction},
    {"bases", MODEL("y ~ ns(x, 3) + cut(t, 2) + C(arm, sum) | bs(x, 4)", ZAP)},
    {"walk", MODEL("y ~ x + rw2(t) | 1", ZAP)},
    {"space-time", MODEL("y ~ x + car(area):ar1(t) | 1", ZAP)},
    {"matern", &field},
    {"neighbours", MODEL("y ~ x + matern(u, v, neighbours = 4):iid(h) | 1", ZAP), use_prediction},
    {"series", MODEL("y ~ x + ar1(t | area) + rw1(t):x | 1", ZAP), use_prediction},
    {"exponential", MODEL("y ~ x + exponential(t, w) | 1", ZAP)},
    {"inla", &integrated},
    {"nuts", &sampled},
    {"nuts-grouped", MODEL("y ~ x + (1 | area) | 1", ZAP, ZIC_METHOD_NUTS)},
    {"tables", &fixed, use_tables},
    {"untidy-file", &fixed, use_untidy_file},
    {"arrow", &fixed, use_arrow},
    {"weights", &fixed, use_sampling_weights},
    {"survey", &fixed, use_survey},
    {"weights-mixed", &mixed, use_sampling_weights},
    {"weights-nested", MODEL("y ~ x + (1 | area / h) | 1", ZAP, ZIC_METHOD_EP),
     use_sampling_weights},
    {"weights-inla", MODEL("y ~ x + ar1(t) | 1", ZAP, ZIC_METHOD_INLA), use_sampling_weights},
    {"weights-nuts", MODEL("y ~ x + (1 | area) | 1", ZAP, ZIC_METHOD_NUTS), use_sampling_weights},
    {"field", &field, use_field},
    {"grid", &field, use_grid},
    {"areas", &fixed, use_areas},
    {"risks", &areal, use_risks},
    {"risks-nuts", &sampled, use_risks},
    {"distribution", &fixed, use_distribution},
    {"iterative", &mixed, use_iterative},
    {"likelihood", &fixed, use_likelihood},
    {"predict", &fixed, use_prediction},
    {"predict-mixed", &mixed, use_prediction},
    {"predict-field", &field, use_prediction},
    {"predict-nuts", &sampled, use_prediction},
    {"predict-inla", &integrated, use_prediction},
    {"scorer", MODEL("y ~ poly(x, 2) * arm + offset(log(w))", ZAP), use_scorer},
    {"scorer-mixed", MODEL("y ~ x + (1 | h) + ar1(t) | 1", ZAP), use_scorer},
    {"bad-rows", &fixed, use_bad_rows},
    {"bad-areas", &areal, use_bad_rows},
    {"check", &fixed, use_checks},
    {"check-mixed", &mixed, use_checks},
    {"summaries", &fixed, use_summaries},
    {"summaries-trend", MODEL("y ~ x * arm + rw2(t) + (1 | area) | 1", ZAP), use_summaries},
    {"diagnostics", &mixed, use_diagnostics},
    {"save", &fixed, use_saving},
    {"save-car", &areal, use_saving},
    {"save-nuts", &sampled, use_saving},
    {"tests", MODEL("y ~ x + arm", ZIC_FAMILY_POISSON), use_tests},
    {"compare", &fixed, use_comparison},
    {"compare-nested", MODEL("y ~ t | x", ZINB), use_comparison},
    {"compare-nuts", &sampled, use_comparison},
    {"validate", &fixed, use_validation},
    {"validate-mixed", &mixed, use_validation},
    {"step", &fixed, use_stepwise},
    {"uncertainty", &fixed, use_uncertainty},
    {"uncertainty-mixed", &mixed, use_uncertainty},
    {"batch", &fixed, use_batch},
    {"batch-mixed", &mixed, use_batch},
    {"batch-moderated", MODEL("y ~ x + u + (1 | area) | x", ZINB), use_moderated_batch},
    {"stabilised", MODEL("y ~ x | x * t * w", ZINB), use_stepwise},
    {"exposure", MODEL("y ~ x + offset(log(w))", ZAP), use_prediction},
    {"requests", MODEL("y ~ x * arm | 1", ZAP), use_requests},
    {"count-file", &fixed, use_count_file},
    {"chunks", &fixed, use_chunks},
};

const scenario *next_scenario(const scenario *previous)
{
    const char *only = getenv("SCENARIO");
    for (const scenario *s = previous ? previous + 1 : scenarios;
         s < scenarios + ZI_LENGTH(scenarios); s++)
        if (only == NULL || strcmp(only, s->name) == 0)
            return s;
    return NULL;
}
