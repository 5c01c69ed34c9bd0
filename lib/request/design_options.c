/* The options that make a design. */
#include "data/recipe.h"
#include "request/operation.h"

zic_status zi_read_data(zic_report *run, zic_error **error)
{
    const zic_design *given = zi_given_model(run, 0).design;
    if (run->data == NULL && given && !zi_has(run, "data"))
        run->data = given->table;
    else if (run->data == NULL)
        return zi_given_table(run, "data", &run->data, error);
    return ZIC_OK;
}

/* The column's name and the level may hold equals signs too. */
static zic_status set_reference(zic_report *run, zic_formula *formula, const char *assignment,
                                zic_error **error)
{
    const char *equals = strchr(assignment, '=');
    ZI_REQUIRE(equals, "the option `reference` takes COLUMN=LEVEL, not \"%s\"", assignment);
    size_t length = (size_t)(equals - assignment);
    for (int64_t j = 0; j < zic_table_column_count(run->data); j++) {
        const char *name = zic_table_column_name(run->data, j);
        size_t own = strlen(name);
        if (own > length && strncmp(assignment, name, own) == 0 && assignment[own] == '=')
            length = own;
    }
    const char *column = zi_pool_format(&run->pool, "%.*s", (int)length, assignment);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    return zic_formula_set_reference(formula, column, assignment + length + 1, error);
}

static zic_status set_columns(zic_report *run, zic_formula *formula, zic_error **error)
{
    bool sampled = zi_has(run, "sampling-weights");
    ZI_REQUIRE(!sampled || !zi_has(run, "weights"),
               "give the option `weights` or the option `sampling-weights`, not both");
    bool fractional = zi_has(run, "fractional-weights");
    ZI_REQUIRE(!fractional || zi_has(run, "weights"),
               "the option `fractional-weights` needs the option `weights`");
    int32_t frequencies = fractional ? ZIC_WEIGHTS_FRACTIONAL : ZIC_WEIGHTS_FREQUENCY;
    ZI_CHECK(zic_formula_set_domain(formula, sampled ? zi_given_text(run, "domain") : NULL, error));
    ZI_CHECK(zic_formula_set_weights(formula, sampled ? ZIC_WEIGHTS_SAMPLING : frequencies,
                                     zi_given_text(run, sampled ? "sampling-weights" : "weights"),
                                     error));
    ZI_CHECK(zic_formula_set_trials(formula, zi_given_text(run, "trials"), error));
    for (int64_t k = 0; zi_repeated(run, "reference", k); k++)
        ZI_CHECK(set_reference(run, formula, zi_repeated(run, "reference", k), error));
    return ZIC_OK;
}

zic_status zi_build_design(zic_report *run, const char *formula, const zic_design **design,
                           zic_error **error)
{
    ZI_CHECK(zi_read_data(run, error));
    ZI_REQUIRE(formula && run->data, "a model needs the option `data` and the option `formula`");
    zic_formula *stated = NULL;
    zic_design *built = NULL;
    ZI_CHECK(zic_formula_new(formula, &stated, error));
    zic_status status = set_columns(run, stated, error);
    status = status == ZIC_OK ? zic_design_from_table(run->data, stated, &built, error) : status;
    zic_formula_free(stated);
    ZI_CHECK(status);
    ZI_KEEP(run, design, built);
    if (zi_recipe_is_joint(built->recipe))
        run->data = built->table;
    for (int g = 0; zi_active_group(run, g); g++)
        if (zi_active_group(run, g)->on_design)
            ZI_CHECK(zi_active_group(run, g)->on_design(run, built, error));
    *design = built;
    return ZIC_OK;
}

/* Without sampling weights these two belong to the errors of a fit, and not to its design. */
static bool changes_design(const zi_option *option, const zic_design *design)
{
    bool for_errors = strcmp(option->name, "cluster") == 0 || strcmp(option->name, "sandwich") == 0;
    return !for_errors || design->weight_kind == ZIC_WEIGHTS_SAMPLING;
}

extern const zi_option_group zi_column_options;

zic_status zi_chosen_design(zic_report *run, const zic_design **design, zic_error **error)
{
    *design = zi_given_model(run, 0).design;
    if (*design == NULL)
        return zi_build_design(run, zi_given_text(run, "formula"), design, error);
    for (int g = 0; zi_active_group(run, g); g++) {
        const zi_option_group *group = zi_active_group(run, g);
        bool of_design = group->on_design || group == &zi_column_options;
        for (const zi_option *option = group->options; of_design && option->name; option++)
            ZI_REQUIRE(!zi_has(run, option->name) || !changes_design(option, *design),
                       "the option `%s` cannot change a finished design", option->name);
    }
    return zi_read_data(run, error);
}

const zi_option_group zi_data_options = {
    "Inputs", (const zi_option[]){{"data", "DATA.csv", "the rows", ZI_OPTION_TABLE}, {NULL}}};

const zi_option_group zi_formula_options = {
    "Inputs",
    (const zi_option[]){{"formula", "FORMULA", "response ~ count | zero | dispersion"}, {NULL}}};

const zi_option_group zi_column_options = {
    "Columns",
    (const zi_option[]){
        {"weights", "COLUMN", "frequency weights: how many times each row occurred"},
        {"fractional-weights", NULL, "those frequencies need not be whole numbers"},
        {"sampling-weights", "COLUMN", "inverse probabilities of sampling; gives sandwich errors"},
        {"trials", "COLUMN", "the number of trials of each row, for the binomial family"},
        {"reference", "COLUMN=LEVEL", "the reference level of a factor; may be repeated"},
        {NULL}}};

static zic_status make_design(zic_report *run, zic_error **error)
{
    zi_model_pair model = {NULL};
    ZI_CHECK(zi_chosen_design(run, &model.design, error));
    zi_report_add_model(run, model);
    return ZIC_OK;
}

const zi_operation zi_design_operation = {"design", "Build a design, for other operations to use",
                                          ZI_TAKES_DESIGN, NULL, make_design};
