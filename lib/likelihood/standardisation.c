#include "likelihood/standardisation.h"

#include <math.h>
#include <stdlib.h>

double zi_uneven_weight(int64_t j)
{
    return 1.5 + sin((double)j) / 2;
}

static const zi_level_tie *first_tie(const zi_standardised_part *part, int64_t j)
{
    return part->ties ? part->ties[j] : NULL;
}

void zi_standardisation_add_form(const zi_standardised_part *part, int64_t j, double multiple,
                                 double *form)
{
    if (j >= part->dense)
        form[j] += multiple * part->scale[j];
    for (int64_t k = j; k < part->dense; k++)
        form[k] += multiple * part->transform[k * part->dense + j];
    for (const zi_level_tie *tie = first_tie(part, j); tie; tie = tie->next)
        form[tie->coordinate] += multiple * tie->weight;
}

/* Row j of the part's map times `working`; `size` receives the sum of the terms' magnitudes. */
static double map_row(const zi_standardised_part *part, int64_t j, const double *working,
                      double *size)
{
    double sum = j < part->dense ? 0 : part->scale[j] * working[j];
    *size = fabs(sum);
    for (int64_t k = j; k < part->dense; k++) {
        double term = part->transform[k * part->dense + j] * working[k];
        sum += term;
        *size += fabs(term);
    }
    for (const zi_level_tie *tie = first_tie(part, j); tie; tie = tie->next) {
        sum += tie->weight * working[tie->coordinate];
        *size += fabs(tie->weight * working[tie->coordinate]);
    }
    return sum;
}

void zi_standardisation_to_user(const zi_standardisation *basis, const double *working,
                                double *user)
{
    double size;
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++)
            user[part->first + part->column[j]] = map_row(part, j, working + part->first, &size);
}

void zi_standardisation_to_working(const zi_standardisation *basis, const double *user,
                                   double *working)
{
    double size;
    zi_fill(working, 0, basis->size);
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = part->width - 1; j >= 0; j--) {
            if (basis->aliased[part->first + j])
                continue;
            double rest = user[part->first + part->column[j]] -
                          map_row(part, j, working + part->first, &size);
            working[part->first + j] =
                rest / (j < part->dense ? part->transform[j * part->dense + j] : part->scale[j]);
        }
}

void zi_standardisation_mark_moved(const zi_standardisation *basis, const double *direction,
                                   bool *moved)
{
    const double cancelled_share = 1e-4; /* of its terms, below which a change is only rounding */
    double size;
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++) {
            double change = map_row(part, j, direction + part->first, &size);
            moved[part->first + part->column[j]] |= fabs(change) > cancelled_share * size;
        }
}

typedef struct {
    int64_t place;
    double value;
} entry;

static int by_place(const void *a, const void *b)
{
    int64_t x = ((const entry *)a)->place, y = ((const entry *)b)->place;
    return (x > y) - (x < y);
}

/* Lists `weight` times a working row's sparse entries as the user's row `user`. Without `entries`
 * it only counts them. */
static int64_t list_row(const zi_covariance *working, int64_t row, double weight, int64_t user,
                        entry *entries, int64_t count)
{
    for (int64_t e = working->start[row]; e < working->start[row + 1]; e++) {
        if (entries && working->value[e] != 0)
            entries[count] =
                (entry){working->column[e] * working->size + user, weight * working->value[e]};
        count += working->value[e] != 0;
    }
    return count;
}

/* Dense coordinates lie in the border, so only levels have entries in the sparse columns. */
static int64_t list_sparse(const zi_standardisation *basis, const zi_covariance *working,
                           entry *entries)
{
    int64_t count = 0;
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++) {
            int64_t user = part->first + part->column[j];
            if (j >= part->dense)
                count = list_row(working, part->first + j, part->scale[j], user, entries, count);
            for (const zi_level_tie *tie = first_tie(part, j); tie; tie = tie->next)
                count = list_row(working, part->first + tie->coordinate, tie->weight, user, entries,
                                 count);
        }
    return count;
}

/* `dense` holds the user's form of the other columns. */
static zi_covariance map_sparse(const zi_standardisation *basis, const zi_covariance *working,
                                const double *dense, zi_pool *scratch, zi_pool *pool)
{
    int64_t n = working->size, listed = list_sparse(basis, working, NULL), count = 0;
    int64_t length = n * (working->rank - working->sparse);
    entry *entries = ZI_NEW_RAW(scratch, entry, listed);
    int64_t *places = ZI_NEW_RAW(scratch, int64_t, listed + length);
    double *values = ZI_NEW(scratch, double, listed + length);
    if (scratch->failed)
        return (zi_covariance){n};
    list_sparse(basis, working, entries);
    qsort(entries, (size_t)listed, sizeof *entries, by_place);
    for (int64_t k = 0; k < listed; k++) {
        count += k == 0 || entries[k].place != entries[k - 1].place;
        places[count - 1] = entries[k].place;
        values[count - 1] += entries[k].value;
    }
    for (int64_t k = 0; k < length; k++)
        if (dense[k] != 0) {
            places[count] = working->sparse * n + k;
            values[count++] = dense[k];
        }
    return zi_covariance_from_entries(pool, n, working->rank, count, places, values);
}

zi_covariance zi_standardisation_map_covariance(const zi_standardisation *basis,
                                                const zi_covariance *working, zi_pool *pool)
{
    zi_pool scratch = {0};
    int64_t n = working->size, columns = working->rank - working->sparse;
    zi_covariance user = {n, working->rank,
                          ZI_NEW_RAW(working->sparse ? &scratch : pool, double, n *columns)};
    for (int64_t k = 0; user.dense && k < columns; k++) {
        const double *column = working->dense + k * n;
        zi_standardisation_to_user(basis, column, user.dense + k * n);
        zi_copy(user.dense + k * n + basis->size, column + basis->size, n - basis->size);
    }
    if (working->sparse && user.dense)
        user = map_sparse(basis, working, user.dense, &scratch, pool);
    pool->failed |= scratch.failed;
    zi_pool_free(&scratch);
    return user;
}
