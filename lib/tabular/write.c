/* Writes a result table in any format, whole or in pieces. */
#include "tabular/formats.h"

/* Large enough to hide the cost of a call to the sink, and small enough to stay in cache. */
enum {
    PIECE_BYTES = 1 << 16
};

/* Adds the rows from `row` on, stopping once the text has `most` bytes. Returns the next row. */
static int64_t add_piece(const zic_result *result, int32_t format, int64_t row, int64_t most,
                         zi_text *text)
{
    if (format != ZIC_FORMAT_CSV && format != ZIC_FORMAT_JSON) {
        zi_result_add_aligned(result, format, text);
        return result->rows;
    }
    if (row == 0 && format == ZIC_FORMAT_CSV)
        zi_result_add_csv_header(result, text);
    else if (row == 0)
        zi_text_add_string(text, "[");
    for (int64_t first = row; row < result->rows && (row == first || text->length < most); row++)
        if (format == ZIC_FORMAT_CSV) {
            zi_result_add_csv_row(result, row, text);
        } else {
            zi_text_add_string(text, row > 0 ? ",\n " : "\n ");
            zi_result_add_json_row(result, row, text);
        }
    if (row == result->rows && format == ZIC_FORMAT_JSON)
        zi_text_add_string(text, "\n]\n");
    return row;
}

void zi_result_add_to_text(const zic_result *result, int32_t format, zi_text *text)
{
    if (result == NULL || result->pool.failed)
        text->failed = true;
    else
        add_piece(result, format, 0, INT64_MAX, text);
}

static zic_status check_format(int32_t format, zic_error **error)
{
    ZI_REQUIRE(format >= 0 && format <= ZIC_FORMAT_LATEX, "%d is not a ZIC_FORMAT", (int)format);
    return ZIC_OK;
}

zic_status zic_result_format(const zic_result *result, int32_t format, char *buffer,
                             int64_t capacity, int64_t *needed, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    ZI_CHECK(check_format(format, error));
    zi_text text = {0};
    zi_result_add_to_text(result, format, &text);
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}

zic_status zic_result_write(const zic_result *result, int32_t format, zic_write_callback sink,
                            void *payload, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_POINTER(sink);
    ZI_CHECK(check_format(format, error));
    zic_status status = ZIC_OK;
    zi_text text = {0};
    int64_t row = 0;
    do {
        text.length = 0;
        row = add_piece(result, format, row, PIECE_BYTES, &text);
        if (text.failed)
            status = ZI_OUT_OF_MEMORY(error);
        else if (text.length > 0 && sink(payload, text.data, text.length) != 0)
            status = ZI_FAIL(error, ZIC_ERROR_IO, "the table could not be written");
    } while (status == ZIC_OK && row < result->rows);
    zi_text_free(&text);
    return status;
}
