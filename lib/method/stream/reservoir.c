#include "method/stream/reservoir.h"

#include "base/random.h"

#include <math.h>

enum {
    MOST_ROWS = 1 << 16,
    MOST_NUMBERS = 1 << 22
};

/* The places in a kept row, before the parts' columns. */
enum {
    RESPONSE,
    WEIGHT,
    TRIALS,
    OFFSETS,
    COLUMNS = OFFSETS + ZI_DESIGN_PARTS
};

static zi_vector view(const zi_reservoir *self, int64_t place, bool present)
{
    return (zi_vector){present ? self->rows + place : NULL, self->width};
}

void zi_reservoir_init(zi_reservoir *reservoir, zi_pool *pool, const zic_design *first)
{
    int64_t width = COLUMNS;
    for (int k = 0; k < ZI_DESIGN_PARTS; k++)
        width += first->parts[k].width;
    int64_t capacity = zi_min(MOST_ROWS, MOST_NUMBERS / width);
    *reservoir = (zi_reservoir){.capacity = capacity,
                                .width = width,
                                .draws = ZI_NEW_RAW(pool, uint64_t, capacity),
                                .rows = ZI_NEW_RAW(pool, double, capacity *width)};
    zi_column_group *groups = ZI_NEW(pool, zi_column_group, width);
    const char **names = ZI_NEW(pool, const char *, width);
    if (pool->failed)
        return;
    reservoir->design = (zic_design){.response_name = "",
                                     .response = view(reservoir, RESPONSE, true),
                                     .weights = view(reservoir, WEIGHT, true),
                                     .trials = view(reservoir, TRIALS, first->trials.data)};
    for (int64_t k = 0, place = COLUMNS; k < ZI_DESIGN_PARTS; k++) {
        const zi_design_part *part = &first->parts[k];
        reservoir->design.parts[k] =
            (zi_design_part){.stated = part->stated,
                             .width = part->width,
                             .group_count = part->width,
                             .groups = groups + place,
                             .names = names + place,
                             .offset = view(reservoir, OFFSETS + k, part->offset.data)};
        for (int64_t j = 0; j < part->width; j++, place++) {
            groups[place] = (zi_column_group){.values = view(reservoir, place, true), .width = 1};
            names[place] = zi_pool_string(pool, part->names[j]);
        }
    }
}

static bool is_drawn(const zi_reservoir *self, uint64_t draw)
{
    return draw <= UINT64_MAX >> self->halvings;
}

static void halve(zi_reservoir *self)
{
    int64_t kept = 0;
    self->halvings++;
    for (int64_t i = 0; i < self->design.rows; i++)
        if (is_drawn(self, self->draws[i])) {
            self->draws[kept] = self->draws[i];
            memmove(self->rows + kept++ * self->width, self->rows + i * self->width,
                    (size_t)self->width * sizeof(double));
        }
    self->design.rows = kept;
}

static void copy_row(const zic_design *design, int64_t row, double *target)
{
    target[RESPONSE] = zi_vector_at(design->response, row, NAN);
    target[WEIGHT] = zi_vector_at(design->weights, row, 1);
    target[TRIALS] = zi_vector_at(design->trials, row, 0);
    double *column = target + COLUMNS;
    for (int k = 0; k < ZI_DESIGN_PARTS; k++) {
        const zi_design_part *part = &design->parts[k];
        target[OFFSETS + k] = zi_vector_at(part->offset, row, 0);
        for (int64_t g = 0; g < part->group_count; g++)
            for (int64_t level = 0; level < part->groups[g].width; level++)
                *column++ = zi_group_value(&part->groups[g], level, row);
    }
}

void zi_reservoir_add(zi_reservoir *reservoir, const zic_design *design)
{
    for (int64_t row = 0; row < design->rows; row++) {
        uint64_t draw = zi_mix_bits(++reservoir->seen);
        if (!is_drawn(reservoir, draw))
            continue;
        uint8_t incomplete;
        zi_design_find_incomplete(design, row, 1, &incomplete);
        if (incomplete)
            continue;
        reservoir->draws[reservoir->design.rows] = draw;
        copy_row(design, row, reservoir->rows + reservoir->design.rows++ * reservoir->width);
        while (reservoir->design.rows == reservoir->capacity)
            halve(reservoir);
    }
}
