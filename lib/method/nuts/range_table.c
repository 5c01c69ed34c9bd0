#include "method/nuts/range_table.h"

#include "terms/field.h"

#include <math.h>

enum {
    NODES = 8,
    /* With fewer pieces a chain would keep making them again. The most span a factor of 10^7. */
    FEWEST_PIECES = 3,
    MOST_PIECES = 32,
    MOST_DOUBLES = 1 << 24
};

/* In the log range. */
static const double piece_width = 0.5;

typedef struct {
    double start;      /* NaN until it is made */
    int64_t last_used; /* the piece longest unused gives way to a new one */
    double rank, log_det[NODES];
    double *values; /* R at each node, in blocks of ZI_BLOCK entries */
} piece;

struct zi_range_table {
    const zi_column_ops *ops;
    double nodes[NODES]; /* from 0 to 1, with both ends, so that the pieces join */
    int64_t piece_count, uses;
    piece pieces[MOST_PIECES];
};

static void lay_out(zi_range_table *self, zi_pool *pool, const zi_term *term)
{
    int64_t blocks = (zi_pattern_entries(&term->pattern) + ZI_BLOCK - 1) / ZI_BLOCK;
    int64_t doubles = blocks * NODES * ZI_STRIDE;
    if (term->hyper_count != 2 || term->hypers[1].role != ZI_HYPER_RANGE ||
        FEWEST_PIECES * doubles > MOST_DOUBLES)
        return;
    self->piece_count = zi_min(MOST_DOUBLES / doubles, MOST_PIECES);
    for (int64_t k = 0; k < self->piece_count; k++)
        self->pieces[k] = (piece){NAN, .values = ZI_NEW_RAW(pool, double, doubles)};
    for (int k = 0; k < NODES; k++)
        self->nodes[k] = (1 - cos(M_PI * k / (NODES - 1))) / 2;
}

zi_range_table *zi_range_tables_new(zi_pool *pool, const zi_terms *terms, const zi_column_ops *ops)
{
    zi_range_table *tables = ZI_NEW(pool, zi_range_table, terms->count);
    for (int64_t t = 0; tables && t < terms->count; t++) {
        tables[t].ops = ops;
        lay_out(&tables[t], pool, &terms->terms[t]);
    }
    return tables;
}

static double *block_at(const piece *own, int64_t first_entry)
{
    return own->values + first_entry / ZI_BLOCK * NODES * ZI_STRIDE;
}

/* Uses `q` as scratch. A node that the term rejects leaves a log det of NaN. */
static zic_status make_piece(const zi_range_table *self, piece *own, double start,
                             const zi_term *term, zi_precision *q, zic_error **error)
{
    int64_t entries = zi_pattern_entries(&term->pattern);
    own->start = NAN;
    for (int64_t k = 0; k < NODES; k++) {
        const double hyper[] = {0, start + piece_width * self->nodes[k]};
        ZI_CHECK(term->kind->precision(term, hyper, k == 0, q, error));
        own->log_det[k] = q->log_det;
        own->rank = k == 0 ? -q->log_det_slopes[0] / 2 : own->rank;
        for (int64_t first = 0; first < entries; first += ZI_BLOCK) {
            double *column = block_at(own, first) + k * ZI_STRIDE;
            zi_fill(column, 0, ZI_BLOCK);
            zi_copy(column, q->values + first, zi_min(ZI_BLOCK, entries - first));
        }
    }
    own->start = start;
    return ZIC_OK;
}

/* The piece with this start, or else the one to replace. */
static piece *find_piece(zi_range_table *self, double start)
{
    piece *found = self->pieces;
    for (piece *own = found; own < self->pieces + self->piece_count && found->start != start; own++)
        if (own->start == start || own->last_used < found->last_used)
            found = own;
    found->last_used = ++self->uses;
    return found;
}

/* Lagrange's basis at t, and its slopes in the log range. */
static void find_weights(const double *nodes, double t, double *weights, double *slopes)
{
    for (int k = 0; k < NODES; k++) {
        double product = 1, slope = 0, divisor = 1;
        for (int j = 0; j < NODES; j++)
            if (j != k) {
                slope = slope * (t - nodes[j]) + product;
                product *= t - nodes[j];
                divisor *= nodes[k] - nodes[j];
            }
        weights[k] = product / divisor;
        slopes[k] = slope / (divisor * piece_width);
    }
}

static void interpolate(const zi_range_table *self, const piece *own, const double *hyper,
                        int64_t entries, zi_precision *q)
{
    double weights[2][NODES], block[ZI_BLOCK], precision = exp(-2 * hyper[0]);
    find_weights(self->nodes, (hyper[1] - own->start) / piece_width, weights[0], weights[1]);
    q->log_det_slopes[0] = -2 * own->rank;
    q->log_det_slopes[1] = 0;
    q->log_det = q->log_det_slopes[0] * hyper[0];
    for (int k = 0; k < NODES; k++) {
        q->log_det += weights[0][k] * own->log_det[k];
        q->log_det_slopes[1] += weights[1][k] * own->log_det[k];
        weights[0][k] *= precision;
        weights[1][k] *= precision;
    }
    for (int64_t first = 0; first < entries; first += ZI_BLOCK) {
        int count = (int)zi_min(ZI_BLOCK, entries - first), rows = zi_padded(count);
        zi_fill(block, 0, rows);
        self->ops->combine(rows, NODES, block_at(own, first), weights[0], block);
        zi_copy(q->values + first, block, count);
        self->ops->rescale(rows, block, 0, -2, block);
        zi_copy(q->slopes + first, block, count);
        zi_fill(block, 0, rows);
        self->ops->combine(rows, NODES, block_at(own, first), weights[1], block);
        zi_copy(q->slopes + entries + first, block, count);
    }
}

static zic_status look_up(zi_range_table *self, const zi_term *term, const double *hyper,
                          bool slopes, zi_precision *q, zic_error **error)
{
    if (self->piece_count == 0)
        return term->kind->precision(term, hyper, slopes, q, error);
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    /* Pieces are counted from the typical range, so that units change nothing. */
    double origin = term->hypers[1].start;
    double start = origin + piece_width * floor((hyper[1] - origin) / piece_width);
    piece *own = find_piece(self, start);
    if (own->start != start)
        ZI_CHECK(make_piece(self, own, start, term, q, error));
    interpolate(self, own, hyper, zi_pattern_entries(&term->pattern), q);
    return ZIC_OK;
}

zic_status zi_range_tables_update(zi_range_table *tables, zi_precisions *precisions,
                                  const double *hyper, bool slopes, zic_error **error)
{
    const zi_terms *terms = precisions->terms;
    double log_det = 0;
    precisions->log_det = NAN;
    for (int64_t t = 0; t < terms->count; t++) {
        ZI_CHECK(look_up(&tables[t], &terms->terms[t], hyper + terms->first_hyper[t], slopes,
                         &precisions->q[t], error));
        log_det += precisions->q[t].log_det;
    }
    precisions->log_det = isfinite(log_det) ? log_det : NAN;
    return ZIC_OK;
}
