/* What it means when a field's hyperparameter is flagged, or beyond what its mesh can show. */
#pragma once

#include "result/fit.h"
#include "terms/term.h"

/* Adds the note for the flagged parameter j of a term whose parameters start at `first`, and
 * returns false if it is no limit that is known here. */
bool zi_fit_explain_field_limit(zic_fit *fit, const zi_term *term, int64_t first, int64_t j);

/* Adds a note for each field whose range is too short for its mesh. */
void zi_fit_check_meshes(zic_fit *fit);
