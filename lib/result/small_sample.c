#include "result/small_sample.h"

#include "density/test_tails.h"
#include "linalg/dense.h"
#include "result/fitted_latent.h"

#include <gsl/gsl_cdf.h>
#include <stdio.h>

/* An estimate has at least the one degree of freedom that two groups give. */
static const double least_df = 1;

/* Satterthwaite's count goes to 0 with a variance's estimate, where t is no longer its law. The
 * error of such a variance leaves at least this many, the fewest at which t has a variance. */
static const double least_effect_df = 3;

/* So many parameters share a pass over each matrix. */
enum {
    PARAMETERS_AT_ONCE = 64
};

static double quadratic_form(int64_t n, const double *matrix, const double *a)
{
    double sum = 0;
    for (int64_t k = 0; k < n; k++)
        if (a[k] != 0)
            sum += a[k] * zi_dot(n, matrix + k * n, a);
    return sum;
}

/* From a' a, a' C a and a' S a. */
static zi_uncertainty combine(const zi_small_sample *small, double own, double corrected,
                              double spread, double rest, double extra)
{
    double variance = own + rest;
    double df = spread > 0 ? 2 * pow((variance + extra) / spread, 2) : INFINITY;
    return (zi_uncertainty){sqrt(variance), sqrt(fmax(corrected + rest + extra, 0)),
                            fmin(fmax(df, least_df), small->df)};
}

zi_uncertainty zi_fit_uncertainty(const zic_fit *fit, const double *loadings, double rest,
                                  double extra)
{
    const zi_small_sample *small = fit->small_sample;
    int64_t rank = fit->covariance.rank;
    double own = zi_dot(rank, loadings, loadings), variance = own + rest;
    if (small == NULL)
        return (zi_uncertainty){sqrt(variance), sqrt(variance), INFINITY};
    double corrected = small->covariance ? quadratic_form(rank, small->covariance, loadings) : own;
    double spread = small->spread ? quadratic_form(rank, small->spread, loadings) : 0;
    return combine(small, own, corrected, spread, rest, extra);
}

zi_uncertainty zi_parameter_uncertainty(const zic_fit *fit, int64_t index)
{
    double se = zi_fit_standard_error(fit, index);
    if (fit->small_sample == NULL)
        return (zi_uncertainty){se, se, isnan(se) ? NAN : INFINITY};
    return (zi_uncertainty){se, fit->values[ZIC_VALUES_CORRECTED_SE][index],
                            fit->values[ZIC_VALUES_DF][index]};
}

/* forms = a' M a for `count` columns a; they stay as they are if M is NULL. */
static void find_forms(int64_t rank, const double *matrix, int64_t count, const double *a,
                       double *work, double *forms)
{
    if (matrix)
        zi_gemm('N', 'N', rank, count, rank, 1, matrix, rank, a, rank, 0, work, zi_max(rank, 1));
    for (int64_t k = 0; matrix && k < count; k++)
        forms[k] = zi_dot(rank, a + k * rank, work + k * rank);
}

void zi_fit_set_small_sample(zic_fit *fit, const zi_small_sample *small)
{
    fit->small_sample = NULL;
    fit->values[ZIC_VALUES_CORRECTED_SE] = fit->values[ZIC_VALUES_DF] = NULL;
    if (small == NULL)
        return;
    zi_pool *pool = &fit->pool;
    double *se = ZI_NEW(pool, double, fit->size), *df = ZI_NEW(pool, double, fit->size);
    int64_t rank = fit->covariance.rank, most = zi_min(fit->size, PARAMETERS_AT_ONCE);
    double *loadings = ZI_NEW(pool, double, (most * rank)),
           *work = ZI_NEW(pool, double, (most * rank));
    const zi_small_sample *kept = zi_pool_copy(pool, small, 1, sizeof *small);
    if (pool->failed)
        return;
    fit->small_sample = kept;
    for (int64_t first = 0; first < fit->size; first += most) {
        int64_t count = zi_min(most, fit->size - first);
        double own[PARAMETERS_AT_ONCE], corrected[PARAMETERS_AT_ONCE],
            spread[PARAMETERS_AT_ONCE] = {0};
        zi_fill(loadings, 0, count * rank);
        for (int64_t k = 0; k < count; k++) {
            zi_covariance_add_row(&fit->covariance, first + k, 1, loadings + k * rank);
            own[k] = corrected[k] = zi_dot(rank, loadings + k * rank, loadings + k * rank);
        }
        find_forms(rank, small->covariance, count, loadings, work, corrected);
        find_forms(rank, small->spread, count, loadings, work, spread);
        for (int64_t k = 0, j = first; k < count; k++, j++) {
            zi_uncertainty found = combine(small, own[k], corrected[k], spread[k], 0, 0);
            se[j] = fit->flags[j] == ZIC_FLAG_NONE ? found.corrected_se : NAN;
            df[j] = fit->flags[j] == ZIC_FLAG_NONE ? found.df : NAN;
        }
    }
    fit->values[ZIC_VALUES_CORRECTED_SE] = se;
    fit->values[ZIC_VALUES_DF] = df;
}

double zi_effect_allowance(const zic_fit *fit, const double *gradient)
{
    const zi_small_sample *small = fit->small_sample;
    const zi_terms *terms = &fit->latent->terms;
    double sum = 0;
    if (small == NULL || small->effect_variance == NULL)
        return 0;
    for (int64_t e = 0; e < terms->size; e++)
        sum += gradient[e] * gradient[e] * small->effect_variance[e];
    for (int64_t t = 0; t < terms->count; t++)
        if (small->field_covariance[t])
            sum += quadratic_form(terms->terms[t].pattern.size, small->field_covariance[t],
                                  gradient + terms->first_effect[t]);
    return sum;
}

zi_allowance zi_unseen_allowance(const zic_fit *fit, int64_t term)
{
    const zi_small_sample *small = fit->small_sample;
    const zi_terms *terms = &fit->latent->terms;
    int64_t first = terms->first_hyper[term];
    const double *hyper = fit->latent->hyper + first;
    /* A field's variance is its first hyperparameter. */
    int64_t count = terms->terms[term].kind->field ? 1 : terms->terms[term].hyper_count;
    zi_allowance sum = {0};
    if (small == NULL || small->effect_variance == NULL || count == 0)
        return sum;
    double estimate = zi_term_has_factor_hypers(&terms->terms[term]) ? zi_dot(count, hyper, hyper)
                                                                     : exp(2 * hyper[0]);
    for (int64_t h = first; estimate > 0 && h < first + count; h++) {
        sum.variance += small->variance_excess[h] / estimate;
        sum.error += small->variance_error[h] / estimate;
    }
    return sum;
}

void zi_uncertainty_add_error(zi_uncertainty *uncertainty, double variance, double error)
{
    if (error > 0)
        uncertainty->df = fmax(2 / pow(sqrt(2 / uncertainty->df) + error / variance, 2),
                               fmin(uncertainty->df, least_effect_df));
}

static bool is_normal(zi_uncertainty uncertainty)
{
    return !(uncertainty.se > 0) ||
           (isinf(uncertainty.df) && uncertainty.corrected_se <= uncertainty.se);
}

double zi_uncertainty_multiplier(zi_uncertainty uncertainty, double level)
{
    double tail = (1 - level) / 2, z = gsl_cdf_ugaussian_Qinv(tail);
    if (is_normal(uncertainty))
        return z;
    return fmax(z, zi_student_quantile(tail, uncertainty.df) * uncertainty.corrected_se /
                       uncertainty.se);
}

double zi_uncertainty_p(zi_uncertainty uncertainty, double distance)
{
    double p = 2 * zi_normal_tail(fabs(distance / uncertainty.se));
    if (is_normal(uncertainty))
        return p;
    return fmax(p, 2 * zi_student_tail(fabs(distance / uncertainty.corrected_se), uncertainty.df));
}

typedef struct {
    char text[sizeof "field_covariance_-9223372036854775808"];
} field_key;

static field_key key_of_field(int64_t term)
{
    field_key key;
    snprintf(key.text, sizeof key.text, "field_covariance_%lld", (long long)term);
    return key;
}

static int64_t square_of_term(const zi_terms *terms, int64_t term)
{
    return (int64_t)terms->terms[term].pattern.size * terms->terms[term].pattern.size;
}

json_t *zi_small_sample_save(const zic_fit *fit)
{
    const zi_small_sample *small = fit->small_sample;
    int64_t square = fit->covariance.rank * fit->covariance.rank;
    json_t *saved = json_object();
    zi_json_set(&saved, "df", zi_json_number(small->df));
    if (small->covariance)
        zi_json_set(&saved, "covariance", zi_json_numbers(small->covariance, square));
    if (small->spread)
        zi_json_set(&saved, "spread", zi_json_numbers(small->spread, square));
    if (small->effect_variance) {
        const zi_terms *terms = &fit->latent->terms;
        zi_json_set(&saved, "effect_variance",
                    zi_json_numbers(small->effect_variance, terms->size));
        zi_json_set(&saved, "variance_excess",
                    zi_json_numbers(small->variance_excess, terms->hyper_count));
        zi_json_set(&saved, "variance_error",
                    zi_json_numbers(small->variance_error, terms->hyper_count));
        for (int64_t t = 0; t < terms->count; t++)
            if (small->field_covariance[t])
                zi_json_set(&saved, key_of_field(t).text,
                            zi_json_numbers(small->field_covariance[t], square_of_term(terms, t)));
    }
    return saved;
}

static const double *read_optional(zi_json_reader *reader, const json_t *saved, const char *key,
                                   int64_t count)
{
    return json_object_get(saved, key) ? zi_json_read_numbers(reader, saved, key, count) : NULL;
}

zic_status zi_small_sample_load(zic_fit *fit, const json_t *saved, zic_error **error)
{
    zi_json_reader reader = {&fit->pool, error, ZIC_OK};
    int64_t square = fit->covariance.rank * fit->covariance.rank;
    zi_small_sample small = {read_optional(&reader, saved, "covariance", square),
                             read_optional(&reader, saved, "spread", square),
                             zi_json_read_number(&reader, saved, "df")};
    if (fit->latent && json_object_get(saved, "effect_variance")) {
        const zi_terms *terms = &fit->latent->terms;
        small.effect_variance =
            zi_json_read_numbers(&reader, saved, "effect_variance", terms->size);
        small.variance_excess =
            zi_json_read_numbers(&reader, saved, "variance_excess", terms->hyper_count);
        small.variance_error =
            zi_json_read_numbers(&reader, saved, "variance_error", terms->hyper_count);
        const double **fields = ZI_NEW(&fit->pool, const double *, terms->count);
        ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
        for (int64_t t = 0; t < terms->count; t++)
            fields[t] =
                read_optional(&reader, saved, key_of_field(t).text, square_of_term(terms, t));
        small.field_covariance = fields;
    }
    if (zi_json_expect(&reader, small.df > 0, "df"))
        zi_fit_set_small_sample(fit, &small);
    ZI_CHECK(reader.status);
    return ZI_POOL_STATUS(&fit->pool, error);
}
