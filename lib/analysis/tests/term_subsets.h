/* The fixed terms of a model, over all its parts, and the models that subsets of them make. */
#pragma once

#include "data/derive.h"
#include "result/fit.h"

/* A subset is an array of `count` flags. Those of part k are from first[k] to first[k + 1]. */
typedef struct {
    const zic_design *design;
    bool used[ZI_DESIGN_PARTS];
    int64_t count, first[ZI_DESIGN_PARTS + 1];
    zi_fixed_term *terms;
} zi_selection;

/* Lists the terms of the parts that the law has. */
zic_status zi_selection_init(zi_selection *selection, const zi_response_distribution *law,
                             const zic_design *design, zi_pool *pool, zic_error **error);

int32_t zi_selection_part(const zi_selection *selection, int64_t term);

/* Whether a term can leave the subset, or join it, with every interaction keeping its margins. */
bool zi_selection_can_move(const zi_selection *selection, const bool *subset, int64_t term);

/* The design of a subset. */
zic_status zi_selection_design(const zi_selection *selection, const bool *subset,
                               zic_design **design, zic_error **error);

/* Fits the subset with one term moved, starting from `guide`, the fit of the subset itself. That
 * follows the guide's maximum; `for_test` holds it to the guide's estimator, and
 * tries the starts of a new fit as well. */
zic_status zi_selection_fit_moved(const zi_selection *selection, const bool *subset, int64_t term,
                                  const zic_fit *guide, bool for_test, zi_team *team, zic_fit **fit,
                                  zic_error **error);
