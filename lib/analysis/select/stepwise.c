/* The stepwise search. The moves of one step are fitted in parallel, each from the present fit. */
#include "analysis/select/stepwise.h"

#include "analysis/tests/term_subsets.h"
#include "analysis/tests/wald.h"
#include "base/jobs.h"
#include "data/survey.h"
#include "fitting/builder.h"
#include "variance/robust.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Criteria this close are a tie, as when a term is aliased. */
static const double tie = 1e-6;

/* Added to the criterion for each slope of a zero part that the rows do not determine. Such a slope
 * can stand in for the same term of the count part, so noise has two ways in. In
 * tests/calibration/choosing.c this brings it back to the rate that AIC has in a regular model. */
static const double slope_charge = 0.75;

/* The least gain in log-likelihood that shows in two decimals. */
static const double visible_gain = 0.005;

typedef struct {
    zic_stepwise *result;
    zi_team team;
    zi_pool pool;
    zi_selection selection;
    const char **labels; /* in the result's pool */
    bool may_drop, may_add, *subset, *kept;
    zi_trace *moves;
    zic_fit **fits; /* of this step's moves, by term */
    double positive_counts;
    char stage[32];
} searcher;

static zic_status keep_term(searcher *self, const char *name, zic_error **error)
{
    const zi_selection *selection = &self->selection;
    int32_t named_part = -1;
    size_t prefix = zi_read_part_prefix(name, &named_part);
    bool found = false;
    for (int64_t t = 0; t < selection->count; t++) {
        int32_t part = zi_selection_part(selection, t);
        const zi_fixed_term *term = &selection->terms[t];
        if (strcmp(term->label, name) != 0 &&
            (part != named_part || strcmp(term->label, name + prefix) != 0))
            continue;
        found = true;
        for (int64_t other = selection->first[part]; other < selection->first[part + 1]; other++)
            self->kept[other] |= other == t || zi_term_is_marginal(&selection->terms[other], term);
    }
    ZI_REQUIRE(found, "the model has no term `%s` to keep", name);
    return ZIC_OK;
}

static double count_coefficients(const zic_fit *fit, int predictor)
{
    double count = 0;
    for (int64_t j = fit->first[predictor]; j < fit->first[predictor + 1]; j++)
        count += fit->flags[j] != ZIC_FLAG_ALIASED;
    return count;
}

/* Only the positive counts tell of a dispersion, so AIC gets Hurvich and Tsai's (1989) correction
 * for as many rows. */
static double stabilising_charge(const searcher *self, const zic_fit *fit)
{
    if (!fit->stabilised)
        return 0;
    double charge =
        2 * fit->stabilising_penalty + slope_charge * fmax(count_coefficients(fit, ZI_ZERO) - 1, 0);
    double dispersions = count_coefficients(fit, ZI_DISPERSION);
    double k = count_coefficients(fit, ZI_COUNT) + dispersions;
    if (dispersions > 0 && self->result->criterion == ZIC_STATISTIC_AIC)
        charge += 2 * k * (k + 1) / fmax(self->positive_counts - k - 1, 1);
    return charge;
}

static void describe(const searcher *self, const zic_fit *fit, zi_trace *entry)
{
    entry->values[ZIC_TRACE_DF] = fit->statistics[ZIC_STATISTIC_DF];
    entry->values[ZIC_TRACE_LOGLIK] = fit->statistics[ZIC_STATISTIC_LOGLIK];
    entry->values[ZIC_TRACE_CRITERION] =
        fit->outcome == ZIC_OUTCOME_NOT_CONVERGED
            ? NAN
            : fit->statistics[self->result->criterion] + stabilising_charge(self, fit);
}

static zic_status try_move(void *context, int64_t move, int worker, zi_team *team,
                           zic_error **error)
{
    const searcher *self = context;
    int64_t term = self->moves[move].term;
    ZI_CHECK(zi_selection_fit_moved(&self->selection, self->subset, term, self->result->fit, false,
                                    team, &self->fits[term], error));
    describe(self, self->fits[term], &self->moves[move]);
    return ZIC_OK;
}

static double score(const zi_trace *entry)
{
    return fmin(entry->values[ZIC_TRACE_CRITERION], INFINITY);
}

/* Of moves that tie, the later term goes first, as it is the one found aliased. */
static int compare_moves(const void *first, const void *second)
{
    const zi_trace *a = first, *b = second;
    double x = rint(score(a) / tie), y = rint(score(b) / tie);
    return x != y ? (x > y) - (x < y) : (a->term < b->term) - (a->term > b->term);
}

static zic_status extend_trace(zic_stepwise *result, const zi_trace *entries, int64_t count,
                               zic_error **error)
{
    if (result->count + count > result->capacity) {
        result->capacity = 2 * (result->count + count);
        zi_trace *longer = ZI_NEW(&result->pool, zi_trace, result->capacity);
        ZI_CHECK(ZI_POOL_STATUS(&result->pool, error));
        for (int64_t k = 0; k < result->count; k++)
            longer[k] = result->trace[k];
        result->trace = longer;
    }
    for (int64_t k = 0; k < count; k++)
        result->trace[result->count++] = entries[k];
    return ZIC_OK;
}

/* Lists the moves from the present subset, but for the one that undoes the last. */
static int64_t list_moves(searcher *self, const zi_trace *last)
{
    int64_t count = 0;
    for (int64_t t = 0; t < self->selection.count; t++) {
        bool allowed = self->subset[t] ? self->may_drop && !self->kept[t] : self->may_add;
        if (allowed && t != last->term && zi_selection_can_move(&self->selection, self->subset, t))
            self->moves[count++] =
                (zi_trace){self->labels[t],
                           t,
                           {[ZIC_TRACE_STEP] = last->values[ZIC_TRACE_STEP] + 1,
                            [ZIC_TRACE_MOVE] = self->subset[t] ? ZIC_MOVE_DROP : ZIC_MOVE_ADD,
                            [ZIC_TRACE_PART] = zi_selection_part(&self->selection, t)}};
    }
    return count;
}

static void free_fits(searcher *self)
{
    for (int64_t t = 0; self->fits && t < self->selection.count; t++) {
        zic_fit_free(self->fits[t]);
        self->fits[t] = NULL;
    }
}

/* A term that adds no parameter changes nothing, and may as well go. */
static bool improves(const zi_trace *move, const zi_trace *present)
{
    bool idle = move->values[ZIC_TRACE_MOVE] == ZIC_MOVE_DROP &&
                move->values[ZIC_TRACE_DF] == present->values[ZIC_TRACE_DF];
    return score(move) < score(present) + (idle ? tie / 2 : -tie);
}

/* Takes the best move from `present` and makes that the present, or leaves `*moved` false. */
static zic_status take_step(searcher *self, zi_trace *present, bool *moved, zic_error **error)
{
    zic_stepwise *result = self->result;
    int64_t count = list_moves(self, present);
    snprintf(self->stage, sizeof self->stage, "step %d", (int)present->values[ZIC_TRACE_STEP] + 1);
    zi_team_set_stage(&self->team, self->stage);
    ZI_CHECK(
        zi_team_run_jobs(&self->team, count, self->selection.design->rows, try_move, self, error));
    qsort(self->moves, (size_t)count, sizeof *self->moves, compare_moves);
    *moved = count > 0 && improves(self->moves, present);
    if (*moved) {
        self->moves->values[ZIC_TRACE_TAKEN] = 1;
        *present = *self->moves;
        self->subset[present->term] = !self->subset[present->term];
        zic_fit_free(result->fit);
        result->fit = self->fits[present->term];
        self->fits[present->term] = NULL;
    }
    free_fits(self);
    return extend_trace(result, self->moves, count, error);
}

/* The moves keep to one estimator and follow one maximum, as the cliffs that further starts find
 * would trap the search. The chosen model is then fitted as it would be on its own. */
static zic_status confirm(searcher *self, const zic_spec *spec, zic_error **error)
{
    zic_stepwise *result = self->result;
    if (result->fit->latent && !result->fit->stabilised) {
        result->fit->spec.estimator = spec->estimator;
        return ZIC_OK;
    }
    zic_fit *followed = result->fit;
    double before = zi_fit_height(followed);
    zic_fit *fresh = NULL;
    ZI_CHECK(zi_fit_on_team(spec, result->design, &self->team, &fresh, error));
    result->fit = fresh;
    if (spec->estimator != ZI_ESTIMATOR_STATED && fresh->outcome != ZIC_OUTCOME_NOT_CONVERGED) {
        zic_fit_free(followed);
        return ZIC_OK;
    }
    zi_fit_keep_higher(&result->fit, followed);
    result->fit->spec.estimator = spec->estimator;
    double gain = zi_fit_height(result->fit) - before;
    if (gain > visible_gain && isfinite(gain))
        zi_fit_add_note(result->fit, ZIC_NOTE_OTHER_MAXIMUM,
                        "Further starts raised the log-likelihood by %.2f above the maximum that "
                        "the search followed.",
                        gain);
    return ZIC_OK;
}

/* Criteria compare only within one estimator, so the default's choice for the largest model holds
 * for every move. */
static zic_status fit_start(searcher *self, const zic_spec *spec, zic_error **error)
{
    zic_stepwise *result = self->result;
    zic_spec held = *spec;
    if (spec->estimator == ZI_ESTIMATOR_AUTO && spec->law.zeros == ZIC_ZEROS_INFLATED) {
        ZI_CHECK(zi_fit_on_team(spec, self->selection.design, &self->team, &result->fit, error));
        held.estimator = result->fit->spec.estimator = zi_fit_held_spec(result->fit).estimator;
        result->stabilised = result->fit->stabilised;
        if (memchr(self->subset, false, (size_t)self->selection.count) == NULL)
            return ZIC_OK;
        zic_fit_free(result->fit);
        result->fit = NULL;
    }
    return zi_fit_on_team(&held, result->design, &self->team, &result->fit, error);
}

static zic_status search(searcher *self, const zic_spec *spec, zic_error **error)
{
    zic_stepwise *result = self->result;
    ZI_CHECK(zi_selection_design(&self->selection, self->subset, &result->design, error));
    ZI_CHECK(fit_start(self, spec, error));
    zi_trace present = {
        "", -1, {[ZIC_TRACE_MOVE] = ZIC_MOVE_START, [ZIC_TRACE_PART] = NAN, [ZIC_TRACE_TAKEN] = 1}};
    describe(self, result->fit, &present);
    ZI_CHECK(extend_trace(result, &present, 1, error));
    for (bool moved = true; moved;)
        ZI_CHECK(take_step(self, &present, &moved, error));
    zic_design_free(result->design);
    result->design = NULL;
    ZI_CHECK(zi_selection_design(&self->selection, self->subset, &result->design, error));
    ZI_CHECK(confirm(self, spec, error));
    zi_fit_add_note(result->fit, ZIC_NOTE_SELECTION,
                    "The terms were chosen on these rows, so the errors and p-values "
                    "are smaller than they should be.");
    return ZI_POOL_STATUS(&result->fit->pool, error);
}

static double count_positive(const zic_design *design)
{
    double count = 0;
    for (int64_t row = 0; row < design->rows; row++) {
        uint8_t incomplete;
        zi_design_find_incomplete(design, row, 1, &incomplete);
        double weight = zi_observed_weight(design, row);
        if (!incomplete && weight > 0 && zi_vector_at(design->response, row, 0) > 0)
            count += zi_design_is_sampled(design) ? 1 : weight;
    }
    return count;
}

static zic_status prepare(searcher *self, int32_t direction, const char *const *keep,
                          int64_t keep_count, zic_error **error)
{
    int64_t count = self->selection.count;
    self->subset = ZI_NEW(&self->pool, bool, count);
    self->kept = ZI_NEW(&self->pool, bool, count);
    self->moves = ZI_NEW(&self->pool, zi_trace, count);
    self->fits = ZI_NEW(&self->pool, zic_fit *, count);
    self->labels = ZI_NEW(&self->pool, const char *, count);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int64_t k = 0; k < keep_count; k++) {
        ZI_REQUIRE(keep[k] != NULL, "`keep[%lld]` is NULL", (long long)k);
        ZI_CHECK(keep_term(self, keep[k], error));
    }
    self->positive_counts = count_positive(self->selection.design);
    self->may_drop = direction != ZIC_STEP_FORWARD;
    self->may_add = direction != ZIC_STEP_BACKWARD;
    for (int64_t t = 0; t < count; t++) {
        self->subset[t] =
            self->kept[t] || direction == ZIC_STEP_BOTH || direction == ZIC_STEP_BACKWARD;
        self->labels[t] = zi_pool_string(&self->result->pool, self->selection.terms[t].label);
    }
    return ZI_POOL_STATUS(&self->result->pool, error);
}

static zic_status check_request(const zic_spec *spec, const zic_design *design, int32_t direction,
                                int32_t criterion, zic_error **error)
{
    ZI_REQUIRE(direction >= ZIC_STEP_BOTH && direction <= ZIC_STEP_FORWARD_BOTH,
               "`direction` %d is not a ZIC_STEP", direction);
    ZI_REQUIRE(criterion >= ZIC_STATISTIC_AIC && criterion <= ZIC_STATISTIC_BIC,
               "`criterion` %d is not ZIC_STATISTIC_AIC, _AICC or _BIC", criterion);
    ZI_REQUIRE(zic_family_has_likelihood(spec->law.family),
               "a quasi-likelihood has no AIC or BIC to select by; use Wald tests of the terms");
    if (spec->method == ZIC_METHOD_NUTS || spec->method == ZIC_METHOD_INLA)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a posterior has no AIC or BIC to select by; select by maximum likelihood, "
                       "or compare posteriors by LOOIC");
    return ZIC_OK;
}

zic_status zic_stepwise_new(const zic_spec *spec, const zic_design *design, int32_t direction,
                            int32_t criterion, const char *const *keep, int64_t keep_count,
                            zic_stepwise **stepwise, zic_error **error)
{
    ZI_REQUIRE_POINTER(stepwise);
    *stepwise = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(keep_count == 0 || (keep && keep_count > 0),
               "`keep` is NULL, or `keep_count` is negative");
    ZI_CHECK(check_request(spec, design, direction, criterion, error));
    searcher self = {.result = zi_pool_new_handle(sizeof *self.result)};
    if (self.result == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self.result->criterion = criterion;
    zic_status status;
    zi_spec_start_team(spec, &self.team);
    ZI_TRY(zi_spec_adapt_design(spec, &design, &self.pool, error));
    ZI_TRY(zi_selection_init(&self.selection, &spec->law, design, &self.pool, error));
    ZI_TRY(prepare(&self, direction, keep, keep_count, error));
    ZI_TRY(search(&self, spec, error));
    *stepwise = self.result;
    self.result = NULL;
out:
    free_fits(&self);
    zic_stepwise_free(self.result);
    zi_pool_free(&self.pool);
    zi_team_destroy(&self.team);
    return status;
}

void zic_stepwise_free(zic_stepwise *stepwise)
{
    if (stepwise == NULL)
        return;
    zic_fit_free(stepwise->fit);
    zic_design_free(stepwise->design);
    zi_pool_free(&stepwise->pool);
}

zic_status zic_stepwise_fit(const zic_stepwise *stepwise, zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(stepwise);
    return zi_fit_derive(stepwise->fit, fit, error);
}
