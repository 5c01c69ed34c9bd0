#include "uses.h"

#include "data/arrow.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A table's writer is cancelled through its sink, which here asks the progress callback. */
static int32_t digest_piece(void *payload, const char *text, int64_t size)
{
    trial *run = payload;
    digest_bytes(run, text, (size_t)size);
    return run->progress ? run->progress(run->payload, "writing", NAN) : 0;
}

static zic_status digest_format(trial *run, const zic_result *table, int32_t format,
                                zic_error **error)
{
    zic_status status = zic_result_write(table, format, digest_piece, run, error);
    if (status != ZIC_ERROR_IO)
        return status;
    zi_error_clear(error);
    return ZI_FAIL(error, ZIC_ERROR_CANCELLED, "cancelled");
}

static zic_status digest_result(trial *run, const zic_result *table, zic_error **error)
{
    zic_status status;
    struct ArrowSchema schema;
    struct ArrowArray array;
    ZI_TRY(digest_format(run, table, ZIC_FORMAT_JSON, error));
    ZI_TRY(digest_format(run, table, ZIC_FORMAT_LATEX, error));
    ZI_TRY(zic_result_to_arrow(table, &schema, &array, error));
    schema.release(&schema);
    array.release(&array);
out:
    return status;
}

/* `options` holds names and values in turn, and ends with NULL. */
static zic_status digest_request(const scene *given, trial *run, const char *operation,
                                 const char *const *options, const zic_responses *responses,
                                 zic_error **error)
{
    zic_status status;
    zic_request *request = NULL;
    zic_report *report = NULL;
    ZI_TRY(zic_request_new(operation, &request, error));
    ZI_TRY(zic_request_add_model(request, given->fit, given->design, error));
    ZI_TRY(zic_request_set_progress(request, run->progress, run->payload, error));
    char threads[16];
    snprintf(threads, sizeof threads, "%d", (int)run->threads);
    if (strcmp(operation, "table") != 0)
        ZI_TRY(zic_request_set(request, "threads", threads, error));
    if (responses)
        ZI_TRY(zic_request_set_responses(request, responses, error));
    for (; *options; options += 2)
        ZI_TRY(zic_request_set(request, options[0], options[1], error));
    ZI_TRY(zic_request_run(request, &report, error));
    digest_numbers(run, (double[]){zic_report_error(report) != NULL}, 1);
    digest_bytes(run, zic_report_text(report), strlen(zic_report_text(report)));
    if (zic_report_json(report))
        digest_bytes(run, zic_report_json(report), strlen(zic_report_json(report)));
    ZI_TRY(digest_result(run, zic_report_table(report, 0), error));
out:
    zic_report_free(report);
    zic_request_free(request);
    return status;
}

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

USE(use_requests)
{
    ZI_CHECK(digest_request(given, run, "analyse", OPTIONS("type", "2"), NULL, error));
    ZI_CHECK(digest_request(given, run, "analyse", OPTIONS("type", "3"), NULL, error));
    ZI_CHECK(digest_request(given, run, "table", OPTIONS("ratios", ""), NULL, error));
    ZI_CHECK(digest_request(given, run, "residuals", OPTIONS("keep", "arm"), NULL, error));
    for (const char *const *name = OPTIONS("inputs", "levels", "terms", "covariance"); *name;
         name++) {
        zic_result *table = NULL;
        ZI_CHECK(zic_fit_describe(given->fit, *name, 0.9, &table, error));
        zic_status status = digest_result(run, table, error);
        zic_result_free(table);
        ZI_CHECK(status);
    }
    return ZIC_OK;
}

USE(use_count_file)
{
    zic_status status;
    zic_responses *responses = NULL;
    char path[64], text[128];
    snprintf(path, sizeof path, "%s/zicount-%d.mtx", P_tmpdir, (int)syscall(SYS_gettid));
    int size =
        snprintf(text, sizeof text,
                 "%%%%MatrixMarket matrix coordinate integer general\n1 %lld 2\n1 1 3\n1 2 1\n",
                 (long long)given->rows);
    ZI_TRY(zic_write_file(path, text, size, error));
    ZI_TRY(zic_responses_read(path, NULL, given->table, ZIC_SAMPLES_AUTO, &responses, error));
    ZI_TRY(zic_responses_set_names(responses, OPTIONS("gene"), 1, error));
    status = digest_request(given, run, "batch", OPTIONS("family", "poisson"), responses, error);
out:
    unlink(path);
    zic_responses_free(responses);
    return status;
}
