/* Results do not depend on threads, ours or the host's. CI also runs this under ThreadSanitizer. */
#include "support/scenarios.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

/* Enough for several tasks in a pass, except where that would take long. */
static int64_t rows_for(const scenario *chosen)
{
    const char *formula = chosen->model->formula;
    bool light = chosen->model->method <= ZIC_METHOD_EM && strchr(formula, '(') == NULL;
    return light ? 9000 : chosen->use ? 100 : 600;
}

typedef struct {
    const scenario *chosen;
    const scene *given;
    pthread_t thread;
    trial run;
    zic_status status;
    bool called_elsewhere;
} host_thread;

static int32_t note_thread(void *payload, const char *stage, double fraction)
{
    host_thread *self = payload;
    self->called_elsewhere |= !pthread_equal(pthread_self(), self->thread);
    return 0;
}

static void *run_in_host_thread(void *argument)
{
    host_thread *self = argument;
    self->thread = pthread_self();
    self->status = scenario_run(self->chosen, self->given, &self->run, NULL);
    return NULL;
}

static void hosts_may_share_handles_and_ask_for_any_number(void **state)
{
    FOR_EACH_SCENARIO(chosen)
    {
        scene given = scene_new(chosen, rows_for(chosen));
        pthread_t threads[2];
        host_thread hosts[2];
        for (int k = 0; k < 2; k++) {
            hosts[k] = (host_thread){chosen, &given, .run = {1 + 2 * k, note_thread, &hosts[k]}};
            assert_int_equal(pthread_create(&threads[k], NULL, run_in_host_thread, &hosts[k]), 0);
        }
        for (int k = 0; k < 2; k++)
            pthread_join(threads[k], NULL);
        if (hosts[0].status != ZIC_OK || hosts[1].status != ZIC_OK)
            fail_msg("%s fails with %d and %d", chosen->name, hosts[0].status, hosts[1].status);
        if (hosts[0].run.digest != hosts[1].run.digest)
            fail_msg("%s differs between one thread and three", chosen->name);
        assert_false(hosts[1].called_elsewhere);
        scene_free(&given);
    }
}

TEST_MAIN(TEST(hosts_may_share_handles_and_ask_for_any_number))
