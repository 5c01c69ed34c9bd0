/* The ranking of several fits to the same rows, and the test of each pair. */
#ifndef ZICOUNT_COMPARE_H
#define ZICOUNT_COMPARE_H

#include <zicount/tests.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How the two models of a pair are related. */
enum {
    ZIC_NESTING_NONE = 0,
    ZIC_NESTING_FIRST_IN_SECOND = 1,
    ZIC_NESTING_SECOND_IN_FIRST = 2,
    ZIC_NESTING_EQUIVALENT = 3 /* both give every row the same likelihood */
};

/* The numbers of a pair. Differences and Vuong statistics are positive where they favour the
 * second model. One that does not apply is NaN. */
enum {
    /* Of the likelihood ratio if the pair is nested. Otherwise the larger of those of the raw and
     * the AIC-corrected Vuong statistic, or 1 if these favour different models. */
    ZIC_PAIR_P = 0,
    ZIC_PAIR_LR = 1, /* twice the larger model's gain in log-likelihood; nested pairs only */
    ZIC_PAIR_DF = 2, /* the parameters that the larger model adds; nested pairs only */
    ZIC_PAIR_REPLICATES = 3, /* behind a bootstrap p-value */
    ZIC_PAIR_AIC = 4,
    ZIC_PAIR_BIC = 5,
    ZIC_PAIR_VUONG = 6,
    ZIC_PAIR_VUONG_AIC = 7,
    ZIC_PAIR_VUONG_BIC = 8,
    ZIC_PAIR_VUONG_P = 9, /* these three are two-sided, and hold for non-nested pairs only */
    ZIC_PAIR_VUONG_AIC_P = 10,
    ZIC_PAIR_VUONG_BIC_P = 11,
    ZIC_PAIR_DIC = 12, /* for posteriors: each difference, then its standard error */
    ZIC_PAIR_DIC_SE = 13,
    ZIC_PAIR_WAIC = 14,
    ZIC_PAIR_WAIC_SE = 15,
    ZIC_PAIR_LOOIC = 16,
    ZIC_PAIR_LOOIC_SE = 17
};

/* A number of replicates that resolves p-values down to 0.005. */
enum {
    ZIC_USUAL_REPLICATES = 199
};

/* A comparison. It is immutable, and outlives its fits and designs. */
typedef struct zic_comparison zic_comparison;

/* Compares `count` fits, each with the design it was made from. All must be of the same rows, and
 * either all maximum likelihood or all posteriors.
 *
 * Nesting is found from the families, zero mechanisms, columns and latent terms. Where no
 * chi-square holds, as for zero inflation with covariates, the p-value comes from a parametric
 * bootstrap of at most `replicates` samples; with 0 it is NaN. `spec` supplies threads, seed and
 * progress, and may be NULL. */
zic_status zic_comparison_new(const zic_fit *const *fits, const zic_design *const *designs,
                              int64_t count, const zic_spec *spec, int64_t replicates,
                              zic_comparison **comparison, zic_error **error);

/* Releases a comparison. */
void zic_comparison_free(zic_comparison *comparison);

/* The number of models. */
int64_t zic_comparison_count(const zic_comparison *comparison);

/* The ZIC_STATISTIC that ranks the models: AIC, or for posteriors LOOIC. */
int32_t zic_comparison_criterion(const zic_comparison *comparison);

/* A model's place, from 1 for the best. Fits that did not converge come last. */
int64_t zic_comparison_rank(const zic_comparison *comparison, int64_t model);

/* The model that the comparison recommends, or -1 if no fit converged. A model with a zero part is
 * chosen over those without one only if a test shows the need for it, as the criterion alone
 * finds inflation where there is none. */
int64_t zic_comparison_chosen(const zic_comparison *comparison);

/* A sentence or two on why that model was chosen. */
const char *zic_comparison_reason(const zic_comparison *comparison);

/* A model's Akaike weight: exp(-criterion / 2), as a share of the sum over the models. */
double zic_comparison_weight(const zic_comparison *comparison, int64_t model);

/* A model's short name, such as "ZINB", which is unique in the comparison. */
const char *zic_comparison_name(const zic_comparison *comparison, int64_t model);

/* The ZIC_NESTING of two different models. */
int32_t zic_comparison_nesting(const zic_comparison *comparison, int64_t first, int64_t second);

/* The ZIC_REFERENCE of a pair's ZIC_PAIR_P. */
int32_t zic_comparison_reference(const zic_comparison *comparison, int64_t first, int64_t second);

/* One ZIC_PAIR number of two different models. */
double zic_comparison_value(const zic_comparison *comparison, int64_t first, int64_t second,
                            int32_t value);

/* The number of notes on how to read the comparison. */
int64_t zic_comparison_note_count(const zic_comparison *comparison);

/* One note. */
const char *zic_comparison_note(const zic_comparison *comparison, int64_t index);

/* Writes the ranking, the choice and the pairs that matter for people to read, by the rule of
 * zic_fit_summary. */
zic_status zic_comparison_summary(const zic_comparison *comparison, char *buffer, int64_t capacity,
                                  int64_t *needed, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
