/* The table of latent terms. */
#include "data/formula/term_syntax.h"
#include "terms/field.h"

/* A line K(x) stands for the kind zi_x_kind, which its own file defines. */
/* clang-format off */
#define KINDS(K) \
    K(grouped) \
    K(ar1) \
    K(grouped_ar1) \
    K(rw1) \
    K(rw2) \
    K(stepped_walk) \
    K(iid) \
    K(car) \
    K(icar) \
    K(bym2) \
    K(matern) \
    K(exponential) \
    K(smooth) \
    K(product)
/* clang-format on */

#define DECLARE(name) extern const zi_term_kind zi_##name##_kind;
KINDS(DECLARE)

#define ADDRESS(name) &zi_##name##_kind,
static const zi_term_kind *const kinds[] = {KINDS(ADDRESS)};

const zi_term_kind *zi_term_kind_find(const char *name)
{
    for (int64_t k = 0; k < ZI_LENGTH(kinds); k++)
        if (strcmp(kinds[k]->name, name) == 0)
            return kinds[k];
    return NULL;
}

const zi_term_syntax *zi_term_syntax_find(const char *function)
{
    const zi_term_kind *kind = zi_term_kind_find(function);
    return kind ? kind->syntax : NULL;
}

const zi_term_kind *zi_statement_kind(const zi_latent_statement *statement)
{
    if (statement->factor_count > 1)
        return &zi_product_kind;
    const zi_term_kind *kind = zi_term_kind_find(statement->factors[0].kind);
    return kind && statement->factors[0].groups.codes ? kind->with_groups : kind;
}

bool zi_term_is_stated_by(const zi_term *term, const zi_latent_statement *statement)
{
    return zi_statement_kind(statement) == term->stated;
}

bool zi_term_is_product(const zi_term *term)
{
    return term->stated == &zi_product_kind;
}

const zi_term_kind *zi_field_kind_find(int32_t code)
{
    for (int64_t k = 0; k < ZI_LENGTH(kinds); k++)
        if (kinds[k]->syntax && kinds[k]->field && kinds[k]->field->code == code)
            return kinds[k];
    return NULL;
}
