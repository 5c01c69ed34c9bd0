/* Fields: the time, area and point terms. A formula states them; these functions add them to a
 * design on arrays, and read them from a fit. */
#ifndef ZICOUNT_FIELD_H
#define ZICOUNT_FIELD_H

#include <zicount/fit.h>
#include <zicount/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds of field, named as in formulas. */
enum {
    ZIC_FIELD_AR1 = 0, /* over time */
    ZIC_FIELD_RW1 = 1,
    ZIC_FIELD_RW2 = 2,
    ZIC_FIELD_CAR = 3, /* over areas */
    ZIC_FIELD_ICAR = 4,
    ZIC_FIELD_BYM2 = 5,
    ZIC_FIELD_MATERN = 6, /* over points */
    ZIC_FIELD_EXPONENTIAL = 7
};

/* Adds a field over time to a ZIC_PART. `times` has a value for each row, and is copied; NaN makes
 * the row incomplete. ZIC_FIELD_RW2 also gives the part a last column, `linear(t)`, of the times.
 */
zic_status zic_design_add_time_field(zic_design *design, int32_t part, int32_t kind,
                                     const double *times, zic_error **error);

/* Adds a field over the areas of the design's graph. Row i lies in the area labelled `areas[i]`, as
 * by zic_graph_from_indices; a negative index makes it incomplete. With `times`, which may be NULL,
 * the field is multiplied by an AR(1). Both arrays are copied. */
zic_status zic_design_add_area_field(zic_design *design, int32_t part, int32_t kind,
                                     const int32_t *areas, const double *times, zic_error **error);

/* The same over points, with each row's coordinates. `times` may be NULL. */
zic_status zic_design_add_point_field(zic_design *design, int32_t part, int32_t kind,
                                      const double *x, const double *y, const double *times,
                                      zic_error **error);

/* The number of a fit's fields. Grouped terms are not among them. */
int64_t zic_fit_field_count(const zic_fit *fit);

/* A field's term, such as "car(county):ar1(year)"; NULL if there is no such field. */
const char *zic_fit_field_label(const zic_fit *fit, int64_t field);

/* The ZIC_PART that a field enters; -1 if there is no such field. */
int32_t zic_fit_field_part(const zic_fit *fit, int64_t field);

/* A field's ZIC_FIELD kind, which for a product is its first factor's; -1 if there is no
 * such field. */
int32_t zic_fit_field_kind(const zic_fit *fit, int64_t field);

/* The mean and standard deviation of a field in each row of a design with the fit's terms, with NaN
 * in incomplete rows. Places and times need not be fitted ones. The deviation includes the
 * uncertainty of the parameters, and what kriging or forecasting leaves unknown. `sd` may be NULL,
 * which saves a factorisation. `length` is the number of rows. */
zic_status zic_fit_field_values(const zic_fit *fit, int64_t field, const zic_design *design,
                                double *mean, double *sd, int64_t length, zic_error **error);

/* The same for a point field at `length` places, with NaN where one lies outside the mesh. `time`
 * is that of a product, or NaN for its last fitted time. `sd` may be NULL. */
zic_status zic_fit_field_at(const zic_fit *fit, int64_t field, const double *x, const double *y,
                            double time, double *mean, double *sd, int64_t length,
                            zic_error **error);

/* The same on a grid, row after row, in the columns x, y, field and field_sd. The grid lies over
 * the fitted places or, unless it is NULL, over `boundary`: a table of outlines, outside all of
 * which the field is missing. It has `cells` cells along its longer side, or 100 for 0. */
zic_status zic_fit_field_grid(const zic_fit *fit, int64_t field, double time,
                              const zic_table *boundary, int64_t cells, zic_result **result,
                              zic_error **error);

/* The number of distinct places to which a point field was fitted; 0 for any other field. */
int64_t zic_fit_field_place_count(const zic_fit *fit, int64_t field);

/* Copies those places, in the data's coordinates. `length` is their number. */
zic_status zic_fit_field_places(const zic_fit *fit, int64_t field, double *x, double *y,
                                int64_t length, zic_error **error);

/* The ZIC_COORDINATES of a point field; -1 for any other. */
int32_t zic_fit_field_coordinates(const zic_fit *fit, int64_t field);

/* The ZIC_POINTS representation that a point field was given; -1 for any other field. */
int32_t zic_fit_field_representation(const zic_fit *fit, int64_t field);

/* Creates a copy of a field's mesh, in the data's coordinates, or gives NULL if it has none. */
zic_status zic_fit_field_mesh(const zic_fit *fit, int64_t field, zic_mesh **mesh,
                              zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
