/* Sets features of the observed response against those of simulated ones. */
#include "predict/estimate_block.h"
#include "predict/simulator.h"

#include <math.h>

/* A simulated feature within this share of the observed one ties with it, but for rounding. */
static const double tie_share = 1e-12;

/* Sums are of distances from the first count, which keeps the variance from cancelling. */
typedef struct {
    double weight, zeros, origin, sum, squares, maximum;
    double padding[10]; /* keeps the tasks' tallies in separate cache lines */
} tally;

static void add_count(void *tallies, int64_t task, double y, double weight)
{
    tally *self = (tally *)tallies + task;
    self->origin = self->weight > 0 ? self->origin : y;
    double distance = y - self->origin;
    self->weight += weight;
    self->zeros += weight * (y == 0);
    self->sum += weight * distance;
    self->squares += weight * distance * distance;
    self->maximum = y > self->maximum ? y : self->maximum;
}

static void merge(tally *total, const tally *part)
{
    total->origin = total->weight > 0 ? total->origin : part->origin;
    double gap = part->origin - total->origin;
    total->weight += part->weight;
    total->zeros += part->zeros;
    total->sum += part->sum + part->weight * gap;
    total->squares += part->squares + gap * (2 * part->sum + part->weight * gap);
    total->maximum = fmax(total->maximum, part->maximum);
}

static void observe_block(void *context, zi_predictors *block, int64_t task)
{
    double weight[ZI_STRIDE], y[ZI_STRIDE];
    zi_predictors_weights(block, weight, y);
    for (int i = 0; i < block->count; i++)
        if (weight[i] > 0)
            add_count(context, task, y[i], weight[i]);
}

/* Writes the ZIC_FEATURE values `stride` apart, and clears the tallies. */
static void collect(tally *tallies, int64_t tasks, double *features, int64_t stride)
{
    tally total = {0};
    for (int64_t task = 0; task < tasks; task++) {
        merge(&total, &tallies[task]);
        tallies[task] = (tally){0};
    }
    double shift = total.sum / total.weight;
    features[ZIC_FEATURE_ZEROS * stride] = total.zeros / total.weight;
    features[ZIC_FEATURE_MEAN * stride] = total.origin + shift;
    features[ZIC_FEATURE_SD * stride] = sqrt(fmax(total.squares / total.weight - shift * shift, 0));
    features[ZIC_FEATURE_MAXIMUM * stride] = total.maximum;
}

/* The observed value counts as one more replicate, so the p-value is never 0. */
static double two_sided_p(double observed, const double *simulated, int64_t count)
{
    double slack = tie_share * observed, below = 1, above = 1;
    for (int64_t r = 0; r < count; r++) {
        below += simulated[r] <= observed + slack;
        above += simulated[r] >= observed - slack;
    }
    return fmin(1, 2 * fmin(below, above) / (double)(count + 1));
}

zic_status zic_prediction_check(const zic_prediction *prediction, int64_t replicates,
                                double *observed, double *lower, double *upper, double *p,
                                int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE(observed && lower && upper && p, "`observed`, `lower`, `upper` or `p` is NULL");
    ZI_REQUIRE_LENGTH(length, ZIC_FEATURE_LENGTH);
    ZI_REQUIRE(replicates >= 2 && replicates <= INT32_MAX,
               "`replicates` is %lld, but must be from 2 to %d", (long long)replicates, INT32_MAX);
    zic_status status;
    zi_simulator simulator;
    zi_prediction_pass *pass = &simulator.pass;
    ZI_TRY(zi_simulator_init(&simulator, prediction, ZI_CHECK_NEEDS,
                             ZI_PREDICT_OBSERVED | ZI_PREDICT_LIKELIHOOD, ZI_DRAW_EFFECTS, error));
    pass->rounds = replicates;
    tally *tallies = ZI_NEW(&pass->pool, tally, pass->tasks);
    double *simulated = ZI_NEW_RAW(&pass->pool, double, ZIC_FEATURE_LENGTH *replicates);
    ZI_TRY(zi_prediction_pass_run(pass, "Simulating", observe_block, tallies, error));
    collect(tallies, pass->tasks, observed, 1);
    for (int64_t r = 0; r < replicates; r++) {
        ZI_TRY(zi_simulator_run_weighted(&simulator, r, add_count, tallies, error));
        collect(tallies, pass->tasks, simulated + r, replicates);
    }
    for (int64_t feature = 0; feature < ZIC_FEATURE_LENGTH; feature++) {
        double summary[ZIC_ESTIMATE_LENGTH], *sample = simulated + feature * replicates;
        p[feature] = two_sided_p(observed[feature], sample, replicates);
        zi_summarise_sample(sample, replicates, prediction->level, summary);
        lower[feature] = summary[ZIC_ESTIMATE_LOWER];
        upper[feature] = summary[ZIC_ESTIMATE_UPPER];
    }
out:
    zi_prediction_pass_free(pass);
    return status;
}
