/* Leave-one-out where a row all but decides its own predictors, as with an effect for each row. The
 * draws then say nothing of the posterior without it, and importance sampling flatters the model.
 * So the effects are integrated out at each of some draws of the other parameters x:
 *
 *     1 / p(y_i | the rest) = E[1 / p(y_i | the rest, x)],
 *
 * with the inner term by the row's quadrature, in the Laplace approximation for the other rows
 * (Vehtari, Mononen, Tolvanen, Sivula and Winther 2016). */
#include "density/special.h"
#include "method/inla/row_moments.h"
#include "method/nuts/results.h"

enum {
    DRAWS = 128 /* x varies the terms little, so these leave an error of about 1 in LOOIC */
};

/* While under this share of the observations fail, only they are replaced, as Vehtari, Gelman and
 * Gabry (2017) advise. Beyond it a lower Pareto k is mostly luck, and a term is kept only if its
 * ratios have a third moment. */
static const double isolated_failures = 0.1, sound_k = 1.0 / 3;
/* A row that moves x itself stays unreliable: it leaves fewer effective draws than this. */
static const double least_effective_draws = 10;
/* The modes need be no nearer than this many standard deviations. */
static const double mode_tolerance = 1e-3;

typedef struct {
    zi_laplace laplace;
    zi_row_quadrature *rows;
    zi_normal_approximation normal;
    bool sampling_weights;
    double count;
    double *log_sum, *log_squares; /* of the inverses, by slot */
} integrator;

static void add_task(void *context, int64_t task, int worker)
{
    integrator *self = context;
    const zi_blocked_rows *model = self->laplace.latent->model;
    zi_row_quadrature *rows = zi_row_quadrature_of(self->rows, &self->laplace, task, worker);
    ZI_FOR_TASK_BLOCKS(b, model, task)
    {
        zi_row_moments found;
        zi_row_moments_find(rows, &self->normal, b, self->sampling_weights, &found);
        for (int64_t i = 0, slot = b * ZI_BLOCK; i < model->blocks[b].count; i++, slot++) {
            double inverse = zi_log_inverse(found.left_out[i], self->log_sum[slot], self->count);
            self->log_sum[slot] = zi_log_add(self->log_sum[slot], inverse);
            self->log_squares[slot] = zi_log_add(self->log_squares[slot], 2 * inverse);
        }
    }
}

static zic_status add_draws(integrator *self, const zi_sample *sample, zi_pool *pool,
                            zic_error **error)
{
    zi_laplace *laplace = &self->laplace;
    const zi_blocked_rows *model = laplace->latent->model;
    int64_t slots = model->block_count * ZI_BLOCK, draws = zi_min(DRAWS, sample->total);
    zi_derivatives at = {.gradient = ZI_NEW(pool, double, laplace->size)};
    zi_count_table table = zi_blocked_rows_new_table(pool, model);
    self->rows = zi_row_quadrature_new(pool, laplace);
    self->log_sum = ZI_NEW_RAW(pool, double, 2 * slots);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->log_squares = self->log_sum + slots;
    zi_fill(self->log_sum, -INFINITY, 2 * slots);
    laplace->tolerance = mode_tolerance;
    /* The other rows' curvatures could otherwise cancel the prior's. */
    laplace->clip_negative_curvature = model->kernel.law.zeros == ZIC_ZEROS_INFLATED;
    for (int64_t k = 0; k < draws; k++) {
        const double *x = sample->x + k * sample->total / draws * laplace->size;
        ZI_CHECK(zi_laplace_evaluate(laplace, x, ZI_WANT_GRADIENT, &at, error));
        if (!isfinite(at.value))
            continue;
        self->normal = (zi_normal_approximation){
            laplace, x, zi_blocked_rows_tabulate(model, x, 3, &table, self->rows->work)};
        ZI_CHECK(zi_team_run(laplace->team, zi_blocked_rows_tasks(model), add_task, self, error));
        self->count++;
    }
    return ZIC_OK;
}

static void replace_terms(const integrator *self, zi_pointwise *pointwise, double threshold)
{
    const zi_blocked_rows *model = self->laplace.latent->model;
    if (zi_pointwise_unreliable(pointwise, threshold, NULL) > isolated_failures * model->nobs)
        threshold = fmin(threshold, sound_k);
    for (int64_t b = 0; b < model->block_count && self->count > 0; b++)
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + model->blocks[b].count; slot++) {
            int64_t row = model->source[slot];
            double effective = exp(2 * self->log_sum[slot] - self->log_squares[slot]);
            if (pointwise->values[ZI_PARETO_K][row] > threshold && isfinite(effective))
                zi_pointwise_replace_loo(pointwise, row, log(self->count) - self->log_sum[slot],
                                         effective >= least_effective_draws);
        }
}

zic_status zi_integrate_left_out(zi_pointwise *pointwise, double threshold,
                                 const zi_nuts_target *target, const zi_sample *sample,
                                 bool sampling_weights, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    integrator self = {.sampling_weights = sampling_weights};
    ZI_TRY(zi_laplace_init(&self.laplace, target->latent, team, error));
    ZI_TRY(add_draws(&self, sample, &pool, error));
    replace_terms(&self, pointwise, threshold);
out:
    zi_laplace_free(&self.laplace);
    zi_pool_free(&pool);
    return status;
}
