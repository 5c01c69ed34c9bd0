/* The inside of a spec: plain data, copied by assignment. */
#pragma once

#include "base/team.h"
#include "density/kernel.h"
#include "optimise/search.h"
#include "prior/bayes_options.h"

#include <zicount/spec.h>

enum {
    ZI_USUAL_RESTARTS = -1
};

/* What a search maximises; see method/ml/estimator.h. The last two hold a refit to the choice that
 * the default made for another fit, so that their likelihoods can be compared. */
enum {
    ZI_ESTIMATOR_AUTO,
    ZI_ESTIMATOR_STATED, /* the likelihood less `penalty`, at its highest maximum */
    ZI_ESTIMATOR_UNPENALISED,
    ZI_ESTIMATOR_STABILISED
};

enum {
    ZI_REML_AS_TERMS_PREFER,
    ZI_REML_OFF,
    ZI_REML_ON
};

struct zic_spec {
    zi_response_distribution law;
    int32_t method, estimator, threads, restarts, nodes;
    int32_t reml;
    zi_search_limits limits;
    uint64_t seed;
    double penalty;
    zi_bayes_options bayes;
    zic_progress_callback progress;
    void *payload;
};

/* The defaults, for a spec that is not a handle. */
zic_spec zi_spec_default(int32_t family, int32_t zeros);

static inline void zi_spec_start_team(const zic_spec *spec, zi_team *team)
{
    zi_team_init(team, spec->threads, spec->progress, spec->payload);
}
