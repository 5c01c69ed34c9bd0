/* Predictions for one row at a time, as a service needs them. */
#ifndef ZICOUNT_SCORER_H
#define ZICOUNT_SCORER_H

#include <zicount/predict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A fit, prepared to take the values of its formula's variables. It gives what
 * zic_prediction_values gives for a table of that row. One thread uses a scorer at a time, so make
 * one for each thread; they share the fit. */
typedef struct zic_scorer zic_scorer;

/* Prepares a fit that has a formula. The scorer keeps the fit alive. */
zic_status zic_scorer_new(const zic_fit *fit, zic_scorer **scorer, zic_error **error);

/* Releases a scorer. */
void zic_scorer_free(zic_scorer *scorer);

/* As zic_prediction_set_groups. */
zic_status zic_scorer_set_groups(zic_scorer *scorer, int32_t groups, zic_error **error);

/* As zic_prediction_set_term. */
zic_status zic_scorer_set_term(zic_scorer *scorer, const char *term, int32_t groups,
                               zic_error **error);

/* As zic_prediction_set_level. */
zic_status zic_scorer_set_level(zic_scorer *scorer, double level, zic_error **error);

/* The number of variables: the columns that the formula's terms, offsets and trials read. */
int64_t zic_scorer_variable_count(const zic_scorer *scorer);

/* The name of a variable. They come in the order of the formula. */
const char *zic_scorer_variable_name(const zic_scorer *scorer, int64_t index);

/* 1 if a variable must be a number or a date, and 0 if it only names a level. */
int32_t zic_scorer_variable_is_numeric(const zic_scorer *scorer, int64_t index);

/* Predicts a ZIC_QUANTITY for one row of `count` variables. Variable j is labels[j] or, if that is
 * NULL, numbers[j]; either array may be NULL. A label may spell a number or a date (2020-02-18),
 * and a number may name a level. NaN and "" are missing, and give NaN if the quantity needs them. A
 * value that the model cannot take, such as an unseen level of a fixed factor, is ZIC_ERROR_DATA,
 * after which the scorer is as good as before.
 *
 * `result` gets the first `length` ZIC_ESTIMATE numbers: 1 for the value, 2 with its error and 4
 * with its interval. The first call for a quantity and a length prepares them. Later ones allocate
 * no memory, except at a point field, or at an area or a time that was not fitted. */
zic_status zic_scorer_score(zic_scorer *scorer, const double *numbers, const char *const *labels,
                            int64_t count, int32_t quantity, double at, double *result,
                            int64_t length, zic_error **error);

/* As zic_design_from_fit, but a row that the model cannot take is incomplete, and no error. */
zic_status zic_design_from_usable_rows(const zic_table *table, const zic_fit *fit,
                                       zic_design **design, zic_error **error);

/* Why rows have no value of a ZIC_QUANTITY: a table with a row for each of the design's, whose
 * column `problem` is a sentence, or missing where all is well. */
zic_status zic_prediction_problems(const zic_prediction *prediction, int32_t quantity,
                                   zic_result **result, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
