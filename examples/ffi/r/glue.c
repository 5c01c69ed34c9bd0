/* The .Call entry of zicount.R. R's errors jump, so every handle is freed by R_ExecWithCleanup. */
#define R_NO_REMAP
#include <R_ext/Utils.h>
#include <Rinternals.h>
#include <zicount/zicount.h>

typedef struct {
    SEXP data, formula, family, zeros, threads;
    zic_table *table;
    zic_design *design;
    zic_spec *spec;
    zic_fit *fit;
    zic_error *error;
} session;

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != ZIC_OK)                                                                      \
            Rf_errorcall(R_NilValue, "%s", zic_error_message(self->error));                        \
    } while (0)

static const char *text_at(SEXP strings, R_xlen_t index)
{
    return Rf_translateCharUTF8(STRING_ELT(strings, index));
}

/* A column of doubles, whose NA is a NaN, or a factor. */
static void add_column(session *self, const char *name, SEXP column)
{
    R_xlen_t rows = Rf_xlength(column);
    if (!Rf_isFactor(column)) {
        CHECK(zic_table_add_numeric(self->table, name, REAL(column), rows, &self->error));
        return;
    }
    SEXP levels = Rf_getAttrib(column, R_LevelsSymbol);
    R_xlen_t count = Rf_xlength(levels);
    const char **labels = (const char **)R_alloc((size_t)count, sizeof *labels);
    int32_t *codes = (int32_t *)R_alloc((size_t)rows, sizeof *codes);
    for (R_xlen_t k = 0; k < count; k++)
        labels[k] = text_at(levels, k);
    const int *given = INTEGER(column);
    for (R_xlen_t i = 0; i < rows; i++)
        codes[i] = given[i] == NA_INTEGER ? -1 : given[i] - 1;
    CHECK(zic_table_add_factor(self->table, name, codes, rows, labels, count, &self->error));
}

static void check_interrupt(void *unused)
{
    R_CheckUserInterrupt();
}

/* R_ToplevelExec keeps the interrupt from jumping over the library. */
static int32_t is_interrupted(void *payload, const char *stage, double fraction)
{
    return !R_ToplevelExec(check_interrupt, NULL);
}

static SEXP describe(session *self)
{
    const zic_fit *fit = self->fit;
    R_xlen_t count = zic_fit_parameter_count(fit);
    const char *fields[] = {"outcome", "loglik", "part", "name", "estimate", "se", ""};
    SEXP result = PROTECT(Rf_mkNamed(VECSXP, fields));
    SET_VECTOR_ELT(result, 0,
                   Rf_mkString(zic_choice_name(ZIC_CHOICE_OUTCOME, zic_fit_outcome(fit))));
    SET_VECTOR_ELT(result, 1, Rf_ScalarReal(zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK)));
    SEXP parts = SET_VECTOR_ELT(result, 2, Rf_allocVector(STRSXP, count));
    SEXP names = SET_VECTOR_ELT(result, 3, Rf_allocVector(STRSXP, count));
    SEXP estimates = SET_VECTOR_ELT(result, 4, Rf_allocVector(REALSXP, count));
    SEXP errors = SET_VECTOR_ELT(result, 5, Rf_allocVector(REALSXP, count));
    for (R_xlen_t j = 0; j < count; j++) {
        const char *part = zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j));
        SET_STRING_ELT(parts, j, Rf_mkChar(part));
        SET_STRING_ELT(names, j, Rf_mkCharCE(zic_fit_parameter_name(fit, j), CE_UTF8));
    }
    CHECK(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, REAL(estimates), count, &self->error));
    CHECK(zic_fit_values(fit, ZIC_VALUES_SE, REAL(errors), count, &self->error));
    UNPROTECT(1);
    return result;
}

static SEXP fit_frame(void *context)
{
    session *self = context;
    zic_error **error = &self->error;
    int32_t family, zeros;
    CHECK(zic_choice_parse(ZIC_CHOICE_FAMILY, text_at(self->family, 0), &family, error));
    CHECK(zic_choice_parse(ZIC_CHOICE_ZEROS, text_at(self->zeros, 0), &zeros, error));
    CHECK(zic_spec_new(family, zeros, &self->spec, error));
    CHECK(zic_spec_set_threads(self->spec, Rf_asInteger(self->threads), error));
    CHECK(zic_spec_set_progress(self->spec, is_interrupted, NULL, error));
    SEXP names = Rf_getAttrib(self->data, R_NamesSymbol);
    CHECK(zic_table_new(Rf_xlength(VECTOR_ELT(self->data, 0)), &self->table, error));
    for (R_xlen_t j = 0; j < Rf_xlength(self->data); j++)
        add_column(self, text_at(names, j), VECTOR_ELT(self->data, j));
    CHECK(zic_design_from_formula(self->table, text_at(self->formula, 0), &self->design, error));
    CHECK(zic_fit_new(self->spec, self->design, &self->fit, error));
    return describe(self);
}

static void release(void *context)
{
    session *self = context;
    zic_fit_free(self->fit);
    zic_spec_free(self->spec);
    zic_design_free(self->design);
    zic_table_free(self->table);
    zic_error_free(self->error);
}

SEXP zicount_fit(SEXP data, SEXP formula, SEXP family, SEXP zeros, SEXP threads)
{
    session self = {data, formula, family, zeros, threads};
    return R_ExecWithCleanup(fit_frame, &self, release, &self);
}
