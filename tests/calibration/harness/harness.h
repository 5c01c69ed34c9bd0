/* What the files of the harness share. */
#pragma once

#include "../study.h"

#include <stdio.h>

#define REQUIRE(condition, message)                                                                \
    ((condition) ? (void)0 : study_fail(__FILE__, __LINE__, message))

/* Zeroed memory, and objects, that last until the replicate ends. */
void *trial_memory(size_t size);
void trial_keep(void *object, void (*release)(void *));

/* Defines `release_TYPE`, for trial_keep. */
#define RELEASER(type)                                                                             \
    static void release_##type(void *object)                                                       \
    {                                                                                              \
        type##_free(object);                                                                       \
    }

void measures_end_replicate(void);

/* Prints a table row for each measure and forgets them all. Returns how many miss their band. */
int measures_report(const char *design, int replicates);

enum {
    MOST_COLUMNS = 64
};

struct frame {
    trial *trial;
    int64_t rows;
    int columns;
    char *names[MOST_COLUMNS];
    double *values[MOST_COLUMNS];
    int file; /* the number of the file that holds it for the peers, or 0 */
};

/* Questions and samples go to `folder` from now on, as those of `design`; NULL stops that. */
void peers_direct(const char *folder, const char *design);
