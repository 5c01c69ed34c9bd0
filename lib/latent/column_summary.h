/* Where the user's columns lie and how far they spread, over the rows fitted. */
#pragma once

#include "likelihood/blocked_rows.h"

typedef struct {
    double mean;
    double centre;   /* the mean, or the median if the column is long-tailed */
    double distance; /* between two typical rows; 0 for a constant */
    bool long_tailed;
} zi_column_summary;

/* Fills one summary for each column of a part. */
zic_status zi_summarise_columns(const zi_blocked_rows *model, const zi_design_part *part,
                                int64_t width, zi_column_summary *summaries, zic_error **error);
