/* Arguments that are several numbers, such as knots and breaks. */
#include "data/formula/bases.h"

#include <math.h>
#include <stdlib.h>

/* As in R, seq() reaches an end that it misses by this share of a step. */
static const double step_rounding = 1e-10;

static int by_first_number(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void zi_sequence_sort(zi_sequence *sequence)
{
    qsort(sequence->at, (size_t)sequence->count, sizeof(double), by_first_number);
}

void zi_frame_range(const zi_frame *frame, const double *x, double range[2])
{
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (int64_t i = 0; i < frame->rows; i++)
        if (zi_frame_uses_row(frame, i)) {
            range[0] = x[i] < range[0] ? x[i] : range[0];
            range[1] = x[i] > range[1] ? x[i] : range[1];
        }
}

typedef struct {
    double value, frequency;
} counted;

/* The value at a place, counted from 0, among the rows that a frequency table stands for. */
static double order_statistic(const counted *sorted, int64_t count, double place)
{
    int64_t k = 0;
    for (double passed = sorted[0].frequency; k + 1 < count && passed <= place;)
        passed += sorted[++k].frequency;
    return sorted[k].value;
}

zic_status zi_frame_quantiles(zi_frame *frame, const double *x, double least, double most,
                              zi_sequence *probabilities)
{
    zi_pool scratch = {0};
    counted *sorted = ZI_NEW_RAW(&scratch, counted, frame->rows);
    if (sorted == NULL)
        return ZI_OUT_OF_MEMORY(frame->error);
    int64_t count = 0;
    double total = 0;
    for (int64_t i = 0; i < frame->rows; i++)
        if (zi_frame_uses_row(frame, i) && x[i] >= least && x[i] <= most) {
            sorted[count] = (counted){x[i], zi_vector_at(frame->frequencies, i, 1)};
            total += sorted[count++].frequency;
        }
    qsort(sorted, (size_t)count, sizeof *sorted, by_first_number);
    for (int64_t k = 0; count > 0 && k < probabilities->count; k++) {
        double place = (total - 1) * probabilities->at[k], share = place - floor(place);
        double below = order_statistic(sorted, count, floor(place));
        double above = order_statistic(sorted, count, ceil(place));
        probabilities->at[k] = below == above ? below : (1 - share) * below + share * above;
    }
    zi_pool_free(&scratch);
    return count > 0 ? ZIC_OK
                     : ZI_FAIL(frame->error, ZIC_ERROR_DATA,
                               "no fitted value lies between the boundary knots");
}

static zic_status allocate(zi_frame *frame, int64_t count, zi_sequence *sequence)
{
    *sequence = (zi_sequence){count, ZI_NEW(frame->pool, double, count)};
    return ZI_FRAME_STATUS(frame);
}

static zic_status read_one(zi_frame *frame, const zi_node *node, double *value)
{
    zi_numbers numbers;
    ZI_CHECK(zi_frame_evaluate(frame, node, ZI_ROLE_LATENT, &numbers));
    if (numbers.vector.stride || isnan(*numbers.vector.data))
        return ZI_FRAME_FAIL(frame, node, "a number should come here");
    *value = *numbers.vector.data;
    return ZIC_OK;
}

static zic_status read_steps(zi_frame *frame, const zi_node *call, zi_sequence *sequence)
{
    const zi_node *arguments[4];
    double from, to, by;
    int64_t count = 0;
    ZI_CHECK(zi_frame_arguments(
        frame, call, (const char *[]){"from", "to", "by", "length.out", NULL}, 2, arguments));
    ZI_CHECK(zi_frame_constant(frame, arguments[0], 0, &from));
    ZI_CHECK(zi_frame_constant(frame, arguments[1], 0, &to));
    ZI_CHECK(zi_frame_whole_number(frame, arguments[3], "length.out", 2, ZI_MAX_COLUMNS, &count));
    ZI_CHECK(
        zi_frame_constant(frame, arguments[2], count ? (to - from) / (double)(count - 1) : 1, &by));
    double steps = floor((to - from) / by + step_rounding);
    if (!(steps >= 0 && steps < ZI_MAX_COLUMNS) || (arguments[2] && arguments[3]))
        return ZI_FRAME_FAIL(frame, call,
                             "seq() needs `by` or `length.out`, for from 1 to %d numbers",
                             ZI_MAX_COLUMNS);
    ZI_CHECK(allocate(frame, (int64_t)steps + 1, sequence));
    for (int64_t k = 0; k < sequence->count; k++)
        sequence->at[k] = k == count - 1 ? to : (by > 0 ? fmin : fmax)(from + (double)k * by, to);
    return ZIC_OK;
}

static zic_status read_quantiles(zi_frame *frame, const zi_node *call, zi_sequence *sequence)
{
    static const double quartiles[] = {0, 0.25, 0.5, 0.75, 1};
    const zi_node *arguments[3];
    zi_numbers numbers;
    ZI_CHECK(zi_frame_arguments(frame, call, (const char *[]){"x", "probs", "na.rm", NULL}, 1,
                                arguments));
    if (arguments[1]) {
        ZI_CHECK(zi_frame_sequence(frame, arguments[1], sequence));
    } else {
        ZI_CHECK(allocate(frame, ZI_LENGTH(quartiles), sequence));
        zi_copy(sequence->at, quartiles, sequence->count);
    }
    for (int64_t k = 0; k < sequence->count; k++)
        if (sequence->at[k] < 0 || sequence->at[k] > 1)
            return ZI_FRAME_FAIL(frame, call, "probabilities must lie from 0 to 1");
    ZI_CHECK(zi_frame_numbers(frame, arguments[0], ZI_ROLE_LATENT, &numbers));
    return zi_frame_quantiles(frame, numbers.vector.data, -INFINITY, INFINITY, sequence);
}

static zic_status read_list(zi_frame *frame, const zi_node *call, zi_sequence *sequence)
{
    *sequence = (zi_sequence){0};
    for (const zi_node *child = call->first; child; child = child->next) {
        zi_sequence part;
        ZI_CHECK(zi_frame_sequence(frame, child, &part));
        if (sequence->count + part.count > ZI_MAX_COLUMNS)
            return ZI_FRAME_FAIL(frame, call, "this has more than %d numbers", ZI_MAX_COLUMNS);
        for (int64_t k = 0; k < part.count; k++) {
            sequence->at =
                zi_pool_extend(frame->pool, sequence->at, sequence->count, sizeof(double));
            ZI_CHECK(ZI_FRAME_STATUS(frame));
            sequence->at[sequence->count++] = part.at[k];
        }
    }
    return sequence->count > 0 ? ZIC_OK : ZI_FRAME_FAIL(frame, call, "this has no numbers");
}

zic_status zi_frame_sequence(zi_frame *frame, const zi_node *node, zi_sequence *sequence)
{
    if (zi_node_is_call(node, "c"))
        return read_list(frame, node, sequence);
    if (zi_node_is_call(node, "seq"))
        return read_steps(frame, node, sequence);
    if (zi_node_is_call(node, "quantile"))
        return read_quantiles(frame, node, sequence);
    ZI_CHECK(allocate(frame, 1, sequence));
    return read_one(frame, node, sequence->at);
}

zic_status zi_frame_keep_sequence(zi_frame *frame, const zi_node *call, zi_sequence *sequence)
{
    if (frame->references)
        return zi_frame_keep(frame, call, sequence->at, sequence->count);
    const char *label = zi_node_label(frame->pool, call);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    const zi_levels *known = zi_registry_get(&frame->recipe->memory[ZI_CONSTANTS], label);
    ZI_CHECK(allocate(frame, zi_max(known ? known->count : 0, 2), sequence));
    ZI_CHECK(zi_frame_keep(frame, call, sequence->at, sequence->count));
    for (int64_t k = 1; k < sequence->count; k++)
        if (!(sequence->at[k - 1] <= sequence->at[k]))
            return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "the constants of `%s` are damaged",
                           label);
    return ZIC_OK;
}

zic_status zi_frame_whole_number(zi_frame *frame, const zi_node *node, const char *name,
                                 int64_t least, int64_t most, int64_t *value)
{
    if (node == NULL)
        return ZIC_OK;
    double given;
    ZI_CHECK(zi_frame_constant(frame, node, 0, &given));
    if (given < (double)least || given > (double)most || given != rint(given))
        return ZI_FRAME_FAIL(frame, node, "`%s` must be a whole number from %lld to %lld", name,
                             (long long)least, (long long)most);
    *value = (int64_t)given;
    return ZIC_OK;
}
