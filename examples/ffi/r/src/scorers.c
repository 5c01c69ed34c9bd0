/* Predictions for one row at a time. */
#include "glue.h"

#include <stdbool.h>

SEXP zicount_scorer(SEXP fit, SEXP groups, SEXP level)
{
    int32_t treatment = 0;
    CHECK(zic_constant_parse("groups", text_at(groups, 0), &treatment, &error));
    OWN(scorer, scorer, owner, zic_scorer_new(R_ExternalPtrAddr(fit), &scorer, &error));
    CHECK(zic_scorer_set_groups(scorer, treatment, &error));
    CHECK(zic_scorer_set_level(scorer, Rf_asReal(level), &error));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, zic_scorer_variable_count(scorer)));
    for (R_xlen_t k = 0; k < Rf_xlength(names); k++)
        SET_STRING_ELT(names, k, utf8_string(zic_scorer_variable_name(scorer, k)));
    Rf_setAttrib(owner, Rf_install("variables"), names);
    UNPROTECT(2);
    return owner;
}

/* `row` is a list of one number or string for each variable. */
SEXP zicount_score(SEXP scorer, SEXP row, SEXP quantity, SEXP at, SEXP length)
{
    int32_t code = 0;
    R_xlen_t count = Rf_xlength(row);
    double *numbers = (double *)R_alloc((size_t)count, sizeof *numbers);
    const char **labels = (const char **)R_alloc((size_t)count, sizeof *labels);
    for (R_xlen_t k = 0; k < count; k++) {
        SEXP value = VECTOR_ELT(row, k);
        bool is_text = TYPEOF(value) == STRSXP;
        numbers[k] = is_text ? NA_REAL : Rf_asReal(value);
        labels[k] = is_text && STRING_ELT(value, 0) != NA_STRING ? text_at(value, 0) : NULL;
    }
    CHECK(zic_constant_parse("quantity", text_at(quantity, 0), &code, &error));
    SEXP result = PROTECT(Rf_allocVector(REALSXP, Rf_asInteger(length)));
    CHECK(zic_scorer_score(R_ExternalPtrAddr(scorer), numbers, labels, count, code, Rf_asReal(at),
                           REAL(result), Rf_xlength(result), &error));
    UNPROTECT(1);
    return result;
}
