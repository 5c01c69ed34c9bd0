#include "method/absorbed/profile.h"

#include "linalg/dense.h"

/* The effects are at their maximum once a step promises less than the first. That step is still
 * taken, so the error is far smaller. The second is the rounding of a log-likelihood. */
static const double settled_gain = 1e-6, value_rounding = 1e-13;

/* The solves are exact to the second order in this, and far from the maximum in the next. */
static const double fine_accuracy = 1e-6, rough_accuracy = 1e-3;

/* A level with less information and score than this has reached a limit, and is left there. The
 * others' information is raised by the second share, which keeps H from being exactly singular. */
static const double vanished = 1e-11, ridge = 1e-13;

/* A point this near the last is reached by du / db alone. */
static const double negligible_move = 1e-12;

enum {
    MOST_STEPS = 200,
    MOST_JOINT_STEPS = 30,
    MOST_SHORTENINGS = 12
};
static const double shortening = 0.3;

void zi_profile_likelihood_init(zi_profile_likelihood *self, const zi_absorbed_rows *rows,
                                zi_team *team, zi_pool *pool)
{
    int64_t n = rows->model->basis.size, size = rows->size;
    *self = (zi_profile_likelihood){rows, team, .scale = 1};
    self->sums = zi_level_sums_new(pool, rows);
    int64_t order = self->sums.panel_count * ZI_PANEL;
    self->at = (zi_derivatives){0, ZI_NEW(pool, double, n), zi_information_new(pool, n, NULL)};
    self->work = zi_block_work_new(pool, rows->model, 1);
    self->table = zi_blocked_rows_new_table(pool, rows->model);
    self->product = ZI_NEW(pool, double, (order * order));
    self->factor = ZI_NEW(pool, double, (n * n));
    self->weights = ZI_NEW(pool, zi_lanes, self->sums.panel_count);
    double **by_level[] = {&self->effects, &self->step, &self->base, &self->kept};
    double **by_coefficient[] = {&self->x, &self->x_step, &self->x_base, &self->x_kept};
    for (int k = 0; k < ZI_LENGTH(by_level); k++) {
        *by_level[k] = ZI_NEW(pool, double, size + ZI_SPARE_LEVELS);
        *by_coefficient[k] = ZI_NEW(pool, double, n);
    }
    for (int part = ZI_COUNT; !pool->failed && part <= ZI_ZERO; part++)
        for (int32_t side = -1; side <= 1; side += 2)
            self->effects[zi_limit_code(rows, part, side)] =
                zi_limiting_predictor(&rows->model->kernel.law, part, side);
}

static void add_to_levels(const zi_profile_likelihood *self, int64_t b, int part, const zi_jet *jet)
{
    const zi_blocked_rows *model = self->rows->model;
    int padded = zi_padded(model->blocks[b].count);
    zi_block_work *work = self->work;
    const double *score = zi_jet_get(jet, ZI_D1(part));
    if (score == NULL)
        return;
    model->ops->weigh(padded, 1, score, zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT),
                      work->row);
    zi_level_terms terms = {work->row};
    /* The predictors have served, so their arrays are free. */
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        const double *curvature = zi_jet_get(jet, zi_slot2(part, k));
        if (curvature)
            model->ops->weigh(padded, 1, curvature, work->negated, work->predictor[k]);
        terms.information[k] = curvature ? work->predictor[k] : NULL;
    }
    zi_level_sums_add(&self->sums, b, part, &terms);
}

/* The log-likelihood and all its sums, at the present coefficients and effects. */
static zic_status sweep(zi_profile_likelihood *self, zic_error **error)
{
    const zi_blocked_rows *model = self->rows->model;
    const zi_count_table *table =
        zi_blocked_rows_tabulate(model, self->x, 2, &self->table, self->work);
    self->sweeps++;
    self->at.value = 0;
    zi_fill(self->at.gradient, 0, model->basis.size);
    zi_information_clear(&self->at.information);
    zi_level_sums_clear(&self->sums);
    for (int64_t b = 0; b < model->block_count; b++) {
        if (b % ZI_TASK_BLOCKS == 0)
            ZI_CHECK(zi_team_poll(self->team, error));
        zi_rows rows = zi_absorbed_block(self->rows, b, self->x, self->effects, table, self->work);
        const zi_jet *jet = zi_kernel_evaluate(&model->kernel, &rows, 2, &self->work->kernel);
        zi_block_add_jet(model, b, jet, 2, zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT),
                         self->work, &self->at);
        for (int part = 0; part < ZI_DESIGN_PARTS; part++)
            if (self->rows->absorbs[part])
                add_to_levels(self, b, part, jet);
    }
    zi_blocked_rows_finish_matrix(model, &self->at.information);
    if (!isfinite(self->at.value + zi_largest(self->rows->size, self->rows->information.diagonal)))
        self->at.value = -INFINITY;
    return ZIC_OK;
}

/* Makes H's diagonal positive. Returns whether the likelihood curves upwards in some level. */
static bool condition_levels(const zi_profile_likelihood *self)
{
    double *diagonal = self->rows->information.diagonal, least = vanished * self->scale;
    bool convex = false;
    for (int32_t level = 0; level < self->rows->size; level++) {
        double *score = self->sums.sums[level].lane, size = fabs(diagonal[level]);
        bool rests = size < least && fabs(*score) < least && diagonal[level] > -least / 100;
        convex |= !rests && diagonal[level] < 0;
        *score = rests ? 0 : *score;
        diagonal[level] = rests ? least : (1 + ridge) * size;
    }
    return convex;
}

/* Eliminates the effects from the coefficients' gradient and information. Leaves what the effects'
 * own Newton step promises in `gain`. */
static zic_status eliminate(zi_profile_likelihood *self, double accuracy, double *gain,
                            zic_error **error)
{
    const zi_level_sums *sums = &self->sums;
    int64_t n = sums->columns - 1, order = sums->panel_count * ZI_PANEL;
    const zi_schur_matrix *h = sums->solver.matrix;
    for (int32_t level = h->leading; level < h->size; level++)
        sums->solution[level].lane[0] = 0;
    zi_schur_accuracy wanted = {accuracy, accuracy * accuracy * self->scale};
    ZI_CHECK(zi_level_sums_solve(sums, wanted, self->team, error));
    zi_level_sums_reduce(sums, self->product);
    *gain = self->product[0] / 2;
    zi_axpy(n, -1, self->product + 1, self->at.gradient);
    for (int64_t j = 0; j < n; j++)
        zi_axpy(n, -1, self->product + (1 + j) * order + 1, self->at.information.values + j * n);
    return ZIC_OK;
}

/* Newton's step in the coefficients, and what it promises; none unless the profile is concave. */
static double step_coefficients(const zi_profile_likelihood *self)
{
    const zi_standardisation *basis = &self->rows->model->basis;
    int64_t n = basis->size;
    zi_copy(self->factor, self->at.information.values, n * n);
    zi_copy(self->x_step, self->at.gradient, n);
    zi_hold_coordinates(n, basis->aliased, self->factor, self->x_step);
    if (n == 0 || !zi_cholesky(n, self->factor)) {
        zi_fill(self->x_step, 0, n);
        return 0;
    }
    zi_cholesky_solve(n, self->factor, self->x_step);
    return zi_dot(n, self->x_step, self->at.gradient) / 2;
}

/* Coordinates are of order 1, and the likelihood is near exponential in them, so a longer step than
 * that is cut to its logarithm. */
static double damped(double step)
{
    return fabs(step) <= 1 ? step : copysign(1 + log(fabs(step)), step);
}

/* The effects' step: `own` times their Newton step, and their response to x_step. */
static void step_effects(const zi_profile_likelihood *self, double own)
{
    self->weights->lane[0] = own;
    for (int64_t j = 1; j < self->sums.columns; j++)
        self->weights[j / ZI_PANEL].lane[j % ZI_PANEL] = -self->x_step[j - 1];
    zi_fill(self->step, 0, self->rows->size);
    zi_level_sums_combine(&self->sums, self->weights, self->step);
}

/* Moves from the base by a share of the steps. */
static void place(const zi_profile_likelihood *self, double share)
{
    for (int64_t j = 0; j < self->sums.columns - 1; j++)
        self->x[j] = self->x_base[j] + share * self->x_step[j];
    for (int32_t level = 0; level < self->rows->size; level++)
        self->effects[level] = self->base[level] + damped(share * self->step[level]);
}

static void set_base(const zi_profile_likelihood *self)
{
    zi_copy(self->x_base, self->x, self->sums.columns - 1);
    zi_copy(self->base, self->effects, self->rows->size);
}

/* Shortens the steps until the likelihood rises. If it never does, nothing moves. */
static zic_status search_line(zi_profile_likelihood *self, bool *rose, zic_error **error)
{
    double least = self->at.value - value_rounding * (fabs(self->at.value) + self->scale);
    double longest = zi_largest(self->sums.columns - 1, self->x_step);
    double share = longest > 1 ? damped(longest) / longest : 1;
    for (int k = 0; k <= MOST_SHORTENINGS; k++, share *= shortening) {
        *rose = k < MOST_SHORTENINGS;
        place(self, *rose ? share : 0);
        ZI_CHECK(sweep(self, error));
        if (self->at.value >= least)
            break;
    }
    return ZIC_OK;
}

/* Newton's method from a point that has been swept, with the coefficients if `joint`. */
static zic_status climb(zi_profile_likelihood *self, bool joint, zic_error **error)
{
    bool rose = true;
    double gain = joint ? INFINITY : 0;
    for (int k = 0;; k++) {
        double enough = settled_gain * self->scale + 10 * value_rounding * fabs(self->at.value);
        bool convex = condition_levels(self), rough = gain * gain > enough * fabs(self->at.value);
        double own_gain;
        ZI_CHECK(eliminate(self, rough ? rough_accuracy : fine_accuracy, &own_gain, error));
        zi_fill(self->x_step, 0, self->sums.columns - 1);
        double joint_gain = joint ? step_coefficients(self) : 0;
        gain = own_gain + joint_gain;
        set_base(self);
        self->settled = own_gain < enough && !convex && !rough;
        bool spent = !rose || !isfinite(gain) || k == (joint ? MOST_JOINT_STEPS : MOST_STEPS);
        if (spent || (self->settled && joint_gain < enough)) {
            self->settled |= own_gain < enough && !rough;
            zi_fill(self->x_step, 0, self->sums.columns - 1);
            step_effects(self, 1);
            place(self, self->settled);
            self->at.value += self->settled ? own_gain : 0;
            return ZIC_OK;
        }
        step_effects(self, 1);
        self->joint_steps += joint;
        ZI_CHECK(search_line(self, &rose, error));
    }
}

/* One round of proportional fitting, which is exact for a Poisson model of one factor alone. */
static void match_totals(const zi_profile_likelihood *self, const zi_coded_factor *factor)
{
    const zi_blocked_rows *model = self->rows->model;
    double *observed = self->step, *expected = self->base;
    zi_fill(observed, 0, self->rows->size + ZI_SPARE_LEVELS);
    zi_fill(expected, 0, self->rows->size + ZI_SPARE_LEVELS);
    bool positive_only = model->kernel.uses[ZI_ZERO];
    for (int64_t b = positive_only ? model->class_start[ZI_ROWS_SMALL] : 0; b < model->block_count;
         b++) {
        zi_rows rows = zi_absorbed_block(self->rows, b, self->x, self->effects, NULL, self->work);
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        const int32_t *codes = factor->codes + b * ZI_BLOCK;
        double *mu = self->work->row;
        model->ops->exponentiate(zi_padded(rows.count), rows.predictor[ZI_COUNT], mu);
        for (int i = 0; i < rows.count; i++) {
            observed[codes[i]] += weight[i] * rows.y[i];
            expected[codes[i]] += weight[i] * mu[i];
        }
    }
    for (int32_t k = factor->stated.first; k < factor->stated.first + factor->stated.count; k++)
        if (observed[k] > 0 && expected[k] > 0)
            self->effects[k] += log(observed[k] / expected[k]);
}

static void start_cold(zi_profile_likelihood *self)
{
    const zi_absorbed_rows *rows = self->rows;
    zi_problem problem = zi_profile_likelihood_problem(self);
    zi_problem_start(&problem, self->x);
    /* The same start for a model of intercepts alone gives each part's level. */
    double ones[ZI_PREDICTORS], levels[ZI_PREDICTORS];
    zi_standardisation intercepts = {ZI_PREDICTORS, .constant = ones};
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        intercepts.parts[k] = (zi_standardised_part){k, 1};
        ones[k] = 1;
    }
    problem.basis = &intercepts;
    zi_problem_start(&problem, levels);
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        const zi_standardised_part *own = &rows->model->basis.parts[part];
        if (!rows->absorbs[part])
            continue;
        const zi_absorbed_factor *leading = &zi_leading_factor(rows, part)->stated;
        zi_fill(self->effects + leading->first, levels[part], leading->count);
        zi_fill(self->x + own->first, 0, own->width);
    }
    for (int64_t f = rows->factor_count; !rows->model->kernel.family->needs_trials && f-- > 0;)
        if (rows->factors[f].stated.part == ZI_COUNT)
            match_totals(self, &rows->factors[f]);
}

zic_status zi_profile_likelihood_approach(zi_profile_likelihood *self, zic_error **error)
{
    const zi_absorbed_rows *rows = self->rows;
    start_cold(self);
    ZI_CHECK(sweep(self, error));
    if (self->at.value == -INFINITY)
        return ZIC_OK;
    double information = 0;
    for (int32_t level = 0; level < rows->size; level++)
        information += fabs(rows->information.diagonal[level]);
    self->scale = information > 0 ? fmin(information / (double)rows->model->rows, 1) : 1;
    ZI_CHECK(climb(self, true, error));
    self->has_point = self->settled;
    return ZIC_OK;
}

zic_status zi_profile_likelihood_move(zi_profile_likelihood *self, const double *x, double *value,
                                      zic_error **error)
{
    int64_t n = self->sums.columns - 1;
    zi_copy(self->x_kept, self->x, n);
    zi_copy(self->kept, self->effects, self->rows->size);
    for (int64_t j = 0; j < n; j++)
        self->x_step[j] = x[j] - self->x[j];
    *value = self->at.value;
    if (self->has_point && zi_largest(n, self->x_step) < negligible_move)
        return ZIC_OK;
    set_base(self);
    step_effects(self, 0);
    place(self, 1);
    ZI_CHECK(sweep(self, error));
    self->has_point = self->at.value > -INFINITY;
    if (self->has_point)
        ZI_CHECK(climb(self, false, error));
    self->has_point = isfinite(self->at.value + zi_largest(n, self->at.gradient));
    *value = self->has_point ? self->at.value : -INFINITY;
    if (self->has_point)
        return ZIC_OK;
    zi_copy(self->x, self->x_kept, n);
    zi_copy(self->effects, self->kept, self->rows->size);
    memset(self->sums.solution, 0,
           (size_t)(self->sums.panel_count * self->sums.stride) * sizeof(zi_lanes));
    return ZIC_OK;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_profile_likelihood *self = context;
    ZI_CHECK(zi_profile_likelihood_move(self, x, &result->value, error));
    if (want >= ZI_WANT_GRADIENT)
        zi_copy(result->gradient, self->at.gradient, self->sums.columns - 1);
    if (want >= ZI_WANT_INFORMATION)
        zi_information_copy(&result->information, &self->at.information);
    return ZIC_OK;
}

zi_problem zi_profile_likelihood_problem(zi_profile_likelihood *self)
{
    const zi_blocked_rows *model = self->rows->model;
    zi_objective objective = {model->basis.size, model->basis.aliased,           1, self,
                              evaluate,          .value_error = 2 * settled_gain};
    return (zi_problem){&model->kernel, &model->basis, &model->totals, objective, model->rows};
}
