/* The grid of families, zero mechanisms, latent terms and methods. Each law with closed forms meets
 * every term under every method. Each of the slower ones meets one term under each method. */
#include "support/grid.h"

static void check_method(int32_t method)
{
    int failures = 0, terms = grid_term_count();
    grid_case chosen = {.method = method};
    for (chosen.term = 0; chosen.term < terms; chosen.term++)
        for (int index = 0; next_any_law(&index, &chosen.law);)
            if (is_closed_form(&chosen.law) || (index + 3 * method) % terms == chosen.term)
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
