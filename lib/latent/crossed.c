#include "latent/crossed.h"

/* Terms other than groups may have this many effects in all, as smooths and trends do. */
enum {
    MOST_OTHER_EFFECTS = 1000
};

static int64_t count_groups(const zi_term *term)
{
    return term->kind->free_covariance ? term->pattern.size / term->block : 0;
}

static bool precedes(const zi_terms *terms, int64_t s, int64_t t)
{
    int64_t first = count_groups(&terms->terms[s]), second = count_groups(&terms->terms[t]);
    return first > second || (first == second && s < t);
}

/* The terms with the most groups go first, which puts nested groups before those that hold them. */
static const int32_t *order_by_groups(const zi_terms *terms, zi_pool *pool)
{
    int32_t *order = ZI_NEW_RAW(pool, int32_t, terms->size);
    for (int64_t t = 0; order && t < terms->count; t++) {
        int64_t next = 0;
        for (int64_t s = 0; s < terms->count; s++)
            next += precedes(terms, s, t) ? terms->terms[s].pattern.size : 0;
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e++)
            order[next++] = (int32_t)e;
    }
    return order;
}

zic_status zi_terms_new_factor(const zi_terms *terms, const zi_pattern *pattern, zi_pool *pool,
                               zi_factor **factor, zic_error **error)
{
    int64_t grouped = 0, others = 0;
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        grouped += term->kind->free_covariance;
        others += term->kind->free_covariance ? 0 : term->pattern.size;
    }
    bool crossable = grouped > 1 && others <= MOST_OTHER_EFFECTS;
    const int32_t *order = zi_terms_order(terms, pool);
    const int32_t *iterative_order = crossable ? order_by_groups(terms, pool) : NULL;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_factor_new_unless_filled(pool, pattern, &terms->constraints, order, iterative_order,
                                       factor, error);
}
