#include "fitting/handover.h"

#include "result/fitted_latent.h"
#include "result/posterior.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <zicount/inla.h>
#include <zicount/posterior.h>

/* Standard deviations are to be within 15% of the truth, and the sampler's own error is about 5%.
 * A gap of a quarter of a standard deviation costs a 95% interval under 1% of its coverage. */
static const double most_sd_gap = 0.1, most_mean_gap = 0.25;

/* Predictions take an approximation's coefficients as normal. The log of a rate that rests on k
 * events has a skewness of 1 / sqrt(k), and beyond this that makes the rate's error 15% too large.
 */
static const double most_skewness = 0.5;

zic_spec zi_checking_spec(const zic_spec *spec)
{
    zic_spec checking = *spec;
    zi_bayes_options *options = &checking.bayes;
    checking.method = ZIC_METHOD_NUTS;
    options->chains = options->warmup = options->draws = options->thin = options->max_depth = 0;
    options->acceptance = 0;
    return checking;
}

typedef struct {
    double centre, spread;
} summary;

/* A range need have no mean, so the log's quantiles at a standard deviation either side serve. */
static summary summarise(const zic_fit *fit, int64_t j)
{
    static const double one_sd = 0.6827;
    int64_t hyper = j - fit->first[ZI_PREDICTORS];
    if (hyper < 0 || fit->latent->terms.hypers[hyper].role != ZI_HYPER_RANGE)
        return (summary){fit->estimate[j], zi_fit_standard_error(fit, j)};
    double bounds[2];
    zi_fit_interval(fit, j, NAN, one_sd, bounds);
    return (summary){log(bounds[1] * bounds[0]) / 2, log(bounds[1] / bounds[0]) / 2};
}

static bool is_skewed(const zic_fit *sampled, int64_t j)
{
    int64_t total = sampled->posterior->total;
    return j < sampled->first[ZI_DISPERSION] &&
           fabs(gsl_stats_skew(sampled->posterior->parameters + j * total, 1, (size_t)total)) >
               most_skewness;
}

static bool agree(const zic_fit *fit, const zic_fit *sampled)
{
    for (int64_t j = 0; j < fit->size; j++) {
        if (fit->flags[j] != ZIC_FLAG_NONE)
            continue;
        summary found = summarise(fit, j), right = summarise(sampled, j);
        if (is_skewed(sampled, j) ||
            !(fabs(found.spread - right.spread) <= most_sd_gap * right.spread &&
              fabs(found.centre - right.centre) <= most_mean_gap * right.spread))
            return false;
    }
    return fabs(fit->statistics[ZIC_STATISTIC_WAIC] - sampled->statistics[ZIC_STATISTIC_WAIC]) <=
           most_mean_gap * sampled->statistics[ZIC_STATISTIC_WAIC_SE];
}

zic_status zi_fit_settle_doubt(zic_fit **fit, zic_fit *sampled, const char *doubt,
                               zic_error **error)
{
    zic_fit *approximate = *fit;
    if (approximate && approximate->stop == ZIC_STOP_FINISHED && agree(approximate, sampled)) {
        zic_fit_free(sampled);
        zi_fit_add_note(approximate, ZIC_NOTE_APPROXIMATION,
                        "As %s, the approximation was checked against NUTS, and agrees.", doubt);
        return ZI_POOL_STATUS(&approximate->pool, error);
    }
    *fit = sampled;
    zi_fit_add_note(sampled, ZIC_NOTE_APPROXIMATION,
                    "INLA handed over to NUTS: %s, and its approximation was not close enough.",
                    doubt);
    if (approximate) {
        double log_marginal = approximate->statistics[ZIC_STATISTIC_LOG_MARGINAL];
        sampled->statistics[ZIC_STATISTIC_LOG_MARGINAL] = log_marginal;
        zi_text text = {0};
        zi_text_add(&text, "Log marginal likelihood about %.1f, by INLA\n", log_marginal);
        zi_fit_add_section(sampled, &text);
    }
    zic_fit_free(approximate);
    return ZI_POOL_STATUS(&sampled->pool, error);
}
