/* Fails every allocation of every scenario, and cancels at every stage. This program replaces the
 * C library's allocator and clock, so it sees the allocations of our dependencies too. */
#include "support/grid.h"
#include "support/scenarios.h"

#include "base/random.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    ROWS = 60,
    MOST_CHAINS = 20000
};

#ifdef __SANITIZE_ADDRESS__
#define ALLOCATOR(name) "__interceptor_" name
#else
#define ALLOCATOR(name) "__libc_" name
#endif
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

void *real_malloc(size_t size) __asm__(ALLOCATOR("malloc"));
void *real_calloc(size_t count, size_t size) __asm__(ALLOCATOR("calloc"));
void *real_realloc(void *memory, size_t size) __asm__(ALLOCATOR("realloc"));
void real_free(void *memory) __asm__(ALLOCATOR("free"));

/* Allocations from `first` to `last` fail. */
static struct {
    bool armed, surveying, refused_jansson;
    int64_t seen, first, last, live;
} heap;

/* The numbers of the allocations worth failing: the first two along each chain of calls. */
static struct {
    int64_t count, numbers[MOST_CHAINS];
    uint64_t chains[MOST_CHAINS];
} survey;

typedef struct {
    const char *name;
    uintptr_t start, end;
} library;

/* OpenBLAS does not check its own small allocations. Jansson's parser drops a character instead of
 * failing, which a saved fit's checksum then finds. */
static library blas = {"libopenblas"}, jansson = {"libjansson"};

static int find_code(struct dl_phdr_info *object, size_t size, void *sought)
{
    library *self = sought;
    for (int k = 0; strstr(object->dlpi_name, self->name) && k < object->dlpi_phnum; k++)
        if (object->dlpi_phdr[k].p_type == PT_LOAD && object->dlpi_phdr[k].p_flags & PF_X) {
            self->start = object->dlpi_addr + object->dlpi_phdr[k].p_vaddr;
            self->end = self->start + object->dlpi_phdr[k].p_memsz;
        }
    return 0;
}

static bool holds(const library *self, const void *address)
{
    return (uintptr_t)address >= self->start && (uintptr_t)address < self->end;
}

static uint64_t digest_callers(void)
{
    void *callers[64];
    uint64_t chain = 0;
    for (int k = backtrace(callers, 64); k-- > 0;)
        chain = zi_mix_bits(chain + (uintptr_t)callers[k]);
    return chain;
}

static void survey_allocation(void)
{
    uint64_t chain = digest_callers();
    int repeats = 0;
    for (int64_t k = 0; k < survey.count; k++)
        repeats += survey.chains[k] == chain;
    if (repeats < 2 && survey.count < MOST_CHAINS) {
        survey.chains[survey.count] = chain;
        survey.numbers[survey.count++] = heap.seen;
    }
}

UNCHECKED static bool refuses(const void *caller)
{
    if (!heap.armed || holds(&blas, caller))
        return false;
    heap.seen++;
    if (heap.surveying)
        survey_allocation();
    if (heap.seen < heap.first || heap.seen > heap.last)
        return false;
    heap.refused_jansson |= holds(&jansson, caller);
    errno = ENOMEM;
    return true;
}

UNCHECKED static void *counted(void *memory)
{
    heap.live += heap.armed && memory;
    return memory;
}

UNCHECKED void *malloc(size_t size)
{
    return refuses(__builtin_return_address(0)) ? NULL : counted(real_malloc(size));
}

UNCHECKED void *calloc(size_t nmemb, size_t size)
{
    return refuses(__builtin_return_address(0)) ? NULL : counted(real_calloc(nmemb, size));
}

UNCHECKED void *realloc(void *ptr, size_t size)
{
    if (refuses(__builtin_return_address(0)))
        return NULL;
    return ptr ? real_realloc(ptr, size) : counted(real_realloc(NULL, size));
}

UNCHECKED void free(void *ptr)
{
    heap.live -= heap.armed && ptr;
    real_free(ptr);
}

/* While it races, a second passes between readings, so that every poll reports progress. */
static bool clock_races;

UNCHECKED int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static time_t seconds;
    if (!clock_races)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    *tp = (struct timespec){.tv_sec = ++seconds};
    return 0;
}

/* The dynamic loader keeps a block when memory runs out while iconv loads a module. */
const char *leak_suppressions(void) __asm__("__lsan_default_suppressions");
const char *leak_suppressions(void)
{
    return "leak:_dl_map_object_deps";
}

static int faults;

/* A run ends as a sound one does, or else with `status` and an error to match, and frees all. */
static zic_status run_under_stress(const scenario *chosen, const scene *given, trial run,
                                   uint64_t digest, zic_status expected, int64_t when)
{
    zic_error *error = NULL;
    char message[200] = "";
    heap.seen = heap.live = 0;
    heap.refused_jansson = false;
    heap.armed = true;
    zic_status status = scenario_run(chosen, given, &run, &error);
    zic_status recorded = zic_error_status(error);
    snprintf(message, sizeof message, "%s", error ? zic_error_message(error) : "");
    zic_error_free(error);
    heap.armed = false;
    if (heap.refused_jansson && strstr(message, "checksum"))
        expected = ZIC_ERROR_DATA;
    const char *fault = status == ZIC_OK && run.digest != digest ? "another result"
                        : status != ZIC_OK && status != expected ? "another status"
                        : status != recorded                     ? "no error to match"
                        : heap.live > 0                          ? "a leak"
                                                                 : NULL;
    if (fault && faults++ < 20)
        print_error("%s, at %lld: %s (%s)\n", chosen->name, (long long)when, fault, message);
    return status;
}

static void every_allocation_may_fail(void **state)
{
    dl_iterate_phdr(find_code, &blas);
    dl_iterate_phdr(find_code, &jansson);
    digest_callers(); /* whose first use allocates */
    faults = 0;
    FOR_EACH_SCENARIO(chosen)
    {
        scene given = scene_new(chosen, ROWS);
        uint64_t digest = scenario_digest(chosen, &given, 1);
        trial run = {.threads = 1};
        heap.first = heap.last = survey.count = 0;
        heap.surveying = true;
        run_under_stress(chosen, &given, run, digest, ZIC_OK, 0);
        heap.surveying = false;
        int64_t refusals = 0;
        /* One failure alone shows what is swallowed; with all after it, what reporting needs. */
        for (int64_t k = 0; k < 2 * survey.count; k++) {
            heap.first = survey.numbers[k / 2];
            heap.last = k % 2 ? INT64_MAX : heap.first;
            refusals += run_under_stress(chosen, &given, run, digest, ZIC_ERROR_MEMORY,
                                         heap.first) != ZIC_OK;
        }
        assert_true(refusals > survey.count && survey.count < MOST_CHAINS);
        scene_free(&given);
    }
    assert_int_equal(faults, 0);
}

/* The second sweep is counted. Its rows have fitted areas and times, and one a new group. */
static void a_prepared_scorer_allocates_nothing(void **state)
{
    static const char *const terms[] = {"none", "slopes", "crossed", "rw2", "car:ar1", "smooths"};
    heap.first = heap.last = 0;
    for (size_t k = 0; k < sizeof terms / sizeof *terms; k++) {
        zic_fit *fit = NULL;
        zic_scorer *scorer = NULL;
        grid_case chosen = {{ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED}, grid_term(terms[k])};
        assert_ok(grid_fit(&chosen, NULL, &fit, &error));
        assert_ok(zic_scorer_new(fit, &scorer, &error));
        for (int sweep = 0; sweep < 2; sweep++) {
            heap.seen = 0;
            heap.armed = true;
            for (int32_t quantity = 0; quantity <= ZIC_QUANTITY_ZERO_PREDICTOR; quantity++) {
                double level = (quantity + sweep) % 6, result[ZIC_ESTIMATE_LENGTH];
                const double row[] = {0.3 * sweep, k == 1 && quantity % 2 ? 99 : level, level};
                assert_ok(zic_scorer_score(scorer, row, NULL, zic_scorer_variable_count(scorer),
                                           quantity, quantity == ZIC_QUANTITY_QUANTILE ? 0.5 : 1,
                                           result, 4, &error));
            }
            heap.armed = false;
        }
        assert_int_equal(heap.seen, 0);
        zic_scorer_free(scorer);
        zic_fit_free(fit);
    }
}

static int32_t count_down(void *payload, const char *stage, double fraction)
{
    int64_t *left = payload;
    faults += stage == NULL || fraction < 0 || fraction > 1;
    return --*left <= 0;
}

static void every_stage_may_be_cancelled(void **state)
{
    faults = 0;
    heap.first = heap.last = 0;
    FOR_EACH_SCENARIO(chosen)
    {
        scene given = scene_new(chosen, ROWS);
        uint64_t digest = scenario_digest(chosen, &given, 1);
        clock_races = true;
        for (int64_t when = 1, left = 0; left <= 0; when += 1 + when / 16) {
            left = when;
            zic_status status = run_under_stress(chosen, &given, (trial){1, count_down, &left},
                                                 digest, ZIC_ERROR_CANCELLED, when);
            if (left < 0 || (left == 0) != (status == ZIC_ERROR_CANCELLED))
                fail_msg("%s goes on after it is cancelled at %lld", chosen->name, (long long)when);
        }
        clock_races = false;
        scene_free(&given);
    }
    assert_int_equal(faults, 0);
}

TEST_MAIN(TEST(every_allocation_may_fail), TEST(every_stage_may_be_cancelled),
          TEST(a_prepared_scorer_allocates_nothing))
