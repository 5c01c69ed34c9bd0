/* The public array functions, over the scalar distributions. */
#include "base/pool.h"
#include "density/distribution.h"
#include "density/natural.h"
#include "density/steps.h"

#include <math.h>

typedef struct {
    zi_pool pool;
    const double *values;
    int64_t length; /* 0 until it is set */
} parameter_array;

struct zic_distribution {
    zi_pool pool;
    zi_kernel kernel;
    int32_t location; /* the mean, or the parameter in its place */
    parameter_array arrays[ZI_NATURAL_PARAMETERS];
};

zic_status zic_distribution_new(int32_t family, int32_t zeros, zic_distribution **distribution,
                                zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    *distribution = NULL;
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &(zi_response_distribution){.family = family, .zeros = zeros},
                            zi_isa_best(), error));
    ZI_REQUIRE(!kernel.family->quasi, "the %s family states a mean and no distribution",
               kernel.family->name);
    *distribution = zi_pool_new_handle(sizeof **distribution);
    if (*distribution == NULL)
        return ZI_OUT_OF_MEMORY(error);
    (*distribution)->kernel = kernel;
    return ZIC_OK;
}

void zic_distribution_free(zic_distribution *distribution)
{
    if (distribution == NULL)
        return;
    for (int k = 0; k < ZI_NATURAL_PARAMETERS; k++)
        zi_pool_free(&distribution->arrays[k].pool);
    zi_pool_free(&distribution->pool);
}

/* NULL if the value is in range or NaN, else words for the range. */
static const char *missed_range(int32_t parameter, double x)
{
    switch (isnan(x) ? -1 : parameter) {
    case ZIC_PARAMETER_MEAN:
    case ZIC_PARAMETER_R:
        return x >= 0 && isfinite(x) ? NULL : "finite and not negative";
    case ZIC_PARAMETER_THETA:
        return x > 0 ? NULL : "positive";
    case ZIC_PARAMETER_POWER:
        return x > 1 && x < 2 ? NULL : "between 1 and 2";
    case ZIC_PARAMETER_SHAPE:
    case ZIC_PARAMETER_PHI:
    case ZIC_PARAMETER_SIGMA:
        return x > 0 && isfinite(x) ? NULL : "positive and finite";
    case ZIC_PARAMETER_TRIALS:
        return x >= 0 && x <= 0x1p53 && x == floor(x) ? NULL : "a whole number from 0 to 2^53";
    case ZIC_PARAMETER_PI:
    case ZIC_PARAMETER_WEIGHT:
    case ZIC_PARAMETER_PROBABILITY:
        return x >= 0 && x <= 1 ? NULL : "from 0 to 1";
    default:
        return NULL;
    }
}

zic_status zic_distribution_set(zic_distribution *distribution, int32_t parameter,
                                const double *values, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    ZI_REQUIRE_POINTER(values);
    const char *name = zic_distribution_parameter_name(parameter);
    const zi_kernel *kernel = &distribution->kernel;
    ZI_REQUIRE(name != NULL, "`parameter` %d is not a ZIC_PARAMETER", parameter);
    ZI_REQUIRE(zi_kernel_has_parameter(kernel, parameter),
               "this %s distribution has no parameter `%s`", kernel->family->title, name);
    ZI_REQUIRE(length >= 1 && zi_is_addressable(length, 1),
               "`length` (%lld) is below 1, or overflows", (long long)length);
    for (int64_t i = 0; i < length; i++)
        ZI_REQUIRE(missed_range(parameter, values[i]) == NULL,
                   "element %lld: `%s` is %.15g, but must be %s", (long long)i + 1, name, values[i],
                   missed_range(parameter, values[i]));
    parameter_array array = {.length = length};
    array.values = zi_pool_copy(&array.pool, values, length, sizeof *values);
    ZI_CHECK(ZI_POOL_STATUS(&array.pool, error));
    if (parameter == ZIC_PARAMETER_MEAN || parameter == kernel->family->alternative) {
        zi_pool_free(&distribution->arrays[distribution->location].pool);
        distribution->arrays[distribution->location].length = 0;
        distribution->location = parameter;
    }
    zi_pool_free(&distribution->arrays[parameter].pool);
    distribution->arrays[parameter] = array;
    return ZIC_OK;
}

zic_status zic_distribution_set_threshold(zic_distribution *distribution, int64_t threshold,
                                          zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    zi_response_distribution law = distribution->kernel.law;
    law.threshold = threshold;
    return zi_kernel_init(&distribution->kernel, &law, distribution->kernel.isa, error);
}

/* Walks the elements of a call, and builds a distribution anew only if a parameter varies. */
typedef struct {
    const zic_distribution *source;
    int varying_count;
    int32_t varying[ZI_NATURAL_PARAMETERS];
    double value[ZI_NATURAL_PARAMETERS];
    bool always_missing;
    zi_distribution current;
} cursor;

static zic_status open_cursor(cursor *self, const zic_distribution *distribution, int64_t length,
                              zic_error **error)
{
    const zi_kernel *kernel = &distribution->kernel;
    *self = (cursor){.source = distribution};
    ZI_REQUIRE(length >= 0 && zi_is_addressable(length, 1),
               "`length` (%lld) is negative, or overflows", (long long)length);
    for (int32_t k = 0; k < ZI_NATURAL_PARAMETERS; k++) {
        int64_t own = distribution->arrays[k].length;
        bool replaced = (k == ZIC_PARAMETER_MEAN || k == kernel->family->alternative) &&
                        k != distribution->location;
        ZI_REQUIRE(own > 0 || replaced || !zi_kernel_has_parameter(kernel, k),
                   "the parameter `%s` has not been set", zic_distribution_parameter_name(k));
        ZI_REQUIRE(own <= 1 || own == length, "`length` is %lld, but `%s` has %lld values",
                   (long long)length, zic_distribution_parameter_name(k), (long long)own);
        self->value[k] = own == 1 ? distribution->arrays[k].values[0] : NAN;
        self->always_missing |= own == 1 && isnan(self->value[k]);
        if (own > 1)
            self->varying[self->varying_count++] = k;
    }
    return ZIC_OK;
}

static zic_status build_element(cursor *self, int64_t i, zic_error **error)
{
    const zi_kernel *kernel = &self->source->kernel;
    zi_parameters *parameters = &self->current.parameters;
    bool missing = self->always_missing;
    for (int j = 0; j < self->varying_count; j++) {
        int32_t k = self->varying[j];
        self->value[k] = self->source->arrays[k].values[i];
        missing |= isnan(self->value[k]);
    }
    zi_parameters_from_natural(kernel->family, parameters, self->value);
    if (missing)
        *parameters = zi_no_parameters();
    const char *fault = missing ? NULL : kernel->family->complete(parameters);
    ZI_REQUIRE(fault == NULL, "element %lld: %s", (long long)i + 1, fault);
    double pi = self->value[ZIC_PARAMETER_PI];
    zi_distribution_settle(&self->current, kernel, (zi_tails){pi, 1 - pi});
    ZI_REQUIRE(missing || !isnan(self->current.parameters.mean),
               "element %lld: the family has no mass on one side of %lld, so it cannot be "
               "renormalised there",
               (long long)i + 1, (long long)kernel->law.threshold);
    return ZIC_OK;
}

static inline zic_status move_to(cursor *self, int64_t i, zic_error **error)
{
    return i == 0 || self->varying_count > 0 ? build_element(self, i, error) : ZIC_OK;
}

typedef double (*count_function)(const zi_distribution *d, double y);

static double lower_tail(const zi_distribution *d, double y)
{
    return zi_distribution_tails(d, y).lower;
}

static double upper_tail(const zi_distribution *d, double y)
{
    return zi_distribution_tails(d, y).upper;
}

/* Counts repeat, so while no parameter varies, results are remembered by the count's low bits. */
static zic_status map_counts(const zic_distribution *distribution, count_function function,
                             const double *y, double *result, int64_t length, zic_error **error)
{
    enum {
        REMEMBERED = 2048
    };
    cursor at;
    ZI_CHECK(open_cursor(&at, distribution, length, error));
    double known[REMEMBERED], results[REMEMBERED];
    bool remembers = at.varying_count == 0 && length >= 32;
    zi_fill(known, NAN, remembers ? REMEMBERED : 0);
    for (int64_t i = 0; i < length; i++) {
        ZI_CHECK(move_to(&at, i, error));
        if (!(remembers && y[i] >= 0 && y[i] < 0x1p62)) {
            result[i] = function(&at.current, y[i]);
            continue;
        }
        int64_t place = (int64_t)y[i] % REMEMBERED;
        if (known[place] != y[i]) {
            known[place] = y[i];
            results[place] = function(&at.current, y[i]);
        }
        result[i] = results[place];
    }
    return ZIC_OK;
}

#define REQUIRE_TAIL(tail)                                                                         \
    ZI_REQUIRE((tail) == ZIC_TAIL_LOWER || (tail) == ZIC_TAIL_UPPER,                               \
               "`tail` %d is not a ZIC_TAIL", tail)

zic_status zic_distribution_log_pmf(const zic_distribution *distribution, const double *y,
                                    double *log_pmf, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    ZI_REQUIRE_POINTER(y);
    ZI_REQUIRE_POINTER(log_pmf);
    return map_counts(distribution, zi_distribution_log_pmf, y, log_pmf, length, error);
}

zic_status zic_distribution_cdf(const zic_distribution *distribution, int32_t tail, const double *y,
                                double *probability, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    ZI_REQUIRE_POINTER(y);
    ZI_REQUIRE_POINTER(probability);
    REQUIRE_TAIL(tail);
    return map_counts(distribution, tail == ZIC_TAIL_UPPER ? upper_tail : lower_tail, y,
                      probability, length, error);
}

zic_status zic_distribution_quantile(const zic_distribution *distribution, int32_t tail,
                                     const double *probability, double *y, int64_t length,
                                     zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    ZI_REQUIRE_POINTER(probability);
    ZI_REQUIRE_POINTER(y);
    REQUIRE_TAIL(tail);
    cursor at;
    ZI_CHECK(open_cursor(&at, distribution, length, error));
    zi_steps steps;
    for (int64_t i = 0; i < length; i++) {
        ZI_REQUIRE(!(probability[i] < 0 || probability[i] > 1),
                   "element %lld: `probability` is %.15g, but must be from 0 to 1",
                   (long long)i + 1, probability[i]);
        ZI_CHECK(move_to(&at, i, error));
        if (i == 0)
            zi_steps_init(&steps, &at.current, at.varying_count == 0 ? length : 0);
        y[i] = zi_steps_quantile(&steps, &at.current, probability[i], tail == ZIC_TAIL_UPPER);
    }
    return ZIC_OK;
}

zic_status zic_distribution_moments(const zic_distribution *distribution, double *mean,
                                    double *variance, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    cursor at;
    ZI_CHECK(open_cursor(&at, distribution, length, error));
    for (int64_t i = 0; i < length; i++) {
        ZI_CHECK(move_to(&at, i, error));
        zi_moments moments = zi_distribution_moments(&at.current);
        if (mean)
            mean[i] = moments.mean;
        if (variance)
            variance[i] = moments.variance;
    }
    return ZIC_OK;
}

zic_status zic_distribution_draw(const zic_distribution *distribution, uint64_t seed, double *y,
                                 int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(distribution);
    ZI_REQUIRE_POINTER(y);
    cursor at;
    ZI_CHECK(open_cursor(&at, distribution, length, error));
    zi_random random;
    zi_random_init(&random, seed, 0);
    if (at.varying_count == 0 && length > 0) {
        ZI_CHECK(move_to(&at, 0, error));
        zi_draw_many(&at.current, &random, length, y);
        return ZIC_OK;
    }
    for (int64_t i = 0; i < length; i++) {
        ZI_CHECK(move_to(&at, i, error));
        y[i] = zi_distribution_draw(&at.current, &random);
    }
    return ZIC_OK;
}
