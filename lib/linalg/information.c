#include "linalg/information.h"

#include "linalg/dense.h"

#include <stdlib.h>

zi_information zi_information_new(zi_pool *pool, int64_t size, const zi_block_pattern *pattern)
{
    zi_information a = {size, pattern, NULL};
    a.values = ZI_NEW_RAW(pool, double, zi_information_length(&a));
    return a;
}

static int64_t coordinate_at(const zi_information *a, int64_t place)
{
    return a->pattern ? a->pattern->order[place] : place;
}

/* Visits each stored value, with the coordinates of its row and column. `mirrored` says that the
 * entry across the diagonal is stored too, or is this one. */
typedef void (*entry_visit)(void *context, int64_t i, int64_t j, bool mirrored, double *value);

static inline void visit_entries(const zi_information *a, entry_visit visit, void *context)
{
    int64_t sparse = zi_information_sparse(a), border = a->size - sparse;
    double *band = a->values + a->size * border;
    for (int64_t k = 0; k < a->size; k++) {
        int64_t j = coordinate_at(a, k);
        for (int64_t i = 0; i < border; i++)
            visit(context, coordinate_at(a, sparse + i), j, k >= sparse,
                  &a->values[k * border + i]);
        for (int64_t d = 0; d < zi_min(ZI_BAND, sparse - k); d++)
            visit(context, coordinate_at(a, k + d), j, d == 0, &band[k * ZI_BAND + d]);
    }
}

double zi_information_get(const zi_information *a, int64_t i, int64_t j)
{
    int64_t p = zi_information_place(a, i), q = zi_information_place(a, j);
    bool stored = zi_max(p, q) >= zi_information_sparse(a) || llabs(p - q) < ZI_BAND;
    return stored ? *zi_information_entry(a, i, j) : 0;
}

void zi_information_mirror(const zi_information *a)
{
    int64_t border = zi_information_border(a);
    zi_mirror_lower(border, a->values + zi_information_sparse(a) * border);
}

void zi_information_clear(const zi_information *a)
{
    zi_fill(a->values, 0, zi_information_length(a));
}

static void add_to_dense(void *context, int64_t i, int64_t j, bool mirrored, double *value)
{
    const zi_information *target = context;
    target->values[j * target->size + i] += *value;
    if (!mirrored)
        target->values[i * target->size + j] += *value;
}

void zi_information_add(const zi_information *target, const zi_information *source)
{
    if (target->pattern == source->pattern)
        zi_axpy(zi_information_length(source), 1, source->values, target->values);
    else
        visit_entries(source, add_to_dense, (void *)target);
}

void zi_information_copy(const zi_information *target, const zi_information *source)
{
    if (target->pattern == source->pattern) {
        zi_copy(target->values, source->values, zi_information_length(source));
        return;
    }
    zi_information_clear(target);
    zi_information_add(target, source);
}

bool zi_information_is_finite(const zi_information *a)
{
    return isfinite(zi_largest(zi_information_length(a), a->values));
}

typedef struct {
    const double *u, *v;
    double *product;
} vectors;

static void multiply_entry(void *context, int64_t i, int64_t j, bool mirrored, double *value)
{
    const vectors *self = context;
    self->product[j] += *value * self->u[i];
    if (!mirrored)
        self->product[i] += *value * self->u[j];
}

void zi_information_multiply(const zi_information *a, const double *x, double *y)
{
    zi_fill(y, 0, a->size);
    visit_entries(a, multiply_entry, &(vectors){.u = x, .product = y});
}

static void subtract_from_entry(void *context, int64_t i, int64_t j, bool mirrored, double *value)
{
    const vectors *self = context;
    *value -= self->u[i] * self->v[j] + self->v[i] * self->u[j];
}

void zi_information_subtract_pair(const zi_information *a, const double *u, const double *v)
{
    visit_entries(a, subtract_from_entry, &(vectors){.u = u, .v = v});
}

static void hold_entry(void *context, int64_t i, int64_t j, bool mirrored, double *value)
{
    const bool *held = context;
    if (held[i] || held[j])
        *value = i == j;
}

void zi_information_hold(const zi_information *a, const bool *held)
{
    if (held && memchr(held, true, (size_t)a->size))
        visit_entries(a, hold_entry, (void *)held);
}
