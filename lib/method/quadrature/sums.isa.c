/* The sums over nodes. Vectors run along a row's nodes, and rows lie end to end without padding: a
 * store past a row's end is overwritten by the next row, and a load there has no weight.
 * Few nodes would leave those vectors half empty, so in a large group they run along the rows. */
#include "method/quadrature/sums.h"
#include "simd/vec.h"

/* A node whose term is this far below the largest, in logs, has no share in a double. */
static const double negligible_gap = -100;

/* Vectors run along the rows of a group that has a batch to itself, one effect, and at least the
 * first number of rows, if the nodes are at most the second. */
enum {
    MANY_ROWS = 64,
    FEW_NODES = 15
};

/* Steps k over the nodes. */
#define FOR_NODES(rule) for (int k = 0; k < (rule)->count; k += VEC_LANES)

typedef struct {
    const zi_quadrature *self;
    const zi_quadrature_batch *batch;
    zi_quadrature_work *work;
    const zi_blocked_rows *model;
    const zi_z_column *columns;
} context;

/* Rows of one class, at `entry` in the work's arrays. */
typedef struct {
    int64_t first, end, entry;
    bool above;
} run;

/* The slopes of predictor c in t. */
VEC_INLINE void find_loadings(const context *in, int d, const zi_quadrature_group *group,
                              int64_t slot, int c, double *loadings)
{
    for (int j = 0; j < d; j++)
        loadings[j] = 0;
    for (int e = 0; e < d; e++)
        for (int j = 0; j <= e && in->columns[e].predictor == c; j++)
            loadings[j] += zi_z_column_value(&in->columns[e], slot) * group->root[e][j];
}

VEC_INLINE void spread(const zi_rule *rule, double x, double *target)
{
    FOR_NODES(rule) vec_store(target + k, vec_splat(x));
}

/* Lays out the rows at every node, and returns the largest count. */
VEC_INLINE double lay_out(const context *in, int d, run rows, const bool *informed)
{
    const zi_quadrature *self = in->self;
    const zi_rule rule = self->rule;
    zi_quadrature_work *work = in->work;
    double largest = 0;
    for (int64_t r = rows.first, entry = rows.entry; r < rows.end; r++, entry += rule.count) {
        const zi_quadrature_row *row = &self->rows[r];
        int64_t slot = row->slot;
        const zi_quadrature_group *group = &work->groups[row->group];
        double y = row->y;
        largest = y > largest ? y : largest;
        spread(&rule, y, work->y + entry);
        if (in->model->trials >= 0)
            spread(&rule,
                   zi_blocked_rows_column(in->model, slot / ZI_BLOCK,
                                          in->model->trials)[slot % ZI_BLOCK],
                   work->trials + entry);
        for (int c = 0; c < ZI_PREDICTORS; c++) {
            if (!informed[c])
                continue;
            double loadings[ZI_EFFECTS], centre = row->centre[c],
                                         *target = work->predictor[c] + entry;
            find_loadings(in, d, group, slot, c, loadings);
            FOR_NODES(&rule)
            {
                vec predictor = vec_splat(centre);
                for (int j = 0; j < d; j++)
                    predictor += loadings[j] * vec_load(rule.t[j] + k);
                vec_store(target + k, predictor);
            }
        }
    }
    return largest;
}

static void repeat_last(double *array, int64_t end)
{
    for (int lane = 0; lane < ZI_MAX_LANES; lane++)
        array[end + lane] = array[end - 1];
}

static const zi_count_table *table_of(const context *in)
{
    const zi_laplace *laplace = in->self->laplace;
    return laplace->latent->enters[ZI_DISPERSION] ? NULL : laplace->state->tabulated;
}

static void evaluate(const context *in, run rows, const bool *informed, double largest)
{
    zi_quadrature_work *work = in->work;
    int64_t end = rows.entry + (rows.end - rows.first) * in->self->rule.count;
    repeat_last(work->y, end);
    repeat_last(work->trials, end);
    for (int c = 0; c < ZI_PREDICTORS; c++)
        repeat_last(work->predictor[c], end);
    for (int64_t entry = rows.entry; entry < end; entry += ZI_BLOCK) {
        zi_rows block = {(int)zi_min(ZI_BLOCK, end - entry),
                         rows.above,
                         largest,
                         work->y + entry,
                         in->model->trials < 0 ? NULL : work->trials + entry,
                         .table = table_of(in)};
        for (int c = 0; c < ZI_PREDICTORS; c++)
            block.predictor[c] = informed[c] ? work->predictor[c] + entry : NULL;
        const zi_jet *jet = zi_kernel_evaluate(&in->model->kernel, &block, 1, &work->kernel);
        size_t bytes = (size_t)block.count * sizeof(double);
        memcpy(work->value + entry, jet->at[ZI_D0], bytes);
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (zi_jet_get(jet, ZI_D1(c)))
                memcpy(work->slope[c] + entry, jet->at[ZI_D1(c)], bytes);
    }
}

static void add_values(const context *in, run rows)
{
    const zi_quadrature *self = in->self;
    const zi_rule rule = self->rule;
    const double *value = in->work->value + rows.entry;
    for (int64_t r = rows.first; r < rows.end; r++, value += rule.count) {
        double weight = self->rows[r].weight,
               *sum = in->work->chance + self->rows[r].group * rule.stride;
        FOR_NODES(&rule) vec_store(sum + k, vec_load(sum + k) + weight * vec_load(value + k));
    }
}

VEC_INLINE void start_group(const zi_rule *rule, int d, const zi_quadrature_group *group,
                            double *sum)
{
    FOR_NODES(rule)
    {
        vec term = vec_load(rule->log_weight + k);
        for (int i = 0; i < d; i++) {
            vec slope = group->prior_slope[i] + 0.5 * group->prior[i][i] * vec_load(rule->t[i] + k);
            for (int j = 0; j < i; j++)
                slope += group->prior[i][j] * vec_load(rule->t[j] + k);
            term -= slope * vec_load(rule->t[i] + k);
        }
        vec_store(sum + k, term);
    }
}

/* Turns the terms' logarithms into shares, and returns the log of their sum. NaN, which is an
 * overflow at a far node or the padding, has no share. */
VEC_INLINE double finish_group(const zi_rule *rule, int d, zi_quadrature_group *group,
                               double *chance)
{
    vec tops = vec_splat(-INFINITY), total = {0}, mean[ZI_EFFECTS] = {0},
        square[ZI_EFFECTS][ZI_EFFECTS];
    FOR_NODES(rule) tops = vec_select(vec_load(chance + k) > tops, vec_load(chance + k), tops);
    double top = tops[0];
    for (int lane = 1; lane < VEC_LANES; lane++)
        top = tops[lane] > top ? tops[lane] : top;
    FOR_NODES(rule)
    {
        vec gap = vec_load(chance + k) - top;
        vec_exponential parts = vec_exp_parts(vec_at_least(gap, negligible_gap));
        vec term =
            vec_select(gap > negligible_gap, parts.scale + parts.scale * parts.excess, (vec){0});
        vec_store(chance + k, term);
        total += term;
    }
    double sum = vec_sum(total), inverse = 1 / sum;
    for (int i = 0; i < d; i++)
        for (int j = 0; j <= i; j++)
            square[i][j] = (vec){0};
    FOR_NODES(rule)
    {
        vec share = vec_load(chance + k) * inverse;
        vec_store(chance + k, share);
        for (int i = 0; i < d; i++) {
            vec moved = share * vec_load(rule->t[i] + k);
            mean[i] += moved;
            for (int j = 0; j <= i; j++)
                square[i][j] += moved * vec_load(rule->t[j] + k);
        }
    }
    for (int i = 0; i < d; i++) {
        group->mean[i] = vec_sum(mean[i]);
        for (int j = 0; j <= i; j++) {
            group->square[i][j] = group->square[j][i] = vec_sum(square[i][j]);
            group->score[i][j] = group->score[j][i] = 0;
        }
    }
    return top + log(sum);
}

VEC_INLINE void average_slopes(const context *in, int d, run rows, const bool *informed)
{
    const zi_quadrature *self = in->self;
    const zi_rule rule = self->rule;
    for (int64_t r = rows.first, entry = rows.entry; r < rows.end; r++, entry += rule.count) {
        int64_t slot = self->rows[r].slot, own = self->rows[r].group;
        zi_quadrature_group *group = &in->work->groups[own];

        const double *chance = in->work->chance + own * rule.stride;
        double weight = self->rows[r].weight, loadings[ZI_EFFECTS];
        for (int c = 0; c < ZI_PREDICTORS; c++) {
            if (!informed[c])
                continue;
            const double *slope = in->work->slope[c] + entry;
            vec sum = {0}, moved[ZI_EFFECTS] = {0};
            FOR_NODES(&rule)
            {
                vec share = vec_load(chance + k),
                    term = vec_select(share > 0, share * vec_load(slope + k), (vec){0});
                sum += term;
                for (int j = 0; j < d; j++)
                    moved[j] += term * vec_load(rule.t[j] + k);
            }
            self->rows[r].slope[c] = weight * vec_sum(sum);
            if (!self->laplace->latent->enters[c])
                continue;
            find_loadings(in, d, group, slot, c, loadings);
            for (int j = 0; j < d; j++) {
                double moment = weight * vec_sum(moved[j]);
                for (int i = j; i < d; i++)
                    group->score[i][j] += loadings[i] * moment;
            }
        }
    }
}

/* One sweep of the batch's rows: the first adds their values, and the second averages their slopes.
 * A batch that fits in one piece is evaluated only once. */
VEC_INLINE void sweep(const context *in, int d, bool second)
{
    const zi_quadrature *self = in->self;
    const int64_t *start = in->batch->rows;
    bool whole = start[ZI_ROW_CLASSES] - start[0] <= self->piece_rows;
    for (int row_class = 0; row_class < ZI_ROW_CLASSES; row_class++) {
        bool above = row_class != ZI_ROWS_BELOW, informed[ZI_PREDICTORS];
        for (int c = 0; c < ZI_PREDICTORS; c++)
            informed[c] = zi_kernel_informs(&in->model->kernel, above, c);
        for (int64_t first = start[row_class]; first < start[row_class + 1];
             first += self->piece_rows) {
            run rows = {first, zi_min(first + self->piece_rows, start[row_class + 1]),
                        whole ? (first - start[0]) * self->rule.count : 0, above};
            if (!second || !whole)
                evaluate(in, rows, informed, lay_out(in, d, rows, informed));
            if (second)
                average_slopes(in, d, rows, informed);
            else
                add_values(in, rows);
        }
    }
}

VEC_INLINE void integrate_width(const context *in, int d)
{
    const zi_rule rule = in->self->rule;
    zi_quadrature_work *work = in->work;
    int64_t groups = in->batch->end - in->batch->first;
    for (int64_t g = 0; g < groups; g++)
        start_group(&rule, d, &work->groups[g], work->chance + g * rule.stride);
    sweep(in, d, false);
    for (int64_t g = 0; g < groups; g++)
        in->self->log_sum[in->batch->first + g] =
            finish_group(&rule, d, &work->groups[g], work->chance + g * rule.stride);
    sweep(in, d, true);
}

/* Up to a block of one group's rows, padded with weights of 0. Its slopes at node k lie at `entry`
 * plus k times the padded count, in the work's arrays. */
typedef struct {
    zi_rows rows;
    int64_t first, entry;
    bool informed[ZI_PREDICTORS];
    double y[ZI_BLOCK], trials[ZI_BLOCK], weight[ZI_BLOCK], loading[ZI_BLOCK];
    double centre[ZI_PREDICTORS][ZI_BLOCK];
} strip;

static void gather_strip(const context *in, strip *own)
{
    const zi_quadrature_row *rows = in->self->rows + own->first;
    int count = own->rows.count, padded = zi_padded(count);
    double largest = 0, root = in->work->groups->root[0][0];
    for (int i = 0; i < padded; i++) {
        const zi_quadrature_row *row = &rows[i < count ? i : count - 1];
        own->y[i] = row->y;
        largest = row->y > largest ? row->y : largest;
        own->weight[i] = i < count ? row->weight : 0;
        own->loading[i] = root * zi_z_column_value(in->columns, row->slot);
        if (in->model->trials >= 0)
            own->trials[i] = zi_blocked_rows_column(in->model, row->slot / ZI_BLOCK,
                                                    in->model->trials)[row->slot % ZI_BLOCK];
    }
    own->rows.largest = largest;
}

/* Adds the strip's values to the nodes' sums if `adding`, and keeps its slopes. */
static void evaluate_strip(const context *in, strip *own, bool adding)
{
    const zi_rule *rule = &in->self->rule;
    zi_quadrature_work *work = in->work;
    int count = own->rows.count, padded = zi_padded(count), moved = in->columns->predictor;
    for (int c = 0; c < ZI_PREDICTORS; c++) {
        for (int i = 0; own->informed[c] && i < padded; i++)
            own->centre[c][i] = in->self->rows[own->first + zi_min(i, count - 1)].centre[c];
        own->rows.predictor[c] = !own->informed[c] ? NULL
                                 : c == moved      ? work->predictor[c]
                                                   : own->centre[c];
    }
    for (int64_t k = 0; k < rule->count; k++) {
        FOR_LANES(i, own->informed[moved] ? count : 0)
        vec_store(work->predictor[moved] + i,
                  vec_load(own->centre[moved] + i) + rule->t[0][k] * vec_load(own->loading + i));
        const zi_jet *jet = zi_kernel_evaluate(&in->model->kernel, &own->rows, 1, &work->kernel);
        if (adding)
            in->model->ops->project(padded, 1, jet->at[ZI_D0], own->weight, work->chance + k, 1);
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (zi_jet_get(jet, ZI_D1(c)))
                zi_copy(work->slope[c] + own->entry + k * padded, jet->at[ZI_D1(c)], padded);
    }
}

static void average_strip(const context *in, const strip *own)
{
    const zi_rule *rule = &in->self->rule;
    const double *chance = in->work->chance;
    int count = own->rows.count, padded = zi_padded(count);
    for (int c = 0; c < ZI_PREDICTORS; c++) {
        if (!own->informed[c])
            continue;
        VEC_BLOCK(mean) = {0};
        vec score = {0};
        FOR_LANES(i, count)
        {
            vec sum = {0}, moved = {0}, weight = vec_load(own->weight + i);
            for (int64_t k = 0; k < rule->count; k++)
                if (chance[k] > 0) {
                    vec term =
                        chance[k] * vec_load(in->work->slope[c] + own->entry + k * padded + i);
                    sum += term;
                    moved += rule->t[0][k] * term;
                }
            vec_store(mean + i, weight * sum);
            score += weight * moved * vec_load(own->loading + i);
        }
        for (int i = 0; i < count; i++)
            in->self->rows[own->first + i].slope[c] = mean[i];
        if (c == in->columns->predictor)
            in->work->groups->score[0][0] += vec_sum(score);
    }
}

/* As `sweep`, along the rows. */
static void sweep_strips(const context *in, bool second)
{
    const int64_t *start = in->batch->rows;
    bool whole = start[ZI_ROW_CLASSES] - start[0] <= in->self->piece_rows;
    strip own;
    own.entry = 0;
    for (int row_class = 0; row_class < ZI_ROW_CLASSES; row_class++)
        for (own.first = start[row_class]; own.first < start[row_class + 1];
             own.first += ZI_BLOCK) {
            own.rows = (zi_rows){.count = (int)zi_min(ZI_BLOCK, start[row_class + 1] - own.first),
                                 .above = row_class != ZI_ROWS_BELOW,
                                 .y = own.y,
                                 .trials = in->model->trials < 0 ? NULL : own.trials,
                                 .table = table_of(in)};
            for (int c = 0; c < ZI_PREDICTORS; c++)
                own.informed[c] = zi_kernel_informs(&in->model->kernel, own.rows.above, c);
            gather_strip(in, &own);
            if (!second || !whole)
                evaluate_strip(in, &own, !second);
            if (second)
                average_strip(in, &own);
            own.entry += whole ? (int64_t)zi_padded(own.rows.count) * in->self->rule.count : 0;
        }
}

static void integrate_along_rows(const context *in)
{
    const zi_rule *rule = &in->self->rule;
    zi_quadrature_work *work = in->work;
    start_group(rule, 1, work->groups, work->chance);
    sweep_strips(in, false);
    in->self->log_sum[in->batch->first] = finish_group(rule, 1, work->groups, work->chance);
    sweep_strips(in, true);
}

static void integrate(const zi_quadrature *self, const zi_quadrature_batch *batch,
                      zi_quadrature_work *work)
{
    const context in = {self, batch, work, self->laplace->latent->model, self->task.columns};
    bool large = batch->end - batch->first == 1 && self->rule.count <= FEW_NODES &&
                 batch->rows[ZI_ROW_CLASSES] - batch->rows[0] >= MANY_ROWS;
    /* A constant width keeps the sums in registers. */
    if (self->rule.width == 1 && large)
        integrate_along_rows(&in);
    else if (self->rule.width == 1)
        integrate_width(&in, 1);
    else if (self->rule.width == 2)
        integrate_width(&in, 2);
    else if (self->rule.width == 3)
        integrate_width(&in, 3);
    else
        integrate_width(&in, (int)zi_min(self->rule.width, ZI_EFFECTS));
}

const zi_quadrature_ops ZI_ISA(zi_quadrature_ops) = {integrate};
