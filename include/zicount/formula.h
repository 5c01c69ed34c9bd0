/* Designs from a table and a formula in R's notation. */
#ifndef ZICOUNT_FORMULA_H
#define ZICOUNT_FORMULA_H

#include <zicount/design.h>
#include <zicount/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Builds the design of `response ~ count | zero | dispersion`. Without a `|`, the zero part takes
 * the count part's fixed terms, but not its offset or latent terms. */
zic_status zic_design_from_formula(const zic_table *table, const char *formula, zic_design **design,
                                   zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
