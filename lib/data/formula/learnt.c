/* Functions whose constants come from the fitted rows, and are remembered for new ones. */
#include "data/formula/tape.h"

#include <math.h>

enum {
    HIGHEST_DEGREE = 25
};

/* A polynomial with less than this share of the line's norm is rounding error. */
static const double least_new_norm = 1e-7;

zic_status zi_frame_keep(zi_frame *frame, const zi_node *call, double *constants, int64_t count)
{
    const char *label = zi_node_label(frame->pool, call);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (frame->references)
        return zi_recipe_remember(frame->recipe, ZI_CONSTANTS,
                                  &(zi_levels){label, count, .numbers = constants}, frame->error);
    const zi_levels *known = zi_registry_get(&frame->recipe->memory[ZI_CONSTANTS], label);
    if (known == NULL || known->numbers == NULL || known->count != count)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "the model lacks the constants of `%s`",
                       label);
    zi_copy(constants, known->numbers, count);
    return ZIC_OK;
}

double **zi_frame_new_columns(zi_frame *frame, int64_t width, zi_value *value)
{
    double **columns = ZI_NEW(frame->pool, double *, width);
    for (int64_t k = 0; columns && k < width; k++)
        columns[k] = ZI_NEW(frame->pool, double, frame->rows);
    *value = (zi_value){
        .width = width, .columns = (const double *const *)columns, .numbered = width > 1};
    return columns;
}

static double weight_of(const zi_frame *frame, int64_t row)
{
    return zi_frame_uses_row(frame, row) ? zi_vector_at(frame->frequencies, row, 1) : 0;
}

typedef struct {
    double total, mean, least, most;
} summary;

/* Sums are taken about the first value, which makes the mean of a constant exact. */
static summary summarise(const zi_frame *frame, const double *x)
{
    summary found = {0, 0, INFINITY, -INFINITY};
    double sum = 0;
    for (int64_t i = 0; i < frame->rows; i++) {
        double w = weight_of(frame, i);
        if (w == 0)
            continue;
        found.mean = found.total == 0 ? x[i] : found.mean;
        found.total += w;
        sum += w * (x[i] - found.mean);
        found.least = x[i] < found.least ? x[i] : found.least;
        found.most = x[i] > found.most ? x[i] : found.most;
    }
    found.mean += sum / found.total;
    return found;
}

/* sqrt(sum w (x - centre)^2), in units that keep the squares in range. */
static double norm_about(const zi_frame *frame, const double *x, const summary *of, double centre)
{
    double unit = fmax(fabs(of->most - centre), fabs(of->least - centre)), sum = 0;
    for (int64_t i = 0; unit > 0 && i < frame->rows; i++) {
        double w = weight_of(frame, i), z = (x[i] - centre) / unit;
        sum += w == 0 ? 0 : w * z * z;
    }
    return unit * sqrt(sum);
}

zic_status zi_frame_summary(zi_frame *frame, const zi_node *call, zi_role role, zi_numbers *numbers)
{
    const zi_node *arguments[2];
    ZI_CHECK(zi_frame_arguments(frame, call, (const char *[]){"x", "na.rm", NULL}, 1, arguments));
    if (arguments[1] && arguments[1]->keyword == NULL)
        return ZI_FRAME_FAIL(frame, call, "%s() takes one column; pmin() and pmax() compare two",
                             call->text);
    double *value = ZI_NEW(frame->pool, double, 1);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (frame->references) {
        ZI_CHECK(zi_frame_numbers(frame, arguments[0], role, numbers));
        const double *x = numbers->vector.data;
        summary of = summarise(frame, x);
        *value = zi_node_is_call(call, "mean")  ? of.mean
                 : zi_node_is_call(call, "min") ? of.least
                 : zi_node_is_call(call, "max")
                     ? of.most
                     : norm_about(frame, x, &of, of.mean) / sqrt(of.total - 1);
    }
    *numbers = (zi_numbers){{value, 0}};
    return zi_frame_keep(frame, call, value, 1);
}

static bool is_word(const zi_node *node, const char *word)
{
    return node && node->kind == ZI_NODE_NUMBER && strcmp(node->text, word) == 0;
}

typedef struct {
    const double *x;
    double centre, spread, *target;
} scaling;

static zic_status scale_rows(zi_frame *frame, const void *operands)
{
    scaling self = *(const scaling *)operands;
    for (int64_t i = 0; i < frame->rows; i++)
        self.target[i] = (self.x[i] - self.centre) / self.spread;
    return ZIC_OK;
}

zic_status zi_frame_scale(zi_frame *frame, const zi_node *call, zi_role role, zi_numbers *numbers)
{
    const zi_node *arguments[3];
    ZI_CHECK(zi_frame_arguments(frame, call, (const char *[]){"x", "center", "scale", NULL}, 1,
                                arguments));
    ZI_CHECK(zi_frame_numbers(frame, arguments[0], role, numbers));
    const double *x = numbers->vector.data;
    double constants[2] = {0, 1}, *centre = &constants[0], *spread = &constants[1];
    if (frame->references) {
        summary of = summarise(frame, x);
        ZI_CHECK(zi_frame_constant(frame, is_word(arguments[1], "TRUE") ? NULL : arguments[1],
                                   of.mean, centre));
        if (arguments[2] == NULL || is_word(arguments[2], "TRUE"))
            *spread = norm_about(frame, x, &of, *centre) / sqrt(of.total - 1);
        else if (!is_word(arguments[2], "FALSE"))
            ZI_CHECK(zi_frame_constant(frame, arguments[2], 1, spread));
        if (!(*spread > 0 && *spread < INFINITY))
            return ZI_FRAME_FAIL(frame, call,
                                 "this has no spread to scale by in the rows that are fitted");
    }
    ZI_CHECK(zi_frame_keep(frame, call, constants, 2));
    double *target = numbers->owned ? numbers->owned : ZI_NEW_RAW(frame->pool, double, frame->rows);
    *numbers = (zi_numbers){{target, 1}, target};
    return ZI_FRAME_RUN(frame, scale_rows, scaling, x, *centre, *spread, target);
}

typedef struct {
    const zi_node *call;
    const double *x;
    int64_t degree;
    double *const *q;
    double *constants; /* `degree` of a, and one more of b */
} polynomials;

static zic_status raise_rows(zi_frame *frame, const void *operands)
{
    polynomials self = *(const polynomials *)operands;
    for (int64_t k = 0; k < self.degree; k++)
        for (int64_t i = 0; i < frame->rows; i++)
            self.q[k][i] = k > 0 ? self.q[k - 1][i] * self.x[i] : self.x[i];
    return ZIC_OK;
}

/* Orthonormal polynomials by their recurrence, whose constants Stieltjes's procedure finds:
 * b[k+1] q[k+1] = (x - a[k]) q[k] - b[k] q[k-1], with q[0] = 1 / b[0]. */
static zic_status orthonormalise(zi_frame *frame, const void *operands)
{
    const polynomials *self = operands;
    const double *x = self->x;
    int64_t degree = self->degree;
    double *const *q = self->q, *a = self->constants, *b = a + degree;
    if (frame->references) {
        summary of = summarise(frame, x);
        a[0] = of.mean;
        b[0] = sqrt(of.total);
    }
    for (int64_t k = 0; k < degree; k++) {
        double squares = 0, moment = 0;
        for (int64_t i = 0; i < frame->rows; i++) {
            double last = k > 0 ? q[k - 1][i] : 1 / b[0];
            double before = k > 1 ? q[k - 2][i] : k > 0 ? 1 / b[0] : 0;
            double next = q[k][i] = (x[i] - a[k]) * last - b[k] * before, w = weight_of(frame, i);
            squares += w == 0 ? 0 : w * next * next;
            moment += w == 0 ? 0 : w * next * next * (x[i] - a[0]);
        }
        if (frame->references) {
            b[k + 1] = sqrt(squares);
            if (k + 1 < degree)
                a[k + 1] = a[0] + moment / squares;
            if (!(b[k + 1] > least_new_norm * b[1] && isfinite(squares)))
                return ZI_FRAME_FAIL(frame, self->call,
                                     "the degree must be less than the number of distinct values");
        }
        for (int64_t i = 0; i < frame->rows; i++)
            q[k][i] /= b[k + 1];
    }
    return frame->references ? zi_frame_keep(frame, self->call, a, 2 * degree + 1) : ZIC_OK;
}

zic_status zi_frame_poly(zi_frame *frame, const zi_node *call, zi_value *value)
{
    const zi_node *arguments[3];
    double degree, raw;
    zi_numbers numbers;
    ZI_CHECK(zi_frame_arguments(frame, call, (const char *[]){"x", "degree", "raw", NULL}, 1,
                                arguments));
    ZI_CHECK(zi_frame_constant(frame, arguments[1], 1, &degree));
    ZI_CHECK(zi_frame_constant(frame, arguments[2], 0, &raw));
    if (degree < 1 || degree > HIGHEST_DEGREE || degree != rint(degree))
        return ZI_FRAME_FAIL(frame, call, "the degree must be a whole number from 1 to %d",
                             HIGHEST_DEGREE);
    ZI_CHECK(zi_frame_numbers(frame, arguments[0], ZI_ROLE_FIXED, &numbers));
    int64_t width = (int64_t)degree;
    polynomials self = {call, numbers.vector.data, width, zi_frame_new_columns(frame, width, value),
                        ZI_NEW(frame->pool, double, 2 * width + 1)};
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (raw == 0 && frame->references == NULL)
        ZI_CHECK(zi_frame_keep(frame, call, self.constants, 2 * width + 1));
    return zi_frame_run(frame, raw == 0 ? orthonormalise : raise_rows, &self, sizeof self);
}
