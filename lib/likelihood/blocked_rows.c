#include "likelihood/blocked_rows.h"

#include "base/memory.h"

int64_t zi_absorbed_count(const zic_design *design, const zi_kernel *kernel)
{
    int64_t count = 0;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        count += kernel->uses[part] ? design->parts[part].absorbed_count : 0;
    return count;
}

zic_status zi_refuse_absorbed(const zic_design *design, const zi_kernel *kernel, const char *what,
                              zic_error **error)
{
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        if (kernel->uses[part] && design->parts[part].absorbed_count > 0)
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "%s needs a coefficient for each level, which `fe(%s)` does not keep; "
                           "write factor() in place of fe()",
                           what, design->parts[part].absorbed->name);
    return ZIC_OK;
}

zic_status zi_blocked_rows_start(zi_blocked_rows *model, const zi_response_distribution *law,
                                 const zic_design *design, zi_team *team, zic_error **error)
{
    *model = (zi_blocked_rows){0};
    ZI_CHECK(zi_kernel_init(&model->kernel, law, zi_isa_best(), error));
    model->ops = ZI_ISA_SELECT(zi_column_ops, model->kernel.isa);
    ZI_REQUIRE(design->response.data != NULL || design->rows == 0, "the design has no response");
    if (design->without_groups)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s", design->without_groups);
    const zi_design_part *dispersion = &design->parts[ZI_DISPERSION];
    model->constant_dispersion =
        !model->kernel.uses[ZI_DISPERSION] ||
        (dispersion->width == 1 && dispersion->absorbed_count == 0 && !dispersion->offset.data &&
         !dispersion->groups[0].codes && !dispersion->groups[0].values.data);
    ZI_CHECK(zi_require_whole_frequencies(design, error));
    return zi_blocked_rows_sort_rows(model, design, team, error);
}

/* From this many rows a search starts from a subsample, and its columns no longer fit in a cache.
 */
enum {
    MANY_ROWS = 20000
};

/* A search and its covariance touch about this many arrays of an information's size. */
static const double information_copies = 10;

zic_status zi_require_information_memory(const zi_blocked_rows *model,
                                         const zi_block_pattern *pattern, zic_error **error)
{
    double stored = (double)model->block_count * ZI_STRIDE * (double)model->stored_columns;
    double length = (double)zi_information_length(&(zi_information){model->basis.size, pattern});
    return zi_require_memory(stored + information_copies * length,
                             "a fit with so many coefficients",
                             "absorb factors of many levels with fe(id), or give them grouped "
                             "effects with (1 | id)",
                             error);
}

static bool has_factor(const zi_design_part *part)
{
    for (int64_t g = 0; g < part->group_count; g++)
        if (part->groups[g].codes && part->groups[g].width > 1)
            return true;
    return false;
}

static zic_status build(zi_blocked_rows *model, const zi_response_distribution *law,
                        const zic_design *design, int basis, unsigned storing, unsigned *obstacles,
                        zi_team *team, zic_error **error)
{
    ZI_CHECK(zi_blocked_rows_start(model, law, design, team, error));
    ZI_CHECK(zi_refuse_absorbed(design, &model->kernel, "what was asked for", error));
    bool many = basis == ZI_COLUMNS_FOR_SEARCH && model->rows >= MANY_ROWS;
    /* Dealt rows take a third longer to fit, and rows in no order are a sample as they come. */
    if (many && zi_design_looks_sorted(design))
        ZI_CHECK(zi_blocked_rows_deal(model, error));
    /* The default penalty of an inflated zero part is stated on standardised dense columns. */
    if (many && !(law->zeros == ZIC_ZEROS_INFLATED && has_factor(&design->parts[ZI_ZERO])))
        storing |= ZI_STORE_NARROW_INDEXES;
    ZI_CHECK(zi_blocked_rows_store_columns(model, design, storing, team, error));
    model->pattern = zi_blocked_rows_pattern(model, 0, ZI_PREDICTORS, &model->pool);
    ZI_CHECK(ZI_POOL_STATUS(&model->pool, error));
    if (storing & ZI_STORE_STANDARDISED)
        ZI_CHECK(zi_require_information_memory(model, model->pattern, error));
    return storing & ZI_STORE_STANDARDISED
               ? zi_blocked_rows_condition(model, obstacles, team, error)
               : ZIC_OK;
}

zic_status zi_blocked_rows_init(zi_blocked_rows *model, const zi_response_distribution *law,
                                const zic_design *design, int basis, zi_team *team,
                                zic_error **error)
{
    unsigned storing = ZI_STORE_SHARED;
    if (basis != ZI_COLUMNS_AS_GIVEN)
        storing |= ZI_STORE_STANDARDISED | ZI_STORE_CENTRED_SLOPES;
    for (;;) {
        unsigned obstacles = 0;
        ZI_CHECK(build(model, law, design, basis, storing, &obstacles, team, error));
        if (obstacles == 0)
            return ZIC_OK;
        zi_blocked_rows_free(model);
        storing &= ~obstacles;
    }
}

void zi_blocked_rows_free(zi_blocked_rows *model)
{
    zi_pool_free(&model->pool);
}

zic_status zi_check_identified(const zi_kernel *kernel, const zi_totals *totals, zic_error **error)
{
    const double rounding = 1e-12;
    /* The total of the trials is a mean times a weight, and has their rounding. */
    if (!kernel->family->needs_trials || totals->trials > totals->weight * (1 + rounding))
        return ZIC_OK;
    if (kernel->law.zeros != ZIC_ZEROS_NONE)
        return ZI_FAIL(
            error, ZIC_ERROR_DATA,
            "every row has one trial, so %s; fit the binomial family with no zero mechanism",
            kernel->uses[ZI_ZERO] ? "the count part and the zero part cannot be told apart, as "
                                    "each only sets the chance of a 1"
                                  : "a truncated model can give nothing but 1");
    if (kernel->uses[ZI_DISPERSION])
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "every row has one trial, which cannot show a dispersion; give the number "
                       "of trials of each row, or fit the binomial family");
    return ZIC_OK;
}
