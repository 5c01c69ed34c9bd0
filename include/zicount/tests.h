/* Tests of hypotheses about one fit.
 *
 * A call that takes a design wants the one that the fit was made from. `spec` supplies threads,
 * seed and progress, and may be NULL. */
#ifndef ZICOUNT_TESTS_H
#define ZICOUNT_TESTS_H

#include <zicount/fit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where a p-value comes from. */
enum {
    ZIC_REFERENCE_NONE = 0,         /* there is no valid one */
    ZIC_REFERENCE_NORMAL = 1,       /* two-sided */
    ZIC_REFERENCE_NORMAL_UPPER = 2, /* one-sided */
    ZIC_REFERENCE_CHI_SQUARE = 3,
    ZIC_REFERENCE_MIXTURE = 4,   /* chi-squares on df - 1 and df in equal parts, for a boundary */
    ZIC_REFERENCE_BOOTSTRAP = 5, /* simulation from the smaller model */
    /* Too far out for a simulation to reach. The p-value is the least that one could give. */
    ZIC_REFERENCE_BEYOND_BOOTSTRAP = 6,
    /* In place of chi-square and the normal, where errors rest on few rows, groups or clusters. The
     * statistic is the same, and the p-value is corrected as the fit's intervals are. */
    ZIC_REFERENCE_F = 7,
    ZIC_REFERENCE_T = 8
};

/* The name of a ZIC_REFERENCE value, such as "chi_square"; NULL if it has none. */
const char *zic_reference_name(int32_t reference);

/* The numbers of one test. One that does not apply is NaN. */
enum {
    ZIC_TEST_STATISTIC = 0,
    ZIC_TEST_DF = 1,
    ZIC_TEST_P = 2,
    ZIC_TEST_ESTIMATE = 3, /* of the quantity tested */
    ZIC_TEST_SE = 4,
    ZIC_TEST_AIC = 5,        /* of the model without the term */
    ZIC_TEST_RESIDUAL_DF = 6 /* of a reference that is F or t */
};

/* A table of tests, one to a row. It is immutable, and outlives its fit. */
typedef struct zic_tests zic_tests;

/* Releases a table of tests. */
void zic_tests_free(zic_tests *tests);

/* The number of tests. */
int64_t zic_tests_count(const zic_tests *tests);

/* What one test is, or the term or hypothesis that it tests. */
const char *zic_tests_name(const zic_tests *tests, int64_t index);

/* The ZIC_PART of the term tested, or -1 if the test is not of a term. */
int32_t zic_tests_part(const zic_tests *tests, int64_t index);

/* One ZIC_TEST number of one test. */
double zic_tests_value(const zic_tests *tests, int64_t index, int32_t value);

/* The ZIC_REFERENCE of one test. */
int32_t zic_tests_reference(const zic_tests *tests, int64_t index);

/* Writes the table for people to read, by the rule of zic_fit_summary. */
zic_status zic_tests_summary(const zic_tests *tests, char *buffer, int64_t capacity,
                             int64_t *needed, zic_error **error);

/* Tests of the assumed distribution, as bits. All are one-sided. Where a score is too skewed to be
 * taken as normal, its p-value comes from a parametric bootstrap. */
enum {
    /* The Lagrange-multiplier test of the Poisson against the negative binomial, under the fit's
     * zero mechanism. For a negative binomial fit it is made on the Poisson counterpart. */
    ZIC_CHECK_OVERDISPERSION =
        1, /* with latent terms it takes many refits, and is never a default */
    /* Cameron and Trivedi's (1990) two regression tests, of variance mu + a mu and mu + a mu^2
     * against mu. They need no distribution, but no zero mechanism either. */
    ZIC_CHECK_VARIANCE = 2,
    /* The score test of an inflation that is the same in every row, which for the Poisson is van
     * den Broek's (1995). For an inflated fit it is made on the plain counterpart. */
    ZIC_CHECK_INFLATION = 4,
    /* The t-test of 1 / theta = 0 in a negative binomial fit. */
    ZIC_CHECK_DISPERSION = 8,
    /* The likelihood ratio of the Poisson against the negative binomial. */
    ZIC_CHECK_OVERDISPERSION_RATIO = 16,
    /* That of no inflation against the inflation of the design's zero part, with its covariates. */
    ZIC_CHECK_INFLATION_RATIO = 32
};

/* Makes the ZIC_CHECK tests in `checks`, and fails with the reason if one does not apply to the
 * fit. With `checks` 0 it makes all that do apply, except ratios against a larger model than the
 * fit, where a score test can stand in. */
zic_status zic_fit_test_distribution(const zic_fit *fit, const zic_design *design,
                                     const zic_spec *spec, int32_t checks, zic_tests **tests,
                                     zic_error **error);

/* The Wald test of L b = `values`, with the fit's covariance. `contrasts` holds the `rows` rows
 * of L one after another, each of `columns` numbers: one for each parameter. NULL `values` are 0.
 * The table has a z-test of each row and, last, their joint chi-square test. */
zic_status zic_fit_test_contrasts(const zic_fit *fit, const double *contrasts, int64_t rows,
                                  int64_t columns, const double *values, zic_tests **tests,
                                  zic_error **error);

/* The same for equations in parameters' names, with commas between them, such as
 * "kid5 = 0, 2 * ment + zero_ment = 0.1". A name outside the count part begins with its part and
 * an underscore. An equation without `=` is set equal to 0. */
zic_status zic_fit_test_hypothesis(const zic_fit *fit, const char *hypothesis, zic_tests **tests,
                                   zic_error **error);

/* How terms are tested. */
enum {
    ZIC_TERMS_AUTO = 0, /* by likelihood ratio, or by Wald tests if the fit has robust errors */
    ZIC_TERMS_LIKELIHOOD_RATIO = 1,
    ZIC_TERMS_WALD = 2
};

/* Tests each term that no other term of its part contains, by a ZIC_TERMS `method`. Likelihood
 * ratios refit the same rows without the term, and test latent terms too. */
zic_status zic_fit_test_terms(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                              int32_t method, zic_tests **tests, zic_error **error);

/* How a term that an interaction contains is tested, named as sums of squares are. */
enum {
    ZIC_SUMS_NONE = 0, /* it is not */
    ZIC_SUMS_II = 2,   /* in the model without the terms that contain it */
    /* In the whole model, by Wald: its effect averaged equally over the levels of other factors,
     * at the means of covariates. This depends on no contrasts, and on no covariate's origin. */
    ZIC_SUMS_III = 3
};

/* The same, with a test of a ZIC_SUMS type for each term that another contains. */
zic_status zic_fit_test_all_terms(const zic_fit *fit, const zic_design *design,
                                  const zic_spec *spec, int32_t method, int32_t sums,
                                  zic_tests **tests, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
