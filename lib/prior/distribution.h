/* The distributions that serve as priors, on the unbounded coordinate t of a parameter. */
#pragma once

#include "base/text.h"
#include "prior/bayes_options.h"
#include "prior/distance.h"

#include <zicount/prior.h>

/* What a parameter is, and so which function of it t is. */
enum {
    ZI_DOMAIN_REAL,
    ZI_DOMAIN_THETA, /* log */
    ZI_DOMAIN_SD,    /* log */
    ZI_DOMAIN_RANGE, /* log */
    ZI_DOMAIN_UNIT,  /* logit */
    ZI_DOMAIN_SIGNED /* atanh */
};

enum {
    ZI_PRIOR_KINDS = ZIC_PRIOR_PC + 1
};

typedef struct {
    const char *name;
    int length;
    const char *needs; /* what its parameters must satisfy */
} zi_prior_kind;

extern const zi_prior_kind zi_prior_kinds[ZI_PRIOR_KINDS];

bool zi_prior_law_is_valid(const zi_prior_law *law);

/* A law bound to a domain. LKJ has none: each of its partial correlations is a beta. */
typedef struct {
    zi_prior_law law;
    int domain;
    const zi_distance_table *distance;
    double log_constant, rate;
} zi_scalar_prior;

/* False if the law has no mass on the domain, or no meaning there. A pc prior on a proportion
 * needs `distance`, and borrows it; otherwise it may be NULL. */
bool zi_scalar_prior_init(zi_scalar_prior *prior, const zi_prior_law *law, int domain,
                          const zi_distance_table *distance);

/* The normalised log density of t, and its derivative. */
double zi_scalar_prior_at(const zi_scalar_prior *prior, double t, double *slope);

/* Adds text such as "normal(0, 2.5)". */
void zi_prior_law_describe(const zi_prior_law *law, int domain, zi_text *text);
