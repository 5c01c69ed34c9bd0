/* A model specification: the distribution, the method and their options. */
#ifndef ZICOUNT_SPEC_H
#define ZICOUNT_SPEC_H

#include <zicount/core.h>
#include <zicount/family.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero mechanisms, for a family with density f and a zero probability pi. */
enum {
    ZIC_ZEROS_NONE = 0,     /* f(y) */
    ZIC_ZEROS_INFLATED = 1, /* pi [y = 0] + (1 - pi) f(y) */
    ZIC_ZEROS_HURDLE = 2,   /* pi at 0, else (1 - pi) f(y) / (1 - f(0)) */
    ZIC_ZEROS_TRUNCATED = 3 /* f(y) / (1 - f(0)), for y > 0 */
};

/* Links between the zero predictor and pi. */
enum {
    ZIC_LINK_LOGIT = 0,
    ZIC_LINK_PROBIT = 1,
    ZIC_LINK_CLOGLOG = 2, /* pi = 1 - exp(-exp(x)) */
    ZIC_LINK_LOGLOG = 3,  /* pi = exp(-exp(-x)) */
    ZIC_LINK_CAUCHIT = 4
};

/* Methods of estimation. */
enum {
    /* Newton; with latent terms, quadrature where it applies, else Laplace, or EP if that is
     * biased. */
    ZIC_METHOD_AUTO = 0,
    ZIC_METHOD_NEWTON = 1,
    ZIC_METHOD_EM = 2,
    ZIC_METHOD_QUADRATURE = 3,
    ZIC_METHOD_LAPLACE = 4,
    ZIC_METHOD_INLA = 5,
    ZIC_METHOD_NUTS = 6,
    ZIC_METHOD_EP = 7 /* expectation propagation, for nested or crossed groups of few rows */
};

/* The enumerations that have names, for zic_choice_name and zic_choice_parse. */
enum {
    ZIC_CHOICE_FAMILY = 0,
    ZIC_CHOICE_ZEROS = 1,
    ZIC_CHOICE_LINK = 2,
    ZIC_CHOICE_METHOD = 3,
    ZIC_CHOICE_PART = 4,
    ZIC_CHOICE_OUTCOME = 5,
    ZIC_CHOICE_FLAG = 6,
    ZIC_CHOICE_FIT_KIND = 7,
    ZIC_CHOICE_STOP = 8,
    ZIC_CHOICE_NOTE = 9
};

/* The name of a value, as the command line spells it ("nb", "inflated"); NULL if it has none. */
const char *zic_choice_name(int32_t choice, int32_t value);

/* The value with the given name. The error for an unknown name lists the known ones. */
zic_status zic_choice_parse(int32_t choice, const char *name, int32_t *value, zic_error **error);

/* What to fit, and how. A fit copies its spec, so one spec serves any number of fits. */
typedef struct zic_spec zic_spec;

/* Creates a spec with the logit link and the automatic method. */
zic_status zic_spec_new(int32_t family, int32_t zeros, zic_spec **spec, zic_error **error);

/* Releases a spec. */
void zic_spec_free(zic_spec *spec);

/* Chooses the link of the zero part. */
zic_status zic_spec_set_link(zic_spec *spec, int32_t link, zic_error **error);

/* Chooses the method of estimation. */
zic_status zic_spec_set_method(zic_spec *spec, int32_t method, zic_error **error);

/* Moves a hurdle from 0 to `threshold`: the zero part then models P(y <= threshold), and the
 * family is renormalised on each side. */
zic_status zic_spec_set_threshold(zic_spec *spec, int64_t threshold, zic_error **error);

/* Limits the threads of one call; 0, the default, is one for each available processor.
 * Results do not depend on it. */
zic_status zic_spec_set_threads(zic_spec *spec, int32_t threads, zic_error **error);

/* Seeds whatever is random in a method. The default is 1. */
zic_status zic_spec_set_seed(zic_spec *spec, uint64_t seed, zic_error **error);

/* Sets the callback that reports progress and can cancel; NULL removes it. */
zic_status zic_spec_set_progress(zic_spec *spec, zic_progress_callback callback, void *payload,
                                 zic_error **error);

/* Replaces the default estimator, which is maximum likelihood but for a penalty on an inflated
 * model's zero part where the rows do not determine its slopes.
 *
 * A `strength` of 0 is plain maximum likelihood, with a search for the highest maximum. Any other
 * adds a ridge that keeps all estimates finite under separation: at 1, a normal density with
 * standard deviation 2.5 on each slope, per standard deviation of its column, and 10 on each
 * centred intercept. */
zic_status zic_spec_set_penalty(zic_spec *spec, double strength, zic_error **error);

/* Sets the number of further starting points tried when an inflated fit looks weak; 0 tries none.
 * The default estimator has at most 2. Once a penalty is set, even of 0, the usual number is up to
 * 26 for 250 observations or fewer, falls to 2, and is 0 beyond 10,000. */
zic_status zic_spec_set_restarts(zic_spec *spec, int32_t restarts, zic_error **error);

/* Fixes the quadrature nodes for each effect; 0, the default, adds nodes until the likelihood is
 * stable. */
zic_status zic_spec_set_nodes(zic_spec *spec, int32_t nodes, zic_error **error);

/* With 1, estimates the latent terms' hyperparameters by restricted maximum likelihood; with 0, by
 * maximum likelihood. The default is REML if the model has a smooth. */
zic_status zic_spec_set_reml(zic_spec *spec, int32_t reml, zic_error **error);

/* Ends a search for a maximum once no standardised coefficient would move by more than this. 0, the
 * default, is 1e-5, or 1e-3 with latent terms; the last step is still taken. */
zic_status zic_spec_set_tolerance(zic_spec *spec, double tolerance, zic_error **error);

/* Stops a search for a maximum, unconverged, after so many iterations. 0, the default, leaves each
 * stage its own limit. */
zic_status zic_spec_set_iteration_limit(zic_spec *spec, int32_t limit, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
