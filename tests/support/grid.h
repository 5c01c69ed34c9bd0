/* Every law, latent term and method, on small simulated tables. A new family joins by its line in
 * the library's table, and a new term by one line in grid.c. */
#pragma once

#include "laws.h"
#include "support.h"

enum {
    GRID_ROWS = 144,
    GRID_NEW_ROWS = 8,
    GRID_METHODS = ZIC_METHOD_EP
};

typedef struct {
    zi_response_distribution law;
    int term; /* 0 for none */
    int32_t method;
    /* The same rows in reverse, with the groups relabelled, x in other units and t from 2000. */
    bool disguised;
    bool thorough; /* a posterior takes its usual effort, not the least that will run */
} grid_case;

int grid_term_count(void);

/* Whether a term has one grouping factor, as quadrature needs. */
bool grid_term_has_one_factor(int term);

/* What a term adds to the count part, such as "ar1(t)". */
const char *grid_term_name(int term);

/* The index of the term with that name. */
int grid_term(const char *name);

/* Fits a case to simulated rows, with a short chain for NUTS. `design` may be NULL. */
zic_status grid_fit(const grid_case *chosen, zic_design **design, zic_fit **fit, zic_error **error);

/* Rows to predict: fitted ones, then a new group, a new place, a later time and an incomplete row.
 */
zic_table *grid_new_table(void);
zic_design *grid_new_rows(const zic_fit *fit);

/* Takes a case through fit, predict, simulate and save, and asks that the results make sense.
 * Prints what is wrong, and returns whether nothing is. A case without meaning must be refused with
 * its reason. Where ZICOUNT_GRID is set, only cases whose printed name contains it are run, and one
 * whose whole name it is has its fit summarised if faulty. */
bool grid_case_works(const grid_case *chosen);

/* The same for the agreement of a case with its disguise. */
bool grid_case_ignores_disguise(const grid_case *chosen);

/* The same for the agreement of INLA's criteria and predictions with those of NUTS. */
bool grid_case_matches_nuts(const grid_case *chosen);

/* grid_sense.c: each returns what is wrong, or NULL. The text lasts until the next call. */
const char *grid_find_nonsense(const grid_case *chosen, const zic_fit *fit,
                               const zic_design *design, zic_error **error);
const char *grid_find_difference(const grid_case *chosen, const zic_fit *fit,
                                 const zic_design *design, const grid_case *other,
                                 zic_error **error);

/* For those, which have an `error`. */
#define GRID_TRY(call)                                                                             \
    if ((call) != ZIC_OK)                                                                          \
    return "a call failed"

/* Whether it samples a family that allows a theta at which the variance, or the mean, is infinite.
 */
bool grid_has_heavy_posterior(const grid_case *chosen);
