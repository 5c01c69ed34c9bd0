/* The result table, its formats and its export. */
#include "support/support.h"

#include "data/arrow.h"
#include "tabular/result.h"

#include <stdlib.h>

static zic_result *awkward_table(void)
{
    zic_result *made = zi_result_new("Awkward", 0), *result = NULL;
    zi_result_add_row(made);
    zi_result_set_text(made, "name", "=a|b_\"c\"");
    zi_result_set_number(made, "x", -0.1);
    zi_result_set_integer(made, "n", 3);
    zi_result_add_row(made);
    zi_result_set_number(made, "x", INFINITY);
    zi_result_set_boolean(made, "kept", true);
    zi_result_set_number(made, "p", 1e-30);
    zi_result_present(made, "x", "Estimate", 2);
    zi_result_add_note(made, "At %d%%.", 95);
    assert_ok(zi_result_deliver(made, ZIC_OK, &result, &error));
    return result;
}

static void each_format_keeps_text_as_text(void **state)
{
    static const char *const expected[] = {
        [ZIC_FORMAT_TEXT] = "Awkward\n"
                            "  name      Estimate  n  kept        p\n"
                            "  =a|b_\"c\"     -0.10  3\n"
                            "                 Inf      yes  <0.0001\n"
                            "  At 95%.\n",
        [ZIC_FORMAT_CSV] = "name,x,n,kept,p\n"
                           "\"'=a|b_\"\"c\"\"\",-0.1,3,NA,NA\n"
                           "NA,Inf,NA,TRUE,1e-30\n",
        [ZIC_FORMAT_JSON] =
            "[\n {\"name\": \"=a|b_\\\"c\\\"\", \"x\": -0.1, \"n\": 3, \"kept\": null, \"p\": "
            "null},"
            "\n {\"name\": null, \"x\": null, \"n\": null, \"kept\": true, \"p\": 1e-30}\n]\n",
        [ZIC_FORMAT_MARKDOWN] = "| name       | Estimate | n | kept |       p |\n"
                                "|:-----------|---------:|--:|-----:|--------:|\n"
                                "| =a\\|b\\_\"c\" |    -0.10 | 3 |      |         |\n"
                                "|            |      Inf |   |  yes | <0.0001 |\n"
                                "\nAt 95%.\n",
        [ZIC_FORMAT_LATEX] =
            "\\begin{tabular}{lrrrr}\n\\hline\n"
            "name               & Estimate &   n & kept &         p \\\\\n\\hline\n"
            "=a\\textbar{}b\\_\"c\" &  $-0.10$ & $3$ &      &           \\\\\n"
            "                   &    $Inf$ &     &  yes & $<0.0001$ \\\\\n"
            "\\hline\n\\end{tabular}\n\nAt 95\\%.\n"};
    zic_result *result = awkward_table();
    char buffer[1000];
    for (int32_t format = 0; format < ZI_LENGTH(expected); format++) {
        assert_ok(zic_result_format(result, format, buffer, sizeof buffer, NULL, &error));
        assert_string_equal(buffer, expected[format]);
    }
    zic_result_free(result);
}

static int32_t gather(void *text, const char *bytes, int64_t size)
{
    zi_text_add_bytes(text, bytes, size);
    return 0;
}

enum {
    ROWS = 20000
};

static zic_result *long_table(void)
{
    zic_result *result = zi_result_new("", 0);
    for (int i = 0; i < ROWS; i++) {
        zi_result_add_row(result);
        zi_result_set_number(result, "x", sin(i) * pow(10, i % 61 - 30));
    }
    return result;
}

static void a_long_table_reads_back_exactly(void **state)
{
    zic_result *result = long_table();
    zi_text text = {0};
    assert_ok(zic_result_write(result, ZIC_FORMAT_CSV, gather, &text, &error));
    char *next = text.data + strlen("x\n");
    for (int i = 0; i < ROWS; i++)
        assert_near(strtod(next, &next), sin(i) * pow(10, i % 61 - 30), 0);
    assert_string_equal(next, "\n");
    zi_text_free(&text);
    zic_result_free(result);
}

static int32_t stop_at_once(void *text, const char *bytes, int64_t size)
{
    gather(text, bytes, size);
    return 1;
}

static void every_format_comes_in_pieces_and_can_be_stopped(void **state)
{
    zic_result *result = long_table();
    for (int32_t format = 0; format <= ZIC_FORMAT_LATEX; format++) {
        zi_text joined = {0}, first = {0}, whole = {0};
        zi_result_add_to_text(result, format, &whole);
        assert_ok(zic_result_write(result, format, gather, &joined, &error));
        assert_string_equal(joined.data, whole.data);
        assert_int_equal(zic_result_write(result, format, stop_at_once, &first, NULL),
                         ZIC_ERROR_IO);
        assert_in_range(first.length, 1, whole.length / 2);
        zi_text_free(&joined);
        zi_text_free(&first);
        zi_text_free(&whole);
    }
    zic_result_free(result);
}

static void arrow_children_outlive_their_parent(void **state)
{
    zic_result *result = awkward_table();
    struct ArrowSchema schema;
    struct ArrowArray array;
    zic_table *table = NULL;
    const double *kept = NULL;
    assert_ok(zic_result_to_arrow(result, &schema, &array, &error));
    zic_result_free(result);
    assert_ok(zic_table_from_arrow(&schema, &array, &table, &error));
    assert_ok(zic_table_numbers(table, 3, &kept, &error));
    assert_true(isnan(kept[0]) && kept[1] == 1);
    char name[20];
    assert_ok(zic_table_cell(table, 0, 0, name, sizeof name, NULL, &error));
    assert_string_equal(name, "=a|b_\"c\"");

    struct ArrowArray moved = *array.children[2];
    array.children[2]->release = NULL;
    array.release(&array);
    assert_int_equal(moved.null_count, 1);
    assert_int_equal(((const int64_t *)moved.buffers[1])[0], 3);
    moved.release(&moved);
    schema.release(&schema);
    zic_table_free(table);
}

TEST_MAIN(TEST(each_format_keeps_text_as_text), TEST(a_long_table_reads_back_exactly),
          TEST(every_format_comes_in_pieces_and_can_be_stopped),
          TEST(arrow_children_outlive_their_parent))
