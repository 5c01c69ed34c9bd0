/* The covariates of a grouped term, made orthogonal and of unit size. */
#include "terms/grouped/grouped.h"

#include <math.h>

/* A covariate of which the earlier ones leave less than this share is their rounding. */
static const double least_left = 1e-20;

double zi_grouped_covariate(const zi_grouped *self, const zi_latent_effect *effects, int k,
                            int64_t row)
{
    double x = zi_vector_at(effects[k].values, row, 1);
    for (int j = 0; j < k && self->mix; j++)
        x += self->mix[k * self->width + j] * zi_vector_at(effects[j].values, row, 1);
    return x;
}

/* The weighted mean over the usable rows of the product of covariates j and k. */
static double mean_product(const zi_grouped *self, const zi_latent_effect *effects,
                           const zic_design *design, int j, int k)
{
    double sum = 0, total = 0;
    for (int64_t i = 0; i < design->rows; i++) {
        double weight = zi_vector_at(design->weights, i, 1);
        if ((design->incomplete && design->incomplete[i]) || !(weight > 0))
            continue;
        double product =
            zi_grouped_covariate(self, effects, j, i) * zi_grouped_covariate(self, effects, k, i);
        sum += isnan(product) ? 0 : weight * product;
        total += isnan(product) ? 0 : weight;
    }
    return sum / total;
}

static zic_status check_sizes(const zi_latent_statement *statement, const zi_latent_effect *effect,
                              const zic_design *design, zic_error **error)
{
    for (int64_t i = 0; effect->values.data && i < design->rows; i++) {
        double x = zi_vector_at(effect->values, i, 1);
        if (isinf(x * x) && !(design->incomplete && design->incomplete[i]) &&
            zi_vector_at(design->weights, i, 1) > 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: `%s` in `%s` is %g, which is too large", (long long)i + 1,
                           effect->name, statement->label, x);
    }
    return ZIC_OK;
}

/* Whether covariate k is made orthogonal to the earlier j. */
static bool is_taken_out(int coordinates, const zi_latent_effect *effects, int j, int k)
{
    return effects[j].part == effects[k].part &&
           (coordinates == ZI_FOR_MAXIMUM ||
            (coordinates == ZI_FOR_POSTERIOR && effects[j].values.data == NULL));
}

/* Takes from covariate k what those earlier ones explain (Gram and Schmidt), and returns
 * its mean square. One that they explain wholly is left as it was. */
static double orthogonalise(zi_grouped *self, int coordinates, const zi_latent_effect *effects,
                            const zic_design *design, int k, double square)
{
    int64_t d = self->width;
    double *column = self->mix + k * d;
    for (int j = 0; j < k; j++) {
        if (!is_taken_out(coordinates, effects, j, k))
            continue;
        double share = mean_product(self, effects, design, j, k) * self->scale[j] * self->scale[j];
        for (int i = 0; i <= j; i++)
            column[i] -= share * self->mix[j * d + i];
    }
    double left = mean_product(self, effects, design, k, k);
    if (left > least_left * square)
        return left;
    zi_fill(column, 0, k);
    return square;
}

zic_status zi_grouped_standardise(zi_grouped *self, int coordinates, zi_pool *pool,
                                  const zi_latent_statement *statement, const zic_design *design,
                                  zic_error **error)
{
    const zi_latent_effect *effects = statement->effects;
    int64_t d = self->width;
    for (int k = 0; k < d; k++)
        for (int j = 0; j < k && self->mix == NULL; j++)
            if (is_taken_out(coordinates, effects, j, k))
                self->mix = ZI_NEW(pool, double, (d * d));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int k = 0; k < d; k++) {
        ZI_CHECK(check_sizes(statement, &effects[k], design, error));
        double square = effects[k].values.data ? mean_product(self, effects, design, k, k) : 1;
        if (self->mix) {
            self->mix[k * d + k] = 1;
            square = orthogonalise(self, coordinates, effects, design, k, square);
        }
        self->scale[k] = square > 0 && isfinite(square) ? 1 / sqrt(square) : 1;
    }
    return ZIC_OK;
}
