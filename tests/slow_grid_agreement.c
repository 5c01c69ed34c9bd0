/* Fits of the grid that must agree: the same rows in disguise, and INLA with NUTS. */
#include "support/grid.h"

enum {
    LAWS_FOR_EACH_TERM = 2
};

static void labels_order_and_units_change_nothing(void **state)
{
    static const int32_t methods[] = {ZIC_METHOD_QUADRATURE, ZIC_METHOD_LAPLACE, ZIC_METHOD_INLA};
    int failures = 0, index = 0;
    grid_case chosen = {.method = ZIC_METHOD_NEWTON};
    while (next_any_law(&index, &chosen.law))
        failures += !grid_case_ignores_disguise(&chosen);
    for (size_t m = 0; m < sizeof methods / sizeof *methods; m++)
        for (int k = 0; k < LAWS_FOR_EACH_TERM * grid_term_count(); k++) {
            chosen = (grid_case){next_law_in_turn(&index), k % grid_term_count(), methods[m]};
            failures += !grid_case_ignores_disguise(&chosen);
        }
    assert_int_equal(failures, 0);
}

static void inla_is_near_nuts(void **state)
{
    int failures = 0, index = 0;
    grid_case chosen = {0};
    for (; chosen.term < grid_term_count(); chosen.term++) {
        /* Every other law, so that the terms between them meet every family. */
        next_law_in_turn(&index);
        chosen.law = next_law_in_turn(&index);
        failures += !grid_case_matches_nuts(&chosen);
    }
    assert_int_equal(failures, 0);
}

TEST_MAIN(TEST(labels_order_and_units_change_nothing), TEST(inla_is_near_nuts))
