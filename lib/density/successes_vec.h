/* What the families of successes in trials share, for *.isa.c files. Their count predictor is the
 * log odds of a success. */
#pragma once

#include "density/family_vec.h"

#define zi_successes_log_mean ZI_ISA(zi_successes_log_mean)
#define zi_successes_from_predictors ZI_ISA(zi_successes_from_predictors)
#define zi_successes_complete ZI_ISA(zi_successes_complete)
#define zi_successes_start ZI_ISA(zi_successes_start)

/* A sum over counts may pass the number of trials. */
VEC_INLINE vec vec_failures(const zi_rows *rows, int i)
{
    return vec_at_least(vec_load(rows->trials + i) - vec_load(rows->y + i), 0);
}

/* The members of zi_family with the same names. */
void zi_successes_log_mean(const zi_rows *rows, double *value, double *slope);
void zi_successes_from_predictors(zi_parameters *parameters);
const char *zi_successes_complete(zi_parameters *parameters);
void zi_successes_start(const zi_parameters *moments, double predictor[ZI_PREDICTORS]);
