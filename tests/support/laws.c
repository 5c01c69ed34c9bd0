#include "laws.h"

#include "support.h"

bool next_any_law(int *index, zi_response_distribution *law)
{
    static const zi_response_distribution mechanisms[] = {
        {.zeros = ZIC_ZEROS_NONE},
        {.zeros = ZIC_ZEROS_INFLATED},
        {.zeros = ZIC_ZEROS_HURDLE},
        {.zeros = ZIC_ZEROS_HURDLE, .threshold = 2},
        {.zeros = ZIC_ZEROS_TRUNCATED}};
    const int count = sizeof mechanisms / sizeof *mechanisms;
    for (;;) {
        *law = mechanisms[*index % count];
        law->family = (*index)++ / count;
        const zi_family *family = zi_family_find(law->family, ZI_ISA_BASELINE);
        zi_kernel kernel;
        if (family == NULL)
            return false;
        if (!family->quasi && zi_kernel_init(&kernel, law, ZI_ISA_BASELINE, NULL) == ZIC_OK)
            return true;
    }
}

bool next_law(int *index, zi_response_distribution *law)
{
    return next_any_law(index, law) && is_closed_form(law);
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

zi_response_distribution next_law_in_turn(int *index)
{
    zi_response_distribution law;
    while (!next_law(index, &law))
        *index = 0;
    return law;
}
