/* The sampler's density: its gradient against differences, and its Jacobian by brute force. */
#include "linalg/dense.h"
#include "method/nuts/target.h"
#include "model/spec.h"
#include "support/clusters.h"
#include "support/laws.h"

static const char *const formulas[] = {
    "y ~ x + I(2 * x) | x",
    "y ~ x + (1 | g) + (1 | t) | (1 | g)",
    "y ~ x + (1 | clan) + (1 | g) + (1 | g:t) | (1 | g) + (1 | clan)",
    "y ~ x + (1 + x |p| g) | (1 |p| g)",
    "y ~ x | 1 | (1 | g)",
    "y ~ x + ar1(t) | rw1(t)",
    "y ~ x + rw2(t) + icar(g) | 1",
    "y ~ x + bym2(g) | car(g)",
    "y ~ x + car(g):ar1(t) | 1",
    "y ~ x + exponential(east, north) | 1",
    "y ~ x + matern(east, north) | 1",
    "y ~ x + matern(east, north, exact = TRUE) | (1 | g)",
    "y ~ x + matern(east, north, neighbours = 4) | 1",
    "y ~ matern(east, x, knots = 30) | 1",
};

typedef struct {
    zi_pool pool;
    zic_design *design;
    zi_blocked_rows model;
    zi_terms terms;
    zi_latent latent;
    zi_prior prior;
    zi_nuts_target joint;
    zi_nuts_target_work work;
    zi_density density;
    double *point, *gradient;
} posterior;

static void move_at_random(posterior *self, uint64_t seed)
{
    zi_random random;
    zi_random_init(&random, seed, 0);
    for (int64_t j = 0; j < self->density.size; j++)
        self->point[j] =
            (j < self->prior.size ? self->joint.mode[j] : 0) + 0.3 * zi_random_normal(&random);
}

static void start(posterior *self, const zi_response_distribution *law, const char *formula,
                  int64_t most_updates)
{
    clusters data = clusters_new(120, 1);
    for (int64_t i = 0; law->zeros == ZIC_ZEROS_TRUNCATED && i < data.rows; i++)
        data.y[i] = fmax(data.y[i], 1);
    *self = (posterior){.design = clusters_design(&data, formula, ZIC_WEIGHTS_FREQUENCY)};
    if (law->family == ZIC_FAMILY_BINOMIAL)
        assert_ok(zic_design_set_trials(self->design, data.trials, 1, &error));
    assert_ok(zic_design_set_mesh_lengths(self->design, 1.5, 0.5, 1, &error));
    zi_team team;
    zi_team_init(&team, 1, NULL, NULL);
    zi_pool *pool = &self->pool;
    assert_ok(zi_blocked_rows_init(&self->model, law, self->design, ZI_COLUMNS_STANDARDISED, &team,
                                   &error));
    assert_ok(
        zi_terms_create(&self->terms, pool, law, self->design, ZI_FOR_POSTERIOR, NULL, &error));
    if (self->terms.count > 0)
        assert_ok(
            zi_latent_init(&self->latent, pool, &self->model, &self->terms, self->design, &error));
    assert_ok(zi_prior_init(&self->prior, pool, &(zi_bayes_options){0}, &self->model, self->design,
                            &self->terms, &error));
    assert_ok(zi_nuts_target_init(&self->joint, pool, &self->model,
                                  self->terms.count > 0 ? &self->latent : NULL, &self->prior,
                                  most_updates, &team, &error));
    assert_ok(zi_nuts_target_work_init(&self->work, pool, &self->joint, &error));
    self->density = zi_nuts_target_density(&self->work);
    self->point = ZI_NEW(pool, double, self->density.size + ZI_MAX_LANES);
    self->gradient = ZI_NEW(pool, double, self->density.size + ZI_MAX_LANES);
    move_at_random(self, 1);
    zi_team_destroy(&team);
    clusters_free(&data);
}

static void finish(posterior *self)
{
    zi_pool_free(&self->pool);
    zi_blocked_rows_free(&self->model);
    zic_design_free(self->design);
}

static double value_moved(posterior *self, int64_t j, double step)
{
    double kept = self->point[j];
    self->point[j] += step;
    double value = self->density.evaluate(self->density.context, self->point, self->gradient);
    self->point[j] = kept;
    return value;
}

static void check_gradient(const zi_response_distribution *law, const char *formula,
                           int64_t most_updates)
{
    posterior self;
    start(&self, law, formula, most_updates);
    for (int64_t j = 0; j < self.density.size; j++) {
        double slope = (value_moved(&self, j, 1e-4) - value_moved(&self, j, -1e-4)) / 2e-4;
        value_moved(&self, j, 0);
        assert_law_near(law, formula, self.gradient[j], slope, 1e-5 * (1 + fabs(slope)));
    }
    finish(&self);
}

static const zi_response_distribution zinb = {ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, ZIC_LINK_LOGIT};

static void gradient_is_exact_for_every_law(void **state)
{
    zi_response_distribution law;
    for (int index = 0; next_law(&index, &law);)
        check_gradient(&law, "y ~ x + (1 | g) | x + (1 | t)", ZI_MOST_STEP_UPDATES);
}

static void gradient_is_exact_for_every_term(void **state)
{
    for (int64_t k = 0; k < ZI_LENGTH(formulas); k++) {
        check_gradient(&zinb, formulas[k], ZI_MOST_STEP_UPDATES);
        check_gradient(&zinb, formulas[k], -1);
    }
}

/* log p(x, u) from the rows and the terms, without the reparameterisation or the tables. */
static double direct_log_density(posterior *self)
{
    zi_nuts_target_work *work = &self->work;
    assert_ok(
        zi_precisions_update(&work->precisions, work->x + self->model.basis.size, false, &error));
    double sum = zi_prior_log_density(&self->prior, work->x, NULL, NULL) +
                 zi_precisions_log_density(&work->precisions, work->u, NULL, NULL);
    for (int64_t b = 0; b < self->model.block_count; b++) {
        zi_rows rows = zi_latent_rows(&self->latent, b, work->x, work->u, NULL, work->block);
        const zi_jet *jet = zi_kernel_evaluate(&self->model.kernel, &rows, 0, &work->block->kernel);
        for (int i = 0; i < rows.count; i++)
            sum += jet->at[ZI_D0][i];
    }
    return sum;
}

/* u = m + J z, where J has a rank short by the constraints. If z = V s + V0 a, for the
 * eigenvectors of J'J, then the density of z should be p(x, u) sqrt(pdet J'J) N(a). */
static double log_volume(posterior *self)
{
    int64_t n = self->joint.effect_count, first = self->prior.size;
    double *j = ZI_NEW(&self->pool, double, n *n), *v = ZI_NEW(&self->pool, double, n *n);
    double *lambda = ZI_NEW(&self->pool, double, n), sum = 0;
    for (int64_t k = 0; k < n; k++) {
        value_moved(self, first + k, 1);
        zi_copy(j + k * n, self->work.u, n);
        value_moved(self, first + k, 0);
        zi_axpy(n, -1, self->work.u, j + k * n);
    }
    zi_gemm('T', 'N', n, n, n, 1, j, n, j, n, 0, v, n);
    assert_ok(zi_symmetric_eigen(n, v, lambda, &error));
    for (int64_t k = 0; k < n; k++) {
        double a = zi_dot(n, v + k * n, self->point + first);
        sum += k < self->terms.constraints.count ? -a * a / 2 : log(lambda[k]) / 2;
    }
    return sum;
}

/* Each warp's dx / dw, by differences. */
static double log_stretch(posterior *self)
{
    const double step = 1e-4;
    double sum = 0;
    for (int64_t j = self->model.basis.size - 1; j < self->prior.size; j++) {
        value_moved(self, j, step);
        double above = self->work.x[j];
        value_moved(self, j, -step);
        sum += log(fabs(above - self->work.x[j]) / (2 * step));
    }
    return sum;
}

static void the_change_of_variables_is_exact(void **state)
{
    for (int64_t k = 2; k < 2 * ZI_LENGTH(formulas); k++) {
        posterior self;
        start(&self, &zinb, formulas[k / 2], k % 2 ? ZI_MOST_STEP_UPDATES : -1);
        double gaps[2];
        for (int point = 0; point < 2; point++) {
            move_at_random(&self, (uint64_t)point);
            gaps[point] = -log_volume(&self) - log_stretch(&self);
            gaps[point] += value_moved(&self, 0, 0);
            gaps[point] -= direct_log_density(&self);
        }
        assert_law_near(&zinb, formulas[k / 2], gaps[0], gaps[1], 1e-6);
        finish(&self);
    }
}

TEST_MAIN(TEST(gradient_is_exact_for_every_law), TEST(gradient_is_exact_for_every_term),
          TEST(the_change_of_variables_is_exact))
