/* What R asks of one fit, outside any operation. */
#include "glue.h"

#include <string.h>

SEXP zicount_describe(SEXP fit, SEXP name, SEXP level)
{
    OWN(result, result, owner,
        zic_fit_describe(R_ExternalPtrAddr(fit), text_at(name, 0), Rf_asReal(level), &result,
                         &error));
    SEXP frame = as_frame(result);
    release_result(owner);
    UNPROTECT(1);
    return frame;
}

SEXP zicount_from_json(SEXP text)
{
    const char *json = text_at(text, 0);
    OWN(fit, fit, owner, zic_fit_from_json(json, (int64_t)strlen(json), &fit, &error));
    UNPROTECT(1);
    return owner;
}

SEXP zicount_load(SEXP path)
{
    OWN(fit, fit, owner, zic_fit_load(Rf_translateChar(STRING_ELT(path, 0)), &fit, &error));
    UNPROTECT(1);
    return owner;
}

SEXP zicount_save(SEXP fit, SEXP path)
{
    CHECK(zic_fit_save(R_ExternalPtrAddr(fit), Rf_translateChar(STRING_ELT(path, 0)), &error));
    return R_NilValue;
}

SEXP zicount_scores(SEXP fit, SEXP design)
{
    int rows = (int)zic_design_row_count(R_ExternalPtrAddr(design));
    int columns = (int)zic_fit_parameter_count(R_ExternalPtrAddr(fit));
    SEXP scores = PROTECT(Rf_allocMatrix(REALSXP, rows, columns));
    CHECK(zic_fit_scores(R_ExternalPtrAddr(fit), R_ExternalPtrAddr(design), NULL, REAL(scores),
                         Rf_xlength(scores), &error));
    UNPROTECT(1);
    return scores;
}

SEXP zicount_move(SEXP fit, SEXP coefficients)
{
    OWN(fit, moved, owner,
        zic_fit_with_coefficients(R_ExternalPtrAddr(fit), REAL(coefficients),
                                  Rf_xlength(coefficients), &moved, &error));
    UNPROTECT(1);
    return owner;
}
