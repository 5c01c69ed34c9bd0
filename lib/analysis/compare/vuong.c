/* With m the difference of the log-likelihoods in each of n units, V = (sum m - c) / (sqrt(n) sd
 * m). The correction c is 0, or half the difference of the AIC's or the BIC's penalties. */
#include "analysis/compare/vuong.h"

#include "data/survey.h"
#include "predict/pointwise.h"
#include "result/smooths.h"
#include "variance/design_variance.h"

#include <math.h>

/* Differences whose sum, and root sum of squares, are below this are the error of two searches. */
static const double same_fit = 1e-4;

static zic_status share_rows(zi_contributions *self, const zic_design *design, zi_team *team,
                             zic_error **error)
{
    ZI_CHECK(zi_fit_pointwise_loglik(self->fit, design, team, self->loglik, error));
    double total = 0;
    for (int64_t row = 0; row < self->rows; row++) {
        self->weight[row] = isnan(self->loglik[row]) ? 0 : zi_vector_at(design->weights, row, 1);
        total += self->weight[row];
    }
    /* Sampling weights are scaled to mean 1, and a row stays one observation. */
    bool sampling = zi_design_is_sampled(design);
    double scale = sampling ? self->fit->statistics[ZIC_STATISTIC_NOBS] / total : 1;
    for (int64_t row = 0; row < self->rows; row++) {
        double weight = self->weight[row];
        self->loglik[row] = weight > 0 ? scale * weight * self->loglik[row] : 0;
        self->weight[row] = sampling ? weight > 0 : weight;
    }
    return ZIC_OK;
}

static zic_status share_groups(zi_contributions *self, const zic_design *design, zi_team *team,
                               zi_pool *pool, zic_error **error)
{
    zi_group_logliks groups;
    ZI_CHECK(zi_fit_group_logliks(self->fit, design, ZI_WANT_VALUE, team, pool, &groups, error));
    int64_t *first = ZI_NEW(pool, int64_t, groups.count);
    self->leader = ZI_NEW(pool, int64_t, self->rows);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t row = self->rows; row-- > 0;)
        if (groups.of_row[row] >= 0)
            first[groups.of_row[row]] = row;
    for (int64_t row = 0; row < self->rows; row++) {
        self->weight[row] = groups.of_row[row] >= 0;
        self->leader[row] = groups.of_row[row] >= 0 ? first[groups.of_row[row]] : row;
    }
    for (int64_t g = 0; g < groups.count; g++)
        self->loglik[first[g]] += groups.loglik[g];
    return ZIC_OK;
}

zic_status zi_contributions_init(zi_contributions *contributions, zi_fitted model, zi_team *team,
                                 zi_pool *pool, zic_error **error)
{
    int64_t rows = model.design->rows;
    *contributions = (zi_contributions){
        model.fit,   ZI_NEW(pool, double, rows), ZI_NEW(pool, double, rows), NULL, rows,
        model.design};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_fit_ties_rows(model.fit)
               ? share_groups(contributions, model.design, team, pool, error)
               : share_rows(contributions, model.design, team, error);
}

static int64_t find_root(int64_t *parent, int64_t row)
{
    while (parent[row] != row)
        row = parent[row] = parent[parent[row]];
    return row;
}

/* Joins rows that share a group in either model, and leaves each unit on one row. */
static void merge_groups(const zi_contributions *const pair[2], int64_t *parent, double *difference,
                         double *frequency)
{
    int64_t rows = pair[0]->rows;
    for (int64_t row = 0; row < rows; row++)
        parent[row] = row;
    for (int k = 0; k < 2; k++)
        for (int64_t row = 0; pair[k]->leader && row < rows; row++) {
            int64_t a = find_root(parent, row), b = find_root(parent, pair[k]->leader[row]);
            parent[zi_max(a, b)] = zi_min(a, b);
        }
    for (int64_t row = 0; row < rows; row++) {
        int64_t root = find_root(parent, row);
        difference[root] += root != row ? difference[row] : 0;
        frequency[row] = root == row && frequency[row] > 0;
    }
}

/* Under a survey design the spread is that design's, of the total of the differences. */
static zic_status summarise(const zi_contributions *const pair[2], const double *difference,
                            const double *frequency, zi_vuong *vuong, zic_error **error)
{
    double n = 0, sum = 0, squares = 0;
    for (int64_t row = 0; row < pair[0]->rows; row++) {
        n += frequency[row];
        sum += frequency[row] > 0 ? difference[row] : 0;
    }
    for (int64_t row = 0; row < pair[0]->rows; row++) {
        double gap = frequency[row] > 0 ? difference[row] / frequency[row] - sum / n : 0;
        squares += frequency[row] * gap * gap;
    }
    const double *first = pair[0]->fit->statistics, *second = pair[1]->fit->statistics;
    double added = second[ZIC_STATISTIC_DF] - first[ZIC_STATISTIC_DF];
    vuong->units = n;
    vuong->equivalent = sqrt(squares) < same_fit && fabs(sum) < same_fit;
    double spread = vuong->equivalent || n <= 1 ? NAN : sqrt(squares * n / (n - 1));
    vuong->df = INFINITY;
    if (zi_design_survey(pair[0]->design)->stage_count > 0 && !isnan(spread)) {
        ZI_CHECK(zi_survey_variance_of_rows(pair[0]->design, 1, difference, &spread, error));
        spread = sqrt(spread);
        vuong->df = fmin(first[ZIC_STATISTIC_DESIGN_DF], second[ZIC_STATISTIC_DESIGN_DF]);
    }
    vuong->raw = sum / spread;
    vuong->aic = (sum - added) / spread;
    vuong->bic = (sum - added * log(first[ZIC_STATISTIC_NOBS]) / 2) / spread;
    if (zi_fit_is_sampled(pair[0]->fit)) {
        vuong->aic = (first[ZIC_STATISTIC_AIC] - second[ZIC_STATISTIC_AIC]) / (2 * spread);
        vuong->bic = (first[ZIC_STATISTIC_BIC] - second[ZIC_STATISTIC_BIC]) / (2 * spread);
    }
    return ZIC_OK;
}

zic_status zi_vuong_compare(const zi_contributions *first, const zi_contributions *second,
                            zi_vuong *vuong, zic_error **error)
{
    const zi_contributions *const pair[] = {first, second};
    zi_pool pool = {0};
    int64_t rows = first->rows;
    bool grouped = first->leader || second->leader;
    double *difference = zi_pool_copy(&pool, second->loglik, rows, sizeof(double));
    double *frequency = zi_pool_copy(&pool, first->weight, rows, sizeof(double));
    int64_t *parent = ZI_NEW_RAW(&pool, int64_t, grouped ? rows : 0);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    if (status == ZIC_OK) {
        for (int64_t row = 0; row < rows; row++)
            difference[row] -= first->loglik[row];
        if (grouped)
            merge_groups(pair, parent, difference, frequency);
        status = summarise(pair, difference, frequency, vuong, error);
    }
    zi_pool_free(&pool);
    return status;
}
