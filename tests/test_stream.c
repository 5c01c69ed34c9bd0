/* Chunks and shards must give the fit of the same rows in one design. Threads stand in for ranks.
 */
#include "support/support.h"

#include "base/pool.h"
#include "base/random.h"

#include <pthread.h>
#include <stdlib.h>
#include <zicount/stream.h>

enum {
    MOST_COLUMNS = 6,
    MOST_RANKS = 4
};

typedef struct {
    double y, weight, offset, x[MOST_COLUMNS];
} row;

typedef struct {
    int64_t count, first_column, columns;
    row *rows;
} data;

enum {
    STRIDE = sizeof(row) / sizeof(double)
};

/* Simulated inflated negative binomial counts on an intercept, two normals and an indicator. */
static data simulate(int64_t count, uint64_t seed, double theta, double inflation)
{
    data made = {count, 0, 4, calloc((size_t)count, sizeof(row))};
    zi_random random;
    zi_random_init(&random, seed, 0);
    for (row *r = made.rows; r < made.rows + count; r++) {
        *r = (row){.weight = 1, .offset = 0.2 * zi_random_normal(&random), .x = {1}};
        r->x[1] = zi_random_normal(&random);
        r->x[2] = zi_random_normal(&random);
        r->x[3] = zi_random_uniform(&random) < 0.3;
        double mean = exp(1 + 0.4 * r->x[1] - 0.3 * r->x[3] + r->offset) *
                      zi_random_gamma(&random, theta) / theta;
        double time = -log(zi_random_uniform(&random));
        for (; time < mean; r->y++)
            time -= log(zi_random_uniform(&random));
        r->y *= zi_random_uniform(&random) > inflation * 2 / (1 + exp(-r->x[2]));
    }
    return made;
}

static zic_design *design_of(const data *all, int64_t first, int64_t count)
{
    const row *r = all->rows + first;
    zic_design *design = NULL;
    zic_design_new(count, &r->y, STRIDE, &design, NULL);
    zic_design_set_weights(design, ZIC_WEIGHTS_FRACTIONAL, &r->weight, STRIDE, NULL);
    zic_design_set_offset(design, ZIC_PART_COUNT, &r->offset, STRIDE, NULL);
    for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++)
        zic_design_set_matrix(design, part, r->x + all->first_column, all->columns, STRIDE, 1, NULL,
                              NULL);
    return design;
}

typedef struct {
    const data *all;
    int64_t size, passes, failing_pass, short_pass;
    zic_design *lent;
} reader;

static int32_t next_chunk(void *payload, int64_t index, const zic_design **chunk)
{
    reader *self = payload;
    self->passes += index == 0;
    zic_design_free(self->lent);
    int64_t first = index * self->size,
            left = self->all->count - (self->passes == self->short_pass) - first;
    *chunk = self->lent = left > 0 ? design_of(self->all, first, zi_min(left, self->size)) : NULL;
    return self->passes == self->failing_pass && index == 1;
}

static zic_status fit_chunks(const zic_spec *spec, reader *source, zic_fit **fit, zic_error **error)
{
    zic_status status = zic_fit_from_chunks(spec, next_chunk, source, NULL, fit, error);
    zic_design_free(source->lent);
    source->lent = NULL;
    return status;
}

static zic_spec *new_spec(int32_t family, int32_t zeros)
{
    zic_spec *spec = NULL;
    assert_ok(zic_spec_new(family, zeros, &spec, &error));
    assert_ok(zic_spec_set_threads(spec, 1, &error));
    return spec;
}

static zic_fit *fit_in_memory(const zic_spec *spec, const data *all)
{
    zic_design *design = design_of(all, 0, all->count);
    zic_fit *fit = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_design_free(design);
    return fit;
}

static void assert_same_fit(const zic_fit *fit, const zic_fit *expected)
{
    int64_t n = zic_fit_parameter_count(expected);
    assert_int_equal(zic_fit_parameter_count(fit), n);
    assert_int_equal(zic_fit_outcome(fit), zic_fit_outcome(expected));
    const int32_t statistics[] = {ZIC_STATISTIC_LOGLIK, ZIC_STATISTIC_DF, ZIC_STATISTIC_NOBS,
                                  ZIC_STATISTIC_DROPPED_ROWS};
    for (int k = 0; k < ZI_LENGTH(statistics); k++)
        assert_relative(zic_fit_statistic(fit, statistics[k]),
                        zic_fit_statistic(expected, statistics[k]), 1e-9);
    double estimates[2][64], errors[2][64];
    for (int k = 0; k < 2; k++) {
        const zic_fit *which = k ? expected : fit;
        assert_ok(zic_fit_values(which, ZIC_VALUES_ESTIMATE, estimates[k], n, &error));
        assert_ok(zic_fit_values(which, ZIC_VALUES_SE, errors[k], n, &error));
    }
    for (int64_t j = 0; j < n; j++) {
        assert_string_equal(zic_fit_parameter_name(fit, j), zic_fit_parameter_name(expected, j));
        assert_int_equal(zic_fit_parameter_flag(fit, j), zic_fit_parameter_flag(expected, j));
        if (zic_fit_parameter_flag(fit, j) != ZIC_FLAG_NONE)
            continue;
        assert_near(estimates[0][j], estimates[1][j], 1e-5 * errors[1][j]);
        assert_relative(errors[0][j], errors[1][j], 1e-5);
    }
    assert_int_equal(zic_fit_note_count(fit), zic_fit_note_count(expected));
    for (int64_t i = 0; i < zic_fit_note_count(fit); i++)
        assert_string_equal(zic_fit_note(fit, i), zic_fit_note(expected, i));
}

/* Fits in chunks of several sizes, frees the data, and returns the flags seen, as bits. */
static unsigned check_chunks(zic_spec *spec, data all)
{
    zic_fit *expected = fit_in_memory(spec, &all);
    const int64_t sizes[] = {all.count, 173, 7};
    for (int k = 0; k < ZI_LENGTH(sizes); k++) {
        zic_fit *fit = NULL;
        assert_ok(fit_chunks(spec, &(reader){&all, sizes[k]}, &fit, &error));
        assert_same_fit(fit, expected);
        zic_fit_free(fit);
    }
    unsigned flags = 0;
    for (int64_t j = 0; j < zic_fit_parameter_count(expected); j++)
        flags |= 1U << zic_fit_parameter_flag(expected, j);
    zic_fit_free(expected);
    zic_spec_free(spec);
    free(all.rows);
    return flags;
}

static zic_spec *zinb(void)
{
    return new_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
}

static void every_mechanism_and_method_matches(void **state)
{
    for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_TRUNCATED; zeros++)
        for (int32_t family = ZIC_FAMILY_POISSON; family <= ZIC_FAMILY_NB; family++) {
            data all = simulate(700, (uint64_t)zeros, 2, 0.3);
            for (int64_t i = 0; zeros == ZIC_ZEROS_TRUNCATED && i < all.count; i++)
                all.rows[i].weight = all.rows[i].y > 0;
            check_chunks(new_spec(family, zeros), all);
        }
    zic_spec *spec = zinb();
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_EM, &error));
    check_chunks(spec, simulate(700, 5, 2, 0.3));
}

static void weights_missing_values_and_a_penalty_match(void **state)
{
    data all = simulate(700, 6, 2, 0.3);
    for (int64_t i = 0; i < all.count; i++) {
        all.rows[i].weight = i < 20 ? 0 : 0.37 * (double)(i % 5);
        all.rows[i].x[2] = i >= 170 && i < 190 ? NAN : 50 + 9 * all.rows[i].x[2];
        all.rows[i].y = i % 97 == 0 ? NAN : all.rows[i].y;
    }
    zic_spec *spec = zinb();
    assert_ok(zic_spec_set_penalty(spec, 30, &error));
    check_chunks(spec, all);
}

static void units_origin_and_order_do_not_matter(void **state)
{
    data all = simulate(700, 7, 2, 0.3);
    all.columns = 6;
    for (int64_t i = 0; i < all.count; i++) {
        double *x = all.rows[i].x, year = 2000 + floor((double)i / 50);
        x[1] *= 1e-9;
        x[2] = 1.7e9 + 1e4 * x[2];
        x[4] = year;
        x[5] = year * year;
    }
    assert_int_equal(check_chunks(zinb(), all), 1U << ZIC_FLAG_NONE);
}

static void columns_without_an_intercept_match(void **state)
{
    data all = simulate(700, 8, 2, 0.3);
    all.first_column = 1;
    for (int64_t i = 0; i < all.count; i++)
        all.rows[i].x[4] = 1 - all.rows[i].x[3];
    assert_int_equal(check_chunks(zinb(), all), 1U << ZIC_FLAG_NONE);
}

static void aliased_columns_are_those_of_all_the_rows(void **state)
{
    for (int kind = 0; kind < 3; kind++) {
        data all = simulate(700, 9, 2, 0.3);
        all.columns = 6;
        for (row *r = all.rows; r < all.rows + all.count; r++) {
            r->weight = 0.1 + 0.3 * (double)((r - all.rows) % 4);
            /* The last varies only among the zeros, which a hurdle's count part does not see. */
            r->x[4] = kind == 0   ? 1e6 + 3 * r->x[1] - r->x[3]
                      : kind == 1 ? 0.1
                                  : (r->y == 0) * r->x[1] * r->x[2];
            r->x[5] = r >= all.rows + 500;
        }
        zic_spec *spec = new_spec(ZIC_FAMILY_NB, kind < 2 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_HURDLE);
        assert_true(check_chunks(spec, all) & 1U << ZIC_FLAG_ALIASED);
    }
}

static void limits_are_flagged_alike(void **state)
{
    data separated = simulate(500, 10, 2, 0.3), plain = simulate(500, 11, 1e6, 0);
    for (int64_t i = 0; i < separated.count; i++) {
        separated.rows[i].y *= 1 - separated.rows[i].x[3];
        plain.rows[i].y = 2 + fmod(plain.rows[i].y, 3);
    }
    assert_true(check_chunks(new_spec(ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE), separated) &
                1U << ZIC_FLAG_SEPARATED);
    assert_true(check_chunks(zinb(), plain) & 1U << ZIC_FLAG_BOUNDARY);
}

static void rows_beyond_the_budget_are_read_in_few_passes(void **state)
{
    /* Repeating rows is quicker than simulating them, and equals a frequency weight. */
    data seed = simulate(50000, 12, 2, 0.3), all = seed;
    all.count *= 24;
    all.rows = malloc((size_t)all.count * sizeof(row));
    for (int64_t i = 0; i < all.count; i++)
        all.rows[i] = seed.rows[i % seed.count];
    for (int64_t i = 0; i < seed.count; i++)
        seed.rows[i].weight = 24;
    zic_spec *spec = zinb();
    zic_fit *expected = fit_in_memory(spec, &seed), *fit = NULL;
    reader source = {&all, 30000};
    assert_ok(fit_chunks(spec, &source, &fit, &error));
    assert_same_fit(fit, expected);
    assert_in_range(source.passes, 2, 6);
    zic_fit_free(fit);
    assert_fails(fit_chunks(spec, &(reader){&all, 30000, .short_pass = 2}, &fit, &error),
                 ZIC_ERROR_DATA, "other rows in pass 2");
    assert_fails(fit_chunks(spec, &(reader){&all, 30000, .failing_pass = 2}, &fit, &error),
                 ZIC_ERROR_CANCELLED, "did not give chunk 2");
    zic_fit_free(expected);
    zic_spec_free(spec);
    free(seed.rows);
    free(all.rows);
}

static int32_t give_two(void *payload, int64_t index, const zic_design **chunk)
{
    *chunk = index < 2 ? ((zic_design **)payload)[index] : NULL;
    return 0;
}

static void bad_chunks_are_named(void **state)
{
    data all = simulate(300, 13, 2, 0.3);
    zic_spec *spec = zinb();
    zic_fit *fit = NULL;
    zic_design *pair[2] = {NULL};
    assert_fails(zic_fit_from_chunks(spec, give_two, pair, NULL, &fit, &error), ZIC_ERROR_DATA,
                 "no chunk");
    pair[0] = design_of(&all, 0, 0);
    assert_fails(zic_fit_from_chunks(spec, give_two, pair, NULL, &fit, &error), ZIC_ERROR_DATA,
                 "no row can be fitted");
    pair[1] = design_of(&all, 0, 100);
    assert_ok(zic_design_set_offset(pair[1], ZIC_PART_COUNT, NULL, 0, &error));
    assert_fails(zic_fit_from_chunks(spec, give_two, pair, NULL, &fit, &error), ZIC_ERROR_DATA,
                 "chunk 2: its columns, offsets");
    all.rows[204].y = -1;
    assert_fails(fit_chunks(spec, &(reader){&all, 100}, &fit, &error), ZIC_ERROR_DATA,
                 "chunk 3: row 5");
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_NUTS, &error));
    assert_fails(fit_chunks(spec, &(reader){&all, 100}, &fit, &error), ZIC_ERROR_UNSUPPORTED,
                 "nuts");
    assert_null(fit);
    zic_design_free(pair[0]);
    zic_design_free(pair[1]);
    zic_spec_free(spec);
    free(all.rows);
}

typedef struct rank {
    struct rank *all;
    int32_t index, count;
    pthread_barrier_t *barrier;
    const double *offered;
    zic_spec *spec;
    zic_design *shard;
    zic_fit *fit;
    zic_error *error;
} rank;

static int32_t allreduce(void *payload, double *values, int64_t length)
{
    rank *self = payload;
    double *sums = calloc((size_t)length, sizeof *sums);
    self->offered = values;
    pthread_barrier_wait(self->barrier);
    for (int32_t r = 0; r < self->count; r++)
        for (int64_t i = 0; i < length; i++)
            sums[i] += self->all[r].offered[i];
    pthread_barrier_wait(self->barrier);
    zi_copy(values, sums, length);
    free(sums);
    return 0;
}

static void *run_rank(void *argument)
{
    rank *self = argument;
    zic_peers *peers = NULL;
    zic_peers_new(self->index, self->count, allreduce, self, &peers, NULL);
    zic_fit_from_shard(self->spec, self->shard, peers, &self->fit, &self->error);
    zic_peers_free(peers);
    return NULL;
}

/* Rank r takes the rows from cuts[r] to cuts[r + 1], and the last takes `last_spec`. The caller
 * frees each fit or error. */
static void run_ranks(rank *ranks, int32_t count, const data *all, const int64_t *cuts,
                      zic_spec *spec, zic_spec *last_spec)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    pthread_t threads[MOST_RANKS];
    for (int32_t r = 0; r < count; r++) {
        ranks[r] = (rank){ranks,
                          r,
                          count,
                          &barrier,
                          .spec = r == count - 1 ? last_spec : spec,
                          .shard = design_of(all, cuts[r], cuts[r + 1] - cuts[r])};
        assert_int_equal(pthread_create(&threads[r], NULL, run_rank, &ranks[r]), 0);
    }
    for (int32_t r = 0; r < count; r++) {
        pthread_join(threads[r], NULL);
        zic_design_free(ranks[r].shard);
    }
    pthread_barrier_destroy(&barrier);
}

static int by_count(const void *a, const void *b)
{
    return (int)(((const row *)a)->y - ((const row *)b)->y);
}

static void shards_match_when_empty_all_zeros_or_without_zeros(void **state)
{
    data all = simulate(900, 14, 2, 0.3);
    qsort(all.rows, (size_t)all.count, sizeof(row), by_count);
    for (int32_t zeros = ZIC_ZEROS_INFLATED; zeros <= ZIC_ZEROS_HURDLE; zeros++) {
        zic_spec *spec = new_spec(ZIC_FAMILY_NB, zeros);
        zic_fit *expected = fit_in_memory(spec, &all);
        rank ranks[MOST_RANKS];
        run_ranks(ranks, 4, &all, (const int64_t[]){0, 0, 100, 700, 900}, spec, spec);
        for (int r = 0; r < 4; r++) {
            assert_null(ranks[r].error);
            assert_same_fit(ranks[r].fit, expected);
            assert_near(zic_fit_statistic(ranks[r].fit, ZIC_STATISTIC_LOGLIK),
                        zic_fit_statistic(ranks[3].fit, ZIC_STATISTIC_LOGLIK), 0);
            zic_fit_free(ranks[r].fit);
        }
        zic_fit_free(expected);
        zic_spec_free(spec);
    }
    free(all.rows);
}

static void assert_all_fail(const data *all, zic_spec *last_spec, zic_status status,
                            const char *words)
{
    zic_spec *spec = zinb();
    rank ranks[MOST_RANKS];
    run_ranks(ranks, 3, all, (const int64_t[]){0, 100, 200, 300}, spec, last_spec);
    for (int r = 0; r < 3; r++) {
        assert_null(ranks[r].fit);
        check_status(zic_error_status(ranks[r].error), ranks[r].error, status, words, __FILE__,
                     __LINE__);
    }
    zic_spec_free(spec);
    zic_spec_free(last_spec);
}

static int32_t cancel(void *payload, const char *stage, double fraction)
{
    return 1;
}

static void a_failure_on_one_rank_ends_all(void **state)
{
    data all = simulate(300, 15, 2, 0.3);
    assert_all_fail(&all, new_spec(ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED), ZIC_ERROR_ARGUMENT,
                    "not fitting the same model");
    zic_spec *cancelling = zinb();
    assert_ok(zic_spec_set_progress(cancelling, cancel, NULL, &error));
    assert_all_fail(&all, cancelling, ZIC_ERROR_CANCELLED, "rank 2: cancelled");
    all.rows[102].y = 0.5;
    assert_all_fail(&all, zinb(), ZIC_ERROR_DATA, "rank 1: row 3: the count");
    free(all.rows);
}

static int32_t return_payload(void *payload, double *values, int64_t length)
{
    return payload != NULL;
}

static void a_broken_allreduce_is_an_error(void **state)
{
    data all = simulate(100, 16, 2, 0.3);
    zic_spec *spec = zinb();
    zic_design *shard = design_of(&all, 0, all.count);
    zic_peers *failing = NULL, *idle = NULL;
    zic_fit *fit = NULL;
    assert_fails(zic_peers_new(2, 2, return_payload, NULL, &idle, &error), ZIC_ERROR_ARGUMENT,
                 "rank");
    assert_ok(zic_peers_new(0, 2, return_payload, &all, &failing, &error));
    assert_ok(zic_peers_new(0, 2, return_payload, NULL, &idle, &error));
    assert_fails(zic_fit_from_shard(spec, shard, failing, &fit, &error), ZIC_ERROR_IO, "failed");
    assert_fails(zic_fit_from_shard(spec, shard, idle, &fit, &error), ZIC_ERROR_ARGUMENT,
                 "over 1 processes, not 2");
    zic_peers_free(failing);
    zic_peers_free(idle);
    zic_design_free(shard);
    zic_spec_free(spec);
    free(all.rows);
}

TEST_MAIN(TEST(every_mechanism_and_method_matches),
          TEST(weights_missing_values_and_a_penalty_match),
          TEST(units_origin_and_order_do_not_matter), TEST(columns_without_an_intercept_match),
          TEST(aliased_columns_are_those_of_all_the_rows), TEST(limits_are_flagged_alike),
          TEST(rows_beyond_the_budget_are_read_in_few_passes), TEST(bad_chunks_are_named),
          TEST(shards_match_when_empty_all_zeros_or_without_zeros),
          TEST(a_failure_on_one_rank_ends_all), TEST(a_broken_allreduce_is_an_error))
