/* Which rows a fit can predict, when columns are aliased or coefficients diverge. */
#pragma once

#include "result/fit.h"

/* A row whose product with fit->null_direction exceeds this has no estimate in that part. */
#define ZI_ESTIMABLE_TOLERANCE 1e-5

/* A row whose product with fit->flat_direction exceeds this has a predictor that diverges. */
#define ZI_DIVERGENCE_TOLERANCE 1e-3

/* Such a predictor has gone to its limit, under any link, once it is this far from 0. */
#define ZI_DIVERGED_PREDICTOR 5

/* A separated cell is a set of fitted rows whose predictors in one part diverge together, as those
 * of a level with only zeros do. These numbers describe one, in fit->separated_cells. */
enum {
    ZI_CELL_PART,
    ZI_CELL_PRODUCT,  /* its rows' product with fit->flat_direction */
    ZI_CELL_LOG_SIZE, /* the log of how much they say together, by their weights and exposures */
    ZI_CELL_LENGTH
};

/* The product of a row's columns in one part with coefficients. The row is complete. */
double zi_row_product(const zi_design_part *part, int64_t row, const double *coefficients);

/* Sets fit->null_direction if the basis has aliased columns. A failure stays in the fit's pool. */
void zi_fit_find_null_direction(zic_fit *fit, const zic_design *design,
                                const zi_standardisation *basis);

/* Lists the separated cells of a fit that has its estimates. A failure stays in the fit's pool. */
void zi_fit_find_separated_cells(zic_fit *fit, const zic_design *design, const zi_kernel *kernel);

/* Makes all the rows a cell of a zero part that has vanished: as many positive counts as would end
 * the 95% interval of pi at `bound`, if that is above 0. A failure stays in the fit's pool. */
void zi_fit_add_vanished_cell(zic_fit *fit, const zic_design *design, double bound);

/* A count that a row is sure to have (or, for a zero part that vanishes, may have) once the part's
 * predictor `eta` has diverged. Its probability falls as `eta` comes back. NaN if there is none. */
double zi_separated_count(const zi_response_distribution *law, int part, double eta, double trials);

/* The log of a row's share in its cell. Near its limit a row's log-likelihood is proportional to
 * its trials and to exp(-|eta|), which carries its exposure. The zero part's links differ in their
 * tails, so its rows count equally. */
double zi_log_share(int part, double eta, double trials);

/* How many rows like this one would say as much as its whole cell. NaN if it is in no cell. */
double zi_fit_separated_rows(const zic_fit *fit, int part, double product, double eta,
                             double trials);
