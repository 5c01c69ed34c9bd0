#include "method/nuts/transition.h"

#include "density/special.h"

#include <math.h>

enum {
    MOST_DOUBLINGS = 50 /* of a first step size, or halvings: more than a double has digits */
};

/* An error in the energy beyond which the integrator has left the level set. */
static const double divergent_error = 1000;

/* A run of steps: the momenta of its first and last, and the sum of them all. */
typedef struct zi_subtree {
    double *first, *last, *sum;
} subtree;

static zi_phase_point new_point(zi_pool *pool, int padded)
{
    return (zi_phase_point){ZI_NEW(pool, double, padded), ZI_NEW(pool, double, padded),
                            ZI_NEW(pool, double, padded)};
}

void zi_nuts_init(zi_nuts *nuts, zi_pool *pool, zi_metric *metric, int max_depth, zi_team *team)
{
    int n = metric->padded;
    *nuts = (zi_nuts){.metric = metric,
                      .team = team,
                      .max_depth = max_depth,
                      .current = new_point(pool, n),
                      .ends = {new_point(pool, n), new_point(pool, n)},
                      .candidate = new_point(pool, n),
                      .subtrees = ZI_NEW(pool, subtree, max_depth + 1)};
    for (int depth = 0; nuts->subtrees && depth <= max_depth; depth++)
        nuts->subtrees[depth] =
            (subtree){ZI_NEW(pool, double, n), ZI_NEW(pool, double, n), ZI_NEW(pool, double, n)};
}

static double dot(const zi_nuts *self, const double *x, const double *y)
{
    double sum = 0;
    self->metric->ops->project(self->metric->padded, 1, x, y, &sum, 1);
    return sum;
}

static void add(const zi_nuts *self, double alpha, const double *x, double *y)
{
    self->metric->ops->combine(self->metric->padded, 1, x, &alpha, y);
}

static void copy_position(const zi_nuts *self, zi_phase_point *target, const zi_phase_point *source)
{
    zi_copy(target->q, source->q, self->metric->padded);
    zi_copy(target->gradient, source->gradient, self->metric->padded);
    target->log_density = source->log_density;
    target->energy = source->energy;
}

bool zi_nuts_settle(zi_nuts *nuts)
{
    zi_phase_point *at = &nuts->current;
    at->log_density = zi_metric_evaluate(nuts->metric, at->q, at->gradient);
    return isfinite(at->log_density) && isfinite(dot(nuts, at->gradient, at->gradient));
}

static void set_energy(const zi_nuts *self, zi_phase_point *at)
{
    double energy = dot(self, at->p, at->p) / 2 - at->log_density;
    at->energy = isnan(energy) ? INFINITY : energy;
}

static void leapfrog(zi_nuts *self, zi_phase_point *at, double step)
{
    add(self, step / 2, at->gradient, at->p);
    add(self, step, at->p, at->q);
    at->log_density = zi_metric_evaluate(self->metric, at->q, at->gradient);
    add(self, step / 2, at->gradient, at->p);
    set_energy(self, at);
}

/* Draws a momentum, and puts both ends of the trajectory at the current point. */
static void start_trajectory(zi_nuts *self)
{
    for (int64_t i = 0; i < self->metric->density.size; i++)
        self->current.p[i] = zi_random_normal(&self->random);
    set_energy(self, &self->current);
    self->start_energy = self->current.energy;
    for (int side = 0; side < 2; side++) {
        copy_position(self, &self->ends[side], &self->current);
        zi_copy(self->ends[side].p, self->current.p, self->metric->padded);
    }
}

void zi_nuts_find_step_size(zi_nuts *nuts)
{
    bool grow = false;
    for (int round = 0; round < MOST_DOUBLINGS; round++) {
        start_trajectory(nuts);
        leapfrog(nuts, &nuts->ends[0], nuts->step_size);
        bool accepted = nuts->ends[0].energy - nuts->start_energy < M_LN2;
        if (round > 0 && accepted != grow)
            break;
        grow = accepted;
        nuts->step_size *= grow ? 2 : 0.5;
    }
    nuts->step_size *= grow ? 0.5 : 1;
}

/* One step. Replacing the candidate in proportion to weight samples the new half multinomially. */
static bool take_step(zi_nuts *self, zi_phase_point *end, double step, subtree *leaf)
{
    leapfrog(self, end, step);
    double log_weight = self->start_energy - end->energy;
    self->made.steps++;
    self->made.acceptance += exp(fmin(log_weight, 0));
    self->made.divergent = log_weight < -divergent_error;
    if (self->made.divergent || zi_team_poll(self->team, NULL) != ZIC_OK)
        return false;
    self->log_weight = zi_log_add(self->log_weight, log_weight);
    if (zi_random_uniform(&self->random) < exp(log_weight - self->log_weight))
        copy_position(self, &self->candidate, end);
    zi_copy(leaf->first, end->p, self->metric->padded);
    zi_copy(leaf->last, end->p, self->metric->padded);
    zi_copy(leaf->sum, end->p, self->metric->padded);
    return true;
}

/* Whether a run, with the step beside its `near` end added, still moves apart at both ends. */
static bool extends(const zi_nuts *self, const double *sum, const double *far, const double *beside)
{
    return dot(self, sum, far) + dot(self, beside, far) > 0 &&
           dot(self, sum, beside) + dot(self, beside, beside) > 0;
}

static void swap(double **a, double **b)
{
    double *held = *a;
    *a = *b;
    *b = held;
}

/* Appends `later` to `run`, each of 2^depth steps. False at a U-turn of the whole, or across the
 * seam, which the whole can hide when it has gone full circle. */
static bool join(const zi_nuts *self, subtree *run, subtree *later, int depth)
{
    if (depth > 0 && !(extends(self, run->sum, run->first, later->first) &&
                       extends(self, later->sum, later->last, run->last)))
        return false;
    add(self, 1, later->sum, run->sum);
    swap(&run->last, &later->last);
    return dot(self, run->sum, run->first) > 0 && dot(self, run->sum, run->last) > 0;
}

/* Takes 2^depth steps into subtrees[1]. Runs of equal length are joined as a binary counter
 * carries, so the stack of them is never deeper than `depth` + 1. */
static bool build(zi_nuts *self, zi_phase_point *end, double step, int depth)
{
    subtree *top = self->subtrees;
    self->log_weight = -INFINITY;
    for (int64_t taken = 0; taken < (int64_t)1 << depth; taken++) {
        if (!take_step(self, end, step, ++top))
            return false;
        for (int level = 0; taken >> level & 1; level++, top--)
            if (!join(self, top - 1, top, level))
                return false;
    }
    return true;
}

zi_transition zi_nuts_transition(zi_nuts *nuts)
{
    subtree *whole = nuts->subtrees;
    start_trajectory(nuts);
    nuts->made = (zi_transition){0};
    zi_copy(whole->first, nuts->current.p, nuts->metric->padded);
    zi_copy(whole->last, nuts->current.p, nuts->metric->padded);
    zi_copy(whole->sum, nuts->current.p, nuts->metric->padded);
    double log_weight = 0;
    for (int last_side = 0; nuts->made.depth < nuts->max_depth;) {
        int side = (int)(zi_random_bits(&nuts->random) >> 63);
        if (side != last_side)
            swap(&whole->first, &whole->last);
        last_side = side;
        if (!build(nuts, &nuts->ends[side], side ? nuts->step_size : -nuts->step_size,
                   nuts->made.depth))
            break;
        /* Favouring the new half moves the chain further, and keeps the density invariant. */
        if (zi_random_uniform(&nuts->random) < exp(nuts->log_weight - log_weight))
            copy_position(nuts, &nuts->current, &nuts->candidate);
        log_weight = zi_log_add(log_weight, nuts->log_weight);
        if (!join(nuts, whole, whole + 1, nuts->made.depth++))
            break;
    }
    nuts->made.acceptance /= (double)nuts->made.steps;
    return nuts->made;
}
