/* The threads and the progress callback of one public call.
 *
 * Threads start when a job first needs them and end with the call, so nothing survives into a
 * fork. For results that do not depend on the number of threads, cut a job into tasks by its size
 * alone, give each task its own output and combine the outputs in order. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    ZI_MAX_THREADS = 256
};

/* `worker` is below the team's size, and no two tasks have the same one at once. */
typedef void (*zi_task)(void *context, int64_t task, int worker);

typedef struct zi_team {
    int size;
    /* The rest is private. */
    struct zi_team *parent;
    zic_progress_callback progress;
    void *payload;
    const char *stage;
    _Atomic double fraction;
    double next_report;
    atomic_bool cancelled;
    pthread_t caller, threads[ZI_MAX_THREADS];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int started;
    atomic_int named, busy;
    _Atomic int64_t generation, next_task;
    bool closing;
    zi_task run;
    void *context;
    int64_t tasks;
} zi_team;

/* `threads` 0 is one for each available processor. `progress` may be NULL. */
void zi_team_init(zi_team *team, int threads, zic_progress_callback progress, void *payload);

/* A team of one for work inside a task, such as a bootstrap replicate. It stops with `parent`. */
void zi_team_init_nested(zi_team *team, zi_team *parent);

void zi_team_destroy(zi_team *team);

/* Runs tasks 0 to `tasks` - 1 and waits for them. Fails only when cancelled. */
zic_status zi_team_run(zi_team *team, int64_t tasks, zi_task run, void *context, zic_error **error);

/* What the next reports say. Set the stage on the calling thread, the fraction on any. */
void zi_team_set_stage(zi_team *team, const char *stage);
void zi_team_set_fraction(zi_team *team, double fraction);

/* Reports progress if it is due, and fails if cancelled. Cheap, and callable from any task.
 * `team` may be NULL. */
zic_status zi_team_poll(zi_team *team, zic_error **error);
