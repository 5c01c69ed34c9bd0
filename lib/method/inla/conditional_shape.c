/* The shape of a conditional posterior beyond its normal approximation.
 *
 * Along each principal axis the effects follow their conditional mean, which is a straight line, so
 * the density there costs a pass over the rows and no factorisation. Quadrature on that path gives
 * the axis its own mean, variance and skewness. The average gradient across the path moves the
 * other axes, as the determinant does in the simplified Laplace approximation (Rue, Martino and
 * Chopin 2009). */
#include "linalg/dense.h"
#include "method/inla/conditional.h"
#include "method/inla/row_correction.h"

enum {
    MOST_NODES = 24, /* on each side */
    MOST_REFINEMENTS = 5,
    QUIET_AXES = 4 /* in a row with nothing to correct, after which the narrower ones are left */
};

/* In standard deviations. The trapezoid rule then gives a normal's variance to 2e-4. */
static const double usual_spacing = 1.25;
/* It gives that to 3% while the standard deviation is this share of the spacing. */
static const double least_resolved = 0.6;
/* A side ends where the density is a thousandth of the mode's, or out of all proportion to it. */
static const double deepest_fall = 7, absurd_change = 100;
/* What may be left uncorrected, in standard deviations. */
static const double negligible = 0.02;
/* A path that holds this many times the normal's mass does not pass through a mode, and fails.
 * Without effects the path's density is exact, and its mass stands. */
static const double most_mass = 4;

struct zi_inla_path {
    zi_block_work *work;
    zi_count_table table;
    double *gains, (*slopes)[ZI_PREDICTORS][ZI_STRIDE]; /* of the rows' correction, by block */
    double *x, *u, *x_gradient, *u_gradient;
    double origin, *origin_slope, *slope; /* in z */
    double *across, *centre, *cross_gradient;
};

struct zi_inla_path *zi_inla_path_new(zi_pool *pool, const zi_inla_conditional *conditional)
{
    const zi_blocked_rows *model = conditional->laplace->latent->model;
    struct zi_inla_path path = {
        zi_block_work_new(pool, model, 1),
        zi_blocked_rows_new_table(pool, model),
        .gains = ZI_NEW(pool, double, model->block_count),
        .slopes = zi_pool_alloc_raw(pool, conditional->effects > 0 ? model->block_count : 0,
                                    sizeof *path.slopes),
        .u = ZI_NEW(pool, double, conditional->effects),
        .u_gradient = ZI_NEW(pool, double, conditional->effects)};
    double **vectors[] = {&path.x,      &path.x_gradient, &path.origin_slope,  &path.slope,
                          &path.across, &path.centre,     &path.cross_gradient};
    for (int64_t k = 0; k < ZI_LENGTH(vectors); k++)
        *vectors[k] = ZI_NEW(pool, double, conditional->size);
    return zi_pool_copy(pool, &path, 1, sizeof path);
}

static double limited(double x, double most)
{
    return fmax(fmin(x, most), -most);
}

static double add_block(const zi_inla_conditional *self, int64_t b)
{
    struct zi_inla_path *path = self->path;
    const zi_latent *latent = self->laplace->latent;
    const zi_blocked_rows *model = latent->model;
    zi_block_work *work = path->work;
    zi_rows rows = zi_latent_rows(latent, b, path->x, path->u, self->tabulated, work);
    const zi_jet *jet = zi_kernel_evaluate(&model->kernel, &rows, 1, &work->kernel);
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    double value = 0;
    model->ops->project(zi_padded(rows.count), 1, jet->at[ZI_D0], weight, &value, 1);
    for (int c = 0; c < ZI_PREDICTORS; c++)
        if (zi_jet_get(jet, ZI_D1(c))) {
            model->ops->weigh(zi_padded(rows.count), 1, jet->at[ZI_D1(c)], weight, work->row);
            zi_block_add_gradient(model, b, c, work->row, path->x_gradient);
            zi_latent_add_gradient(latent, b, c, work->row, path->u_gradient);
        }
    return value;
}

/* The gradient in z, from those in x and u. */
static void project_gradients(const zi_inla_conditional *self, double *slope)
{
    for (int64_t k = 0; k < self->rank; k++)
        slope[k] =
            zi_dot(self->size, self->root + k * self->size, self->path->x_gradient) +
            zi_dot(self->effects, self->effect_root + k * self->effects, self->path->u_gradient);
}

/* log p(y, u, x) at distance z along an axis, with its gradient in path->slope. */
static double visit(const zi_inla_conditional *self, int64_t axis, double z)
{
    struct zi_inla_path *path = self->path;
    const zi_laplace *laplace = self->laplace;
    int64_t n = self->size, effects = self->effects;
    zi_copy(path->x, self->x, n);
    zi_axpy(n, z, self->root + axis * n, path->x);
    zi_copy(path->u, laplace->mode, effects);
    zi_axpy(effects, z, self->effect_root + axis * effects, path->u);
    zi_fill(path->x_gradient, 0, n);
    zi_fill(path->u_gradient, 0, effects);
    double value = zi_prior_log_density(self->prior, path->x, path->x_gradient, NULL) +
                   zi_precisions_log_density(&laplace->precisions, path->u, path->u_gradient, NULL);
    for (int64_t b = 0; b < laplace->latent->model->block_count; b++)
        value += add_block(self, b);
    project_gradients(self, path->slope);
    return value;
}

/* The moments of the distance from the Newton step along one axis, as sums, with that of the change
 * in the gradient in path->across. The path lacks the determinant and the rows' correction, whose
 * gradient is taken as constant. */
static void sum_nodes(const zi_inla_conditional *self, int64_t axis, double spacing, double sums[4])
{
    struct zi_inla_path *path = self->path;
    double axis_gradient = self->axis_gradient[axis],
           missing = axis_gradient - path->origin_slope[axis];
    zi_fill(sums, 0, 4);
    zi_fill(path->across, 0, self->rank);
    for (int side = -1; side <= 1; side += 2)
        for (int node = side < 0; node <= MOST_NODES; node++) {
            double gap = side * node * spacing, z = axis_gradient + gap;
            double rise = visit(self, axis, z) - path->origin + missing * (axis_gradient + gap) -
                          axis_gradient * axis_gradient / 2;
            if (!(fabs(rise) < absurd_change))
                break;
            double mass = spacing * exp(rise);
            zi_axpy(self->rank, mass, path->slope, path->across);
            zi_axpy(self->rank, -mass, path->origin_slope, path->across);
            for (int power = 0; power < 4; power++, mass *= gap)
                sums[power] += mass;
            if (rise < -deepest_fall)
                break;
        }
}

/* Returns the size of the correction that it found. */
static double integrate_axis(zi_inla_conditional *self, int64_t axis)
{
    struct zi_inla_path *path = self->path;
    double sums[4] = {0}, mean = 0, sd = 0;
    for (int round = 0;
         round < MOST_REFINEMENTS && !(sd > ldexp(least_resolved * usual_spacing, 1 - round));
         round++) {
        sum_nodes(self, axis, ldexp(usual_spacing, -round), sums);
        mean = sums[1] / sums[0];
        sd = sqrt(sums[2] / sums[0] - mean * mean);
    }
    if (!(sd > 0 && (self->effects == 0 || sums[0] < most_mass * sqrt(2 * M_PI)))) {
        self->log_density = -INFINITY;
        return INFINITY;
    }
    self->skewness[axis] =
        (sums[3] / sums[0] - mean * (3 * sd * sd + mean * mean)) / (sd * sd * sd);
    self->log_density += log(sums[0] / sqrt(2 * M_PI));
    path->centre[axis] += mean;
    self->axis_sd[axis] = sd;
    path->across[axis] = 0;
    zi_axpy(self->rank, 1 / sums[0], path->across, path->cross_gradient);
    return zi_norm(self->rank, path->across) / sums[0] + fabs(mean) + fabs(sd - 1);
}

static void apply(zi_inla_conditional *self)
{
    const struct zi_inla_path *path = self->path;
    int64_t n = self->size, effects = self->effects;
    zi_copy(self->mean, self->x, n);
    const zi_laplace *laplace = self->laplace;
    for (int64_t i = 0; i < effects; i++) {
        double most =
            zi_mean_from_mode * sqrt(fabs(laplace->covariance[laplace->pattern.start[i]]));
        self->effect_mean[i] = laplace->mode[i] + limited(laplace->skew_shift[i], most);
    }
    for (int64_t k = 0; k < self->rank; k++) {
        double *root = self->root + k * n, *effect_root = self->effect_root + k * effects;
        double sd = self->axis_sd[k], shift = sd * path->cross_gradient[k];
        double centre = path->centre[k] + sd * limited(shift, zi_mean_from_mode);
        self->interaction = fmax(self->interaction, fabs(shift));
        zi_axpy(n, centre, root, self->mean);
        zi_axpy(effects, centre, effect_root, self->effect_mean);
        zi_axpy(n, sd - 1, root, root);
        zi_axpy(effects, sd - 1, effect_root, effect_root);
    }
}

static void correct_task(void *context, int64_t task, int worker)
{
    const zi_inla_conditional *self = context;
    zi_row_quadrature *rows = zi_row_quadrature_of(self->rows, self->laplace, task, worker);
    zi_normal_approximation normal = {self->laplace, self->x, self->tabulated};
    ZI_FOR_TASK_BLOCKS(b, self->laplace->latent->model, task)
    self->path->gains[b] = zi_row_correction(rows, &normal, b, self->path->slopes[b]);
}

/* Corrects the Laplace approximation and its gradient, after a visit to the origin. */
static zic_status correct_rows(zi_inla_conditional *self, zic_error **error)
{
    struct zi_inla_path *path = self->path;
    const zi_latent *latent = self->laplace->latent;
    ZI_CHECK(zi_team_run(self->laplace->team, zi_blocked_rows_tasks(latent->model), correct_task,
                         self, error));
    for (int64_t b = 0; b < latent->model->block_count; b++) {
        self->row_gain += path->gains[b];
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (latent->model->kernel.uses[c]) {
                zi_block_add_gradient(latent->model, b, c, path->slopes[b][c], path->x_gradient);
                zi_latent_add_gradient(latent, b, c, path->slopes[b][c], path->u_gradient);
            }
    }
    self->log_density += self->row_gain;
    project_gradients(self, self->axis_gradient);
    return ZIC_OK;
}

zic_status zi_inla_conditional_correct(zi_inla_conditional *conditional, zic_error **error)
{
    struct zi_inla_path *path = conditional->path;
    int64_t rank = conditional->rank;
    conditional->interaction = conditional->row_gain = 0;
    conditional->tabulated = zi_blocked_rows_tabulate(conditional->laplace->latent->model,
                                                      conditional->x, 3, &path->table, path->work);
    if (rank > 0)
        path->origin = visit(conditional, 0, 0);
    zi_copy(path->origin_slope, path->slope, rank);
    if (conditional->effects > 0)
        ZI_CHECK(correct_rows(conditional, error));
    conditional->log_density +=
        zi_dot(rank, conditional->axis_gradient, conditional->axis_gradient) / 2;
    zi_copy(path->centre, conditional->axis_gradient, rank);
    zi_fill(conditional->axis_sd, 1, rank);
    zi_fill(path->cross_gradient, 0, rank);
    zi_fill(conditional->skewness, 0, rank);
    /* The widest axes are the furthest from normal, but a field can make a normal one wider. */
    for (int64_t k = 0, quiet = 0; k < rank && quiet < QUIET_AXES; k++) {
        ZI_CHECK(zi_team_poll(conditional->laplace->team, error));
        quiet = integrate_axis(conditional, k) * (double)(rank - k) < negligible ? quiet + 1 : 0;
    }
    apply(conditional);
    return ZIC_OK;
}
