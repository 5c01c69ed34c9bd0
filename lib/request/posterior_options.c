/* The options of posteriors. */
#include "request/operation.h"

enum {
    NUTS = 1U << ZIC_METHOD_NUTS,
    INLA = 1U << ZIC_METHOD_INLA
};

/* The saved fit has no pointwise terms, so they are a table of the report. */
static zic_status add_pointwise(zic_report *run, zi_model_pair model, zic_error **error)
{
    if (model.fit->pointwise == NULL)
        return ZIC_OK;
    int64_t rows = zic_design_row_count(model.design);
    zic_result *table = zi_result_new("", rows);
    zi_report_keep_table(run, "pointwise", table);
    for (int32_t kind = 0; zic_constant_name("pointwise", kind); kind++) {
        ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
        double *values = zi_result_numbers(table, zic_constant_name("pointwise", kind));
        ZI_CHECK(values ? zic_fit_pointwise_criterion(model.fit, kind, values, rows, error)
                        : ZI_OUT_OF_MEMORY(error));
    }
    return ZIC_OK;
}

const zi_option_group zi_posterior_options = {
    "Posteriors",
    (const zi_option[]){
        {"prior", "PRIOR",
         "[part:]class[[name]] ~ distribution, such as 'coef ~ normal(0, 1)' or "
         "'zero:sd ~ half_normal(1)'; may be repeated",
         .methods = NUTS | INLA, .set_text = zic_spec_parse_prior},
        {"chains", "N", "chains of the sampler (default: 4)", ZI_OPTION_WHOLE, 1, .methods = NUTS,
         .set_whole = zic_spec_set_chains},
        {"warmup", "N", "iterations of adaptation in each chain (default: 400)", ZI_OPTION_WHOLE, 1,
         .methods = NUTS, .set_whole = zic_spec_set_warmup},
        {"draws", "N", "draws that each chain keeps (default: 1000)", ZI_OPTION_WHOLE, 1,
         .methods = NUTS, .set_whole = zic_spec_set_draws},
        {"thin", "N", "keep one iteration in N (default: 1, raised if a cheap run mixes poorly)",
         ZI_OPTION_WHOLE, 1, .methods = NUTS, .set_whole = zic_spec_set_thin},
        {"acceptance", "P",
         "mean acceptance to adapt the step size to (default: 0.8, raised after a divergence)",
         ZI_OPTION_NUMBER, .methods = NUTS, .set_number = zic_spec_set_acceptance},
        {"max-depth", "N", "limit a trajectory to 2^N steps (default: 10)", ZI_OPTION_WHOLE, 1,
         .methods = NUTS, .set_whole = zic_spec_set_max_depth},
        {"integration", "RULE",
         "INLA's, over the hyperparameters: grid, ccd or auto (default: the grid where it is "
         "cheap)",
         ZI_OPTION_WORD, .kind = "integration", .methods = INLA,
         .set_whole = zic_spec_set_integration},
        {NULL}},
    .on_fit = add_pointwise};
