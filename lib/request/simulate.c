/* The operations simulate and draws, from a fitted model, and generate, from given parameters. */
#include "base/memory.h"
#include "request/applied.h"

enum {
    MOST_REPLICATES = 1000000,
    USUAL_DRAWS = 200,
    /* Each call binds the latent terms anew, so it takes as many replicates as this many counts. */
    COUNTS_AT_ONCE = 1 << 20
};

/* Draws of a quantity or, if that is NULL, of the response. */
static zic_status add_replicates(zic_report *run, const zi_named_quantity *asked, zic_error **error)
{
    zi_row_table rows;
    ZI_CHECK(zi_start_rows(run, asked ? "draws" : "simulations", &rows, error));
    int64_t replicates = zi_given_whole(run, "replicates", asked ? USUAL_DRAWS : 1),
            n = rows.table->rows;
    ZI_CHECK(zi_require_memory((double)replicates * (double)n, "a table of so many replicates",
                               "ask for fewer at a time, with other seeds", error));
    int64_t batch = zi_min(replicates, 1 + COUNTS_AT_ONCE / (n + 1));
    double *counts = ZI_NEW_RAW(&run->pool, double, batch *n), *values = NULL;
    for (int64_t r = 0; r < replicates; r++) {
        const char *suffix = zi_pool_format(&run->pool, "_%lld", (long long)r + 1);
        int64_t count = zi_min(batch, replicates - r);
        ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
        if (r % batch == 0)
            ZI_CHECK(asked ? zic_prediction_draws(run->prediction, asked->quantity, asked->at, r,
                                                  count, counts, count * n, error)
                           : zic_prediction_simulate(run->prediction, r, count, counts, count * n,
                                                     error));
        ZI_CHECK(zi_add_row_values(rows, asked ? "draw" : "sim", suffix, &values, error));
        zi_copy(values, counts + r % batch * n, n);
    }
    return zi_report_terms(run, asked ? ZIC_USE_ROWS : ZIC_USE_SIMULATION, rows.table, NULL, error);
}

static zic_status simulate(zic_report *run, zic_error **error)
{
    ZI_CHECK(zi_apply_model(run, error));
    return add_replicates(run, NULL, error);
}

#define REPLICATES_OPTION                                                                          \
    {                                                                                              \
        "replicates", "N", "responses for each row, one in each column (default: 1)",              \
            ZI_OPTION_WHOLE, 1, MOST_REPLICATES                                                    \
    }

const zi_operation zi_simulate_operation = {
    "simulate", "Draw responses from a saved model", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        REPLICATES_OPTION,
        ZI_GROUPS_OPTIONS(
            "the effects of groups: new draws them for each replicate, known keeps the "
            "fitted ones and typical sets them to 0 (default: new, or known for a "
            "posterior)"),
        ZI_KEEP_OPTIONS,
        {NULL}},
    simulate};

static zic_status draws(zic_report *run, zic_error **error)
{
    zi_named_quantity asked;
    ZI_CHECK(zi_given_quantity(run, &asked, error));
    ZI_CHECK(zi_apply_model(run, error));
    return add_replicates(run, &asked, error);
}

const zi_operation zi_draws_operation = {
    "draws", "Draw all the rows' predictions together, from their joint uncertainty",
    ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){{"replicates", "N", "draws, one in each column (default: 200)",
                         ZI_OPTION_WHOLE, 1, MOST_REPLICATES},
                        ZI_QUANTITY_OPTION("what is drawn"),
                        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: known)"),
                        ZI_KEEP_OPTIONS,
                        {NULL}},
    draws};

static zic_status read_parameters(zic_report *run, double **parameters, int64_t *count,
                                  zic_error **error)
{
    const char *list = zi_given_text(run, "parameters");
    ZI_REQUIRE(list, "generate needs the option `parameters`, such as 1,0.5,-1");
    *parameters = ZI_NEW(&run->pool, double, (int64_t)strlen(list) + 1);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    for (const char *text = list;;) {
        char *end = NULL;
        (*parameters)[(*count)++] = zi_string_to_double(text, &end);
        ZI_REQUIRE(end > text && (*end == ',' || *end == 0),
                   "the option `parameters` takes numbers separated by commas, not \"%s\"", list);
        if (*end == 0)
            return ZIC_OK;
        text = end + 1;
    }
}

static zic_status generate(zic_report *run, zic_error **error)
{
    double *parameters = NULL;
    int64_t count = 0;
    zic_spec *spec = NULL;
    zi_model_pair model = {NULL};
    ZI_CHECK(read_parameters(run, &parameters, &count, error));
    ZI_CHECK(zi_chosen_spec(run, &spec, error));
    ZI_CHECK(zi_chosen_design(run, &model.design, error));
    zi_report_add_model(run, model);
    ZI_CHECK(zic_prediction_from_parameters(spec, model.design, parameters, count, &run->prediction,
                                            error));
    ZI_KEEP(run, prediction, run->prediction);
    return add_replicates(run, NULL, error);
}

const zi_operation zi_generate_operation = {
    "generate", "Draw responses from given parameters",
    ZI_TAKES_DESIGN | ZI_TAKES_FAMILY | ZI_TAKES_RUNNING,
    (const zi_option[]){{"parameters", "LIST",
                         "separated by commas, in the order of a fit: count, zero and dispersion "
                         "coefficients, then hyperparameters"},
                        {"link", "NAME", "link of the zero part (default: logit)", ZI_OPTION_WORD,
                         .kind = "link", .set_whole = zic_spec_set_link},
                        REPLICATES_OPTION,
                        ZI_KEEP_OPTIONS,
                        {NULL}},
    generate};
