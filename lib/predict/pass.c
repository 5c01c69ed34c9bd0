/* Prepares and runs a pass over a design's rows. */
#include "base/memory.h"
#include "linalg/dense.h"
#include "linalg/qr.h"
#include "predict/predictors.h"
#include "predict/treatment.h"
#include "result/posterior.h"
#include "result/small_sample.h"

enum {
    MOST_DENSE_LEVELS = 16, /* a wider factor is read by index, not as columns of indicators */
    MOST_TWIN_SEARCH = 256, /* bounds the quadratic search for columns that parts share */
    MOST_ROTATED = 256,     /* beyond so many columns, the cubic cost of make_triangular tells */
    MOST_TASKS = 64,        /* each has its own sums, which are added in order */
    COARSE_DRAWS = 200      /* of a thinned posterior */
};

static int64_t find_twin(const zi_prediction_pass *pass, const zi_column_group *group)
{
    for (int64_t g = 0; g < zi_min(pass->group_count, MOST_TWIN_SEARCH); g++) {
        const zi_column_group *other = pass->placed[g].group;
        if (other->values.data == group->values.data &&
            other->values.stride == group->values.stride && other->codes == group->codes &&
            other->width == group->width)
            return pass->placed[g].term;
    }
    return -1;
}

static zic_status place_groups(zi_prediction_pass *pass, zic_error **error)
{
    const zic_fit *fit = pass->fit;
    zi_dense_terms *dense = &pass->dense;
    int64_t most_groups = 0;
    for (int k = 0; k < ZI_PREDICTORS; k++)
        most_groups += zi_predictor_part(pass->design, k)->group_count;
    pass->placed = ZI_NEW(&pass->pool, zi_placed_group, most_groups);
    dense->terms = ZI_NEW(&pass->pool, zi_dense_term, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        const zi_design_part *part = zi_predictor_part(pass->design, k);
        int64_t parameter = fit->first[k];
        for (int64_t g = 0; pass->uses[k] && g < part->group_count; g++) {
            const zi_column_group *group = &part->groups[g];
            if (group->width > 0 &&
                zi_column_is_zeroed(pass->prediction, k, fit->names[parameter], &pass->pool)) {
                parameter += group->width;
                continue;
            }
            bool indexed = group->width > MOST_DENSE_LEVELS;
            int64_t twin = find_twin(pass, group);
            pass->placed[pass->group_count++] =
                (zi_placed_group){group, k, parameter, indexed ? -1 : dense->count, twin};
            for (int64_t j = 0; !indexed && j < group->width; j++)
                dense->terms[dense->count++] = (zi_dense_term){parameter + j, k};
            pass->indexed |= indexed;
            parameter += group->width;
        }
        dense->first[k + 1] = dense->count;
    }
    return ZI_POOL_STATUS(&pass->pool, error);
}

/* Rotates the root's columns until the dense terms' rows are lower triangular, which halves the
 * work for each row. Forming the covariance instead would square the condition of collinear
 * columns. */
static void make_triangular(const zi_dense_terms *dense, int64_t size, zi_pool *pool)
{
    double *rows = ZI_NEW_RAW(pool, double, dense->count * dense->stride);
    for (int64_t j = 0; rows && j < dense->count; j++)
        zi_copy(rows + j * dense->stride, dense->root + dense->terms[j].parameter * dense->stride,
                dense->stride);
    zi_qr_rotate(pool, dense->stride, dense->count, rows, size, dense->root);
    for (int64_t j = 0; j < zi_min(dense->count, dense->stride); j++)
        zi_fill(dense->root + dense->terms[j].parameter * dense->stride + j + 1, 0,
                dense->stride - j - 1);
}

static int64_t whole_groups(int64_t columns)
{
    return ((columns - 1) / ZI_ROOT_GROUP + 1) * ZI_ROOT_GROUP;
}

/* Leaves in level_root the sparse columns of the covariance's root that no dense term has. Returns
 * each other sparse column's place in the dense root, and sets `*count` to their number. */
static int32_t *split_root(zi_prediction_pass *pass, int64_t *count)
{
    const zi_covariance *v = &pass->fit->covariance;
    int32_t *place = ZI_NEW_RAW(&pass->pool, int32_t, v->sparse);
    double *values = zi_pool_copy(&pass->pool, v->value, v->start[v->size], sizeof *values);
    if (pass->pool.failed)
        return NULL;
    memset(place, -1, (size_t)v->sparse * sizeof *place);
    for (int64_t t = 0; t < pass->dense.count; t++) {
        int64_t j = pass->dense.terms[t].parameter;
        for (int64_t e = v->start[j]; e < v->start[j + 1]; e++)
            if (place[v->column[e]] < 0)
                place[v->column[e]] = (int32_t)(*count)++;
    }
    for (int64_t e = 0; e < v->start[v->size]; e++)
        values[e] = place[v->column[e]] < 0 ? values[e] : 0;
    pass->level_root =
        (zi_covariance){v->size, v->sparse, NULL, v->sparse, v->start, v->column, values};
    return place;
}

/* Row j of the root without the columns that split_root took, of which it left `count`. */
static void copy_split_row(const zi_covariance *v, int64_t j, const int32_t *place, int64_t count,
                           double *row)
{
    for (int64_t e = v->start[j]; e < v->start[j + 1]; e++)
        if (place[v->column[e]] >= 0)
            row[place[v->column[e]]] += v->value[e];
    for (int64_t k = 0; k < v->rank - v->sparse; k++)
        row[count + k] = v->dense[k * v->size + j];
}

double zi_rest_covariance(const zi_prediction_pass *pass, int64_t i, int64_t j)
{
    const zi_dense_terms *dense = &pass->dense;
    const double *rest = dense->root + dense->width;
    return zi_dot(dense->stride - dense->width, rest + i * dense->stride,
                  rest + j * dense->stride) +
           zi_covariance_entry(&pass->level_root, i, j);
}

static zic_status lay_out_root(zi_prediction_pass *pass, zic_error **error)
{
    const zic_fit *fit = pass->fit;
    const zi_covariance *v = &fit->covariance;
    zi_dense_terms *dense = &pass->dense;
    int64_t size = fit->first[ZI_PREDICTORS], shared = 0;
    /* The loadings of latent effects, and a small sample's matrices, refer to the root as it is. */
    bool as_it_is = pass->effects || fit->absorbed || zi_small_sample_varies(fit->small_sample) ||
                    dense->count > MOST_ROTATED;
    const int32_t *place = !as_it_is && v->sparse > 0 ? split_root(pass, &shared) : NULL;
    dense->width = dense->stride = whole_groups(place ? shared + v->rank - v->sparse : v->rank);
    ZI_CHECK(zi_require_memory((double)size * (double)dense->stride,
                               "the covariance behind these predictions' errors",
                               "absorb the widest factors with fe()", error));
    dense->root = ZI_NEW(&pass->pool, double, size * dense->stride);
    dense->first_used = ZI_NEW(&pass->pool, int64_t, dense->stride / ZI_ROOT_GROUP);
    double *squares = ZI_NEW(&pass->pool, double, size);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    for (int64_t j = 0; j < size; j++)
        if (place)
            copy_split_row(v, j, place, shared, dense->root + j * dense->stride);
        else
            zi_covariance_add_row(v, j, 1, dense->root + j * dense->stride);
    if (as_it_is)
        return ZIC_OK;
    make_triangular(dense, size, &pass->pool);
    dense->width = zi_min(whole_groups(dense->count), dense->stride);
    for (int64_t first = 0; first < dense->width; first += ZI_ROOT_GROUP)
        dense->first_used[first / ZI_ROOT_GROUP] = first;
    for (int64_t j = 0; j < size; j++)
        squares[j] = zi_rest_covariance(pass, j, j);
    pass->rest_squares = place || dense->width < dense->stride ? squares : NULL;
    return ZI_POOL_STATUS(&pass->pool, error);
}

int64_t zi_prediction_pass_joint_draw(const zi_prediction_pass *pass, int64_t draw)
{
    return draw * pass->fit->posterior->joint_count / pass->draw_count;
}

static zic_status copy_draws(zi_prediction_pass *pass, zic_error **error)
{
    const zic_fit *fit = pass->fit;
    pass->draw_count = fit->posterior->joint_count;
    if (pass->options & ZI_PREDICT_COARSE)
        pass->draw_count = zi_min(pass->draw_count, COARSE_DRAWS);
    pass->draws = ZI_NEW(&pass->pool, double, pass->draw_count * fit->size);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    for (int64_t d = 0; d < pass->draw_count; d++)
        zi_posterior_joint_draw(fit, zi_prediction_pass_joint_draw(pass, d),
                                pass->draws + d * fit->size, NULL, NULL);
    return ZIC_OK;
}

static zic_status check_observed(zi_prediction_pass *pass, zic_error **error)
{
    const zic_design *design = pass->design;
    uint64_t digest;
    if (design->response.data == NULL)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the rows have no response `%s` to compare with",
                       pass->fit->response_name);
    ZI_CHECK(zi_design_digest(design, pass->kernel, pass->team, &digest, error));
    pass->fitted_rows = digest == pass->fit->digest;
    return ZIC_OK;
}

static zic_status allocate_blocks(zi_prediction_pass *pass, zic_error **error)
{
    zi_pool *pool = &pass->pool;
    int64_t blocks = (pass->design->rows + ZI_BLOCK - 1) / ZI_BLOCK;
    int64_t least = pass->mixes ? 1 : ZI_TASK_BLOCKS;
    pass->tasks = zi_min(zi_max(blocks / least, 1), MOST_TASKS);
    int64_t workers = pass->workers = pass->tasks > 1 ? pass->team->size : 1;
    pass->ones = ZI_NEW_RAW(pool, double, ZI_STRIDE);
    pass->blocks = ZI_NEW_RAW(pool, zi_predictors, workers);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_fill(pass->ones, 1, ZI_STRIDE);
    for (zi_predictors *block = pass->blocks; block < pass->blocks + workers; block++) {
        block->pass = pass;
        block->worker = block - pass->blocks;
        block->holds_trends = false;
        memset(block->forecast, 0, sizeof block->forecast);
        block->columns = ZI_NEW(pool, const double *, pass->dense.count);
        block->storage = ZI_NEW_RAW(pool, double, pass->dense.count *ZI_STRIDE);
        block->samples = ZI_NEW_RAW(pool, double, pass->draw_count *(ZI_STRIDE + 1));
        block->factor_slopes =
            ZI_NEW_RAW(pool, zi_triangle, pass->effects ? pass->fit->latent->terms.hyper_count : 0);
        block->start = block->loadings = NULL;
        if (pass->indexed || pass->effects || pass->fit->absorbed ||
            zi_small_sample_varies(pass->fit->small_sample)) {
            block->start = ZI_NEW_RAW(pool, double, pass->dense.width *ZI_STRIDE);
            block->loadings = ZI_NEW_RAW(pool, double, pass->fit->covariance.rank *ZI_DESIGN_PARTS);
        }
    }
    return ZI_POOL_STATUS(pool, error);
}

/* Decides what a row's distribution is an average over. */
static zic_status choose_mixture(zi_prediction_pass *pass, zic_error **error)
{
    const zic_fit *fit = pass->fit;
    unsigned options = pass->options;
    if (options & (ZI_PREDICT_FIXED | ZI_PREDICT_POINT))
        return ZIC_OK;
    if (options & ZI_PREDICT_ONE_DRAW && pass->fitted_rows &&
        zi_any_term_is(pass->prediction, pass->use, ZIC_GROUPS_KNOWN)) {
        pass->options &= ~(unsigned)ZI_PREDICT_CONDITIONAL_MEAN;
        return zi_prediction_pass_draw_once(pass, error);
    }
    pass->gaussian = zi_fit_is_gaussian(fit) && !(options & ZI_PREDICT_SUMS);
    pass->mixes = pass->gaussian || fit->posterior;
    /* A posterior's own average takes in the effects. */
    if (pass->mixes)
        pass->options &= ~(unsigned)ZI_PREDICT_CONDITIONAL_MEAN;
    if (pass->gaussian)
        pass->options |= ZI_PREDICT_ERRORS;
    if (fit->posterior == NULL)
        return ZIC_OK;
    pass->options &= ~(unsigned)ZI_PREDICT_ERRORS;
    return copy_draws(pass, error);
}

zic_status zi_prediction_pass_init(zi_prediction_pass *pass, const zic_prediction *prediction,
                                   zi_needs needs, unsigned options, zic_error **error)
{
    const zic_fit *fit = prediction->fit;
    *pass = (zi_prediction_pass){.prediction = prediction,
                                 .fit = fit,
                                 .kernel = &prediction->kernel,
                                 .ops = ZI_ISA_SELECT(zi_predictor_ops, prediction->kernel.isa),
                                 .walk = ZI_ISA_SELECT(zi_recurrence_ops, prediction->kernel.isa),
                                 .team = prediction->team ? prediction->team : &pass->own_team,
                                 .options = options,
                                 .use = needs.use,
                                 .parameters = fit->estimate,
                                 .rounds = 1};
    if (prediction->team == NULL)
        zi_spec_start_team(&prediction->spec, pass->team);
    for (int k = 0; k < ZI_PREDICTORS; k++)
        pass->uses[k] = pass->kernel->uses[k] && (k >= ZI_DESIGN_PARTS || needs.parts >> k & 1);
    if (needs.use == ZIC_USE_CHECKS || needs.use == ZIC_USE_SIMULATION)
        ZI_CHECK(zi_fit_require_likelihood(
            fit, needs.use == ZIC_USE_CHECKS ? "a check" : "a simulation", error));
    ZI_CHECK(zi_design_for_needs(prediction, needs, &pass->pool, &pass->design, error));
    ZI_CHECK(zi_fit_adapt_design(fit, &pass->design, &pass->pool, error));
    if (options & ZI_PREDICT_OBSERVED)
        ZI_CHECK(check_observed(pass, error));
    ZI_CHECK(choose_mixture(pass, error));
    ZI_CHECK(place_groups(pass, error));
    if (fit->latent)
        ZI_CHECK(zi_prediction_pass_bind_effects(pass, error));
    if (pass->options & ZI_PREDICT_ERRORS)
        ZI_CHECK(lay_out_root(pass, error));
    if (pass->options & ZI_PREDICT_ERRORS && fit->absorbed)
        pass->level_inverse = zi_schur_inverse_new(&pass->pool, &fit->absorbed->information);
    return allocate_blocks(pass, error);
}

zic_status zi_prediction_pass_rebind(zi_prediction_pass *pass, zi_pool *scratch, zic_error **error)
{
    if (pass->fit->latent == NULL)
        return ZIC_OK;
    zi_pool own = pass->pool;
    pass->pool = *scratch;
    pass->moved = NULL;
    pass->hyper_count = 0;
    pass->mixes = pass->gaussian || pass->draw_count > 0;
    zic_status status = zi_prediction_pass_bind_effects(pass, error);
    *scratch = pass->pool;
    pass->pool = own;
    return status;
}

void zi_prediction_pass_free(zi_prediction_pass *pass)
{
    if (pass->team == &pass->own_team)
        zi_team_destroy(pass->team);
    zi_pool_free(&pass->pool);
}

typedef struct {
    zi_prediction_pass *pass;
    zi_visit visit;
    void *context;
    _Atomic int64_t done;
} pass_job;

static void visit_task(void *context, int64_t task, int worker)
{
    pass_job *job = context;
    zi_prediction_pass *pass = job->pass;
    zi_predictors *block = &pass->blocks[pass->tasks > 1 ? worker : 0];
    int64_t blocks = (pass->design->rows + ZI_BLOCK - 1) / ZI_BLOCK;
    for (int64_t b = task * blocks / pass->tasks; b < (task + 1) * blocks / pass->tasks; b++) {
        zi_predictors_load(block, b * ZI_BLOCK);
        job->visit(job->context, block, task);
        double done = (double)pass->round + (double)++job->done / (double)blocks;
        if (pass->team == &pass->own_team)
            zi_team_set_fraction(pass->team, done / (double)pass->rounds);
        if (zi_team_poll(pass->team, NULL) != ZIC_OK)
            return;
    }
}

zic_status zi_prediction_pass_run(zi_prediction_pass *pass, const char *stage, zi_visit visit,
                                  void *context, zic_error **error)
{
    pass_job job = {pass, visit, context};
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    if (pass->team == &pass->own_team)
        zi_team_set_stage(pass->team, stage);
    ZI_CHECK(zi_team_run(pass->team, pass->tasks, visit_task, &job, error));
    return zi_team_poll(pass->team, error);
}

double *zi_prediction_pass_new_sums(zi_prediction_pass *pass, int64_t width)
{
    return ZI_NEW(&pass->pool, double, pass->tasks *width);
}

void zi_prediction_pass_add_sums(const zi_prediction_pass *pass, int64_t width, double *sums)
{
    for (int64_t task = 1; task < pass->tasks; task++)
        zi_axpy(width, 1, sums + task * width, sums);
}

void zi_gradient_loadings(const zic_fit *fit, const double *gradient, double *loadings)
{
    int64_t hypers = fit->latent ? fit->latent->terms.hyper_count : 0;
    for (int64_t r = 0; r < fit->covariance.rank; r++)
        loadings[r] =
            hypers > 0 ? zi_dot(hypers, fit->latent->hyper_root + r * hypers, gradient + fit->size)
                       : 0;
    /* An average at one level of a wide factor has few slopes that are not 0. */
    for (int64_t j = 0; j < fit->first[ZI_PREDICTORS]; j++) {
        double slope = gradient[j];
        for (int64_t level = 0; fit->absorbed && level < fit->absorbed->size; level++)
            slope += gradient[fit->size + level] * fit->absorbed->slopes[level * fit->size + j];
        if (slope != 0)
            zi_covariance_add_row(&fit->covariance, j, slope, loadings);
    }
}
