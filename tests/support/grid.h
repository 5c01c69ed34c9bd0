/* Every law, latent term and method, on small simulated tables. */
#pragma once

#include "laws.h"
#include "support.h"

enum {
    GRID_ROWS = 144,
    GRID_NEW_ROWS = 8,
    GRID_TERMS = 18,
    GRID_METHODS = ZIC_METHOD_NUTS
};

typedef struct {
    zi_response_distribution law;
    int term; /* 0 for none */
    int32_t method;
} grid_case;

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

/* Takes a case through fit, predict, simulate and save. Prints what is wrong, and returns whether
 * nothing is. A case without meaning must be refused with its reason. Where ZICOUNT_GRID
 * is set, only cases whose printed name contains it are run, and a faulty fit is summarised. */
bool grid_case_works(const grid_case *chosen);
