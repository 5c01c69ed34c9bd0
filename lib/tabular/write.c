/* Writes a result table in any format, whole or in pieces. */
#include "tabular/formats.h"

/* Large enough to hide the cost of a call to the sink, and small enough to stay in cache. */
enum {
    PIECE_BYTES = 1 << 16
};

static void hand_on(zi_table_output *output)
{
    zi_text *text = output->text;
    if (!text->failed && !output->stopped && text->length > 0)
        output->stopped = output->sink(output->payload, text->data, text->length) != 0;
    text->length = 0;
}

bool zi_table_output_continues(zi_table_output *output)
{
    if (output->sink && output->text->length >= PIECE_BYTES)
        hand_on(output);
    return !output->stopped && !output->text->failed;
}

static void add_csv(const zic_result *result, zi_table_output *output)
{
    zi_result_add_csv_header(result, output->text);
    for (int64_t row = 0; row < result->rows && zi_table_output_continues(output); row++)
        zi_result_add_csv_row(result, row, output->text);
}

static void add_json(const zic_result *result, zi_table_output *output)
{
    zi_text_add_string(output->text, "[");
    for (int64_t row = 0; row < result->rows && zi_table_output_continues(output); row++) {
        zi_text_add_string(output->text, row > 0 ? ",\n " : "\n ");
        zi_result_add_json_row(result, row, output->text);
    }
    zi_text_add_string(output->text, "\n]\n");
}

static void add_table(const zic_result *result, int32_t format, zi_table_output *output)
{
    if (format == ZIC_FORMAT_CSV)
        add_csv(result, output);
    else if (format == ZIC_FORMAT_JSON)
        add_json(result, output);
    else
        zi_result_add_aligned(result, format, output);
}

void zi_result_add_to_text(const zic_result *result, int32_t format, zi_text *text)
{
    if (result == NULL || result->pool.failed)
        text->failed = true;
    else
        add_table(result, format, &(zi_table_output){.text = text});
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
    zi_text text = {0};
    zi_table_output output = {.text = &text, .sink = sink, .payload = payload};
    add_table(result, format, &output);
    hand_on(&output);
    zic_status status = ZIC_OK;
    if (output.stopped)
        status = ZI_FAIL(error, ZIC_ERROR_IO, "the table could not be written");
    else if (text.failed)
        status = ZI_OUT_OF_MEMORY(error);
    zi_text_free(&text);
    return status;
}
