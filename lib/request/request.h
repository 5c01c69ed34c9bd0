/* The inside of a request. */
#pragma once

#include "request/operation.h"

typedef struct zi_given {
    struct zi_given *next;
    const zi_option *option;
    const char *text;
    int64_t whole; /* of a whole number or a word; 1 for a switch */
    double number;
    const zic_table *table;
} zi_given;

struct zic_request {
    zi_pool pool;
    const zi_operation *operation;
    zi_given *first, *last;
    int64_t model_count;
    zi_model_pair *models;
    const zic_responses *responses;
    zic_progress_callback progress;
    void *payload;
};

zic_status zi_operation_find(const char *name, const zi_operation **operation, zic_error **error);

/* Appends a model to a list, and keeps it alive for as long as `pool`. Failure shows in the pool.
 */
void zi_append_model(zi_pool *pool, zi_model_pair **models, int64_t *count, zi_model_pair model);
