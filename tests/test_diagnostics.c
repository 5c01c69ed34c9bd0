/* R-hat, effective sizes, WAIC and LOO against R's posterior and loo packages on the same draws. */
#include "criteria/psis.h"
#include "method/nuts/convergence.h"
#include "support/support.h"

#include <jansson.h>

static json_t *load_references(void)
{
    json_t *references = json_load_file(SOURCE_PATH("tests/references/posterior.json"), 0, NULL);
    assert_non_null(references);
    return references;
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static double *numbers(zi_pool *pool, const json_t *array)
{
    double *values = ZI_NEW(pool, double, (int64_t)json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++)
        values[i] = json_number_value(json_array_get(array, i));
    return values;
}

static void mixing_matches_the_posterior_package(void **state)
{
    zi_pool pool = {0};
    json_t *references = load_references(), *sets = json_object_get(references, "chains");
    assert_int_equal(json_array_size(sets), 8);
    for (size_t k = 0; k < json_array_size(sets); k++) {
        const json_t *set = json_array_get(sets, k), *x = json_object_get(set, "x");
        int64_t chains = (int64_t)number(set, "chains");
        zi_convergence convergence;
        zi_convergence_init(&convergence, &pool, chains, (int64_t)json_array_size(x) / chains);
        zi_mixing mixing = zi_convergence_assess(&convergence, numbers(&pool, x));
        assert_relative(mixing.rhat, number(set, "rhat"), 1e-9);
        assert_relative(mixing.ess_bulk, number(set, "ess_bulk"), 1e-9);
        assert_relative(mixing.ess_tail, number(set, "ess_tail"), 1e-9);
        assert_relative(mixing.mcse, number(set, "mcse"), 1e-9);
    }
    json_decref(references);
    zi_pool_free(&pool);
}

static void constant_or_short_chains_have_no_diagnostics(void **state)
{
    zi_pool pool = {0};
    const double constant[16] = {0}, few[] = {1, 2, 4, 3};
    zi_convergence convergence;
    zi_convergence_init(&convergence, &pool, 2, 8);
    assert_true(isnan(zi_convergence_assess(&convergence, constant).rhat));
    zi_convergence_init(&convergence, &pool, 1, 4);
    zi_mixing mixing = zi_convergence_assess(&convergence, few);
    assert_true(isnan(mixing.rhat) && isnan(mixing.ess_bulk));
    assert_near(mixing.median, 2.5, 0);
    zi_pool_free(&pool);
}

static void energy_fraction_is_jumps_over_spread(void **state)
{
    assert_near(zi_energy_fraction(4, (const double[]){1, 2, 4, 5}), 6.0 / 10, 1e-15);
}

static void assert_total(zi_pool *pool, zi_total total, const json_t *expected)
{
    const double *values = numbers(pool, expected);
    assert_relative(total.sum, values[0], 1e-9);
    assert_relative(total.se, values[1], 1e-9);
}

static void check_criteria(zi_pool *pool, const json_t *expected, int isa)
{
    const json_t *rows = json_object_get(expected, "loglik");
    const double *k = numbers(pool, json_object_get(expected, "pareto_k"));
    const double *looic = numbers(pool, json_object_get(expected, "looic"));
    const double *waic = numbers(pool, json_object_get(expected, "waic"));
    zi_pointwise *pointwise = zi_pointwise_new(pool, (int64_t)json_array_size(rows));
    zi_psis psis;
    zi_psis_init(&psis, pool, (int64_t)json_array_size(json_array_get(rows, 0)));
    psis.isa = isa;
    for (int64_t i = 0; i < pointwise->rows; i++) {
        zi_row_posterior row = {0};
        zi_psis_row(&psis, numbers(pool, json_array_get(rows, (size_t)i)), &row);
        zi_pointwise_set(pointwise, i, 1, &row);
        assert_near(pointwise->values[ZI_PARETO_K][i], k[i], 1e-8);
        assert_relative(pointwise->values[ZI_LOOIC][i], looic[i], 1e-9);
        assert_relative(pointwise->values[ZI_WAIC][i], waic[i], 1e-9);
    }
    assert_total(pool, zi_pointwise_total(pointwise, NULL, ZI_LOOIC),
                 json_object_get(expected, "looic_total"));
    assert_total(pool, zi_pointwise_total(pointwise, NULL, ZI_WAIC),
                 json_object_get(expected, "waic_total"));
    assert_relative(zi_pointwise_total(pointwise, NULL, ZI_EFFECTIVE + ZI_LOOIC).sum,
                    number(expected, "p_loo"), 1e-9);
    assert_relative(zi_pointwise_total(pointwise, NULL, ZI_EFFECTIVE + ZI_WAIC).sum,
                    number(expected, "p_waic"), 1e-9);
}

static void criteria_match_the_loo_package(void **state)
{
    zi_pool pool = {0};
    json_t *references = load_references();
    for (int isa = 0; isa <= zi_isa_best(); isa++)
        check_criteria(&pool, json_object_get(references, "criteria"), isa);
    json_decref(references);
    zi_pool_free(&pool);
}

static void a_constant_likelihood_is_its_own_leave_one_out(void **state)
{
    zi_pool pool = {0};
    double loglik[200];
    zi_fill(loglik, -1.5, ZI_LENGTH(loglik));
    zi_psis psis;
    zi_row_posterior row;
    zi_psis_init(&psis, &pool, ZI_LENGTH(loglik));
    zi_psis_row(&psis, loglik, &row);
    assert_near(row.loo, -1.5, 1e-14);
    assert_near(row.pareto_k, 0, 0);
    zi_pool_free(&pool);
}

TEST_MAIN(TEST(mixing_matches_the_posterior_package),
          TEST(constant_or_short_chains_have_no_diagnostics),
          TEST(energy_fraction_is_jumps_over_spread), TEST(criteria_match_the_loo_package),
          TEST(a_constant_likelihood_is_its_own_leave_one_out))
