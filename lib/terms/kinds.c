/* The table of latent terms. */
#include "terms/areas/areas.h"
#include "terms/grouped/grouped.h"

static const zi_term_kind *const kinds[] = {
    &zi_grouped_kind,   &zi_ar1_kind,       &zi_rw1_kind,  &zi_rw2_kind,     &zi_car_kind.kind,
    &zi_icar_kind.kind, &zi_bym2_kind.kind, &zi_spde_kind, &zi_kriging_kind, &zi_product_kind};

const zi_term_kind *zi_term_kind_find(const char *name)
{
    for (int64_t k = 0; k < ZI_LENGTH(kinds); k++)
        if (strcmp(kinds[k]->name, name) == 0)
            return kinds[k];
    return NULL;
}
