/* The grid of families, zero mechanisms, latent terms and methods. Under the fast methods, each law
 * with closed forms meets every term, and each other law meets one. Under the slow methods, each
 * term meets a few of the closed forms in turn. */
#include "support/grid.h"

enum {
    SLOW_METHOD_STRIDE = 7
};

static bool is_run(const grid_case *chosen, int law_index)
{
    if (chosen->method > ZIC_METHOD_LAPLACE)
        return is_closed_form(&chosen->law) &&
               (law_index + chosen->term + 7 * chosen->method) % SLOW_METHOD_STRIDE == 0;
    return is_closed_form(&chosen->law) ||
           (law_index + 3 * chosen->method) % grid_term_count() == chosen->term;
}

static void check_method(int32_t method)
{
    int failures = 0, terms = grid_term_count();
    grid_case chosen = {.method = method};
    for (chosen.term = 0; chosen.term < terms; chosen.term++)
        for (int index = 0; next_any_law(&index, &chosen.law);)
            if (is_run(&chosen, index))
                failures += !grid_case_works(&chosen);
    assert_int_equal(failures, 0);
}

#define METHOD_TEST(name, method)                                                                  \
    static void name(void **state)                                                                 \
    {                                                                                              \
        check_method(method);                                                                      \
    }

METHOD_TEST(newton, ZIC_METHOD_NEWTON)
METHOD_TEST(em, ZIC_METHOD_EM)
METHOD_TEST(quadrature, ZIC_METHOD_QUADRATURE)
METHOD_TEST(laplace, ZIC_METHOD_LAPLACE)
METHOD_TEST(ep, ZIC_METHOD_EP)
METHOD_TEST(inla, ZIC_METHOD_INLA)
METHOD_TEST(nuts, ZIC_METHOD_NUTS)

TEST_MAIN(TEST(newton), TEST(em), TEST(quadrature), TEST(laplace), TEST(ep), TEST(inla), TEST(nuts))
