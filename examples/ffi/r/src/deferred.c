/* Text that is written only when it is read or saved. R calls no hook before it saves a pointer,
 * but it does read every string, so this is how fits and reports survive saveRDS at no cost. */
#include "glue.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t deferred_class;

/* The order of `formats` in request.R. */
static const int32_t formats[] = {ZIC_FORMAT_TEXT, ZIC_FORMAT_CSV, ZIC_FORMAT_JSON,
                                  ZIC_FORMAT_MARKDOWN, ZIC_FORMAT_LATEX};

static SEXP write_fit(const zic_fit *fit)
{
    RETURN_TEXT(zic_fit_to_json, fit);
}

static SEXP write_result(const zic_result *result, int32_t format)
{
    RETURN_TEXT(zic_result_format, result, format);
}

/* The first datum is the pointer, and the second the strings so far. A fit has only one. */
static R_xlen_t length_of(SEXP text)
{
    return Rf_xlength(R_altrep_data2(text));
}

static SEXP string_at(SEXP text, R_xlen_t index)
{
    SEXP written = R_altrep_data2(text);
    if (STRING_ELT(written, index) == R_BlankString) {
        const void *source = R_ExternalPtrAddr(R_altrep_data1(text));
        PROTECT(text);
        SET_STRING_ELT(written, index,
                       length_of(text) == 1 ? write_fit(source)
                                            : write_result(source, formats[index]));
        UNPROTECT(1);
    }
    return STRING_ELT(written, index);
}

static void set_string(SEXP text, R_xlen_t index, SEXP string)
{
    SET_STRING_ELT(R_altrep_data2(text), index, string);
}

static void *all_strings(SEXP text, Rboolean writable)
{
    (void)writable;
    for (R_xlen_t k = 0; k < length_of(text); k++)
        string_at(text, k);
    return (void *)STRING_PTR_RO(R_altrep_data2(text));
}

void register_deferred_text(DllInfo *library)
{
    deferred_class = R_make_altstring_class("deferred_text", "zicount", library);
    R_set_altrep_Length_method(deferred_class, length_of);
    R_set_altvec_Dataptr_method(deferred_class, all_strings);
    R_set_altstring_Elt_method(deferred_class, string_at);
    R_set_altstring_Set_elt_method(deferred_class, set_string);
}

static SEXP defer(SEXP pointer, R_xlen_t length)
{
    PROTECT(pointer);
    SEXP text = R_new_altrep(deferred_class, pointer, PROTECT(Rf_allocVector(STRSXP, length)));
    UNPROTECT(2);
    return text;
}

SEXP zicount_to_json(SEXP fit)
{
    return defer(fit, 1);
}

SEXP in_each_format(SEXP result)
{
    return defer(result, sizeof formats / sizeof *formats);
}
