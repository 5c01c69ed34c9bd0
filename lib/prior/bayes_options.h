/* The options of a spec that only posteriors use. A member that is 0 takes its default. */
#pragma once

#include <stdint.h>

enum {
    ZI_MAX_CHAINS = 1024,
    ZI_MAX_ITERATIONS = 10000000,
    ZI_MAX_PRIORS = 64,
    ZI_PRIOR_NAME_BYTES = 1536
};

/* A ZIC_PRIOR distribution and its parameters. */
typedef struct {
    int32_t kind;
    double at[3];
} zi_prior_law;

/* One call of zic_spec_set_prior. */
typedef struct {
    int8_t parameter_class, part;
    int16_t name; /* its place in `names`, or -1 */
    zi_prior_law law;
} zi_prior_rule;

typedef struct {
    int32_t chains, warmup, draws, thin, max_depth;
    double acceptance;
    int32_t integration; /* ZIC_INTEGRATION */
    int32_t rule_count, name_bytes;
    zi_prior_rule rules[ZI_MAX_PRIORS];
    char names[ZI_PRIOR_NAME_BYTES];
} zi_bayes_options;
