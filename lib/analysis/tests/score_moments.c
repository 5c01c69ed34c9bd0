/* The expectations are sums over each row's distribution, taken on the kernel, so one routine
 * serves every family. */
#include "analysis/tests/score_moments.h"

#include "analysis/tests/score.h"
#include "density/distribution.h"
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

/* Above the threshold the sums depend on the zero predictor only through 1 - pi. So where rows
 * differ in nothing else but the count predictor, the sums are interpolated in that, from tables
 * that are filled as they are needed. At this spacing the error for a mean's cube is 5e-11. */
enum {
    NODES_PER_UNIT = 64,
    STENCIL = 6,
    CELLS = ZI_BLOCK - STENCIL + 1, /* of one table */
    TABLES = 16,                    /* they reach about 30 either side of 0 */
    MOST_SUMS = ZI_SCORES * (ZI_SCORES + 1) / 2 + 1,
    LEAST_TABLED_ROWS = 8 * ZI_BLOCK
};

/* Where one of the sums goes, and how many of its two scores are the zero part's. */
typedef struct {
    double *target;
    int zero_scores;
} tabled_sum;

struct zi_row_scorer {
    zi_kernel_work work;
    const zi_kernel *null;
    zi_kernel kernel; /* of the family that has the tested parameter */
    int kind;
    double theta;
    zi_score_moments moments;
    double y[ZI_STRIDE], width[ZI_STRIDE], u[ZI_STRIDE], log_theta[ZI_STRIDE], mass[ZI_STRIDE];
    double mean[ZI_STRIDE], sd[ZI_STRIDE], last_step[ZI_STRIDE];

    int sum_count;
    tabled_sum sums[MOST_SUMS];
    double (*tables)[MOST_SUMS][ZI_BLOCK]; /* NULL for few rows */
    bool filled[TABLES], any_filled;
    /* What the tables hold for: the other predictors, of which the zero part's is 0, and the
     * trials. */
    double held[ZI_PREDICTORS][ZI_STRIDE], trials[ZI_STRIDE];
};

zic_status zi_row_scorer_new(zi_pool *pool, const zi_kernel *null, int kind, int64_t rows,
                             zi_row_scorer **scorer, zic_error **error)
{
    zi_row_scorer *self = *scorer = ZI_NEW(pool, zi_row_scorer, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->null = null;
    self->kind = kind;
    self->sums[self->sum_count++] = (tabled_sum){self->moments.cubes};
    for (int a = 0; a < ZI_SCORES; a++)
        for (int b = a; b < ZI_SCORES; b++)
            if ((a == ZI_TESTED || null->uses[a]) && (b == ZI_TESTED || null->uses[b]))
                self->sums[self->sum_count++] =
                    (tabled_sum){self->moments.products[a][b], (a == ZI_ZERO) + (b == ZI_ZERO)};
    if (rows >= LEAST_TABLED_ROWS)
        self->tables = zi_pool_alloc_raw(pool, TABLES, sizeof *self->tables);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_response_distribution law = null->law;
    law.family = kind == ZI_SCORE_OVERDISPERSION ? null->family->overdispersed : law.family;
    return zi_kernel_init(&self->kernel, &law, null->isa, error);
}

static void set_theta(zi_row_scorer *self, zi_rows *rows)
{
    if (self->kind != ZI_SCORE_OVERDISPERSION)
        return;
    /* The largest mean, which a separated row's very negative predictor must not pass for. */
    double largest = -INFINITY;
    for (int i = 0; i < rows->count; i++)
        largest = fmax(largest, rows->predictor[ZI_COUNT][i]);
    self->theta = poisson_theta * (1 + exp(fmin(largest, most_log_mean)));
    zi_fill(self->log_theta, log(self->theta), zi_padded(rows->count));
    rows->predictor[ZI_DISPERSION] = self->log_theta;
}

/* Evaluates the rows, and leaves the tested score in self->u. At a theta far beyond the mean the
 * negative binomial is the Poisson, and d / d(1 / theta) = -theta d / d log theta. */
static const zi_jet *evaluate(zi_row_scorer *self, const zi_rows *rows)
{
    const zi_jet *jet = zi_kernel_evaluate(&self->kernel, rows, 1, &self->work);
    const double *slope = zi_jet_get(jet, ZI_D1(ZI_DISPERSION));
    for (int i = 0; i < rows->count; i++)
        if (self->kind == ZI_SCORE_INFLATION)
            self->u[i] =
                rows->y[i] == 0 ? expm1(fmin(-jet->at[ZI_D0][i], -least_log_probability)) : -1;
        else
            self->u[i] = slope ? -self->theta * slope[i] : 0;
    return jet;
}

/* Adds each row's count self->y to the expectations, standing for self->width counts. */
static void add_counts(zi_row_scorer *self, zi_rows *rows)
{
    rows->y = self->y;
    rows->above = self->y[0] > (double)self->kernel.law.threshold;
    rows->largest = zi_largest(rows->count, self->y);
    for (int i = rows->count; i < zi_padded(rows->count); i++)
        self->y[i] = self->y[rows->count - 1];
    const zi_jet *jet = evaluate(self, rows);
    double *mass = self->mass;
    for (int i = 0; i < rows->count; i++)
        mass[i] = self->width[i] * exp(self->kind == ZI_SCORE_INFLATION && !rows->above
                                           ? fmax(jet->at[ZI_D0][i], least_log_probability)
                                           : jet->at[ZI_D0][i]);
    for (int i = 0; i < rows->count; i++)
        self->moments.cubes[i] += mass[i] > 0 ? mass[i] * self->u[i] * self->u[i] * self->u[i] : 0;
    const double *scores[ZI_SCORES] = {[ZI_TESTED] = self->u};
    for (int a = 0; a < ZI_PREDICTORS; a++)
        scores[a] = self->null->uses[a] ? zi_jet_get(jet, ZI_D1(a)) : NULL;
    for (int a = 0; a < ZI_SCORES; a++)
        for (int b = a; scores[a] && b < ZI_SCORES; b++)
            for (int i = 0; scores[b] && i < rows->count; i++)
                self->moments.products[a][b][i] +=
                    mass[i] > 0 ? mass[i] * scores[a][i] * scores[b][i] : 0;
}

static void find_spreads(zi_row_scorer *self, const zi_rows *rows)
{
    const zi_kernel *kernel = self->null;
    for (int i = 0; i < rows->count; i++) {
        double predictor[ZI_PREDICTORS];
        for (int k = 0; k < ZI_PREDICTORS; k++)
            predictor[k] = kernel->uses[k] ? rows->predictor[k][i] : 0;
        zi_distribution row =
            zi_distribution_at(kernel, predictor, rows->trials ? rows->trials[i] : 0);
        row.zeros = ZIC_ZEROS_NONE;
        row.pi = (zi_tails){0, 1};
        zi_moments moments = zi_distribution_moments(&row);
        self->mean[i] = moments.mean;
        self->sd[i] = sqrt(moments.variance);
    }
}

static void add_lower_counts(zi_row_scorer *self, zi_rows rows)
{
    const zi_response_distribution *law = &self->kernel.law;
    zi_fill(self->width, 1, rows.count);
    for (int64_t y = law->zeros == ZIC_ZEROS_TRUNCATED; y <= law->threshold; y++) {
        zi_fill(self->y, (double)y, rows.count);
        add_counts(self, &rows);
    }
}

/* Sums over every count above the threshold up to 128. Beyond, the terms are smooth, and the
 * trapezoid rule takes steps of a 64th of the count, or of half a standard deviation if less. */
static void add_upper_counts(zi_row_scorer *self, zi_rows rows)
{
    double threshold = (double)self->kernel.law.threshold;
    find_spreads(self, &rows);
    for (int i = 0; i < rows.count; i++) {
        self->y[i] = fmax(threshold + 1, floor(self->mean[i] - lowest_deviation * self->sd[i]));
        self->last_step[i] = 1;
    }
    for (bool more = true; more;) {
        for (int i = 0; i < rows.count; i++) {
            double step = fmax(floor(fmin(run_of_count * self->y[i], run_of_sd * self->sd[i])), 1);
            self->width[i] = self->last_step[i] > 0 ? (self->last_step[i] + step) / 2 : 0;
            self->last_step[i] = self->last_step[i] > 0 ? step : 0;
        }
        add_counts(self, &rows);
        more = false;
        for (int i = 0; i < rows.count; i++) {
            double y = self->y[i], end = rows.trials ? rows.trials[i] : 0x1p52;
            bool spent = y > self->mean[i] && !(self->mass[i] * y > negligible_term);
            self->last_step[i] = spent || y + self->last_step[i] > end ? 0 : self->last_step[i];
            self->y[i] += self->last_step[i];
            more |= self->last_step[i] > 0;
        }
    }
}

static void clear_sums(zi_row_scorer *self)
{
    for (int k = 0; k < self->sum_count; k++)
        memset(self->sums[k].target, 0, ZI_STRIDE * sizeof(double));
}

/* A count predictor in units of the nodes, from the first cell of the first table. */
static double place_of(double predictor)
{
    return predictor * NODES_PER_UNIT + TABLES * CELLS / 2.0;
}

static bool equals_throughout(const double *x, int count, double value)
{
    int same = 0;
    for (int i = 0; i < count; i++)
        same += x[i] == value;
    return same == count;
}

/* Whether the tables can serve these rows, the first of which sets what they hold for. */
static bool suits_tables(zi_row_scorer *self, const zi_rows *rows)
{
    bool suits = self->tables != NULL;
    for (int k = ZI_DISPERSION; k <= ZI_PREDICTORS && suits; k++) {
        const double *own = k == ZI_PREDICTORS    ? rows->trials
                            : self->null->uses[k] ? rows->predictor[k]
                                                  : NULL;
        double *held = k == ZI_PREDICTORS ? self->trials : self->held[k];
        if (own && !self->any_filled)
            zi_fill(held, own[0], ZI_STRIDE);
        suits = own == NULL || equals_throughout(own, rows->count, held[0]);
    }
    for (int i = 0; i < rows->count && suits; i++) {
        double place = place_of(rows->predictor[ZI_COUNT][i]);
        suits = place >= 0 && place < TABLES * CELLS;
    }
    return suits;
}

static void fill_table(zi_row_scorer *self, int table, bool has_trials)
{
    zi_rows nodes = {.count = ZI_BLOCK, .trials = has_trials ? self->trials : NULL};
    int first = table * CELLS - (STENCIL / 2 - 1);
    for (int j = 0; j < ZI_BLOCK; j++)
        self->held[ZI_COUNT][j] = (first + j - place_of(0)) / NODES_PER_UNIT;
    for (int k = 0; k < ZI_PREDICTORS; k++)
        nodes.predictor[k] = self->held[k];
    set_theta(self, &nodes);
    clear_sums(self);
    add_upper_counts(self, nodes);
    for (int k = 0; k < self->sum_count; k++)
        zi_copy(self->tables[table][k], self->sums[k].target, ZI_BLOCK);
    self->filled[table] = self->any_filled = true;
}

/* Lagrange's weights of the nodes -2 to 3, at t between 0 and 1. */
static void find_weights(double t, double scale, double weight[STENCIL])
{
    double left = (t + 2) * (t + 1), middle = t * (t - 1), right = (t - 2) * (t - 3);
    weight[0] = (t + 1) * middle * right * (scale * (-1. / 120));
    weight[1] = (t + 2) * middle * right * (scale * (1. / 24));
    weight[2] = left * (t - 1) * right * (scale * (-1. / 12));
    weight[3] = left * t * right * (scale * (1. / 12));
    weight[4] = left * middle * (t - 3) * (scale * (-1. / 24));
    weight[5] = left * middle * (t - 2) * (scale * (1. / 120));
}

static void interpolate_upper_counts(zi_row_scorer *self, const zi_rows *rows)
{
    for (int i = 0; i < rows->count; i++) {
        int table = (int)place_of(rows->predictor[ZI_COUNT][i]) / CELLS;
        if (!self->filled[table])
            fill_table(self, table, rows->trials != NULL);
    }
    /* log(1 - pi) and its slope, in the tables and then in the rows. */
    zi_curve *rest = &self->work.log_rest;
    double tabled[2] = {0, 1};
    bool has_zeros = self->null->uses[ZI_ZERO];
    if (has_zeros) {
        const zi_links *links = ZI_ISA_SELECT(zi_links, self->null->isa);
        links->evaluate[self->null->law.link](1, self->held[ZI_ZERO], 1, NULL, rest);
        tabled[0] = rest->at[0][0];
        tabled[1] = rest->at[1][0];
        links->evaluate[self->null->law.link](rows->count, rows->predictor[ZI_ZERO], 1, NULL, rest);
    }
    for (int i = 0; i < rows->count; i++) {
        double place = place_of(rows->predictor[ZI_COUNT][i]), weight[STENCIL];
        double gain = has_zeros ? rest->at[1][i] / tabled[1] : 1;
        const double gains[] = {1, gain, gain * gain};
        int cell = (int)place;
        find_weights(place - cell, has_zeros ? exp(rest->at[0][i] - tabled[0]) : 1, weight);
        for (int k = 0; k < self->sum_count; k++) {
            const double *at = self->tables[cell / CELLS][k] + cell % CELLS;
            double sum = 0;
#pragma GCC unroll 6
            for (int j = 0; j < STENCIL; j++)
                sum += weight[j] * at[j];
            self->sums[k].target[i] = sum == 0 ? 0 : sum * gains[self->sums[k].zero_scores];
        }
    }
}

const double *zi_row_scorer_observe(zi_row_scorer *self, zi_rows rows)
{
    set_theta(self, &rows);
    evaluate(self, &rows);
    return self->u;
}

const zi_score_moments *zi_row_scorer_expect(zi_row_scorer *self, zi_rows rows)
{
    bool tabled = suits_tables(self, &rows);
    if (tabled)
        interpolate_upper_counts(self, &rows);
    else
        clear_sums(self);
    set_theta(self, &rows);
    add_lower_counts(self, rows);
    if (!tabled)
        add_upper_counts(self, rows);
    return &self->moments;
}
