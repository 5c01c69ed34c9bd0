/* The clipped H, in which each row's W is replaced by its positive part, s f(W / s). The function f
 * is smooth from 0 to 1, so that the gradient can be differenced. For an inflated zero the stretch
 * s is in proportion to the row's score: a fixed one would erase the many rows whose W is merely
 * small. Other rows are nearly always concave, and are not smoothed. */
#include "linalg/spectral.h"
#include "method/laplace/state.h"

#include <math.h>

/* The stretch is this share of the score. An inflated zero's negative W is of the order of its
 * score, so only a W well below that is smoothed. The second keeps it above 0. */
static const double blur = 0.25, least_stretch = 1e-30;

static double positive_part(double x, double *slope)
{
    if (x <= 0 || x >= 1) {
        *slope = x > 0;
        return x > 0 ? x : 0;
    }
    *slope = x * x * (18 + x * (15 * x - 32));
    return x * x * x * (6 + x * (3 * x - 8));
}

/* Sets w to f(W / s) over the predictors that effects enter, and returns s. */
static double clip_row(const zi_laplace *laplace, int64_t b, int row, double (*score)[ZI_STRIDE],
                       zi_spectral *spectral, double *w)
{
    const struct zi_laplace_state *state = laplace->state;
    int n = state->entering_count;
    double squares = 0;
    for (int j = 0; j < n; j++)
        squares += score[j][row] * score[j][row];
    double stretch = least_stretch + blur * sqrt(squares);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
            const double *stored =
                zi_laplace_w(&state->blocks[b], state->entering[i], state->entering[j]);
            w[j * n + i] = stored ? stored[row] / stretch : 0;
        }
    zi_spectral_map(spectral, n, positive_part, w);
    return stretch;
}

void zi_laplace_assemble_clipped(const zi_laplace *laplace, double *h)
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    int n = state->entering_count;
    zi_assembly_set_prior(&state->assembly, &laplace->precisions, h);
    for (int64_t b = 0; b < model->block_count; b++) {
        double clipped[ZI_PART_PAIRS][ZI_STRIDE] = {0}, score[ZI_DESIGN_PARTS][ZI_STRIDE] = {0},
               w[ZI_PART_PAIRS] = {0};
        for (int j = 0; j < n && zi_has_inflated_zeros(model, b); j++)
            zi_copy(score[j], state->blocks[b].slope[state->entering[j]], model->blocks[b].count);
        for (int row = 0; row < model->blocks[b].count; row++) {
            zi_spectral spectral;
            double stretch = clip_row(laplace, b, row, score, &spectral, w);
            for (int k = 0; k < n * n; k++)
                clipped[k][row] = stretch * w[k];
        }
        for (int j = 0; j < n; j++)
            for (int i = 0; i <= j; i++)
                if (state->blocks[b].w[state->entering[i]][state->entering[j]])
                    zi_assembly_add_rows(&state->assembly, b, state->entering[i],
                                         state->entering[j], clipped[j * n + i], h);
    }
}

/* The score moves with predictor c by -W, and the stretch with it. `rate` is d log det H / ds. */
static void add_stretch_slopes(const zi_laplace *laplace, int64_t b, int row,
                               double (*score)[ZI_STRIDE], double stretch, double rate)
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_laplace_block *block = &state->blocks[b];
    for (int c = 0; c < ZI_PREDICTORS; c++)
        for (int j = 0; j < state->entering_count && block->slope[c]; j++)
            block->slope[c][row] += rate / 2 * blur * blur * score[j][row] / stretch *
                                    zi_laplace_w(block, state->entering[j], c)[row];
}

void zi_laplace_pull_back_clipping(const zi_laplace *laplace, int64_t b, const zi_jet *jet,
                                   double (*covariance)[ZI_STRIDE])
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    int n = state->entering_count, rows = model->blocks[b].count;
    bool smoothed = zi_has_inflated_zeros(model, b);
    double score[ZI_DESIGN_PARTS][ZI_STRIDE] = {0};
    for (int j = 0; j < n && smoothed; j++)
        model->ops->weigh(zi_padded(rows), 1, jet->at[ZI_D1(state->entering[j])],
                          zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), score[j]);
    for (int row = 0; row < rows; row++) {
        zi_spectral spectral;
        double w[ZI_PART_PAIRS], s[ZI_PART_PAIRS] = {0},
                                 stretch = clip_row(laplace, b, row, score, &spectral, w);
        for (int j = 0; j < n; j++)
            for (int i = 0; i <= j; i++)
                s[j * n + i] = s[i * n + j] = covariance[j * n + i][row];
        double rate = zi_spectral_pull_back(&spectral, s);
        for (int k = 0; k < n * n; k++)
            covariance[k][row] = s[k];
        if (smoothed && rate != 0)
            add_stretch_slopes(laplace, b, row, score, stretch, rate);
    }
}
