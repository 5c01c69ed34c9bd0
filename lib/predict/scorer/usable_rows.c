/* Finds the rows of a table that a model refuses, by putting each to it alone, and blanks them. */
#include "data/formula/view.h"
#include "predict/prediction.h"
#include "predict/scorer/row.h"
#include "result/single_rows.h"

#include <math.h>
#include <zicount/scorer.h>

/* Each costs more than the one before, so it is tried only if that leaves the design refused. */
enum {
    SCREEN_NOTHING,
    SCREEN_FORMULA,
    SCREEN_TERMS
};

typedef struct {
    zi_pool pool;
    const zic_fit *fit;
    const zic_table *table; /* as the recipe sees it */
    zi_scored_row row;
    const zi_column **sources; /* by variable; NULL where the table lacks it */
    double **read;             /* the numbers that a column of text spells, where they are needed */
    zic_table *usable;         /* it owns what the design will point to */
    const char **refusals;
} screen;

static zic_status start_screen(screen *self, const zic_table *table, zic_error **error)
{
    zi_pool *pool = &self->pool;
    ZI_CHECK(zi_recipe_view(self->fit->recipe, table, false, pool, &self->table, error));
    ZI_CHECK(zi_scored_row_init(&self->row, self->fit, pool, error));
    self->sources = ZI_NEW(pool, const zi_column *, self->row.count);
    self->read = ZI_NEW(pool, double *, self->row.count);
    for (int64_t k = 0; k < self->row.count && !pool->failed; k++)
        self->sources[k] = zi_table_lookup(self->table, self->row.variables[k]->name);
    return ZI_POOL_STATUS(pool, error);
}

static zic_status set_variable(screen *self, int64_t k, int64_t i, zic_error **error)
{
    const zi_column *source = self->sources[k];
    zi_row_variable *variable = self->row.variables[k];
    const zi_levels *levels = source ? &source->levels : NULL;
    const char *label =
        levels && levels->codes && levels->codes[i] >= 0 ? levels->labels[levels->codes[i]] : NULL;
    if (source == NULL || source->numbers == NULL)
        return zi_row_variable_set(variable, NAN, label, error);
    ZI_CHECK(zi_row_variable_set(variable, source->numbers[i], NULL, error));
    variable->label = variable->time_unit ? NULL : label;
    return ZIC_OK;
}

static zic_status try_row(screen *self, int64_t i, int depth, zic_error **error)
{
    zi_scored_row *row = &self->row;
    bool any_missing = false;
    for (int64_t k = 0; k < row->count; k++) {
        ZI_CHECK(set_variable(self, k, i, error));
        const zi_row_variable *variable = row->variables[k];
        any_missing |= variable->code < 0 && self->sources[k];
        if (self->read[k])
            self->read[k][i] = variable->code < 0 ? NAN : variable->number;
    }
    /* A design does not look further into a row with a gap. */
    if (any_missing)
        return ZIC_OK;
    ZI_CHECK(zi_scored_row_update(row, error));
    const zi_fitted_latent *latent = row->fit->latent;
    zi_map map;
    return latent && depth == SCREEN_TERMS
               ? zi_single_rows_map(latent->single_rows, row->design, latent->hyper, NULL,
                                    &row->scratch, &map, error)
               : ZIC_OK;
}

static zic_status find_refusals(screen *self, int depth, zic_error **error)
{
    zi_pool *pool = &self->usable->pool;
    int64_t rows = self->table->rows;
    self->refusals = ZI_NEW(pool, const char *, rows);
    for (int64_t k = 0; k < self->row.count; k++) {
        const zi_column *source = self->sources[k];
        const zi_row_variable *variable = self->row.variables[k];
        if (source && source->numbers == NULL && source->levels.codes &&
            (variable->time_unit || (variable->numeric && source->fault == NULL)))
            self->read[k] = ZI_NEW(pool, double, rows);
    }
    for (int64_t i = 0; i < rows && !pool->failed; i++) {
        zic_error *cause = NULL;
        zic_status status = try_row(self, i, depth, &cause);
        if (status != ZIC_OK)
            self->refusals[i] = zi_pool_string(pool, zi_scored_row_reason(cause));
        pool->failed |= status == ZIC_ERROR_MEMORY || zic_error_status(cause) == ZIC_ERROR_MEMORY;
        zic_error_free(cause);
    }
    return ZI_POOL_STATUS(pool, error);
}

static zi_column blank_refused(const screen *self, int64_t k)
{
    zi_pool *pool = &self->usable->pool;
    int64_t rows = self->table->rows;
    zi_column column = *self->sources[k];
    if (self->read[k])
        column =
            (zi_column){column.name, self->read[k], .time_unit = self->row.variables[k]->time_unit};
    double *numbers =
        column.numbers ? zi_pool_copy(pool, column.numbers, rows, sizeof *numbers) : NULL;
    int32_t *codes =
        column.levels.codes ? zi_pool_copy(pool, column.levels.codes, rows, sizeof *codes) : NULL;
    for (int64_t i = 0; i < rows; i++) {
        if (self->refusals[i] && numbers)
            numbers[i] = NAN;
        if (self->refusals[i] && codes)
            codes[i] = -1;
    }
    column.numbers = numbers;
    column.levels.codes = codes;
    column.irregular = true;
    return column;
}

static zic_status make_usable(screen *self, int depth, zic_error **error)
{
    const zic_table *table = self->table;
    ZI_CHECK(zi_scratch_table(&self->pool, table->rows, &self->usable, error));
    zi_table_share(table, &self->usable->pool);
    ZI_CHECK(find_refusals(self, depth, error));
    for (const zi_column *source = table->columns; source < table->columns + table->column_count;
         source++) {
        zi_column column = *source;
        for (int64_t k = 0; k < self->row.count; k++)
            if (self->sources[k] == source)
                column = blank_refused(self, k);
        ZI_CHECK(ZI_POOL_STATUS(&self->usable->pool, error));
        ZI_CHECK(zi_table_append_scanned(self->usable, column, error));
    }
    return ZIC_OK;
}

/* Fails if a prediction would refuse some row of a design. */
static zic_status check_rows(const zic_fit *fit, const zic_design *design, zic_error **error)
{
    zic_prediction prediction;
    ZI_CHECK(zi_prediction_init(&prediction, fit, design, NULL, error));
    if (fit->latent == NULL)
        return ZIC_OK;
    zi_pool pool = {0};
    zi_map map;
    zic_status status =
        zi_terms_map(&fit->latent->terms, design, fit->latent->hyper, NULL, &pool, &map, error);
    zi_pool_free(&pool);
    return status;
}

zic_status zic_design_from_usable_rows(const zic_table *table, const zic_fit *fit,
                                       zic_design **design, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    *design = NULL;
    ZI_REQUIRE_POINTER(table);
    ZI_REQUIRE_POINTER(fit);
    ZI_CHECK(zi_fit_require_formula(fit, error));
    zic_status status = ZIC_ERROR_DATA;
    screen self = {.fit = fit};
    for (int depth = SCREEN_NOTHING; depth <= SCREEN_TERMS && status != ZIC_OK; depth++) {
        bool last = depth == SCREEN_TERMS;
        zic_design_free(*design);
        *design = NULL;
        if (depth == SCREEN_FORMULA)
            ZI_TRY(start_screen(&self, table, error));
        if (depth > SCREEN_NOTHING)
            ZI_TRY(make_usable(&self, depth, error));
        status = zi_recipe_apply(fit->recipe, self.usable ? self.usable : table, design,
                                 last ? error : NULL);
        if (status == ZIC_OK && !last)
            status = check_rows(fit, *design, NULL);
        if (status == ZIC_ERROR_MEMORY)
            ZI_TRY(ZI_OUT_OF_MEMORY(error));
    }
    if (status == ZIC_OK)
        (*design)->refusals = self.refusals;
out:
    if (status != ZIC_OK) {
        zic_design_free(*design);
        *design = NULL;
    }
    zi_pool_free(&self.pool);
    return status;
}
