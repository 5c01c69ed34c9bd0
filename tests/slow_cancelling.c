/* On large problems, no stretch of work goes long without a chance to cancel. Time is the calling
 * thread's own, so that a busy machine does not matter. */
#include "support/scenarios.h"

#include <stdbool.h>
#include <time.h>

static const double longest_silence = 0.25, watched = 1;

typedef struct {
    double start, last, longest;
} watch;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int32_t observe(void *payload, const char *stage, double fraction)
{
    watch *self = payload;
    double now = seconds_now();
    self->longest = fmax(self->longest, now - self->last);
    self->last = now;
    return now - self->start > watched;
}

static void silences_are_short(void **state)
{
    int slow = 0;
    FOR_EACH_SCENARIO(chosen)
    {
        bool fitted_first = chosen->use && chosen->model->method != ZIC_METHOD_AUTO;
        scene given = scene_new(chosen, fitted_first ? 5000 : 30000);
        watch timer = {seconds_now(), seconds_now()};
        zic_status status = scenario_run(chosen, &given, &(trial){1, observe, &timer}, NULL);
        observe(&timer, NULL, NAN);
        assert_true(status == ZIC_OK || status == ZIC_ERROR_CANCELLED);
        if (timer.longest > longest_silence) {
            print_error("%s is silent for %.2f s\n", chosen->name, timer.longest);
            slow++;
        }
        scene_free(&given);
    }
    assert_int_equal(slow, 0);
}

TEST_MAIN(TEST(silences_are_short))
