/* cut(): a number as the interval that it lies in, with R's breaks and labels. */
#include "data/formula/bases.h"
#include "data/formula/tape.h"
#include "data/levels.h"

#include <math.h>

/* As in R: equal intervals reach beyond the values by this share of their range, and a label's
 * digits grow between these counts until the breaks differ. */
static const double outer_margin = 1e-3;
enum {
    LABEL_DIGITS = 3,
    MOST_LABEL_DIGITS = 17
};

typedef struct {
    zi_sequence breaks;
    bool closed_right, closed_ends;
} intervals;

static zic_status learn_breaks(zi_frame *frame, const zi_node *node, const double *x,
                               zi_sequence *breaks)
{
    ZI_CHECK(zi_frame_sequence(frame, node, breaks));
    if (breaks->count == 1) {
        int64_t count = 0;
        double range[2];
        ZI_CHECK(zi_frame_whole_number(frame, node, "breaks", 2, ZI_MAX_COLUMNS, &count));
        zi_frame_range(frame, x, range);
        *breaks = (zi_sequence){count + 1, ZI_NEW(frame->pool, double, count + 1)};
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        double span = range[1] - range[0];
        for (int64_t k = 1; k < count; k++)
            breaks->at[k] = range[0] + (double)k * (span / (double)count);
        breaks->at[0] = range[0] - span * outer_margin;
        breaks->at[count] = range[1] + span * outer_margin;
    }
    zi_sequence_sort(breaks);
    for (int64_t k = 1; k < breaks->count; k++)
        if (!(breaks->at[k - 1] < breaks->at[k]))
            return ZI_FRAME_FAIL(frame, node, "two of these breaks are both %g", breaks->at[k]);
    return ZIC_OK;
}

static void name_intervals(zi_pool *pool, const intervals *self, int64_t digits,
                           const char **labels)
{
    int64_t last = self->breaks.count - 1;
    const char **ends = ZI_NEW(pool, const char *, last + 1);
    for (bool distinct = false; !distinct && digits <= MOST_LABEL_DIGITS; digits++) {
        distinct = true;
        for (int64_t k = 0; k <= last && !pool->failed; k++) {
            double end = self->breaks.at[k] + 0.0;
            ends[k] = !isinf(end) ? zi_pool_format(pool, "%.*g", (int)digits, end)
                      : end > 0   ? " Inf"
                                  : "-Inf";
            distinct &= k == 0 || pool->failed || strcmp(ends[k], ends[k - 1]) != 0;
        }
    }
    for (int64_t k = 0; k < last && !pool->failed; k++) {
        bool has_left = !self->closed_right || (self->closed_ends && k == 0);
        bool has_right = self->closed_right || (self->closed_ends && k == last - 1);
        labels[k] = zi_pool_format(pool, "%c%s,%s%c", has_left ? '[' : '(', ends[k], ends[k + 1],
                                   has_right ? ']' : ')');
    }
}

static zic_status read_labels(zi_frame *frame, const zi_node *list, int64_t count,
                              const char **labels)
{
    zi_dictionary seen = {frame->pool};
    bool sound = zi_node_is_call(list, "c") && list->count == count;
    for (const zi_node *label = list->first; sound && label; label = label->next) {
        int32_t k = seen.count;
        sound = (label->kind == ZI_NODE_STRING || label->kind == ZI_NODE_NUMBER) &&
                zi_dictionary_add_string(&seen, label->text) == k;
        labels[k] = label->text;
    }
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    return sound ? ZIC_OK
                 : ZI_FRAME_FAIL(frame, list,
                                 "write a different label for each of the %lld intervals, as in "
                                 "c(\"low\", \"high\")",
                                 (long long)count);
}

/* Negative if x lies in none. */
static int32_t find_interval(const intervals *self, double x)
{
    const double *breaks = self->breaks.at;
    int64_t last = self->breaks.count - 1, low = 0, high = last;
    if (!(x >= breaks[0] && x <= breaks[last]) ||
        (!self->closed_ends && x == breaks[self->closed_right ? 0 : last]))
        return -1;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        bool above = x > breaks[middle] || (x == breaks[middle] && !self->closed_right);
        *(above ? &low : &high) = middle;
    }
    return (int32_t)low;
}

typedef struct {
    const zi_node *call;
    intervals intervals;
    const double *x;
    int32_t *codes;
} coding;

static zic_status code_rows(zi_frame *frame, const void *operands)
{
    const coding *work = operands;
    const intervals *self = &work->intervals;
    const double *x = work->x;
    const double *breaks = self->breaks.at, most = breaks[self->breaks.count - 1];
    for (int64_t i = 0; i < frame->rows; i++) {
        if ((work->codes[i] = find_interval(self, x[i])) >= 0)
            continue;
        if (zi_frame_uses_row(frame, i)) {
            const char *label = zi_node_label(frame->pool, work->call);
            ZI_CHECK(ZI_FRAME_STATUS(frame));
            return ZI_FAIL(
                frame->error, ZIC_ERROR_DATA, "row %lld: %g lies in no interval of `%s`; %s",
                (long long)i + 1, x[i], label,
                x[i] == breaks[0] || x[i] == most ? "include.lowest = TRUE closes the outer one"
                                                  : "breaks may start at -Inf and end at Inf");
        }
        ZI_CHECK(zi_frame_drop_row(frame, i));
    }
    return ZIC_OK;
}

zic_status zi_frame_cut(zi_frame *frame, const zi_node *call, zi_role role, zi_levels *levels)
{
    static const char *const names[] = {"x",     "breaks",  "labels", "include.lowest",
                                        "right", "dig.lab", NULL};
    const zi_node *arguments[6];
    const zi_column *column = NULL;
    ZI_CHECK(zi_frame_arguments(frame, call, names, 2, arguments));
    if (arguments[0]->kind == ZI_NODE_NAME)
        ZI_CHECK(zi_frame_column(frame, arguments[0], role, &column));
    /* New rows may name their intervals, as those of a grid of means do. */
    if (column && column->numbers == NULL && column->stray == NULL && frame->references == NULL)
        return zi_levels_of_column(frame->pool, column, frame->rows, levels, frame->error);

    zi_numbers numbers;
    double lowest, right;
    int64_t digits = LABEL_DIGITS;
    ZI_CHECK(zi_frame_numbers(frame, arguments[0], role, &numbers));
    ZI_CHECK(zi_frame_constant(frame, arguments[3], 0, &lowest));
    ZI_CHECK(zi_frame_constant(frame, arguments[4], 1, &right));
    ZI_CHECK(zi_frame_whole_number(frame, arguments[5], "dig.lab", 1, MOST_LABEL_DIGITS, &digits));
    intervals self = {.closed_right = right != 0, .closed_ends = lowest != 0};
    if (frame->references)
        ZI_CHECK(learn_breaks(frame, arguments[1], numbers.vector.data, &self.breaks));
    ZI_CHECK(zi_frame_keep_sequence(frame, call, &self.breaks));

    int64_t count = self.breaks.count - 1;
    const char **labels = ZI_NEW(frame->pool, const char *, count);
    int32_t *codes = ZI_NEW_RAW(frame->pool, int32_t, frame->rows);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (arguments[2])
        ZI_CHECK(read_labels(frame, arguments[2], count, labels));
    else
        name_intervals(frame->pool, &self, digits, labels);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    *levels = (zi_levels){.count = count, .labels = labels, .codes = codes};
    return ZI_FRAME_RUN(frame, code_rows, coding, call, self, numbers.vector.data, codes);
}
