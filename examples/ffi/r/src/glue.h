/* What the package's C files share. R's errors jump, so each handle is put at once into an external
 * pointer, whose finaliser frees it. */
#pragma once

#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <zicount/zicount.h>

/* Frees the library's error and raises it in R, with its status in the condition's class. */
NORET void raise_error(zic_error *error);

/* Takes a call whose last argument is `&error`. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        if ((call) != ZIC_OK)                                                                      \
            raise_error(error);                                                                    \
    } while (0)

/* A protected pointer that will hold a handle; the caller unprotects it. */
SEXP new_owner(R_CFinalizer_t release);

/* Declares `handle`, and the protected `owner` of it, from a call that takes `&handle`. */
#define OWN(kind, handle, owner, call)                                                             \
    SEXP owner = new_owner(release_##kind);                                                        \
    zic_##kind *(handle) = NULL;                                                                   \
    CHECK(call);                                                                                   \
    R_SetExternalPtrAddr(owner, handle)

void release_fit(SEXP owner);
void release_report(SEXP owner);
void release_request(SEXP owner);
void release_responses(SEXP owner);
void release_result(SEXP owner);
void release_scorer(SEXP owner);
void release_table(SEXP owner);

const char *text_at(SEXP strings, R_xlen_t index);
SEXP utf8_string(const char *text); /* NA for NULL */

/* The string of a call that follows zic_fit_summary's rule, given its leading arguments. */
#define RETURN_TEXT(function, ...)                                                                 \
    do {                                                                                           \
        int64_t size = 0;                                                                          \
        CHECK(function(__VA_ARGS__, NULL, 0, &size, &error));                                      \
        char *text = R_alloc((size_t)size, 1);                                                     \
        CHECK(function(__VA_ARGS__, text, size, NULL, &error));                                    \
        return utf8_string(text);                                                                  \
    } while (0)

/* tables.c. A list of doubles, factors and dates as text, or the path of a file, as a protected
 * table. It borrows the doubles. */
SEXP as_table(SEXP columns);
SEXP as_frame(const zic_result *result);

/* deferred.c. A pointer to a result, as its text in each format. */
SEXP in_each_format(SEXP result);
void register_deferred_text(DllInfo *library);

/* The entry points. */
SEXP zicount_run(SEXP operation, SEXP options, SEXP models, SEXP responses);
SEXP zicount_options(SEXP operation);
SEXP zicount_responses(SEXP counts, SEXP samples, SEXP side, SEXP names);
SEXP zicount_are_complete(SEXP columns);
SEXP zicount_factor(SEXP strings, SEXP distinct);
SEXP zicount_is_live(SEXP pointer);
SEXP zicount_describe(SEXP fit, SEXP name, SEXP level);
SEXP zicount_to_json(SEXP fit);
SEXP zicount_from_json(SEXP text);
SEXP zicount_load(SEXP path);
SEXP zicount_save(SEXP fit, SEXP path);
SEXP zicount_scores(SEXP fit, SEXP design);
SEXP zicount_scorer(SEXP fit, SEXP groups, SEXP level);
SEXP zicount_score(SEXP scorer, SEXP row, SEXP quantity, SEXP at, SEXP length);
SEXP zicount_move(SEXP fit, SEXP coefficients);
