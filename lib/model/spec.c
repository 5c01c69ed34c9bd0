#include "model/spec.h"

#include <math.h>
#include <stdlib.h>

enum {

    MAX_THRESHOLD = 1000,
    MAX_NODES = 201
};

zic_spec zi_spec_default(int32_t family, int32_t zeros)
{
    return (zic_spec){
        .law = {.family = family, .zeros = zeros}, .restarts = ZI_USUAL_RESTARTS, .seed = 1};
}

static zic_status check_choice(int32_t choice, const char *argument, int32_t value,
                               zic_error **error)
{
    ZI_REQUIRE(zic_choice_name(choice, value) != NULL, "`%s` is %d, which is not one of its values",
               argument, value);
    return ZIC_OK;
}

zic_status zic_spec_new(int32_t family, int32_t zeros, zic_spec **spec, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    *spec = NULL;
    ZI_CHECK(check_choice(ZIC_CHOICE_FAMILY, "family", family, error));
    ZI_CHECK(check_choice(ZIC_CHOICE_ZEROS, "zeros", zeros, error));
    *spec = malloc(sizeof **spec);
    if (*spec == NULL)
        return ZI_OUT_OF_MEMORY(error);
    **spec = zi_spec_default(family, zeros);
    return ZIC_OK;
}

void zic_spec_free(zic_spec *spec)
{
    free(spec);
}

zic_status zic_spec_set_link(zic_spec *spec, int32_t link, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_CHECK(check_choice(ZIC_CHOICE_LINK, "link", link, error));
    spec->law.link = link;
    return ZIC_OK;
}

zic_status zic_spec_set_method(zic_spec *spec, int32_t method, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_CHECK(check_choice(ZIC_CHOICE_METHOD, "method", method, error));
    spec->method = method;
    return ZIC_OK;
}

zic_status zic_spec_set_threshold(zic_spec *spec, int64_t threshold, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(threshold >= 0 && threshold <= MAX_THRESHOLD,
               "`threshold` is %lld, but must be from 0 to %d", (long long)threshold,
               MAX_THRESHOLD);
    ZI_REQUIRE(threshold == 0 || spec->law.zeros == ZIC_ZEROS_HURDLE,
               "only a hurdle model has a `threshold`");
    spec->law.threshold = threshold;
    return ZIC_OK;
}

zic_status zic_spec_set_threads(zic_spec *spec, int32_t threads, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(threads >= 0, "`threads` is %d, but must not be negative", threads);
    spec->threads = threads;
    return ZIC_OK;
}

zic_status zic_spec_set_seed(zic_spec *spec, uint64_t seed, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    spec->seed = seed;
    return ZIC_OK;
}

zic_status zic_spec_set_progress(zic_spec *spec, zic_progress_callback callback, void *payload,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    spec->progress = callback;
    spec->payload = payload;
    return ZIC_OK;
}

zic_status zic_spec_set_penalty(zic_spec *spec, double strength, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(strength >= 0 && isfinite(strength),
               "the penalty's `strength` is %g, but must be finite and not negative", strength);
    spec->penalty = strength;
    spec->estimator = ZI_ESTIMATOR_STATED;
    return ZIC_OK;
}

zic_status zic_spec_set_restarts(zic_spec *spec, int32_t restarts, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(restarts >= 0, "`restarts` is %d, but must not be negative", restarts);
    spec->restarts = restarts;
    return ZIC_OK;
}

zic_status zic_spec_set_nodes(zic_spec *spec, int32_t nodes, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(nodes >= 0 && nodes <= MAX_NODES, "`nodes` is %d, but must be from 0 to %d", nodes,
               MAX_NODES);
    spec->nodes = nodes;
    return ZIC_OK;
}

zic_status zic_spec_set_reml(zic_spec *spec, int32_t reml, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(reml == 0 || reml == 1, "`reml` is %d, but must be 0 or 1", reml);
    spec->reml = reml ? ZI_REML_ON : ZI_REML_OFF;
    return ZIC_OK;
}

zic_status zic_spec_set_tolerance(zic_spec *spec, double tolerance, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(tolerance >= 0 && tolerance <= 1, "`tolerance` is %g, but must be from 0 to 1",
               tolerance);
    spec->limits.tolerance = tolerance;
    return ZIC_OK;
}

zic_status zic_spec_set_iteration_limit(zic_spec *spec, int32_t limit, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(limit >= 0, "the iteration `limit` is %d, but must not be negative", limit);
    spec->limits.iterations = limit;
    return ZIC_OK;
}
