/* Designs from a table and a formula in R's notation. */
#ifndef ZICOUNT_FORMULA_H
#define ZICOUNT_FORMULA_H

#include <zicount/design.h>
#include <zicount/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Builds the design of `response ~ count | zero | dispersion`. Without a `|`, the zero part takes
 * the count part's fixed terms, but not its offset or latent terms. A fit of a hurdle then adds
 * each offset to the zero part as a covariate, and so has more parameters than the design has
 * columns. */
zic_status zic_design_from_formula(const zic_table *table, const char *formula, zic_design **design,
                                   zic_error **error);

/* A formula with the choices that its notation has no place for. */
typedef struct zic_formula zic_formula;

/* Creates a formula from its text, whose syntax is checked at once. */
zic_status zic_formula_new(const char *text, zic_formula **formula, zic_error **error);

/* Releases a formula. */
void zic_formula_free(zic_formula *formula);

/* Names the column of row weights, of a ZIC_WEIGHTS kind; NULL removes it. Levels, scale() and
 * poly() then follow frequency weights as they would the expanded rows. */
zic_status zic_formula_set_weights(zic_formula *formula, int32_t kind, const char *column,
                                   zic_error **error);

/* Names the column with each row's number of trials, for the binomial family; NULL removes it. A
 * response of the form cbind(successes, failures) needs none. */
zic_status zic_formula_set_trials(zic_formula *formula, const char *column, zic_error **error);

/* Makes `level` the reference level of a text column, or of factor(column). */
zic_status zic_formula_set_reference(zic_formula *formula, const char *column, const char *level,
                                     zic_error **error);

/* Builds the design of a formula with its choices. */
zic_status zic_design_from_table(const zic_table *table, const zic_formula *formula,
                                 zic_design **design, zic_error **error);

/* The formula of a design, or NULL for a design on arrays. */
const char *zic_design_formula(const zic_design *design);

#ifdef __cplusplus
}
#endif

#endif
