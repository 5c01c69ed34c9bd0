/* A matrix of counts from a file, lined up with a table of samples. */
#pragma once

#include "cli.h"

/* Sparse by response, with the samples numbered as in their table. */
typedef struct {
    int64_t samples, responses, *starts;
    int32_t *indices;
    double *values;
    char **names; /* of the responses; NULL if they have none */
} cli_counts;

/* Reads delimited text or Matrix Market, either of which gzip may have compressed, or a folder
 * from 10x Genomics. */
cli_counts cli_read_counts(const char *path, const zic_table *samples);
void cli_free_counts(cli_counts *counts);
