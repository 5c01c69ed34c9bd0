/* Fits a ZINB model to simulated rows that are made anew in every pass and never stored, with the
 * address space capped.
 *
 *     bench_stream ROWS MEGABYTES
 *
 * Prints the CPU seconds in all and in the callback, the passes, the peak resident megabytes, and
 * the largest distance of an estimate from the truth, in standard errors. */
#include "support.h"

#include "base/pool.h"
#include "base/random.h"

#include <math.h>
#include <sys/resource.h>
#include <zicount/stream.h>

enum {
    CHUNK = 20000,
    COLUMNS = 6,
    PARAMETERS = 2 * COLUMNS + 1
};

/* Theta is 1, whose counts are geometric and quick to draw. */
static const double truth[PARAMETERS] = {1,  0.6, -0.4, 0.2,  0,   0.8, /* count */
                                         -1, 0.8, 0,    -0.6, 0.4, 0,   /* zero */
                                         0};

typedef struct {
    int64_t rows, passes;
    double seconds, y[CHUNK], x[COLUMNS][CHUNK];
    zic_design *design;
} simulator;

static void simulate_chunk(simulator *self, int64_t index)
{
    zi_random random;
    zi_random_init(&random, 1, (uint64_t)index);
    for (int i = 0; i < CHUNK; i++) {
        double eta = 0, zeta = 0;
        for (int j = 0; j < COLUMNS; j++) {
            self->x[j][i] = j == 0 ? 1 : zi_random_uniform(&random) - 0.5;
            eta += truth[j] * self->x[j][i];
            zeta += truth[COLUMNS + j] * self->x[j][i];
        }
        double count = floor(-log(zi_random_uniform(&random)) / log(1 + exp(-eta)));
        self->y[i] = zi_random_uniform(&random) * (1 + exp(-zeta)) < 1 ? 0 : count;
    }
}

static int32_t next_chunk(void *payload, int64_t index, const zic_design **chunk)
{
    simulator *self = payload;
    double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    self->passes += index == 0;
    *chunk = index < self->rows / CHUNK ? self->design : NULL;
    if (*chunk)
        simulate_chunk(self, index);
    self->seconds += seconds_on(CLOCK_THREAD_CPUTIME_ID) - started;
    return 0;
}

int main(int argc, char **argv)
{
    static simulator source;
    source.rows = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000000;
    rlim_t cap = (rlim_t)(argc > 2 ? strtoll(argv[2], NULL, 10) : 500) * 1000000;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}) != 0) {
        perror("setrlimit");
        return EXIT_FAILURE;
    }
    zic_spec *spec;
    zic_fit *fit;
    CHECK(zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &spec, &error));
    CHECK(zic_spec_set_threads(spec, 1, &error));
    CHECK(zic_design_new(CHUNK, source.y, 1, &source.design, &error));
    for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++)
        CHECK(zic_design_set_matrix(source.design, part, source.x[0], COLUMNS, 1, CHUNK, NULL,
                                    &error));
    double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    CHECK(zic_fit_from_chunks(spec, next_chunk, &source, NULL, &fit, &error));
    double seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - started;

    double estimates[PARAMETERS], errors[PARAMETERS], worst = 0;
    CHECK(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, estimates, PARAMETERS, &error));
    CHECK(zic_fit_values(fit, ZIC_VALUES_SE, errors, PARAMETERS, &error));
    for (int j = 0; j < PARAMETERS; j++)
        worst = fmax(worst, fabs(estimates[j] - truth[j]) / errors[j]);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.2f %.2f %lld %.0f %.1f\n", seconds, source.seconds, (long long)source.passes,
           (double)usage.ru_maxrss * 1024 / 1e6, worst);
    bool recovered = zic_fit_outcome(fit) == ZIC_OUTCOME_CONVERGED && worst < 4;
    zic_fit_free(fit);
    zic_design_free(source.design);
    zic_spec_free(spec);
    return recovered ? EXIT_SUCCESS : EXIT_FAILURE;
}
