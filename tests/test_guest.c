/* The library leaves its host as it found it, whatever the host's locale, and survives a fork. */
#include "support/comma_locale.h"
#include "support/scenarios.h"

#include <dirent.h>
#include <fenv.h>
#include <gsl/gsl_errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 60
};

int openblas_get_num_threads(void);
__attribute__((weak)) int omp_get_max_threads(void);

typedef struct {
    void (*handlers[NSIG])(int);
    gsl_error_handler_t *gsl_handler;
    locale_t locale;
    int64_t blocked[NSIG], rounding, keeps_subnormals, blas_threads, openmp_threads, descriptors;
    int64_t next_random, file_mask;
} host_state;

static int64_t count_entries(const char *path)
{
    int64_t count = 0;
    DIR *folder = opendir(path);
    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Also seeds the host's random numbers, for the next look. */
static host_state look_at_host(void)
{
    volatile double tiny = 0x1p-1060;
    host_state host = {.gsl_handler = gsl_set_error_handler(NULL),
                       .locale = uselocale(NULL),
                       .rounding = fegetround(),
                       .keeps_subnormals = tiny / 2 > 0,
                       .blas_threads = openblas_get_num_threads(),
                       .openmp_threads = omp_get_max_threads ? omp_get_max_threads() : 0,
                       .descriptors = count_entries("/proc/self/fd"),
                       .next_random = random(),
                       .file_mask = umask(0)};
    gsl_set_error_handler(host.gsl_handler);
    umask((mode_t)host.file_mask);
    srandom((unsigned)getpid());
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        host.handlers[number] = action.sa_handler;
        host.blocked[number] = sigismember(&blocked, number);
    }
    return host;
}

static void nothing_is_printed_or_changed(void **state)
{
    FILE *output = tmpfile();
    int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
    assert_true(output && out >= 0 && err >= 0);
    FOR_EACH_SCENARIO(chosen)
    {
        scene given = scene_new(chosen, ROWS);
        look_at_host();
        host_state before = look_at_host();
        fflush(NULL);
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(output), STDERR_FILENO);
        zic_status status = scenario_run(chosen, &given, &(trial){.threads = 2}, NULL);
        fflush(NULL);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        host_state after = look_at_host();
        if (status != ZIC_OK || lseek(fileno(output), 0, SEEK_END) != 0)
            fail_msg("%s fails or prints", chosen->name);
        assert_memory_equal(&before, &after, sizeof before);
        scene_free(&given);
    }
    fclose(output);
    close(out);
    close(err);
}

static void a_locale_changes_nothing(void **state)
{
    char *folder = comma_locale_new();
    FOR_EACH_SCENARIO(chosen)
    {
        scene given = scene_new(chosen, ROWS);
        uint64_t usual = scenario_digest(chosen, &given, 1);
        assert_non_null(setlocale(LC_ALL, "comma"));
        uint64_t german = scenario_digest(chosen, &given, 1);
        assert_string_equal(localeconv()->decimal_point, ",");
        setlocale(LC_ALL, "C");
        if (german != usual)
            fail_msg("%s depends on the locale", chosen->name);
        scene_free(&given);
    }
    comma_locale_free(folder);
}

static void fit_fork_fit(const scenario *chosen, int64_t rows)
{
    scene given = scene_new(chosen, rows);
    uint64_t digest = scenario_digest(chosen, &given, 2);
    pid_t child = fork();
    if (child == 0) {
        trial run = {.threads = 2};
        alarm(300);
        _exit(scenario_run(chosen, &given, &run, NULL) != ZIC_OK || run.digest != digest);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(scenario_digest(chosen, &given, 2) == digest);
    scene_free(&given);
}

static void fits_work_on_both_sides_of_a_fork(void **state)
{
    const scene_model fixed = {"y ~ x | x", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
                      crossed = {"y ~ x + (1 | area) + (1 | h)", ZIC_FAMILY_POISSON};
    fit_fork_fit(&(scenario){"threaded", &fixed}, 20000);
    fit_fork_fit(&(scenario){"supernodal", &crossed}, 1800);
}

TEST_MAIN(TEST(nothing_is_printed_or_changed), TEST(a_locale_changes_nothing),
          TEST(fits_work_on_both_sides_of_a_fork))
