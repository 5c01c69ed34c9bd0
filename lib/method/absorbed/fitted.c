/* Puts absorbed effects in the user's coordinates. With P the projections that were taken from the
 * columns, the user's effects are the working ones less P times the user's coefficients. */
#include "method/absorbed/fitted.h"

#include "linalg/dense.h"
#include "result/estimable.h"

#include <zicount/effects.h>

static zic_status list_factors(zic_fit *fit, const zi_absorbed_rows *rows, zi_absorbed *self,
                               zic_error **error)
{
    for (const zi_coded_factor *f = rows->factors; f < rows->factors + rows->factor_count; f++) {
        zi_absorbed_factor *factor = self->factors + f->stated.place;
        for (int64_t g = 0; g < rows->factor_count; g++)
            factor += rows->factors[g].stated.part < f->stated.part;
        *factor = f->stated;
        ZI_REQUIRE(zi_absorbed_name(fit, factor->name, factor),
                   "the design's formula lacks the levels of `%s`", factor->name);
    }
    return ZIC_OK;
}

static void fill_effects(const zic_fit *fit, const zi_profile_likelihood *profile,
                         zi_absorbed *self)
{
    for (const zi_absorbed_factor *f = self->factors; f < self->factors + self->factor_count; f++) {
        double sum = 0, finite = 0;
        for (int32_t level = f->first; level < f->first + f->count; level++) {
            self->effects[level] =
                profile->effects[level] -
                zi_dot(fit->size, profile->rows->projections + level * fit->size, fit->estimate);
            sum += self->states[level] == ZI_LEVEL_FINITE ? self->effects[level] : 0;
            finite += self->states[level] == ZI_LEVEL_FINITE;
        }
        for (int32_t level = f->first; level < f->first + f->count; level++)
            if (self->states[level] != ZI_LEVEL_FINITE)
                self->effects[level] = finite > 0 ? sum / finite : 0;
    }
}

/* `unit` and `working` are scratch. */
static void fill_slopes(const zi_profile_likelihood *profile, double *unit, double *working,
                        zi_absorbed *self)
{
    const zi_standardisation *basis = &profile->rows->model->basis;
    const zi_level_sums *sums = &profile->sums;
    int64_t n = basis->size;
    for (int64_t j = 0; j < n; j++) {
        zi_fill(unit, 0, n);
        unit[j] = 1;
        zi_standardisation_to_working(basis, unit, working);
        for (int32_t level = 0; level < self->size; level++)
            self->slopes[level * n + j] = -profile->rows->projections[level * n + j];
        for (int64_t k = 0; k < n; k++)
            for (int32_t level = 0; working[k] != 0 && level < self->size; level++)
                self->slopes[level * n + j] -=
                    working[k] * *zi_level_entry(sums, sums->solution, level, 1 + k);
    }
}

/* As in estimable.c, where an aliased column's identity now takes in the effects. */
static void fill_null_direction(zic_fit *fit, const zi_absorbed_rows *rows, zi_absorbed *self)
{
    const zi_standardisation *basis = &rows->model->basis;
    self->null_direction = ZI_NEW(&fit->pool, double, self->size);
    for (int k = 0; self->null_direction && k < ZI_DESIGN_PARTS; k++) {
        const zi_standardised_part *part = &basis->parts[k];
        double *direction = fit->null_direction + part->first;
        if (!rows->absorbs[k])
            continue;
        zi_fill(direction, 0, part->width);
        for (int64_t j = 0; j < part->width; j++)
            if (basis->aliased[part->first + j])
                zi_axpy(j + 1, zi_uneven_weight(j), part->transform + j * part->width, direction);
        for (int32_t level = 0; level < self->size; level++)
            self->null_direction[level] -=
                zi_dot(part->width, rows->projections + level * fit->size + part->first, direction);
    }
}

static void add_shares(zic_fit *fit, const zic_design *design, const zi_absorbed_rows *rows,
                       int part, zi_absorbed *self)
{
    const zi_blocked_rows *model = rows->model;
    const zi_design_part *columns = &design->parts[part];
    const int32_t *codes = zi_leading_factor(rows, part)->codes;
    if (self->shares == NULL)
        self->shares = ZI_NEW(&fit->pool, double, self->size);
    for (int64_t slot = 0; self->shares && slot < model->block_count * ZI_BLOCK; slot++) {
        if (codes[slot] <= rows->size + ZI_NO_LEVEL)
            continue;
        int64_t row = model->source[slot];
        zi_absorbed_sum sum = zi_absorbed_row(self, design, part, row);
        double predictor = sum.effect + zi_vector_at(columns->offset, row, 0) +
                           zi_row_product(columns, row, fit->estimate + fit->first[part]);
        double trials = model->trials < 0 ? 0 : zi_vector_at(design->trials, row, 1);
        double weight = zi_fit_is_sampled(fit) ? 1 : zi_observed_weight(design, row);
        self->shares[sum.level] += weight * zi_limit_share(part, sum.state, predictor, trials);
    }
}

static zi_schur_matrix copy_information(const zi_schur_matrix *h, zi_pool *pool)
{
    int32_t entries = h->start[h->size];
    return (zi_schur_matrix){h->size,
                             h->leading,
                             zi_pool_copy(pool, h->start, h->size + 1, sizeof *h->start),
                             zi_pool_copy(pool, h->row, entries, sizeof *h->row),
                             zi_pool_copy(pool, h->diagonal, h->size, sizeof *h->diagonal),
                             zi_pool_copy(pool, h->values, entries, sizeof *h->values)};
}

/* Returns the number of its levels that are not finite. */
static int64_t describe_factor(const zi_absorbed *self, const zi_absorbed_factor *factor,
                               zi_text *text)
{
    int64_t infinite = 0, empty = 0;
    for (int32_t level = factor->first; level < factor->first + factor->count; level++) {
        empty += self->states[level] == ZI_LEVEL_EMPTY;
        infinite += zi_level_is_infinite(self->states[level]);
    }
    zi_text_add(text, "  %s, %s part: %d level%s", factor->label,
                zic_choice_name(ZIC_CHOICE_PART, factor->part), factor->count,
                factor->count == 1 ? "" : "s");
    if (infinite > 0)
        zi_text_add(text, ", %lld with an infinite effect", (long long)infinite);
    if (empty > 0)
        zi_text_add(text, ", %lld with no row that tells of it", (long long)empty);
    zi_text_add(text, "\n");
    return infinite + empty;
}

static void explain_limits(zic_fit *fit, const zi_absorbed_rows *rows, int part)
{
    const zi_kernel *kernel = &rows->model->kernel;
    const char *cause = part == ZI_ZERO || kernel->law.threshold > 0
                            ? "all on one side of the zero part, or at one end of their range"
                        : kernel->family->needs_trials   ? "all the least or all the most possible"
                        : zi_kernel_renormalises(kernel) ? "all 1 where positive"
                                                         : "all 0";
    if (part == ZI_ZERO && kernel->law.threshold == 0)
        cause = "all 0 or all positive";
    if (rows->rows_at_limit[part] > 0)
        zi_fit_add_note(fit, ZIC_NOTE_SEPARATION,
                        "In the %s part, %.15g rows lie in absorbed levels whose responses are %s. "
                        "Those levels' effects are infinite, and their rows say nothing of that "
                        "part's coefficients.",
                        zic_choice_name(ZIC_CHOICE_PART, part), round(rows->rows_at_limit[part]),
                        cause);
}

static void explain(zic_fit *fit, const zi_absorbed_rows *rows)
{
    const zi_absorbed *self = fit->absorbed;
    zi_text text = {0};
    int64_t silent = 0;
    zi_text_add(&text, "Absorbed factors\n");
    for (int64_t f = 0; f < self->factor_count; f++)
        silent += describe_factor(self, &self->factors[f], &text);
    zi_fit_add_section(fit, &text);
    fit->statistics[ZIC_STATISTIC_ABSORBED_LEVELS] = self->size;
    fit->statistics[ZIC_STATISTIC_UNINFORMATIVE_LEVELS] = (double)silent;
    for (int part = ZI_COUNT; part <= ZI_ZERO; part++)
        explain_limits(fit, rows, part);
    if (!rows->exact_rank)
        zi_fit_add_note(fit, ZIC_NOTE_CRITERIA,
                        "The absorbed factors were checked for redundant levels only in pairs, so "
                        "the degrees of freedom may be a little too many.");
    if (self->corrected)
        zi_fit_add_note(fit, ZIC_NOTE_ESTIMATOR,
                        "Few rows to an absorbed level bias maximum likelihood, so these estimates "
                        "maximise a modified profile likelihood. A penalty of 0 gives plain "
                        "maximum likelihood.");
}

static void count_degrees(zic_fit *fit, const zi_absorbed_rows *rows)
{
    double *statistics = fit->statistics, rank = 0;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        rank += (double)rows->rank[part];
    zi_fit_set_degrees(fit, statistics[ZIC_STATISTIC_LOGLIK], statistics[ZIC_STATISTIC_DF] + rank,
                       statistics[ZIC_STATISTIC_EFFECTIVE_DF] + rank);
}

zic_status zi_fit_add_absorbed(zic_fit *fit, const zic_design *design,
                               const zi_profile_likelihood *profile, bool corrected,
                               zic_error **error)
{
    const zi_absorbed_rows *rows = profile->rows;
    zi_pool *pool = &fit->pool;
    zi_absorbed *self = ZI_NEW(pool, zi_absorbed, 1);
    double *scratch = ZI_NEW(pool, double, 2 * fit->size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_absorbed){rows->factor_count,
                          ZI_NEW(pool, zi_absorbed_factor, rows->factor_count),
                          rows->size,
                          zi_pool_copy(pool, rows->states, rows->size, sizeof *rows->states),
                          zi_pool_copy(pool, rows->keys, rows->size, sizeof *rows->keys),
                          ZI_NEW(pool, double, rows->size),
                          ZI_NEW_RAW(pool, double, rows->size * fit->size),
                          .information = copy_information(&rows->information, pool),
                          .error_scale = {1, 1, 1},
                          .corrected = corrected};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(list_factors(fit, rows, self, error));
    fill_effects(fit, profile, self);
    fill_slopes(profile, scratch, scratch + fit->size, self);
    for (int part = ZI_COUNT; part <= ZI_ZERO; part++)
        if (rows->rows_at_limit[part] > 0)
            add_shares(fit, design, rows, part, self);
    if (fit->null_direction)
        fill_null_direction(fit, rows, self);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    fit->absorbed = self;
    count_degrees(fit, rows);
    explain(fit, rows);
    return ZI_POOL_STATUS(pool, error);
}
