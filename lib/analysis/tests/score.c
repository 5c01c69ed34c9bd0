/* With u the score of the tested parameter and s that of the fitted ones,
 *
 *     z = sum u(y) / sqrt(E u^2 - E[u s]' E[s s']^-1 E[s u]).
 *
 * The expectations are sums over each row's distribution, taken on the kernel, so one routine
 * serves every family. The observed information would not do: the difference is small beside its
 * noise. */
#include "analysis/tests/score.h"

#include "density/distribution.h"
#include "linalg/bordered.h"
#include "linalg/dense.h"

/* A log probability is held above this, so that its inverse stays finite. */
static const double least_log_probability = -700;

/* A sum over a row's counts starts this many standard deviations below the mean, and ends where a
 * term times its count is negligible. Among large counts the terms are smooth, so one stands for a
 * run of them, of up to this share of the count and of the standard deviation. */
static const double lowest_deviation = 10, negligible_term = 1e-14;
static const double run_of_count = 1.0 / 64, run_of_sd = 0.5;

/* With theta this many times the largest mean, the negative binomial is the Poisson to 8 digits.
 * The mean is capped where counts stop being exact in a double. */
static const double poisson_theta = 1e8, most_log_mean = 35;

/* An information or a variance below these, absolute or as a share of the largest, is rounding. */
static const double flat_information = 1e-7, flat_share = 1e-14;
static const double least_variance = 1e-9, least_variance_share = 1e-7;

/* The tested parameter takes its place after the predictors. */
enum {
    TESTED = ZI_PREDICTORS,
    SCORES
};

typedef struct {
    double products[SCORES][SCORES][ZI_STRIDE]; /* E of a's score times b's, for a <= b */
    double cubes[ZI_STRIDE];                    /* E u^3 */
    double y[ZI_STRIDE], width[ZI_STRIDE], u[ZI_STRIDE], log_theta[ZI_STRIDE];
    double mean[ZI_STRIDE], sd[ZI_STRIDE], last_step[ZI_STRIDE];
} block_sums;

typedef struct {
    const zi_blocked_rows *model;
    int kind;
    bool standardise;
    zi_kernel kernel;
    double theta;
    zi_block_work *work;
    block_sums *sums;
    double score, variance, third, *cross;
    zi_information information;
} scorer;

/* Evaluates the rows, and leaves the tested score in sums->u. At a theta far beyond the mean the
 * negative binomial is the Poisson, and d / d(1 / theta) = -theta d / d log theta. */
static const zi_jet *evaluate(scorer *self, const zi_rows *rows)
{
    const zi_jet *jet = zi_kernel_evaluate(&self->kernel, rows, 1, &self->work->kernel);
    const double *slope = zi_jet_get(jet, ZI_D1(ZI_DISPERSION));
    for (int i = 0; i < rows->count; i++)
        if (self->kind == ZI_SCORE_INFLATION)
            self->sums->u[i] =
                rows->y[i] == 0 ? expm1(fmin(-jet->at[ZI_D0][i], -least_log_probability)) : -1;
        else
            self->sums->u[i] = slope ? -self->theta * slope[i] : 0;
    return jet;
}

/* Adds each row's count sums->y to the expectations, standing for sums->width counts. */
static void add_counts(scorer *self, zi_rows *rows)
{
    block_sums *sums = self->sums;
    rows->y = sums->y;
    rows->above = sums->y[0] > (double)self->kernel.law.threshold;
    rows->largest = zi_largest(rows->count, sums->y);
    for (int i = rows->count; i < zi_padded(rows->count); i++)
        sums->y[i] = sums->y[rows->count - 1];
    const zi_jet *jet = evaluate(self, rows);
    double *mass = self->work->row;
    for (int i = 0; i < rows->count; i++)
        mass[i] = sums->width[i] * exp(self->kind == ZI_SCORE_INFLATION && !rows->above
                                           ? fmax(jet->at[ZI_D0][i], least_log_probability)
                                           : jet->at[ZI_D0][i]);
    for (int i = 0; i < rows->count; i++)
        sums->cubes[i] += mass[i] > 0 ? mass[i] * sums->u[i] * sums->u[i] * sums->u[i] : 0;
    const double *scores[SCORES] = {[TESTED] = sums->u};
    for (int a = 0; a < ZI_PREDICTORS; a++)
        scores[a] = self->model->kernel.uses[a] ? zi_jet_get(jet, ZI_D1(a)) : NULL;
    for (int a = 0; a < SCORES; a++)
        for (int b = a; scores[a] && b < SCORES; b++)
            for (int i = 0; scores[b] && i < rows->count; i++)
                sums->products[a][b][i] += mass[i] > 0 ? mass[i] * scores[a][i] * scores[b][i] : 0;
}

static void find_spreads(scorer *self, const zi_rows *rows)
{
    const zi_kernel *kernel = &self->model->kernel;
    for (int i = 0; i < rows->count; i++) {
        double predictor[ZI_PREDICTORS];
        for (int k = 0; k < ZI_PREDICTORS; k++)
            predictor[k] = kernel->uses[k] ? rows->predictor[k][i] : 0;
        zi_distribution row =
            zi_distribution_at(kernel, predictor, rows->trials ? rows->trials[i] : 0);
        row.zeros = ZIC_ZEROS_NONE;
        row.pi = (zi_tails){0, 1};
        zi_moments moments = zi_distribution_moments(&row);
        self->sums->mean[i] = moments.mean;
        self->sums->sd[i] = sqrt(moments.variance);
    }
}

/* Sums over every count up to 128. Beyond, the terms are smooth, and the trapezoid rule takes steps
 * of a 64th of the count, or of half a standard deviation if that is less. */
static void add_expectations(scorer *self, zi_rows rows)
{
    block_sums *sums = self->sums;
    double threshold = (double)self->kernel.law.threshold;
    zi_fill(sums->width, 1, rows.count);
    for (int64_t y = self->kernel.law.zeros == ZIC_ZEROS_TRUNCATED; y <= (int64_t)threshold; y++) {
        zi_fill(sums->y, (double)y, rows.count);
        add_counts(self, &rows);
    }
    find_spreads(self, &rows);
    for (int i = 0; i < rows.count; i++) {
        sums->y[i] = fmax(threshold + 1, floor(sums->mean[i] - lowest_deviation * sums->sd[i]));
        sums->last_step[i] = 1;
    }
    for (bool more = true; more;) {
        for (int i = 0; i < rows.count; i++) {
            double step = fmax(floor(fmin(run_of_count * sums->y[i], run_of_sd * sums->sd[i])), 1);
            sums->width[i] = sums->last_step[i] > 0 ? (sums->last_step[i] + step) / 2 : 0;
            sums->last_step[i] = sums->last_step[i] > 0 ? step : 0;
        }
        add_counts(self, &rows);
        more = false;
        for (int i = 0; i < rows.count; i++) {
            double y = sums->y[i], end = rows.trials ? rows.trials[i] : 0x1p52;
            bool spent = y > sums->mean[i] && !(self->work->row[i] * y > negligible_term);
            sums->last_step[i] = spent || y + sums->last_step[i] > end ? 0 : sums->last_step[i];
            sums->y[i] += sums->last_step[i];
            more |= sums->last_step[i] > 0;
        }
    }
}

static void add_block(scorer *self, int64_t b, const double *x)
{
    const zi_blocked_rows *model = self->model;
    zi_block_work *work = self->work;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    zi_rows rows = zi_block_rows(model, b, x, NULL, work);
    int padded = zi_padded(rows.count);
    /* A row's expectations need the predictors that its own count says nothing of, too. */
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        if (!model->kernel.uses[k] || rows.predictor[k])
            continue;
        zi_fill(work->predictor[k], 0, padded);
        if (model->parts[k].offset >= 0)
            zi_copy(work->predictor[k], zi_blocked_rows_column(model, b, model->parts[k].offset),
                    padded);
        zi_block_add_product(model, b, k, x, work->predictor[k]);
        rows.predictor[k] = work->predictor[k];
    }
    if (self->kind == ZI_SCORE_OVERDISPERSION) {
        self->theta =
            poisson_theta *
            (1 + exp(fmin(zi_largest(rows.count, rows.predictor[ZI_COUNT]), most_log_mean)));
        zi_fill(self->sums->log_theta, log(self->theta), padded);
        rows.predictor[ZI_DISPERSION] = self->sums->log_theta;
    }
    evaluate(self, &rows);
    self->score += zi_dot(rows.count, weight, self->sums->u);
    if (!self->standardise)
        return;
    memset(self->sums->products, 0, sizeof self->sums->products);
    zi_fill(self->sums->cubes, 0, rows.count);
    add_expectations(self, rows);
    self->third += zi_dot(rows.count, weight, self->sums->cubes);
    self->variance += zi_dot(rows.count, weight, self->sums->products[TESTED][TESTED]);
    for (int a = 0; a < ZI_PREDICTORS; a++)
        for (int other = a; model->kernel.uses[a] && other < SCORES; other++) {
            model->ops->weigh(padded, 1, self->sums->products[a][other], weight, work->row);
            if (other == TESTED)
                zi_block_add_gradient(model, b, a, work->row, self->cross);
            else if (model->kernel.uses[other])
                zi_block_add_cross(model, b, a, other, work->row, work, &self->information);
        }
}

/* c' I^-1 c, over the directions in which the information is not lost at a limit. */
static zic_status explained(scorer *self, zi_pool *pool, double *share, zic_error **error)
{
    int64_t n = self->model->basis.size;
    zi_bordered factor;
    zi_bordered_init(&factor, pool, n, self->model->pattern);
    double *column = ZI_NEW(pool, double, n), tolerance = flat_information;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_blocked_rows_finish_matrix(self->model, &self->information);
    zi_hold_coordinates(n, self->model->basis.aliased, NULL, self->cross);
    zi_information_hold(&self->information, self->model->basis.aliased);
    *share = n > 0 ? NAN : 0;
    if (n == 0)
        return ZIC_OK;
    if (!zi_bordered_load(&factor, &self->information, NULL))
        return ZIC_OK;
    for (int64_t k = 0; k < n; k++)
        tolerance = fmax(tolerance, flat_share * *zi_information_entry(&self->information, k, k));
    zi_bordered_factorise_pivoted(&factor, tolerance);
    *share = 0;
    for (int64_t k = 0; k < n; k++) {
        if (!(factor.pivots[k] > tolerance))
            continue;
        zi_bordered_inverse_column(&factor, k, column);
        double along = zi_dot(n, column, self->cross);
        *share += along * along;
    }
    return ZIC_OK;
}

zic_status zi_score_statistic(const zi_rebuilt *rebuilt, int kind, bool standardise,
                              zi_score *score, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_blocked_rows *model = &rebuilt->model;
    int64_t n = model->basis.size;
    scorer self = {.model = model,
                   .kind = kind,
                   .standardise = standardise,
                   .work = zi_block_work_new(&pool, model, 1),
                   .sums = ZI_NEW(&pool, block_sums, 1),
                   .cross = ZI_NEW(&pool, double, n),
                   .information = zi_information_new(&pool, n, model->pattern)};
    zi_response_distribution law = model->kernel.law;
    law.family = kind == ZI_SCORE_OVERDISPERSION
                     ? zi_family_find(law.family, ZI_ISA_BASELINE)->overdispersed
                     : law.family;
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    zi_information_clear(&self.information);
    ZI_TRY(zi_kernel_init(&self.kernel, &law, model->kernel.isa, error));
    for (int64_t b = 0; b < model->block_count; b++) {
        ZI_TRY(zi_team_poll(rebuilt->pass.team, error));
        add_block(&self, b, rebuilt->x);
    }
    score->sum = self.score;
    if (!standardise)
        goto out;
    double share;
    ZI_TRY(explained(&self, &pool, &share, error));
    double variance = self.variance - share;
    score->skewness = self.third / pow(variance, 1.5);
    score->z = variance > least_variance_share * self.variance + least_variance
                   ? self.score / sqrt(variance)
                   : NAN;
out:
    zi_pool_free(&pool);
    return status;
}
