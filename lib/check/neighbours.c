#include "check/neighbours.h"

#include <math.h>

/* As many as a cell of a hexagonal lattice has, and a Voronoi cell has on average. */
enum {
    NEAREST = 6
};

zi_pairs zi_successive_pairs(int64_t sites, zi_pool *pool)
{
    zi_pairs pairs = {0, ZI_NEW(pool, int32_t, sites), ZI_NEW(pool, int32_t, sites)};
    for (; !pool->failed && pairs.count < sites - 1; pairs.count++) {
        pairs.first[pairs.count] = (int32_t)pairs.count;
        pairs.second[pairs.count] = (int32_t)pairs.count + 1;
    }
    return pairs;
}

/* Searches outwards in x, until that alone is farther than the places found. Unfilled ones are -1.
 */
static void find_nearest(int64_t sites, const double *x, const double *y, int64_t site,
                         int32_t nearest[NEAREST])
{
    double squares[NEAREST];
    for (int k = 0; k < NEAREST; k++) {
        squares[k] = INFINITY;
        nearest[k] = -1;
    }
    for (int64_t reach = 1, open = 1; open; reach++) {
        open = 0;
        for (int64_t other = site - reach; other <= site + reach; other += 2 * reach) {
            if (other < 0 || other >= sites || pow(x[other] - x[site], 2) >= squares[NEAREST - 1])
                continue;
            open = 1;
            double square = pow(x[other] - x[site], 2) + pow(y[other] - y[site], 2);
            int k = NEAREST;
            for (; k > 0 && square < squares[k - 1]; k--)
                if (k < NEAREST) {
                    squares[k] = squares[k - 1];
                    nearest[k] = nearest[k - 1];
                }
            if (k < NEAREST) {
                squares[k] = square;
                nearest[k] = (int32_t)other;
            }
        }
    }
}

static bool lists(const int32_t nearest[NEAREST], int64_t site)
{
    for (int k = 0; k < NEAREST; k++)
        if (nearest[k] == site)
            return true;
    return false;
}

zi_pairs zi_nearest_pairs(int64_t sites, const double *x, const double *y, zi_pool *pool)
{
    int32_t *nearest = ZI_NEW_RAW(pool, int32_t, sites * NEAREST);
    zi_pairs pairs = {0, ZI_NEW_RAW(pool, int32_t, sites * NEAREST),
                      ZI_NEW_RAW(pool, int32_t, sites * NEAREST)};
    for (int64_t site = 0; site < sites && !pool->failed; site++) {
        find_nearest(sites, x, y, site, nearest + site * NEAREST);
        for (int k = 0; k < NEAREST; k++) {
            int64_t other = nearest[site * NEAREST + k];
            if (other < 0 || (other < site && lists(nearest + other * NEAREST, site)))
                continue;
            pairs.first[pairs.count] = (int32_t)site;
            pairs.second[pairs.count++] = (int32_t)other;
        }
    }
    return pairs;
}
