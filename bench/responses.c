/* Fits ZINB models to simulated single-cell counts, on one thread.
 *
 *     bench_responses RESPONSES ZERO_COLUMNS PENALTY none|wald|ratio [FILE.csv]
 *
 * ZERO_COLUMNS is 6 for the count part's columns, or 1 for an intercept; PENALTY is -1 for the
 * default. Prints the CPU seconds; how many fits converged, ended on a boundary and did not
 * converge; and the shares of p-values below 0.05 and 0.001, for a group that has no effect. The
 * file receives the cells' covariates and counts, under a first row with each response's
 * log-likelihood. */
#include "support.h"

#include "base/pool.h"
#include "density/sample.h"

#include <math.h>

enum {
    CELLS = 2000,
    COLUMNS = 6,
    LEAST_POSITIVE = CELLS / 100
};

static double x[COLUMNS][CELLS], depth[CELLS];

/* An intercept, a group and four continuous covariates, with the log of the sequencing depth. */
static void simulate_cells(void)
{
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int i = 0; i < CELLS; i++) {
        for (int j = 0; j < COLUMNS; j++)
            x[j][i] = j == 0 ? 1 : j == 1 ? i % 2 : zi_random_normal(&random);
        depth[i] = 0.4 * zi_random_normal(&random);
    }
}

/* Three genes in four have no structural zeros, and one in four has no overdispersion. The group
 * has no effect. Returns the number of positive counts. */
static int simulate_gene(zi_random *random, double *y)
{
    double beta[COLUMNS] = {-0.5 + 1.5 * zi_random_normal(random)}, gamma[COLUMNS] = {-INFINITY};
    double theta = zi_random_uniform(random) < 0.25 ? INFINITY : exp(1 + zi_random_normal(random));
    if (zi_random_uniform(random) < 0.25)
        gamma[0] = -1 + 0.7 * zi_random_normal(random);
    for (int j = 2; j < COLUMNS; j++) {
        beta[j] = 0.2 * zi_random_normal(random);
        gamma[j] = 0.3 * zi_random_normal(random);
    }
    int positive = 0;
    for (int i = 0; i < CELLS; i++) {
        double eta = depth[i], zeta = 0;
        for (int j = 0; j < COLUMNS; j++) {
            eta += beta[j] * x[j][i];
            zeta += gamma[j] * x[j][i];
        }
        bool structural = zi_random_uniform(random) * (1 + exp(-zeta)) < 1;
        y[i] = structural ? 0 : zi_random_nb(random, exp(eta), theta);
        positive += y[i] > 0;
    }
    return positive;
}

static void write_rows(const char *path, const zic_batch *batch, const double *y, double *loglik)
{
    int64_t count = zic_batch_count(batch);
    CHECK(zic_batch_statistics(batch, ZIC_STATISTIC_LOGLIK, loglik, count, &error));
    FILE *file = fopen(path, "w");
    for (int i = -1; file && i < CELLS; i++) {
        fprintf(file, "%.17g", i < 0 ? 0 : depth[i]);
        for (int j = 1; j < COLUMNS; j++)
            fprintf(file, ",%.17g", i < 0 ? 0 : x[j][i]);
        for (int64_t j = 0; j < count; j++)
            fprintf(file, ",%.17g", i < 0 ? loglik[j] : y[j * CELLS + i]);
        fputc('\n', file);
    }
    if (file == NULL || fclose(file) != 0)
        perror(path);
}

static void print_tallies(const zic_batch *batch, double *p)
{
    int64_t count = zic_batch_count(batch);
    bool tested = zic_batch_tests(batch, NULL, NULL, p, NULL, count, NULL) == ZIC_OK;
    double outcomes[ZIC_OUTCOME_NOT_CONVERGED + 1] = {0}, below[2] = {0};
    for (int64_t j = 0; j < count; j++) {
        outcomes[zic_batch_error(batch, j) ? ZIC_OUTCOME_NOT_CONVERGED
                                           : zic_batch_outcome(batch, j)]++;
        below[0] += tested && p[j] < 0.05;
        below[1] += tested && p[j] < 0.001;
    }
    printf(" %.0f %.0f %.0f %.4f %.4f\n", outcomes[0], outcomes[1], outcomes[2],
           below[0] / (double)count, below[1] / (double)count);
}

int main(int argc, char **argv)
{
    zi_pool pool = {0};
    int64_t count = argc > 4 ? strtoll(argv[1], NULL, 10) : -1;
    double *y = ZI_NEW(&pool, double, (count * CELLS)), *results = ZI_NEW(&pool, double, count);
    if (pool.failed) {
        fputs("usage: bench_responses RESPONSES ZERO_COLUMNS PENALTY TEST [FILE.csv]\n", stderr);
        return EXIT_FAILURE;
    }
    simulate_cells();
    zi_random random;
    zi_random_init(&random, 1, 1);
    /* Studies leave out the genes that are seen in under 1% of cells. */
    for (int64_t j = 0; j < count;)
        j += simulate_gene(&random, y + j * CELLS) >= LEAST_POSITIVE;

    double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    zic_spec *spec;
    zic_design *design;
    zic_responses *responses;
    zic_batch *batch;
    CHECK(zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &spec, &error));
    CHECK(zic_spec_set_threads(spec, 1, &error));
    if (argv[3][0] != '-')
        CHECK(zic_spec_set_penalty(spec, strtod(argv[3], NULL), &error));
    CHECK(zic_design_new(CELLS, NULL, 1, &design, &error));
    CHECK(zic_design_set_matrix(design, ZIC_PART_COUNT, x[0], COLUMNS, 1, CELLS, NULL, &error));
    CHECK(zic_design_set_matrix(design, ZIC_PART_ZERO, x[0],
                                zi_min(strtoll(argv[2], NULL, 10), COLUMNS), 1, CELLS, NULL,
                                &error));
    CHECK(zic_design_set_offset(design, ZIC_PART_COUNT, depth, 1, &error));
    CHECK(zic_responses_from_dense(CELLS, count, y, 1, CELLS, &responses, &error));
    CHECK(zic_batch_new(spec, design, responses, strcmp(argv[4], "none") == 0 ? NULL : "x2",
                        ZIC_PART_COUNT,
                        strcmp(argv[4], "wald") == 0 ? ZIC_TERMS_WALD : ZIC_TERMS_LIKELIHOOD_RATIO,
                        &batch, &error));
    double seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - started;

    printf("%.3f", seconds);
    print_tallies(batch, results);
    if (argc > 5)
        write_rows(argv[5], batch, y, results);
    zic_batch_free(batch);
    zic_responses_free(responses);
    zic_design_free(design);
    zic_spec_free(spec);
    zi_pool_free(&pool);
    return EXIT_SUCCESS;
}
