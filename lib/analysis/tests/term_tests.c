/* Tests each term of a fit, given the others. */
#include "analysis/tests/correction.h"
#include "analysis/tests/likelihood_ratio.h"
#include "analysis/tests/main_effects.h"
#include "analysis/tests/wald.h"
#include "base/jobs.h"
#include "data/formula/syntax.h"
#include "fitting/builder.h"
#include "method/ml/rebuilt.h"
#include "result/absorbed.h"
#include "result/smooths.h"
#include "variance/robust.h"

typedef struct {
    const zic_fit *given;
    zic_fit *unrestricted;
    zi_fitted full; /* of one of those */
    uint64_t seed;
    int32_t sums; /* ZIC_SUMS */
    zi_team team;
    zi_pool pool;
    zi_selection selection;
    bool *all;
    int64_t *tested; /* the term of each of the table's first rows */
    zic_tests *table;
} tester;

static zic_status test_reduced(const tester *self, zi_fitted reduced, zi_nesting nesting,
                               zi_team *team, zi_test *test, zic_error **error)
{
    test->values[ZIC_TEST_AIC] = reduced.fit->statistics[ZIC_STATISTIC_AIC];
    return zi_test_set_ratio(test, reduced, self->full, nesting, self->seed, team, error);
}

/* A smooth has the test of the summary, since its fixed columns are only a part of it. */
static bool test_if_smooth(const zic_fit *fit, const zi_fixed_term *term, zi_test *test)
{
    zi_smooth_test own = zi_fit_smooth_test(fit, test->part, term->label);
    if (own.curves == 0)
        return false;
    zi_test_set(test, own.statistic, own.df, ZIC_REFERENCE_CHI_SQUARE);
    if (own.curves == 1)
        test->values[ZIC_TEST_P] = own.p;
    else if (zi_fit_is_robust(fit))
        zi_test_refer_to_f(test, own.statistic, zi_fit_correction(fit, fit->first[test->part], 1));
    return true;
}

static zic_status drop_fixed(void *context, int64_t row, int worker, zi_team *team,
                             zic_error **error)
{
    const tester *self = context;
    if (test_if_smooth(self->given, &self->selection.terms[self->tested[row]],
                       &self->table->rows[row]))
        return ZIC_OK;
    zic_fit *reduced = NULL;
    zi_test *test = &self->table->rows[row];
    bool is_outermost = zi_selection_can_move(&self->selection, self->all, self->tested[row]);
    if (is_outermost)
        ZI_CHECK(zi_selection_fit_moved(&self->selection, self->all, self->tested[row],
                                        self->full.fit, true, team, &reduced, error));
    zic_status status =
        is_outermost
            ? test_reduced(self, (zi_fitted){reduced, NULL}, (zi_nesting){.nested = true}, team,
                           test, error)
            : zi_test_main_effect_by_ratio(self->full.fit, &self->selection, self->tested[row],
                                           self->seed, team, test, error);
    const zi_fixed_term *term = &self->selection.terms[self->tested[row]];
    const zic_fit *fit = self->full.fit;
    zi_correction correction =
        zi_likelihood_correction(fit, fit->first[test->part] + term->first, term->width);
    zi_test_refer_to_f(test, zi_ratio_as_f(test->values[ZIC_TEST_STATISTIC], correction),
                       correction);
    zic_fit_free(reduced);
    return status;
}

/* Two parts may have terms of one label. */
static const char *name_latent(const zic_design *design, int64_t index, zi_pool *pool)
{
    const zi_latent_statement *term = &design->latent[index];
    for (int64_t k = 0; k < design->latent_count; k++)
        if (k != index && strcmp(design->latent[k].label, term->label) == 0)
            return zi_pool_format(pool, "%s, %s part", term->label,
                                  zic_choice_name(ZIC_CHOICE_PART, term->effects[0].part));
    return term->label;
}

static zic_status drop_latent(tester *self, int64_t dropped, zic_error **error)
{
    const zic_design *full = self->full.design;
    const char *name = name_latent(full, dropped, &self->pool);
    /* Its fixed columns stay, so this tests whether it bends. */
    if (zi_statement_has_curves(&full->latent[dropped]))
        name = zi_pool_join(&self->pool, "bends of ", name, "");
    zi_latent_statement *rest = ZI_NEW(&self->pool, zi_latent_statement, full->latent_count);
    zic_design *design = zi_design_view(full, &self->pool);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    design->recipe = NULL;
    design->latent = rest;
    design->latent_count = 0;
    for (int64_t k = 0; k < full->latent_count; k++)
        if (k != dropped && zi_fit_uses_statement(self->full.fit, &full->latent[k]))
            rest[design->latent_count++] = full->latent[k];
    zic_status status;
    zic_fit *reduced = NULL;
    zi_nesting nesting;
    zic_spec held = zi_fit_held_spec(self->full.fit);
    ZI_TRY(zi_fit_on_team(&held, design, &self->team, &reduced, error));
    zi_fitted small = {reduced, design};
    ZI_TRY(zi_find_nesting(small, self->full, &self->team, &nesting, error));
    ZI_TRY(test_reduced(self, small, nesting, &self->team,
                        zi_tests_add(self->table, name, ZIC_PART_LATENT), error));
out:
    zic_fit_free(reduced);
    return status;
}

static zic_status test_by_ratio(tester *self, zic_error **error)
{
    const zic_design *design = self->full.design;
    zi_team_set_stage(&self->team, "dropping terms");
    if (zi_fit_is_restricted(self->given))
        ZI_CHECK(zi_unrestrict(&self->full, &self->team, &self->unrestricted, error));
    ZI_CHECK(
        zi_team_run_jobs(&self->team, self->table->count, design->rows, drop_fixed, self, error));
    for (int64_t k = 0; k < design->latent_count; k++)
        if (zi_fit_uses_statement(self->full.fit, &design->latent[k]))
            ZI_CHECK(drop_latent(self, k, error));
    return ZIC_OK;
}

static zic_status test_by_wald(tester *self, zic_error **error)
{
    const zic_fit *fit = self->full.fit;
    int64_t *indices = ZI_NEW(&self->pool, int64_t, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int64_t j = 0; j < fit->size; j++)
        indices[j] = j;
    for (int64_t row = 0; row < self->table->count; row++) {
        zi_test *test = &self->table->rows[row];
        if (test_if_smooth(fit, &self->selection.terms[self->tested[row]], test))
            continue;
        if (!zi_selection_can_move(&self->selection, self->all, self->tested[row])) {
            ZI_CHECK(zi_test_main_effect_by_wald(fit, &self->selection, self->tested[row],
                                                 self->sums, test, error));
            continue;
        }
        const zi_fixed_term *term = &self->selection.terms[self->tested[row]];
        double statistic, df;
        ZI_CHECK(zi_wald_of_parameters(fit, indices + fit->first[test->part] + term->first,
                                       term->width, &statistic, &df, error));
        zi_test_set(test, statistic, df, ZIC_REFERENCE_CHI_SQUARE);
        zi_correction correction =
            zi_fit_correction(fit, fit->first[test->part] + term->first, term->width);
        zi_test_refer_to_f(test, statistic / correction.variance_ratio, correction);
    }
    return ZIC_OK;
}

static const char *const titles[][2] = {
    [ZIC_SUMS_NONE] = {"Likelihood-ratio tests of each term", "Wald tests of each term"},
    [ZIC_SUMS_II] = {"Type II likelihood-ratio tests", "Type II Wald tests"},
    [ZIC_SUMS_III] = {NULL, "Type III Wald tests, at the means of covariates"}};

static zic_status run(tester *self, bool wald, zic_error **error)
{
    ZI_CHECK(zi_fit_adapt_design(self->full.fit, &self->full.design, &self->pool, error));
    const zic_design *design = self->full.design;
    zi_selection *selection = &self->selection;
    ZI_CHECK(zi_fit_check_design(self->full.fit, design, &self->team, error));
    ZI_CHECK(zi_selection_init(selection, &self->full.fit->spec.law, design, &self->pool, error));
    self->all = ZI_NEW(&self->pool, bool, selection->count);
    self->tested = ZI_NEW(&self->pool, int64_t, selection->count);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    memset(self->all, true, (size_t)selection->count);
    ZI_CHECK(zi_tests_new(titles[self->sums][wald], selection->count + design->latent_count,
                          &self->table, error));
    for (int64_t t = 0; t < selection->count; t++)
        if (self->sums != ZIC_SUMS_NONE || zi_selection_can_move(selection, self->all, t)) {
            self->tested[self->table->count] = t;
            zi_tests_add(self->table, selection->terms[t].label, zi_selection_part(selection, t));
        }
    return wald ? test_by_wald(self, error) : test_by_ratio(self, error);
}

zic_status zic_fit_test_terms(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                              int32_t method, zic_tests **tests, zic_error **error)
{
    return zic_fit_test_all_terms(fit, design, spec, method, ZIC_SUMS_NONE, tests, error);
}

zic_status zic_fit_test_all_terms(const zic_fit *fit, const zic_design *design,
                                  const zic_spec *spec, int32_t method, int32_t sums,
                                  zic_tests **tests, zic_error **error)
{
    ZI_REQUIRE_POINTER(tests);
    *tests = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(method >= ZIC_TERMS_AUTO && method <= ZIC_TERMS_WALD,
               "`method` %d is not a ZIC_TERMS value", method);
    ZI_REQUIRE(zic_constant_name("sums", sums), "`sums` %d is not a ZIC_SUMS value", sums);
    ZI_REQUIRE(sums != ZIC_SUMS_III || method != ZIC_TERMS_LIKELIHOOD_RATIO,
               "Type III tests are Wald tests");
    method = sums == ZIC_SUMS_III ? ZIC_TERMS_WALD : method;
    ZI_CHECK(zi_fit_require_maximum(fit, "a test of terms", error));
    ZI_CHECK(zi_fit_require_likelihood(fit, "a likelihood-ratio test", error));
    bool wald = method == ZIC_TERMS_WALD ||
                (method == ZIC_TERMS_AUTO && (zi_fit_is_robust(fit) || zi_fit_is_corrected(fit)));
    if (!wald && zi_fit_is_sampled(fit))
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "with sampling weights a likelihood ratio is not chi-square; use Wald tests");
    zic_spec call = zi_fit_call_spec(fit, spec);
    tester self = {.given = fit, .full = {fit, design}, .seed = call.seed, .sums = sums};
    zi_spec_start_team(&call, &self.team);
    zic_status status = run(&self, wald, error);
    zi_team_destroy(&self.team);
    zic_fit_free(self.unrestricted);
    zi_pool_free(&self.pool);
    return zi_tests_deliver(self.table, status, tests, error);
}
