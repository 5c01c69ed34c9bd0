/* Knots and meshes from tables, whose columns are found by name. */
#include "geometry/columns.h"

#include <math.h>
#include <zicount/geometry.h>

static const char *const axis_names[2] = {"x lon long lng longitude easting east",
                                          "y lat latitude northing north"};

/* The data's columns that are a point term's coordinates, if they are plain columns. */
static bool find_fitted(const zic_design *design, const zi_column *fitted[2])
{
    fitted[0] = fitted[1] = NULL;
    for (int64_t t = 0; design->table && t < design->latent_count; t++)
        for (int f = 0; f < design->latent[t].factor_count; f++) {
            const zi_latent_factor *factor = &design->latent[t].factors[f];
            for (int64_t j = 0; factor->y.data && j < design->table->column_count; j++) {
                const zi_column *column = &design->table->columns[j];
                fitted[0] = column->numbers == factor->x.data ? column : fitted[0];
                fitted[1] = column->numbers == factor->y.data ? column : fitted[1];
            }
        }
    return fitted[0] && fitted[1];
}

/* By the names that the data have, by the usual names, or as the only two columns. */
static bool find_axes(const zic_design *design, const zic_table *table, const zi_column *axes[2])
{
    const zi_column *fitted[2];
    bool plain = find_fitted(design, fitted);
    for (int k = 0; plain && k < 2; k++)
        axes[k] = zi_table_match(table, fitted[k]->name);
    if (plain && axes[0] && axes[1])
        return true;
    bool swapped = plain && zi_column_is_named(fitted[0], axis_names[1]) &&
                   zi_column_is_named(fitted[1], axis_names[0]);
    for (int k = 0; k < 2; k++)
        axes[k] = zi_table_find_named(table, axis_names[k != swapped]);
    if (axes[0] && axes[1])
        return true;
    axes[0] = zi_table_skip_row_names(table, 2);
    if (table->column_count < 2 || axes[0] + 2 != table->columns + table->column_count)
        return false;
    axes[1] = axes[0] + 1;
    return true;
}

static zic_status require_values(const zic_table *table, const zi_column *column, const char *what,
                                 zic_error **error)
{
    ZI_CHECK(zi_column_require_numbers(column, table->rows, error));
    for (int64_t i = 0; i < table->rows; i++)
        if (!isfinite(column->numbers[i]))
            return ZI_FAIL(error, ZIC_ERROR_DATA, "row %lld of the %s lacks a finite `%s`",
                           (long long)i + 1, what, column->name);
    return ZIC_OK;
}

static zic_status require_header(const zic_table *table, const char *what, zic_error **error)
{
    if (table->column_count > 0 && zi_names_are_numbers(table->columns, table->column_count))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the %s have no header: their first line is numbers; add a line of names",
                       what);
    return ZIC_OK;
}

static zic_status read_points(const zic_design *design, const zic_table *table, const char *what,
                              const zi_column *axes[2], zic_error **error)
{
    ZI_CHECK(require_header(table, what, error));
    if (table->column_count < 2 || !find_axes(design, table, axes))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the %s need two columns of coordinates, named x and y or as in the formula",
                       what);
    ZI_CHECK(require_values(table, axes[0], what, error));
    return require_values(table, axes[1], what, error);
}

zic_status zic_design_set_knots_from_table(zic_design *design, const zic_table *knots,
                                           zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(knots);
    const zi_column *axes[2];
    ZI_CHECK(read_points(design, knots, "knots", axes, error));
    return zic_design_set_knots(design, knots->rows, axes[0]->numbers, axes[1]->numbers, error);
}

static zic_status read_corners(const zic_table *triangles, int64_t vertices, int32_t *corners,
                               zic_error **error)
{
    ZI_CHECK(require_header(triangles, "triangles", error));
    const zi_column *columns = zi_table_skip_row_names(triangles, 3);
    if (triangles->column_count < 3 || columns + 3 != triangles->columns + triangles->column_count)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the triangles need three columns of vertex numbers, and no others");
    for (int k = 0; k < 3; k++) {
        ZI_CHECK(require_values(triangles, &columns[k], "triangles", error));
        for (int64_t t = 0; t < triangles->rows; t++) {
            double corner = columns[k].numbers[t];
            if (corner < 1 || corner > (double)zi_min(vertices, INT32_MAX) ||
                corner != rint(corner))
                return ZI_FAIL(error, ZIC_ERROR_DATA,
                               "row %lld of the triangles has the corner %g, but the vertices are "
                               "numbered from 1 to %lld",
                               (long long)t + 1, corner, (long long)vertices);
            corners[3 * t + k] = (int32_t)corner - 1;
        }
    }
    return ZIC_OK;
}

zic_status zic_design_set_mesh_from_tables(zic_design *design, const zic_table *vertices,
                                           const zic_table *triangles, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(vertices);
    ZI_REQUIRE_POINTER(triangles);
    const zi_column *axes[2], *first = vertices->columns;
    ZI_CHECK(read_points(design, vertices, "vertices", axes, error));
    if (first != axes[0] && first != axes[1] && first->numbers &&
        (*first->name == 0 || zi_column_is_named(first, "id vertex node")) &&
        !zi_column_counts_rows(first, vertices->rows))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "a corner is a row of the vertices, but their first column numbers them in "
                       "another order; sort them by it");
    zic_status status;
    zi_pool pool = {0};
    zic_mesh *mesh = NULL;
    int32_t *corners = ZI_NEW(&pool, int32_t, 3 * triangles->rows);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(read_corners(triangles, vertices->rows, corners, error));
    ZI_TRY(zic_mesh_new(vertices->rows, axes[0]->numbers, axes[1]->numbers, triangles->rows,
                        corners, &mesh, error));
    status = zic_design_set_mesh(design, mesh, error);
out:
    zic_mesh_free(mesh);
    zi_pool_free(&pool);
    return status;
}
