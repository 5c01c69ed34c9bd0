/* What the operations that colour areas share. */
#pragma once

#include "data/design.h"
#include "request/operation.h"

#define ZI_OUTLINES_OPTIONS                                                                        \
    {"outlines", "FILE", "the areas' polygons, for a map: " ZI_OUTLINE_FORMATS, ZI_OPTION_TABLE},  \
        ZI_AREA_ID_OPTION

/* Given the option `outlines`, keeps the tables `outlines`, of their vertices, and `areas`, which
 * has for each outline the means of the columns of `values` from `first` on. The codes of `areas`
 * place the rows of `values`, which gets a note if an outline has none. */
zic_status zi_report_choropleth(zic_report *run, const zi_levels *areas, zic_result *values,
                                int64_t first, zic_error **error);
