#include "predict/needs.h"

#include "data/formula/frame.h"
#include "data/recipe.h"
#include "predict/treatment.h"

static bool term_needs(const zic_prediction *prediction, int32_t use, int64_t t, zi_input_role role)
{
    int32_t treatment = zi_term_treatment(prediction, use, t);
    if (treatment == ZIC_GROUPS_TYPICAL)
        return false;
    if (role != ZI_INPUT_GROUP || treatment == ZIC_GROUPS_KNOWN)
        return true;
    /* Rows that are drawn or summed together must know which of them share a new group. */
    return use == ZIC_USE_SIMULATION || use == ZIC_USE_CHECKS ||
           (treatment == ZIC_GROUPS_NEW && use != ZIC_USE_ROWS &&
            prediction->design->without_groups == NULL);
}

bool zi_input_is_needed(const zic_prediction *prediction, zi_needs needs, const zi_input *input)
{
    /* A hurdle's zero part may read the count part's offset too. */
    if (input->role == ZI_INPUT_OFFSET)
        return true;
    if (!(needs.parts >> input->part & 1) || !prediction->kernel.uses[input->part])
        return false;
    if (input->role == ZI_INPUT_FIXED || input->role == ZI_INPUT_ABSORBED)
        return true;
    /* One term of the formula, such as (1 | a/b), may be several of the fit under other labels. It
     * is then needed if any term of its sort is. */
    bool labelled = false, by_label = false, by_sort = false;
    for (int64_t t = 0; t < zi_fit_term_count(prediction->fit); t++) {
        const zi_term *term = &prediction->fit->latent->terms.terms[t];
        bool same = strcmp(term->label, input->term) == 0;
        bool needed = term_needs(prediction, needs.use, t, input->role);
        labelled |= same;
        by_label |= same && needed;
        by_sort |= needed && term->kind->exchangeable == (input->role <= ZI_INPUT_GROUP);
    }
    return labelled ? by_label : by_sort;
}

bool zi_column_is_needed(const zic_prediction *prediction, zi_needs needs, zi_inputs inputs,
                         const char *name)
{
    for (const zi_input *input = inputs.list; input < inputs.list + inputs.count; input++)
        if (strcmp(input->name, name) == 0 && zi_input_is_needed(prediction, needs, input))
            return true;
    return false;
}

/* The column with some value of its own in every gap, or with ones if it has no value at all. */
static zi_column fill_gaps(const zi_column *column, int64_t rows, zi_pool *pool)
{
    int64_t present = 0, *source = ZI_NEW_RAW(pool, int64_t, rows);
    while (present < rows && zi_column_is_missing(column, present))
        present++;
    if (present == rows) {
        double *ones = ZI_NEW_RAW(pool, double, rows);
        zi_fill(ones, 1, ones ? rows : 0);
        return (zi_column){column->name, ones, .time_unit = column->time_unit};
    }
    for (int64_t i = 0; source && i < rows; i++)
        source[i] = zi_column_is_missing(column, i) ? present : i;
    return source ? zi_column_gather(column, source, rows, pool) : *column;
}

static bool is_mentioned(zi_inputs inputs, const zi_column *column)
{
    for (int64_t k = 0; k < inputs.count; k++)
        if (inputs.list[k].column == column)
            return true;
    return false;
}

/* The design's table with the gaps of unneeded columns filled. It has no weights, so that rows
 * whose weight is missing or 0 are read like any other. NULL if that would change nothing. */
static zic_status fill_table(const zic_prediction *prediction, zi_needs needs, zi_inputs inputs,
                             zi_pool *pool, zic_table **filled, zic_error **error)
{
    const zic_table *table = prediction->design->table;
    const char *weights = prediction->design->recipe->weights;
    bool changed = false;
    ZI_CHECK(zi_scratch_table(pool, table->rows, filled, error));
    for (const zi_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        bool mentioned = is_mentioned(inputs, column);
        if (weights && !mentioned && strcmp(column->name, weights) == 0) {
            changed = true;
            continue;
        }
        bool spare = mentioned && column->irregular &&
                     !zi_column_is_needed(prediction, needs, inputs, column->name);
        zi_column copy = spare ? fill_gaps(column, table->rows, pool) : *column;
        changed |= spare;
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        ZI_CHECK(zi_table_append_scanned(*filled, copy, error));
    }
    *filled = changed ? *filled : NULL;
    return ZIC_OK;
}

static zic_status require_groups(const zic_prediction *prediction, zi_needs needs, zi_inputs inputs,
                                 zi_pool *pool, zic_error **error)
{
    bool drawn = needs.use == ZIC_USE_SIMULATION || needs.use == ZIC_USE_CHECKS;
    for (const zi_input *input = inputs.list; input < inputs.list + inputs.count; input++)
        if (input->column == NULL && zi_input_is_needed(prediction, needs, input)) {
            const char *absence =
                zi_table_explain_absence(prediction->design->table, input->name, pool);
            ZI_CHECK(ZI_POOL_STATUS(pool, error));
            return ZI_FAIL(error, ZIC_ERROR_DATA, "%s (without it, the option `groups` must be %s)",
                           absence, drawn ? "typical" : "population, new or typical");
        }
    return ZIC_OK;
}

zic_status zi_design_for_needs(const zic_prediction *prediction, zi_needs needs, zi_pool *pool,
                               const zic_design **design, zic_error **error)
{
    const zic_design *given = *design = prediction->design;
    if (given->frame == NULL || (given->incomplete == NULL && given->without_groups == NULL))
        return ZIC_OK;
    zi_inputs inputs = zi_design_inputs(given, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(require_groups(prediction, needs, inputs, pool, error));
    /* A design derived from another is not what its table would give. */
    if (given->incomplete == NULL || given->frame->replaced)
        return ZIC_OK;
    zic_table *table = NULL;
    ZI_CHECK(fill_table(prediction, needs, inputs, pool, &table, error));
    zic_design *fuller = NULL;
    /* A row that was left out may hold what the formula refuses. It then stays out. */
    if (table && zi_recipe_apply(given->recipe, table, &fuller, NULL) == ZIC_ERROR_MEMORY)
        return ZI_OUT_OF_MEMORY(error);
    if (fuller == NULL)
        return ZIC_OK;
    fuller->weights = given->weights;
    fuller->weight_kind = given->weight_kind;
    fuller->trials = given->trials;
    *design = fuller;
    zi_pool_adopt_design(pool, fuller);
    return ZI_POOL_STATUS(pool, error);
}
