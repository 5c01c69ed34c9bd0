/* Hosts with many threads, forks and locales. tests/hosts.sh runs this under each build of
 * OpenBLAS, with its own threads left on. */
#include "base/random.h"
#include "base/team.h"
#include "linalg/dense.h"
#include "support/comma_locale.h"

#include <locale.h>
#include <time.h>

int openblas_get_num_threads(void);

/* Large enough for OpenBLAS to share out each routine. */
enum {
    ORDER = 200
};

/* Factorises a matrix, and returns a digest of the bits. */
static uint64_t factorise(int64_t n)
{
    double *x = calloc((size_t)(2 * n * n), sizeof *x), *a = x + n * n;
    for (int64_t k = 0; k < n * n; k++)
        x[k] = (double)(zi_mix_bits((uint64_t)k) >> 11) * 0x1p-53 + (k % (n + 1) == 0);
    zi_syrk('N', n, n, 1, x, n, a, n);
    uint64_t digest = zi_cholesky(n, a), bits;
    zi_triangular_invert(n, a, n);
    for (int64_t k = 0; k < n * n; k++) {
        memcpy(&bits, a + k, sizeof bits);
        digest = zi_mix_bits(digest ^ bits);
    }
    free(x);
    return digest;
}

static double cpu_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void large_problems_stay_on_their_thread(void **state)
{
    /* OpenBLAS's threads spin for a moment when they start. */
    nanosleep(&(struct timespec){0, 500000000}, NULL);
    double own = cpu_seconds(CLOCK_THREAD_CPUTIME_ID), all = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
    int host_threads = openblas_get_num_threads();
    factorise(1200);
    assert_int_equal(openblas_get_num_threads(), host_threads);
    own = cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - own;
    assert_true(cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - all < 1.1 * own);
}

static void factorise_task(void *digests, int64_t task, int worker)
{
    ((uint64_t *)digests)[task] = factorise(ORDER);
}

static void the_most_threads_get_the_same_bits(void **state)
{
    uint64_t alone = factorise(ORDER), digests[ZI_MAX_THREADS];
    zi_team team;
    zi_team_init(&team, ZI_MAX_THREADS, NULL, NULL);
    assert_ok(zi_team_run(&team, ZI_MAX_THREADS, factorise_task, digests, &error));
    zi_team_destroy(&team);
    for (int k = 0; k < ZI_MAX_THREADS; k++)
        assert_true(digests[k] == alone);
}

typedef struct {
    uint64_t expected;
    const char *text;
    locale_t locale;
    atomic_bool stop, wrong;
} host_thread;

static void *keep_factorising(void *argument)
{
    host_thread *self = argument;
    while (!self->stop)
        self->wrong |= factorise(ORDER) != self->expected;
    return NULL;
}

static void another_thread_may_fork(void **state)
{
    host_thread other = {factorise(ORDER)};
    pthread_t thread;
    alarm(120);
    assert_int_equal(pthread_create(&thread, NULL, keep_factorising, &other), 0);
    for (int k = 0; k < 10; k++) {
        nanosleep(&(struct timespec){0, 3000000}, NULL);
        pid_t child = fork();
        if (child == 0) {
            /* A sanitizer's allocator may be locked in the child of a threaded program. */
            double one = 1;
            alarm(120);
            _exit(!zi_cholesky(1, &one));
        }
        int status = -1;
        other.wrong |= waitpid(child, &status, 0) != child || status != 0;
    }
    other.stop = true;
    pthread_join(thread, NULL);
    alarm(0);
    assert_false(other.wrong);
}

static void *load_and_save(void *argument)
{
    host_thread *self = argument;
    int64_t size = (int64_t)strlen(self->text) + 1;
    char *again = calloc((size_t)size, 1);
    uselocale(self->locale);
    for (int k = 0; k < 300 && !self->wrong; k++) {
        zic_fit *fit = NULL;
        self->wrong = zic_fit_from_json(self->text, size - 1, &fit, NULL) != ZIC_OK ||
                      zic_fit_to_json(fit, again, size, NULL, NULL) != ZIC_OK ||
                      strcmp(again, self->text) != 0;
        zic_fit_free(fit);
    }
    free(again);
    return NULL;
}

static void threads_in_different_locales_save_and_load(void **state)
{
    static char text[1 << 16];
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    assert_ok(
        zic_table_read_csv(SOURCE_PATH("examples/data/biochemists.csv"), NULL, &table, &error));
    assert_ok(zic_design_from_formula(table, "art ~ .", &design, &error));
    assert_ok(zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, &spec, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_ok(zic_fit_to_json(fit, text, sizeof text, NULL, &error));
    char *folder = comma_locale_new();
    host_thread hosts[] = {{0, text, newlocale(LC_ALL_MASK, "comma", NULL)},
                           {0, text, newlocale(LC_ALL_MASK, "C", NULL)}};
    pthread_t threads[2];
    for (int k = 0; k < 2; k++) {
        assert_non_null(hosts[k].locale);
        assert_int_equal(pthread_create(&threads[k], NULL, load_and_save, &hosts[k]), 0);
    }
    for (int k = 0; k < 2; k++) {
        pthread_join(threads[k], NULL);
        freelocale(hosts[k].locale);
    }
    comma_locale_free(folder);
    assert_false(hosts[0].wrong || hosts[1].wrong);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    zic_table_free(table);
}

TEST_MAIN(TEST(large_problems_stay_on_their_thread), TEST(the_most_threads_get_the_same_bits),
          TEST(another_thread_may_fork), TEST(threads_in_different_locales_save_and_load))
