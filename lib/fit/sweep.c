/* Prepares and runs a sweep over a design's rows. */
#include "base/dense.h"
#include "fit/posterior.h"
#include "fit/predictors.h"

enum {
    MOST_DENSE_LEVELS = 16,
    MOST_TWIN_SEARCH = 256,
    MOST_ROTATED = 256,
    MOST_TASKS = 64,
    COARSE_DRAWS = 200
};

static int64_t find_twin(const zi_sweep *sweep, const zi_column_group *group)
{
    for (int64_t g = 0; g < zi_min(sweep->group_count, MOST_TWIN_SEARCH); g++) {
        const zi_column_group *other = sweep->placed[g].group;
        if (other->values.data == group->values.data &&
            other->values.stride == group->values.stride && other->codes == group->codes &&
            other->width == group->width)
            return sweep->placed[g].term;
    }
    return -1;
}

static zic_status place_groups(zi_sweep *sweep, zic_error **error)
{
    const zic_fit *fit = sweep->fit;
    zi_dense_terms *dense = &sweep->dense;
    int64_t most_groups = 0;
    for (int k = 0; k < ZI_PREDICTORS; k++)
        most_groups += zi_predictor_part(sweep->design, k)->group_count;
    sweep->placed = ZI_NEW(&sweep->pool, zi_placed_group, most_groups);
    dense->terms = ZI_NEW(&sweep->pool, zi_dense_term, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&sweep->pool, error));
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        const zi_design_part *part = zi_predictor_part(sweep->design, k);
        int64_t parameter = fit->first[k];
        for (int64_t g = 0; sweep->kernel->uses[k] && g < part->group_count; g++) {
            const zi_column_group *group = &part->groups[g];
            bool indexed = group->width > MOST_DENSE_LEVELS;
            int64_t twin = find_twin(sweep, group);
            sweep->placed[sweep->group_count++] =
                (zi_placed_group){group, k, parameter, indexed ? -1 : dense->count, twin};
            for (int64_t j = 0; !indexed && j < group->width; j++)
                dense->terms[dense->count++] = (zi_dense_term){parameter + j, k};
            sweep->indexed |= indexed;
            parameter += group->width;
        }
        dense->first[k + 1] = dense->count;
        /* A missing value in these columns shows in the predictor, so they need no scan. */
        if (k < ZI_DESIGN_PARTS && sweep->kernel->uses[k] && !sweep->indexed)
            sweep->unscanned.parts[k] = (zi_design_part){0};
    }
    return ZIC_OK;
}

/* Reflects the root's columns until the dense terms' rows are lower triangular, which halves the
 * work for each row. Forming the covariance instead would square the condition of collinear
 * columns. */
static void make_triangular(const zi_dense_terms *dense, int64_t size, double *normal)
{
    for (int64_t j = 0; j < zi_min(dense->count, dense->stride); j++) {
        int64_t length = dense->stride - j;
        double *pivot = dense->root + dense->terms[j].parameter * dense->stride + j;
        double norm = copysign(zi_norm(length, pivot), pivot[0]);
        if (norm == 0)
            continue;
        for (int64_t r = 0; r < length; r++)
            normal[r] = pivot[r] / norm + (r == 0);
        for (double *row = dense->root + j; row < dense->root + size * dense->stride;
             row += dense->stride)
            zi_axpy(length, -zi_dot(length, normal, row) / normal[0], normal, row);
        zi_fill(pivot + 1, 0, length - 1);
    }
}

static int64_t whole_groups(int64_t columns)
{
    return ((columns - 1) / ZI_ROOT_GROUP + 1) * ZI_ROOT_GROUP;
}

static zic_status lay_out_root(zi_sweep *sweep, zic_error **error)
{
    const zic_fit *fit = sweep->fit;
    zi_dense_terms *dense = &sweep->dense;
    int64_t size = fit->first[ZI_PREDICTORS];
    dense->width = dense->stride = whole_groups(fit->rank);
    dense->root = ZI_NEW(&sweep->pool, double, size * dense->stride);
    dense->first_used = ZI_NEW(&sweep->pool, int64_t, dense->stride / ZI_ROOT_GROUP);
    double *work = ZI_NEW(&sweep->pool, double, zi_max(size, dense->stride));
    ZI_CHECK(ZI_POOL_STATUS(&sweep->pool, error));
    for (int64_t j = 0; j < size; j++)
        for (int64_t r = 0; r < fit->rank; r++)
            dense->root[j * dense->stride + r] = fit->root[r * fit->size + j];
    /* The loadings of latent effects refer to the root as it is. */
    if (sweep->effects || dense->count > MOST_ROTATED)
        return ZIC_OK;
    make_triangular(dense, size, work);
    dense->width = zi_min(whole_groups(dense->count), dense->stride);
    for (int64_t first = 0; first < dense->width; first += ZI_ROOT_GROUP)
        dense->first_used[first / ZI_ROOT_GROUP] = first;
    for (int64_t j = 0; j < size; j++) {
        const double *rest = dense->root + j * dense->stride + dense->width;
        work[j] = zi_dot(dense->stride - dense->width, rest, rest);
    }
    sweep->rest_squares = dense->width < dense->stride ? work : NULL;
    return ZIC_OK;
}

int64_t zi_sweep_joint_draw(const zi_sweep *sweep, int64_t draw)
{
    return draw * sweep->fit->posterior->joint_count / sweep->draw_count;
}

static zic_status copy_draws(zi_sweep *sweep, zic_error **error)
{
    const zic_fit *fit = sweep->fit;
    sweep->draw_count = fit->posterior->joint_count;
    if (sweep->options & ZI_SWEEP_COARSE)
        sweep->draw_count = zi_min(sweep->draw_count, COARSE_DRAWS);
    sweep->draws = ZI_NEW(&sweep->pool, double, sweep->draw_count * fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&sweep->pool, error));
    for (int64_t d = 0; d < sweep->draw_count; d++)
        zi_posterior_joint_draw(fit, zi_sweep_joint_draw(sweep, d), sweep->draws + d * fit->size,
                                NULL, NULL);
    return ZIC_OK;
}

static zic_status check_observed(zi_sweep *sweep, zic_error **error)
{
    const zic_design *design = sweep->design;
    if (design->response.data == NULL)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the rows have no response `%s` to compare with",
                       sweep->fit->response_name);
    zi_model model = {.kernel = *sweep->kernel};
    zic_status status = zi_model_sort_rows(&model, design, sweep->team, error);
    sweep->fitted_rows = model.digest == sweep->fit->digest;
    bool has_frequencies = design->weights.data && design->weight_kind == ZIC_WEIGHTS_FREQUENCY;
    sweep->frequency = has_frequencies ? model.totals.weight : 0;
    zi_model_free(&model);
    return status;
}

static zic_status allocate_blocks(zi_sweep *sweep, zic_error **error)
{
    zi_pool *pool = &sweep->pool;
    int64_t blocks = (sweep->design->rows + ZI_BLOCK - 1) / ZI_BLOCK;
    int64_t least = sweep->mixes ? 1 : ZI_TASK_BLOCKS;
    sweep->tasks = zi_min(zi_max(blocks / least, 1), MOST_TASKS);
    int64_t workers = sweep->workers = sweep->tasks > 1 ? sweep->team->size : 1;
    sweep->ones = ZI_NEW_RAW(pool, double, ZI_STRIDE);
    sweep->blocks = ZI_NEW_RAW(pool, zi_predictors, workers);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_fill(sweep->ones, 1, ZI_STRIDE);
    for (zi_predictors *block = sweep->blocks; block < sweep->blocks + workers; block++) {
        block->sweep = sweep;
        block->worker = block - sweep->blocks;
        block->columns = ZI_NEW(pool, const double *, sweep->dense.count);
        block->storage = ZI_NEW_RAW(pool, double, sweep->dense.count *ZI_STRIDE);
        block->samples = ZI_NEW_RAW(pool, double, sweep->draw_count *(ZI_STRIDE + 1));
        block->factor_slopes = ZI_NEW_RAW(pool, zi_triangle, sweep->moved ? sweep->hyper_count : 0);
        block->start = block->loadings = NULL;
        if (sweep->indexed || sweep->effects) {
            block->start = ZI_NEW_RAW(pool, double, sweep->dense.width *ZI_STRIDE);
            block->loadings = ZI_NEW_RAW(pool, double, sweep->fit->rank *ZI_DESIGN_PARTS);
        }
    }
    return ZI_POOL_STATUS(pool, error);
}

int32_t zi_sweep_groups(const zic_prediction *prediction, unsigned options)
{
    if (options & ZI_SWEEP_FIXED)
        return ZIC_GROUPS_TYPICAL;
    if (options & ZI_SWEEP_AVERAGE && prediction->groups != ZIC_GROUPS_TYPICAL)
        return ZIC_GROUPS_POPULATION;
    if (prediction->groups != ZIC_GROUPS_AUTO)
        return prediction->groups;
    bool is_posterior = prediction->fit->posterior || zi_fit_is_gaussian(prediction->fit);
    return options & ZI_SWEEP_REPLICATE && !is_posterior ? ZIC_GROUPS_NEW : ZIC_GROUPS_KNOWN;
}

/* A replicate of the data needs to know which rows share a group, even if that is a new one. */
static zic_status check_groups(const zic_prediction *prediction, unsigned options,
                               zic_error **error)
{
    int32_t groups = zi_sweep_groups(prediction, options & ~(unsigned)ZI_SWEEP_FIXED);
    bool replicate = options & (ZI_SWEEP_REPLICATE | ZI_SWEEP_FIXED);
    if (prediction->design->without_groups == NULL || prediction->fit->latent == NULL ||
        groups == ZIC_GROUPS_TYPICAL || (groups != ZIC_GROUPS_KNOWN && !replicate))
        return ZIC_OK;
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "%s (without it, choose %s with --groups or zic_prediction_set_groups)",
                   prediction->design->without_groups,
                   replicate ? "typical" : "population, new or typical");
}

zic_status zi_sweep_init(zi_sweep *sweep, const zic_prediction *prediction, unsigned options,
                         zic_error **error)
{
    const zic_fit *fit = prediction->fit;
    *sweep = (zi_sweep){.prediction = prediction,
                        .fit = fit,
                        .design = prediction->design,
                        .kernel = &prediction->kernel,
                        .ops = ZI_ISA_SELECT(zi_predictor_ops, prediction->kernel.isa),
                        .walk = ZI_ISA_SELECT(zi_walk_ops, prediction->kernel.isa),
                        .team = prediction->team ? prediction->team : &sweep->own_team,
                        .options = options,
                        .groups = zi_sweep_groups(prediction, options),
                        .rounds = 1,
                        .unscanned = *prediction->design};
    if (prediction->team == NULL)
        zi_spec_start_team(&prediction->spec, sweep->team);
    ZI_CHECK(check_groups(prediction, options, error));
    sweep->gaussian = zi_fit_is_gaussian(fit) && !(options & (ZI_SWEEP_AVERAGE | ZI_SWEEP_FIXED));
    bool by_draws = fit->posterior && !(options & ZI_SWEEP_FIXED);
    sweep->mixes = sweep->gaussian || by_draws;
    if (sweep->gaussian)
        sweep->options |= ZI_SWEEP_ERRORS;
    if (by_draws) {
        sweep->options &= ~(unsigned)ZI_SWEEP_ERRORS;
        ZI_CHECK(copy_draws(sweep, error));
    }
    if (options & ZI_SWEEP_OBSERVED)
        ZI_CHECK(check_observed(sweep, error));
    ZI_CHECK(place_groups(sweep, error));
    if (fit->latent && sweep->groups != ZIC_GROUPS_TYPICAL)
        ZI_CHECK(zi_sweep_bind_effects(sweep, error));
    if (sweep->options & ZI_SWEEP_ERRORS && !(options & ZI_SWEEP_AVERAGE))
        ZI_CHECK(lay_out_root(sweep, error));
    return allocate_blocks(sweep, error);
}

void zi_sweep_free(zi_sweep *sweep)
{
    if (sweep->team == &sweep->own_team)
        zi_team_destroy(sweep->team);
    zi_pool_free(&sweep->pool);
}

typedef struct {
    zi_sweep *sweep;
    zi_visit visit;
    void *context;
    _Atomic int64_t done;
} sweep_job;

static void visit_task(void *context, int64_t task, int worker)
{
    sweep_job *job = context;
    zi_sweep *sweep = job->sweep;
    zi_predictors *block = &sweep->blocks[sweep->tasks > 1 ? worker : 0];
    int64_t blocks = (sweep->design->rows + ZI_BLOCK - 1) / ZI_BLOCK;
    for (int64_t b = task * blocks / sweep->tasks; b < (task + 1) * blocks / sweep->tasks; b++) {
        zi_predictors_load(block, b * ZI_BLOCK);
        job->visit(job->context, block, task);
        double done = (double)sweep->round + (double)++job->done / (double)blocks;
        if (sweep->team == &sweep->own_team)
            zi_team_set_fraction(sweep->team, done / (double)sweep->rounds);
        if (zi_team_poll(sweep->team, NULL) != ZIC_OK)
            return;
    }
}

zic_status zi_sweep_run(zi_sweep *sweep, const char *stage, zi_visit visit, void *context,
                        zic_error **error)
{
    sweep_job job = {sweep, visit, context};
    ZI_CHECK(ZI_POOL_STATUS(&sweep->pool, error));
    if (sweep->team == &sweep->own_team)
        zi_team_set_stage(sweep->team, stage);
    ZI_CHECK(zi_team_run(sweep->team, sweep->tasks, visit_task, &job, error));
    return zi_team_poll(sweep->team, error);
}

double *zi_sweep_new_sums(zi_sweep *sweep, int64_t width)
{
    return ZI_NEW(&sweep->pool, double, sweep->tasks *width);
}

void zi_sweep_add_sums(const zi_sweep *sweep, int64_t width, double *sums)
{
    for (int64_t task = 1; task < sweep->tasks; task++)
        zi_axpy(width, 1, sums + task * width, sums);
}

void zi_sweep_loadings(const zi_sweep *sweep, const double *gradient, double *loadings)
{
    const zic_fit *fit = sweep->fit;
    for (int64_t r = 0; r < fit->rank; r++)
        loadings[r] =
            sweep->hyper_count > 0
                ? zi_dot(sweep->hyper_count, fit->latent->hyper_root + r * sweep->hyper_count,
                         gradient + fit->size)
                : 0;
    /* An average at one level of a wide factor has few slopes that are not 0. */
    for (int64_t j = 0; j < fit->first[ZI_PREDICTORS]; j++)
        for (int64_t r = 0; gradient[j] != 0 && r < fit->rank; r++)
            loadings[r] += gradient[j] * fit->root[r * fit->size + j];
}
