/* The size of a batch's likelihood-ratio test where the zero part has covariates but the counts
 * have no structural zeros, so that the likelihood has many cliffs. */
#include "support/sample.h"

#include "density/sample.h"

enum {
    ROWS = 1200,
    COUNT = 3000
};

static void a_term_without_effect_is_rejected_at_the_nominal_rate(void **state)
{
    static double counts[COUNT][ROWS], p[COUNT];
    sample cells = sample_new(ROWS, 2, 0.3, 1);
    zi_random random;
    zi_random_init(&random, 2, 0);
    for (int j = 0; j < COUNT; j++) {
        double mean = exp(zi_random_normal(&random) - 0.5);
        for (int i = 0; i < ROWS; i++)
            counts[j][i] = zi_random_nb(&random, mean, 3);
    }
    zic_design *design = sample_design(&cells, SAMPLE_COLUMNS, SAMPLE_COLUMNS, 1);
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    zic_responses *responses = NULL;
    zic_batch *batch = NULL;
    assert_ok(zic_responses_from_dense(ROWS, COUNT, counts[0], 1, ROWS, &responses, &error));
    assert_ok(zic_batch_new(spec, design, responses, "x2", ZIC_PART_COUNT,
                            ZIC_TERMS_LIKELIHOOD_RATIO, &batch, &error));
    assert_ok(zic_batch_tests(batch, NULL, NULL, p, NULL, COUNT, &error));
    double below[2] = {0};
    for (int j = 0; j < COUNT; j++) {
        assert_true(p[j] >= 0);
        below[0] += p[j] < 0.05;
        below[1] += p[j] < 0.001;
    }
    /* Both bounds are four binomial standard deviations. */
    assert_near(below[0], 0.05 * COUNT, 4 * sqrt(0.05 * 0.95 * COUNT));
    assert_near(below[1], 0.001 * COUNT, 4 * sqrt(0.001 * COUNT));
    zic_batch_free(batch);
    zic_responses_free(responses);
    zic_spec_free(spec);
    zic_design_free(design);
    sample_free(&cells);
}

TEST_MAIN(TEST(a_term_without_effect_is_rejected_at_the_nominal_rate))
