/* Finds a model's aliased columns, the later one first, and orthogonalises nearly collinear ones.
 *
 * The Gram matrix squares the condition number, so it only tells which columns are suspect. Those
 * are replaced by their residuals on the earlier columns, computed from the rows themselves. */
#include "likelihood/block.h"
#include "linalg/bordered.h"
#include "linalg/dense.h"

/* A column is clear if this share of its mean square is not explained by earlier ones. */
static const double clear_pivot = 1e-4;
/* R's tolerance on a residual's relative size. */
static const double aliased_residual = 1e-7;
/* Wide factors are not orthogonalised, so they are judged on the Gram matrix alone. */
static const double aliased_pivot = 1e-10;
/* Another order of elimination changes a pivot, so that test is run from this one down. */
static const double suspect_pivot = 1e-7;
/* A column with less than this share in an identity is there by rounding. */
static const double least_involvement = 1e-6;
static const double rounding = 1e-15;

typedef struct {
    zi_blocked_rows *model;
    int predictor;
    int64_t first_block; /* of those that inform the predictor */
    double weight;
    zi_block_work *work;
    zi_information gram;
    double *triangle, *row; /* see factor_column */
    zi_bordered factor;
    zi_team *team;
} conditioner;

static zic_status compute_gram(conditioner *self, int64_t stride, zic_error **error)
{
    const zi_blocked_rows *model = self->model;
    zi_information_clear(&self->gram);
    self->weight = 0;
    for (int64_t b = self->first_block; b < model->block_count; b += stride) {
        ZI_CHECK(zi_team_poll(self->team, error));
        zi_block_add_gram(model, b, self->predictor,
                          zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), self->work,
                          &self->gram);
        self->weight += model->blocks[b].weight;
    }
    zi_information_mirror(&self->gram);
    return ZIC_OK;
}

/* The least share of a column's mean square that the columns eliminated before it leave. Levels
 * without any of `all` the rows are marked as aliased and left out. */
static double least_pivot(conditioner *self, bool all)
{
    const zi_standardised_part *part = &self->model->basis.parts[self->predictor];
    int64_t n = part->width;
    for (int64_t j = part->dense; all && j < n; j++)
        if (*zi_information_entry(&self->gram, j, j) == 0) {
            self->model->basis.aliased[part->first + j] = true;
            *zi_information_entry(&self->gram, j, j) = 1;
        }
    zi_bordered_load(&self->factor, &self->gram, NULL);
    double least = zi_bordered_factorise(&self->factor);
    for (int64_t k = 0; least > 0 && k < n; k++) {
        int64_t j = self->factor.order[k];
        double size =
            fmax(*zi_information_entry(&self->gram, j, j), j < part->dense ? self->weight : 0);
        least = fmin(least, self->factor.pivots[k] / size);
    }
    return least;
}

/* Of the identities among the columns, finds the one that most involves coordinate j, puts it last
 * and takes j out of the others. False if none does. Each has a largest entry of about 1. */
static bool eliminate_coordinate(int64_t n, int64_t count, double **identities, int64_t j)
{
    double **best = identities;
    for (double **v = identities; v < identities + count; v++)
        best = fabs((*v)[j]) > fabs((*best)[j]) ? v : best;
    double *pivot = *best;
    if (!(fabs(pivot[j]) > least_involvement))
        return false;
    *best = identities[count - 1];
    identities[count - 1] = pivot;
    for (int64_t k = 0; k < count - 1; k++)
        if (identities[k][j] != 0)
            zi_axpy(n, -identities[k][j] / pivot[j], pivot, identities[k]);
    return true;
}

/* Factorises the Gram matrix with its diagonal scaled to 1. */
static zic_status factorise_scaled(conditioner *self, double *scale, zic_error **error)
{
    ZI_CHECK(compute_gram(self, 1, error));
    for (int64_t j = 0; j < self->gram.size; j++) {
        double size = *zi_information_entry(&self->gram, j, j);
        scale[j] = size > 0 ? 1 / sqrt(size) : 1;
    }
    zi_bordered_load(&self->factor, &self->gram, scale);
    zi_bordered_factorise_pivoted(&self->factor, aliased_pivot);
    return ZIC_OK;
}

/* A flat pivot in a block is the last column of its identity, which it adds to `sum`. */
static void alias_in_blocks(const conditioner *self, const double *scale, bool *aliased,
                            double *sum)
{
    const zi_bordered *factor = &self->factor;
    for (int64_t k = 0; k < factor->sparse; k++) {
        if (factor->pivots[k] > aliased_pivot)
            continue;
        double entries[ZI_BAND], weight = zi_uneven_weight(k) / scale[factor->order[k]];
        zi_bordered_inverse_block_column(factor, k, entries);
        for (int64_t d = 0; d < zi_min(ZI_BAND, k + 1); d++)
            sum[factor->order[k - d]] += weight * entries[d] * scale[factor->order[k - d]];
        aliased[factor->order[k]] = true;
    }
}

/* The flat pivots give a basis of the identities among the columns, in time and memory that are
 * linear in the widest factor's levels. The last column of each, in the design's order, is aliased.
 */
static zic_status alias_by_gram(conditioner *self, zi_pool *pool, zic_error **error)
{
    zi_standardisation *basis = &self->model->basis;
    zi_standardised_part *part = &basis->parts[self->predictor];
    int64_t n = part->width, count = 0;
    bool *aliased = basis->aliased + part->first;
    int64_t *coordinate = ZI_NEW(pool, int64_t, n);
    double *scale = ZI_NEW(pool, double, n), *working = ZI_NEW(pool, double, basis->size);
    double **identities = ZI_NEW(pool, double *, n), *sum = working + part->first;
    double *user = ZI_NEW(&self->model->pool, double, basis->size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(ZI_POOL_STATUS(&self->model->pool, error));
    ZI_CHECK(factorise_scaled(self, scale, error));
    alias_in_blocks(self, scale, aliased, sum);
    for (int64_t k = self->factor.sparse; k < n; k++) {
        if (self->factor.pivots[k] > aliased_pivot)
            continue;
        ZI_CHECK(zi_team_poll(self->team, error));
        double *v = identities[count++] = ZI_NEW_RAW(pool, double, n), largest = 0;
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        zi_bordered_inverse_column(&self->factor, k, v);
        double size = zi_largest(n, v);
        for (int64_t j = 0; j < n; j++) {
            v[j] /= size;
            largest = fmax(largest, fabs(v[j] * scale[j]));
        }
        for (int64_t j = 0; j < n; j++)
            sum[j] += zi_uneven_weight(k) * v[j] * scale[j] / largest;
    }
    for (int64_t j = 0; j < n; j++)
        coordinate[part->column[j]] = j;
    for (int64_t column = n - 1; column >= 0 && count > 0; column--) {
        ZI_CHECK(zi_team_poll(self->team, error));
        if (!eliminate_coordinate(n, count, identities, coordinate[column]))
            continue;
        aliased[coordinate[column]] = true;
        count--;
    }
    zi_standardisation_to_user(basis, working, user);
    part->dependence = user + part->first;
    return ZIC_OK;
}

/* Row j of the Cholesky factor of the mean cross-products, stored as column j of `triangle`, with
 * the squared pivot on the diagonal. Aliased columns count as absent. */
static double factor_column(conditioner *self, int64_t j)
{
    const zi_blocked_rows *model = self->model;
    const zi_standardised_part *part = &model->basis.parts[self->predictor];
    double *row = self->triangle + j * part->dense;
    zi_fill(row, 0, j + 1);
    for (int64_t b = self->first_block; b < model->block_count; b++) {
        int rows = zi_padded(model->blocks[b].count);
        const double *x = zi_blocked_rows_column(model, b, model->parts[self->predictor].columns);
        model->ops->weigh(rows, 1, x + j * ZI_STRIDE,
                          zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), self->work->row);
        model->ops->project(rows, j + 1, x, self->work->row, row, 1);
    }
    for (int64_t k = 0; k < j; k++) {
        const double *earlier = self->triangle + k * part->dense;
        row[k] = model->basis.aliased[part->first + k]
                     ? 0
                     : (row[k] / self->weight - zi_dot(k, earlier, row)) / earlier[k];
    }
    return row[j] / self->weight - zi_dot(j, row, row);
}

/* Column j becomes scale (column j + X coefficients), in the rows and in the basis. */
static void update_column(conditioner *self, int64_t j, const double *coefficients, int64_t count,
                          double scale)
{
    const zi_blocked_rows *model = self->model;
    const zi_standardised_part *part = &model->basis.parts[self->predictor];
    for (int64_t b = 0; b < model->block_count; b++) {
        int rows = zi_padded(model->blocks[b].count);
        double *x = zi_blocked_rows_column(model, b, model->parts[self->predictor].columns),
               *column = x + j * ZI_STRIDE;
        model->ops->combine(rows, count, x, coefficients, column);
        model->ops->rescale(rows, column, 0, scale, column);
    }
    double *map = part->transform + j * part->dense;
    for (int64_t k = 0; k < count; k++)
        zi_axpy(k + 1, coefficients[k], part->transform + k * part->dense, map);
    for (int64_t k = 0; k <= j; k++)
        map[k] *= scale;
}

static void subtract_projection(conditioner *self, int64_t j)
{
    const zi_standardised_part *part = &self->model->basis.parts[self->predictor];
    double *c = self->row;
    for (int64_t k = 0; k < j; k++)
        c[k] = -self->triangle[j * part->dense + k];
    for (int64_t k = j - 1; k >= 0; k--) {
        if (self->model->basis.aliased[part->first + k])
            continue;
        c[k] /= self->triangle[k * part->dense + k];
        zi_axpy(k, -c[k], self->triangle + k * part->dense, c);
    }
    update_column(self, j, c, j, 1);
}

static zic_status orthogonalise(conditioner *self, zic_error **error)
{
    const zi_standardised_part *part = &self->model->basis.parts[self->predictor];
    bool *aliased = self->model->basis.aliased + part->first;
    for (int64_t j = 0; j < part->dense; j++) {
        ZI_CHECK(zi_team_poll(self->team, error));
        if (aliased[j])
            continue;
        double pivot = factor_column(self, j);
        if (pivot <= clear_pivot) {
            /* A column far from its origin carries rounding errors that much larger. */
            double origin = part->has_intercept && j > 0
                                ? fabs(part->transform[j * part->dense] / part->transform[0])
                                : 0;
            for (int round = 0; round < 2; round++) {
                subtract_projection(self, j);
                pivot = factor_column(self, j);
            }
            aliased[j] = !(sqrt(pivot) > aliased_residual + rounding * origin);
            if (aliased[j])
                continue;
            update_column(self, j, NULL, 0, 1 / sqrt(pivot));
            pivot = factor_column(self, j);
        }
        self->triangle[j * part->dense + j] = sqrt(pivot);
    }
    return ZIC_OK;
}

static bool shares_columns(const zi_blocked_rows *model, int predictor)
{
    /* A shared intercept alone is never changed. */
    for (int other = 0; other < ZI_PREDICTORS; other++) {
        const zi_standardised_part *part = &model->basis.parts[other];
        if (other != predictor && model->parts[other].columns == model->parts[predictor].columns &&
            part->dense > (part->has_intercept ? 1 : 0))
            return true;
    }
    return false;
}

static zic_status condition_part(conditioner *self, zi_pool *pool, unsigned *obstacles,
                                 zic_error **error)
{
    zi_blocked_rows *model = self->model;
    const zi_standardised_part *part = &model->basis.parts[self->predictor];
    int64_t blocks = model->block_count - self->first_block;
    if (blocks == 0) {
        memset(model->basis.aliased + part->first, true, (size_t)part->width);
        return ZIC_OK;
    }
    if (part->width == (part->has_intercept ? 1 : 0))
        return ZIC_OK;
    double least;
    /* Columns that are independent on some rows are so on all. */
    for (int64_t stride = zi_max(blocks / (1 + part->width / 48), 1);;
         stride = zi_max(stride / 8, 1)) {
        ZI_CHECK(compute_gram(self, stride, error));
        least = least_pivot(self, stride == 1);
        if (least > clear_pivot)
            return ZIC_OK;
        if (stride == 1)
            break;
    }
    if (shares_columns(model, self->predictor)) {
        *obstacles |= ZI_STORE_SHARED;
        return ZIC_OK;
    }
    if (part->width > part->dense && least < suspect_pivot)
        ZI_CHECK(alias_by_gram(self, pool, error));
    return orthogonalise(self, error);
}

/* The least-squares fit of a column of ones, which stands in for a missing intercept. */
static zic_status find_constant(conditioner *self, zic_error **error)
{
    const zi_blocked_rows *model = self->model;
    const zi_standardised_part *part = &model->basis.parts[self->predictor];
    const bool *aliased = model->basis.aliased + part->first;
    double *constant = model->basis.constant + part->first;
    int64_t n = part->width;
    if (n == 0 || self->first_block == model->block_count)
        return ZIC_OK;
    if (part->has_intercept) {
        constant[0] = 1;
        return ZIC_OK;
    }
    ZI_CHECK(compute_gram(self, 1, error));
    for (int64_t b = self->first_block; b < model->block_count; b++)
        zi_block_add_gradient(model, b, self->predictor,
                              zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT),
                              model->basis.constant);
    zi_hold_coordinates(n, aliased, NULL, constant);
    zi_information_hold(&self->gram, aliased);
    if (zi_bordered_load(&self->factor, &self->gram, NULL) && zi_bordered_factorise(&self->factor))
        zi_bordered_solve(&self->factor, constant);
    else
        zi_fill(constant, 0, n);
    return ZIC_OK;
}

zic_status zi_blocked_rows_condition(zi_blocked_rows *model, unsigned *obstacles, zi_team *team,
                                     zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    conditioner self = {.model = model, .work = zi_block_work_new(&pool, model, 1), .team = team};
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (self.predictor = 0; self.predictor < ZI_PREDICTORS && !*obstacles; self.predictor++) {
        const zi_standardised_part *part = &model->basis.parts[self.predictor];
        /* Shared columns that got this far were clear in the count part. */
        bool settled = self.predictor != ZI_COUNT && part->width == part->dense &&
                       part->dense > 1 &&
                       model->parts[self.predictor].columns == model->parts[ZI_COUNT].columns &&
                       !model->basis.aliased[0];
        self.first_block = zi_kernel_informs(&model->kernel, false, self.predictor)
                               ? 0
                               : model->class_start[ZI_ROWS_SMALL];
        const zi_block_pattern *pattern =
            zi_blocked_rows_pattern(model, self.predictor, self.predictor + 1, &pool);
        self.gram = zi_information_new(&pool, part->width, pattern);
        self.triangle = ZI_NEW_RAW(&pool, double, part->dense * part->dense);
        self.row = ZI_NEW_RAW(&pool, double, part->width);
        zi_bordered_init(&self.factor, &pool, part->width, pattern);
        ZI_TRY(ZI_POOL_STATUS(&pool, error));
        if (!settled)
            ZI_TRY(condition_part(&self, &pool, obstacles, error));
        if (zi_blocked_rows_ties_aliased(model, self.predictor))
            *obstacles |= ZI_STORE_CENTRED_SLOPES;
        ZI_TRY(find_constant(&self, error));
    }
out:
    zi_pool_free(&pool);
    return status;
}
