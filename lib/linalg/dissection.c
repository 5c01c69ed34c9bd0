/* Space is split by least vertex cuts between the two ends of breadth-first orders. A piece of the
 * product is then cut in space or in time, whichever takes fewer nodes. */
#include "linalg/dissection.h"

#include "linalg/adjacency.h"

enum {
    DIRECTIONS = 8,
    DENSEST = 24, /* entries in a column */
    SMALLEST_SPLIT = 3
};

/* The share of a piece, at each end of an order, that a cut must separate. */
static const double ENDS = 0.3;

/* Where a node's unit of flow comes from, if not from another node. */
enum {
    NOWHERE = -1,
    SOURCE = -2
};

enum {
    NEAR,
    FAR,
    CUT,
    SIDES
};

/* A run of `nodes`: those of the near child, those of the far one, then the cut. */
typedef struct piece {
    int32_t first, count, cut;
    struct piece *child[2];
} piece;

typedef struct {
    zi_adjacency around;
    int32_t *nodes, *sweep, *best, *feeder;
    int32_t *rank;           /* a node's place in the sweep; -1 outside the piece */
    int32_t *parent, *queue; /* by port: 2 v is the way into node v, and 2 v + 1 the way out */
    piece *next_piece;
    int32_t times, *order;
} dissection;

#define FOR_NEIGHBOURS(k, self, v)                                                                 \
    for (int64_t k = (self)->around.start[v]; (k) < (self)->around.start[(v) + 1]; (k)++)

static void sweep_from(dissection *self, const int32_t *nodes, int32_t count, int32_t start)
{
    for (int32_t i = 0; i < count; i++)
        self->rank[nodes[i]] = count;
    for (int32_t head = 0, tail = 0, unreached = 0; head < count; head++) {
        if (head == tail) {
            while (self->rank[start] != count)
                start = nodes[unreached++];
            self->rank[start] = tail;
            self->sweep[tail++] = start;
        }
        FOR_NEIGHBOURS(k, self, self->sweep[head])
        {
            if (self->rank[self->around.other[k]] == count) {
                self->rank[self->around.other[k]] = tail;
                self->sweep[tail++] = self->around.other[k];
            }
        }
    }
}

static void reach(dissection *self, int32_t port, int32_t from, int32_t *tail)
{
    if (self->parent[port] == NOWHERE) {
        self->parent[port] = from;
        self->queue[(*tail)++] = port;
    }
}

/* Sends one more unit from the first `ends` nodes of the sweep to the last, through nodes that
 * carry one each. If it cannot, `parent` marks the ports on the near side of a least cut. */
static bool augment(dissection *self, int32_t count, int32_t ends)
{
    int32_t tail = 0;
    for (int32_t i = 0; i < count; i++)
        self->parent[2 * (int64_t)self->sweep[i]] = self->parent[2 * self->sweep[i] + 1] = NOWHERE;
    for (int32_t i = 0; i < ends; i++)
        reach(self, 2 * self->sweep[i], SOURCE, &tail);
    for (int32_t head = 0; head < tail; head++) {
        int32_t port = self->queue[head], v = port / 2;
        if (port % 2 == 0) {
            if (self->feeder[v] != SOURCE)
                reach(self, 2 * (self->feeder[v] == NOWHERE ? v : self->feeder[v]) + 1, port,
                      &tail);
        } else if (self->rank[v] < count - ends) {
            FOR_NEIGHBOURS(k, self, v)
            {
                if (self->rank[self->around.other[k]] >= 0)
                    reach(self, 2 * self->around.other[k], port, &tail);
            }
        } else {
            for (; port != SOURCE; port = self->parent[port]) {
                int32_t from = self->parent[port];
                if (port % 2 == 0)
                    self->feeder[port / 2] = from == SOURCE     ? SOURCE
                                             : from == port + 1 ? NOWHERE
                                                                : from / 2;
            }
            return true;
        }
    }
    return false;
}

static int side_of(const dissection *self, int64_t v)
{
    return self->parent[2 * v + 1] != NOWHERE ? NEAR : self->parent[2 * v] != NOWHERE ? CUT : FAR;
}

/* Rearranges a piece's nodes by the best cut found, and counts each side. */
static void bisect(dissection *self, int32_t *nodes, int32_t count, int32_t sizes[SIDES])
{
    const double empty = 0.1; /* stands for a size of 0, so that the ratio stays finite */
    double least = 0;
    for (int32_t direction = 0, start = nodes[0]; direction < DIRECTIONS; direction++) {
        sweep_from(self, nodes, count, start);
        start = self->sweep[direction % 2 ? (int64_t)count * direction / DIRECTIONS : count - 1];
        for (int32_t i = 0; i < count; i++)
            self->feeder[nodes[i]] = NOWHERE;
        while (augment(self, count, (int32_t)(ENDS * count) + 1))
            continue;
        int32_t found[SIDES] = {0};
        for (int32_t i = 0; i < count; i++)
            found[side_of(self, nodes[i])]++;
        double cost = (found[CUT] + empty) / ((found[NEAR] + empty) * (found[FAR] + empty));
        if (direction > 0 && cost >= least)
            continue;
        least = cost;
        memcpy(sizes, found, sizeof found);
        int32_t next[SIDES] = {0, found[NEAR], found[NEAR] + found[FAR]};
        for (int32_t i = 0; i < count; i++)
            self->best[next[side_of(self, nodes[i])]++] = nodes[i];
    }
    for (int32_t i = 0; i < count; i++) {
        nodes[i] = self->best[i];
        self->rank[nodes[i]] = -1;
    }
}

static piece *split(dissection *self, int32_t first, int32_t count)
{
    if (count == 0)
        return NULL;
    int32_t sizes[SIDES] = {[CUT] = count};
    if (count >= SMALLEST_SPLIT)
        bisect(self, self->nodes + first, count, sizes);
    piece *whole = self->next_piece++;
    *whole = (piece){first, count, sizes[CUT]};
    whole->child[NEAR] = split(self, first, sizes[NEAR]);
    whole->child[FAR] = split(self, first + sizes[NEAR], sizes[FAR]);
    return whole;
}

static void append(dissection *self, int32_t first, int32_t count, int32_t early, int32_t late)
{
    for (int32_t t = early; t < late; t++)
        for (int32_t i = first; i < first + count; i++)
            *self->order++ = self->nodes[i] * self->times + t;
}

/* Orders a piece over the times from `early` to `late` - 1. */
static void order_piece(dissection *self, const piece *whole, int32_t early, int32_t late)
{
    if (whole == NULL)
        return;
    int32_t span = late - early, middle = early + span / 2;
    if (span >= SMALLEST_SPLIT && whole->count < (int64_t)whole->cut * span) {
        order_piece(self, whole, early, middle);
        order_piece(self, whole, middle + 1, late);
        append(self, whole->first, whole->count, middle, middle + 1);
    } else {
        order_piece(self, whole->child[NEAR], early, late);
        order_piece(self, whole->child[FAR], early, late);
        append(self, whole->first + whole->count - whole->cut, whole->cut, early, late);
    }
}

zic_status zi_dissect_product(zi_pool *pool, const zi_pattern *space, int32_t times,
                              const int32_t **order, zic_error **error)
{
    int64_t n = space->size;
    *order = NULL;
    if (zi_pattern_entries(space) > DENSEST * n)
        return ZIC_OK;
    zic_status status;
    zi_pool scratch = {0};
    dissection self = {.around = zi_adjacency_of(&scratch, space),
                       .nodes = ZI_NEW(&scratch, int32_t, n),
                       .sweep = ZI_NEW(&scratch, int32_t, n),
                       .best = ZI_NEW(&scratch, int32_t, n),
                       .feeder = ZI_NEW(&scratch, int32_t, n),
                       .rank = ZI_NEW(&scratch, int32_t, n),
                       .parent = ZI_NEW(&scratch, int32_t, 2 * n),
                       .queue = ZI_NEW(&scratch, int32_t, 2 * n),
                       .next_piece = ZI_NEW(&scratch, piece, 2 * n),
                       .times = times,
                       .order = ZI_NEW(pool, int32_t, n * times)};
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    *order = self.order;
    for (int32_t v = 0; v < n; v++)
        self.nodes[v] = v;
    order_piece(&self, split(&self, 0, space->size), 0, times);
out:
    zi_pool_free(&scratch);
    return status;
}
