/* Runs the library's operations. */
#include "glue.h"

#include <R_ext/Utils.h>

static void check_interrupt(void *unused)
{
    (void)unused;
    R_CheckUserInterrupt();
}

/* R_ToplevelExec keeps the interrupt from jumping over the library. */
static int32_t is_interrupted(void *payload, const char *stage, double fraction)
{
    (void)payload, (void)stage, (void)fraction;
    return !R_ToplevelExec(check_interrupt, NULL);
}

/* Each option is strings, or the columns of a table. */
static void set_options(zic_request *request, SEXP options)
{
    for (R_xlen_t k = 0; k < Rf_xlength(options); k++) {
        const char *name = text_at(Rf_getAttrib(options, R_NamesSymbol), k);
        SEXP value = VECTOR_ELT(options, k);
        for (R_xlen_t i = 0; Rf_isString(value) && i < Rf_xlength(value); i++)
            CHECK(zic_request_set(request, name, text_at(value, i), &error));
        if (Rf_isString(value))
            continue;
        SEXP table = as_table(value);
        CHECK(zic_request_set_table(request, name, R_ExternalPtrAddr(table), &error));
        release_table(table);
        UNPROTECT(1);
    }
}

/* A pointer to what a report lends, which keeps the report alive. */
static SEXP lend(const void *lent, SEXP report)
{
    return lent ? R_MakeExternalPtr((void *)lent, R_NilValue, report) : R_NilValue;
}

static SEXP list_models(SEXP owner)
{
    const zic_report *report = R_ExternalPtrAddr(owner);
    R_xlen_t count = 0;
    while (zic_report_fit(report, count) || zic_report_design(report, count))
        count++;
    SEXP models = PROTECT(Rf_allocVector(VECSXP, count));
    for (R_xlen_t m = 0; m < count; m++) {
        SEXP model =
            SET_VECTOR_ELT(models, m, Rf_mkNamed(VECSXP, (const char *[]){"fit", "design", ""}));
        SET_VECTOR_ELT(model, 0, lend(zic_report_fit(report, m), owner));
        SET_VECTOR_ELT(model, 1, lend(zic_report_design(report, m), owner));
    }
    UNPROTECT(1);
    return models;
}

/* Fills the lists of data frames, and of the texts of those that have a title. */
static void list_tables(SEXP owner, SEXP described, R_xlen_t frames_at, R_xlen_t texts_at)
{
    const zic_report *report = R_ExternalPtrAddr(owner);
    R_xlen_t count = 0;
    while (zic_report_table(report, count))
        count++;
    SEXP frames = SET_VECTOR_ELT(described, frames_at, Rf_allocVector(VECSXP, count));
    SEXP texts = SET_VECTOR_ELT(described, texts_at, Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t k = 0; k < count; k++) {
        const zic_result *table = zic_report_table(report, k);
        SET_STRING_ELT(names, k, utf8_string(zic_report_table_name(report, k)));
        SET_VECTOR_ELT(frames, k, as_frame(table));
        if (*zic_result_title(table))
            SET_VECTOR_ELT(texts, k, in_each_format(lend(table, owner)));
    }
    Rf_setAttrib(frames, R_NamesSymbol, names);
    Rf_setAttrib(texts, R_NamesSymbol, names);
    UNPROTECT(1);
}

static SEXP describe_report(SEXP owner)
{
    const zic_report *report = R_ExternalPtrAddr(owner);
    const char *texts[] = {zic_report_text(report), zic_report_json(report),
                           zic_constant_name("outcome", zic_report_outcome(report)),
                           zic_error_message(zic_report_error(report))};
    const char *fields[] = {"text",   "json",   "outcome",   "error",
                            "models", "tables", "formatted", ""};
    SEXP described = PROTECT(Rf_mkNamed(VECSXP, fields));
    R_xlen_t k = 0;
    for (; k < (R_xlen_t)(sizeof texts / sizeof *texts); k++)
        SET_VECTOR_ELT(described, k, Rf_ScalarString(utf8_string(texts[k])));
    SET_VECTOR_ELT(described, k, list_models(owner));
    list_tables(owner, described, k + 1, k + 2);
    UNPROTECT(1);
    return described;
}

static void *address(SEXP pointer)
{
    return Rf_isNull(pointer) ? NULL : R_ExternalPtrAddr(pointer);
}

SEXP zicount_run(SEXP operation, SEXP options, SEXP models, SEXP responses)
{
    OWN(request, request, asked, zic_request_new(text_at(operation, 0), &request, &error));
    set_options(request, options);
    for (R_xlen_t m = 0; m < Rf_xlength(models); m++)
        CHECK(zic_request_add_model(request, address(VECTOR_ELT(VECTOR_ELT(models, m), 0)),
                                    address(VECTOR_ELT(VECTOR_ELT(models, m), 1)), &error));
    if (!Rf_isNull(responses))
        CHECK(zic_request_set_responses(request, address(responses), &error));
    CHECK(zic_request_set_progress(request, is_interrupted, NULL, &error));
    OWN(report, report, owner, zic_request_run(request, &report, &error));
    release_request(asked);
    /* The report's designs borrow the columns of both. */
    R_SetExternalPtrProtected(owner, Rf_cons(options, models));
    SEXP described = describe_report(owner);
    UNPROTECT(2);
    return described;
}

SEXP zicount_options(SEXP operation)
{
    OWN(result, result, owner,
        Rf_isNull(operation) ? zic_request_operations(&result, &error)
                             : zic_request_options(text_at(operation, 0), &result, &error));
    SEXP frame = as_frame(result);
    UNPROTECT(1);
    return frame;
}
