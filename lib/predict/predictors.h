/* Turns a fit and a design into blocks of linear predictors with their uncertainty. Every
 * prediction and check is a pass over these blocks, which keep the design's order of rows. */
#pragma once

#include "predict/needs.h"
#include "predict/predictor_ops.h"
#include "predict/recurrence.h"
#include "result/absorbed.h"
#include "result/row_effects.h"

/* For central differences in working hyperparameters, which are of order 1. */
#define ZI_HYPER_STEP 1e-4

/* For each row, a symmetric or lower triangular matrix over the design's parts. */
#define ZI_PAIR(row, column) ((row) * ((row) + 1) / 2 + (column))
typedef struct {
    double at[ZI_PAIR(ZI_DESIGN_PARTS, 0)][ZI_STRIDE];
} zi_triangle;

/* Replaces covariances by their Cholesky factors. They may be singular. */
void zi_triangle_factor(int rows, zi_triangle *triangle);

/* A function of a block's predictors, with its derivatives. */
typedef struct {
    double value[ZI_STRIDE], slope[ZI_PREDICTORS][ZI_STRIDE];
    bool averaged;            /* over unseen effects; only then is the next member valid */
    zi_triangle factor_slope; /* in the entries of their Cholesky factor */
} zi_value_and_gradient;

/* Nested steps of an evaluation each have a zi_value_and_gradient of their own. */
enum {
    ZI_AT_NODE,
    ZI_AT_DIVISOR,
    ZI_AT_SAMPLE,
    ZI_AT_RESULT,
    ZI_AT_COUNT
};

/* A value of `incomplete`: the row has all that it needs, but breaks an aliased column's identity.
 */
enum {
    ZI_ROW_INESTIMABLE = 2
};

typedef struct zi_prediction_pass zi_prediction_pass;

/* One block, and one thread's scratch. Arrays are valid as far as `padded`. */
typedef struct {
    const zi_prediction_pass *pass;
    int64_t worker, first;
    int count, padded;
    uint8_t incomplete[ZI_BLOCK]; /* such a row's predictors are 0 */
    bool any_incomplete;
    double predictor[ZI_PREDICTORS][ZI_STRIDE], trials[ZI_STRIDE];
    bool unbounded[ZI_BLOCK]; /* the row has a value, but its count part has no estimate */
    double flat[ZI_PREDICTORS]
               [ZI_STRIDE]; /* products with the fit's flat direction, if it has one */
    int8_t level_states[ZI_DESIGN_PARTS][ZI_BLOCK]; /* of absorbed factors, as zi_absorbed_row */
    /* Where that is infinite: how many rows like this one would say as much as its whole level. */
    double level_rows[ZI_DESIGN_PARTS][ZI_BLOCK];

    /* The covariance of effects that no data have seen, its Cholesky factor, and that factor's
     * derivative in each hyperparameter if the pass has `moved`. */
    bool has_unseen;
    zi_triangle unseen, factor, *factor_slopes;
    /* The factor of the part of that which spreads a prediction, where the pass averages the rest.
     */
    zi_triangle spread;
    /* While trends are held, `unseen` lacks their drift, and in a row that they forecast nothing
     * is averaged over but unseen effects. */
    bool holds_trends, forecast[ZI_BLOCK];

    zi_kernel_work kernel;
    zi_recurrence walk;
    zi_value_and_gradient function[ZI_AT_COUNT];
    zi_triangle triangle;
    double *samples; /* ZI_STRIDE for each draw, then one more value for each */

    /* The rest is private. */
    const double **columns;
    double *storage, *start, *loadings;
} zi_predictors;

/* Options of a pass, as bits. */
enum {
    ZI_PREDICT_ERRORS = 1,
    ZI_PREDICT_COARSE = 2,   /* a posterior is thinned, for work that is slow at each draw */
    ZI_PREDICT_OBSERVED = 4, /* the design must have a valid response and valid weights */
    ZI_PREDICT_SUMS = 8,     /* the caller projects gradients, and wants no row's own error */
    ZI_PREDICT_FIXED = 16, /* no posterior, and no effects but the population's: see simulator.h */
    /* Kept effects are averaged over their distribution given the data, not held at its mode. */
    ZI_PREDICT_CONDITIONAL_MEAN = 32,
    /* On the fitted rows, kept effects take one draw from that distribution instead. */
    ZI_PREDICT_ONE_DRAW = 64,
    /* Only the probabilities of the observed counts matter, which every fitted row has. */
    ZI_PREDICT_LIKELIHOOD = 128,
    ZI_PREDICT_POINT = 256 /* no posterior, as the caller sets `parameters` and `drawn_effects` */
};

/* The needs and options of work on the distribution of the observed counts. */
#define ZI_CHECK_NEEDS ((zi_needs){ZIC_USE_CHECKS, ZI_EVERY_PART})
#define ZI_PREDICT_CHECK                                                                           \
    (ZI_PREDICT_OBSERVED | ZI_PREDICT_COARSE | ZI_PREDICT_CONDITIONAL_MEAN | ZI_PREDICT_LIKELIHOOD)

/* Where a column group of the design goes. */
typedef struct {
    const zi_column_group *group;
    int predictor;
    int64_t parameter;
    int64_t term; /* its first dense term, or -1 for a factor that is read by index */
    int64_t twin; /* an earlier term with the same columns, or -1 */
} zi_placed_group;

struct zi_prediction_pass {
    zi_pool pool; /* the caller may use it too */
    const zic_prediction *prediction;
    const zic_fit *fit;
    const zic_design *design; /* the prediction's, as zi_design_for_needs leaves it */
    const zi_kernel *kernel;
    const zi_predictor_ops *ops;
    const zi_recurrence_ops *walk;
    zi_team *team;
    unsigned options;
    int32_t use;              /* ZIC_USE */
    bool uses[ZI_PREDICTORS]; /* the others stay at 0 */
    bool population;          /* some term is averaged over, and does not spread a prediction */
    int64_t tasks;            /* it depends on the rows alone */
    int64_t workers;
    int64_t hyper_count;
    int64_t draw_count; /* 0 without draws */
    bool gaussian;      /* a posterior without draws */
    bool mixes;         /* some row's distribution is an average, over effects or a posterior */
    bool drifts;        /* some row has a trend's drift: see zi_term */
    bool fitted_rows;   /* with ZI_PREDICT_OBSERVED: these are the rows of the fit */
    /* The terms that are not the population's; NULL if there are none. */
    zi_row_effects *spread;
    const double *parameters, *drawn_effects; /* the second is NULL for the fitted effects */
    int64_t round, rounds; /* for progress, where the caller runs the pass several times */

    /* The rest is private. */
    zi_team own_team;
    int64_t group_count;
    zi_placed_group *placed;
    bool indexed;
    zi_dense_terms dense;
    double *ones, *draws;
    double *rest_squares; /* of each row of the root beyond dense.width; NULL if there is no rest */
    zi_covariance
        level_root; /* the sparse columns that only indexed factors have; part of that rest */
    zi_row_effects *effects, *effect_errors, **moved;
    const zi_schur_inverse *level_inverse; /* of absorbed effects, with ZI_PREDICT_ERRORS */
    zi_predictors *blocks;
};

/* Free the pass even after a failure. */
zic_status zi_prediction_pass_init(zi_prediction_pass *pass, const zic_prediction *prediction,
                                   zi_needs needs, unsigned options, zic_error **error);
void zi_prediction_pass_free(zi_prediction_pass *pass);

/* Maps the effects again, into `scratch`, after the values of the design's rows have changed. */
zic_status zi_prediction_pass_rebind(zi_prediction_pass *pass, zi_pool *scratch, zic_error **error);

/* Calls `visit` on each block, loaded at the fit's estimates. A task's blocks come in order. */
typedef void (*zi_visit)(void *context, zi_predictors *block, int64_t task);
zic_status zi_prediction_pass_run(zi_prediction_pass *pass, const char *stage, zi_visit visit,
                                  void *context, zic_error **error);

/* Zeroed room for `width` sums in each task, and their total in order, left in the first task's. */
double *zi_prediction_pass_new_sums(zi_prediction_pass *pass, int64_t width);
void zi_prediction_pass_add_sums(const zi_prediction_pass *pass, int64_t width, double *sums);

/* The posterior's joint draw behind one of the pass's. */
int64_t zi_prediction_pass_joint_draw(const zi_prediction_pass *pass, int64_t draw);

/* Reads the rows from `first`, and sets their predictors at the fit's estimates. */
void zi_predictors_load(zi_predictors *block, int64_t first);

/* Holds trends at their forecasts, as a mean or a variance needs, or releases them. It may load the
 * block again. */
void zi_predictors_hold_trends(zi_predictors *block, bool held);

/* Moves the predictors at one of the pass's draws by a random drift of the trends that are held. */
void zi_predictors_add_drift(zi_predictors *block, int64_t draw, zi_random *random);

/* Sets the predictors to the offsets and fixed effects alone, at given coefficients. */
void zi_predictors_set_fixed(zi_predictors *block, const double *parameters);

/* Sets the predictors at one of the pass's draws, and the factor in block->triangle. Returns that
 * factor, or NULL if nothing is unseen. */
const zi_triangle *zi_predictors_set_draw(zi_predictors *block, int64_t draw);

/* The same factor at any working hyperparameters. */
const zi_triangle *zi_predictors_factor_at(zi_predictors *block, const double *hyper);

/* The variance of a function's estimate, by the delta method. It needs ZI_PREDICT_ERRORS. */
void zi_predictors_variance(zi_predictors *block, const zi_value_and_gradient *function,
                            double *variance);

/* Adds the gradient of a weighted sum: in the fit's parameters, then in working hyperparameters or
 * in absorbed effects. */
void zi_predictors_project(const zi_predictors *block, const zi_value_and_gradient *function,
                           const double *weight, double *gradient);

/* The length of such a gradient. */
static inline int64_t zi_gradient_length(const zic_fit *fit)
{
    return fit->size + (fit->latent     ? fit->latent->terms.hyper_count
                        : fit->absorbed ? fit->absorbed->size
                                        : 0);
}

/* Turns one into fit->covariance.rank loadings, whose products are covariances. */
void zi_gradient_loadings(const zic_fit *fit, const double *gradient, double *loadings);

/* The rows' weights, which are 0 in incomplete rows and the padding. With ZI_PREDICT_OBSERVED they
 * are also 0 without a response, and `y`, which may be NULL, gets the response or 0. */
void zi_predictors_weights(const zi_predictors *block, double *weight, double *y);

/* Copies results to the block's rows of `target`, which may be NULL, with NaN in incomplete rows.
 */
void zi_predictors_deliver(const zi_predictors *block, const double *results, double *target);

/* What two parameters' covariance has from the root beyond dense.width, and from level_root. */
double zi_rest_covariance(const zi_prediction_pass *pass, int64_t i, int64_t j);

/* The steps that concern absorbed effects. The second continues a product with the fit's null
 * direction, which it makes infinite where the levels' sum is not determined. */
void zi_predictors_add_absorbed(zi_predictors *block);
void zi_predictors_add_absorbed_identity(const zi_predictors *block, double (*product)[ZI_STRIDE]);
/* Continues the product with the flat direction, which the effects follow if a reference level
 * diverges. */
void zi_predictors_add_absorbed_flat(zi_predictors *block);
void zi_predictors_add_absorbed_errors(zi_predictors *block, const zi_value_and_gradient *function,
                                       double *variance);
void zi_predictors_project_absorbed(const zi_predictors *block,
                                    const zi_value_and_gradient *function, const double *weight,
                                    double *gradient);

/* The steps that concern latent effects. */
zic_status zi_prediction_pass_draw_once(zi_prediction_pass *pass, zic_error **error);
zic_status zi_prediction_pass_bind_effects(zi_prediction_pass *pass, zic_error **error);
void zi_predictors_add_effects(zi_predictors *block);
void zi_predictors_add_effect_errors(zi_predictors *block, const zi_value_and_gradient *function,
                                     double *variance);

/* The derivative of an averaged function in a working hyperparameter, for one row. */
double zi_predictors_hyper_slope(const zi_predictors *block, const zi_value_and_gradient *function,
                                 int64_t hyper, int row);
