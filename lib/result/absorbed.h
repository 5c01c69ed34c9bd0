/* The part of a fit that keeps the effects of absorbed factors, which are fixed effects too.
 *
 * With b the fit's parameters and H the information of the effects given b, their error is
 *
 *     slopes (error of b) + N(0, H^-1).
 *
 * Only sums with one level of each factor of a part are determined. */
#pragma once

#include "base/json.h"
#include "linalg/schur.h"
#include "result/fit.h"

/* A level's state. Any other value is minus or plus the round in which its effect was found to be
 * minus or plus infinity, given those of earlier rounds. */
enum {
    ZI_LEVEL_FINITE = 0,
    ZI_LEVEL_EMPTY = 100 /* no row says anything of it */
};

typedef struct {
    int32_t part, place;  /* it is design->parts[part].absorbed[place] */
    int32_t first, count; /* its levels among those of all the factors */
    const char *name, *label;
    const char *const *levels;
} zi_absorbed_factor;

/* In the fit's pool. The arrays are by level. */
typedef struct zi_absorbed {
    int64_t factor_count;
    zi_absorbed_factor *factors; /* in the formula's order */
    int32_t size;
    int32_t *states;
    int32_t *keys;          /* as in zi_incidence_find_rank */
    double *effects;        /* a level that is not finite has the mean of its factor's others */
    double *slopes;         /* a value for each of the fit's parameters */
    double *null_direction; /* continues the fit's; may be NULL */
    /* For an infinite level, the sum of its rows' zi_limit_share; NULL if there is none. */
    double *shares;
    zi_schur_matrix information;
    /* Robust errors multiply the standard deviations of N(0, H^-1) in each part by these. */
    double error_scale[ZI_DESIGN_PARTS];
    bool corrected; /* the estimates maximise the modified profile likelihood */
} zi_absorbed;

static inline bool zi_fit_is_corrected(const zic_fit *fit)
{
    return fit->absorbed && fit->absorbed->corrected;
}

/* The predictor of a row whose level is at minus or plus infinity, as `state` says. */
double zi_limiting_predictor(const zi_response_distribution *law, int part, int32_t state);

/* Fails unless the design has the fit's absorbed factors, with the same levels. */
zic_status zi_fit_check_absorbed(const zic_fit *fit, const zic_design *design, zic_error **error);

/* A complete row's level of one factor. */
static inline int32_t zi_absorbed_level(const zi_absorbed_factor *factor, const zic_design *design,
                                        int64_t row)
{
    return factor->first + design->parts[factor->part].absorbed[factor->place].codes[row];
}

/* What a complete row's levels are together, in one part. The state is ZI_LEVEL_EMPTY where the fit
 * does not determine their sum. */
typedef struct {
    int32_t state, level; /* the level is one that has the state, unless that is finite */
    double effect;
} zi_absorbed_sum;

zi_absorbed_sum zi_absorbed_row(const zi_absorbed *absorbed, const zic_design *design, int part,
                                int64_t row);

static inline bool zi_level_is_infinite(int32_t state)
{
    return state != ZI_LEVEL_FINITE && state != ZI_LEVEL_EMPTY;
}

/* How much a row of an infinite level says of it, given the predictor with its finite effect. */
double zi_limit_share(int part, int32_t state, double predictor, double trials);

/* Whether some predictions may rest on a diverging coefficient or an infinite effect. */
static inline bool zi_fit_has_limits(const zic_fit *fit)
{
    return fit->flat_direction || (fit->absorbed && fit->absorbed->shares);
}

/* A view of the fitted design with offsets in place of its absorbed factors. NULL if the pool
 * fails. */
const zic_design *zi_absorbed_as_offsets(const zic_fit *fit, const zic_design *design,
                                         zi_pool *pool);

/* The factor of an effect as users number them, which leaves `*index` as its level there. */
const zi_absorbed_factor *zi_absorbed_find(const zi_absorbed *absorbed, int64_t *index);

/* As zic_fit_effects. A part's first factor carries its level, and the others average 0. */
zic_status zi_absorbed_report(const zic_fit *fit, double *estimate, double *se, zic_error **error);

/* Gives a factor its names, from the fit's recipe. False if that lacks them. */
bool zi_absorbed_name(zic_fit *fit, const char *name, zi_absorbed_factor *factor);

/* NULL if memory ran out. Loading sets fit->absorbed, and needs the rest of the fit in place. */
json_t *zi_absorbed_save(const zic_fit *fit);
zic_status zi_absorbed_load(zic_fit *fit, const json_t *saved, zic_error **error);
