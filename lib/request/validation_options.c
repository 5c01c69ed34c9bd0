/* The options for cross-validation. */
#include "request/operation.h"

zic_status zi_report_validation(zic_report *run, const zic_fit *const *fits,
                                const zic_design *const *designs, int64_t count, zic_error **error)
{
    if (!zi_has(run, "folds") && !zi_has(run, "fold-by"))
        return ZIC_OK;
    int32_t *groups = NULL;
    int64_t rows = 0;
    zic_result *summary = NULL, *pointwise = NULL;
    ZI_CHECK(zi_given_codes(run, "fold-by", &groups, &rows, error));
    ZI_CHECK(zic_cross_validate(fits, designs, count, run->spec, zi_given_whole(run, "folds", 0),
                                groups, rows, &summary, &pointwise, error));
    zi_report_add_table(run, "cross_validation", summary);
    zi_report_keep_table(run, "left_out", pointwise);
    return ZIC_OK;
}

static zic_status validate(zic_report *run, zi_model_pair model, zic_error **error)
{
    return zi_report_validation(run, &model.fit, &model.design, 1, error);
}

const zi_option_group zi_validation_options = {
    "Cross-validation",
    (const zi_option[]){
        {"folds", "K", "score each of K parts of the rows by a fit to the others", ZI_OPTION_WHOLE,
         2},
        {"fold-by", "COLUMN", "the same, leaving out whole groups (default: in 10 folds)"},
        {NULL}},
    .on_fit = validate};
