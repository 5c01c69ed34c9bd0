/* The functions of one curve of a smooth: a spline, or the tensor product of two.
 *
 * A point lies in one cell, where every function is a combination of a few local ones: the powers
 * 0 to 3 of a distance, or the 16 products of two such. Work on a row therefore does not grow with
 * the size of the basis. A plane is a single cell. */
#pragma once

#include "terms/smooths/spline.h"

#include <jansson.h>

/* The number of local functions is a multiple of this. */
enum {
    ZI_CUBIC_TERMS = 4
};

typedef struct {
    int margin_count; /* 2 in a tensor product */
    zi_spline margins[2];
    double centre[3]; /* as in zi_smooth_options */
    /* The free functions are the constant and then the fixed columns of data/smooth.h. The `size`
     * penalised ones follow. */
    int64_t free_count, size;
    double *projection; /* the multiples of the free functions taken from each penalised one */
    double *roughness;  /* of each penalised function along the first margin, then the second */
    int64_t cells, width;
    double *map;        /* by cell and local function, its weight in each function */
    int64_t place_size; /* the numbers that say where in its cell a point is */
} zi_smooth_basis;

static inline int64_t zi_smooth_basis_functions(const zi_smooth_basis *basis)
{
    return basis->free_count + basis->size;
}

static inline const double *zi_smooth_basis_weights(const zi_smooth_basis *basis, int64_t cell,
                                                    int64_t local)
{
    return basis->map + (cell * basis->width + local) * zi_smooth_basis_functions(basis);
}

/* Completes a basis whose margins and centre are set, with a projection of 0. */
zic_status zi_smooth_basis_init(zi_smooth_basis *basis, zi_pool *pool, zic_error **error);

/* Subtracts basis->projection, once it has been filled. */
void zi_smooth_basis_project(zi_smooth_basis *basis);

/* Returns the cell of a point, and fills its place. */
int32_t zi_smooth_basis_locate(const zi_smooth_basis *basis, double x, double z, double *place);

/* The local functions at a place, times a multiplier. */
static inline void zi_smooth_basis_local(const zi_smooth_basis *basis, const double *place,
                                         double multiplier, double *local)
{
    if (basis->margins[0].domain == ZI_DOMAIN_PLANE) {
        for (int64_t l = 0; l < basis->width; l++)
            local[l] = multiplier * place[l];
        return;
    }
    local[0] = multiplier;
    for (int l = 1; l < ZI_CUBIC_TERMS; l++)
        local[l] = local[l - 1] * place[0];
    for (int64_t l = ZI_CUBIC_TERMS; l < basis->width; l++)
        local[l] = local[l - ZI_CUBIC_TERMS] * place[1];
}

/* Which of `side` strips, or of `side` squared boxes, a point is in. They follow the centres. */
int64_t zi_smooth_basis_bin(const zi_smooth_basis *basis, double x, double z, int64_t side);

/* The size as a formula states it, which counts both ends of a cycle. */
int64_t zi_smooth_basis_k(const zi_smooth_basis *basis);

/* NULL if memory ran out. */
json_t *zi_smooth_basis_save(const zi_smooth_basis *basis);
zic_status zi_smooth_basis_load(zi_smooth_basis *basis, zi_pool *pool, const json_t *saved,
                                zic_error **error);
