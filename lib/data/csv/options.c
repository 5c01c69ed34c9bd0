#include "data/csv/csv.h"

zic_status zic_csv_options_new(zic_csv_options **options, zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    zic_csv_options *created = *options = zi_pool_new_handle(sizeof *created);
    if (created == NULL)
        return ZI_OUT_OF_MEMORY(error);
    created->skip = -1;
    created->missing.pool = created->text_columns.pool = &created->pool;
    return ZIC_OK;
}

void zic_csv_options_free(zic_csv_options *options)
{
    if (options)
        zi_pool_free(&options->pool);
}

zic_status zic_csv_options_set_encoding(zic_csv_options *options, const char *encoding,
                                        zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE_POINTER(encoding);
    /* iconv takes an empty name for the locale's encoding. */
    ZI_REQUIRE(*encoding != 0, "`encoding` is empty");
    const char *copy = zi_pool_string(&options->pool, encoding);
    if (copy == NULL)
        return ZI_OUT_OF_MEMORY(error);
    options->encoding = copy;
    return ZIC_OK;
}

zic_status zic_csv_options_set_delimiter(zic_csv_options *options, int32_t delimiter,
                                         zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE(delimiter == 0 || (delimiter > 0 && delimiter < 128 &&
                                  !strchr("\"\r\n0123456789.+-eE", delimiter)),
               "the delimiter must be an ASCII character, and not a quote, a line end or part of a "
               "number");
    options->delimiter = (char)delimiter;
    return ZIC_OK;
}

zic_status zic_csv_options_set_decimal(zic_csv_options *options, int32_t mark, zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE(mark == 0 || mark == '.' || mark == ',',
               "the decimal mark must be a point or a comma");
    options->decimal = (char)mark;
    return ZIC_OK;
}

zic_status zic_csv_options_set_skip(zic_csv_options *options, int64_t lines, zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE(lines >= -1, "`lines` is %lld, but must be at least -1", (long long)lines);
    options->skip = lines;
    return ZIC_OK;
}

zic_status zic_csv_options_set_date_order(zic_csv_options *options, int32_t order,
                                          zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE(order >= ZIC_DATES_DETECT && order <= ZIC_DATES_YEAR_FIRST,
               "`order` %d is not an order of dates", order);
    options->date_order = order;
    return ZIC_OK;
}

zic_status zic_csv_options_set_keep_totals(zic_csv_options *options, int32_t keep,
                                           zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE(keep == 0 || keep == 1, "`keep` is %d, but must be 0 or 1", keep);
    options->keep_totals = keep;
    return ZIC_OK;
}

zic_status zic_csv_options_add_missing(zic_csv_options *options, const char *spelling,
                                       zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE_POINTER(spelling);
    return zi_dictionary_add_string(&options->missing, spelling) < 0 ? ZI_OUT_OF_MEMORY(error)
                                                                     : ZIC_OK;
}

zic_status zic_csv_options_add_text_column(zic_csv_options *options, const char *name,
                                           zic_error **error)
{
    ZI_REQUIRE_POINTER(options);
    ZI_REQUIRE_POINTER(name);
    return zi_dictionary_add_string(&options->text_columns, name) < 0 ? ZI_OUT_OF_MEMORY(error)
                                                                      : ZIC_OK;
}
