/* A latent term: effects u ~ N(0, Q(hyperparameters)^-1), and a sparse map from them to rows.
 *
 * A term holds no rows and nothing of its design, so a fit keeps it. It is immutable once made.
 * Hyperparameters are in working coordinates, which are unbounded and of order 1, unless they are
 * called natural. */
#pragma once

#include "base/text.h"
#include "data/design.h"
#include "linalg/factor.h"
#include "prior/bayes_options.h"
#include "prior/distance.h"

#include <jansson.h>

/* The most correlated effects that one group may have. */
enum {
    ZI_MOST_GROUP_EFFECTS = 32
};

/* What a hyperparameter is, and the function of its natural value that is its working coordinate
 * in a posterior. */
enum {
    ZI_HYPER_SD,              /* log */
    ZI_HYPER_RANGE,           /* log */
    ZI_HYPER_PROPORTION,      /* logit, as for a CAR's rho or BYM2's mixing */
    ZI_HYPER_AUTOCORRELATION, /* atanh */
    ZI_HYPER_CORRELATION,     /* atanh of the canonical partial correlation, not of the natural */
    ZI_HYPER_REAL             /* itself; it must have a prior of its own */
};

typedef struct {
    const char *name; /* unique within a model, such as "sd(id: count (Intercept))" */
    int role;
    int32_t part; /* where the effect that it belongs to enters */
    double start; /* working */
    /* For default priors. An SD: the natural value that moves a predictor by about 1. A range: a
     * typical one. A proportion with a distance: the value above which dependence is strong. A
     * correlation: under LKJ(eta), the partial is Beta(a, a) on (-1, 1) with a = eta + scale. */
    double scale;
    bool centred; /* it concerns an intercept at the means of its slopes' covariates */
    double limit; /* the working coordinate at which a correlation is 1, if beyond its role's */
    double scan;  /* how far above `start` another maximum may lie, behind a valley */
    const zi_prior_law *prior; /* its default prior, if that is not its role's */
    bool has_distance;         /* the kind's `distance` is a function of this one */
    bool coupled;              /* its natural value depends on other working coordinates too */
    bool mirrored;             /* the working coordinates x and -x are the same model */
    int row, column;           /* its place in the covariance of a group's effects */
} zi_hyper;

/* Which working coordinates a term uses. A kind may use a posterior's for both. */
enum {
    ZI_FOR_POSTERIOR,
    ZI_FOR_MAXIMUM,
    ZI_FOR_GIVEN /* a posterior's, but of the effects as the user states them */
};

/* Row i's predictor gains value[i] u[index[i]]. The index is negative for nothing, and `value` is
 * NULL for ones. */
typedef struct {
    int32_t predictor;
    const int32_t *index;
    const double *value;
    /* The rest concerns unseen columns. That of a product gives each row's standard deviation, and
     * the rows load on the normals from `first_normal` as unseen.h says. */
    const struct zi_unseen_product *product;
    int64_t first_normal;
    int64_t term; /* among the model's */
    bool drifts;  /* as its term does */
} zi_z_column;

static inline double zi_z_column_value(const zi_z_column *column, int64_t row)
{
    return column->value ? column->value[row] : 1;
}

/* By the design's rows; incomplete rows may hold anything in range. */
typedef struct {
    int64_t column_count;
    zi_z_column *columns;
    /* What the fitted effects do not determine (a new group, a forecast's innovation, a kriging
     * error), as columns of Z for `unseen_size` independent standard normals. */
    int64_t unseen_count, unseen_size;
    zi_z_column *unseen;
} zi_map;

/* Q at some hyperparameters. The caller allocates it, with zi_precision_init. */
typedef struct {
    double *values; /* by the term's pattern */
    double *slopes; /* the derivatives of `values`, one hyperparameter after another */
    double log_det; /* as zi_factor_log_det defines it; NaN rejects the hyperparameters */
    double *log_det_slopes;
    void *work; /* the kind's own */
} zi_precision;

/* A maximum, as one term's hyperparameters see it. Each array has a place for each of them. */
typedef struct {
    double *hyper, *natural; /* a kind may move both exactly onto a limit that they are near */
    const double *se;        /* of the working coordinates */
    const char *const *names;
    bool *flagged; /* at first, whether the search found the likelihood flat in it */
    /* What a flag means, for users. NULL if the kind does not know; "" if another note tells. */
    const char **notes;
} zi_limits;

/* An effect as users see it: the sum of weight[k] u[index[k]]. No index is below its own. */
typedef struct {
    int count;
    int32_t index[ZI_MOST_GROUP_EFFECTS];
    double weight[ZI_MOST_GROUP_EFFECTS];
} zi_combination;

typedef struct zi_term zi_term;

/* All that the library knows of a kind of term. A new kind is one file that defines this, and one
 * line in kinds.c. */
typedef struct zi_term_kind {
    const char *name; /* in formulas and in saved models */

    /* How a formula calls it. NULL for a kind that is stated otherwise. */
    const struct zi_term_syntax *syntax;

    /* The kind that it is with groups after a bar, if its syntax takes them. */
    const struct zi_term_kind *with_groups;

    /* Exchangeable effects (groups) may be averaged over or drawn anew after a fit. The others are
     * structural: part of the fitted surface, as a trend or a field is. */
    bool exchangeable;

    /* Its groups are independent, and the `block` effects of each have a free covariance matrix.
     * For a maximum, the hyperparameters are the entries of that matrix's Cholesky factor. */
    bool free_covariance;

    /* A variance of 0 is an ordinary result, as for a smooth, and leaves the fit converged. */
    bool limits_are_ordinary;

    /* It is penalised curves of covariates, which leave the rows independent. Its data is then a
     * zi_smooth, its options are zi_smooth_options, and its label says all of them. */
    bool has_curves;

    /* Its hyperparameters are best estimated by REML. */
    bool prefers_reml;

    /* Some of its terms are `refinable`. */
    bool may_refine;

    /* What it is as a time, area or point term; NULL if it is none. */
    const struct zi_field_kind *field;

    /* Fills a zeroed term whose kind, label and coordinates are set. This and `load` may hand the
     * term over to another kind, which needs no name. */
    zic_status (*create)(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error);

    /* Makes one thread's scratch. Optional. */
    zic_status (*new_work)(const zi_term *term, zi_pool *pool, void **work, zic_error **error);

    /* Fills the values and log det, and with `slopes` their derivatives. */
    zic_status (*precision)(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error);

    /* x becomes Q^-1 x, for the last `q`; under constraints, the covariance times x. Optional: it
     * saves the search for a maximum a factorisation of Q at each step. */
    void (*solve)(const zi_term *term, const zi_precision *q, double *x);

    /* The distance from independent effects, as a function of the proportion that has one.
     * Optional: it gives that a penalised-complexity prior. */
    zic_status (*distance)(const zi_term *term, zi_distance_table *distance, zic_error **error);

    /* The natural values. Optional: the default inverts each role's function. */
    void (*natural)(const zi_term *term, const double *hyper, double *natural);

    /* For a term on knots or a mesh: the finer resolution that these hyperparameters call for, as a
     * statement's `resolution`, or 0 if the term is fine enough. Its effects are multiplied by
     * about `size`, and the rows add `information` to each one's precision, which it may
     * overwrite. Optional. */
    double (*refine)(const zi_term *term, const double *hyper, double size, double *information);

    /* Flags and explains the hyperparameters that a maximum has at a limit. Optional. The caller
     * checks the pool. */
    void (*find_limits)(const zi_term *term, zi_limits *limits, zi_pool *pool);

    /* The user's effect, if term->combined says that those are not the term's own. */
    void (*combine)(const zi_term *term, int32_t effect, zi_combination *combination);

    /* Maps a design's rows; the map may borrow from the design. For the rows being fitted `hyper`
     * is NULL, and there is no unseen part. With `all_new` there are no columns, and the unseen
     * part has each row's whole prior variance. */
    zic_status (*map)(const zi_term *term, const zi_latent_statement *statement,
                      const zic_design *design, const double *hyper, bool all_new, zi_pool *pool,
                      zi_map *map, zic_error **error);

    /* An effect's name for users, such as its level's label, and what it multiplies. */
    void (*describe)(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part);

    /* Adds a few words on how the term is represented, at the natural hyperparameters. Optional. */
    void (*summarise)(const zi_term *term, const double *natural, zi_text *text);

    /* Why the representation distorts the term at these values; NULL if it does not. Optional. */
    const char *(*find_distortion)(const zi_term *term, const double *natural, zi_pool *pool);

    /* What `load` needs to do the work of `create`; NULL if memory ran out. `load` validates it. */
    json_t *(*save)(const zi_term *term);
    zic_status (*load)(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error);
} zi_term_kind;

struct zi_term {
    const zi_term_kind *kind;
    const char *label;
    int coordinates;
    /* Its size is the number of effects. An intrinsic term constrains the null space of its Q, and
     * gives each constraint an anchor. */
    zi_pattern pattern;
    zi_constraints constraints;
    const int32_t *order; /* a good order of elimination, as in zi_factor_new; optional */
    int64_t hyper_count;
    const zi_hyper *hypers;
    /* If not 0, each run of this many effects is independent of the others, with the same Q. */
    int32_t block;
    const char *remark; /* on the rows that it was created from, for a summary; may be NULL */
    const zi_term_kind *stated; /* its kind before any handing over */
    const void *data;           /* the kind's own */
    bool refinable;             /* the kind's `refine` may ask for more */
    double slope_size; /* of a field that multiplies a covariate: its root mean square; else 0 */
    /* Its forecast's variance grows so fast that a mean over it would be of no use. Means follow
     * the forecast itself, and that variance, the drift, counts as their error. */
    bool drifts;
    bool combined; /* users see the combinations of its effects that the kind gives */
};

/* Whether the hyperparameters are the entries of a Cholesky factor L, each at its row and column
 * and in units of its row's scale. */
static inline bool zi_term_has_factor_hypers(const zi_term *term)
{
    return term->kind->free_covariance && term->coordinates == ZI_FOR_MAXIMUM;
}

/* NULL if there is no such kind. */
const zi_term_kind *zi_term_kind_find(const char *name);

/* The kind that a statement names; NULL if there is none. */
const zi_term_kind *zi_statement_kind(const zi_latent_statement *statement);

/* Whether a statement is of the term's kind. */
bool zi_term_is_stated_by(const zi_term *term, const zi_latent_statement *statement);

/* Whether a term was stated with two factors, or as a walk with groups. */
bool zi_term_is_product(const zi_term *term);

zic_status zi_term_create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                          const zic_design *design, int coordinates, zic_error **error);

/* The kind's `map`, times the covariate of a field that is a slope. */
zic_status zi_term_map(const zi_term *term, const zi_latent_statement *statement,
                       const zic_design *design, const double *hyper, bool all_new, zi_pool *pool,
                       zi_map *map, zic_error **error);

/* NULL if memory ran out. */
json_t *zi_term_save(const zi_term *term);
zic_status zi_term_load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error);

zic_status zi_precision_init(zi_precision *q, zi_pool *pool, const zi_term *term,
                             zic_error **error);

void zi_term_natural(const zi_term *term, const double *hyper, double *natural);

/* The natural value of a posterior's working coordinate; for a correlation, the partial one. */
double zi_hyper_natural(int role, double working);

/* The inverse of that. */
double zi_hyper_working(int role, double natural);

/* The share of the way to its limit that a working coordinate has gone. A long range can be sound,
 * so its share stays below 1. */
double zi_hyper_limit_share(const zi_hyper *hyper, double working);

/* The order of the term's covariance matrix: that of one group's effects, or else of them all. */
static inline int32_t zi_term_covariance_order(const zi_term *term)
{
    return term->kind->free_covariance ? term->block : term->pattern.size;
}

/* The covariance matrix of the user's effects before any data, at the given hyperparameters. */
zic_status zi_term_covariance(const zi_term *term, const double *hyper, const double *natural,
                              double *covariance, zic_error **error);

/* The factor of Q, in `pool`. It fails if the hyperparameters are rejected. */
zic_status zi_term_factorise(const zi_term *term, const double *hyper, zi_pool *pool,
                             zi_factor **factor, zic_error **error);

/* Turns the term's effects into the user's. */
void zi_term_to_user(const zi_term *term, double *effects);
