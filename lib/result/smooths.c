#include "result/smooths.h"

#include "linalg/dense.h"

/* A basis is called too small below this p-value. It is strict because a model has several curves,
 * each with a chance of a false alarm. */
static const double small_basis_level = 1e-3;

/* Of the longer range of a surface's two variables. */
static const double least_range_share = 0.1;

/* A hyperparameter's loadings repeat the others' if less than this share of them is new. */
static const double least_new_share = 1e-8;

int64_t zi_fit_curve_count(const zic_fit *fit)
{
    return fit->latent ? zi_terms_curve_count(&fit->latent->terms) : 0;
}

bool zi_fit_has_only_smooths(const zic_fit *fit)
{
    bool only = fit->latent != NULL;
    for (int64_t t = 0; only && t < fit->latent->terms.count; t++)
        only = zi_smooth_of(&fit->latent->terms.terms[t]) != NULL;
    return only;
}

zi_smooth_test zi_fit_smooth_test(const zic_fit *fit, int32_t part, const char *label)
{
    zi_smooth_test test = {0};
    const double *values = fit->latent ? fit->latent->curves : NULL;
    for (int64_t t = 0; values && t < fit->latent->terms.count; t++) {
        const zi_term *term = &fit->latent->terms.terms[t];
        const zi_smooth *smooth = zi_smooth_of(term);
        for (int64_t c = 0; smooth && c < smooth->curves; c++, values += ZI_CURVE_VALUES)
            if (smooth->part == part && strcmp(term->label, label) == 0)
                test =
                    (zi_smooth_test){test.curves + 1, test.statistic + values[ZI_CURVE_STATISTIC],
                                     test.df + values[ZI_CURVE_TEST_DF], values[ZI_CURVE_P]};
    }
    return test;
}

zi_qr zi_fit_hyper_directions(const zic_fit *fit, zi_pool *pool)
{
    int64_t rank = fit->covariance.rank, hypers = fit->latent->terms.hyper_count;
    double *loadings = ZI_NEW(pool, double, rank *hypers);
    if (loadings == NULL)
        return (zi_qr){0};
    for (int64_t e = 0; e < rank * hypers; e++)
        loadings[e] = fit->latent->hyper_root[e % rank * hypers + e / rank];
    return zi_qr_new(pool, rank, hypers, loadings, least_new_share);
}

void zi_fit_conditional_loadings(const zic_fit *fit, const zi_qr *hypers, int64_t source,
                                 double *loadings)
{
    int64_t rank = fit->covariance.rank, effects = fit->latent->terms.size;
    for (int64_t k = 0; k < rank; k++)
        loadings[k] = source < 0 ? fit->latent->root[k * effects - 1 - source] : 0;
    if (source >= 0)
        zi_covariance_add_row(&fit->covariance, source, 1, loadings);
    for (const double *q = hypers->q; q < hypers->q + hypers->rank * rank; q += rank)
        zi_axpy(rank, -zi_dot(rank, q, loadings), q, loadings);
}

bool zi_fit_is_smoothing_parameter(const zic_fit *fit, int64_t index)
{
    int64_t h = index - fit->first[ZI_PREDICTORS], t = 0;
    if (h < 0 || fit->latent == NULL)
        return false;
    while (fit->latent->terms.first_hyper[t + 1] <= h)
        t++;
    return zi_smooth_of(&fit->latent->terms.terms[t]) != NULL;
}

/* A thin plate is equally stiff in all directions, so it hardly bends along a far shorter range. */
static void explain_unequal_ranges(zic_fit *fit, const zi_term *term, const zi_smooth *smooth)
{
    const zi_spline *plane = smooth->basis.margins;
    int64_t n = plane->centre_count;
    for (int v = 0; plane->domain == ZI_DOMAIN_PLANE && v < 2; v++)
        if (zi_largest(n, plane->centres + v * n) < least_range_share)
            zi_fit_add_note(fit, ZIC_NOTE_SMALL_BASIS,
                            "`%s` takes its variables to be in the same units, so it can hardly "
                            "bend along `%s`, whose range is much the shorter. For different "
                            "units use te(%s, %s).",
                            term->label, smooth->variables[v], smooth->variables[0],
                            smooth->variables[1]);
}

void zi_fit_explain_smooths(zic_fit *fit)
{
    const zi_terms *terms = &fit->latent->terms;
    const double *values = fit->latent->curves;
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        const zi_smooth *smooth = zi_smooth_of(term);
        if (smooth)
            explain_unequal_ranges(fit, term, smooth);
        if (smooth && smooth->lacks_heights)
            zi_fit_add_note(fit, ZIC_NOTE_OTHER,
                            "The curves of `%s` are centred, so its levels all have the same mean "
                            "height. To let them differ, add the factor as a term of the %s part.",
                            term->label, zic_choice_name(ZIC_CHOICE_PART, smooth->part));
        for (int64_t c = 0; smooth && c < smooth->curves; c++, values += ZI_CURVE_VALUES)
            if (values[ZI_CURVE_BASIS_P] < small_basis_level)
                zi_fit_add_note(fit, ZIC_NOTE_SMALL_BASIS,
                                "The basis of `%s` in the %s part is too small: the residuals have "
                                "a pattern that k = %lld cannot follow. Try a k twice as large. "
                                "If the pattern stays, look for a missing term, such as a "
                                "season or a step.",
                                smooth->names[c], zic_choice_name(ZIC_CHOICE_PART, smooth->part),
                                (long long)zi_smooth_basis_k(&smooth->basis));
    }
}

void zi_fit_save_curves(const zic_fit *fit, json_t **saved)
{
    const zi_fitted_latent *latent = fit->latent;
    if (latent->curves == NULL)
        return;
    zi_json_set(saved, "curves",
                zi_json_numbers(latent->curves, zi_fit_curve_count(fit) * ZI_CURVE_VALUES));
    zi_json_set(saved, "curve_loglik", zi_json_number(latent->curve_loglik));
    zi_json_set(saved, "curve_df", zi_json_number(latent->curve_df));
}

void zi_fit_load_curves(const zic_fit *fit, zi_fitted_latent *latent, zi_json_reader *reader,
                        const json_t *saved)
{
    const zi_terms *terms = &latent->terms;
    int64_t count = zi_terms_curve_count(terms);
    if (count == 0)
        return;
    latent->curves = zi_json_read_numbers(reader, saved, "curves", count * ZI_CURVE_VALUES);
    latent->curve_loglik = zi_json_read_number(reader, saved, "curve_loglik");
    latent->curve_df = zi_json_read_number(reader, saved, "curve_df");
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        const zi_smooth *smooth = zi_smooth_of(term);
        zi_json_expect(reader,
                       smooth == NULL ||
                           smooth->first_column +
                                   smooth->curves * zi_smooth_fixed_columns(smooth) <=
                               fit->first[smooth->part + 1] - fit->first[smooth->part],
                       "first_column");
    }
}
