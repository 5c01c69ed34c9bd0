#include "terms/terms.h"

static void join_constraints(zi_terms *terms, zi_pool *pool)
{
    int64_t count = 0, entries = 0;
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        count += term->constraints.count;
        entries += term->constraints.count ? term->constraints.start[term->constraints.count] : 0;
    }
    int32_t *start = ZI_NEW(pool, int32_t, count + 1), *index = ZI_NEW(pool, int32_t, entries);
    double *value = ZI_NEW(pool, double, entries);
    zi_anchor *anchors = count > 0 ? ZI_NEW(pool, zi_anchor, count) : NULL;
    terms->constraints = (zi_constraints){(int32_t)count, start, index, value, anchors};
    int32_t next = 0;
    for (int64_t t = 0; anchors && t < terms->count && !pool->failed; t++) {
        const zi_constraints *own = &terms->terms[t].constraints;
        for (int32_t k = 0; k < own->count; k++) {
            for (int32_t e = own->start[k]; e < own->start[k + 1]; e++, next++) {
                index[next] = own->index[e] + (int32_t)terms->first_effect[t];
                value[next] = own->value[e];
            }
            *++start = next;
            *anchors++ = (zi_anchor){own->anchors[k].effect + (int32_t)terms->first_effect[t],
                                     own->anchors[k].share};
        }
    }
}

/* The same term stated twice, or in two parts, may repeat a name. */
static void make_name_unique(zi_hyper *hypers, int64_t j, zi_pool *pool)
{
    const char *name = hypers[j].name;
    for (int64_t k = 0, copy = 1; k < j && !pool->failed; k++)
        if (strcmp(hypers[k].name, hypers[j].name) == 0)
            hypers[j].name = zi_pool_format(pool, "%s #%lld", name, (long long)++copy);
}

zic_status zi_terms_join(zi_terms *terms, zi_pool *pool, int64_t count, const zi_term *list,
                         const int64_t *statement, zic_error **error)
{
    int64_t *first_effect = ZI_NEW(pool, int64_t, count + 1),
            *first_hyper = ZI_NEW(pool, int64_t, count + 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < count; t++) {
        first_effect[t + 1] = first_effect[t] + list[t].pattern.size;
        first_hyper[t + 1] = first_hyper[t] + list[t].hyper_count;
    }
    if (first_effect[count] >= INT32_MAX / 2)
        return ZI_FAIL(error, ZIC_ERROR_MEMORY, "%lld latent effects are too many",
                       (long long)first_effect[count]);
    zi_hyper *hypers = ZI_NEW(pool, zi_hyper, first_hyper[count]);
    *terms = (zi_terms){count,     first_effect[count], first_hyper[count], list,
                        statement, first_effect,        first_hyper,        hypers};
    for (int64_t t = 0; t < count; t++)
        for (int64_t j = 0; j < list[t].hyper_count && !pool->failed; j++) {
            hypers[first_hyper[t] + j] = list[t].hypers[j];
            make_name_unique(hypers, first_hyper[t] + j, pool);
        }
    join_constraints(terms, pool);
    return ZI_POOL_STATUS(pool, error);
}

/* The statement with only its effects in the parts marked in `uses`. */
static zi_latent_statement keep_used(const zi_latent_statement *statement, const bool *uses,
                                     zi_pool *pool)
{
    zi_latent_statement kept = *statement;
    zi_latent_effect *effects = ZI_NEW(pool, zi_latent_effect, statement->effect_count);
    kept.effects = effects;
    kept.effect_count = 0;
    for (int k = 0; effects && k < statement->effect_count; k++)
        if (uses[statement->effects[k].part])
            effects[kept.effect_count++] = statement->effects[k];
    return kept;
}

zic_status zi_terms_create(zi_terms *terms, zi_pool *pool, const zi_response_distribution *law,
                           const zic_design *design, int coordinates, zi_team *team,
                           zic_error **error)
{
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, law, ZI_ISA_BASELINE, error));
    zi_term *list = ZI_NEW(pool, zi_term, design->latent_count);
    int64_t count = 0, *statement = ZI_NEW(pool, int64_t, design->latent_count);
    for (int64_t s = 0; s < design->latent_count; s++) {
        zi_latent_statement kept = keep_used(&design->latent[s], kernel.uses, pool);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        if (kept.effect_count == 0 && design->latent[s].effect_count > 0)
            continue;
        statement[count] = s;
        kept.team = team;
        ZI_CHECK(zi_term_create(&list[count++], pool, &kept, design, coordinates, error));
        ZI_CHECK(zi_team_poll(team, error));
    }
    ZI_CHECK(zi_terms_join(terms, pool, count, list, statement, error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        terms->omits[part] = !kernel.uses[part];
    return ZIC_OK;
}

const int32_t *zi_terms_order(const zi_terms *terms, zi_pool *pool)
{
    bool any = false;
    for (int64_t t = 0; t < terms->count; t++)
        any |= terms->terms[t].order != NULL;
    int32_t *order = any ? ZI_NEW_RAW(pool, int32_t, terms->size) : NULL, next = 0;
    for (int ordered = 1; order && ordered >= 0; ordered--)
        for (int64_t t = 0; t < terms->count; t++) {
            const zi_term *term = &terms->terms[t];
            for (int32_t k = 0; (term->order != NULL) == ordered && k < term->pattern.size; k++)
                order[next++] =
                    (int32_t)terms->first_effect[t] + (term->order ? term->order[k] : k);
        }
    return order;
}

void zi_terms_natural(const zi_terms *terms, const double *hyper, double *natural)
{
    for (int64_t t = 0; t < terms->count; t++)
        zi_term_natural(&terms->terms[t], hyper + terms->first_hyper[t],
                        natural + terms->first_hyper[t]);
}

/* Appends columns, with `shift` added to their indices. */
static void append_columns(zi_z_column **list, int64_t *length, const zi_z_column *columns,
                           int64_t count, int64_t shift, int64_t rows, zi_pool *pool)
{
    zi_z_column *longer = ZI_NEW(pool, zi_z_column, *length + count);
    for (int64_t k = 0; k < *length + count && !pool->failed; k++) {
        longer[k] = k < *length ? (*list)[k] : columns[k - *length];
        int32_t *index = k >= *length && shift > 0 ? ZI_NEW_RAW(pool, int32_t, rows) : NULL;
        for (int64_t i = 0; index && i < rows; i++)
            index[i] = longer[k].index[i] < 0 ? -1 : longer[k].index[i] + (int32_t)shift;
        longer[k].index = index ? index : longer[k].index;
    }
    *list = longer;
    *length += count;
}

zic_status zi_terms_map(const zi_terms *terms, const zic_design *design, const double *hyper,
                        const zi_mapping *mappings, zi_pool *pool, zi_map *map, zic_error **error)
{
    *map = (zi_map){0};
    bool uses[ZI_DESIGN_PARTS];
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        uses[part] = !terms->omits[part];
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        if (mappings && mappings[t] == ZI_MAP_OMITTED)
            continue;
        bool all_new = mappings && mappings[t] == ZI_MAP_NEW;
        int64_t s = terms->statement[t];
        const zi_latent_statement *stated =
            s >= 0 && s < design->latent_count ? &design->latent[s] : NULL;
        if (s >= 0 && (stated == NULL || !zi_term_is_stated_by(term, stated)))
            return ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "the design lacks the fit's latent term `%s`",
                           term->label);
        zi_latent_statement kept =
            stated ? keep_used(stated, uses, pool) : (zi_latent_statement){0};
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        zi_map own = {0};
        ZI_CHECK(zi_term_map(term, stated ? &kept : NULL, design,
                             hyper ? hyper + terms->first_hyper[t] : NULL, all_new, pool, &own,
                             error));
        if (map->unseen_size + own.unseen_size >= INT32_MAX)
            return ZI_OUT_OF_MEMORY(error);
        for (int64_t c = 0; c < own.unseen_count; c++) {
            own.unseen[c].first_normal = map->unseen_size;
            own.unseen[c].drifts = term->drifts && !all_new;
            own.unseen[c].term = t;
        }
        append_columns(&map->columns, &map->column_count, own.columns, own.column_count,
                       terms->first_effect[t], design->rows, pool);
        append_columns(&map->unseen, &map->unseen_count, own.unseen, own.unseen_count,
                       map->unseen_size, design->rows, pool);
        map->unseen_size += own.unseen_size;
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
    }
    return ZIC_OK;
}

bool zi_terms_are_refinable(const zi_terms *terms)
{
    for (int64_t t = 0; t < terms->count; t++)
        if (terms->terms[t].refinable)
            return true;
    return false;
}
