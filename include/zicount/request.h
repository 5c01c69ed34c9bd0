/* Requests: all that the command does, with options by name. The command and the Python and R
 * packages are built on them, and so give the same answer to the same request. */
#ifndef ZICOUNT_REQUEST_H
#define ZICOUNT_REQUEST_H

#include <zicount/batch.h>
#include <zicount/predict.h>
#include <zicount/result.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lists the operations, such as "fit" and "predict", in the columns `name` and `summary`. */
zic_status zic_request_operations(zic_result **result, zic_error **error);

/* Lists an operation's options in the columns `group`, `name`, `type` (switch, text, whole, number,
 * word or table), `value` (a placeholder), `repeats` and `help`. */
zic_status zic_request_options(const char *operation, zic_result **result, zic_error **error);

/* Reads a model's name, such as "nb", "zinb" or "za-gamma", as a ZIC_FAMILY and a ZIC_ZEROS value.
 * The name of a family alone leaves `*zeros` as it is. */
zic_status zic_model_parse(const char *name, int32_t *family, int32_t *zeros, zic_error **error);

/* An operation with its options and inputs. It may be run any number of times. */
typedef struct zic_request zic_request;

/* Creates a request for an operation, with every option at its default. */
zic_status zic_request_new(const char *operation, zic_request **request, zic_error **error);

/* Releases a request. */
void zic_request_free(zic_request *request);

/* Gives an option as text, which is checked at once: "" for a switch, and for a table the path of a
 * CSV file. In a name, _ may stand for -. An option that takes several values is set once for each;
 * otherwise the last value counts. */
zic_status zic_request_set(zic_request *request, const char *name, const char *value,
                           zic_error **error);

/* Gives a table to an option that takes one, such as "data". The request keeps it alive. */
zic_status zic_request_set_table(zic_request *request, const char *name, const zic_table *table,
                                 zic_error **error);

/* Gives the operation a fit, a design in place of "data" and "formula", or both; one may be NULL.
 * The request keeps them alive. */
zic_status zic_request_add_model(zic_request *request, const zic_fit *fit, const zic_design *design,
                                 zic_error **error);

/* Lends "batch" its responses, which must outlive the request. */
zic_status zic_request_set_responses(zic_request *request, const zic_responses *responses,
                                     zic_error **error);

/* Sets the callback that reports progress and can cancel; NULL removes it. */
zic_status zic_request_set_progress(zic_request *request, zic_progress_callback callback,
                                    void *payload, zic_error **error);

/* What a request gives. It is immutable, and outlives the request. */
typedef struct zic_report zic_report;

/* Runs a request. */
zic_status zic_request_run(const zic_request *request, zic_report **report, zic_error **error);

/* Releases a report, with all that it lends. */
void zic_report_free(zic_report *report);

/* ZIC_OUTCOME_NOT_CONVERGED if any fit behind the report did not converge; otherwise
 * ZIC_OUTCOME_BOUNDARY if any lies on a boundary. */
int32_t zic_report_outcome(const zic_report *report);

/* Lends the report for people to read, which is empty if it is only a table of rows. */
const char *zic_report_text(const zic_report *report);

/* Lends the report as a JSON object, or gives NULL if it is only a table of rows. */
const char *zic_report_json(const zic_report *report);

/* The name of one of the report's tables, of which the first is the main one; NULL past the last.
 */
const char *zic_report_table_name(const zic_report *report, int64_t index);

/* Lends that table. One without a title is for programs, and no part of a paper. */
const zic_result *zic_report_table(const zic_report *report, int64_t index);

/* Lends one of the fits that the report is about; NULL past the last. */
const zic_fit *zic_report_fit(const zic_report *report, int64_t index);

/* Lends the design that goes with that fit; NULL if there is none. */
const zic_design *zic_report_design(const zic_report *report, int64_t index);

/* Lends the table of the option "data"; NULL if there was none. */
const zic_table *zic_report_data(const zic_report *report);

/* Lends the error that cut the report short, or gives NULL. A test or check that fails after a fit
 * does not fail the run, so that the fit is not lost. */
const zic_error *zic_report_error(const zic_report *report);

/* Lends the prediction that the operation made; NULL if it made none. */
const zic_prediction *zic_report_prediction(const zic_report *report);

/* One of a fit's tables, by its name, with intervals at `level`:
 *
 *   coefficients  estimates, tests, intervals and ratios, without estimates that diverged
 *   parameters    every ZIC_VALUES vector that the method gives
 *   natural       the parameters that all rows share, on their natural scale
 *   smooths       each curve's effective degrees of freedom and its test
 *   statistics    one row, with the model's choices and each ZIC_STATISTIC
 *   notes         each note, with its code
 *   inputs        the columns that the formula names, with their roles
 *   levels        the levels of each factor and grouping, the reference level first
 *   terms         the fixed term of each coefficient
 *   priors        the prior of each parameter of a posterior
 *   covariance    a column for each parameter
 *   effects       the latent effects
 *   draws         a posterior's draws, as R's posterior package reads them
 *   effect_draws  the latent effects of the kept draws
 */
zic_status zic_fit_describe(const zic_fit *fit, const char *name, double level, zic_result **result,
                            zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
