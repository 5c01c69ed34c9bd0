/* The studentised range against R's ptukey, and designs on arrays that cannot be predicted. */
#include "predict/means/studentised_range.h"
#include "support/support.h"

#include <jansson.h>

static void the_studentised_range_is_that_of_r(void **state)
{
    json_t *references = json_load_file(SOURCE_PATH("tests/references/means.json"), 0, NULL);
    const json_t *cases = json_object_get(references, "range");
    size_t count = json_array_size(json_object_get(cases, "q"));
    assert_true(count > 0);
    for (size_t k = 0; k < count; k++) {
        double at[4];
        for (int c = 0; c < 4; c++)
            at[c] = json_number_value(json_array_get(
                json_object_get(cases, (const char *[]){"q", "count", "df", "tail"}[c]), k));
        assert_near(zi_studentised_range_tail(at[0], at[1], at[2]), at[3], 2e-6);
        if (at[3] < 0.4)
            assert_relative(zi_studentised_range_quantile(at[3], at[1], at[2]), at[0], 1e-4);
    }
    json_decref(references);
}

static void columns_in_another_order_are_refused(void **state)
{
    static const double y[] = {1, 3, 2, 8}, x[] = {1, 0, 1, 0, 1, 1, 1, 1};
    zic_design *design = NULL, *swapped = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    double mean[4];
    assert_ok(zic_design_new(4, y, 1, &design, &error));
    assert_ok(zic_design_set_matrix(design, ZIC_PART_COUNT, x, 2, 2, 1,
                                    (const char *[]){"one", "dose"}, &error));
    assert_ok(zic_spec_new(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, &spec, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_ok(zic_design_new(4, NULL, 0, &swapped, &error));
    assert_ok(zic_design_set_matrix(swapped, ZIC_PART_COUNT, x + 1, 2, 2, -1,
                                    (const char *[]){"dose", "one"}, &error));
    assert_fails(zic_fit_predict(fit, swapped, ZIC_QUANTITY_MEAN, mean, NULL, 4, &error),
                 ZIC_ERROR_DATA, "`dose` where the fit's has `one`");
    assert_ok(zic_design_set_matrix(swapped, ZIC_PART_COUNT, x, 2, 2, 1, NULL, &error));
    assert_ok(zic_fit_predict(fit, swapped, ZIC_QUANTITY_MEAN, mean, NULL, 4, &error));
    assert_near(mean[3], 5, 1e-6);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(swapped);
    zic_design_free(design);
}

TEST_MAIN(TEST(the_studentised_range_is_that_of_r), TEST(columns_in_another_order_are_refused))
