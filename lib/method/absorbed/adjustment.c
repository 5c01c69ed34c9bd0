/* I needs an expectation over each row's response. In most families the score is linear in some
 * function of the response, apart from an inflated zero, and two responses then give it exactly. In
 * the others those two, a standard deviation to each side of the mean, give it nearly. */
#include "method/absorbed/adjustment.h"

#include "linalg/dense.h"

/* Added to j and I. A level with less information lies on a tail, where A is no guide. */
static const double least_information = 0.01;

/* A level of an inflated zero part often has no excess zeros, and so lies on such a tail. With this
 * value the slopes' bias was least in simulations with 6 to 25 rows to a level. */
static const double least_inflated_information = 0.15;

static bool adjusts(const zi_absorbed_rows *rows, int part)
{
    const zi_kernel *kernel = &rows->model->kernel;
    bool unbiased = kernel->law.zeros == ZIC_ZEROS_NONE && kernel->family->extra_predictors == 0 &&
                    !kernel->family->needs_trials;
    return rows->absorbs[part] && part <= ZI_ZERO &&
           !(part == ZI_COUNT && (unbiased || kernel->family->quasi));
}

bool zi_adjustment_applies(const zi_absorbed_rows *rows)
{
    return adjusts(rows, ZI_COUNT) || adjusts(rows, ZI_ZERO);
}

bool zi_adjustment_is_rough(const zi_absorbed_rows *rows)
{
    return rows->absorbs[ZI_ZERO] && rows->model->kernel.law.zeros == ZIC_ZEROS_INFLATED;
}

/* Sampling weights w raise a level's bias by the factor sum w^2 / sum w. Factors that overlap, as
 * nested ones do, share one adjustment. */
static void find_shares(const zi_adjustment *self, const zi_coded_factor *factor, bool sampled)
{
    const zi_absorbed_rows *rows = self->profile->rows;
    int part = factor->stated.part;
    for (int64_t slot = 0; sampled && slot < rows->model->block_count * ZI_BLOCK; slot++) {
        if (factor->codes[slot] >= rows->size)
            continue;
        double w =
            zi_blocked_rows_column(rows->model, slot / ZI_BLOCK, ZI_STORED_WEIGHT)[slot % ZI_BLOCK];
        self->j[factor->codes[slot]] += w * w;
        self->i[factor->codes[slot]] += w;
    }
    for (int32_t k = factor->stated.first; k < factor->stated.first + factor->stated.count; k++)
        if (rows->states[k] == ZI_LEVEL_FINITE)
            self->share[k] = (sampled ? self->j[k] / self->i[k] : 1) * (double)rows->rank[part] /
                             (double)rows->levels[part];
}

void zi_adjustment_init(zi_adjustment *self, zi_profile_likelihood *profile, bool sampled,
                        zi_pool *pool)
{
    const zi_absorbed_rows *rows = profile->rows;
    const zi_kernel *kernel = &rows->model->kernel;
    int64_t slots = rows->model->block_count * ZI_BLOCK, size = rows->size + ZI_SPARE_LEVELS;
    *self = (zi_adjustment){profile, .share = ZI_NEW(pool, double, size),
                            .j = ZI_NEW(pool, double, size), .i = ZI_NEW(pool, double, size),
                            .gradient = ZI_NEW(pool, double, size)};
    for (int part = ZI_COUNT; part <= ZI_ZERO; part++) {
        zi_adjusted_part *own = &self->parts[part];
        if (!adjusts(rows, part))
            continue;
        own->low = ZI_NEW_RAW(pool, double, slots);
        own->high = ZI_NEW_RAW(pool, double, slots);
        own->weight = ZI_NEW_RAW(pool, double, slots);
        if (part == ZI_COUNT && kernel->law.zeros == ZIC_ZEROS_INFLATED)
            own->zero_weight = ZI_NEW_RAW(pool, double, slots);
        for (int k = 0; k < ZI_PREDICTORS; k++)
            if (kernel->uses[k] &&
                (kernel->law.zeros != ZIC_ZEROS_HURDLE || (k == ZI_ZERO) == (part == ZI_ZERO))) {
                own->j_slopes[k] = ZI_NEW_RAW(pool, double, slots);
                own->i_slopes[k] = ZI_NEW_RAW(pool, double, slots);
            }
    }
    for (int64_t f = 0; f < rows->factor_count && !pool->failed; f++)
        if (adjusts(rows, rows->factors[f].stated.part))
            find_shares(self, &rows->factors[f], sampled);
}

static const double no_responses[ZI_STRIDE];

/* The block's rows with every predictor, which a hurdle's zeros otherwise lack. */
static zi_rows load_block(const zi_adjustment *self, int64_t b, const zi_count_table *table)
{
    const zi_profile_likelihood *profile = self->profile;
    zi_rows rows =
        zi_absorbed_block(profile->rows, b, profile->x, profile->effects, table, profile->work);
    for (int k = 0; k < ZI_PREDICTORS; k++)
        if (profile->rows->model->kernel.uses[k] && rows.predictor[k] == NULL)
            rows.predictor[k] = no_responses;
    return rows;
}

enum {
    LOW,
    HIGH,
    ZERO
};

/* The jet of the block with other responses. */
static const zi_jet *evaluate_at(const zi_adjustment *self, zi_rows rows, int part, int64_t b,
                                 int node)
{
    const zi_adjusted_part *own = &self->parts[part];
    const zi_kernel *kernel = &self->profile->rows->model->kernel;
    rows.y = node == ZERO ? no_responses : (node == LOW ? own->low : own->high) + b * ZI_BLOCK;
    if (node == ZERO || part == ZI_ZERO)
        rows.above = node == HIGH;
    else if (kernel->law.threshold == 0)
        rows.above = true;
    rows.largest = node == ZERO ? 0 : zi_largest(rows.count, rows.y);
    return zi_kernel_evaluate(kernel, &rows, 2, &self->profile->work->kernel);
}

/* Two responses that the row could have, on its own side of any hurdle. */
static void choose_responses(const zi_kernel *kernel, const zi_rows *rows, int i, double *low,
                             double *high)
{
    const zi_family *family = kernel->family;
    double predictor[ZI_PREDICTORS] = {0}, trials = rows->trials ? rows->trials[i] : INFINITY;
    for (int k = 0; k < ZI_PREDICTORS; k++)
        predictor[k] = rows->predictor[k] ? rows->predictor[k][i] : 0;
    zi_parameters parameters = zi_family_parameters(family, predictor, trials);
    zi_moments moments = family->scalar->moments(&parameters);
    double mean = isfinite(moments.mean) ? moments.mean : exp(predictor[ZI_COUNT]);
    /* The ratio of a lognormal's quantiles one standard deviation from its median. */
    double spread = sqrt(moments.variance) / mean;
    double ratio = 1 + (spread < 1 ? spread : 1);
    *low = mean / ratio;
    *high = mean * ratio;
    if (zi_family_is_continuous(family))
        return;
    double threshold = (double)kernel->law.threshold;
    bool below = threshold > 0 && !rows->above;
    double least = kernel->law.zeros == ZIC_ZEROS_NONE || below ? 0 : threshold + 1;
    double most = fmin(below ? threshold : trials, ZI_LARGEST_COUNT / 2);
    *low = fmax(fmin(floor(*low), most - 1), least);
    *high = fmin(fmax(ceil(*high), *low + 1), most);
}

typedef struct {
    double value[ZI_STRIDE], score[ZI_STRIDE], curvature[ZI_STRIDE];
} node_values;

static void read_node(const zi_jet *jet, int part, int count, node_values *node)
{
    zi_copy(node->value, jet->at[ZI_D0], count);
    zi_copy(node->score, jet->at[ZI_D1(part)], count);
    zi_copy(node->curvature, jet->at[ZI_D2(part, part)], count);
}

/* The two responses take the probabilities that give the score a mean of 0. Their weights then make
 * the row's share of I its expected information. */
static void weigh_responses(const zi_adjusted_part *own, const node_values *nodes, int64_t slot,
                            int i, double weight)
{
    double s_low = nodes[LOW].score[i], gap = nodes[HIGH].score[i] - s_low;
    double p_zero = own->zero_weight ? exp(nodes[ZERO].value[i]) : 0;
    double s_zero = own->zero_weight ? nodes[ZERO].score[i] : 0;
    double p_high = gap != 0 ? -(p_zero * s_zero + (1 - p_zero) * s_low) / gap : 0;
    double information =
        -(p_high * nodes[HIGH].curvature[i] + (1 - p_zero - p_high) * nodes[LOW].curvature[i] +
          (own->zero_weight ? p_zero * nodes[ZERO].curvature[i] : 0));
    double of_zero = p_zero * s_zero;
    double of_high = gap != 0 ? (information - of_zero * (s_zero - s_low)) / gap : 0;
    bool sound = information > 0 && isfinite(of_high + of_zero);
    own->weight[slot] = sound ? weight * of_high : 0;
    if (own->zero_weight)
        own->zero_weight[slot] = sound ? weight * of_zero : 0;
}

static void anchor_block(const zi_adjustment *self, int64_t b, const zi_rows *rows, int part)
{
    const zi_blocked_rows *model = self->profile->rows->model;
    const zi_adjusted_part *own = &self->parts[part];
    int padded = zi_padded(rows->count);
    int64_t slot = b * ZI_BLOCK;
    for (int i = 0; i < padded; i++) {
        own->low[slot + i] = 0;
        own->high[slot + i] = (double)model->kernel.law.threshold + 1;
        if (part == ZI_COUNT)
            choose_responses(&model->kernel, rows, i, &own->low[slot + i], &own->high[slot + i]);
    }
    node_values nodes[ZERO + 1];
    for (int node = LOW; node <= (own->zero_weight ? ZERO : HIGH); node++)
        read_node(evaluate_at(self, *rows, part, b, node), part, padded, &nodes[node]);
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    for (int i = 0; i < rows->count; i++)
        weigh_responses(own, nodes, slot + i, i, weight[i]);
}

/* Whether a block's rows have a share in a part's adjustment. */
static bool takes_part(const zi_adjustment *self, int64_t b, int part)
{
    const zi_blocked_rows *model = self->profile->rows->model;
    return self->parts[part].weight &&
           zi_kernel_informs(&model->kernel, model->blocks[b].row_class != ZI_ROWS_BELOW, part);
}

static const zi_count_table *tabulate(const zi_adjustment *self)
{
    zi_profile_likelihood *profile = self->profile;
    return zi_blocked_rows_tabulate(profile->rows->model, profile->x, 3, &profile->table,
                                    profile->work);
}

zic_status zi_adjustment_anchor(zi_adjustment *self, zic_error **error)
{
    const zi_count_table *table = tabulate(self);
    for (int64_t b = 0; b < self->profile->rows->model->block_count; b++) {
        ZI_CHECK(zi_team_poll(self->profile->team, error));
        zi_rows rows = load_block(self, b, table);
        for (int part = ZI_COUNT; part <= ZI_ZERO; part++)
            if (takes_part(self, b, part))
                anchor_block(self, b, &rows, part);
    }
    return ZIC_OK;
}

/* target = keep target + weight x, where x may be NULL for zeros. */
static void blend(int count, bool keep, const double *weight, const double *x, double *target)
{
    if (!keep)
        zi_fill(target, 0, count);
    for (int i = 0; x && i < count; i++)
        target[i] += weight[i] * x[i];
}

static void add_to_levels(const zi_absorbed_rows *rows, int64_t b, int part, const double *x,
                          double *sums)
{
    for (const zi_coded_factor *f = rows->factors; f < rows->factors + rows->factor_count; f++)
        if (f->stated.part == part)
            zi_add_by_code(rows->model->blocks[b].count, f->codes + b * ZI_BLOCK, x, sums);
}

/* Adds the block's shares of j and I to its levels, and keeps their derivatives. */
static void add_block(const zi_adjustment *self, int64_t b, const zi_rows *rows, int part)
{
    const zi_absorbed_rows *levels = self->profile->rows;
    const zi_blocked_rows *model = levels->model;
    const zi_adjusted_part *own = &self->parts[part];
    int count = rows->count;
    int64_t slot = b * ZI_BLOCK;
    double weight[ZI_STRIDE], share[ZI_STRIDE];
    model->ops->rescale(zi_padded(count), zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), 0, -1,
                        weight);
    const zi_jet *jet = zi_kernel_evaluate(&model->kernel, rows, 3, &self->profile->work->kernel);
    blend(count, false, weight, jet->at[ZI_D2(part, part)], share);
    add_to_levels(levels, b, part, share, self->j);
    for (int k = 0; k < ZI_PREDICTORS; k++)
        if (own->j_slopes[k])
            blend(count, false, weight, zi_jet_get(jet, zi_slot3(part, part, k)),
                  own->j_slopes[k] + slot);
    for (int i = 0; i < count; i++)
        weight[i] = -own->weight[slot + i] - (own->zero_weight ? own->zero_weight[slot + i] : 0);
    for (int node = LOW; node <= (own->zero_weight ? ZERO : HIGH); node++) {
        const double *w =
            node == LOW ? weight : (node == HIGH ? own->weight : own->zero_weight) + slot;
        jet = evaluate_at(self, *rows, part, b, node);
        blend(count, node > LOW, w, jet->at[ZI_D1(part)], share);
        for (int k = 0; k < ZI_PREDICTORS; k++)
            if (own->i_slopes[k])
                blend(count, node > LOW, w, zi_jet_get(jet, zi_slot2(part, k)),
                      own->i_slopes[k] + slot);
    }
    add_to_levels(levels, b, part, share, self->i);
}

/* Returns the sum of A over a factor's levels, and replaces j and I by its derivatives in them. */
static double sum_levels(const zi_adjustment *self, const zi_absorbed_factor *factor)
{
    double sum = 0, least = factor->part == ZI_ZERO && zi_adjustment_is_rough(self->profile->rows)
                                ? least_inflated_information
                                : least_information;
    for (int32_t level = factor->first; level < factor->first + factor->count; level++) {
        double share = self->share[level], *j = &self->j[level], *i = &self->i[level];
        double held_j = fmax(*j, 0) + least, held_i = fmax(*i, 0) + least;
        sum += share != 0 ? share * log(sqrt(held_j) / held_i) : 0;
        *j = *j > 0 ? share / (2 * held_j) : 0;
        *i = *i > 0 ? -share / held_i : 0;
    }
    return sum;
}

/* Adds the derivatives of the sum of A in the coefficients and in the effects. */
static void differentiate_block(const zi_adjustment *self, int64_t b, int part, double *gradient)
{
    const zi_absorbed_rows *rows = self->profile->rows;
    const zi_adjusted_part *own = &self->parts[part];
    int count = rows->model->blocks[b].count;
    int64_t slot = b * ZI_BLOCK;
    double of_j[ZI_STRIDE] = {0}, of_i[ZI_STRIDE] = {0}, slope[ZI_STRIDE] = {0};
    for (const zi_coded_factor *f = rows->factors; f < rows->factors + rows->factor_count; f++)
        for (int i = 0; f->stated.part == part && i < count; i++) {
            of_j[i] += self->j[f->codes[slot + i]];
            of_i[i] += self->i[f->codes[slot + i]];
        }
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        if (own->j_slopes[k] == NULL)
            continue;
        for (int i = 0; i < count; i++)
            slope[i] = of_j[i] * own->j_slopes[k][slot + i] + of_i[i] * own->i_slopes[k][slot + i];
        zi_block_add_gradient(rows->model, b, k, slope, gradient);
        add_to_levels(rows, b, k, slope, self->gradient);
    }
}

zic_status zi_adjustment_evaluate(zi_adjustment *self, double *value, double *gradient,
                                  zic_error **error)
{
    const zi_absorbed_rows *levels = self->profile->rows;
    const zi_level_sums *sums = &self->profile->sums;
    const zi_count_table *table = tabulate(self);
    zi_fill(self->j, 0, sums->stride);
    zi_fill(self->i, 0, sums->stride);
    zi_fill(self->gradient, 0, sums->stride);
    zi_fill(gradient, 0, sums->columns - 1);
    for (int64_t b = 0; b < levels->model->block_count; b++) {
        ZI_CHECK(zi_team_poll(self->profile->team, error));
        zi_rows rows = load_block(self, b, table);
        for (int part = ZI_COUNT; part <= ZI_ZERO; part++)
            if (takes_part(self, b, part))
                add_block(self, b, &rows, part);
    }
    *value = 0;
    for (int64_t f = 0; f < levels->factor_count; f++)
        *value += sum_levels(self, &levels->factors[f].stated);
    zi_fill(self->j + levels->size, 0, ZI_SPARE_LEVELS);
    zi_fill(self->i + levels->size, 0, ZI_SPARE_LEVELS);
    for (int64_t b = 0; b < levels->model->block_count; b++)
        for (int part = ZI_COUNT; part <= ZI_ZERO; part++)
            if (takes_part(self, b, part))
                differentiate_block(self, b, part, gradient);
    for (int32_t level = 0; level < levels->size; level++)
        for (int64_t j = 1; j < sums->columns; j++)
            gradient[j - 1] -=
                self->gradient[level] * *zi_level_entry(sums, sums->solution, level, j);
    return ZIC_OK;
}
