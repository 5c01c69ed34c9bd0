#include "laws.h"

#include "support.h"

bool next_law(int *index, zi_response_distribution *law)
{
    static const zi_response_distribution mechanisms[] = {
        {.zeros = ZIC_ZEROS_NONE},
        {.zeros = ZIC_ZEROS_INFLATED},
        {.zeros = ZIC_ZEROS_HURDLE},
        {.zeros = ZIC_ZEROS_HURDLE, .threshold = 2},
        {.zeros = ZIC_ZEROS_TRUNCATED}};
    const int count = sizeof mechanisms / sizeof *mechanisms;
    *law = mechanisms[*index % count];
    law->family = (*index)++ / count;
    return zi_family_find(law->family, ZI_ISA_BASELINE) != NULL;
}

zi_kernel kernel_of(const zi_response_distribution *law, int isa)
{
    zi_kernel kernel;
    assert_ok(zi_kernel_init(&kernel, law, isa, &error));
    return kernel;
}

void assert_law_near(const zi_response_distribution *law, const char *what, double actual,
                     double expected, double tolerance)
{
    if (actual != expected && !(fabs(actual - expected) <= tolerance))
        fail_msg("%s, %s at %d, %s: %s is %.17g, not within %g of %.17g",
                 zic_choice_name(ZIC_CHOICE_FAMILY, law->family),
                 zic_choice_name(ZIC_CHOICE_ZEROS, law->zeros), (int)law->threshold,
                 zic_choice_name(ZIC_CHOICE_LINK, law->link), what, actual, tolerance, expected);
}
