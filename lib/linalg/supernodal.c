/* The left-looking method (Ng and Peyton 1993): each panel takes its updates from the earlier ones
 * that have rows among its columns, and is then factorised as a dense block. */
#include "linalg/supernodal.h"

void zi_supernodal_init(zi_supernodal *self, zi_pool *pool, zi_panels *l)
{
    int64_t tallest = 0;
    for (int32_t s = 0; s < l->count; s++)
        tallest = zi_max(tallest, zi_panel_at(l, s).height);
    *self = (zi_supernodal){ZI_ISA_SELECT(zi_panel_ops, zi_isa_best()),
                            ZI_NEW_RAW(pool, double, l->value_start[l->count]),
                            ZI_NEW_RAW(pool, double, ZI_PANEL_PACKED),
                            ZI_NEW_RAW(pool, int32_t, l->count),
                            ZI_NEW_RAW(pool, int32_t, l->count),
                            ZI_NEW_RAW(pool, int32_t, l->count),
                            ZI_NEW_RAW(pool, int32_t, l->size),
                            ZI_NEW_RAW(pool, int32_t, tallest)};
    l->values = self->values;
}

/* Subtracts what panel d owes to the panel `own`, and returns its first row that lies beyond. */
static int32_t subtract_update(const zi_supernodal *self, const zi_panels *l, int32_t d,
                               zi_panel own)
{
    zi_panel from = zi_panel_at(l, d);
    int32_t first = self->done[d], end = first;
    while (end < from.height && from.row[end] < own.first + own.width)
        end++;
    for (int32_t i = first; i < from.height; i++)
        self->target[i] = self->local[from.row[i]];
    self->ops->update(from, first, end, own, self->target + first, self->values, self->work);
    return end;
}

/* Makes a panel wait for the one that holds its next row, if it has any. */
static void enlist(const zi_supernodal *self, const zi_panels *l, int32_t s, int32_t done)
{
    zi_panel p = zi_panel_at(l, s);
    if (done == p.height)
        return;
    int32_t *head = &self->head[l->of_column[p.row[done]]];
    self->done[s] = done;
    self->next[s] = *head;
    *head = s;
}

bool zi_supernodal_factorise(const zi_supernodal *self, const zi_panels *l, const zi_pattern *a,
                             const double *values)
{
    memset(self->head, -1, (size_t)l->count * sizeof *self->head);
    for (int32_t s = 0; s < l->count; s++) {
        zi_panel own = zi_panel_at(l, s);
        double *panel = self->values + own.start;
        zi_fill(panel, 0, (int64_t)own.width * own.height);
        for (int32_t i = 0; i < own.height; i++)
            self->local[own.row[i]] = i;
        for (int64_t j = 0; j < own.width; j++)
            for (int32_t e = a->start[own.first + j]; e < a->start[own.first + j + 1]; e++)
                panel[j * own.height + self->local[a->row[e]]] = values[e];
        for (int32_t d = self->head[s], next; d >= 0; d = next) {
            next = self->next[d];
            enlist(self, l, d, subtract_update(self, l, d, own));
        }
        if (!self->ops->factorise(own, panel, self->work))
            return false;
        enlist(self, l, s, own.width);
    }
    return true;
}
