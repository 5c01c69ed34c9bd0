/* Contrasts of estimated marginal means, adjusted within each family. */
#include "density/test_tails.h"
#include "predict/means/means.h"
#include "predict/means/studentised_range.h"
#include "predict/quantity.h"

#include <math.h>
#include <stdlib.h>

/* A table of more contrasts than this is no use to a reader, and slow. */
static const double most_contrasts = 1e5;

typedef struct {
    zi_mean_grid means;
    const zic_means *request;
    int32_t contrast, adjustment;
    int64_t size, control; /* of a family; the control is -1 for all pairs */
    const char **labels;   /* of a family's means */
    zic_result *table;
    /* In the current family. */
    zi_average *averages;
    double estimable;
    double tukey_df, tukey_level; /* the last that was worked out */
} comparer;

static zic_status label_means(comparer *self, zic_error **error)
{
    const zi_mean_grid *means = &self->means;
    zi_pool *pool = &self->means.reporter.pool;
    self->size = 1;
    for (int64_t a = means->within_count; a < means->within_count + means->by_count; a++)
        self->size *= means->axes[a].count;
    ZI_REQUIRE(self->size > 1,
               "contrasts need two means or more; name a column in the option `by`");
    self->labels = ZI_NEW(pool, const char *, self->size);
    self->averages = ZI_NEW(pool, zi_average, self->size);
    for (int64_t m = 0; m < self->size && !pool->failed; m++)
        for (int64_t a = 0; a < means->by_count && !pool->failed; a++) {
            const char *label = zi_mean_grid_label(means, means->within_count + a, m);
            self->labels[m] = a ? zi_pool_format(pool, "%s, %s", self->labels[m], label) : label;
        }
    return ZI_POOL_STATUS(pool, error);
}

/* The space after a comma is optional. */
static bool is_label(const char *label, const char *text)
{
    for (; *label && *label == *text; label++, text++)
        if (*label == ',' && label[1] == ' ' && text[1] != ' ')
            label++;
    return *label == *text;
}

static zic_status choose_family(comparer *self, zic_error **error)
{
    const zic_means *request = self->request;
    self->control = request->control ? 0 : -1;
    while (request->control && self->control < self->size &&
           !is_label(self->labels[self->control], request->control))
        self->control++;
    ZI_REQUIRE(self->control < self->size, "no mean is labelled \"%s\"; the first is \"%s\"",
               request->control, self->labels[0]);
    bool posterior = zi_fit_is_posterior(request->prediction->fit);
    self->adjustment = request->adjustment != ZIC_ADJUSTMENT_AUTO ? request->adjustment
                       : posterior                                ? ZIC_ADJUSTMENT_NONE
                       : request->control                         ? ZIC_ADJUSTMENT_HOLM
                                                                  : ZIC_ADJUSTMENT_TUKEY;
    ZI_REQUIRE(!posterior || self->adjustment == ZIC_ADJUSTMENT_NONE,
               "a posterior has no p-values, so its contrasts take no adjustment");
    ZI_REQUIRE(!request->control || self->adjustment != ZIC_ADJUSTMENT_TUKEY,
               "Tukey's adjustment is for all pairs; against a control, take Holm's");
    double count =
        (double)self->means.grid.cell_count * (request->control ? 1 : (double)self->size / 2);
    ZI_REQUIRE(count <= most_contrasts, "about %.0f contrasts are too many; the most is %.0f",
               count, most_contrasts);
    return ZIC_OK;
}

static double family_size(const comparer *self)
{
    return self->control < 0 ? self->estimable * (self->estimable - 1) / 2 : self->estimable - 1;
}

/* The level for one contrast at which all of the family's hold together. */
static double adjusted_level(comparer *self, double df)
{
    double tail = 1 - self->request->prediction->level;
    if (self->adjustment == ZIC_ADJUSTMENT_HOLM)
        return 1 - tail / family_size(self);
    if (df != self->tukey_df) {
        double q = zi_studentised_range_quantile(tail, self->estimable, df);
        self->tukey_level = 1 - 2 * zi_student_tail(q / M_SQRT2, df);
        self->tukey_df = df;
    }
    return self->tukey_level;
}

static double tukey_p(const comparer *self, double p, double df)
{
    if (!(p > 0 && p < 1))
        return p;
    double q = M_SQRT2 * zi_student_quantile(p / 2, df);
    return fmin(fmax(zi_studentised_range_tail(q, self->estimable, df), p), p * family_size(self));
}

static zic_status add_contrast(comparer *self, int64_t family, int64_t first, int64_t second,
                               zic_error **error)
{
    zi_reporter *reporter = &self->means.reporter;
    const zi_average *a = &self->averages[first], *b = &self->averages[second];
    zi_comparison comparison = {self->contrast, zi_quantity_range(self->request->quantity),
                                reporter->prediction->level};
    double numbers[ZIC_ESTIMATE_LENGTH];
    ZI_CHECK(zi_average_report_contrast(reporter, a, b, comparison, numbers, error));
    if (self->adjustment != ZIC_ADJUSTMENT_NONE && family_size(self) > 1 &&
        !isnan(numbers[ZIC_ESTIMATE_VALUE])) {
        double df = isnan(numbers[ZIC_ESTIMATE_SE]) ? INFINITY : reporter->uncertainty.df;
        comparison.level = adjusted_level(self, df);
        ZI_CHECK(zi_average_report_contrast(reporter, a, b, comparison, numbers, error));
        if (self->adjustment == ZIC_ADJUSTMENT_TUKEY)
            numbers[ZIC_ESTIMATE_P] = tukey_p(self, numbers[ZIC_ESTIMATE_P], df);
    }
    bool several = self->means.by_count > 1, ratio = self->contrast == ZIC_CONTRAST_RATIO;
    const char *label =
        zi_pool_format(&reporter->pool, several ? "(%s) %s (%s)" : "%s %s %s", self->labels[first],
                       ratio ? "/" : "-", self->labels[second]);
    zi_mean_grid_add_row(&self->means, self->means.within_count, family * self->size, self->table);
    zi_result_set_text(self->table, "contrast", label);
    zi_result_set_estimate(self->table, numbers);
    zi_result_set_number(self->table, "p", numbers[ZIC_ESTIMATE_P]);
    return ZI_POOL_STATUS(&reporter->pool, error);
}

static int by_value(const void *a, const void *b)
{
    double x = **(double *const *)a, y = **(double *const *)b;
    return (x > y) - (x < y);
}

/* Holm's step-down adjustment of the table's p-values from `first` on. */
static void adjust_by_holm(const comparer *self, int64_t first, zi_pool *pool)
{
    double *p = zi_result_numbers(self->table, "p"), running = 0;
    double **order = p ? ZI_NEW(pool, double *, self->table->rows - first) : NULL;
    if (order == NULL)
        return;
    size_t count = 0;
    for (int64_t row = first; row < self->table->rows; row++)
        if (!isnan(p[row]))
            order[count++] = &p[row];
    qsort((void *)order, count, sizeof *order, by_value);
    for (size_t k = 0; k < count; k++)
        *order[k] = running = fmin(fmax(running, (family_size(self) - (double)k) * *order[k]), 1);
}

static zic_status add_family(comparer *self, int64_t family, zi_pool *pool, zic_error **error)
{
    int64_t first_row = self->table->rows;
    self->estimable = 0;
    self->tukey_df = NAN;
    for (int64_t m = 0; m < self->size; m++) {
        ZI_CHECK(zi_reference_grid_mean(&self->means.grid, family * self->size + m, pool,
                                        &self->averages[m], error));
        self->estimable += !isnan(self->averages[m].value);
    }
    for (int64_t m = 0; m < self->size; m++) {
        if (self->control >= 0 && m != self->control)
            ZI_CHECK(add_contrast(self, family, m, self->control, error));
        for (int64_t other = m + 1; self->control < 0 && other < self->size; other++)
            ZI_CHECK(add_contrast(self, family, m, other, error));
    }
    if (self->adjustment == ZIC_ADJUSTMENT_HOLM)
        adjust_by_holm(self, first_row, pool);
    return ZI_POOL_STATUS(pool, error);
}

zic_status zic_means_contrasts(const zic_means *means, int32_t contrast, zic_result **result,
                               zic_error **error)
{
    static const char *const adjustments[] = {
        [ZIC_ADJUSTMENT_NONE] = "The contrasts are not adjusted for their number.",
        [ZIC_ADJUSTMENT_TUKEY] = "Intervals and p-values have Tukey's adjustment.",
        [ZIC_ADJUSTMENT_HOLM] = "P-values have Holm's adjustment, and intervals Bonferroni's."};
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(means);
    ZI_CHECK(zi_contrast_check(contrast, means->quantity, error));
    zic_status status;
    zi_pool scratch = {0};
    comparer self = {.request = means, .contrast = contrast};
    self.table = zi_result_new(contrast == ZIC_CONTRAST_RATIO ? "Ratios" : "Differences", 0);
    if (self.table == NULL)
        return ZI_OUT_OF_MEMORY(error);
    ZI_TRY(zi_mean_grid_init(&self.means, means, error));
    ZI_TRY(label_means(&self, error));
    ZI_TRY(choose_family(&self, error));
    for (int64_t family = 0; family < self.means.grid.cell_count / self.size; family++) {
        zi_pool_free(&scratch);
        ZI_TRY(add_family(&self, family, &scratch, error));
    }
    zi_result_present(self.table, "contrast", "", 0);
    zi_result_present_estimates(self.table, means->prediction->level);
    if (self.size > 2)
        zi_result_add_note(self.table, "%s", adjustments[self.adjustment]);
    zi_mean_grid_add_notes(&self.means, self.table);
out:
    zi_pool_free(&scratch);
    zi_pool_free(&self.means.reporter.pool);
    return zi_result_deliver(self.table, status, result, error);
}
