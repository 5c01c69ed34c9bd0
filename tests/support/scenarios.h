/* Every feature of the library as a short use of its public interface, for the tests that put them
 * all under one kind of stress. A new feature gets a line in scenarios.c. */
#pragma once

#include "support.h"

/* How one run is made, and a digest of every number and text that it gave. */
typedef struct {
    int32_t threads;
    zic_progress_callback progress;
    void *payload;
    uint64_t digest;
} trial;

/* Simulated rows as CSV text, and what is made of them. */
typedef struct {
    int64_t rows, size, areas;
    char *csv;
    zic_table *table;
    zic_design *design;
    zic_fit *fit;
} scene;

typedef struct {
    const char *formula;
    int32_t family, zeros, method;
} scene_model;

typedef struct {
    const char *name;
    const scene_model *model;
    /* What is done with the fit. If NULL, the scenario is to read, fit and report. */
    zic_status (*use)(const scene *given, const zic_spec *spec, trial *run, zic_error **error);
} scenario;

/* NULL after the last. If the environment names one in SCENARIO, the others are skipped. */
const scenario *next_scenario(const scenario *previous);
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_SCENARIO(s)                                                                       \
    for (const scenario *s = next_scenario(NULL); s; (s) = next_scenario(s))
/* NOLINTEND(bugprone-macro-parentheses) */

/* What a scenario starts from. Threads may share it. */
scene scene_new(const scenario *chosen, int64_t rows);
void scene_free(scene *given);

/* Frees all that it makes, and allocates only through the library. */
zic_status scenario_run(const scenario *chosen, const scene *given, trial *run, zic_error **error);

/* The digest of a run that must succeed. */
uint64_t scenario_digest(const scenario *chosen, const scene *given, int32_t threads);
