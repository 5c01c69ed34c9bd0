#include "geometry/nearest.h"

#include <math.h>
#include <stdlib.h>

/* Each pass of the coarse-to-fine order takes the points that are this share as isolated as those
 * of the pass before. It is no ratio of two distances on a regular grid, where it would make ties.
 */
static const double pass_shrinkage = 0.83;

typedef struct zi_tree_node {
    zi_position position;
    int32_t number, least; /* its own, and the least in its subtree */
    int axis;
} node;

static int compare_nodes(const void *left, const void *right)
{
    const node *a = left, *b = right;
    double x = a->position.at[a->axis], y = b->position.at[a->axis];
    return x != y ? (x > y) - (x < y) : a->number - b->number;
}

static int widest_axis(const node *nodes, int32_t count)
{
    int widest = 0;
    double width = -1;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (const node *n = nodes; n < nodes + count; n++) {
            low = n->position.at[axis] < low ? n->position.at[axis] : low;
            high = n->position.at[axis] > high ? n->position.at[axis] : high;
        }
        widest = high - low > width ? axis : widest;
        width = fmax(width, high - low);
    }
    return widest;
}

/* Returns the least number in the subtree. */
static int32_t split(node *nodes, int32_t count)
{
    if (count == 0)
        return INT32_MAX;
    int axis = widest_axis(nodes, count);
    for (int32_t k = 0; k < count; k++)
        nodes[k].axis = axis;
    qsort(nodes, (size_t)count, sizeof *nodes, compare_nodes);
    node *middle = nodes + count / 2;
    int64_t below = zi_min(split(nodes, count / 2), split(middle + 1, count - count / 2 - 1));
    return middle->least = (int32_t)zi_min(middle->number, below);
}

zi_tree zi_tree_new(zi_pool *pool, int32_t count, const zi_position *positions,
                    const int32_t *index)
{
    node *nodes = ZI_NEW(pool, node, count);
    if (nodes == NULL)
        return (zi_tree){0};
    for (int32_t k = 0; k < count; k++)
        nodes[k] = (node){positions[index ? index[k] : k], k};
    split(nodes, count);
    return (zi_tree){count, nodes};
}

typedef struct {
    const zi_position *p;
    int32_t limit, *found;
    int most, count;
    double *squares;
} search;

static void offer(search *self, int32_t number, double square)
{
    int k = self->count;
    for (; k > 0 && (square < self->squares[k - 1] ||
                     (square == self->squares[k - 1] && number < self->found[k - 1]));
         k--)
        if (k < self->most) {
            self->squares[k] = self->squares[k - 1];
            self->found[k] = self->found[k - 1];
        }
    if (k == self->most)
        return;
    self->squares[k] = square;
    self->found[k] = number;
    self->count += self->count < self->most;
}

static void descend(search *self, const node *nodes, int32_t count)
{
    const node *middle = nodes + count / 2;
    if (count == 0 || middle->least >= self->limit)
        return;
    if (middle->number < self->limit)
        offer(self, middle->number, zi_squared_gap(self->p, &middle->position));
    double beyond = self->p->at[middle->axis] - middle->position.at[middle->axis];
    const node *side[] = {nodes, middle + 1};
    int32_t size[] = {count / 2, count - count / 2 - 1};
    descend(self, side[beyond > 0], size[beyond > 0]);
    if (self->count < self->most || beyond * beyond <= self->squares[self->most - 1])
        descend(self, side[beyond <= 0], size[beyond <= 0]);
}

int zi_tree_nearest(const zi_tree *tree, const zi_position *p, int32_t limit, int most,
                    int32_t *found, double *squares)
{
    search self = {p, limit, found, most, 0, squares};
    descend(&self, tree->nodes, tree->count);
    return self.count;
}

/* Lowers each point's squared gap to its squared distance from p, where that is at most `reach`. */
static void close_gaps(const node *nodes, int32_t count, const zi_position *p, double reach,
                       double *gaps)
{
    if (count == 0)
        return;
    const node *middle = nodes + count / 2;
    double square = zi_squared_gap(p, &middle->position);
    double beyond = p->at[middle->axis] - middle->position.at[middle->axis];
    if (square < gaps[middle->number])
        gaps[middle->number] = square;
    if (beyond <= 0 || beyond * beyond <= reach)
        close_gaps(nodes, count / 2, p, reach, gaps);
    if (beyond > 0 || beyond * beyond <= reach)
        close_gaps(middle + 1, count - count / 2 - 1, p, reach, gaps);
}

void zi_order_coarse_to_fine(zi_pool *scratch, int32_t count, const zi_position *positions,
                             int32_t *order)
{
    zi_tree tree = zi_tree_new(scratch, count, positions, NULL);
    double *gaps = ZI_NEW(scratch, double, count); /* squared; negative once a point is taken */
    if (tree.nodes == NULL || gaps == NULL || count == 0)
        return;
    zi_fill(gaps, INFINITY, count);
    order[0] = tree.nodes[count / 2].number;
    gaps[order[0]] = -1;
    close_gaps(tree.nodes, count, &positions[order[0]], INFINITY, gaps);
    for (int32_t taken = 1; taken < count;) {
        double widest = 0;
        for (int32_t k = 0; k < count; k++)
            widest = gaps[k] > widest ? gaps[k] : widest;
        for (int32_t k = 0; k < count; k++)
            if (gaps[k] >= pass_shrinkage * pass_shrinkage * widest) {
                gaps[order[taken++] = k] = -1;
                close_gaps(tree.nodes, count, &positions[k], widest, gaps);
            }
    }
}
