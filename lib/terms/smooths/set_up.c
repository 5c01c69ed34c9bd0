/* Makes a smooth's basis from the rows that are fitted, and centres and scales it on them. */
#include "linalg/dense.h"
#include "terms/smooths/smooth.h"

/* Keeps the projection defined where two free functions coincide in the rows. */
static const double projection_ridge = 1e-12;

static double fitted_weight(const zic_design *design, int64_t row)
{
    return design->incomplete && design->incomplete[row] ? 0 : zi_observed_weight(design, row);
}

static zic_status find_basis(zi_smooth_basis *basis, zi_pool *pool, zi_pool *scratch,
                             const zi_latent_statement *statement, const zic_design *design,
                             zic_error **error)
{
    const zi_latent_factor *factor = statement->factors;
    const zi_smooth_options *options = factor->options;
    zi_spline_sample sample = {statement->label, {options->names[0], options->names[1]}};
    for (int v = 0; v < options->variables; v++) {
        double *values = sample.values[v] = ZI_NEW_RAW(scratch, double, design->rows + 1);
        ZI_CHECK(ZI_POOL_STATUS(scratch, error));
        sample.count = 0;
        for (int64_t i = 0; i < design->rows; i++)
            if (fitted_weight(design, i) > 0)
                values[sample.count++] = zi_vector_at(v ? factor->y : factor->x, i, 0);
    }
    basis->margin_count = 1 + options->tensor;
    zi_copy(basis->centre, options->centre, ZI_LENGTH(basis->centre));
    if (options->variables > basis->margin_count)
        ZI_CHECK(zi_spline_of_plane(basis->margins, pool, &sample, options->k[0], error));
    else
        for (int v = 0; v < options->variables; v++)
            ZI_CHECK(zi_spline_of_variable(&basis->margins[v], pool, &sample, v, options->basis[v],
                                           options->k[v], options->period[v], error));
    return zi_smooth_basis_init(basis, pool, error);
}

static inline void add_square(int64_t width, double weight, const double *restrict local,
                              double *restrict sum)
{
    for (int64_t a = 0; a < width; a++)
        for (int64_t b = 0; b < width; b++)
            sum[a * width + b] += weight * local[a] * local[b];
}

/* The weighted products of the local functions in each curve's cells, and then in the cells of
 * the rows without a curve. NULL if the pool fails. */
static double *sum_local_products(const zi_smooth *self, const zi_latent_statement *statement,
                                  const zic_design *design, zi_pool *scratch)
{
    const zi_smooth_basis *basis = &self->basis;
    int64_t width = basis->width;
    double *sums = ZI_NEW(scratch, double, (self->curves + 1) * basis->cells * width * width);
    double *place = ZI_NEW(scratch, double, width), *local = ZI_NEW(scratch, double, width);
    for (int64_t i = 0; i < design->rows && !scratch->failed; i++) {
        double weight = fitted_weight(design, i);
        if (!(weight > 0))
            continue;
        zi_smooth_site site = zi_smooth_locate(self, statement, i, place);
        if (zi_smooth_curve(statement->factors[0].options, i) < 0)
            site = (zi_smooth_site){site.cell + (int32_t)(self->curves * basis->cells), 1};
        zi_smooth_basis_local(basis, place, site.multiplier, local);
        if (width == ZI_CUBIC_TERMS)
            add_square(ZI_CUBIC_TERMS, weight, local, sums + site.cell * width * width);
        else
            add_square(width, weight, local, sums + site.cell * width * width);
    }
    return scratch->failed ? NULL : sums;
}

/* gram += M' S M, over the cells of one curve. `work` holds a cell's map. */
static void add_gram(const zi_smooth_basis *basis, const double *sums, double *work, double *gram)
{
    int64_t n = zi_smooth_basis_functions(basis), width = basis->width;
    for (int64_t cell = 0; cell < basis->cells; cell++, sums += width * width) {
        const double *map = zi_smooth_basis_weights(basis, cell, 0);
        zi_gemm('N', 'N', n, width, width, 1, map, n, sums, width, 0, work, n);
        zi_gemm('N', 'T', n, n, width, 1, work, n, map, n, 1, gram, n);
    }
}

/* Makes the penalised functions orthogonal to the free ones over all rows, so that a curve sums to
 * 0 and a fixed slope is that of its least-squares line. False if the rows give no weight. */
static bool project(zi_smooth_basis *basis, const double *gram)
{
    int64_t n = zi_smooth_basis_functions(basis), d = basis->free_count;
    double l[4 * 4];
    for (int64_t j = 0; j < d; j++) {
        zi_copy(l + j * d, gram + j * n, d);
        l[j * d + j] = l[j * d + j] > 0 ? l[j * d + j] * (1 + (j > 0) * projection_ridge) : j > 0;
    }
    if (!zi_cholesky(d, l))
        return false;
    for (int64_t j = 0; j < basis->size; j++) {
        zi_copy(basis->projection + j * d, gram + (d + j) * n, d);
        zi_cholesky_solve(d, l, basis->projection + j * d);
    }
    zi_smooth_basis_project(basis);
    return true;
}

/* Projects the basis, and finds the Gram matrices and the unit: the mean variance over the rows
 * that the effects have at a unit and an sd of 1. */
static zic_status fit_to_rows(zi_smooth *self, zi_pool *pool, zi_pool *scratch,
                              const zi_latent_statement *statement, const zic_design *design,
                              zic_error **error)
{
    zi_smooth_basis *basis = &self->basis;
    int64_t n = zi_smooth_basis_functions(basis), d = basis->free_count;
    int64_t stride = basis->cells * basis->width * basis->width;
    const double *sums = sum_local_products(self, statement, design, scratch);
    double *all = ZI_NEW(scratch, double, n *n), *work = ZI_NEW(scratch, double, n * basis->width);
    double *grams = ZI_NEW(pool, double, self->curves *n *n);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t curve = 0; curve <= self->curves; curve++)
        add_gram(basis, sums + curve * stride, work, all);
    bool sound = project(basis, all);
    double variance = 0, weight = 0;
    for (int64_t curve = 0; curve < self->curves; curve++) {
        double *gram = grams + curve * n * n;
        add_gram(basis, sums + curve * stride, work, gram);
        for (int64_t j = 0; j < basis->size; j++)
            variance += gram[(d + j) * (n + 1)] /
                        (basis->roughness[j] +
                         (basis->margin_count == 2 ? basis->roughness[basis->size + j] : 0));
    }
    for (int64_t i = 0; i < design->rows; i++)
        weight += fitted_weight(design, i);
    self->unit = variance / weight;
    self->grams = grams;
    if (!sound || !isnormal(self->unit))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` cannot bend: its `by` is 0 in nearly every row",
                       statement->label);
    return ZIC_OK;
}

zic_status zi_smooth_set_up(zi_smooth *smooth, zi_pool *pool, const zi_latent_statement *statement,
                            const zic_design *design, zic_error **error)
{
    zi_pool scratch = {0};
    zic_status status = find_basis(&smooth->basis, pool, &scratch, statement, design, error);
    if (status == ZIC_OK)
        status = fit_to_rows(smooth, pool, &scratch, statement, design, error);
    zi_pool_free(&scratch);
    return status;
}
