/* R's columns as the library's tables and responses, and its results as data frames. */
#include "glue.h"

#include <stdbool.h>

static const char **texts_of(SEXP strings)
{
    const char **texts = (const char **)R_alloc((size_t)Rf_xlength(strings) + 1, sizeof *texts);
    for (R_xlen_t k = 0; k < Rf_xlength(strings); k++)
        texts[k] = text_at(strings, k);
    return texts;
}

static void add_column(zic_table *table, const char *name, SEXP column)
{
    R_xlen_t rows = Rf_xlength(column);
    if (Rf_isString(column)) {
        const char **cells = texts_of(column);
        for (R_xlen_t i = 0; i < rows; i++)
            cells[i] = STRING_ELT(column, i) == NA_STRING ? NULL : cells[i];
        CHECK(zic_table_add_text(table, name, cells, rows, &error));
        return;
    }
    if (!Rf_isFactor(column)) {
        CHECK(zic_table_borrow_numeric(table, name, REAL(column), rows, &error));
        return;
    }
    SEXP levels = Rf_getAttrib(column, R_LevelsSymbol);
    int32_t *codes = (int32_t *)R_alloc((size_t)rows + 1, sizeof *codes);
    const int *given = INTEGER(column);
    for (R_xlen_t i = 0; i < rows; i++)
        codes[i] = given[i] == NA_INTEGER ? -1 : given[i] - 1;
    CHECK(zic_table_add_factor(table, name, codes, rows, texts_of(levels), Rf_xlength(levels),
                               &error));
}

SEXP as_table(SEXP columns)
{
    R_xlen_t count = Rf_isString(columns) ? 0 : Rf_xlength(columns);
    OWN(table, table, owner,
        Rf_isString(columns)
            ? zic_table_read_csv(Rf_translateChar(STRING_ELT(columns, 0)), NULL, &table, &error)
            : zic_table_new(count > 0 ? Rf_xlength(VECTOR_ELT(columns, 0)) : 0, &table, &error));
    for (R_xlen_t j = 0; j < count; j++)
        add_column(table, text_at(Rf_getAttrib(columns, R_NamesSymbol), j), VECTOR_ELT(columns, j));
    return owner;
}

/* As factor(), which on a small table takes a tenth of the whole fit. */
SEXP zicount_factor(SEXP strings, SEXP distinct)
{
    int count = Rf_length(distinct), *order = (int *)R_alloc((size_t)count + 1, sizeof *order);
    R_orderVector1(order, count, distinct, TRUE, FALSE);
    count -= count > 0 && STRING_ELT(distinct, order[count - 1]) == NA_STRING;
    SEXP levels = PROTECT(Rf_allocVector(STRSXP, count));
    for (int k = 0; k < count; k++)
        SET_STRING_ELT(levels, k, STRING_ELT(distinct, order[k]));
    SEXP codes = PROTECT(Rf_match(levels, strings, NA_INTEGER));
    Rf_setAttrib(codes, R_LevelsSymbol, levels);
    Rf_setAttrib(codes, R_ClassSymbol, PROTECT(Rf_mkString("factor")));
    UNPROTECT(3);
    return codes;
}

/* Whether a vector is known to have no NA. This is several times faster than anyNA. */
static bool is_complete(SEXP column)
{
    R_xlen_t rows = Rf_xlength(column);
    bool missing = false;
    if (TYPEOF(column) == REALSXP) {
        const double *numbers = REAL_RO(column);
        for (R_xlen_t i = 0; i < rows; i++)
            missing |= __builtin_isnan(numbers[i]);
    } else if (TYPEOF(column) == INTSXP) {
        const int *numbers = INTEGER_RO(column), absent = NA_INTEGER;
        for (R_xlen_t i = 0; i < rows; i++)
            missing |= numbers[i] == absent;
    } else {
        return false;
    }
    return !missing;
}

SEXP zicount_are_complete(SEXP columns)
{
    SEXP complete = PROTECT(Rf_allocVector(LGLSXP, Rf_xlength(columns)));
    for (R_xlen_t j = 0; j < Rf_xlength(columns); j++)
        LOGICAL(complete)[j] = is_complete(VECTOR_ELT(columns, j));
    UNPROTECT(1);
    return complete;
}

static SEXP as_vector(const zic_result *result, int64_t column)
{
    static const SEXPTYPE types[] = {
        [ZIC_CELL_NUMBER] = REALSXP, [ZIC_CELL_INTEGER] = INTSXP, [ZIC_CELL_BOOLEAN] = LGLSXP};
    R_xlen_t rows = zic_result_row_count(result);
    const double *numbers = zic_result_numbers(result, column);
    SEXP vector = PROTECT(Rf_allocVector(numbers ? REALSXP : STRSXP, rows));
    if (numbers) {
        double *cells = REAL(vector);
        for (R_xlen_t i = 0; i < rows; i++)
            cells[i] = ISNAN(numbers[i]) ? NA_REAL : numbers[i];
        vector = Rf_coerceVector(vector, types[zic_result_column_type(result, column)]);
    }
    for (R_xlen_t i = 0; numbers == NULL && i < rows; i++)
        SET_STRING_ELT(vector, i, utf8_string(zic_result_text(result, column, i)));
    UNPROTECT(1);
    return vector;
}

SEXP as_frame(const zic_result *result)
{
    R_xlen_t count = zic_result_column_count(result), note_count = zic_result_note_count(result);
    SEXP frame = PROTECT(Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
    SEXP notes = PROTECT(Rf_allocVector(STRSXP, note_count));
    SEXP rows = PROTECT(Rf_allocVector(INTSXP, 2));
    for (R_xlen_t c = 0; c < count; c++) {
        SET_VECTOR_ELT(frame, c, as_vector(result, c));
        SET_STRING_ELT(names, c, utf8_string(zic_result_column_name(result, c)));
    }
    for (R_xlen_t k = 0; k < note_count; k++)
        SET_STRING_ELT(notes, k, utf8_string(zic_result_note(result, k)));
    /* R's compact form of the row names 1 to n. */
    INTEGER(rows)[0] = NA_INTEGER;
    INTEGER(rows)[1] = -(int)zic_result_row_count(result);
    Rf_setAttrib(frame, R_NamesSymbol, names);
    Rf_setAttrib(frame, R_RowNamesSymbol, rows);
    Rf_setAttrib(frame, R_ClassSymbol, PROTECT(Rf_mkString("data.frame")));
    if (note_count > 0)
        Rf_setAttrib(frame, Rf_install("notes"), notes);
    UNPROTECT(5);
    return frame;
}

/* The slots p, i and x of a dgCMatrix with a row for each response, which is sparse by sample. */
static zic_status copy_sparse(SEXP slots, int64_t samples, zic_responses **responses,
                              zic_error **error)
{
    int64_t *starts = (int64_t *)R_alloc((size_t)samples + 1, sizeof *starts);
    for (int64_t k = 0; k <= samples; k++)
        starts[k] = INTEGER(VECTOR_ELT(slots, 1))[k];
    return zic_responses_from_sparse(samples, INTEGER(VECTOR_ELT(slots, 0))[0], ZIC_SPARSE_BY_ROW,
                                     starts, INTEGER(VECTOR_ELT(slots, 2)),
                                     REAL(VECTOR_ELT(slots, 3)), Rf_xlength(VECTOR_ELT(slots, 3)),
                                     responses, error);
}

/* `counts` is a path, columns, or the unnamed list of a sparse matrix's Dim, p, i and x. */
SEXP zicount_responses(SEXP counts, SEXP samples, SEXP side, SEXP names)
{
    int32_t chosen = 0;
    CHECK(zic_constant_parse("samples", text_at(side, 0), &chosen, &error));
    const zic_table *rows = R_ExternalPtrAddr(as_table(samples));
    bool is_table = !Rf_isString(counts) && !Rf_isNull(Rf_getAttrib(counts, R_NamesSymbol));
    SEXP table = is_table ? as_table(counts) : PROTECT(R_NilValue);
    OWN(responses, responses, owner,
        is_table
            ? zic_responses_from_table(R_ExternalPtrAddr(table), rows, chosen, &responses, &error)
        : Rf_isString(counts)
            ? zic_responses_read(Rf_translateChar(STRING_ELT(counts, 0)), NULL, rows, chosen,
                                 &responses, &error)
            : copy_sparse(counts, INTEGER(VECTOR_ELT(counts, 0))[1], &responses, &error));
    if (!Rf_isNull(names))
        CHECK(zic_responses_set_names(responses, texts_of(names), Rf_xlength(names), &error));
    UNPROTECT(3);
    return owner;
}
