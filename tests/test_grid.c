/* A sample of the grid of families, zero mechanisms, latent terms and methods. */
#include "support/grid.h"

static void every_law_works_without_latent_terms(void **state)
{
    int failures = 0;
    grid_case chosen = {0};
    for (int index = 0; next_any_law(&index, &chosen.law);) {
        chosen.method = is_closed_form(&chosen.law) ? 1 + index % GRID_METHODS : ZIC_METHOD_NEWTON;
        failures += !grid_case_works(&chosen);
    }
    assert_int_equal(failures, 0);
}

static void every_term_works_with_every_method(void **state)
{
    int failures = 0, index = 0;
    grid_case chosen = {0};
    for (chosen.term = 1; chosen.term < grid_term_count(); chosen.term++)
        for (chosen.method = 1; chosen.method <= GRID_METHODS; chosen.method++) {
            chosen.law = next_law_in_turn(&index);
            failures += !grid_case_works(&chosen);
        }
    assert_int_equal(failures, 0);
}

TEST_MAIN(TEST(every_law_works_without_latent_terms), TEST(every_term_works_with_every_method))
