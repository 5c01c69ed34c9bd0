/* Runs a request, and builds and reads its report. */
#include "request/request.h"

void zi_release_fit(void *fit)
{
    zic_fit_free(fit);
}

void zi_release_design(void *design)
{
    zic_design_free(design);
}

void zi_release_spec(void *spec)
{
    zic_spec_free(spec);
}

void zi_release_table(void *table)
{
    zic_table_free(table);
}

void zi_release_prediction(void *prediction)
{
    zic_prediction_free(prediction);
}

static void release_result(void *result)
{
    zic_result_free(result);
}

void zi_report_add_model(zic_report *run, zi_model_pair model)
{
    zi_append_model(&run->pool, &run->models, &run->model_count, model);
    run->outcome = (int32_t)zi_max(run->outcome, zic_fit_outcome(model.fit));
}

void zi_report_keep_table(zic_report *run, const char *name, zic_result *table)
{
    run->pool.failed |= table == NULL || table->pool.failed;
    zi_pool_defer(&run->pool, release_result, table);
    zi_named_table *longer = ZI_NEW(&run->pool, zi_named_table, run->table_count + 1);
    if (run->pool.failed)
        return;
    for (int64_t k = 0; k < run->table_count; k++)
        longer[k] = run->tables[k];
    longer[run->table_count++] = (zi_named_table){name, table};
    run->tables = longer;
}

void zi_report_print_table(zic_report *run, const zic_result *table)
{
    if (run->text.length > 0)
        zi_text_add(&run->text, "\n");
    zi_result_add_to_text(table, ZIC_FORMAT_TEXT, &run->text);
}

void zi_report_add_table(zic_report *run, const char *name, zic_result *table)
{
    zi_report_print_table(run, table);
    zi_json_set(&run->json, name, zi_result_json(table));
    zi_report_keep_table(run, name, table);
}

static zic_status finish(zic_report *run, zic_error **error)
{
    if (json_object_size(run->json) > 0)
        zi_text_add_json(&run->json_text, run->json);
    if (run->pool.failed || run->text.failed || run->json == NULL || run->json_text.failed)
        return ZI_OUT_OF_MEMORY(error);
    return ZIC_OK;
}

zic_status zic_request_run(const zic_request *request, zic_report **report, zic_error **error)
{
    ZI_REQUIRE_POINTER(report);
    *report = NULL;
    ZI_REQUIRE_POINTER(request);
    zic_report *run = zi_pool_new_handle(sizeof *run);
    if (run == NULL)
        return ZI_OUT_OF_MEMORY(error);
    run->request = request;
    run->json = json_object();
    zic_status status = request->operation->run(run, error);
    status = status == ZIC_OK ? finish(run, error) : status;
    json_decref(run->json);
    zic_bootstrap_free(run->bootstrap);
    if (status == ZIC_OK)
        *report = run;
    else
        zic_report_free(run);
    return status;
}

void zic_report_free(zic_report *report)
{
    if (report == NULL)
        return;
    zic_error_free(report->failure);
    zi_text_free(&report->text);
    zi_text_free(&report->json_text);
    zi_pool_free(&report->pool);
}

int32_t zic_report_outcome(const zic_report *report)
{
    return report ? report->outcome : -1;
}

const char *zic_report_text(const zic_report *report)
{
    return report == NULL ? NULL : report->text.data ? report->text.data : "";
}

const char *zic_report_json(const zic_report *report)
{
    return report ? report->json_text.data : NULL;
}

const char *zic_report_table_name(const zic_report *report, int64_t index)
{
    return zic_report_table(report, index) ? report->tables[index].name : NULL;
}

const zic_result *zic_report_table(const zic_report *report, int64_t index)
{
    return report && index >= 0 && index < report->table_count ? report->tables[index].table : NULL;
}

const zic_fit *zic_report_fit(const zic_report *report, int64_t index)
{
    return report && index >= 0 && index < report->model_count ? report->models[index].fit : NULL;
}

const zic_design *zic_report_design(const zic_report *report, int64_t index)
{
    return report && index >= 0 && index < report->model_count ? report->models[index].design
                                                               : NULL;
}

const zic_table *zic_report_data(const zic_report *report)
{
    return report ? report->data : NULL;
}

const zic_error *zic_report_error(const zic_report *report)
{
    return report ? report->failure : NULL;
}

const zic_prediction *zic_report_prediction(const zic_report *report)
{
    return report ? report->prediction : NULL;
}
