/* Writes a simulated three-level survey as CSV: rows in communities in states, with ZINB counts.
 * Usage: bench_survey [ROWS COMMUNITIES STATES [SEED]]; the default is 15000 1400 37 1.
 * Its model is y ~ x1 + ... + x10 + G | x1 + ... + x4 + G, with G = (1 | state) + (1 | community).
 */
#include "density/sample.h"
#include "support.h"

#include <math.h>

enum {
    COVARIATES = 10
};

/* In the count part, then the zero part. */
static const double intercept[2] = {1.5, -1}, state_sd[2] = {0.25, 0.5},
                    community_sd[2] = {0.3, 0.6};
static const double zero_slopes[COVARIATES] = {0.5, -0.4, 0.3, -0.2}, theta = 4;

/* A level's effects come from its own stream, so that none need be stored. */
static void add_effects(uint64_t seed, uint64_t stream, const double sd[2], double predictor[2])
{
    zi_random random;
    zi_random_init(&random, seed, stream);
    for (int part = 0; part < 2; part++)
        predictor[part] += sd[part] * zi_random_normal(&random);
}

static void write_row(uint64_t seed, int64_t state, int64_t community, zi_random *random)
{
    double predictor[2] = {intercept[0], intercept[1]};
    add_effects(seed, (uint64_t)(2 * state + 1), state_sd, predictor);
    add_effects(seed, (uint64_t)(2 * community + 2), community_sd, predictor);
    for (int j = 0; j < COVARIATES; j++) {
        double x = j < COVARIATES / 2 ? round(1e4 * zi_random_normal(random)) / 1e4
                                      : zi_random_uniform(random) < 0.4;
        predictor[0] += (0.05 * j - 0.2) * x;
        predictor[1] += zero_slopes[j] * x;
        printf("%g,", x);
    }
    bool structural = zi_random_uniform(random) * (1 + exp(-predictor[1])) < 1;
    printf("%lld,%lld,%.0f\n", (long long)state + 1, (long long)community + 1,
           structural ? 0 : zi_random_nb(random, exp(predictor[0]), theta));
}

int main(int argc, char **argv)
{
    int64_t given[] = {15000, 1400, 37, 1};
    for (int k = 1; k < argc && k <= 4; k++)
        given[k - 1] = strtoll(argv[k], NULL, 10);
    int64_t rows = given[0], communities = given[1], states = given[2];
    if (rows < communities || communities < states || states < 1) {
        fputs("usage: bench_survey [ROWS COMMUNITIES STATES [SEED]], in falling order\n", stderr);
        return EXIT_FAILURE;
    }
    zi_random random;
    zi_random_init(&random, (uint64_t)given[3], 0);
    for (int j = 1; j <= COVARIATES; j++)
        printf("x%d,", j);
    puts("state,community,y");
    for (int64_t row = 0; row < rows; row++) {
        int64_t community = row < communities ? row : zi_random_index(&random, communities);
        write_row((uint64_t)given[3], community % states, community, &random);
    }
    return EXIT_SUCCESS;
}
