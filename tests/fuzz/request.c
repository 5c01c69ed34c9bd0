/* Any options give a report or an error with a message. The input's first line is the operation,
 * and each further line an option's name, a space and its value. */
#include "fuzz.h"

#include <string.h>
#include <time.h>
#include <zicount/request.h>

enum {
    /* Numbers of draws, replicates and nodes set the work, and hold nothing more to parse. */
    MOST_WHOLE_DIGITS = 2,
    LONGEST_RUN = CLOCKS_PER_SEC / 20
};

static const char csv[] = "y,x,t,f,g,n,w\n"
                          "0,0.5,1,a,u,4,1\n2,1.5,2,b,u,5,2\n1,2.5,3,c,v,5,1\n0,-1,4,a,v,6,3\n"
                          "7,3,1,b,w,7,1\n3,0,2,c,w,8,2\n0,1.9,3,a,z,9,1\n1,4,4,b,z,3,1\n"
                          "0,0.7,1,c,u,4,2\n5,2.2,2,a,u,6,1\n0,-0.4,3,b,v,5,3\n2,1.1,4,c,v,6,1\n"
                          "4,2.8,1,a,w,7,2\n0,0.2,2,b,w,8,1\n1,1.3,3,c,z,9,1\n6,3.4,4,a,z,7,2\n";

static zic_table *table;
static zic_report *fitted;

static void fit_once(void)
{
    zic_request *request = NULL;
    REQUIRE(zic_table_parse_csv(csv, sizeof csv - 1, NULL, &table, NULL) == ZIC_OK);
    REQUIRE(zic_request_new("fit", &request, NULL) == ZIC_OK);
    REQUIRE(zic_request_set_table(request, "data", table, NULL) == ZIC_OK);
    REQUIRE(zic_request_set(request, "formula", "y ~ x + f + (1 | g) | 1", NULL) == ZIC_OK);
    REQUIRE(zic_request_run(request, &fitted, NULL) == ZIC_OK);
    zic_request_free(request);
}

/* Unlike a file's, an option's error may have any status. */
static int succeeded(zic_status status, zic_error **error)
{
    REQUIRE(status == ZIC_OK ? *error == NULL
                             : zic_error_status(*error) == status && *zic_error_message(*error));
    zic_error_free(*error);
    *error = NULL;
    return status == ZIC_OK;
}

static int32_t stop_when_late(void *deadline, const char *stage, double fraction)
{
    return clock() > *(clock_t *)deadline;
}

/* An option that takes a table would open the file that the input names. */
static int may_set(const zic_result *options, const char *name, const char *value)
{
    int64_t names = zic_result_find(options, "name"), types = zic_result_find(options, "type");
    for (int64_t k = 0; k < zic_result_row_count(options); k++) {
        const char *type = zic_result_text(options, types, k);
        if (strcmp(zic_result_text(options, names, k), name) == 0)
            return strcmp(type, "table") != 0 &&
                   (strcmp(type, "whole") != 0 || strlen(value) <= MOST_WHOLE_DIGITS);
    }
    return 0;
}

/* Without a formula, the operation is given the fitted model. */
static void run(zic_request *request, const zic_result *options, char *lines)
{
    zic_error *error = NULL;
    int has_formula = 0;
    for (char *value; (value = strsep(&lines, "\n"));) {
        const char *name = strsep(&value, " ");
        value = value ? value : "";
        if (may_set(options, name, value) &&
            succeeded(zic_request_set(request, name, value, &error), &error))
            has_formula |= strcmp(name, "formula") == 0;
    }
    succeeded(zic_request_set_table(request, "data", table, &error), &error);
    succeeded(zic_request_set(request, "threads", "1", &error), &error);
    REQUIRE(has_formula ||
            zic_request_add_model(request, zic_report_fit(fitted, 0), NULL, NULL) == ZIC_OK);
    clock_t deadline = clock() + LONGEST_RUN;
    REQUIRE(zic_request_set_progress(request, stop_when_late, &deadline, NULL) == ZIC_OK);
    zic_report *report = NULL;
    if (succeeded(zic_request_run(request, &report, &error), &error))
        REQUIRE(zic_report_table(report, 0) != NULL);
    zic_report_free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (fitted == NULL)
        fit_once();
    char *text = strndup((const char *)data, size), *lines = text;
    REQUIRE(text != NULL);
    const char *operation = strsep(&lines, "\n");
    zic_request *request = NULL;
    zic_result *options = NULL;
    if (zic_request_new(operation, &request, NULL) == ZIC_OK) {
        REQUIRE(zic_request_options(operation, &options, NULL) == ZIC_OK);
        run(request, options, lines);
    }
    zic_result_free(options);
    zic_request_free(request);
    free(text);
    return 0;
}
