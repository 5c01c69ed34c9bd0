/* Nearest neighbours in the plane or in space, by a k-d tree. */
#pragma once

#include "base/pool.h"

/* A point of the plane has a third coordinate of 0, and one of the globe lies on a sphere. */
typedef struct {
    double at[3];
} zi_position;

static inline double zi_squared_gap(const zi_position *a, const zi_position *b)
{
    double x = a->at[0] - b->at[0], y = a->at[1] - b->at[1], z = a->at[2] - b->at[2];
    return x * x + y * y + z * z;
}

/* Immutable. Each run of `nodes` is a subtree, whose middle element splits the rest. */
typedef struct {
    int32_t count;
    struct zi_tree_node *nodes;
} zi_tree;

/* The tree of positions[index[k]], or of positions[k] if `index` is NULL, whose number is k. The
 * caller checks the pool. */
zi_tree zi_tree_new(zi_pool *pool, int32_t count, const zi_position *positions,
                    const int32_t *index);

/* Lists the `most` nearest of the points numbered below `limit`, or all if there are fewer, and
 * returns how many. They ascend in squared distance, and in number where that is equal. */
int zi_tree_nearest(const zi_tree *tree, const zi_position *p, int32_t limit, int most,
                    int32_t *found, double *squares);

/* Orders points from coarse to fine: each is nearly as far from those before it as any other is
 * (Guinness 2018). The caller checks `scratch`. */
void zi_order_coarse_to_fine(zi_pool *scratch, int32_t count, const zi_position *positions,
                             int32_t *order);
