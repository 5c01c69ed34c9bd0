#include "method/stream/sketch.h"

#include "linalg/dense.h"

/* The share of a conditioned column's sum of squares that is only the rounding of its Gram matrix.
 */
static const double lost_share = 1e-11;

static void point_at(zi_sketch *self, double *numbers)
{
    self->numbers = numbers;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        for (int side = 0; side < 2; side++) {
            int64_t n = self->spreads[part][side].width;
            self->spreads[part][side] = (zi_spread){n, numbers, numbers + 1, numbers + 1 + n};
            numbers += 1 + n + n * n;
        }
}

void zi_sketch_init(zi_sketch *sketch, zi_pool *pool, const zi_kernel *kernel,
                    const zic_design *design)
{
    *sketch = (zi_sketch){.widest = 1};
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        int64_t n = kernel->uses[part] ? design->parts[part].width : 0;
        sketch->spreads[part][0].width = sketch->spreads[part][1].width = n;
        sketch->length += 2 * (1 + n + n * n);
        sketch->widest = zi_max(sketch->widest, n);
    }
    double *numbers = ZI_NEW(pool, double, sketch->length);
    sketch->row = ZI_NEW(pool, double, sketch->widest);
    if (numbers)
        point_at(sketch, numbers);
}

/* R' R gains row' row, by Givens rotations, which use up the row. */
static void rotate_in(const zi_spread *spread, double *row)
{
    int64_t n = spread->width;
    for (int64_t j = 0; j < n; j++) {
        if (row[j] == 0)
            continue;
        double *r = spread->root + j * n, length = hypot(r[j], row[j]);
        double c = r[j] / length, s = row[j] / length;
        for (int64_t k = j; k < n; k++) {
            double kept = r[k];
            r[k] = c * kept + s * row[k];
            row[k] = c * row[k] - s * kept;
        }
    }
}

/* Takes in rows of total `weight` that all lie at `point`, which is used up. */
static void add_point(const zi_spread *spread, double weight, double *point)
{
    if (weight == 0)
        return;
    double share = weight / (*spread->weight + weight), lever = sqrt(*spread->weight * share);
    for (int64_t j = 0; j < spread->width; j++) {
        double gap = point[j] - spread->mean[j];
        spread->mean[j] += share * gap;
        point[j] = lever * gap;
    }
    *spread->weight += weight;
    rotate_in(spread, point);
}

/* Scratch for the moments of one part on one side, in the chunk's own coordinates. */
typedef struct {
    const zi_chunk *chunk;
    zi_block_work *work;
    double weight, *sums, *gram, *size, *vector;
    int32_t *order;
} moments;

static zic_status sum_side(moments *self, int part, int side, zi_team *team, zic_error **error)
{
    const zi_blocked_rows *model = &self->chunk->model;
    const zi_standardised_part *basis = &model->basis.parts[part];
    int64_t split = model->class_start[ZI_ROWS_SMALL];
    self->weight = 0;
    zi_fill(self->sums, 0, model->basis.size);
    zi_fill(self->gram, 0, basis->width * basis->width);
    for (int64_t b = side ? split : 0; b < (side ? model->block_count : split); b++) {
        if (b % ZI_TASK_BLOCKS == 0)
            ZI_CHECK(zi_team_poll(team, error));
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        zi_block_add_gradient(model, b, part, weight, self->sums);
        zi_block_add_gram(model, b, part, weight, self->work,
                          &(zi_information){basis->width, NULL, self->gram});
        self->weight += model->blocks[b].weight;
    }
    /* Summed in the same order as the columns, so that the intercept's mean is 1 to the bit. */
    if (basis->has_intercept)
        self->weight = self->sums[basis->first];
    return ZIC_OK;
}

/* A row of the user's columns, from one of the chunk's. */
static void to_user(const zi_chunk *chunk, int part, const double *own, double *user)
{
    const zi_standardisation *basis = &chunk->model.basis;
    int64_t first = basis->parts[part].first, n = basis->parts[part].width;
    for (int64_t j = 0; j < n; j++)
        user[j] = zi_dot(n, own, chunk->from_user + (first + j) * basis->size + first);
}

static void add_moments(moments *self, int part, const zi_spread *spread, double *row)
{
    int64_t n = spread->width;
    double *gram = self->gram, *size = self->size;
    double *mean = self->sums + self->chunk->model.basis.parts[part].first;
    for (int64_t j = 0; j < n; j++) {
        mean[j] /= self->weight;
        double squares = gram[j * n + j];
        bool varies = squares - self->weight * mean[j] * mean[j] > lost_share * squares;
        size[j] = varies ? sqrt(squares) : 0;
    }
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++)
            gram[j * n + i] =
                size[i] == 0 || size[j] == 0
                    ? 0
                    : (gram[j * n + i] - self->weight * mean[i] * mean[j]) / size[i] / size[j];
    int64_t rank = n > 0 ? zi_cholesky_pivoted(n, gram, lost_share, self->order, self->vector) : 0;
    for (int64_t k = 0; k < rank; k++) {
        for (int64_t i = 0; i < n; i++)
            self->vector[self->order[i]] = i < k ? 0 : gram[k * n + i] * size[self->order[i]];
        to_user(self->chunk, part, self->vector, row);
        rotate_in(spread, row);
    }
    to_user(self->chunk, part, mean, row);
    add_point(spread, self->weight, row);
}

zic_status zi_sketch_add(zi_sketch *sketch, const zi_chunk *chunk, zi_team *team, zic_error **error)
{
    if (chunk->model.rows == 0)
        return ZIC_OK;
    zic_status status;
    zi_pool pool = {0};
    int64_t n = sketch->widest;
    moments self = {.chunk = chunk,
                    .work = zi_block_work_new(&pool, &chunk->model, 1),
                    .sums = ZI_NEW_RAW(&pool, double, chunk->model.basis.size),
                    .gram = ZI_NEW_RAW(&pool, double, n *n),
                    .size = ZI_NEW_RAW(&pool, double, n),
                    .vector = ZI_NEW_RAW(&pool, double, 2 * n),
                    .order = ZI_NEW_RAW(&pool, int32_t, n)};
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        for (int side = 0; side < 2; side++) {
            ZI_TRY(sum_side(&self, part, side, team, error));
            if (self.weight > 0)
                add_moments(&self, part, &sketch->spreads[part][side], sketch->row);
        }
out:
    zi_pool_free(&pool);
    return status;
}

/* Uses up `other`. */
static void merge(const zi_sketch *self, const zi_sketch *other)
{
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        for (int side = 0; side < 2; side++) {
            const zi_spread *own = &self->spreads[part][side], *added = &other->spreads[part][side];
            for (int64_t j = 0; j < own->width; j++)
                rotate_in(own, added->root + j * own->width);
            add_point(own, *added->weight, added->mean);
        }
}

zic_status zi_sketch_gather(zi_sketch *sketch, zi_exchange *exchange, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_sketch theirs = *sketch;
    double *own = zi_pool_copy(&pool, sketch->numbers, sketch->length, sizeof *own);
    double *received = ZI_NEW_RAW(&pool, double, sketch->length);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    point_at(&theirs, received);
    zi_fill(sketch->numbers, 0, sketch->length);
    /* A sum to which the others add zeros is a broadcast. */
    for (int32_t rank = 0; rank < exchange->peers.count; rank++) {
        for (int64_t i = 0; i < sketch->length; i++)
            received[i] = rank == exchange->peers.rank ? own[i] : 0;
        ZI_TRY(zi_exchange_sum(exchange, 0, received, sketch->length, error));
        merge(sketch, &theirs);
    }
out:
    zi_pool_free(&pool);
    return status;
}

/* The 2 m rows mean +- sqrt(m / weight) R[k, ] of each side, in a row-major matrix. */
static void write_rows(const zi_spread sides[2], int64_t m, double *matrix)
{
    const double rounding = 1e-15;
    int64_t n = sides[0].width;
    for (int64_t j = 0; j < n; j++) {
        /* Means that differ by rounding alone would make a constant column vary. */
        double means[2] = {sides[*sides[0].weight == 0].mean[j], sides[1].mean[j]};
        if (fabs(means[1] - means[0]) <= rounding * fabs(means[0]))
            means[1] = means[0];
        for (int side = 0; side < 2; side++) {
            double weight = *sides[side].weight, reach = weight > 0 ? sqrt((double)m / weight) : 0;
            for (int64_t k = 0; k < m; k++) {
                double gap = k < n ? reach * sides[side].root[k * n + j] : 0;
                gap = fabs(gap) <= rounding * fabs(means[side]) ? 0 : gap;
                matrix[(2 * (side * m + k)) * n + j] = means[side] + gap;
                matrix[(2 * (side * m + k) + 1) * n + j] = means[side] - gap;
            }
        }
    }
}

zic_status zi_sketch_model(const zi_sketch *sketch, const zi_response_distribution *law,
                           zi_team *team, zi_blocked_rows *model, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zic_design *design = NULL;
    int64_t m = sketch->widest, rows = 4 * m;
    const double above = (double)law->threshold + 1;
    double *y = ZI_NEW_RAW(&pool, double, rows), *weights = ZI_NEW_RAW(&pool, double, rows);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t side = 0; side < 2; side++) {
        zi_fill(y + side * 2 * m, side ? above : 0, 2 * m);
        zi_fill(weights + side * 2 * m, *sketch->spreads[ZI_COUNT][side].weight / (double)(2 * m),
                2 * m);
    }
    ZI_TRY(zic_design_new(rows, y, 1, &design, error));
    ZI_TRY(zic_design_set_weights(design, ZIC_WEIGHTS_FRACTIONAL, weights, 1, error));
    ZI_TRY(zic_design_set_trials(design, &above, 0, error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        int64_t n = sketch->spreads[part][0].width;
        double *matrix = ZI_NEW_RAW(&pool, double, rows *n);
        ZI_TRY(ZI_POOL_STATUS(&pool, error));
        write_rows(sketch->spreads[part], m, matrix);
        ZI_TRY(zic_design_set_matrix(design, part, matrix, n, n, 1, NULL, error));
    }
    ZI_TRY(zi_blocked_rows_init(model, law, design, ZI_COLUMNS_STANDARDISED, team, error));
out:
    zic_design_free(design);
    zi_pool_free(&pool);
    return status;
}
