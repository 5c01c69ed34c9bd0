/* The operations means and curves. */
#include "request/applied.h"

static void release_means(void *means)
{
    zic_means_free(means);
}

/* Reads COLUMN=VALUE,VALUE. A comma inside brackets belongs to its value, as in (0,10]. */
static zic_status add_values(zic_report *run, zic_means *means, const char *stated,
                             zic_error **error)
{
    char *column = zi_pool_string(&run->pool, stated);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    char *value = strchr(column, '=');
    ZI_REQUIRE(value && value[1],
               "the option `at` takes a column and its values, such as x=1,2, not \"%s\"", stated);
    *value++ = '\0';
    int depth = 0;
    for (char *end = value;; end++) {
        depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
        if (*end != '\0' && (*end != ',' || depth > 0 || end[1] == ' '))
            continue;
        bool last = *end == '\0';
        *end = '\0';
        ZI_CHECK(zic_means_add_value(means, column, value, error));
        if (last)
            return ZIC_OK;
        value = end + 1;
    }
}

static zic_status start_means(zic_report *run, zi_named_quantity asked, zic_means **means,
                              zic_error **error)
{
    ZI_CHECK(zic_means_new(run->prediction, asked.quantity, asked.at, means, error));
    zi_pool_defer(&run->pool, release_means, *means);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    ZI_CHECK(zic_means_set_by(*means, zi_given_text(run, "by"), error));
    ZI_CHECK(zic_means_set_within(*means, zi_given_text(run, "within"), error));
    ZI_CHECK(zic_means_set_control(*means, zi_given_text(run, "control"), error));
    for (int64_t k = 0; zi_repeated(run, "at", k); k++)
        ZI_CHECK(add_values(run, *means, zi_repeated(run, "at", k), error));
    return zic_means_set_adjustment(*means, zi_given_word(run, "adjust", ZIC_ADJUSTMENT_AUTO),
                                    error);
}

static zic_status means(zic_report *run, zic_error **error)
{
    zi_named_quantity asked;
    zic_means *request = NULL;
    zic_result *table = NULL;
    ZI_REQUIRE(!zi_has(run, "pairs") || !zi_has(run, "control"),
               "give the option `pairs` or the option `control`, not both");
    ZI_CHECK(zi_given_quantity(run, &asked, error));
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(start_means(run, asked, &request, error));
    ZI_CHECK(zic_means_estimates(request, &table, error));
    const char *title = zi_pool_format(&table->pool, "Estimated marginal means: %s", asked.name);
    table->title = title ? title : table->title;
    zi_json_set(&run->json, "quantity", json_string(asked.name));
    zi_report_add_table(run, "means", table);
    if (zi_has(run, "pairs") || zi_has(run, "control") || zi_has(run, "ratios") ||
        zi_has(run, "adjust")) {
        ZI_CHECK(zic_means_contrasts(
            request, zi_has(run, "ratios") ? ZIC_CONTRAST_RATIO : ZIC_CONTRAST_DIFFERENCE, &table,
            error));
        zi_report_add_table(run, "contrasts", table);
    }
    return zi_report_terms(run, ZIC_USE_AVERAGES, NULL, "treatment", error);
}

const zi_operation zi_means_operation = {
    "means", "Give estimated marginal means, and compare them", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"by", "COLUMNS", "a mean for each level of these columns, separated by commas"},
        {"at", "COLUMN=VALUES",
         "the grid's values of a column, separated by commas; may be repeated"},
        ZI_QUANTITY_OPTION("what is averaged"),
        {"pairs", NULL, "compare all pairs of means"},
        {"control", "LEVEL", "compare each mean with this one"},
        {"ratios", NULL, "compare by ratios, not differences"},
        {"within", "COLUMNS", "give the means and compare them within each level of these columns"},
        {"adjust", "NAME", "tukey, holm or none (default: tukey for pairs, holm against a control)",
         ZI_OPTION_WORD, .kind = "adjustment"},
        ZI_LEVEL_OPTION,
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: population)"),
        {NULL}},
    means};

static zic_status curves(zic_report *run, zic_error **error)
{
    zic_result *table = NULL;
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(zic_prediction_curves(run->prediction, zi_given_text(run, "variable"), &table, error));
    zi_report_keep_table(run, "curves", table);
    return ZIC_OK;
}

const zi_operation zi_curves_operation = {
    "curves", "Give each term's effect curve, for each part and for the mean",
    ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){{"variable", "COLUMN", "one variable (default: all)"},
                        ZI_LEVEL_OPTION,
                        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: population)"),
                        {NULL}},
    curves};
