#include "linalg/krylov.h"

#include "linalg/dense.h"

enum {
    MOST_STEPS = 3000
};

/* Functions of the tridiagonal T are integrals of (T + t)^-1 over t. In log t the trapezoidal rule
 * with this step and reach has an error near 1e-10, for eigenvalues from 1e-8 to 1e4. */
static const double log_step = 0.75;
enum {
    LOG_STEPS = 88
};

void zi_krylov_init(zi_krylov *self, zi_pool *pool, const zi_incomplete *matrix)
{
    int64_t length = (int64_t)matrix->pattern.size * ZI_LANES;
    *self = (zi_krylov){.matrix = matrix,
                        .ops = ZI_ISA_SELECT(zi_lane_ops, zi_isa_best()),
                        .r = ZI_NEW_RAW(pool, double, length),
                        .p = ZI_NEW_RAW(pool, double, length),
                        .q = ZI_NEW_RAW(pool, double, length),
                        .t = ZI_NEW_RAW(pool, double, length),
                        .alpha = zi_pool_alloc_raw(pool, MOST_STEPS, sizeof *self->alpha),
                        .squares = zi_pool_alloc_raw(pool, MOST_STEPS + 1, sizeof *self->squares),
                        .coefficients = ZI_NEW_RAW(pool, double, MOST_STEPS),
                        .pivots = ZI_NEW_RAW(pool, double, MOST_STEPS),
                        .shifted = ZI_NEW_RAW(pool, double, MOST_STEPS)};
}

/* Sets the first residual and direction, and each lane's goal for its squared residual. */
static void begin(zi_krylov *self, int width, const double *b, bool warm, double tolerance,
                  double *x, double *goal)
{
    int32_t n = self->matrix->pattern.size;
    int64_t length = (int64_t)n * width;
    double ones[ZI_LANES], form[ZI_LANES];
    zi_fill(ones, 1, ZI_LANES);
    zi_fill(goal, 0, width);
    for (int64_t at = 0; at < length; at += width)
        for (int k = 0; k < width; k++)
            goal[k] += b[at + k] * b[at + k];
    zi_copy(self->squares[0], goal, width);
    for (int k = 0; k < width; k++) {
        goal[k] *= tolerance * tolerance;
        self->steps[k] = 0;
    }
    zi_copy(self->r, b, length);
    if (warm) {
        self->ops->multiply(self->matrix, width, x, self->t, self->q, form);
        self->ops->step(n, width, ones, b, self->q, self->t, self->r, self->squares[0]);
    } else {
        zi_fill(x, 0, length);
    }
    zi_copy(self->p, self->r, length);
}

/* If `sum` is not NULL, which needs a width of 1, it gains each residual times its coefficient. */
static bool iterate(zi_krylov *self, int width, const double *goal, double *x, double *sum)
{
    int32_t n = self->matrix->pattern.size;
    for (int step = 0; step < MOST_STEPS; step++) {
        const double *squares = self->squares[step];
        double *alpha = self->alpha[step], form[ZI_LANES], beta[ZI_LANES];
        bool open[ZI_LANES], any = false;
        for (int k = 0; k < width; k++)
            any |= open[k] = !(squares[k] <= goal[k]);
        if (!any)
            return true;
        if (sum)
            zi_axpy(n, self->coefficients[step], self->r, sum);
        self->ops->multiply(self->matrix, width, self->p, self->t, self->q, form);
        for (int k = 0; k < width; k++) {
            if (open[k] && !(form[k] > 0))
                return false;
            alpha[k] = open[k] ? squares[k] / form[k] : 0;
            self->steps[k] += open[k];
        }
        self->ops->step(n, width, alpha, self->p, self->q, x, self->r, self->squares[step + 1]);
        for (int k = 0; k < width; k++)
            beta[k] = open[k] ? self->squares[step + 1][k] / squares[k] : 0;
        self->ops->turn(n, width, beta, self->r, self->p);
    }
    return false;
}

bool zi_krylov_solve(zi_krylov *self, int width, const double *b, bool warm, double tolerance,
                     double *x)
{
    double goal[ZI_LANES];
    begin(self, width, b, warm, tolerance, x, goal);
    return iterate(self, width, goal, x, NULL);
}

/* self->shifted = (T + t)^-1 e_1, where T is M in the basis of the residuals, each of length 1. */
static void solve_shifted(zi_krylov *self, int lane, double t)
{
    int steps = self->steps[lane];
    double *x = self->shifted, *pivots = self->pivots, below = 0;
    for (int j = steps; j-- > 0;) {
        pivots[j] = 1 / self->alpha[j][lane] + t - below;
        if (j == 0)
            break;
        double alpha = self->alpha[j - 1][lane];
        double beta = self->squares[j][lane] / self->squares[j - 1][lane];
        pivots[j] += beta / alpha;
        x[j] = sqrt(beta) / alpha; /* minus the entry beside the diagonal */
        below = x[j] * x[j] / pivots[j];
    }
    for (int j = 0; j < steps; j++)
        x[j] = (j == 0 ? 1 : x[j] * x[j - 1]) / pivots[j];
}

/* log x is the integral of 1 / (1 + t) - 1 / (x + t). */
double zi_krylov_log_form(zi_krylov *self, int lane)
{
    double sum = 0;
    for (int k = -LOG_STEPS; k <= LOG_STEPS && self->steps[lane] > 0; k++) {
        double t = exp(k * log_step);
        solve_shifted(self, lane, t);
        sum += t * (1 / (1 + t) - self->shifted[0]);
    }
    return sum * log_step * self->squares[0][lane];
}

/* x^-1/2 is the integral of t^-1/2 / (x + t), over pi. The residuals are not kept, so a second run
 * sums them. */
bool zi_krylov_inverse_root(zi_krylov *self, const double *b, double tolerance, double *x)
{
    int32_t n = self->matrix->pattern.size;
    double goal, *solution = self->t + n;
    if (!zi_krylov_solve(self, 1, b, false, tolerance, solution))
        return false;
    int steps = self->steps[0];
    zi_fill(self->coefficients, 0, steps);
    for (int k = -LOG_STEPS; k <= LOG_STEPS; k++) {
        double t = exp(k * log_step);
        solve_shifted(self, 0, t);
        zi_axpy(steps, sqrt(t) * log_step / M_PI, self->shifted, self->coefficients);
    }
    for (int j = 0; j < steps; j++)
        self->coefficients[j] *= sqrt(self->squares[0][0] / self->squares[j][0]);
    begin(self, 1, b, false, tolerance, solution, &goal);
    zi_fill(x, 0, n);
    return iterate(self, 1, &goal, solution, x);
}
