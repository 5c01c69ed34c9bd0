#include "base/team.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

static const double report_seconds = 0.02;
/* A fit's jobs follow within microseconds, and waking a sleeping thread takes longer. */
static const double spin_seconds = 2e-4;
/* glibc's usual size. musl's is 128 KiB, which a pass over the rows overruns. */
static const size_t stack_bytes = 8 << 20;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int available_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void zi_team_init(zi_team *team, int threads, zic_progress_callback progress, void *payload)
{
    int size = threads > 0 ? threads : available_processors();
    *team = (zi_team){.size = size < ZI_MAX_THREADS ? size : ZI_MAX_THREADS,
                      .progress = progress,
                      .payload = payload,
                      .stage = "fitting",
                      .fraction = NAN,
                      .caller = pthread_self(),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .changed = PTHREAD_COND_INITIALIZER};
}

void zi_team_init_nested(zi_team *team, zi_team *parent)
{
    zi_team_init(team, 1, NULL, NULL);
    team->parent = parent;
}

void zi_team_set_stage(zi_team *team, const char *stage)
{
    team->stage = stage;
    team->fraction = NAN;
}

void zi_team_set_fraction(zi_team *team, double fraction)
{
    team->fraction = fraction;
}

zic_status zi_team_poll(zi_team *team, zic_error **error)
{
    if (team == NULL)
        return ZIC_OK;
    while (team->parent)
        team = team->parent;
    if (team->progress && !team->cancelled && pthread_equal(pthread_self(), team->caller) &&
        seconds_now() >= team->next_report) {
        team->cancelled = team->progress(team->payload, team->stage, team->fraction) != 0;
        team->next_report = seconds_now() + report_seconds;
    }
    return team->cancelled ? ZI_FAIL(error, ZIC_ERROR_CANCELLED, "cancelled") : ZIC_OK;
}

static void take_tasks(zi_team *team, int worker)
{
    while (zi_team_poll(team, NULL) == ZIC_OK) {
        int64_t task = team->next_task++;
        if (task >= team->tasks)
            break;
        team->run(team->context, task, worker);
    }
}

static void announce(zi_team *team)
{
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

/* Generations are odd while a job is open. A worker counts itself busy before it looks, so the
 * caller, which closes the job and then waits for `busy` to clear, never waits for a sleeper. */
static void *work(void *argument)
{
    zi_team *team = argument;
    int worker = ++team->named;
    for (int64_t seen = 0;;) {
        for (double end = seconds_now() + spin_seconds;
             team->generation == seen && seconds_now() < end;)
            sched_yield();
        pthread_mutex_lock(&team->lock);
        while (team->generation == seen)
            pthread_cond_wait(&team->changed, &team->lock);
        bool closing = team->closing;
        pthread_mutex_unlock(&team->lock);
        if (closing)
            return NULL;
        team->busy++;
        seen = team->generation;
        if (seen % 2 == 1)
            take_tasks(team, worker);
        if (--team->busy == 0)
            announce(team);
        if (seen < 0)
            return NULL;
    }
}

/* A thread that cannot start leaves its share to the others. The host's signals stay its own. */
static void start_threads(zi_team *team, int64_t wanted)
{
    if (team->started >= wanted)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    sigset_t all, host;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &host);
    while (team->started < wanted &&
           pthread_create(&team->threads[team->started], &attributes, work, team) == 0)
        team->started++;
    pthread_sigmask(SIG_SETMASK, &host, NULL);
    pthread_attr_destroy(&attributes);
}

static void wait_for_workers(zi_team *team)
{
    for (double end = seconds_now() + spin_seconds; team->busy > 0 && seconds_now() < end;)
        sched_yield();
    while (team->busy > 0) {
        /* Should the calendar clock be set back, only a report of progress is late. */
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        double until = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec + report_seconds;
        struct timespec deadline = {(time_t)until, (long)(1e9 * (until - floor(until)))};
        pthread_mutex_lock(&team->lock);
        if (team->busy > 0)
            pthread_cond_timedwait(&team->changed, &team->lock, &deadline);
        pthread_mutex_unlock(&team->lock);
        zi_team_poll(team, NULL);
    }
}

zic_status zi_team_run(zi_team *team, int64_t tasks, zi_task run, void *context, zic_error **error)
{
    team->run = run;
    team->context = context;
    team->tasks = tasks;
    team->next_task = 0;
    bool shared = team->size > 1 && tasks > 1;
    if (shared) {
        team->generation++;
        announce(team);
        start_threads(team, (tasks < team->size ? tasks : team->size) - 1);
    }
    take_tasks(team, 0);
    if (shared) {
        team->generation++;
        wait_for_workers(team);
    }
    return zi_team_poll(team, error);
}

void zi_team_destroy(zi_team *team)
{
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    team->generation = -2;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    for (int i = 0; i < team->started; i++)
        pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
}
