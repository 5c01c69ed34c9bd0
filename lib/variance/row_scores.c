/* Each row's score, for sandwich estimators outside the library. */
#include "likelihood/scores.h"
#include "method/ml/rebuilt.h"

/* The user's columns of one predictor, times its score, in one row of `scores`. */
static void fill_row(const zic_fit *fit, const zic_design *design, int predictor, int64_t row,
                     double score, double *scores)
{
    const zi_design_part *part = zi_predictor_part(design, predictor);
    int64_t first = fit->first[predictor];
    for (const zi_column_group *group = part->groups; group < part->groups + part->group_count;
         first += group++->width) {
        int64_t level = group->codes ? group->codes[row] : 0;
        if (level >= 0 && group->width > 0 && fit->flags[first + level] != ZIC_FLAG_ALIASED)
            scores[(first + level) * design->rows + row] =
                score * zi_group_value(group, level, row);
    }
}

static void fill(const zic_fit *fit, const zic_design *design, const zi_scores *found,
                 double *scores)
{
    const zi_blocked_rows *model = found->model;
    zi_fill(scores, 0, design->rows * fit->size);
    for (int64_t b = 0; b < model->block_count; b++) {
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int k = 0; k < ZI_PREDICTORS; k++)
            for (int i = 0; model->kernel.uses[k] && i < model->blocks[b].count; i++)
                fill_row(fit, design, k, model->source[b * ZI_BLOCK + i],
                         weight[i] * zi_scores_at(found->values, b, k)[i], scores);
    }
}

zic_status zic_fit_scores(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                          double *scores, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(scores);
    ZI_REQUIRE_LENGTH(length, design->rows * fit->size);
    ZI_CHECK(zi_fit_require_maximum(fit, "a matrix of scores", error));
    if (fit->latent)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "rows that share a latent effect have no scores of their own");
    zic_status status;
    zic_spec call = zi_fit_call_spec(fit, spec);
    zi_team team;
    zi_rebuilt rebuilt;
    zi_scores found;
    zi_spec_start_team(&call, &team);
    ZI_TRY(zi_rebuilt_init(&rebuilt, fit, design, &team, error));
    ZI_TRY(zi_scores_init(&found, &rebuilt.model, rebuilt.x, &team, &rebuilt.pass.pool, error));
    fill(fit, design, &found, scores);
out:
    zi_rebuilt_free(&rebuilt);
    zi_team_destroy(&team);
    return status;
}
