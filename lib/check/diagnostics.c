/* Each test is of a vector of sums of the rows' scores, by the theory in given_data.h. */
#include "check/diagnostics.h"

#include "check/bins.h"
#include "check/neighbours.h"
#include "check/refits.h"
#include "check/residual_scores.h"
#include "linalg/dense.h"
#include "predict/strata.h"
#include "predict/treatment.h"
#include "result/estimable.h"

/* An autocorrelation of fewer sites than this says nothing. */
enum {
    LEAST_SITES = 4
};

typedef struct {
    const char *name, *variable;
    int score;
    zi_bins *bins;    /* a sum for each, or NULL for one sum */
    bool centred;     /* the bins are compared with each other, not with 0 */
    zi_strata *sites; /* for the sum of products of neighbouring sites' sums; otherwise NULL */
    zi_pairs pairs;
    double *site_weight, *site_value, *site_slope;
    double divisor[ZI_MOST_TESTED];
    zi_check_moments moments;
    /* Over the draws: what estimating the parameters took from the sum's mean, and for sites the
     * sum of their squares. */
    double shortfall, squares;
} residual_test;

typedef struct {
    zi_residual_scores scores;
    zi_pool *pool;
    int64_t rows, count;
    residual_test *tests;
} diagnoser;

static zic_status add_test(diagnoser *self, residual_test test, zic_error **error)
{
    self->tests = zi_pool_extend(self->pool, self->tests, self->count, sizeof test);
    test.moments = zi_check_moments_new(self->pool, test.bins ? test.bins->count : 1);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    self->tests[self->count++] = test;
    return ZIC_OK;
}

static zic_status add_binned(diagnoser *self, const zi_column *column, zi_bins **bins,
                             zic_error **error)
{
    *bins = ZI_NEW(self->pool, zi_bins, 1);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    ZI_CHECK(zi_bins_of_column(column, self->scores.weight, self->rows, self->pool, *bins, error));
    if ((*bins)->count < 2)
        return ZIC_OK;
    ZI_CHECK(
        add_test(self, (residual_test){"location", column->name, ZI_SCORE_LOCATION, *bins}, error));
    return add_test(self, (residual_test){"spread", column->name, ZI_SCORE_SPREAD, *bins, true},
                    error);
}

/* Fitted effects follow the residuals, so the means that sort the rows leave them out. */
static zic_status add_along_means(diagnoser *self, zic_error **error)
{
    const zic_prediction *prediction = self->scores.given.pass.prediction;
    double *means = ZI_NEW(self->pool, double, self->rows);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    zic_prediction fixed;
    zi_bins *bins;
    ZI_CHECK(zi_prediction_move(prediction, prediction->design, &fixed, error));
    fixed.team = self->scores.given.pass.team;
    fixed.named = NULL;
    fixed.groups = ZIC_GROUPS_TYPICAL;
    fixed.every_term_is_grouped = true;
    const zi_design_part *part = &self->scores.given.pass.design->parts[ZI_COUNT];
    if (prediction->fit->absorbed == NULL)
        ZI_CHECK(zic_prediction_values(&fixed, ZIC_QUANTITY_MEAN, 0, means, NULL, NULL, NULL,
                                       self->rows, error));
    for (int64_t row = 0; prediction->fit->absorbed && row < self->rows; row++)
        means[row] = self->scores.weight[row] > 0
                         ? zi_row_product(part, row, prediction->fit->estimate) +
                               zi_vector_at(part->offset, row, 0)
                         : NAN;
    return add_binned(self, &(zi_column){"(fixed part)", means}, &bins, error);
}

/* `names` lists a column of times, or two of coordinates. */
static zic_status add_autocorrelation(diagnoser *self, const char *names, int64_t dimensions,
                                      zic_error **error)
{
    zi_strata *sites = ZI_NEW(self->pool, zi_strata, 1);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    ZI_CHECK(zi_design_strata(self->scores.given.pass.prediction->design, names, self->pool, sites,
                              error));
    ZI_REQUIRE(sites->column_count == dimensions, "%s, not \"%s\"",
               dimensions == 1 ? "the times are one column"
                               : "the places are two columns, such as x,y",
               names);
    if (sites->count < LEAST_SITES)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "`%s` has only %lld distinct values, too few for an autocorrelation", names,
                       (long long)sites->count);
    double *place[2] = {ZI_NEW(self->pool, double, sites->count),
                        ZI_NEW(self->pool, double, sites->count)};
    residual_test test = {"autocorrelation",
                          names,
                          ZI_SCORE_LOCATION,
                          .sites = sites,
                          .site_weight = ZI_NEW(self->pool, double, sites->count),
                          .site_value = ZI_NEW(self->pool, double, sites->count),
                          .site_slope = ZI_NEW(self->pool, double, sites->count)};
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (int64_t c = 0; c < dimensions; c++) {
        ZI_CHECK(zi_column_require_numbers(sites->columns[c], self->rows, error));
        for (int64_t s = 0; s < sites->count; s++)
            place[c][s] = sites->columns[c]->numbers[sites->first_row[s]];
    }
    for (int64_t row = 0; row < self->rows; row++)
        if (sites->of_row[row] >= 0)
            test.site_weight[sites->of_row[row]] += self->scores.weight[row];
    test.pairs = dimensions == 1 ? zi_successive_pairs(sites->count, self->pool)
                                 : zi_nearest_pairs(sites->count, place[0], place[1], self->pool);
    return add_test(self, test, error);
}

/* Sums values by bin or by site, times the rows' weights unless `weight` is NULL. */
static void sum_by(const int32_t *of_row, int64_t rows, const double *weight, const double *values,
                   double *sums, int64_t count)
{
    zi_fill(sums, 0, count);
    for (int64_t row = 0; row < rows; row++)
        if (of_row == NULL || of_row[row] >= 0)
            sums[of_row ? of_row[row] : 0] += (weight ? weight[row] : 1) * values[row];
}

/* Each site's sum over the root of its weight, or that of the variances over the weight itself. */
static void sum_sites(const diagnoser *self, const residual_test *test, const double *values,
                      bool variances, double *sums)
{
    sum_by(test->sites->of_row, self->rows, variances ? NULL : self->scores.weight, values, sums,
           test->sites->count);
    for (int64_t s = 0; s < test->sites->count; s++)
        sums[s] /= test->site_weight[s] == 0 ? 1
                   : variances               ? test->site_weight[s]
                                             : sqrt(test->site_weight[s]);
}

static double sum_pairs(zi_pairs pairs, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t k = 0; k < pairs.count; k++)
        sum += a[pairs.first[k]] * b[pairs.second[k]];
    return sum;
}

static double sum_of(const double *values, int64_t count)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += values[k];
    return sum;
}

static void set_null_variance(const diagnoser *self, residual_test *test)
{
    const double *variance = self->scores.variance[test->score];
    int64_t n = test->moments.size;
    if (test->sites) {
        sum_sites(self, test, variance, true, test->site_value);
        test->divisor[0] = sum_pairs(test->pairs, test->site_value, test->site_value);
    } else {
        sum_by(test->bins ? test->bins->of_row : NULL, self->rows, NULL, variance, test->divisor,
               n);
    }
    double total = sum_of(test->divisor, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t k = j; k < n; k++)
            test->moments.null[j * n + k] =
                test->divisor[j] * ((j == k) - (test->centred ? test->divisor[k] / total : 0));
}

static void sum_bins(const diagnoser *self, const residual_test *test, const double *values,
                     double *sums)
{
    int64_t n = test->moments.size;
    sum_by(test->bins ? test->bins->of_row : NULL, self->rows, self->scores.weight, values, sums,
           n);
    if (test->centred)
        zi_axpy(n, -sum_of(sums, n) / sum_of(test->divisor, n), test->divisor, sums);
}

/* A sum of products of residuals falls short by the products of what the parameters move. A
 * dispersion parameter makes up for that in the sum of squares. */
static void add_draw(const diagnoser *self, residual_test *test)
{
    const zi_residual_scores *scores = &self->scores;
    const zi_prediction_pass *pass = &scores->given.pass;
    double value[ZI_MOST_TESTED], slope[ZI_MOST_TESTED];
    if (test->sites) {
        const double *a = test->site_value, *da = test->site_slope;
        sum_sites(self, test, scores->value[test->score], false, test->site_value);
        sum_sites(self, test, scores->slope[test->score], false, test->site_slope);
        value[0] = sum_pairs(test->pairs, a, a);
        slope[0] = sum_pairs(test->pairs, a, da) + sum_pairs(test->pairs, da, a);
        test->shortfall += sum_pairs(test->pairs, da, da);
        test->squares += zi_dot(test->sites->count, a, a) + zi_dot(test->sites->count, da, da);
    } else {
        sum_bins(self, test, scores->value[test->score], value);
        sum_bins(self, test, scores->slope[test->score], slope);
    }
    bool of_squares = test->score == ZI_SCORE_SPREAD && test->bins == NULL;
    for (int64_t row = 0; of_squares && !pass->uses[ZI_DISPERSION] && row < self->rows; row++)
        test->shortfall += scores->weight[row] * pow(scores->slope[ZI_SCORE_LOCATION][row], 2);
    zi_check_moments_add(&test->moments, value, slope);
}

static zic_status gather(diagnoser *self, zic_error **error)
{
    const zi_given_data *given = &self->scores.given;
    residual_test *end = self->tests + self->count;
    for (residual_test *test = self->tests; test < end; test++)
        set_null_variance(self, test);
    for (int64_t draw = 0; draw < given->count; draw++) {
        ZI_CHECK(zi_residual_scores_at(&self->scores, draw, error));
        for (residual_test *test = self->tests; test < end; test++)
            add_draw(self, test);
    }
    /* On other rows than the fitted ones, the parameters' errors add as much. */
    for (residual_test *test = self->tests; test < end; test++)
        test->moments.mean[0] +=
            (given->pass.fitted_rows ? 1 : -1) * test->shortfall / (double)given->count;
    return ZIC_OK;
}

static zic_status start(diagnoser *self, const zic_prediction *prediction, zic_error **error)
{
    *self = (diagnoser){.pool = &self->scores.given.pass.pool, .rows = prediction->design->rows};
    ZI_CHECK(zi_residual_scores_init(&self->scores, prediction, error));
    return self->scores.given.applies
               ? add_test(self, (residual_test){"dispersion", NULL, ZI_SCORE_SPREAD}, error)
               : ZIC_OK;
}

typedef struct {
    const diagnoser *data;
    double *means; /* ZI_MOST_TESTED for each test */
} centring;

static zic_status add_refit(void *context, const zic_prediction *refit, zic_error **error)
{
    const centring *self = context;
    const diagnoser *data = self->data;
    zic_status status;
    diagnoser own = {.pool = &own.scores.given.pass.pool, .rows = data->rows};
    ZI_TRY(zi_residual_scores_init(&own.scores, refit, error));
    own.scores.location_in_spread = data->scores.location_in_spread;
    for (int64_t t = 0; t < data->count; t++) {
        residual_test test = data->tests[t];
        test.shortfall = test.squares = 0;
        ZI_TRY(add_test(&own, test, error));
    }
    ZI_TRY(gather(&own, error));
    for (int64_t t = 0; t < own.count; t++)
        zi_axpy(own.tests[t].moments.size, 1 / (double)zi_refits_needed(&data->scores.given.pass),
                own.tests[t].moments.mean, self->means + t * ZI_MOST_TESTED);
out:
    zi_prediction_pass_free(&own.scores.given.pass);
    return status;
}

static zic_status centre_by_refits(diagnoser *self, zic_error **error)
{
    const zi_prediction_pass *pass = &self->scores.given.pass;
    int64_t refits = zi_refits_needed(pass);
    if (refits == 0)
        return ZIC_OK;
    centring centre = {self, ZI_NEW(self->pool, double, self->count *ZI_MOST_TESTED)};
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    if (refits > 0)
        ZI_CHECK(zi_visit_refits(pass, add_refit, &centre, error));
    for (int64_t t = 0; t < self->count; t++) {
        zi_check_moments *moments = &self->tests[t].moments;
        const double *mean = centre.means + t * ZI_MOST_TESTED;
        zi_axpy(moments->size, -1, mean, moments->mean);
        if (refits > 0)
            zi_allow_for_refits(pass, moments->size, mean, moments->null);
        else
            zi_fill(moments->mean, NAN, moments->size);
    }
    return ZIC_OK;
}

static zic_status conclude(const diagnoser *self, residual_test *test, zi_chi_square_test *found,
                           zic_error **error)
{
    return zi_check_moments_test(&test->moments, test->divisor, self->scores.given.pass.fitted_rows,
                                 found, error);
}

zic_status zi_test_dispersion(const zic_prediction *prediction, zi_chi_square_test *test,
                              zic_error **error)
{
    zic_status status;
    diagnoser self;
    *test = (zi_chi_square_test){NAN, NAN, NAN, NAN};
    ZI_TRY(start(&self, prediction, error));
    if (self.count > 0) {
        ZI_TRY(gather(&self, error));
        ZI_TRY(centre_by_refits(&self, error));
        ZI_TRY(conclude(&self, self.tests, test, error));
    }
out:
    zi_prediction_pass_free(&self.scores.given.pass);
    return status;
}

/* What a reader looks at: a ratio that should be 1, or a correlation that should be 0. */
static double estimate_of(const diagnoser *self, const residual_test *test)
{
    const zi_residual_scores *scores = &self->scores;
    double mean = test->moments.mean[0], zeros = 0;
    if (test->sites)
        return mean / (double)test->pairs.count /
               (test->squares / (double)(scores->given.count * test->sites->count));
    if (test->bins)
        return NAN;
    if (test->score == ZI_SCORE_SPREAD)
        return 1 + mean / sum_of(scores->weight, self->rows);
    for (int64_t row = 0; row < self->rows; row++)
        zeros += zi_vector_at(scores->given.pass.design->response, row, 0) == 0
                     ? scores->weight[row]
                     : 0;
    return zeros / (zeros - mean);
}

static zic_status choose_tests(diagnoser *self, const char *along, const char *time,
                               const char *space, zic_error **error)
{
    const zi_prediction_pass *pass = &self->scores.given.pass;
    const zi_column **columns;
    zi_bins *bins;
    int64_t count;
    if (zi_kernel_gives_zeros(pass->kernel))
        ZI_CHECK(add_test(self, (residual_test){"zeros", NULL, ZI_SCORE_ZERO}, error));
    ZI_CHECK(add_along_means(self, error));
    ZI_CHECK(zi_find_columns(pass->prediction->design, along, self->pool, &columns, &count, error));
    for (int64_t c = 0; c < count; c++) {
        ZI_CHECK(add_binned(self, columns[c], &bins, error));
        if (bins->count < 2)
            return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` does not vary among these rows",
                           columns[c]->name);
    }
    if (time)
        ZI_CHECK(add_autocorrelation(self, time, 1, error));
    return space ? add_autocorrelation(self, space, 2, error) : ZIC_OK;
}

static zic_status tabulate(diagnoser *self, zic_result *table, zic_error **error)
{
    for (residual_test *test = self->tests; test < self->tests + self->count; test++) {
        zi_chi_square_test found;
        ZI_CHECK(conclude(self, test, &found, error));
        zi_result_add_row(table);
        zi_result_set_text(table, "test", test->name);
        zi_result_set_text(table, "variable", test->variable);
        zi_result_set_number(table, "estimate", estimate_of(self, test));
        zi_result_set_number(table, "statistic", found.statistic / found.scale);
        zi_result_set_number(table, "df", found.df);
        zi_result_set_number(table, "p", found.p);
    }
    zi_result_present(table, "test", "", 0);
    zi_result_present(table, "variable", "", 0);
    zi_result_present(table, "estimate", "Estimate", 3);
    zi_result_present(table, "statistic", "Chi-square", 2);
    zi_result_present(table, "df", NULL, 1);
    return ZIC_OK;
}

zic_status zic_prediction_diagnostics(const zic_prediction *prediction, const char *along,
                                      const char *time, const char *space, zic_result **result,
                                      zic_error **error)
{
    static const char *const inapplicable =
        "tests of the residuals need the rows that were fitted, in their order, and no latent term "
        "averaged over";
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    zic_status status;
    diagnoser self;
    zic_result *made = zi_result_new("Quantile residuals", 0);
    ZI_TRY(start(&self, prediction, error));
    if (self.count == 0 && (along || time || space))
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "%s", inapplicable));
    if (self.count == 0) {
        zi_result_declare(made, "test", ZIC_CELL_TEXT);
        zi_result_add_note(made, "There are none, as %s.", inapplicable);
        goto out;
    }
    ZI_TRY(choose_tests(&self, along, time, space, error));
    ZI_TRY(gather(&self, error));
    ZI_TRY(centre_by_refits(&self, error));
    ZI_TRY(tabulate(&self, made, error));
out:
    zi_prediction_pass_free(&self.scores.given.pass);
    return zi_result_deliver(made, status, result, error);
}
