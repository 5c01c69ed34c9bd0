/* Errors, ownership and the list of entry points. */
#include "glue.h"

void raise_error(zic_error *error)
{
    SEXP message = PROTECT(Rf_ScalarString(utf8_string(zic_error_message(error))));
    SEXP status = PROTECT(Rf_mkString(zic_constant_name("error", zic_error_status(error))));
    zic_error_free(error);
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("zicount"))));
    Rf_eval(PROTECT(Rf_lang3(Rf_install("refuse"), message, status)), package);
    Rf_error("the error was not raised");
}

SEXP new_owner(R_CFinalizer_t release)
{
    SEXP owner = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
    R_RegisterCFinalizer(owner, release);
    return owner;
}

#define RELEASE(kind)                                                                              \
    void release_##kind(SEXP owner)                                                                \
    {                                                                                              \
        zic_##kind##_free(R_ExternalPtrAddr(owner));                                               \
        R_ClearExternalPtr(owner);                                                                 \
    }

RELEASE(fit)
RELEASE(report)
RELEASE(request)
RELEASE(responses)
RELEASE(result)
RELEASE(scorer)
RELEASE(table)

const char *text_at(SEXP strings, R_xlen_t index)
{
    return Rf_translateCharUTF8(STRING_ELT(strings, index));
}

SEXP utf8_string(const char *text)
{
    return text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING;
}

/* A pointer that has been saved and read back is NULL. */
SEXP zicount_is_live(SEXP pointer)
{
    return Rf_ScalarLogical(TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrAddr(pointer) != NULL);
}

#define ENTRY(name, arguments)                                                                     \
    {                                                                                              \
#name, (DL_FUNC)(void (*)(void))zicount_##name, arguments                                  \
    }

void R_init_zicount(DllInfo *library)
{
    static const R_CallMethodDef entries[] = {
        ENTRY(run, 4),       ENTRY(options, 1),      ENTRY(responses, 4), ENTRY(is_live, 1),
        ENTRY(factor, 2),    ENTRY(are_complete, 1), ENTRY(describe, 3),  ENTRY(to_json, 1),
        ENTRY(from_json, 1), ENTRY(load, 1),         ENTRY(save, 2),      ENTRY(scores, 2),
        ENTRY(move, 2),      ENTRY(scorer, 3),       ENTRY(score, 5),     {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, entries, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    register_deferred_text(library);
}
