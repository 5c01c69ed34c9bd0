/* The table of latent terms. */
#include "latent/grouped.h"

static const zi_term_kind *const kinds[] = {&zi_grouped_kind};

const zi_term_kind *zi_term_kind_find(const char *name)
{
    for (int64_t k = 0; k < ZI_LENGTH(kinds); k++)
        if (strcmp(kinds[k]->name, name) == 0)
            return kinds[k];
    return NULL;
}
