/* Reads a fit's estimates, errors and intervals. */
#include "linalg/dense.h"
#include "result/small_sample.h"

static bool has_parameter(const zic_fit *fit, int64_t index)
{
    return fit && index >= 0 && index < fit->size;
}

int32_t zic_fit_outcome(const zic_fit *fit)
{
    return fit ? fit->outcome : -1;
}

int32_t zic_fit_choice(const zic_fit *fit, int32_t choice)
{
    if (fit == NULL)
        return -1;
    const int32_t values[] = {[ZIC_CHOICE_FAMILY] = fit->spec.law.family,
                              [ZIC_CHOICE_ZEROS] = fit->spec.law.zeros,
                              [ZIC_CHOICE_LINK] = fit->spec.law.link,
                              [ZIC_CHOICE_METHOD] = fit->spec.method,
                              [ZIC_CHOICE_PART] = -1,
                              [ZIC_CHOICE_OUTCOME] = fit->outcome,
                              [ZIC_CHOICE_FLAG] = -1,
                              [ZIC_CHOICE_FIT_KIND] = fit->kind,
                              [ZIC_CHOICE_STOP] = fit->stop};
    return choice >= 0 && choice < ZI_LENGTH(values) ? values[choice] : -1;
}

double zic_fit_statistic(const zic_fit *fit, int32_t statistic)
{
    /* A quasi-likelihood guides the search, but is no log-likelihood. */
    if (fit && statistic == ZIC_STATISTIC_LOGLIK && zi_fit_family(fit)->quasi)
        return NAN;
    return fit && statistic >= 0 && statistic < ZI_STATISTICS ? fit->statistics[statistic] : NAN;
}

int64_t zic_fit_parameter_count(const zic_fit *fit)
{
    return fit ? fit->size : -1;
}

const char *zic_fit_parameter_name(const zic_fit *fit, int64_t index)
{
    return has_parameter(fit, index) ? fit->names[index] : NULL;
}

int32_t zic_fit_parameter_part(const zic_fit *fit, int64_t index)
{
    if (!has_parameter(fit, index))
        return -1;
    return index < fit->first[ZI_ZERO]         ? ZIC_PART_COUNT
           : index < fit->first[ZI_DISPERSION] ? ZIC_PART_ZERO
           : index < fit->first[ZI_PREDICTORS] ? ZIC_PART_DISPERSION
                                               : ZIC_PART_LATENT;
}

int32_t zic_fit_parameter_flag(const zic_fit *fit, int64_t index)
{
    return has_parameter(fit, index) ? fit->flags[index] : -1;
}

int64_t zic_fit_note_count(const zic_fit *fit)
{
    int64_t count = 0;
    while (zic_fit_note(fit, count))
        count++;
    return fit ? count : -1;
}

static const zi_paragraph *find_note(const zic_fit *fit, int64_t index)
{
    for (const zi_paragraph *note = fit ? fit->notes : NULL; note; note = note->next)
        if (index-- == 0)
            return note;
    return NULL;
}

const char *zic_fit_note(const zic_fit *fit, int64_t index)
{
    const zi_paragraph *note = find_note(fit, index);
    return note ? note->text : NULL;
}

int32_t zic_fit_note_code(const zic_fit *fit, int64_t index)
{
    const zi_paragraph *note = find_note(fit, index);
    return note ? note->code : -1;
}

double zi_fit_standard_error(const zic_fit *fit, int64_t index)
{
    return fit->flags[index] == ZIC_FLAG_NONE
               ? sqrt(zi_covariance_variance(&fit->covariance, index))
               : NAN;
}

static double value_of(const zic_fit *fit, int32_t kind, int64_t j)
{
    if (fit->values[kind])
        return fit->values[kind][j];
    if (kind == ZIC_VALUES_CORRECTED_SE)
        return zi_parameter_uncertainty(fit, j).corrected_se;
    if (kind == ZIC_VALUES_DF)
        return zi_fit_is_posterior(fit) ? NAN : zi_parameter_uncertainty(fit, j).df;
    if (kind > ZIC_VALUES_P || fit->flags[j] == ZIC_FLAG_ALIASED)
        return NAN;
    if (kind == ZIC_VALUES_ESTIMATE)
        return fit->estimate[j];
    double se = zi_fit_standard_error(fit, j), z = fit->estimate[j] / se;
    if (kind == ZIC_VALUES_SE)
        return se;
    /* Zero is no interior value of a bounded parameter, and a posterior has no p-value. */
    if (fit->ranges[j] != ZI_RANGE_REAL || fit->quantiles)
        return NAN;
    return kind == ZIC_VALUES_Z
               ? z
               : zi_uncertainty_p(zi_parameter_uncertainty(fit, j), fit->estimate[j]);
}

zic_status zic_fit_values(const zic_fit *fit, int32_t kind, double *values, int64_t length,
                          zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(values);
    ZI_REQUIRE_LENGTH(length, fit->size);
    ZI_REQUIRE(kind >= 0 && kind < ZI_VALUE_KINDS, "`kind` %d is not a ZIC_VALUES vector", kind);
    for (int64_t j = 0; j < length; j++)
        values[j] = value_of(fit, kind, j);
    return ZIC_OK;
}

zic_status zic_fit_covariance(const zic_fit *fit, double *covariance, int64_t length,
                              zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(covariance);
    int64_t n = fit->size;
    ZI_REQUIRE_LENGTH(length, n * n);
    zi_pool pool = {0};
    zi_covariance_matrix(&fit->covariance, &pool, covariance);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    zi_pool_free(&pool);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; fit->flags[j] != ZIC_FLAG_NONE && i < n; i++)
            covariance[j * n + i] = covariance[i * n + j] = NAN;
    return status;
}

static double posterior_quantile(const zic_fit *fit, int64_t index, double probability)
{
    const double *sorted = fit->quantiles + index * fit->quantile_count;
    double place = probability * (double)(fit->quantile_count - 1);
    int64_t below = (int64_t)place, above = zi_min(below + 1, fit->quantile_count - 1);
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

double zi_range_move(int32_t range, double x, double distance)
{
    switch (range) {
    case ZI_RANGE_POSITIVE:
        return x * exp(distance / x);
    case ZI_RANGE_UNIT:
        return 1 / (1 + (1 - x) / x * exp(-distance / (x * (1 - x))));
    case ZI_RANGE_CORRELATION:
        return tanh(atanh(x) + distance / (1 - x * x));
    default:
        return x + distance;
    }
}

void zi_fit_interval(const zic_fit *fit, int64_t index, double se, double level, double bounds[2])
{
    double tail = (1 - level) / 2;
    double z = zi_uncertainty_multiplier(zi_parameter_uncertainty(fit, index), level);
    for (int side = 0; side < 2; side++)
        bounds[side] =
            fit->quantiles && !isnan(se)
                ? posterior_quantile(fit, index, side ? 1 - tail : tail)
                : zi_range_move(fit->ranges[index], fit->estimate[index], (side ? z : -z) * se);
}

zic_status zic_fit_intervals(const zic_fit *fit, double level, int32_t scale, double *estimate,
                             double *lower, double *upper, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_LENGTH(length, fit->size);
    ZI_REQUIRE(level > 0 && level < 1, "`level` is %g, but must lie between 0 and 1", level);
    ZI_REQUIRE(scale == ZIC_SCALE_LINK || scale == ZIC_SCALE_RATIO, "`scale` %d is not a ZIC_SCALE",
               scale);
    double *outputs[] = {lower, upper, estimate};
    for (int64_t j = 0; j < length; j++) {
        double values[3] = {[2] = value_of(fit, ZIC_VALUES_ESTIMATE, j)};
        zi_fit_interval(fit, j, zi_fit_standard_error(fit, j), level, values);
        for (int k = 0; k < 3; k++)
            if (outputs[k])
                outputs[k][j] = scale == ZIC_SCALE_RATIO && j < fit->first[ZI_PREDICTORS]
                                    ? exp(values[k])
                                    : values[k];
    }
    return ZIC_OK;
}
