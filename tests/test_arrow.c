/* Arrow's layouts, written out by hand; tests/install/test_arrow.py uses real producers. */
#include "data/arrow.h"
#include "support/tables.h"

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

/* A batch of the last two cells of one column, which has three after its own offset. */
static zic_status import(struct ArrowSchema field, struct ArrowArray column, zic_table **table,
                         zic_error **error)
{
    field.name = "x";
    column.length = column.length ? column.length : 3;
    struct ArrowSchema schema = {"+s", .n_children = 1,
                                 .children = (struct ArrowSchema *[]){&field},
                                 .release = release_schema};
    struct ArrowArray batch = {2,
                               0,
                               1,
                               1,
                               1,
                               (const void *[]){NULL},
                               (struct ArrowArray *[]){&column},
                               .release = release_array};
    return zic_table_from_arrow(&schema, &batch, table, error);
}

#define COLUMN(count, ...)                                                                         \
    ((struct ArrowArray){                                                                          \
        .null_count = -1, .n_buffers = (count), .buffers = (const void *[]){__VA_ARGS__}})

static void check(struct ArrowSchema field, struct ArrowArray column, const char *expected)
{
    zic_table *table = NULL;
    assert_ok(import(field, column, &table, &error));
    assert_table(table, expected);
    zic_table_free(table);
}

static void every_kind_of_number_is_read(void **state)
{
    const struct {
        const char *format;
        const void *data;
        const char *expected;
    } cases[] = {{"c", (int8_t[]){0, -3, 7}, "x;-3;7;"},
                 {"S", (uint16_t[]){0, 65535, 7}, "x;65535;7;"},
                 {"L", (uint64_t[]){0, UINT64_MAX, UINT64_MAX - 1},
                  "x;18446744073709551615;18446744073709551614;"},
                 {"b", (uint8_t[]){2}, "x;1;0;"},
                 {"e", (uint16_t[]){0, 0xC100, 0x3400}, "x;-2.5;0.25;"},
                 {"f", (float[]){0, 0.5F, NAN}, "x;0.5;;"},
                 {"d:9,2", (int64_t[]){0, 0, -125, -1, 50, 0}, "x;-1.25;0.5;"},
                 {"d:38,0", (int64_t[]){0, 0, 1000000000000000001, 0, -1, -2},
                  "x;1000000000000000001;-18446744073709551617;"},
                 {"d:38,1", (int64_t[]){0, 0, 1000000000000000010, 0, 1000000000000000020, 0},
                  "x;100000000000000001;100000000000000002;"},
                 {"d:9,-1,32", (int32_t[]){0, 4, -5}, "x;40;-50;"},
                 {"tdm", (int64_t[]){0, 86400000, -172800000}, "x;1970-01-02;1969-12-30;"},
                 {"tsu:UTC", (int64_t[]){0, 1500000, 2000000},
                  "x;1970-01-01 00:00:01.500000;1970-01-01 00:00:02;"},
                 {"ttm", (int32_t[]){0, 250, 1000}, "x;0.25;1;"},
                 {"n", NULL, "x;;;"}};
    for (int k = 0; k < ZI_LENGTH(cases); k++)
        check((struct ArrowSchema){cases[k].format}, COLUMN(2, NULL, cases[k].data),
              cases[k].expected);
}

static void offsets_and_nulls_apply_to_unaligned_buffers(void **state)
{
    _Alignas(8) char bytes[1 + 10 * sizeof(int64_t)] = {0};
    memcpy(bytes + 1 + 8 * sizeof(int64_t), (int64_t[]){41, 42}, 2 * sizeof(int64_t));
    const uint8_t valid[] = {0xFF, 2};
    struct ArrowArray column = COLUMN(2, valid, bytes + 1);
    column.offset = 7;
    check((struct ArrowSchema){"l"}, column, "x;;42;");
}

static void strings_views_and_dictionaries_are_text(void **state)
{
    const int32_t ends[] = {0, 1, 3, 4};
    struct ArrowArray words = COLUMN(3, NULL, ends, "zbba");
    check((struct ArrowSchema){"u"}, words, "x;'bb';'a';");
    int32_t views[3][4] = {{0}, {2}, {13, 0, 0, 2}};
    memcpy(&views[1][1], "ab", sizeof "ab");
    const int64_t size = 15;
    check((struct ArrowSchema){"vu"}, COLUMN(4, NULL, views, "..thirteen byte", &size),
          "x;'ab';'thirteen byte';");
    const int8_t indices[] = {1, 2, 0};
    struct ArrowArray column = COLUMN(2, NULL, indices);
    words.length = 3;
    column.dictionary = &words;
    zic_table *table = NULL;
    zic_design *design = NULL;
    assert_ok(import((struct ArrowSchema){"c", .dictionary = &(struct ArrowSchema){"u"}}, column,
                     &table, &error));
    assert_ok(zic_design_from_formula(table, "~ 0 + x", &design, &error));
    assert_column_names(design, ZIC_PART_COUNT, "xz xa");
    assert_column(design, ZIC_PART_COUNT, 0, "0 1");
    zic_design_free(design);
    zic_table_free(table);
    words.length = 2;
    assert_fails(import((struct ArrowSchema){"c", .dictionary = &(struct ArrowSchema){"u"}}, column,
                        &table, &error),
                 ZIC_ERROR_DATA, "`x` does not match");
}

static void unsound_arrays_are_errors(void **state)
{
    zic_table *table = NULL;
    const int32_t ends[] = {0, 3, 1, 4};
    struct ArrowArray column = COLUMN(3, NULL, ends, "abcd");
    assert_fails(import((struct ArrowSchema){"u"}, column, &table, &error), ZIC_ERROR_DATA, "`x`");
    assert_fails(import((struct ArrowSchema){"g"}, COLUMN(2, NULL, NULL), &table, &error),
                 ZIC_ERROR_DATA, "`x`");
    column.length = 2;
    assert_fails(import((struct ArrowSchema){"i"}, column, &table, &error), ZIC_ERROR_DATA, "`x`");
    assert_ok(import((struct ArrowSchema){"+l"}, column, &table, &error));
    const double *values = NULL;
    assert_fails(zic_table_numbers(table, 0, &values, &error), ZIC_ERROR_DATA, "\"+l\"");
    zic_table_free(table);
}

TEST_MAIN(TEST(every_kind_of_number_is_read), TEST(offsets_and_nulls_apply_to_unaligned_buffers),
          TEST(strings_views_and_dictionaries_are_text), TEST(unsound_arrays_are_errors))
