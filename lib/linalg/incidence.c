/* Two factors lose one dimension for each connected set of their levels.
 *
 * With more, a null vector is built level by level: a row with one unknown level determines it, and
 * where no row has, a level is declared free. Each row that then fails to sum to 0 constrains the
 * free levels, and the nullity is their number less that of the constraints. */
#include "linalg/incidence.h"

#include "base/random.h"

/* Past so many operations on constraints, a second or two, pairs of factors give a bound instead.
 */
static const double most_operations = 5e8;

enum {
    FREE = -1
};

static uint32_t reduced(uint64_t x)
{
    return (uint32_t)(x % ZI_KEY_MODULUS);
}

static uint32_t negated(uint64_t x)
{
    return reduced(ZI_KEY_MODULUS - reduced(x));
}

/* By Fermat's little theorem. */
static uint32_t reciprocal(uint64_t x)
{
    uint64_t result = 1;
    for (uint32_t power = ZI_KEY_MODULUS - 2; power > 0; power /= 2, x = reduced(x * x))
        result = power % 2 ? reduced(result * x) : result;
    return (uint32_t)result;
}

static uint32_t random_key(uint64_t stream, int64_t index)
{
    return reduced(zi_mix_bits(zi_mix_bits(stream + 1) + (uint64_t)index));
}

static bool is_present(const zi_incidence *a, int64_t row)
{
    return a->codes[0][row] < a->size;
}

static int32_t root_of(int32_t *parent, int32_t level)
{
    while (parent[level] != level)
        level = parent[level] = parent[parent[level]];
    return level;
}

/* The number of connected sets of the levels of factors f and g. Adds a null vector to `keys`,
 * unless that is NULL. `parent` and `side` are scratch. */
static int64_t count_connected(const zi_incidence *a, int64_t f, int64_t g, int32_t *parent,
                               int8_t *side, int32_t *keys)
{
    for (int32_t level = 0; level < a->size; level++) {
        parent[level] = level;
        side[level] = 0;
    }
    for (int64_t row = 0; row < a->rows; row++) {
        if (!is_present(a, row))
            continue;
        int32_t one = a->codes[f][row], other = a->codes[g][row];
        side[one] = 1;
        side[other] = -1;
        int32_t root = root_of(parent, other);
        parent[root_of(parent, one)] = root;
    }
    int64_t count = 0;
    for (int32_t level = 0; level < a->size; level++) {
        if (side[level] == 0)
            continue;
        uint64_t key = random_key((uint64_t)g, root_of(parent, level));
        count += parent[level] == level;
        if (keys)
            keys[level] =
                (int32_t)reduced((uint64_t)keys[level] + (side[level] > 0 ? key : negated(key)));
    }
    return count;
}

/* A lower bound on the nullity, which is exact for two factors. */
static int64_t nullity_by_pairs(const zi_incidence *a, int32_t *keys, zi_pool *pool)
{
    int32_t *parent = ZI_NEW_RAW(pool, int32_t, a->size);
    int8_t *side = ZI_NEW_RAW(pool, int8_t, a->size);
    int64_t nullity = 0;
    for (int64_t g = 1; g < a->factors && !pool->failed; g++) {
        int64_t most = 0;
        for (int64_t f = 0; f < g; f++)
            most = zi_max(most, count_connected(a, f, g, parent, side, f == 0 ? keys : NULL));
        nullity += most;
    }
    return nullity;
}

typedef struct {
    const zi_incidence *a;
    const int64_t *start; /* of each level's rows */
    int32_t *rows;
    /* The levels in the order in which they became known, and the row behind each or FREE. */
    int32_t *order, *source;
    int64_t known, spread; /* the second counts those whose rows have been told */
    int32_t *free_levels;
    int64_t free_count;
    bool *is_known;
    int32_t *unknown; /* by row */
    int32_t *nearly;  /* a stack of rows that were left with two unknown levels */
    int64_t nearly_count;
} peeling;

static void settle(peeling *self, int32_t level, int32_t source)
{
    self->is_known[level] = true;
    self->source[self->known] = source;
    self->order[self->known++] = level;
    if (source == FREE)
        self->free_levels[self->free_count++] = level;
}

/* The row's unknown level that has the most rows, or -1. */
static int32_t unknown_level(const peeling *self, int32_t row)
{
    int32_t best = -1;
    for (int64_t f = 0; f < self->a->factors; f++) {
        int32_t level = self->a->codes[f][row];
        const int64_t *start = self->start;
        if (!self->is_known[level] &&
            (best < 0 || start[level + 1] - start[level] > start[best + 1] - start[best]))
            best = level;
    }
    return best;
}

static void spread(peeling *self)
{
    for (; self->spread < self->known; self->spread++) {
        int32_t level = self->order[self->spread];
        for (int64_t k = self->start[level]; k < self->start[level + 1]; k++) {
            int32_t row = self->rows[k], left = --self->unknown[row];
            int32_t last = left == 1 ? unknown_level(self, row) : -1;
            if (left == 2)
                self->nearly[self->nearly_count++] = row;
            if (last >= 0)
                settle(self, last, row);
        }
    }
}

static void peel(peeling *self)
{
    const zi_incidence *a = self->a;
    for (int32_t next = 0; next < a->rows;) {
        int32_t row = self->nearly_count > 0 ? self->nearly[--self->nearly_count] : next;
        int32_t level = is_present(a, row) ? unknown_level(self, row) : -1;
        if (level >= 0) {
            settle(self, level, FREE);
            spread(self);
        } else if (row == next) {
            next++;
        }
    }
}

static void start_peeling(peeling *self, zi_pool *pool)
{
    const zi_incidence *a = self->a;
    int64_t *cursor = zi_pool_copy(pool, self->start, a->size, sizeof *cursor);
    self->rows = ZI_NEW_RAW(pool, int32_t, self->start[a->size]);
    self->order = ZI_NEW_RAW(pool, int32_t, a->size);
    self->source = ZI_NEW_RAW(pool, int32_t, a->size);
    self->free_levels = ZI_NEW_RAW(pool, int32_t, a->size);
    self->is_known = ZI_NEW(pool, bool, a->size);
    self->unknown = ZI_NEW_RAW(pool, int32_t, a->rows);
    self->nearly = ZI_NEW_RAW(pool, int32_t, a->rows);
    for (int32_t row = 0; row < a->rows && !pool->failed; row++) {
        self->unknown[row] = (int32_t)a->factors;
        for (int64_t f = 0; is_present(a, row) && f < a->factors; f++)
            self->rows[cursor[a->codes[f][row]]++] = row;
    }
}

/* Constraints on the free levels, in echelon form. Each is 1 at its pivot and 0 at earlier ones. */
typedef struct constraint {
    const struct constraint *earlier;
    struct constraint *later;
    int64_t pivot;
    uint32_t *weights;
} constraint;

static uint64_t row_sum(const zi_incidence *a, int64_t row, const uint32_t *values)
{
    uint64_t sum = 0;
    for (int64_t f = 0; f < a->factors; f++)
        sum += values[a->codes[f][row]];
    return sum;
}

/* Random free levels that meet the constraints, and the other levels that follow from them. */
static void draw_null_vector(const peeling *self, const constraint *last, uint64_t stream,
                             uint32_t *values)
{
    const int32_t *free_levels = self->free_levels;
    for (int64_t j = 0; j < self->free_count; j++)
        values[free_levels[j]] = random_key(stream, j);
    for (const constraint *c = last; c; c = c->earlier) {
        uint64_t sum = values[free_levels[c->pivot]] = 0;
        for (int64_t j = 0; j < self->free_count; j++)
            sum += reduced((uint64_t)c->weights[j] * values[free_levels[j]]);
        values[free_levels[c->pivot]] = negated(sum);
    }
    for (int64_t k = 0; k < self->known; k++)
        if (self->source[k] != FREE) {
            values[self->order[k]] = 0;
            values[self->order[k]] = negated(row_sum(self->a, self->source[k], values));
        }
}

/* A row's sum as a form in the free levels, by undoing the substitutions. `work` is scratch. */
static void express_row(const peeling *self, int64_t row, uint32_t *work, uint32_t *weights)
{
    const zi_incidence *a = self->a;
    memset(work, 0, (size_t)a->size * sizeof *work);
    for (int64_t f = 0; f < a->factors; f++)
        work[a->codes[f][row]] = 1;
    for (int64_t k = self->known; k-- > 0;) {
        uint64_t change = negated(work[self->order[k]]);
        for (int64_t f = 0; change != 0 && self->source[k] != FREE && f < a->factors; f++) {
            uint32_t *target = &work[a->codes[f][self->source[k]]];
            *target = reduced(*target + change);
        }
    }
    for (int64_t j = 0; j < self->free_count; j++)
        weights[j] = work[self->free_levels[j]];
}

/* The new constraint is not implied by the others, as a vector that meets those has broken it. */
static void reduce_constraint(constraint *added, const constraint *first, int64_t width)
{
    uint32_t *weights = added->weights;
    for (const constraint *c = first; c; c = c->later) {
        uint64_t multiple = negated(weights[c->pivot]);
        for (int64_t j = 0; multiple != 0 && j < width; j++)
            weights[j] = reduced(weights[j] + multiple * c->weights[j]);
    }
    while (added->pivot < width - 1 && weights[added->pivot] == 0)
        added->pivot++;
    uint64_t scale = reciprocal(weights[added->pivot]);
    for (int64_t j = 0; j < width; j++)
        weights[j] = reduced(scale * weights[j]);
}

/* The nullity, with a null vector in `values`; -1 if that is too costly or the pool fails. */
static int64_t constrain(const peeling *self, uint32_t *values, zi_pool *pool)
{
    const zi_incidence *a = self->a;
    constraint *first = NULL, *last = NULL;
    int64_t count = 0;
    double operations = 0;
    draw_null_vector(self, last, 0, values);
    for (int64_t row = 0; row < a->rows; row++) {
        if (!is_present(a, row) || reduced(row_sum(a, row, values)) == 0)
            continue;
        operations += 2 * (double)(self->known * a->factors + (count + 1) * self->free_count);
        constraint *added = ZI_NEW(pool, constraint, 1);
        uint32_t *weights = ZI_NEW_RAW(pool, uint32_t, self->free_count);
        if (pool->failed || operations > most_operations)
            return -1;
        *added = (constraint){last, .weights = weights};
        express_row(self, row, values, weights);
        reduce_constraint(added, first, self->free_count);
        *(last ? &last->later : &first) = added;
        last = added;
        draw_null_vector(self, last, (uint64_t)++count, values);
    }
    return self->free_count - count;
}

static int64_t nullity_by_peeling(const zi_incidence *a, const int64_t *start, int32_t *keys,
                                  zi_pool *pool)
{
    peeling self = {a, start};
    uint32_t *values = ZI_NEW(pool, uint32_t, a->size);
    start_peeling(&self, pool);
    if (pool->failed)
        return -1;
    peel(&self);
    int64_t nullity = constrain(&self, values, pool);
    for (int64_t k = 0; nullity >= 0 && k < self.known; k++)
        keys[self.order[k]] = (int32_t)values[self.order[k]];
    return nullity;
}

zic_status zi_incidence_find_rank(const zi_incidence *incidence, int32_t *keys,
                                  zi_incidence_rank *found, zic_error **error)
{
    const zi_incidence *a = incidence;
    zi_pool pool = {0};
    int64_t *start = ZI_NEW(&pool, int64_t, a->size + 1);
    ZI_CHECK(ZI_POOL_STATUS(&pool, error));
    *found = (zi_incidence_rank){0};
    for (int64_t f = 0; f < a->factors; f++)
        for (int64_t row = 0; row < a->rows; row++)
            if (is_present(a, row))
                start[a->codes[f][row] + 1]++;
    for (int32_t level = 0; level < a->size; level++) {
        found->levels += start[level + 1] > 0;
        start[level + 1] += start[level];
    }
    int64_t nullity = a->factors > 2 ? nullity_by_peeling(a, start, keys, &pool) : -1;
    found->exact = a->factors <= 2 || nullity >= 0;
    found->rank = found->levels - (nullity >= 0 ? nullity : nullity_by_pairs(a, keys, &pool));
    zic_status status = ZI_POOL_STATUS(&pool, error);
    zi_pool_free(&pool);
    return status;
}
