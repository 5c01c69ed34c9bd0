/* bs() and ns(): B-splines and natural cubic splines, with the columns of R's package splines. */
#include "data/formula/bases.h"
#include "data/formula/tape.h"
#include "linalg/null_space.h"

#include <math.h>

enum {
    CUBIC = 3,
    HIGHEST_DEGREE = 25,
    MOST_KNOTS = 1000
};

/* As in R, a quantile on a boundary knot moves this share of the way to the next knot. */
static const double inward_share = 0.125;

/* The B-splines of a degree on knots t, in which each boundary knot stands degree + 1 times. */
typedef struct {
    int64_t degree, count;
    double *t;
} b_splines;

/* A derivative at x of the degree + 1 splines from the returned one on, by the recurrence of Cox
 * and de Boor. Beyond the boundary the outer polynomials continue. */
static int64_t evaluate(const b_splines *splines, double x, int derivative, double *b)
{
    const double *t = splines->t;
    int64_t degree = splines->degree, span = degree, last = splines->count - 1;
    while (last > degree && t[last] == t[last + 1])
        last--;
    while (span < last && (t[span + 1] <= x || t[span] == t[span + 1]))
        span++;
    b[0] = 1;
    for (int64_t d = 1; d <= degree; d++) {
        bool differentiates = d > degree - derivative;
        double carried = 0;
        for (int64_t j = 0; j < d; j++) {
            double left = t[span + 1 + j - d], right = t[span + 1 + j];
            double share = b[j] / (right - left);
            b[j] = carried + share * (differentiates ? (double)-d : right - x);
            carried = share * (differentiates ? (double)d : x - left);
        }
        b[d] = carried;
    }
    return span - degree;
}

typedef struct {
    const zi_node *df, *knots, *boundary;
    bool natural, intercept;
    int64_t degree;
} request;

static void move_inwards(zi_sequence *knots, double boundary, double other_boundary)
{
    double nearest = other_boundary;
    for (int64_t k = 0; k < knots->count; k++)
        if (knots->at[k] != boundary && fabs(knots->at[k] - boundary) < fabs(nearest - boundary))
            nearest = knots->at[k];
    for (int64_t k = 0; k < knots->count; k++)
        if (knots->at[k] == boundary)
            knots->at[k] += (nearest - boundary) * inward_share;
}

static zic_status place_at_quantiles(zi_frame *frame, const request *asked, const double *x,
                                     const double boundary[2], zi_sequence *inner)
{
    int64_t without_knots = (asked->natural ? 1 : asked->degree) + asked->intercept;
    int64_t df = without_knots;
    ZI_CHECK(zi_frame_whole_number(frame, asked->df, "df", without_knots, MOST_KNOTS, &df));
    *inner = (zi_sequence){df - without_knots, ZI_NEW(frame->pool, double, df)};
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t k = 0; k < inner->count; k++)
        inner->at[k] = (double)(k + 1) / (double)(inner->count + 1);
    ZI_CHECK(zi_frame_quantiles(frame, x, boundary[0], boundary[1], inner));
    move_inwards(inner, boundary[0], boundary[1]);
    move_inwards(inner, boundary[1], boundary[0]);
    return ZIC_OK;
}

/* The boundary knots, with the inner ones between them. */
static zic_status learn_knots(zi_frame *frame, const zi_node *call, const request *asked,
                              const double *x, zi_sequence *knots)
{
    double range[2];
    zi_sequence boundary = {2, range}, inner;
    zi_frame_range(frame, x, range);
    if (asked->boundary)
        ZI_CHECK(zi_frame_sequence(frame, asked->boundary, &boundary));
    zi_sequence_sort(&boundary);
    if (boundary.count != 2 || !isnormal(boundary.at[1] - boundary.at[0]))
        return ZI_FRAME_FAIL(frame, call, "%s",
                             asked->boundary ? "`Boundary.knots` must be two different numbers"
                                             : "this has the same value in every fitted row");
    ZI_CHECK(asked->knots ? zi_frame_sequence(frame, asked->knots, &inner)
                          : place_at_quantiles(frame, asked, x, boundary.at, &inner));
    zi_sequence_sort(&inner);
    if (inner.count > MOST_KNOTS)
        return ZI_FRAME_FAIL(frame, call, "this has more than the limit of %d knots", MOST_KNOTS);
    if (inner.count > 0 &&
        (inner.at[0] <= boundary.at[0] || inner.at[inner.count - 1] >= boundary.at[1]))
        return ZI_FRAME_FAIL(frame, call, "the knots must lie strictly between %g and %g",
                             boundary.at[0], boundary.at[1]);
    *knots = (zi_sequence){inner.count + 2, ZI_NEW(frame->pool, double, inner.count + 2)};
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    knots->at[0] = boundary.at[0];
    zi_copy(knots->at + 1, inner.at, inner.count);
    knots->at[inner.count + 1] = boundary.at[1];
    return ZIC_OK;
}

static zic_status read_request(zi_frame *frame, const zi_node *call, const zi_node **x,
                               request *asked)
{
    static const char *const natural[] = {"x", "df", "knots", "intercept", "Boundary.knots", NULL};
    static const char *const plain[] = {"x", "df", "knots", "degree", "intercept", "Boundary.knots",
                                        NULL};
    const zi_node *arguments[6];
    bool is_natural = zi_node_is_call(call, "ns");
    ZI_CHECK(zi_frame_arguments(frame, call, is_natural ? natural : plain, 1, arguments));
    const zi_node **rest = arguments + (is_natural ? 3 : 4);
    double intercept;
    ZI_CHECK(zi_frame_constant(frame, rest[0], 0, &intercept));
    *x = arguments[0];
    *asked = (request){arguments[1], arguments[2], rest[1], is_natural, intercept != 0, CUBIC};
    return zi_frame_whole_number(frame, is_natural ? NULL : arguments[3], "degree", 1,
                                 HIGHEST_DEGREE, &asked->degree);
}

/* The combinations of the splines from `first` on that have no curvature at either boundary. */
static zic_status find_natural(zi_frame *frame, const b_splines *splines, int64_t first,
                               const double **combinations)
{
    int64_t n = splines->count - first;
    double *curvatures = ZI_NEW(frame->pool, double, 2 * n);
    double *basis = ZI_NEW(frame->pool, double, n *(n - 2));
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t end = 0; end < 2; end++) {
        double b[CUBIC + 1] = {0};
        int64_t start = evaluate(splines, splines->t[end * splines->count], 2, b) - first;
        for (int64_t j = zi_max(-start, 0); j <= CUBIC; j++)
            curvatures[end * n + start + j] += b[j];
    }
    *combinations = basis;
    return zi_null_space(n, 2, curvatures, basis, frame->error);
}

/* As `evaluate`, but along the tangent beyond a boundary. */
static int64_t evaluate_natural(const b_splines *splines, double x, double *b)
{
    double within = fmin(fmax(x, splines->t[0]), splines->t[splines->count]), slope[CUBIC + 1];
    int64_t start = evaluate(splines, within, 0, b);
    if (within != x) {
        evaluate(splines, within, 1, slope);
        for (int j = 0; j <= CUBIC; j++)
            b[j] += (x - within) * slope[j];
    }
    return start;
}

typedef struct {
    b_splines splines;
    int64_t first, width;  /* the first spline that is kept, and the number of columns */
    const double *natural; /* as from find_natural; may be NULL */
    const double *x;
    double *const *columns;
} expansion;

static zic_status fill_columns(zi_frame *frame, const void *operands)
{
    expansion self = *(const expansion *)operands;
    int64_t kept = self.splines.count - self.first;
    for (int64_t i = 0; i < frame->rows; i++) {
        double b[HIGHEST_DEGREE + 1];
        int64_t start = (self.natural ? evaluate_natural(&self.splines, self.x[i], b)
                                      : evaluate(&self.splines, self.x[i], 0, b)) -
                        self.first;
        for (int64_t c = 0; c < self.width; c++)
            self.columns[c][i] = 0;
        for (int64_t j = zi_max(-start, 0); j <= self.splines.degree; j++) {
            if (self.natural == NULL)
                self.columns[start + j][i] = b[j];
            for (int64_t c = 0; self.natural && c < self.width; c++)
                self.columns[c][i] += b[j] * self.natural[c * kept + start + j];
        }
    }
    return ZIC_OK;
}

zic_status zi_frame_spline(zi_frame *frame, const zi_node *call, zi_value *value)
{
    const zi_node *argument;
    request asked;
    zi_numbers numbers;
    zi_sequence knots;
    ZI_CHECK(read_request(frame, call, &argument, &asked));
    ZI_CHECK(zi_frame_numbers(frame, argument, ZI_ROLE_FIXED, &numbers));
    const double *x = numbers.vector.data, *natural = NULL;
    if (frame->references)
        ZI_CHECK(learn_knots(frame, call, &asked, x, &knots));
    ZI_CHECK(zi_frame_keep_sequence(frame, call, &knots));

    int64_t degree = asked.degree, first = !asked.intercept, length = knots.count + 2 * degree;
    b_splines splines = {degree, knots.count + degree - 1, ZI_NEW(frame->pool, double, length)};
    int64_t kept = splines.count - first, width = kept - (asked.natural ? 2 : 0);
    double **columns = zi_frame_new_columns(frame, width, value);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t k = 0; k < length; k++)
        splines.t[k] = knots.at[zi_min(zi_max(k - degree, 0), knots.count - 1)];
    if (asked.natural)
        ZI_CHECK(find_natural(frame, &splines, first, &natural));
    return ZI_FRAME_RUN(frame, fill_columns, expansion, splines, first, width, natural, x, columns);
}
