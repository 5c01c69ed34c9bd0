/* The whole grid of families, zero mechanisms, latent terms and methods. */
#include "support/grid.h"

static void check_method(int32_t method)
{
    int failures = 0;
    grid_case chosen = {.method = method};
    for (chosen.term = 0; chosen.term < GRID_TERMS; chosen.term++)
        for (int index = 0; next_law(&index, &chosen.law);)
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
METHOD_TEST(inla, ZIC_METHOD_INLA)
METHOD_TEST(nuts, ZIC_METHOD_NUTS)

TEST_MAIN(TEST(newton), TEST(em), TEST(quadrature), TEST(laplace), TEST(inla), TEST(nuts))
