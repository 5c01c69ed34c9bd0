/* Conjugate gradients on the Schur complement, with its diagonal as the preconditioner. */
#include "linalg/schur.h"

#include <math.h>

/* A coordinate of which the leading ones leave less than this share is their sum, but for rounding.
 */
static const double least_share_left = 1e-11;

/* In exact arithmetic as many iterations as coordinates suffice. Rounding may need some more. */
enum {
    ITERATIONS_PER_COORDINATE = 4,
    SPARE_ITERATIONS = 50
};

static const zi_lanes zeros = {{0}}, ones = {{1, 1, 1, 1, 1, 1, 1, 1}},
                      minus_ones = {{-1, -1, -1, -1, -1, -1, -1, -1}};

void zi_schur_invert_diagonal(const zi_schur_matrix *h, double *inverse)
{
    zi_copy(inverse + h->leading, h->diagonal + h->leading, h->size - h->leading);
    for (int32_t j = 0; j < h->leading; j++) {
        double own = inverse[j] = h->diagonal[j] != 0 ? 1 / fabs(h->diagonal[j]) : 0;
        for (int32_t e = h->start[j]; e < h->start[j + 1]; e++)
            inverse[h->row[e]] -= h->values[e] * h->values[e] * own;
    }
    for (int32_t j = h->leading; j < h->size; j++) {
        double left = fabs(inverse[j]);
        inverse[j] = left > least_share_left * fabs(h->diagonal[j]) ? 1 / left : 0;
    }
}

zi_schur_solver zi_schur_solver_new(zi_pool *pool, const zi_schur_matrix *matrix)
{
    int64_t rest = matrix->size - matrix->leading;
    return (zi_schur_solver){matrix,
                             ZI_ISA_SELECT(zi_schur_ops, zi_isa_best()),
                             ZI_NEW(pool, double, matrix->size),
                             ZI_NEW(pool, zi_lanes, rest),
                             ZI_NEW(pool, zi_lanes, rest),
                             ZI_NEW(pool, zi_lanes, rest),
                             ZI_NEW_RAW(pool, int32_t, matrix->leading),
                             ZI_NEW_RAW(pool, double, matrix->size)};
}

/* Chooses each lane's step along its direction. A lane that
 * meets a curvature that is not positive ends there, after one plain step if it has had none. */
static void choose_steps(const zi_lanes *size, const zi_lanes *curvature, bool first,
                         zi_lanes *goal, zi_lanes *step)
{
    for (int k = 0; k < ZI_PANEL; k++) {
        step->lane[k] = 0;
        if (!(size->lane[k] > goal->lane[k]))
            continue;
        bool curved = curvature->lane[k] > 0;
        step->lane[k] = curved ? size->lane[k] / curvature->lane[k] : first;
        goal->lane[k] = curved ? goal->lane[k] : INFINITY;
    }
}

/* A leading coordinate that meets one other, as a worker who never changes firm does, changes only
 * the diagonal of S. Such data need many iterations, which can then pass over those coordinates.
 * Returns the number of the others. */
static int32_t fold_diagonal(const zi_schur_solver *solver)
{
    const zi_schur_matrix *h = solver->matrix;
    int32_t count = 0;
    zi_copy(solver->folded + h->leading, h->diagonal + h->leading, h->size - h->leading);
    for (int32_t j = 0; j < h->leading; j++) {
        int32_t e = h->start[j], entries = h->start[j + 1] - e;
        if (entries == 1)
            solver->folded[h->row[e]] -= h->values[e] * h->values[e] * solver->inverse[j];
        if (entries > 1)
            solver->coupling[count++] = j;
    }
    return count;
}

static zic_status iterate(const zi_schur_solver *solver, zi_lanes goal, zi_lanes *x, zi_team *team,
                          zic_error **error)
{
    const zi_schur_matrix *h = solver->matrix;
    const zi_schur_ops *ops = solver->ops;
    const double *inverse = solver->inverse + h->leading;
    int64_t rest = h->size - h->leading;
    zi_lanes *r = solver->residual, *p = solver->direction, *q = solver->product;
    zi_lanes size = zeros, keep, curvature, step;
    int32_t coupling = fold_diagonal(solver);
    zi_schur_matrix folded = *h;
    folded.diagonal = solver->folded;
    memset(p, 0, (size_t)rest * sizeof *p);
    for (int64_t i = 0; i < ITERATIONS_PER_COORDINATE * rest + SPARE_ITERATIONS; i++) {
        ZI_CHECK(zi_team_poll(team, error));
        zi_lanes before = size;
        ops->dot(rest, inverse, r, r, &size);
        bool unsolved = false;
        for (int k = 0; k < ZI_PANEL; k++) {
            bool open = size.lane[k] > goal.lane[k];
            keep.lane[k] = open && before.lane[k] > 0 ? size.lane[k] / before.lane[k] : 0;
            unsolved |= open;
        }
        if (!unsolved)
            break;
        ops->update(rest, &keep, &ones, inverse, r, p);
        ops->multiply(&folded, solver->inverse, solver->coupling, coupling, NULL, p, q);
        ops->dot(rest, NULL, p, q, &curvature);
        choose_steps(&size, &curvature, i == 0, &goal, &step);
        ops->update(rest, &ones, &step, NULL, p, x);
        for (int k = 0; k < ZI_PANEL; k++)
            step.lane[k] = -step.lane[k];
        ops->update(rest, &ones, &step, NULL, q, r);
    }
    return ZIC_OK;
}

zic_status zi_schur_solve(const zi_schur_solver *solver, zi_schur_accuracy accuracy, zi_lanes *b,
                          zi_lanes *x, zi_team *team, zic_error **error)
{
    const zi_schur_matrix *h = solver->matrix;
    const zi_schur_ops *ops = solver->ops;
    int64_t rest = h->size - h->leading;
    if (rest > 0) {
        zi_lanes goal;
        ops->dot(h->size, solver->inverse, b, b, &goal);
        for (int k = 0; k < ZI_PANEL; k++)
            goal.lane[k] =
                fmax(accuracy.relative * accuracy.relative * goal.lane[k], accuracy.absolute);
        ops->multiply(h, solver->inverse, NULL, h->leading, b, x + h->leading, solver->residual);
        ops->update(rest, &minus_ones, &ones, NULL, b + h->leading, solver->residual);
        ZI_CHECK(iterate(solver, goal, x + h->leading, team, error));
        ops->update(rest, &ones, &ones, NULL, solver->residual, b + h->leading);
    }
    ops->substitute(h, solver->inverse, b, x);
    return ZIC_OK;
}
