/* Whether a sample can be trusted, and what to change if not. */
#include "method/nuts/convergence.h"
#include "method/nuts/results.h"

#include <math.h>

/* The limits of Vehtari and others (2021) for R-hat and effective size, and Stan's for E-BFMI. */
static const double most_rhat = 1.01, least_ess_per_chain = 100, least_energy_fraction = 0.3,
                    most_deep_share = 0.01;
/* An effective size is itself uncertain, so advice on draws has a margin, and is rounded up. */
static const double advice_margin = 1.5, advice_unit = 100;

/* The parameter with the largest of `sign` times a diagnostic, where NaN is the worst of all. */
typedef struct {
    double value;
    const char *part, *name;
} extreme;

static extreme find_worst(const zic_fit *fit, int kind, double sign)
{
    extreme worst = {NAN, "", ""};
    bool found = false;
    for (int64_t j = 0; j < fit->size && !(found && isnan(worst.value)); j++) {
        double value = fit->values[kind][j];
        if (fit->flags[j] != ZIC_FLAG_NONE || (found && sign * value <= sign * worst.value))
            continue;
        worst = (extreme){value, zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)),
                          fit->names[j]};
        found = true;
    }
    return worst;
}

static void count_transitions(zic_fit *fit, const zi_sample *sample)
{
    const zi_bayes_options *options = &sample->options;
    double divergent = 0, deep = 0, fraction = INFINITY;
    for (int64_t draw = 0; draw < sample->total; draw++) {
        divergent += sample->sampler[ZIC_SAMPLER_DIVERGENT * sample->total + draw];
        deep += sample->sampler[ZIC_SAMPLER_DEPTH * sample->total + draw] == options->max_depth;
    }
    const double *energy = sample->sampler + ZIC_SAMPLER_ENERGY * sample->total;
    for (int64_t chain = 0; chain < options->chains; chain++)
        fraction =
            fmin(fraction, zi_energy_fraction(options->draws, energy + chain * options->draws));
    fit->statistics[ZIC_STATISTIC_DIVERGENCES] = divergent;
    fit->statistics[ZIC_STATISTIC_MAX_DEPTH_HITS] = deep;
    fit->statistics[ZIC_STATISTIC_EBFMI] = fraction;
    fit->statistics[ZIC_STATISTIC_GRADIENTS] = (double)sample->evaluations;
}

static void check_transitions(zic_fit *fit, const zi_sample *sample)
{
    const zi_bayes_options *options = &sample->options;
    const double *statistics = fit->statistics;
    if (statistics[ZIC_STATISTIC_DIVERGENCES] > 0)
        zi_fit_add_note(fit, ZIC_NOTE_SAMPLER,
                        "%.0f of the %lld draws followed a divergent transition, so part of the "
                        "posterior may have been missed. Raise the acceptance above %g, or give "
                        "weakly determined parameters narrower priors.",
                        statistics[ZIC_STATISTIC_DIVERGENCES], (long long)sample->total,
                        options->acceptance);
    if (statistics[ZIC_STATISTIC_MAX_DEPTH_HITS] > most_deep_share * (double)sample->total)
        zi_fit_add_note(fit, ZIC_NOTE_SAMPLER,
                        "%.0f of the %lld trajectories reached the greatest depth. Raise that "
                        "depth above %d, or lengthen the warm-up.",
                        statistics[ZIC_STATISTIC_MAX_DEPTH_HITS], (long long)sample->total,
                        options->max_depth);
    if (statistics[ZIC_STATISTIC_EBFMI] < least_energy_fraction)
        zi_fit_add_note(fit, ZIC_NOTE_SAMPLER,
                        "A chain's E-BFMI is %.2f, below %g, so it reaches the tails slowly. "
                        "Lengthen the warm-up, or choose priors with lighter tails.",
                        statistics[ZIC_STATISTIC_EBFMI], least_energy_fraction);
}

static extreme find_least_size(const zic_fit *fit)
{
    extreme bulk = find_worst(fit, ZIC_VALUES_ESS_BULK, -1);
    extreme tail = find_worst(fit, ZIC_VALUES_ESS_TAIL, -1);
    return tail.value < bulk.value ? tail : bulk;
}

bool zi_estimate_has_mixed(const zi_estimate *estimate)
{
    double *const *values = estimate->values;
    double needed = least_ess_per_chain * (double)estimate->draws->chains;
    for (int64_t j = 0; j < estimate->size; j++)
        if (estimate->flags[j] == ZIC_FLAG_NONE &&
            !(values[ZIC_VALUES_RHAT][j] <= most_rhat && values[ZIC_VALUES_ESS_BULK][j] >= needed &&
              !(values[ZIC_VALUES_ESS_TAIL][j] < needed)))
            return false;
    return true;
}

static void check_mixing(zic_fit *fit, const zi_bayes_options *options)
{
    extreme rhat = find_worst(fit, ZIC_VALUES_RHAT, 1), ess = find_least_size(fit);
    double needed = least_ess_per_chain * options->chains;
    if (!(rhat.value <= most_rhat))
        zi_fit_add_note(fit, ZIC_NOTE_SAMPLER,
                        "R-hat is %.3f for `%s` (%s), above %g, so the chains do not yet agree. "
                        "Raise the warm-up and the draws; if it stays high, the posterior has "
                        "several modes, and needs narrower priors or fewer terms.",
                        rhat.value, rhat.name, rhat.part, most_rhat);
    if (ess.value < needed)
        zi_fit_add_note(fit, ZIC_NOTE_SAMPLER,
                        "The effective sample size is %.0f for `%s` (%s), below the %.0f that "
                        "reliable means and intervals need. Raise the draws (times any thinning) "
                        "to about %.0f a chain.",
                        ess.value, ess.name, ess.part, needed,
                        advice_unit * ceil(advice_margin * options->draws * options->thin * needed /
                                           ess.value / advice_unit));
}

void zi_fit_judge_sample(zic_fit *fit, const zi_sample *sample)
{
    const zi_bayes_options *options = &sample->options;
    extreme rhat = find_worst(fit, ZIC_VALUES_RHAT, 1);
    extreme bulk = find_worst(fit, ZIC_VALUES_ESS_BULK, -1);
    extreme tail = find_worst(fit, ZIC_VALUES_ESS_TAIL, -1);
    int64_t notes = zic_fit_note_count(fit);
    count_transitions(fit, sample);
    check_transitions(fit, sample);
    check_mixing(fit, options);
    if (zic_fit_note_count(fit) > notes)
        zi_fit_set_stop(fit, ZIC_STOP_DIAGNOSTICS);

    zi_text text = {0};
    zi_text_add(&text, "Sampler\n  %d chain%s of %d draws", options->chains,
                options->chains > 1 ? "s" : "", options->draws);
    if (options->thin > 1)
        zi_text_add(&text, " (one in %d)", options->thin);
    zi_text_add(&text,
                " after %d warm-up iterations, adapted to acceptance %g\n"
                "  Largest R-hat %.3f; least effective sample size %.0f (bulk) and %.0f (tail)\n"
                "  Divergent transitions %.0f; at the greatest depth %.0f; least E-BFMI %.2f\n",
                options->warmup, options->acceptance, rhat.value, bulk.value, tail.value,
                fit->statistics[ZIC_STATISTIC_DIVERGENCES],
                fit->statistics[ZIC_STATISTIC_MAX_DEPTH_HITS],
                fit->statistics[ZIC_STATISTIC_EBFMI]);
    zi_fit_add_section(fit, &text);
}
