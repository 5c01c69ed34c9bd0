/* An aliased column equals a combination of others in every row that informs its part. In a new row
 * that breaks the identity, as one in an empty cell of an interaction does, the prediction would
 * depend on which column happened to be dropped. One uneven sum of the identities detects a break
 * in any. In the same way, one uneven sum of the directions in which the likelihood is flat detects
 * the rows that rest on a diverging coefficient. */
#include "result/estimable.h"

#include "data/survey.h"
#include "linalg/dense.h"

#include <math.h>
#include <stdlib.h>

/* An identity must hold this closely in the fitted rows, well inside the tolerance of new ones. */
static const double identity_tolerance = ZI_ESTIMABLE_TOLERANCE / 100;

/* Products with the flat direction that agree this closely are those of one cell. */
static const double same_cell = 1e-7;

/* Separation by a continuous covariate makes a cell of each row; so many are not worth keeping. */
enum {
    MOST_SEPARATED_CELLS = 4096
};

double zi_row_product(const zi_design_part *part, int64_t row, const double *coefficients)
{
    double sum = 0;
    for (const zi_column_group *group = part->groups; group < part->groups + part->group_count;
         coefficients += group++->width) {
        int64_t level = group->codes ? group->codes[row] : 0;
        if (level >= 0 && group->width > 0 && coefficients[level] != 0)
            sum += coefficients[level] * zi_vector_at(group->values, row, 1);
    }
    return sum;
}

/* The rows that were fitted and say something of a part, as a hurdle's zeros do not of its count
 * part. */
typedef struct {
    const zi_design_part *columns;
    int64_t count, *list;
} informing_rows;

/* There are none if the pool fails. */
static informing_rows find_informing(const zic_design *design, const zi_kernel *kernel, int part,
                                     zi_pool *pool)
{
    informing_rows rows = {&design->parts[part], 0, ZI_NEW_RAW(pool, int64_t, design->rows)};
    uint8_t *incomplete = ZI_NEW_RAW(pool, uint8_t, design->rows);
    if (pool->failed)
        return rows;
    zi_design_find_incomplete(design, 0, design->rows, incomplete);
    for (int64_t row = 0; row < design->rows; row++) {
        bool above = zi_vector_at(design->response, row, 0) > (double)kernel->law.threshold;
        if (!incomplete[row] && zi_observed_weight(design, row) > 0 &&
            zi_kernel_informs(kernel, above, part))
            rows.list[rows.count++] = row;
    }
    return rows;
}

static bool holds(informing_rows rows, const double *identity)
{
    for (int64_t k = 0; k < rows.count; k++)
        if (fabs(zi_row_product(rows.columns, rows.list[k], identity)) > identity_tolerance)
            return false;
    return true;
}

/* The basis gives an identity for each aliased column, which fails where a wide factor takes part
 * in it. Those are in the basis's `dependence`. */
static void add_identities(zic_fit *fit, informing_rows rows, const zi_standardisation *basis,
                           int k, double *identity)
{
    const zi_standardised_part *part = &basis->parts[k];
    double *direction = fit->null_direction + part->first;
    bool has_dependence = part->dependence && holds(rows, part->dependence);
    if (has_dependence)
        zi_copy(direction, part->dependence, part->width);
    for (int64_t j = 0; j < (has_dependence ? part->dense : part->width); j++) {
        if (!basis->aliased[part->first + j])
            continue;
        /* Without a dependence, an aliased level is one that has no rows. */
        if (j >= part->dense && part->dependence == NULL) {
            direction[part->column[j]] += zi_uneven_weight(j);
            continue;
        }
        zi_fill(identity, 0, part->width);
        identity[part->column[j]] = 1;
        for (int64_t i = 0; j < part->dense && i <= j; i++)
            identity[part->column[i]] = part->transform[j * part->dense + i];
        if (holds(rows, identity))
            zi_axpy(part->width, zi_uneven_weight(j), identity, direction);
    }
}

void zi_fit_find_null_direction(zic_fit *fit, const zic_design *design,
                                const zi_standardisation *basis)
{
    zi_kernel kernel;
    if (basis->aliased == NULL || memchr(basis->aliased, true, (size_t)basis->size) == NULL ||
        zi_kernel_init(&kernel, &fit->spec.law, ZI_ISA_BASELINE, NULL) != ZIC_OK)
        return;
    zi_pool scratch = {0};
    double *identity = ZI_NEW(&scratch, double, fit->size);
    fit->null_direction = ZI_NEW(&fit->pool, double, fit->size);
    for (int k = 0; k < ZI_DESIGN_PARTS && identity && fit->null_direction; k++)
        if (memchr(basis->aliased + basis->parts[k].first, true, (size_t)basis->parts[k].width))
            add_identities(fit, find_informing(design, &kernel, k, &scratch), basis, k, identity);
    fit->pool.failed |= scratch.failed;
    zi_pool_free(&scratch);
}

double zi_separated_count(const zi_response_distribution *law, int part, double eta, double trials)
{
    if (law->threshold > 0 || part == ZI_DISPERSION)
        return NAN;
    if (part == ZI_ZERO)
        return eta > 0 ? 0 : 1;
    return eta < 0 ? (double)zi_is_renormalised(law->zeros) : trials > 0 ? trials : NAN;
}

double zi_log_share(int part, double eta, double trials)
{
    return part == ZI_COUNT ? log(fmax(trials, 1)) - fabs(eta) : 0;
}

static double row_trials(const zic_design *design, const zi_kernel *kernel, int64_t row)
{
    return kernel->family->needs_trials ? zi_vector_at(design->trials, row, 0) : 0;
}

typedef struct {
    double at[ZI_CELL_LENGTH];
} cell;

static int by_part_and_product(const void *a, const void *b)
{
    const double *x = ((const cell *)a)->at, *y = ((const cell *)b)->at;
    int key = x[ZI_CELL_PART] != y[ZI_CELL_PART] ? ZI_CELL_PART : ZI_CELL_PRODUCT;
    return (x[key] > y[key]) - (x[key] < y[key]);
}

static bool is_in_cell(const double *numbers, double part, double product)
{
    return numbers[ZI_CELL_PART] == part && fabs(numbers[ZI_CELL_PRODUCT] - product) < same_cell;
}

/* Appends a cell for each of the part's diverging rows. Its size is NaN if the row's count is not
 * the one that separation implies. */
static int64_t list_rows(const zic_fit *fit, const zic_design *design, const zi_kernel *kernel,
                         int part, zi_pool *pool, cell *cells, int64_t count)
{
    const zi_design_part *columns = &design->parts[part];
    informing_rows rows = find_informing(design, kernel, part, pool);
    for (int64_t k = 0; k < rows.count; k++) {
        int64_t row = rows.list[k];
        double product = zi_row_product(columns, row, fit->flat_direction + fit->first[part]);
        if (!(fabs(product) > ZI_DIVERGENCE_TOLERANCE))
            continue;
        double eta = zi_row_product(columns, row, fit->estimate + fit->first[part]) +
                     zi_vector_at(columns->offset, row, 0);
        double y = zi_vector_at(design->response, row, 0), trials = row_trials(design, kernel, row);
        bool separated = (part == ZI_ZERO ? (double)(y > 0) : y) ==
                         zi_separated_count(&kernel->law, part, eta, trials);
        double weight = !zi_design_is_sampled(design) ? zi_observed_weight(design, row) : 1;
        cells[count++] = (cell){
            {part, product, separated ? log(weight) + zi_log_share(part, eta, trials) : NAN}};
    }
    return count;
}

static int64_t merge_cells(cell *cells, int64_t count)
{
    qsort(cells, (size_t)count, sizeof *cells, by_part_and_product);
    int64_t kept = 0;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        cell merged = cells[first];
        double *size = &merged.at[ZI_CELL_LOG_SIZE];
        for (end = first + 1; end < count && is_in_cell(merged.at, cells[end].at[ZI_CELL_PART],
                                                        cells[end].at[ZI_CELL_PRODUCT]);
             end++) {
            double other = cells[end].at[ZI_CELL_LOG_SIZE];
            *size = fmax(*size, other) + log1p(exp(-fabs(*size - other)));
        }
        if (!isnan(*size))
            cells[kept++] = merged;
    }
    return kept;
}

static bool has_separated(const zic_fit *fit, int part)
{
    for (int64_t j = fit->first[part]; j < fit->first[part + 1]; j++)
        if (fit->flags[j] == ZIC_FLAG_SEPARATED)
            return true;
    return false;
}

void zi_fit_find_separated_cells(zic_fit *fit, const zic_design *design, const zi_kernel *kernel)
{
    if (fit->flat_direction == NULL ||
        !(has_separated(fit, ZI_COUNT) || has_separated(fit, ZI_ZERO)))
        return;
    zi_pool scratch = {0};
    cell *cells = ZI_NEW_RAW(&scratch, cell, 2 * design->rows);
    int64_t count = 0;
    for (int part = ZI_COUNT; cells && part <= ZI_ZERO; part++)
        /* Absorbed effects are not among a row's columns, which are all that place it in a cell. */
        if (has_separated(fit, part) && design->parts[part].absorbed_count == 0)
            count = list_rows(fit, design, kernel, part, &scratch, cells, count);
    count = cells ? merge_cells(cells, count) : 0;
    if (count > 0 && count <= MOST_SEPARATED_CELLS) {
        fit->separated_cells = zi_pool_copy(&fit->pool, cells, count, sizeof *cells);
        fit->separated_cell_count = count;
    }
    fit->pool.failed |= scratch.failed;
    zi_pool_free(&scratch);
}

void zi_fit_add_vanished_cell(zic_fit *fit, const zic_design *design, double bound)
{
    const double tail = 0.025;
    /* Under sampling weights the likelihood's fall has no such meaning. */
    if (!(bound > 0) || fit->flat_direction == NULL || fit->has_offset[ZI_ZERO] ||
        zi_design_is_sampled(design))
        return;
    cell *cells = ZI_NEW(&fit->pool, cell, fit->separated_cell_count + 1);
    if (cells == NULL)
        return;
    cells[0] =
        (cell){{ZI_ZERO, fit->flat_direction[fit->first[ZI_ZERO]], log(log(tail) / log1p(-bound))}};
    if (fit->separated_cells)
        memcpy(cells + 1, fit->separated_cells, (size_t)fit->separated_cell_count * sizeof *cells);
    fit->separated_cells = (double *)cells;
    fit->separated_cell_count++;
}

double zi_fit_separated_rows(const zic_fit *fit, int part, double product, double eta,
                             double trials)
{
    for (int64_t c = 0; c < fit->separated_cell_count; c++) {
        const double *candidate = fit->separated_cells + c * ZI_CELL_LENGTH;
        if (is_in_cell(candidate, part, product))
            return exp(candidate[ZI_CELL_LOG_SIZE] - zi_log_share(part, eta, trials));
    }
    return NAN;
}
