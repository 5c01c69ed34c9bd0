/* A family's whole log-density and mean, from the pieces that it supplies. */
#include "density/sides_vec.h"

/* Above this count the terms of the vector form cancel to worse than 1e-10. */
static const double huge_count = 65536;

VEC_INLINE void add_tabulated_terms(int order, const zi_rows *rows, zi_jet *jet)
{
    int32_t y[ZI_BLOCK];
    const double *counts = rows->y, (*table)[4] = rows->table->terms;
    FOR_LANES(i, rows->count)
    for (int lane = 0; lane < VEC_LANES; lane++)
        y[i + lane] = (int32_t)counts[i + lane];
    FOR_LANES(i, rows->count)
    {
        vec_curve terms;
        vec_gather_rows(table, y + i, terms.d);
        vec_add_curve(jet, ZI_DISPERSION, i, order, terms);
    }
}

static void add_count_terms(const zi_kernel *kernel, const zi_rows *rows, int order, zi_jet *jet,
                            zi_kernel_work *work)
{
    if (!kernel->uses[ZI_DISPERSION])
        order = 0;
    if (rows->table && rows->largest < (double)rows->table->size) {
        VEC_WITH_ORDER(add_tabulated_terms, order, rows, jet);
        return;
    }
    kernel->family->count_terms(rows, order, &work->terms);
    FOR_LANES(i, rows->count)
    vec_add_curve(jet, ZI_DISPERSION, i, order, vec_curve_load(&work->terms, i, order));
}

static void mend_huge_counts(const zi_kernel *kernel, const zi_rows *rows, double *value)
{
    for (int i = 0; i < rows->count; i++) {
        if (rows->y[i] <= huge_count)
            continue;
        double predictor[ZI_PREDICTORS] = {0};
        FOR_PREDICTORS(a, 0, zi_family_predictors(kernel))
        predictor[a] = rows->predictor[a][i];
        zi_parameters parameters =
            zi_family_parameters(kernel->family, predictor, rows->trials ? rows->trials[i] : 0);
        value[i] = kernel->family->scalar->log_pmf(rows->y[i], &parameters);
    }
}

void zi_log_family(const zi_kernel *kernel, const zi_rows *rows, int order, zi_jet *at_y,
                   zi_jet *at_zero, zi_kernel_work *work)
{
    kernel->family->evaluate(rows, order, at_y, at_zero);
    if (kernel->family->count_terms)
        add_count_terms(kernel, rows, order, at_y, work);
    if (rows->largest > huge_count && !zi_family_is_continuous(kernel->family))
        mend_huge_counts(kernel, rows, at_y->at[ZI_D0]);
}

void zi_log_family_mean(const zi_kernel *kernel, const zi_rows *rows, int order, zi_jet *jet)
{
    uint64_t own = zi_jet_slots(1U << ZI_COUNT, 1);
    zi_jet_clear(jet, zi_jet_slots(zi_family_predictors(kernel), order) & ~own, rows->count);
    if (kernel->family->log_mean) {
        kernel->family->log_mean(rows, jet->at[ZI_D0], jet->at[ZI_D1(ZI_COUNT)]);
        return;
    }
    FOR_LANES(i, rows->count)
    {
        vec_store(jet->at[ZI_D0] + i, vec_load(rows->predictor[ZI_COUNT] + i));
        vec_store(jet->at[ZI_D1(ZI_COUNT)] + i, vec_splat(1));
    }
}
