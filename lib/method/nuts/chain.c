#include "method/nuts/chain.h"

#include <math.h>

enum {
    FIRST_WINDOW = 25,
    MOST_STARTS = 60
};

/* Starts are this many times as spread as the normal approximation, so that chains which agree
 * have had to find each other. */
static const double start_spread = 2;

/* A start may lie this far below the centre's log density, and this much more for each coordinate:
 * several times what a normal would give. Each refusal draws the next start nearer. */
static const double start_fall = 100, start_fall_each = 10, start_shrinkage = 0.8;

/* Warm-up spends its first tenth reaching the typical set, and its last fifth on the step size. */
enum {
    APPROACH_PART = 10,
    SETTLING_PART = 5
};

/* Nesterov's dual averaging of the log step size, with Hoffman and Gelman's (2014) t0 and kappa.
 * Gamma is twice theirs, as the metric starts near its goal and the step size need not roam. */
static const double averaging_t0 = 10, averaging_gamma = 0.1, averaging_kappa = 0.75;

typedef struct {
    double origin, shortfall, average, count;
} averager;

static averager start_averaging(zi_nuts *nuts)
{
    zi_nuts_find_step_size(nuts);
    return (averager){.origin = log(2 * nuts->step_size), .average = log(nuts->step_size)};
}

static double next_step_size(averager *self, double shortfall)
{
    self->count++;
    self->shortfall += (shortfall - self->shortfall) / (self->count + averaging_t0);
    double log_step = self->origin - sqrt(self->count) / averaging_gamma * self->shortfall;
    self->average += (log_step - self->average) * pow(self->count, -averaging_kappa);
    return exp(log_step);
}

/* Draws nearer the centre for as long as the density is far below what a normal one would be. */
static zic_status start(zi_nuts *nuts, zic_error **error)
{
    const zi_density *density = &nuts->metric->density;
    zi_fill(nuts->current.q, 0, density->size);
    zi_nuts_settle(nuts);
    double least = nuts->current.log_density - start_fall - start_fall_each * (double)density->size,
           shrink = 1;
    for (int attempt = 0; attempt < MOST_STARTS; attempt++) {
        for (int64_t i = 0; i < density->size; i++)
            nuts->current.q[i] =
                shrink * (i < density->dense ? start_spread : 1) * zi_random_normal(&nuts->random);
        if (zi_nuts_settle(nuts) && nuts->current.log_density >= least)
            return ZIC_OK;
        shrink *= start_shrinkage;
    }
    return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                   "the posterior density is not finite at any starting point");
}

static zic_status advance(zi_nuts *nuts, const zi_chain_plan *plan, zi_transition *made,
                          zic_error **error)
{
    *made = zi_nuts_transition(nuts);
    zi_team_set_fraction(nuts->team, (double)++*plan->finished / (double)plan->iterations);
    return zi_team_poll(nuts->team, error);
}

/* Windows double, and the last takes what would be too little for another. */
static int64_t window_end(int64_t first, int64_t length, int64_t last)
{
    return first + 3 * length > last ? last : first + length;
}

static zic_status warm_up(zi_nuts *nuts, const zi_chain_plan *plan, zic_error **error)
{
    int64_t first = plan->warmup / APPROACH_PART,
            last = plan->warmup - plan->warmup / SETTLING_PART;
    int64_t length = FIRST_WINDOW, end = window_end(first, length, last);
    nuts->step_size = 1;
    averager steps = start_averaging(nuts);
    for (int64_t done = 1; done <= plan->warmup && !*plan->abandoned; done++) {
        zi_transition made;
        ZI_CHECK(advance(nuts, plan, &made, error));
        nuts->step_size = next_step_size(&steps, plan->acceptance - made.acceptance);
        if (done <= first || done > last || last - first < FIRST_WINDOW)
            continue;
        zi_metric_observe(nuts->metric, nuts->current.q, nuts->current.gradient);
        if (done < end)
            continue;
        ZI_CHECK(zi_metric_adapt(nuts->metric, nuts->current.q, error));
        zi_nuts_settle(nuts);
        steps = start_averaging(nuts);
        length *= 2;
        end = window_end(done, length, last);
    }
    nuts->step_size = exp(steps.average);
    return ZIC_OK;
}

zic_status zi_chain_run(zi_nuts *nuts, const zi_chain_plan *plan, int64_t number, zic_error **error)
{
    zi_random_init(&nuts->random, plan->seed, (uint64_t)number);
    zi_metric_reset(nuts->metric, plan->centre, plan->root);
    ZI_CHECK(start(nuts, error));
    ZI_CHECK(warm_up(nuts, plan, error));
    for (int64_t draw = 0; draw < plan->draws && !*plan->abandoned; draw++) {
        zi_transition made = {0};
        for (int64_t i = 0; i < plan->thin; i++) {
            bool diverged = made.divergent;
            ZI_CHECK(advance(nuts, plan, &made, error));
            made.divergent |= diverged;
        }
        plan->record(plan->context, draw, zi_metric_map(nuts->metric, nuts->current.q), nuts,
                     &made);
    }
    return ZIC_OK;
}
