/* At a limit the likelihood is flat along some directions. A pivoted Cholesky factorisation finds
 * them, and every coefficient that moves along one is flagged. */
#include "likelihood/boundary_analysis.h"

#include "likelihood/inflation_bound.h"
#include "linalg/dense.h"

/* A direction is flat below this curvature, which is a standard error of 1000 on a standardised
 * column, or where its curvature is lost in the rounding of the diagonal. */
static const double flat_curvature = 1e-6, flat_share = 1e-12;

/* A negative pivot beyond this is more than rounding: the likelihood rises along its direction. */
static const double rising_share = 1e3 * flat_share;

/* A coordinate with less than this share of a flat direction's largest is only rounding in it. */
static const double least_movement = 1e-5;

/* The zero part has vanished if the likelihood at this pi is as high, to within the second. */
static const double vanishing_pi = 1e-30, same_height = 1e-6;

/* A diverging dispersion predictor beyond this, in either sign, is at that limit of its range. */
static const double limiting_dispersion = 5;

void zi_boundary_analysis_init(zi_boundary_analysis *inference, zi_pool *pool, int64_t size,
                               const zi_block_pattern *pattern)
{
    *inference = (zi_boundary_analysis){.size = size};
    inference->flags = ZI_NEW(pool, int32_t, size);
    inference->estimate = ZI_NEW(pool, double, size);
    zi_bordered_init(&inference->factor, pool, size, pattern);
    /* Each row of a block has ZI_BAND places for the sparse columns, whether or not it uses them.
     */
    int64_t sparse = pattern ? pattern->sparse : 0;
    zi_covariance *covariance = &inference->covariance;
    *covariance =
        (zi_covariance){.size = size, .dense = ZI_NEW_RAW(pool, double, size *(size - sparse))};
    if (pattern) {
        covariance->start = ZI_NEW(pool, int64_t, size + 1);
        covariance->column = ZI_NEW(pool, int32_t, sparse * ZI_BAND);
        covariance->value = ZI_NEW(pool, double, sparse *ZI_BAND);
    }
    for (int64_t j = 0; pattern && !pool->failed && j < size; j++)
        covariance->start[j + 1] =
            covariance->start[j] + (pattern->place[j] < sparse ? ZI_BAND : 0);
    inference->flat = ZI_NEW(pool, double, size);
    inference->scale = ZI_NEW(pool, double, size);
    inference->work = ZI_NEW(pool, double, size);
    inference->moved = ZI_NEW(pool, bool, size);
}

/* False unless the information is finite. */
static bool factorise(zi_boundary_analysis *self, const zi_information *information,
                      const bool *frozen)
{
    int64_t n = self->size;
    for (int64_t j = 0; j < n; j++)
        self->scale[j] = frozen && frozen[j]
                             ? 0
                             : 1 / sqrt(fmax(*zi_information_entry(information, j, j),
                                             flat_curvature / flat_share));
    if (!zi_bordered_load(&self->factor, information, self->scale))
        return false;
    zi_bordered_factorise_pivoted(&self->factor, flat_share);
    return true;
}

/* Scales a flat direction to a largest entry of 1, and clears what is only rounding in it. */
static void clean_direction(int64_t n, double *direction)
{
    double largest = zi_largest(n, direction);
    for (int64_t j = 0; j < n; j++)
        direction[j] = fabs(direction[j]) > least_movement * largest ? direction[j] / largest : 0;
}

/* Marks what moves along a flat direction. */
static void mark_direction(zi_boundary_analysis *self, const zi_standardisation *basis,
                           const double *direction)
{
    zi_standardisation_mark_moved(basis, direction, self->moved);
    for (int64_t j = basis->size; j < self->size; j++)
        self->moved[j] |= direction[j] != 0;
}

/* Column k of the scaled factor's inverse, in working coordinates. */
static void find_direction(const zi_boundary_analysis *self, int64_t k, double *direction)
{
    zi_bordered_inverse_column(&self->factor, k, direction);
    for (int64_t j = 0; j < self->size; j++)
        direction[j] *= self->scale[j];
}

static void add_sparse_column(zi_boundary_analysis *self, int64_t k)
{
    zi_covariance *covariance = &self->covariance;
    double entries[ZI_BAND];
    zi_bordered_inverse_block_column(&self->factor, k, entries);
    for (int64_t d = 0; d < zi_min(ZI_BAND, k + 1); d++) {
        int32_t row = self->factor.order[k - d];
        covariance->column[covariance->start[row] + d] = (int32_t)covariance->sparse;
        covariance->value[covariance->start[row] + d] = entries[d] * self->scale[row];
    }
    covariance->sparse++;
}

/* Adds the flat directions within blocks to self->flat, and marks them all at once. There may be
 * one for each level. */
static void read_flat_blocks(zi_boundary_analysis *self, const zi_standardisation *basis)
{
    const zi_bordered *factor = &self->factor;
    for (int64_t k = 0; k < factor->sparse; k++) {
        if (self->scale[factor->order[k]] == 0 || factor->pivots[k] > flat_share)
            continue;
        double entries[ZI_BAND];
        int64_t count = zi_min(ZI_BAND, k + 1);
        zi_bordered_inverse_block_column(factor, k, entries);
        for (int64_t d = 0; d < count; d++)
            entries[d] *= self->scale[factor->order[k - d]];
        clean_direction(count, entries);
        for (int64_t d = 0; d < count; d++)
            self->flat[factor->order[k - d]] += zi_uneven_weight(k) * entries[d];
    }
    if (factor->sparse > 0)
        mark_direction(self, basis, self->flat);
}

/* Sorts the factor's directions into the covariance's and flat ones. False if the likelihood
 * curves upwards along one, so that this is no maximum. */
static bool read_directions(zi_boundary_analysis *self, const zi_standardisation *basis)
{
    zi_covariance *covariance = &self->covariance;
    int64_t n = self->size, sparse = self->factor.sparse;
    bool is_maximum = true;
    for (int64_t e = 0; e < sparse * ZI_BAND; e++)
        covariance->value[e] = covariance->column[e] = 0;
    read_flat_blocks(self, basis);
    for (int64_t k = 0; k < n; k++) {
        double pivot = self->factor.pivots[k];
        if (self->scale[self->factor.order[k]] == 0)
            continue;
        is_maximum &= pivot > -rising_share;
        if (!(pivot > flat_share) && k >= sparse) {
            find_direction(self, k, self->work);
            clean_direction(n, self->work);
            mark_direction(self, basis, self->work);
            zi_axpy(n, zi_uneven_weight(k), self->work, self->flat);
        }
        if (!(pivot > flat_share))
            continue;
        if (k < sparse)
            add_sparse_column(self, k);
        else
            find_direction(self, k,
                           covariance->dense + (covariance->rank - covariance->sparse) * n);
        covariance->rank++;
    }
    return is_maximum;
}

static int64_t count_flags(const zi_boundary_analysis *self, const zi_standardised_part *part,
                           int32_t flag)
{
    int64_t count = 0;
    for (int64_t j = part->first; j < part->first + part->width; j++)
        count += self->flags[j] == flag;
    return count;
}

static bool all_diverge(const zi_boundary_analysis *self, const zi_standardised_part *part)
{
    return count_flags(self, part, ZIC_FLAG_SEPARATED) > 0 &&
           count_flags(self, part, ZIC_FLAG_NONE) == 0;
}

/* Renames separation as a boundary from `first` to `end`, where `chosen` is NULL or true. */
static void call_boundary(zi_boundary_analysis *self, int64_t first, int64_t end,
                          const bool *chosen)
{
    for (int64_t j = first; j < end; j++)
        if (self->flags[j] == ZIC_FLAG_SEPARATED && (chosen == NULL || chosen[j]))
            self->flags[j] = ZIC_FLAG_BOUNDARY;
}

static zic_status name_zero_limit(zi_boundary_analysis *self, const zi_problem *problem,
                                  const zi_search *search, zic_error **error)
{
    const double rounding = 1e-12;
    const zi_standardised_part *part = &problem->basis->parts[ZI_ZERO];
    if (!all_diverge(self, part))
        return ZIC_OK;
    zi_derivatives limit = {0};
    zi_copy(self->work, search->x, self->size);
    zi_problem_set_constant(problem, ZI_ZERO,
                            zi_link_predictor(problem->kernel->law.link, vanishing_pi), self->work);
    ZI_CHECK(problem->objective.evaluate(problem->objective.context, self->work, ZI_WANT_VALUE,
                                         &limit, error));
    if (limit.value > search->at.value - same_height - rounding * fabs(search->at.value)) {
        self->limits |= ZI_LIMIT_NO_ZERO_PART;
        call_boundary(self, part->first, part->first + part->width, NULL);
    }
    return ZIC_OK;
}

static void name_dispersion_limit(zi_boundary_analysis *self, const zi_standardisation *basis,
                                  const double *x)
{
    const zi_standardised_part *part = &basis->parts[ZI_DISPERSION],
                               *count = &basis->parts[ZI_COUNT];
    double level = zi_dot(part->width, basis->constant + part->first, x + part->first);
    if (all_diverge(self, part) && fabs(level) > limiting_dispersion)
        self->limits |= level > 0 ? ZI_LIMIT_HIGH_DISPERSION : ZI_LIMIT_LOW_DISPERSION;
    call_boundary(self, part->first, self->size, NULL);
    if (self->limits & ZI_LIMIT_LOW_DISPERSION) {
        /* The count's level goes with it, as in the log-series limit. */
        zi_fill(self->work, 0, self->size);
        zi_copy(self->work + count->first, basis->constant + count->first, count->width);
        memset(self->moved, 0, (size_t)self->size);
        zi_standardisation_mark_moved(basis, self->work, self->moved);
        call_boundary(self, count->first, count->first + count->width, self->moved);
    }
}

zic_status zi_analyse_boundary(zi_boundary_analysis *inference, const zi_problem *problem,
                               const zi_search *search, zic_error **error)
{
    const zi_standardisation *basis = problem->basis;
    int64_t n = inference->size;
    inference->covariance.rank = inference->covariance.sparse = 0;
    memset(inference->moved, 0, (size_t)n);
    zi_fill(inference->flat, 0, n);
    bool finite = factorise(inference, &search->at.information, problem->objective.frozen);
    bool is_maximum = finite && read_directions(inference, basis) && search->converged;
    bool at_limit = false;
    if (!finite)
        memset(inference->moved, true, (size_t)n);
    for (int64_t j = 0; j < n; j++) {
        inference->flags[j] = inference->moved[j] ? ZIC_FLAG_SEPARATED : ZIC_FLAG_NONE;
        at_limit |= inference->moved[j];
    }
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++)
            if (basis->aliased[part->first + j])
                inference->flags[part->first + part->column[j]] = ZIC_FLAG_ALIASED;
    zi_standardisation_to_user(basis, search->x, inference->estimate);
    zi_copy(inference->estimate + basis->size, search->x + basis->size, n - basis->size);
    inference->outcome = !is_maximum ? ZIC_OUTCOME_NOT_CONVERGED
                         : at_limit  ? ZIC_OUTCOME_BOUNDARY
                                     : ZIC_OUTCOME_CONVERGED;
    inference->limits = 0;
    inference->inflation_bound = NAN;
    if (!at_limit)
        return ZIC_OK;
    name_dispersion_limit(inference, basis, search->x);
    ZI_CHECK(name_zero_limit(inference, problem, search, error));
    const zi_standardised_part *zero = &basis->parts[ZI_ZERO];
    if (!is_maximum || !(inference->limits & ZI_LIMIT_NO_ZERO_PART) || zero->width > 1 ||
        !zero->has_intercept || problem->kernel->law.zeros != ZIC_ZEROS_INFLATED)
        return ZIC_OK;
    return zi_find_inflation_bound(problem, search, &inference->covariance,
                                   &inference->inflation_bound, error);
}

void zi_boundary_hold_flat(const zi_boundary_analysis *inference, int64_t count, bool *held)
{
    for (int64_t k = 0; inference->outcome == ZIC_OUTCOME_BOUNDARY && k < inference->size; k++)
        if (inference->factor.order[k] < count && !(inference->factor.pivots[k] > flat_share))
            held[inference->factor.order[k]] = true;
}

void zi_boundary_keep_limits(zi_boundary_analysis *inference, const zi_boundary_analysis *before,
                             int64_t count)
{
    for (int64_t j = 0; before->outcome == ZIC_OUTCOME_BOUNDARY && j < count; j++) {
        if (before->flags[j] != ZIC_FLAG_BOUNDARY && before->flags[j] != ZIC_FLAG_SEPARATED)
            continue;
        inference->flags[j] = before->flags[j];
        inference->limits |= before->limits;
        inference->inflation_bound = before->inflation_bound;
        if (inference->outcome == ZIC_OUTCOME_CONVERGED)
            inference->outcome = ZIC_OUTCOME_BOUNDARY;
    }
    zi_axpy(count, 1, before->flat, inference->flat);
}
