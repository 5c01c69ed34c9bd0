/* The options that say how the rows were sampled. */
#include "data/survey.h"
#include "request/operation.h"

/* Both give NULL if the option was not given for an index-th time. */
static zic_status read_codes(zic_report *run, const char *option, int64_t index, int32_t **codes,
                             zic_error **error)
{
    const char *name = zi_repeated(run, option, index);
    int64_t column = 0;
    *codes = NULL;
    if (name == NULL)
        return ZIC_OK;
    ZI_CHECK(zic_table_find_column(run->data, name, &column, error));
    int64_t rows = zic_table_row_count(run->data);
    *codes = ZI_NEW_RAW(&run->pool, int32_t, rows);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    return zic_table_codes(run->data, column, *codes, rows, NULL, error);
}

static zic_status read_numbers(zic_report *run, const char *option, int64_t index,
                               const double **numbers, zic_error **error)
{
    const char *name = zi_repeated(run, option, index);
    int64_t column = 0;
    *numbers = NULL;
    if (name == NULL)
        return ZIC_OK;
    ZI_CHECK(zic_table_find_column(run->data, name, &column, error));
    return zic_table_numbers(run->data, column, numbers, error);
}

static bool has_survey(const zic_report *run)
{
    return zi_has(run, "sampling-weights");
}

static bool takes_plain_clusters(const zic_report *run)
{
    extern const zi_option_group zi_uncertainty_options;
    for (int g = 0; zi_active_group(run, g); g++)
        if (zi_active_group(run, g) == &zi_uncertainty_options)
            return true;
    return false;
}

/* Without sampling weights, the first of these serve only the errors of one finished fit. */
static zic_status check_options(zic_report *run, zic_error **error)
{
    static const char *const options[] = {"cluster", "sandwich",      "strata",        "fpc",
                                          "domain",  "group-weights", "weight-scaling"};
    for (int k = takes_plain_clusters(run) ? 2 : 0; k < ZI_LENGTH(options); k++)
        ZI_REQUIRE(has_survey(run) || !zi_has(run, options[k]),
                   "the option `%s` needs the option `sampling-weights`, even if those are equal",
                   options[k]);
    ZI_REQUIRE(has_survey(run) || zi_repeated(run, "cluster", 1) == NULL,
               "several stages of the option `cluster` need the option `sampling-weights`");
    ZI_REQUIRE(!zi_has(run, "sandwich") || zi_has(run, "cluster") || zi_has(run, "strata") ||
                   has_survey(run) || zi_has(run, "robust"),
               "the option `sandwich` needs the option `cluster`");
    return ZIC_OK;
}

static zic_status check_spec(zic_report *run, zic_spec *spec, zic_error **error)
{
    return check_options(run, error);
}

static zic_status set_survey(zic_report *run, zic_design *design, zic_error **error)
{
    ZI_CHECK(check_options(run, error));
    if (!has_survey(run))
        return ZIC_OK;
    int32_t *codes;
    const double *numbers;
    ZI_CHECK(read_codes(run, "strata", 0, &codes, error));
    if (codes)
        ZI_CHECK(zic_design_set_strata(design, codes, design->rows, error));
    for (int64_t s = 0; zi_repeated(run, "cluster", s) || zi_repeated(run, "fpc", s); s++) {
        ZI_CHECK(read_codes(run, "cluster", s, &codes, error));
        ZI_CHECK(read_numbers(run, "fpc", s, &numbers, error));
        ZI_CHECK(zic_design_add_stage(design, codes, numbers, design->rows, error));
    }
    for (int64_t level = 0; zi_repeated(run, "group-weights", level); level++) {
        ZI_CHECK(read_numbers(run, "group-weights", level, &numbers, error));
        ZI_CHECK(zic_design_add_group_weights(design, numbers, design->rows, error));
    }
    ZI_CHECK(zic_design_set_weight_scaling(
        design, zi_given_word(run, "weight-scaling", ZIC_SCALING_EFFECTIVE), error));
    return zic_design_set_sandwich(design, zi_given_word(run, "sandwich", ZIC_SANDWICH_AUTO),
                                   error);
}

const zi_option_group zi_survey_options = {
    "Clusters and surveys",
    (const zi_option[]){
        {"cluster", "COLUMN",
         "allow for dependence within clusters; repeat it for a survey's later stages"},
        {"strata", "COLUMN", "a survey's strata, within which its clusters were drawn"},
        {"fpc", "COLUMN",
         "the number of units that could have been drawn, or the share that was; repeat it for "
         "later stages"},
        {"domain", "CONDITION", "fit the part of a survey where this holds, such as 'age >= 18'"},
        {"group-weights", "COLUMN",
         "the sampling weights of a mixed model's outermost groups; repeat it for those nested in "
         "them"},
        {"weight-scaling", "NAME",
         "of the weights within each group: effective (default), size or none", ZI_OPTION_WORD,
         .kind = "scaling"},
        {"sandwich", "NAME",
         "for intervals with clusters: jackknife (the default where they are few), linearised (as "
         "R's survey) or hc0 (normal)",
         ZI_OPTION_WORD, .kind = "sandwich"},
        {NULL}},
    .on_spec = check_spec, .on_design = set_survey};
