/* Whether one model is a special case of another, and how regular a case. */
#pragma once

#include "result/fit.h"

typedef struct {
    const zic_fit *fit;
    const zic_design *design;
} zi_fitted;

typedef struct {
    bool nested;
    int boundaries;    /* parameters that the smaller model holds at the end of their range */
    bool unidentified; /* holding them there leaves others without meaning */
} zi_nesting;

/* Both are fits to the same rows. */
zic_status zi_find_nesting(zi_fitted small, zi_fitted large, zi_team *team, zi_nesting *nesting,
                           zic_error **error);

/* Whether any of a latent term's effects enters a part that the fit has. */
bool zi_fit_uses_statement(const zic_fit *fit, const zi_latent_statement *statement);
