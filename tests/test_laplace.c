/* The engine's value against brute force, and its gradient against differences of that value. */
#include "method/mixed/engine.h"
#include "method/quadrature/quadrature.h"
#include "support/panel.h"
#include "support/sample.h"

#include <stdlib.h>

typedef struct {
    zi_pool pool;
    zi_team team;
    zi_terms terms;
    zi_mixed_engine integrated;
    double x[2 * MOST_PARAMETERS];
} engine;

static const panel_law usual = {20, 5, 0.6, 0.8, 0.4, 3, 1};

/* At a point away from the maximum. Frees the design. */
static zi_laplace *start(engine *self, zi_response_distribution law, zic_design *design, int nodes)
{
    self->pool = (zi_pool){0};
    zi_team_init(&self->team, 1, NULL, NULL);
    assert_ok(
        zi_terms_create(&self->terms, &self->pool, &law, design, ZI_FOR_MAXIMUM, NULL, &error));
    assert_ok(
        zi_mixed_engine_init(&self->integrated, &law, &self->terms, design, &self->team, &error));
    zic_design_free(design);
    zi_laplace *laplace = &self->integrated.laplace;
    assert_ok(zi_laplace_set_nodes(laplace, nodes, &error));
    assert_ok(zi_marginal_start(laplace->latent, &self->team, self->x, &error));
    for (int64_t j = 0; j < laplace->size; j++)
        self->x[j] += 0.15 * sin((double)(3 * j + 1));
    return laplace;
}

static void finish(engine *self)
{
    zi_mixed_engine_free(&self->integrated);
    zi_team_destroy(&self->team);
    zi_pool_free(&self->pool);
}

static double value_at(engine *self)
{
    zi_derivatives at;
    assert_ok(zi_laplace_evaluate(&self->integrated.laplace, self->x, ZI_WANT_VALUE, &at, &error));
    return at.value;
}

static void check_gradient(zi_response_distribution law, const zic_table *table,
                           const char *formula, int nodes, bool clipped)
{
    engine self;
    zic_design *design = panel_design(table, formula);
    assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY,
                                     panel_column(table, PANEL_WEIGHT), 1, &error));
    if (zic_family_response(law.family) == ZIC_RESPONSE_SUCCESSES)
        assert_ok(zic_design_set_trials(design, panel_column(table, PANEL_TRIALS), 1, &error));
    zi_laplace *laplace = start(&self, law, design, nodes);
    laplace->clip_negative_curvature = clipped;
    laplace->tolerance = 1e-12;
    double gradient[2 * MOST_PARAMETERS], step = 1e-5;
    zi_derivatives at = {.gradient = gradient};
    assert_ok(zi_laplace_evaluate(laplace, self.x, ZI_WANT_GRADIENT, &at, &error));
    for (int64_t j = 0; j < laplace->size; j++) {
        self.x[j] += step;
        double up = value_at(&self);
        self.x[j] -= 2 * step;
        assert_near(gradient[j], (up - value_at(&self)) / (2 * step),
                    1e-5 + 1e-6 * fabs(gradient[j]));
        self.x[j] += step;
    }
    finish(&self);
}

static void gradients_are_exact_for_every_law(void **state)
{
    zic_table *table = panel_new(usual);
    const char *formula = "y ~ x + (1 |p| id) | x + (1 |p| id)";
    for (int32_t family = 0; family <= ZIC_FAMILY_BETABINOMIAL; family++)
        for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_HURDLE; zeros++)
            for (int nodes = 1; nodes <= 3; nodes += 2)
                check_gradient((zi_response_distribution){family, zeros}, table, formula, nodes,
                               false);
    check_gradient((zi_response_distribution){ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, ZIC_LINK_PROBIT, 2},
                   table, formula, 4, false);
    zic_table_free(table);
}

static void gradients_are_exact_for_every_structure(void **state)
{
    static const struct {
        const char *formula;
        int nodes;
    } cases[] = {
        {"y ~ x + (1 + x | id) + (1 | side) | x + (1 | region/id)", 1},
        {"y ~ x + (1 + x |p| id) | (1 |p| id) | x + (1 | side)", 1},
        {"y ~ x + (1 | id) | x", 11},
        {"y ~ x | x + (1 | id)", 6},
        {"y ~ x + (1 | id) | x + (1 | id)", 5},
        {"y ~ x + (1 + x || id) | (1 | id)", 2},
        {"y ~ x + (1 + x |p| id) | (1 |p| id) | (1 | id)", 3},
        {"y ~ x + (1 + x |p| side) | (1 |p| side)", 11},
    };
    zic_table *table = panel_new(usual);
    for (int64_t k = 0; k < ZI_LENGTH(cases); k++)
        for (int32_t zeros = ZIC_ZEROS_INFLATED; zeros <= ZIC_ZEROS_HURDLE; zeros++)
            for (int clipped = 0; clipped <= (cases[k].nodes < 11); clipped++)
                check_gradient((zi_response_distribution){ZIC_FAMILY_NB, zeros}, table,
                               cases[k].formula, cases[k].nodes, clipped);
    zic_table_free(table);
}

static double zinb_density(double y, double count, double zero, double theta)
{
    double mu = exp(count), pi = 1 / (1 + exp(-zero)), f = pow(theta / (theta + mu), theta);
    for (int k = 0; k < y; k++)
        f *= (theta + k) / (k + 1) * mu / (theta + mu);
    return (y == 0) * pi + (1 - pi) * f;
}

/* The trapezoid rule on a fixed grid of the standardised effects. */
static double integrate_by_grid(const zic_table *table, const double *b)
{
    const double *y = panel_column(table, PANEL_Y), *x = panel_column(table, PANEL_X), step = 0.125;
    double loglik = 0;
    for (int first = 0; first < usual.groups * usual.visits; first += usual.visits) {
        double sum = 0;
        for (int k = 0; k < 97 * 25; k++) {
            div_t place = div(k, 97);
            double s = step * (place.rem - 48), t = 4 * step * (place.quot - 12),
                   term = exp(-(s * s + t * t) / 2);
            for (int i = first; i < first + usual.visits; i++)
                term *= zinb_density(y[i], b[0] + b[1] * x[i] + b[5] * s,
                                     b[2] + b[3] * x[i] + b[7] * s + b[6] * t, exp(b[4]));
            sum += term;
        }
        loglik += log(sum * 4 * step * step / (2 * M_PI));
    }
    return loglik;
}

static void quadrature_converges_to_the_integral(void **state)
{
    zic_table *table = panel_new(usual);
    engine self;
    zi_laplace *laplace =
        start(&self, (zi_response_distribution){ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
              panel_design(table, "y ~ x + (1 |p| id) | x + (1 |p| id)"), 1);
    double user[8];
    zi_copy(user, self.x, 8);
    zi_standardisation_to_user(&self.integrated.model.basis, self.x, user);
    double exact = integrate_by_grid(table, user);
    assert_true(fabs(value_at(&self) - exact) > 1e-2);
    assert_near(value_at(&self), exact, 1);
    assert_ok(zi_laplace_set_nodes(laplace, 31, &error));
    assert_near(value_at(&self), exact, 1e-5);
    laplace->clip_negative_curvature = true;
    assert_near(value_at(&self), exact, 1e-5);
    finish(&self);
    zic_table_free(table);
}

TEST_MAIN(TEST(gradients_are_exact_for_every_law), TEST(gradients_are_exact_for_every_structure),
          TEST(quadrature_converges_to_the_integral))
