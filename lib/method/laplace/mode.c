/* Newton's method for the conditional mode. Where a factorisation costs many solves, conjugate
 * gradients on an old factor find the steps, and H is factorised once, at the mode. */
#include "linalg/dense.h"
#include "method/laplace/state.h"

enum {
    MOST_STEPS = 300,
    MOST_DIAGONAL_ROUNDS = 300,
    MOST_EXACT_ROUNDS = 200,
    MOST_FRESH_ROUNDS = 30, /* on a new factor of the clipped H, which is near the true one */
    MOST_HALVINGS = 60
};

/* A factorisation that costs more solves than this is worth avoiding. */
static const double costly_solves = 10;

/* Conjugate gradients cut the squared residual of a Newton step by at least this factor. */
static const double step_accuracy = 1e-2;

/* Armijo's rule: a step must give this share of the rise that its slope promises. */
static const double least_rise_share = 0.05;

/* Near a singular covariance Q u loses digits, so the joint density is uncertain by the first for
 * each effect and the second share of itself, and a step's promise by the third for each effect. */
static const double value_noise = 1e-7, value_rounding = 1e-12, rise_noise = 1e-13;

/* Within this distance of the last point, the mode that the sensitivity predicts needs no check. */
static const double trusted_distance = 0.05;

static bool is_costly(const zi_laplace *laplace)
{
    return zi_factor_cost(laplace->factor) > costly_solves;
}

/* Before the first factor the diagonal serves, which constraints rule out. */
static void precondition(zi_laplace *laplace, const double *residual, double *z)
{
    const struct zi_laplace_state *state = laplace->state;
    zi_copy(z, residual, laplace->pattern.size);
    if (state->has_factor) {
        zi_factor_solve(laplace->factor, 1, z);
        laplace->solves++;
        return;
    }
    for (int32_t j = 0; j < laplace->pattern.size; j++)
        z[j] /= fabs(state->curvature[laplace->pattern.start[j]]);
}

typedef struct {
    double relative, absolute; /* goals for the residual's squared norm under the preconditioner */
    bool superlinear;          /* tighten `relative` as the mode comes near */
    int most;
} cg_options;

/* x becomes curvature^-1 x. False if that was not reached; x is then still a direction of ascent.
 */
static bool conjugate_gradients(zi_laplace *laplace, cg_options options, double *x)
{
    const struct zi_laplace_state *state = laplace->state;
    int64_t n = laplace->pattern.size;
    double *r = state->cg[0], *p = state->cg[1], *z = state->cg[2];
    zi_copy(r, x, n);
    zi_fill(x, 0, n);
    precondition(laplace, r, p);
    double norm = zi_dot(n, r, p);
    if (options.superlinear)
        options.relative = fmin(options.relative, norm / (double)n);
    double goal = fmax(options.relative * norm, options.absolute);
    for (int round = 0; round < options.most; round++) {
        zi_fill(z, 0, n);
        zi_sparse_multiply(&laplace->pattern, state->curvature, 1, p, z);
        double curvature = zi_dot(n, p, z);
        if (!(curvature > 0)) {
            /* The joint density rises along p without bound, to second order. */
            zi_axpy(n, 1, p, x);
            return norm <= goal;
        }
        zi_axpy(n, norm / curvature, p, x);
        zi_axpy(n, -norm / curvature, z, r);
        if (norm <= goal)
            return true;
        precondition(laplace, r, z);
        double next = zi_dot(n, r, z);
        if (next <= goal) {
            zi_axpy(n, 1, z, x);
            return true;
        }
        for (int64_t i = 0; i < n; i++)
            p[i] = z[i] + next / norm * p[i];
        norm = next;
    }
    return false;
}

void zi_laplace_solve(zi_laplace *laplace, int64_t columns, double *x)
{
    for (int64_t c = 0; laplace->clip_negative_curvature && c < columns; c++)
        conjugate_gradients(laplace,
                            (cg_options){laplace->tolerance * laplace->tolerance / 100, 0, false,
                                         MOST_EXACT_ROUNDS},
                            x + c * laplace->pattern.size);
    if (!laplace->clip_negative_curvature) {
        zi_factor_solve(laplace->factor, columns, x);
        laplace->solves++;
    }
}

static zic_status factorise(zi_laplace *laplace, bool clipped, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    if (clipped)
        zi_laplace_assemble_clipped(laplace, laplace->hessian);
    else
        zi_copy(laplace->hessian, state->curvature, zi_pattern_entries(&laplace->pattern));
    laplace->factorisations++;
    return zi_factor_update(laplace->factor, laplace->hessian, &state->has_factor, error);
}

static double goal_of(const zi_laplace *laplace)
{
    return laplace->tolerance * laplace->tolerance * laplace->pattern.size;
}

/* Sets the step, or NaN if there is none. `*fresh` says that the factor is H's at this point. */
static zic_status find_step(zi_laplace *laplace, bool *fresh, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    int64_t n = laplace->pattern.size;
    cg_options options = {step_accuracy, goal_of(laplace), true, MOST_DIAGONAL_ROUNDS};
    *fresh = false;
    if (is_costly(laplace) &&
        (state->has_factor || laplace->latent->terms->constraints.count == 0)) {
        if (state->has_factor)
            options.most = (int)zi_factor_cost(laplace->factor);
        zi_copy(state->step, state->residual, n);
        int64_t before = laplace->solves;
        /* A new factor cures slow convergence, but not a joint density that is not concave. */
        bool solved = conjugate_gradients(laplace, options, state->step);
        if (solved || (state->has_factor && laplace->solves - before <= options.most))
            return ZIC_OK;
    }
    ZI_CHECK(factorise(laplace, laplace->clip_negative_curvature, error));
    *fresh = state->has_factor;
    if (*fresh && !laplace->clip_negative_curvature) {
        zi_copy(state->step, state->residual, n);
        zi_factor_solve_for_step(laplace->factor, state->step);
        laplace->solves++;
        /* An iterative solve may be the first to find that H is not definite. */
        if (n == 0 || !isnan(state->step[0]))
            return ZIC_OK;
        *fresh = false;
    }
    if (!*fresh && !laplace->clip_negative_curvature)
        ZI_CHECK(factorise(laplace, true, error));
    zi_copy(state->step, state->residual, n);
    options.most = MOST_FRESH_ROUNDS;
    if (!state->has_factor)
        state->step[0] = NAN;
    else
        conjugate_gradients(laplace, options, state->step);
    return ZIC_OK;
}

/* Backtracks along the step, whose slope is `rise`. */
static zic_status search_line(zi_laplace *laplace, double rise, bool *moved, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    int64_t n = laplace->pattern.size;
    double before = state->joint, noise = value_noise * (double)n + value_rounding * fabs(before);
    zi_copy(state->origin, state->u, n);
    for (int round = 0; round < MOST_HALVINGS; round++) {
        double scale = ldexp(1, -round);
        zi_copy(state->u, state->origin, n);
        zi_axpy(n, scale, state->step, state->u);
        ZI_CHECK(zi_laplace_visit(laplace, error));
        *moved =
            state->joint >= before + least_rise_share * scale * rise - (rise < noise ? noise : 0);
        if (*moved)
            break;
    }
    return ZIC_OK;
}

/* Starts from the mode that the sensitivity predicts, the last one, or 0. */
static zic_status choose_start(zi_laplace *laplace, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    int64_t n = laplace->pattern.size;
    double distance = 0, kept = -INFINITY;
    for (int64_t j = 0; j < laplace->size; j++)
        distance = fmax(distance, fabs(state->x[j] - state->mode_x[j]));
    zi_copy(state->u, laplace->mode, n);
    if (!state->can_predict || distance > trusted_distance) {
        ZI_CHECK(zi_laplace_visit(laplace, error));
        kept = state->joint;
    }
    if (state->can_predict) {
        for (int64_t j = 0; j < laplace->size; j++)
            if (state->x[j] != state->mode_x[j])
                zi_axpy(n, state->x[j] - state->mode_x[j], state->sensitivity + j * n, state->u);
        ZI_CHECK(zi_laplace_visit(laplace, error));
        if (state->joint < kept) {
            zi_copy(state->u, laplace->mode, n);
            ZI_CHECK(zi_laplace_visit(laplace, error));
        }
    }
    if (state->joint > -INFINITY)
        return ZIC_OK;
    zi_fill(state->u, 0, n);
    return zi_laplace_visit(laplace, error);
}

zic_status zi_laplace_find_mode(zi_laplace *laplace, bool *found, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    int64_t n = laplace->pattern.size;
    *found = false;
    ZI_CHECK(choose_start(laplace, error));
    bool moved = state->joint > -INFINITY, fresh;
    double last = INFINITY;
    for (int step = 0; moved && step < MOST_STEPS; step++) {
        zi_laplace_assemble(laplace);
        ZI_CHECK(find_step(laplace, &fresh, error));
        double rise = zi_dot(n, state->residual, state->step);
        if (!isfinite(rise))
            break;
        if (rise <= goal_of(laplace) || (rise < rise_noise * (double)n && rise > last / 2)) {
            if (!fresh)
                ZI_CHECK(factorise(laplace, laplace->clip_negative_curvature, error));
            *found = state->has_factor;
            break;
        }
        last = rise;
        ZI_CHECK(search_line(laplace, rise, &moved, error));
    }
    return ZIC_OK;
}
