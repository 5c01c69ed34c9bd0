#include "density/successes_vec.h"

void zi_successes_log_mean(const zi_rows *rows, double *value, double *slope)
{
    zi_logistic chance;
    zi_logistic_of(&chance, rows->count, rows->predictor[ZI_COUNT]);
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(&chance, i);
        vec_store(value + i, vec_log(vec_load(rows->trials + i)) + s.log_p);
        vec_store(slope + i, s.q);
    }
}

void zi_successes_from_predictors(zi_parameters *parameters)
{
    double odds = parameters->mean;
    parameters->chance = (zi_tails){1 / (1 + 1 / odds), 1 / (1 + odds)};
    parameters->mean = NAN;
}

const char *zi_successes_complete(zi_parameters *parameters)
{
    double n = parameters->trials, mean = parameters->mean;
    if (isnan(mean))
        parameters->mean = n * parameters->chance.lower;
    else
        parameters->chance = mean == 0 ? (zi_tails){0, 1} : (zi_tails){mean / n, (n - mean) / n};
    return mean > n ? "the mean exceeds the number of trials" : NULL;
}

void zi_successes_start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    const double greatest = 0.99; /* keeps the logit finite where every trial succeeds */
    double p = fmin(moments->mean / moments->trials, greatest);
    predictor[ZI_COUNT] = log(p / (1 - p));
}
