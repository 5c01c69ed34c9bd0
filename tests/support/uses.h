/* What scenarios do with a scene. */
#pragma once

#include "scenarios.h"

#include "base/pool.h"

enum {
    MOST_SCENE_ROWS = 1 << 16,
    MOST_SCENE_TEXT = 1 << 18
};
void digest_bytes(trial *run, const void *bytes, size_t size);
void digest_numbers(trial *run, const double *numbers, int64_t count);
zic_status digest_fit(trial *run, const zic_fit *fit, zic_error **error);

#define USE(name)                                                                                  \
    zic_status name(const scene *given, const zic_spec *spec, trial *run, zic_error **error)

extern _Thread_local double scene_numbers[2][MOST_SCENE_ROWS];

/* Takes a call that writes text, given its leading arguments. */
#define DIGEST_TEXT(function, ...)                                                                 \
    do {                                                                                           \
        char text[MOST_SCENE_TEXT];                                                                \
        int64_t needed = 0;                                                                        \
        ZI_TRY(function(__VA_ARGS__, text, sizeof text, &needed, error));                          \
        digest_bytes(run, text, (size_t)needed);                                                   \
    } while (0)

/* Takes a call that fills `count` of scene_numbers[0]. */
#define DIGEST_NUMBERS(count, call)                                                                \
    do {                                                                                           \
        ZI_TRY(call);                                                                              \
        digest_numbers(run, scene_numbers[0], (count));                                            \
    } while (0)

USE(use_areas);
USE(use_arrow);
USE(use_batch);
USE(use_moderated_batch);
USE(use_checks);
USE(use_chunks);
USE(use_comparison);
USE(use_count_file);
USE(use_distribution);
USE(use_untidy_file);
USE(use_field);
USE(use_diagnostics);
USE(use_summaries);
USE(use_iterative);
USE(use_likelihood);
USE(use_prediction);
USE(use_requests);
USE(use_grid);
USE(use_risks);
USE(use_sampling_weights);
USE(use_survey);
USE(use_saving);
USE(use_scorer);
USE(use_bad_rows);
USE(use_stepwise);
USE(use_validation);
USE(use_tables);
USE(use_tests);
USE(use_uncertainty);
