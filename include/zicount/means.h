/* Predictions on a reference grid: estimated marginal means, their contrasts, and effect curves. */
#ifndef ZICOUNT_MEANS_H
#define ZICOUNT_MEANS_H

#include <zicount/predict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How the p-values and intervals of a family of contrasts allow for their number. */
enum {
    ZIC_ADJUSTMENT_AUTO =
        0, /* Tukey's for all pairs, Holm's against a control, none for a posterior */
    ZIC_ADJUSTMENT_NONE = 1,
    ZIC_ADJUSTMENT_TUKEY = 2, /* by the studentised range; only for all pairs */
    ZIC_ADJUSTMENT_HOLM = 3   /* with Bonferroni's intervals */
};

/* A request for estimated marginal means. The grid crosses the levels of every factor and the two
 * values of every binary variable, and holds other numbers at their means over the prediction's
 * rows. A kept field or group takes each of its places or levels in those rows. A mean gives equal
 * weight to the points of the grid, on the quantity's own scale. */
typedef struct zic_means zic_means;

/* Starts a request for a ZIC_QUANTITY other than a quantile. The prediction's design must come from
 * a formula, and the prediction must outlive the request. */
zic_status zic_means_new(const zic_prediction *prediction, int32_t quantity, double at,
                         zic_means **means, zic_error **error);

/* Releases a request. */
void zic_means_free(zic_means *means);

/* Asks for a mean at each combination of some columns, separated by commas. The default, NULL, is
 * one mean over the whole grid. */
zic_status zic_means_set_by(zic_means *means, const char *columns, zic_error **error);

/* More such columns, within each combination of which the contrasts are a family of their own.
 * The default is NULL. */
zic_status zic_means_set_within(zic_means *means, const char *columns, zic_error **error);

/* Adds a level, number or date to those that the grid gives a column, in place of its usual ones.
 */
zic_status zic_means_add_value(zic_means *means, const char *column, const char *value,
                               zic_error **error);

/* Compares each mean with the one that has this label, such as "placebo", or "placebo, low" for two
 * columns. The default, NULL, compares all pairs. */
zic_status zic_means_set_control(zic_means *means, const char *label, zic_error **error);

/* Chooses a ZIC_ADJUSTMENT. */
zic_status zic_means_set_adjustment(zic_means *means, int32_t adjustment, zic_error **error);

/* The means: the columns that were asked for, then estimate, se, lower and upper. One that takes in
 * a point which the fit cannot estimate, such as an empty cell of an interaction, is missing. */
zic_status zic_means_estimates(const zic_means *means, zic_result **result, zic_error **error);

/* Their ZIC_CONTRAST values: the `within` columns, then contrast, estimate, se, lower, upper and p.
 */
zic_status zic_means_contrasts(const zic_means *means, int32_t contrast, zic_result **result,
                               zic_error **error);

/* Effect curves: such means along each variable of the formula, or along `variable` unless that is
 * NULL. An interaction gives a curve for each level, or three quantiles, of its second variable.
 * The quantities are count_mean, p_structural and dispersion_predictor where the variable enters
 * that part, and the mean. The columns are variable, x (a number) or level (a label), by, by_level,
 * quantity, estimate, se, lower and upper. */
zic_status zic_prediction_curves(const zic_prediction *prediction, const char *variable,
                                 zic_result **result, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
