#include "uses.h"

#include "data/arrow.h"

USE(use_tables)
{
    zic_status status;
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_formula *formula = NULL;
    ZI_TRY(zic_table_new(3, &table, error));
    static const double lent[] = {2, 0, 1};
    ZI_TRY(zic_table_add_numeric(table, "x", (double[]){0.5, 1.25, 3}, 3, error));
    ZI_TRY(zic_table_borrow_numeric(table, "lent", lent, 3, error));
    ZI_TRY(zic_table_add_text(table, "a", (const char *[]){"p", "q", "p"}, 3, error));
    ZI_TRY(zic_table_add_factor(table, "b", (int32_t[]){1, 0, 0}, 3, (const char *[]){"r", "s"}, 2,
                                error));
    DIGEST_TEXT(zic_table_cell, table, 0, 1);
    ZI_TRY(zic_formula_new("~ a * b + I(x^2 / 1.5) + scale(x) + factor(x) + offset(log(x))",
                           &formula, error));
    ZI_TRY(zic_formula_set_reference(formula, "a", "q", error));
    ZI_TRY(zic_formula_set_weights(formula, ZIC_WEIGHTS_FREQUENCY, "x", error));
    ZI_TRY(zic_design_from_table(table, formula, &design, error));
    for (int64_t j = 0; j < zic_design_column_count(design, ZIC_PART_COUNT); j++) {
        const char *name = zic_design_column_name(design, ZIC_PART_COUNT, j);
        digest_bytes(run, name, strlen(name));
        DIGEST_NUMBERS(3, zic_design_column(design, ZIC_PART_COUNT, j, scene_numbers[0], 3, error));
    }
out:
    zic_formula_free(formula);
    zic_design_free(design);
    zic_table_free(table);
    return status;
}

USE(use_untidy_file)
{
    static const char file[] =
        "Title\n\ny;x;zip;ok;f;note\n0;1,5;01001;T;\"a \"\"b\"\"\";1\n2;NA;02002;F;c;n.d.\n"
        "1;1.234,5;01001;T;c;3\n4;-2;02002;F;d;4\n3;7;02002;T;d;5\n";
    zic_status status;
    zic_csv_options *options = NULL;
    zic_table *table = NULL;
    zic_design *design = NULL;
    ZI_TRY(zic_csv_options_new(&options, error));
    ZI_TRY(zic_csv_options_add_text_column(options, "f", error));
    ZI_TRY(zic_csv_options_add_missing(options, "-9", error));
    ZI_TRY(zic_table_parse_csv(file, sizeof file - 1, options, &table, error));
    ZI_TRY(zic_design_from_formula(
        table,
        "cbind(y, 9) ~ (. - note)^2 + poly(x, 2):f + (0 + f |p| zip/f) | ifelse(f %in% c('c'), "
        "x - mean(x), 1) + I(x > 0) + relevel(factor(zip), 2002) + (1 |p| zip/f) + offset(x) + "
        "offset(ok)",
        &design, error));
    for (int64_t j = 0; j < zic_design_column_count(design, ZIC_PART_COUNT); j++)
        DIGEST_NUMBERS(5, zic_design_column(design, ZIC_PART_COUNT, j, scene_numbers[0], 5, error));
out:
    zic_csv_options_free(options);
    zic_design_free(design);
    zic_table_free(table);
    return status;
}

USE(use_distribution)
{
    zic_status status;
    zic_distribution *law = NULL;
    double *y = scene_numbers[0];
    ZI_TRY(zic_distribution_new(ZIC_FAMILY_NB_SHANKER, ZIC_ZEROS_HURDLE, &law, error));
    ZI_TRY(zic_distribution_set(law, ZIC_PARAMETER_MEAN, (double[]){2.5}, 1, error));
    ZI_TRY(zic_distribution_set(law, ZIC_PARAMETER_THETA, (double[]){3, 4, 5}, 3, error));
    ZI_TRY(zic_distribution_set(law, ZIC_PARAMETER_PI, (double[]){0.2}, 1, error));
    DIGEST_NUMBERS(3, zic_distribution_draw(law, 1, y, 3, error));
    DIGEST_NUMBERS(3, zic_distribution_cdf(law, ZIC_TAIL_UPPER, y, y, 3, error));
    DIGEST_NUMBERS(3, zic_distribution_quantile(law, ZIC_TAIL_UPPER, y, y, 3, error));
    DIGEST_NUMBERS(3, zic_distribution_log_pmf(law, y, y, 3, error));
    DIGEST_NUMBERS(6, zic_distribution_moments(law, y, y + 3, 3, error));
out:
    zic_distribution_free(law);
    return status;
}

static void keep_schema(struct ArrowSchema *schema)
{
}

static void keep_array(struct ArrowArray *array)
{
}

enum {
    ARROW_COLUMNS = 5
};

typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
    int batches;
} producer;

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    *schema = ((producer *)stream->private_data)->schema;
    return 0;
}

static int give_batch(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    producer *self = stream->private_data;
    *array = self->batches-- > 0 ? self->array : (struct ArrowArray){0};
    return 0;
}

static void keep_stream(struct ArrowArrayStream *stream)
{
}

/* Text, numbers, identifiers too long for a double, a dictionary, and a type that is not read. */
USE(use_arrow)
{
    zic_status status;
    zic_table *table = NULL, *streamed = NULL;
    struct ArrowSchema words = {"u", "word"}, counts = {"i", "count"}, ids = {"l", "id"},
                       levels = {"i", "level", .dictionary = &words}, lists = {"+l", "list"};
    struct ArrowArray letters = {2, .n_buffers = 3,
                                 .buffers = (const void *[]){NULL, (int32_t[]){0, 1, 3}, "baa"}};
    struct ArrowArray integers = {2, .n_buffers = 2,
                                  .buffers = (const void *[]){NULL, (int32_t[]){1, 0}}};
    struct ArrowArray longs = {2, .n_buffers = 2,
                               .buffers = (const void *[]){NULL, (int64_t[]){1, INT64_MAX}}};
    struct ArrowArray indices = integers;
    indices.dictionary = &letters;
    producer source = {
        {"+s", "", .n_children = ARROW_COLUMNS,
         .children = (struct ArrowSchema *[]){&words, &counts, &ids, &levels, &lists},
         .release = keep_schema},
        {2, .n_buffers = 1, .n_children = ARROW_COLUMNS, .buffers = (const void *[]){NULL},
         .children = (struct ArrowArray *[]){&letters, &integers, &longs, &indices, &integers},
         .release = keep_array},
        3};
    struct ArrowArrayStream stream = {give_schema, give_batch, NULL, keep_stream, &source};
    ZI_TRY(zic_table_from_arrow(&source.schema, &source.array, &table, error));
    ZI_TRY(zic_table_from_arrow_stream(&stream, &streamed, error));
    for (int64_t column = 0; column < ARROW_COLUMNS - 1; column++) {
        DIGEST_TEXT(zic_table_cell, table, column, 1);
        DIGEST_TEXT(zic_table_cell, streamed, column, 5);
    }
out:
    zic_table_free(streamed);
    zic_table_free(table);
    return status;
}
