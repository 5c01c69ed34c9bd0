/* A fit as text, as tables and as JSON. A table is NULL, or has a failed pool, if memory ran out.
 */
#pragma once

#include "result/fit.h"
#include "tabular/json.h"

#define ZI_USUAL_LEVEL 0.95

/* summary.c */
void zi_fit_add_summary(const zic_fit *fit, double level, zi_text *text);

/* fit_json.c */
json_t *zi_fit_report_json(const zic_fit *fit, double level);

/* fit_tables.c; zic_fit_describe says what each holds. */
zic_result *zi_fit_parameter_table(const zic_fit *fit, double level);
zic_result *zi_fit_coefficient_table(const zic_fit *fit, double level);
zic_result *zi_fit_natural_table(const zic_fit *fit, double level);
zic_result *zi_fit_statistic_table(const zic_fit *fit, double level);

/* A table with a row for each parameter, and the columns `part` and `name`. */
zic_result *zi_fit_start_table(const zic_fit *fit, const char *title);

/* smooth_table.c */
zic_result *zi_fit_smooth_table(const zic_fit *fit, double level);

/* model_tables.c */
zic_result *zi_fit_input_table(const zic_fit *fit, double level);
zic_result *zi_fit_level_table(const zic_fit *fit, double level);
zic_result *zi_fit_term_table(const zic_fit *fit, double level);
zic_result *zi_fit_prior_table(const zic_fit *fit, double level);

/* draw_tables.c */
zic_status zi_fit_draw_table(const zic_fit *fit, zic_result **table, zic_error **error);
zic_status zi_fit_effect_draw_table(const zic_fit *fit, zic_result **table, zic_error **error);
