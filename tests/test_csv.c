/* Files as people and programs write them. */
#include "base/random.h"
#include "base/text.h"
#include "data/csv/csv.h"
#include "support/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEAN "y|x|f;3|1.5|'a b';0||'c';12|-0.25|'a b';"

static void check_files(const char *const (*cases)[2], int64_t count)
{
    for (int64_t k = 0; k < count; k++) {
        zic_table *table = table_from_text(cases[k][0]);
        assert_table(table, cases[k][1] ? cases[k][1] : CLEAN);
        zic_table_free(table);
    }
}

static void ordinary_forms_give_the_clean_table(void **state)
{
    static const char *const cases[][2] = {
        {"y,x,f\n3,1.5,a b\n0,,c\n12,-0.25,a b\n"},
        {"y;x;f\n3;1,5;a b\n0;NA;c\n12;-0,25;a b"},
        {"y;x;f\n3;1.5;a b\n0;.;c\n12;-.25;a b\n"},
        {"y\tx\tf\n3\t1,5\ta b\n0\t\tc\n12\t-0,25\ta b\n"},
        {"y|x|f\r3|1.5|a b\r0|NULL|c\r12|-2.5E-1|a b\r"},
        {"y x   f\n 3 1.5 \"a b\"\n 0 NaN c\n12 -0.25 \"a b\"\n"},
        {"\uFEFF\"y\",\"x\",\"f\"\r\n\"3\",\"1,5\",\"a "
         "b\"\r\n\"0\",\"\",\"c\"\r\n\"12\",\"-0,25\",\"a b\"\r\n"},
        {"\n\ny,x,f\n\n3,1.5,a b\n,,\n0,#N/A,c\n  \n12,-0.25,a b\n\n\n"},
        {"Visits, by clinic\nExported 2024\n\ny,x,f\n3,1.5,a b\n0,n/a,c\n12,-0.25,a b\n"},
        {"Visits;;\n;;\ny;x;f\n3;1,5;a b\n0;;c\n12;-0,25;a b\n"},
        {"sep=;\ny;x;f\n3;1,5;a b\n0;;c\n12;-0,25;a b\n"},
        {"# one, two, three\ny,x,f\n3,1.5,a b\n0,,c\n12,-0.25,a b\n"},
        {" y , x , f \n 3.0 , +1.5 , a b \n0.0,  null ,\tc\n1.2e1,\u22120.25,\u00A0a b\n"},
        {"y,x,f,\n3,1.5,a b,\n0,,c,\n12,-0.25,a b,\n"},
        {"y,x,f\n3,1.5,a b,\n0,,c,\n12,-0.25,a b,\n"}};
    check_files(cases, ZI_LENGTH(cases));
}

static void cells_keep_their_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"\"\",\"y\"\n\"1\",4\n\"2\",0\n", "|y;1|4;2|0;"},
        {"\"y\" \"x\"\n\"a\" 4 1\n\"b\" 0 2\n", "|y|x;'a'|4|1;'b'|0|2;"},
        {"\"y\"\n\"a\" 4\n\"b\" 0\n", "|y;'a'|4;'b'|0;"},
        {"\"y\" \"f\"\n\"a\" 4 \"[1, 2)\"\n\"b\" 0 \"[2, 3)\"\n",
         "|y|f;'a'|4|'[1, 2)';'b'|0|'[2, 3)';"},
        {"y\n4\n\n0\n", "y;4;0;"},
        {"y,f\n1,\"a,\"\"b\"\"\nc\"\n2,5\" nail\n", "y|f;1|'a,\"b\"\nc';2|'5\" nail';"},
        {"y,zip\n1,01001\n2,1200\n", "y|zip;1|01001;2|1200;"},
        {"y,id\n1,9007199254740993\n2,9007199254740992\n",
         "y|id;1|9007199254740993;2|9007199254740992;"},
        {"y,x\n1,\"1,234.5\"\n2,\"2,000\"\n", "y|x;1|1234.5;2|2000;"},
        {"y;x\n1;1.234,5\n2;2.000\n", "y|x;1|1234.5;2|2000;"},
        {"y,f\n1,None\n2,Some\n3,NA\n", "y|f;1|'None';2|'Some';3|;"},
        {"y,f\n1,1.0\n2,low\n3,high\n", "y|f;1|'1.0';2|'low';3|'high';"},
        {"y,n\n0,9\n1,4\n2,3\n3,2\n", "y|n;0|9;1|4;2|3;3|2;"},
        {"site,2019,2020\na,1,2\nb,3,4\n", "site|2019|2020;'a'|1|2;'b'|3|4;"}};
    check_files(cases, ZI_LENGTH(cases));
    zic_design *design =
        design_from_text("y,a,b\n0,TRUE,false\n1,FALSE,true\n2,NA,True\n", "y ~ a + b");
    assert_column(design, ZIC_PART_COUNT, 1, "1 0 nan");
    assert_column(design, ZIC_PART_COUNT, 2, "0 1 nan");
    zic_design_free(design);
}

static void numbers_are_those_of_strtod(void **state)
{
    enum {
        COUNT = 30000
    };
    static double expected[COUNT];
    zi_text text = {0};
    zi_text_add(&text, "x\n");
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t bits = zi_mix_bits(i + 1), more = zi_mix_bits(bits);
        double x = ldexp((double)(int64_t)bits, (int)(more % (i % 10 ? 60 : 900)) - 100);
        int64_t start = text.length;
        zi_text_add(&text, i % 3 || fabs(x) > 1e14 ? "%.*e\n" : "%.*f\n",
                    (int)((more >> 32) % 23) + 1, x);
        expected[i] = strtod(text.data + start, NULL);
    }
    zic_table *table = table_from_text(text.data);
    const double *values = NULL;
    assert_ok(zic_table_numbers(table, 0, &values, &error));
    assert_memory_equal(values, expected, sizeof expected);
    zic_table_free(table);
    zi_text_free(&text);
}

static void malformed_files_name_the_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"f,y\na,2\nb,3\nTotal,5\n", "row 3 is a total"},
        {"f,y\nTotal,5\na,2\nb,3\n", "row 1 is a total"},
        {"f,y,x\na,2,1\nb,3,2\nTotal,5,\n,,\nSource: Office,,\n", "row 3 is a total"},
        {"f,y\na,2\nb,3\nSubtotal,5\nc,1\nd,8\nSubtotal,9\nGrand total,14\n", "row 3 is a total"},
        {"f,y,x\na,2,1.5\nb,3,-2\n,9,2\nc,4,2.5\n", "row 3 is a total"},
        {"y,x\n1,1\n2,1\n3,1\n4,1\n5,1\n15,5\n", "row 6 is a total"},
        {"y,x\n1,2\n3,4\n5\n6,7\n", "line 4 has 1 cell"},
        {"y,x\n1,2\n3,4\n5,6,7\n8,9\n", "line 4 has 3 cells"},
        {"y,x\n1,2\n3,\"a\n5,6\n", "line 3 opens a quote"},
        {"y,f\n1,caf\xE9\n", "line 2 is not UTF-8 text; name the file's encoding"}};
    zic_table *table = NULL;
    for (int k = 0; k < ZI_LENGTH(cases); k++)
        assert_fails(
            zic_table_parse_csv(cases[k][0], (int64_t)strlen(cases[k][0]), NULL, &table, &error),
            ZIC_ERROR_DATA, cases[k][1]);
    assert_fails(zic_table_read_csv(SOURCE_PATH("absent.csv"), NULL, &table, &error), ZIC_ERROR_IO,
                 "absent.csv");
}

static void doubtful_columns_fail_only_when_used(void **state)
{
    static const char *const cases[][2] = {
        {"y;x\n1;1.234\n2;5.678\n",
         "row 1: `x` is \"1.234\", which leaves the decimal mark in doubt"},
        {"y,x\n1,\"1,234\"\n2,7\n", "decimal mark in doubt"},
        {"y,x\n1,3\n2,(4.5)\n3,(1)\n", "row 2: `x` is \"(4.5)\""},
        {"y,x\n1,3\n2,4.5-\n3,1-\n", "row 2: `x` is \"4.5-\""},
        {"y,x\n1,$12\n2,$7\n", "row 1: `x` is \"$12\""},
        {"y,x\n1,3\n2,<5\n3,8\n", "row 2: `x` is \"<5\""}};
    for (int k = 0; k < ZI_LENGTH(cases); k++) {
        zic_table *table = table_from_text(cases[k][0]);
        const double *values = NULL;
        assert_ok(zic_table_numbers(table, 0, &values, &error));
        assert_fails(zic_table_numbers(table, 1, &values, &error), ZIC_ERROR_DATA, cases[k][1]);
        zic_table_free(table);
    }
}

static void many_measures_are_no_factor_but_a_few_are(void **state)
{
    zi_text text = {0};
    zi_text_add(&text, "y,weight,dose,age\n");
    for (int i = 0; i < 30; i++)
        zi_text_add(&text, "1,%d kg,%d mg,%s\n", 60 + i, 5 + i % 2, i % 2 ? "18-64" : "65+");
    zic_design *design = design_from_text(text.data, "y ~ dose + age"), *other = NULL;
    assert_column_names(design, ZIC_PART_COUNT, "(Intercept) dose6 mg age65+");
    assert_fails(zic_design_from_formula(design->table, "y ~ weight", &other, &error),
                 ZIC_ERROR_DATA, "row 1: `weight` is \"60 kg\"");
    zic_design_free(design);
    zi_text_free(&text);
}

static void options_settle_what_bytes_cannot(void **state)
{
    const char file[] = "a:b:c\ny:x:f\n-9:1.234:NA\n2:5,5:caf\xE9\n";
    zic_csv_options *options = NULL;
    zic_table *table = NULL;
    assert_ok(zic_csv_options_new(&options, &error));
    assert_ok(zic_csv_options_set_encoding(options, "windows-1252", &error));
    assert_ok(zic_csv_options_set_delimiter(options, ':', &error));
    assert_ok(zic_csv_options_set_decimal(options, ',', &error));
    assert_ok(zic_csv_options_set_skip(options, 1, &error));
    assert_ok(zic_csv_options_add_missing(options, "-9", &error));
    assert_ok(zic_csv_options_add_text_column(options, "f", &error));
    assert_ok(zic_table_parse_csv(file, sizeof file - 1, options, &table, &error));
    assert_table(table, "y|x|f;|1234|'NA';2|5.5|'caf\u00E9';");
    zic_table_free(table);
    assert_ok(zic_csv_options_set_encoding(options, "none such", &error));
    assert_fails(zic_table_parse_csv(file, 3, options, &table, &error), ZIC_ERROR_ARGUMENT,
                 "none such");
    zic_csv_options_free(options);
}

static void a_line_over_the_limit_is_refused(void **state)
{
    FILE *file = tmpfile();
    assert_non_null(file);
    fprintf(file, "y\n%*d", ZI_CSV_LONGEST_LINE + 2, 1);
    assert_int_equal(fflush(file), 0);
    assert_int_equal(lseek(fileno(file), 0, SEEK_SET), 0);
    zic_table *table = NULL;
    assert_fails(zic_table_read_csv_descriptor(fileno(file), NULL, &table, &error), ZIC_ERROR_DATA,
                 "line 2 is longer than the limit of 64 MiB");
    fclose(file);
}

static void tables_from_arrays_order_their_levels(void **state)
{
    zic_table *table = NULL;
    zic_design *design = NULL;
    assert_ok(zic_table_new(3, &table, &error));
    assert_ok(zic_table_add_numeric(table, "y", (double[]){1, NAN, 3}, 3, &error));
    assert_ok(zic_table_add_text(table, "f", (const char *[]){"b", NULL, "a"}, 3, &error));
    assert_ok(zic_table_add_factor(table, "g", (int32_t[]){0, -1, 1}, 3, (const char *[]){"z", "c"},
                                   2, &error));
    assert_fails(zic_table_add_numeric(table, "y", (double[3]){0}, 3, &error), ZIC_ERROR_ARGUMENT,
                 "already");
    assert_fails(zic_table_add_numeric(table, "x", (double[2]){0}, 2, &error), ZIC_ERROR_ARGUMENT,
                 "`length`");
    assert_table(table, "y|f|g;1|'b'|'z';||;3|'a'|'c';");
    assert_ok(zic_design_from_formula(table, "y ~ .", &design, &error));
    assert_column_names(design, ZIC_PART_COUNT, "(Intercept) fb gc");
    zic_design_free(design);
    zic_table_free(table);
}

TEST_MAIN(TEST(ordinary_forms_give_the_clean_table), TEST(cells_keep_their_meaning),
          TEST(numbers_are_those_of_strtod), TEST(malformed_files_name_the_line),
          TEST(doubtful_columns_fail_only_when_used),
          TEST(many_measures_are_no_factor_but_a_few_are), TEST(options_settle_what_bytes_cannot),
          TEST(a_line_over_the_limit_is_refused), TEST(tables_from_arrays_order_their_levels))
