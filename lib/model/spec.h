/* The inside of a spec: plain data, copied by assignment. */
#pragma once

#include "base/team.h"
#include "density/kernel.h"
#include "prior/bayes_options.h"

#include <zicount/spec.h>

enum {
    ZI_USUAL_RESTARTS = -1,
    ZI_FEWER_RESTARTS = -2 /* one, where any is usual */
};

struct zic_spec {
    zi_response_distribution law;
    int32_t method, threads, restarts, nodes;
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
