/* Finds the level of a taped row by look-up, in a time that does not grow with the levels. */
#include "data/formula/tape.h"
#include "data/levels.h"

#include <math.h>

typedef struct {
    zi_levels source;
    zi_level_index index;
} finder;

static int32_t find_level(const finder *self)
{
    int32_t code = self->source.codes[0];
    if (code < 0)
        return -1;
    const char *label = self->source.labels[code];
    return label                  ? zi_level_of_label(&self->index, label)
           : self->source.numbers ? zi_level_of_number(&self->index, self->source.numbers[code])
                                  : -1;
}

zi_levels zi_taped_level(zi_frame *frame, const double *number)
{
    return (zi_levels){.count = 1,
                       .labels = ZI_NEW(frame->pool, const char *, 1),
                       .numbers = number,
                       .codes = ZI_NEW(frame->pool, int32_t, 1)};
}

typedef struct {
    finder find;
    int32_t time_unit;
    int32_t unseen; /* the code of an unseen level; negative if that is an error */
    int32_t *code;
    const char **labels;
    double *numbers; /* may be NULL */
} recall;

static zic_status recall_level(zi_frame *frame, const void *operands)
{
    const recall *self = operands;
    const zi_levels *source = &self->find.source;
    /* A missing value, which the caller has no need of, stands at the first level. */
    int32_t level = source->codes[0] < 0 ? 0 : find_level(&self->find);
    *self->code = level < 0 ? self->unseen : level - (self->unseen < 0);
    if (level >= 0 || !zi_frame_uses_row(frame, 0))
        return ZIC_OK;
    const char *label = source->labels[source->codes[0]];
    double number = source->numbers ? source->numbers[source->codes[0]] : NAN;
    if (label == NULL)
        label = zi_column_label(frame->pool, &(zi_column){.time_unit = self->time_unit}, number);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (self->unseen < 0)
        return zi_frame_refuse_level(frame, 0, source->name, label);
    self->labels[self->unseen] = label;
    if (self->numbers)
        self->numbers[self->unseen] = number;
    return ZIC_OK;
}

zic_status zi_taped_recall(zi_frame *frame, const zi_levels *known, const zi_levels *source,
                           int32_t time_unit, zi_role role, zi_levels *levels)
{
    bool latent = role == ZI_ROLE_LATENT;
    recall self = {{*source, zi_level_index_new(frame->pool, known, time_unit)},
                   time_unit,
                   latent ? (int32_t)known->count : -1,
                   ZI_NEW(frame->pool, int32_t, 1),
                   ZI_NEW(frame->pool, const char *, known->count + 1)};
    if (latent && known->numbers && source->numbers)
        self.numbers = ZI_NEW(frame->pool, double, known->count + 1);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t k = 0; k <= known->count; k++)
        self.labels[k] = k < known->count ? known->labels[k] : "";
    if (self.numbers)
        zi_copy(self.numbers, known->numbers, known->count);
    *levels =
        (zi_levels){source->name, known->count + latent, self.labels, self.numbers, self.code};
    return zi_frame_run(frame, recall_level, &self, sizeof self);
}

typedef struct {
    finder find;
    double *target;
} membership;

static zic_status test_membership(zi_frame *frame, const void *operands)
{
    const membership *self = operands;
    *self->target = find_level(&self->find) >= 0;
    return ZIC_OK;
}

zic_status zi_taped_match(zi_frame *frame, const zi_column *column, const zi_node *level,
                          int64_t count, double *target)
{
    const char **labels = ZI_NEW(frame->pool, const char *, count);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t k = 0; k < count; k++, level = level->next)
        labels[k] = level->text;
    zi_levels listed = {column->name, count, labels};
    finder find = {column->levels, zi_level_index_new(frame->pool, &listed, column->time_unit)};
    return ZI_FRAME_RUN(frame, test_membership, membership, find, target);
}
