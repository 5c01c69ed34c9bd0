#include "likelihood/standardisation.h"

#include <math.h>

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
    double size;
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++) {
            double change = map_row(part, j, direction + part->first, &size);
            moved[part->first + part->column[j]] |= fabs(change) > 1e-4 * size;
        }
}
