/* A smooth as a latent term: the penalised functions of one or more curves with a common basis.
 *
 * Its effects are independent. Effect j of a curve has the precision sum_m roughness[m][j] / sd_m^2
 * over the margins m, in units that make sd the size of a typical departure from the free
 * functions. The free functions are fixed columns (data/smooth.h). */
#pragma once

#include "data/smooth.h"
#include "terms/smooths/basis.h"
#include "terms/terms.h"

extern const zi_term_kind zi_smooth_kind;

typedef struct {
    zi_smooth_basis basis;
    int32_t part;
    int64_t curves;
    const char *const *names;     /* of each curve, such as "s(x, by = g)[a]" */
    const char *const *variables; /* two names, of which the second may be empty */
    double unit;                  /* multiplies the roughness */
    bool has_level;               /* the constant is among its fixed columns */
    int64_t first_column;         /* of those, in their part */
    const double *grams;          /* of each curve's functions over its rows */
    bool lacks_heights;           /* as in zi_smooth_options; not saved */
} zi_smooth;

static inline bool zi_statement_has_curves(const zi_latent_statement *statement)
{
    const zi_term_kind *kind = zi_statement_kind(statement);
    return kind && kind->has_curves;
}

/* NULL if the term is no smooth. */
static inline const zi_smooth *zi_smooth_of(const zi_term *term)
{
    return term->kind->has_curves ? term->data : NULL;
}

/* The fixed columns of each curve. */
static inline int64_t zi_smooth_fixed_columns(const zi_smooth *smooth)
{
    return smooth->basis.free_count - !smooth->has_level;
}

/* The curves of all the smooths among some terms. */
int64_t zi_terms_curve_count(const zi_terms *terms);

/* What one margin adds to an effect's precision at an sd of 1. */
static inline double zi_smooth_roughness(const zi_smooth *smooth, int margin, int64_t effect)
{
    return smooth->unit * smooth->basis.roughness[margin * smooth->basis.size + effect];
}

/* 1 / sd^2, with the first two derivatives of its log in the working coordinate. */
typedef struct {
    double value, log_slope, log_curvature;
} zi_smoothing;

zi_smoothing zi_smoothing_at(int coordinates, double working);

/* Where a row lies. `cell` runs through the curves in turn. */
typedef struct {
    int32_t cell;
    double multiplier; /* the number `by`, else 1; 0 in a row that has no curve */
} zi_smooth_site;

zi_smooth_site zi_smooth_locate(const zi_smooth *smooth, const zi_latent_statement *statement,
                                int64_t row, double *place);

/* set_up.c */

/* Fills the basis, the unit and the Gram matrices of a smooth whose other members are set. */
zic_status zi_smooth_set_up(zi_smooth *smooth, zi_pool *pool, const zi_latent_statement *statement,
                            const zic_design *design, zic_error **error);
