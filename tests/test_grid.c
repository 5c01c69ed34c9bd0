/* A sample of the grid of families, zero mechanisms, latent terms and methods. */
#include "support/grid.h"

static void every_law_works_without_latent_terms(void **state)
{
    int failures = 0;
    grid_case chosen = {0};
    for (int index = 0; next_law(&index, &chosen.law);) {
        chosen.method = 1 + index % GRID_METHODS;
        failures += !grid_case_works(&chosen);
    }
    assert_int_equal(failures, 0);
}

static void every_term_works_with_every_method(void **state)
{
    int failures = 0, index = 0;
    grid_case chosen = {0};
    for (chosen.term = 1; chosen.term < GRID_TERMS; chosen.term++)
        for (chosen.method = 1; chosen.method <= GRID_METHODS; chosen.method++) {
            if (!next_law(&index, &chosen.law)) {
                index = 1;
                next_law(&index, &chosen.law);
            }
            failures += !grid_case_works(&chosen);
        }
    assert_int_equal(failures, 0);
}

TEST_MAIN(TEST(every_law_works_without_latent_terms), TEST(every_term_works_with_every_method))
