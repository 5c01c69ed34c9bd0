#include "predict/treatment.h"

#include "data/formula/memory.h"
#include "terms/smooths/smooth.h"

#include <zicount/zicount.h>

int32_t zi_term_treatment(const zic_prediction *prediction, int32_t use, int64_t t)
{
    const zic_fit *fit = prediction->fit;
    if (prediction->named && prediction->named[t] != ZIC_GROUPS_AUTO)
        return prediction->named[t];
    if (!fit->latent->terms.terms[t].kind->exchangeable && !prediction->every_term_is_grouped)
        return ZIC_GROUPS_KNOWN;
    /* Given parameters promise averages without error. */
    if (fit->kind == ZIC_FIT_GIVEN && use == ZIC_USE_AVERAGES &&
        prediction->groups == ZIC_GROUPS_NEW)
        return ZIC_GROUPS_POPULATION;
    if (prediction->groups != ZIC_GROUPS_AUTO)
        return prediction->groups;
    if (use == ZIC_USE_AVERAGES)
        return ZIC_GROUPS_POPULATION;
    return use == ZIC_USE_SIMULATION && !zi_fit_is_posterior(fit) ? ZIC_GROUPS_NEW
                                                                  : ZIC_GROUPS_KNOWN;
}

bool zi_any_term_is(const zic_prediction *prediction, int32_t use, int32_t treatment)
{
    for (int64_t t = 0; t < zi_fit_term_count(prediction->fit); t++)
        if (zi_term_treatment(prediction, use, t) == treatment)
            return true;
    return false;
}

/* A smooth's fixed columns bear its label, and any other term's are its null space. */
static bool owns_column(const zi_term *term, const zi_latent_statement *statement, const char *name,
                        zi_pool *pool)
{
    for (int64_t j = 0; j < statement->null_space.width; j++) {
        const char *own = zi_null_space_name(statement, j, pool);
        if (own && strcmp(own, name) == 0)
            return true;
    }
    return strncmp(name, term->label, strlen(term->label)) == 0;
}

bool zi_column_is_zeroed(const zic_prediction *prediction, int part, const char *name,
                         zi_pool *pool)
{
    const zic_design *design = prediction->design;
    for (int64_t t = 0; prediction->named && t < zi_fit_term_count(prediction->fit); t++) {
        const zi_terms *terms = &prediction->fit->latent->terms;
        if (prediction->named[t] == ZIC_GROUPS_TYPICAL && terms->terms[t].hypers[0].part == part &&
            terms->statement[t] < design->latent_count &&
            owns_column(&terms->terms[t], &design->latent[terms->statement[t]], name, pool))
            return true;
    }
    return false;
}

bool zi_term_is_drawn(const zic_prediction *prediction, int32_t use, int64_t t)
{
    int32_t treatment = zi_term_treatment(prediction, use, t);
    return treatment == ZIC_GROUPS_POPULATION ? use == ZIC_USE_SIMULATION || use == ZIC_USE_CHECKS
                                              : treatment != ZIC_GROUPS_TYPICAL;
}

static bool equal_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || *a == '\0')
            return *a == *b;
    }
}

/* Whether `name` is the term's label, or that after its part and a colon. */
static bool is_named(const zi_term *term, const char *name)
{
    const char *part = zic_choice_name(ZIC_CHOICE_PART, term->hypers[0].part);
    size_t length = strlen(part);
    return equal_but_for_spaces(term->label, name) ||
           (strncmp(name, part, length) == 0 && name[length] == ':' &&
            equal_but_for_spaces(term->label, name + length + 1));
}

/* Whether another term has the same label, so that only its part tells it apart. */
static bool is_repeated(const zi_terms *terms, int64_t t)
{
    for (int64_t other = 0; other < terms->count; other++)
        if (other != t && strcmp(terms->terms[other].label, terms->terms[t].label) == 0)
            return true;
    return false;
}

static void add_name(const zi_terms *terms, int64_t t, zi_text *text)
{
    const zi_term *term = &terms->terms[t];
    if (is_repeated(terms, t))
        zi_text_add(text, "`%s:%s`", zic_choice_name(ZIC_CHOICE_PART, term->hypers[0].part),
                    term->label);
    else
        zi_text_add(text, "`%s`", term->label);
}

static zic_status explain_unknown_term(const zic_fit *fit, const char *name, zic_error **error)
{
    zi_text list = {0};
    for (int64_t t = 0; t < zi_fit_term_count(fit); t++) {
        zi_text_add(&list, t > 0 ? ", " : "; it has ");
        add_name(&fit->latent->terms, t, &list);
    }
    zic_status status =
        list.failed ? ZI_OUT_OF_MEMORY(error)
                    : ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "the model has no latent term `%s`%s",
                              name, list.data ? list.data : "");
    zi_text_free(&list);
    return status;
}

static zic_status check_groups(int32_t groups, zic_error **error)
{
    ZI_REQUIRE(groups >= 0 && groups <= ZIC_GROUPS_TYPICAL, "`groups` %d is not a ZIC_GROUPS value",
               groups);
    return ZIC_OK;
}

zic_status zic_prediction_set_groups(zic_prediction *prediction, int32_t groups, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_CHECK(check_groups(groups, error));
    prediction->groups = groups;
    return ZIC_OK;
}

zic_status zic_prediction_set_term(zic_prediction *prediction, const char *term, int32_t groups,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(term);
    ZI_CHECK(check_groups(groups, error));
    bool found = false;
    for (int64_t t = 0; t < zi_fit_term_count(prediction->fit); t++) {
        const zi_term *candidate = &prediction->fit->latent->terms.terms[t];
        if (!is_named(candidate, term))
            continue;
        if (zi_treatment_mapping(groups) == ZI_MAP_NEW && groups != ZIC_GROUPS_AUTO &&
            zi_smooth_of(candidate))
            return ZI_FAIL(
                error, ZIC_ERROR_UNSUPPORTED,
                "`%s` is a curve, not a sample of effects, so it cannot be averaged over "
                "or drawn anew; keep it or set it to 0",
                candidate->label);
        prediction->named[t] = groups;
        found = true;
    }
    return found ? ZIC_OK : explain_unknown_term(prediction->fit, term, error);
}

static const char *treatment_words(int32_t treatment, int32_t use)
{
    if (treatment == ZIC_GROUPS_KNOWN)
        return "as fitted";
    if (treatment == ZIC_GROUPS_TYPICAL)
        return "at 0";
    if (use == ZIC_USE_SIMULATION)
        return "drawn anew";
    return treatment == ZIC_GROUPS_NEW && use != ZIC_USE_CHECKS
               ? "averaged over, with the spread of new effects"
               : "averaged over";
}

static void add_terms_note(const zic_prediction *prediction, int32_t use, zic_result *result)
{
    const zi_terms *terms = &prediction->fit->latent->terms;
    zi_text text = {0};
    bool has_groups = prediction->every_term_is_grouped;
    for (int64_t t = 0; t < terms->count; t++) {
        zi_text_add(&text, t > 0 ? "; " : "Latent terms: ");
        add_name(terms, t, &text);
        zi_text_add(&text, " %s", treatment_words(zi_term_treatment(prediction, use, t), use));
        has_groups |= terms->terms[t].kind->exchangeable;
    }
    if (!has_groups && prediction->groups > ZIC_GROUPS_KNOWN)
        zi_text_add(&text, ". The model has no groups, and any other term changes only when named");
    if (text.failed)
        result->pool.failed = true;
    else
        zi_result_add_note(result, "%s.", text.data);
    zi_text_free(&text);
}

void zi_prediction_add_notes(const zic_prediction *prediction, int32_t use, zic_result *result)
{
    const zic_fit *fit = prediction->fit;
    if (result && fit->latent)
        add_terms_note(prediction, use, result);
    if (fit->recipe && fit->recipe->weights && prediction->design->weights.data == NULL &&
        (use == ZIC_USE_AVERAGES || use == ZIC_USE_CHECKS))
        zi_result_add_note(
            result, "These rows are unweighted: they lack `%s`, by which the fit is weighted.",
            fit->recipe->weights);
}

zic_status zic_prediction_terms(const zic_prediction *prediction, int32_t use, zic_result **result,
                                zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE(use >= ZIC_USE_ROWS && use <= ZIC_USE_CHECKS, "`use` %d is not a ZIC_USE value",
               use);
    zic_result *made = zi_result_new("Latent terms", 0);
    zi_result_declare(made, "term", ZIC_CELL_TEXT);
    zi_result_declare(made, "part", ZIC_CELL_TEXT);
    zi_result_declare(made, "exchangeable", ZIC_CELL_BOOLEAN);
    zi_result_declare(made, "treatment", ZIC_CELL_TEXT);
    for (int64_t t = 0; t < zi_fit_term_count(prediction->fit); t++) {
        const zi_term *term = &prediction->fit->latent->terms.terms[t];
        zi_result_add_row(made);
        zi_result_set_text(made, "term", term->label);
        zi_result_set_text(made, "part", zic_choice_name(ZIC_CHOICE_PART, term->hypers[0].part));
        zi_result_set_boolean(made, "exchangeable", term->kind->exchangeable);
        zi_result_set_text(made, "treatment",
                           zic_constant_name("groups", zi_term_treatment(prediction, use, t)));
    }
    zi_prediction_add_notes(prediction, use, made);
    return zi_result_deliver(made, ZIC_OK, result, error);
}
