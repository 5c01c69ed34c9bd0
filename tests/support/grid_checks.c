/* What every case of the grid must do. */
#include "grid.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMPLETE = GRID_NEW_ROWS - 1,
    REPLICATES = 150,
    CUT = 3
};

/* No row's mean is above 15, so this bounds even the upper limit of a forecast. */
static const double most_mean = 1e4;

/* The values of ZIC_ESTIMATE, by row. */
typedef double estimates[ZIC_ESTIMATE_UPPER + 1][GRID_NEW_ROWS];

typedef struct {
    estimates mean, cumulative;
    double probability[CUT + 1][GRID_NEW_ROWS], counts[REPLICATES][GRID_NEW_ROWS];
} results;

static zic_status estimate(const zic_prediction *prediction, int32_t quantity, estimates at,
                           zic_error **error)
{
    return zic_prediction_values(prediction, quantity, CUT, at[0], at[1], at[2], at[3],
                                 GRID_NEW_ROWS, error);
}

static const char *compute(zic_prediction *prediction, bool amounts, results *found,
                           zic_error **error)
{
    GRID_TRY(zic_prediction_set_groups(prediction, ZIC_GROUPS_KNOWN, error));
    GRID_TRY(estimate(prediction, ZIC_QUANTITY_MEAN, found->mean, error));
    GRID_TRY(estimate(prediction, ZIC_QUANTITY_CUMULATIVE, found->cumulative, error));
    memset(found->probability, 0, sizeof found->probability);
    for (int y = 0; !amounts && y <= CUT; y++)
        GRID_TRY(zic_prediction_values(prediction, ZIC_QUANTITY_PROBABILITY, y,
                                       found->probability[y], NULL, NULL, NULL, GRID_NEW_ROWS,
                                       error));
    GRID_TRY(zic_prediction_simulate(prediction, 0, REPLICATES, found->counts[0],
                                     (int64_t)REPLICATES * GRID_NEW_ROWS, error));
    return NULL;
}

static const char *apply(const zic_fit *fit, results *found, zic_error **error)
{
    zic_design *design = grid_new_rows(fit);
    zic_prediction *prediction = NULL;
    const char *fault = zic_prediction_new(fit, design, NULL, &prediction, error) == ZIC_OK
                            ? compute(prediction,
                                      zic_family_response(zic_fit_choice(fit, ZIC_CHOICE_FAMILY)) ==
                                          ZIC_RESPONSE_AMOUNTS,
                                      found, error)
                            : "a call failed";
    zic_prediction_free(prediction);
    zic_design_free(design);
    return fault;
}

static const char *check_row(const grid_case *chosen, const results *found, int row)
{
    bool amounts = zic_family_response(chosen->law.family) == ZIC_RESPONSE_AMOUNTS;
    double sum = 0, low = 0, p = found->cumulative[ZIC_ESTIMATE_VALUE][row];
    static char fault[160];
    for (int k = 0; k <= ZIC_ESTIMATE_UPPER; k++) {
        double mean = found->mean[k][row], cumulative = found->cumulative[k][row];
        snprintf(fault, sizeof fault,
                 "new row %d: the %s of the mean is %g, and of a probability %g", row + 1,
                 zic_constant_name("estimate", k), mean, cumulative);
        if (!(mean >= 0 && mean < most_mean && cumulative >= 0 && cumulative <= 1 + 1e-12))
            return fault;
    }
    if (!(found->mean[ZIC_ESTIMATE_LOWER][row] < found->mean[ZIC_ESTIMATE_UPPER][row]))
        return "an interval is empty";
    for (int y = 0; y <= CUT; y++)
        sum += found->probability[y][row];
    if (!amounts && !(fabs(sum - p) < 2e-3))
        return "the probabilities do not sum to the distribution function";
    for (int r = 0; r < REPLICATES; r++) {
        double y = found->counts[r][row];
        if (!(y >= 0 && (amounts || y == floor(y))))
            return "a simulated count is not one";
        low += y <= CUT;
    }
    /* Five standard errors, and room for the skew of a share near 0 or 1. */
    if (fabs(low / REPLICATES - p) > 5 * sqrt(p * (1 - p) / REPLICATES) + 3.0 / REPLICATES)
        return "simulation and prediction disagree";
    return NULL;
}

static const char *check_saved(const zic_fit *fit, const results *original, zic_error **error)
{
    int64_t size = 0;
    GRID_TRY(zic_fit_to_json(fit, NULL, 0, &size, error));
    char *text = malloc((size_t)size);
    zic_fit *loaded = NULL;
    results found;
    const char *fault = "a call failed";
    if (zic_fit_to_json(fit, text, size, &size, error) == ZIC_OK &&
        zic_fit_from_json(text, size - 1, &loaded, error) == ZIC_OK)
        fault = apply(loaded, &found, error);
    free(text);
    zic_fit_free(loaded);
    const void *bits = &found, *original_bits = original;
    return fault || memcmp(bits, original_bits, sizeof found) == 0 ? fault
                                                                   : "the loaded fit differs";
}

static const char *check_fit(const grid_case *chosen, const zic_fit *fit, const zic_design *design,
                             zic_error **error)
{
    /* The chains are too short to pass their diagnostics. */
    if (chosen->method != ZIC_METHOD_NUTS && zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED)
        return zic_fit_note_count(fit) > 0 ? zic_fit_note(fit, 0) : "it did not converge";
    results found;
    const char *fault = apply(fit, &found, error);
    for (int row = 0; fault == NULL && row < COMPLETE; row++)
        fault = check_row(chosen, &found, row);
    if (fault == NULL && !(isnan(found.mean[0][COMPLETE]) && isnan(found.counts[0][COMPLETE])))
        fault = "the incomplete row has a result";
    fault = fault ? fault : grid_find_nonsense(chosen, fit, design, error);
    return fault ? fault : check_saved(fit, &found, error);
}

/* A word of the reason for which a case has no meaning, or NULL if it has one. */
static const char *refusal(const grid_case *chosen)
{
    if (chosen->term > 0 && chosen->method <= ZIC_METHOD_EM)
        return "fixed effects only";
    if (!grid_term_has_one_factor(chosen->term) && chosen->method == ZIC_METHOD_QUADRATURE)
        return "quadrature";
    return NULL;
}

typedef const char *(*fit_check)(const grid_case *chosen, const zic_fit *fit,
                                 const zic_design *design, zic_error **error);

static bool passes(const grid_case *chosen, fit_check check)
{
    char name[96];
    snprintf(name, sizeof name, "%s, %s at %d, %s, %s",
             zic_choice_name(ZIC_CHOICE_FAMILY, chosen->law.family),
             zic_choice_name(ZIC_CHOICE_ZEROS, chosen->law.zeros), (int)chosen->law.threshold,
             grid_term_name(chosen->term), zic_choice_name(ZIC_CHOICE_METHOD, chosen->method));
    const char *only = getenv("ZICOUNT_GRID");
    if (only && !strstr(name, only))
        return true;
    zic_fit *fit = NULL;
    zic_design *design = NULL;
    zic_error *error = NULL;
    zic_status status = grid_fit(chosen, &design, &fit, &error);
    const char *reason = refusal(chosen), *fault = NULL;
    if (reason == NULL)
        fault = status == ZIC_OK ? check(chosen, fit, design, &error) : "the fit failed";
    else if (status != ZIC_ERROR_UNSUPPORTED || !strstr(zic_error_message(error), reason))
        fault = "it was not refused with its reason";
    if (fault)
        fprintf(stderr, "%s: %s. %s\n", name, fault, error ? zic_error_message(error) : "");
    char summary[8192];
    int64_t size = 0;
    if (fault && only && strcmp(name, only) == 0 &&
        zic_fit_summary(fit, summary, sizeof summary, &size, NULL) == ZIC_OK)
        fputs(summary, stderr);
    zic_error_free(error);
    zic_fit_free(fit);
    zic_design_free(design);
    return fault == NULL;
}

static bool has_only_groups(const zic_fit *fit)
{
    for (int64_t t = 0; t < zic_fit_latent_count(fit); t++)
        if (!zic_fit_latent_is_exchangeable(fit, t))
            return false;
    return true;
}

/* INLA may say that its approximation fails. With its usual effort it must then hand over. */
static const char *check_fit_or_handover(const grid_case *chosen, const zic_fit *fit,
                                         const zic_design *design, zic_error **error)
{
    /* Expectation propagation is meant for groups, and with other terms may say that it failed. */
    if (chosen->method == ZIC_METHOD_EP && zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED &&
        !has_only_groups(fit))
        return NULL;
    if (chosen->method != ZIC_METHOD_INLA || zic_fit_outcome(fit) != ZIC_OUTCOME_NOT_CONVERGED)
        return check_fit(chosen, fit, design, error);
    grid_case thorough = {chosen->law, chosen->term, ZIC_METHOD_INLA, .thorough = true};
    return passes(&thorough, check_fit) ? NULL : "its handover failed";
}

bool grid_case_works(const grid_case *chosen)
{
    return passes(chosen, check_fit_or_handover);
}

static const char *check_disguise(const grid_case *chosen, const zic_fit *fit,
                                  const zic_design *design, zic_error **error)
{
    grid_case other = *chosen;
    other.disguised = true;
    return grid_find_difference(chosen, fit, design, &other, error);
}

bool grid_case_ignores_disguise(const grid_case *chosen)
{
    return passes(chosen, check_disguise);
}

static const char *check_against_nuts(const grid_case *chosen, const zic_fit *fit,
                                      const zic_design *design, zic_error **error)
{
    grid_case other = *chosen;
    other.method = ZIC_METHOD_NUTS;
    return grid_find_difference(chosen, fit, design, &other, error);
}

bool grid_case_matches_nuts(const grid_case *chosen)
{
    return passes(&(grid_case){chosen->law, chosen->term, ZIC_METHOD_INLA, .thorough = true},
                  check_against_nuts);
}
