/* Results do not depend on threads, ours or the host's. CI also runs this under ThreadSanitizer. */
#include "support/scenarios.h"

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

/* What docs/stability.md asks of a calling thread. */
enum {
    PROMISED_STACK = 1 << 20
};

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
    zic_error *error;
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
    self->status = scenario_run(self->chosen, self->given, &self->run, &self->error);
    return NULL;
}

/* A thread's stack also holds the thread-local arrays of this program, which has no name here, and
 * those of ThreadSanitizer. */
static int measure_locals(struct dl_phdr_info *object, size_t size, void *bytes)
{
    if (*object->dlpi_name && !strstr(object->dlpi_name, "libtsan"))
        return 0;
    for (int k = 0; k < object->dlpi_phnum; k++)
        if (object->dlpi_phdr[k].p_type == PT_TLS)
            *(size_t *)bytes += object->dlpi_phdr[k].p_memsz;
    return 0;
}

static void hosts_may_share_handles_and_ask_for_any_number(void **state)
{
    size_t own_locals = 0;
    dl_iterate_phdr(measure_locals, &own_locals);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    assert_int_equal(pthread_attr_setstacksize(&small_stack, PROMISED_STACK + own_locals), 0);
    FOR_EACH_SCENARIO(chosen)
    {
        scene given = scene_new(chosen, rows_for(chosen));
        pthread_t threads[2];
        host_thread hosts[2];
        for (int k = 0; k < 2; k++) {
            hosts[k] = (host_thread){chosen, &given, .run = {1 + 2 * k, note_thread, &hosts[k]}};
            assert_int_equal(
                pthread_create(&threads[k], &small_stack, run_in_host_thread, &hosts[k]), 0);
        }
        for (int k = 0; k < 2; k++)
            pthread_join(threads[k], NULL);
        for (int k = 0; k < 2; k++)
            if (hosts[k].status != ZIC_OK)
                fail_msg("%s: %s", chosen->name, zic_error_message(hosts[k].error));
        if (hosts[0].run.digest != hosts[1].run.digest)
            fail_msg("%s differs between one thread and three", chosen->name);
        assert_false(hosts[1].called_elsewhere);
        scene_free(&given);
    }
}

TEST_MAIN(TEST(hosts_may_share_handles_and_ask_for_any_number))
