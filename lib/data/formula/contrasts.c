/* C(f, sum), C(f, helmert), C(f, poly) and ordered(f), with R's columns and names; and
 * C(f, c(...)), which lists a matrix of contrasts column by column. */
#include "data/formula/bases.h"
#include "data/formula/tape.h"
#include "linalg/dense.h"

/* These columns are dense, and polynomials cost the cube of their number. */
enum {
    MOST_LEVELS = 1000
};

/* Each fills the n by n - 1 matrix c, which starts as zeros. */

static void fill_sum(int64_t n, double *c)
{
    for (int64_t j = 0; j < n - 1; j++) {
        c[j * n + j] = 1;
        c[j * n + n - 1] = -1;
    }
}

static void fill_helmert(int64_t n, double *c)
{
    for (int64_t j = 0; j < n - 1; j++) {
        zi_fill(c + j * n, -1, j + 1);
        c[j * n + j + 1] = (double)(j + 1);
    }
}

/* Orthonormal polynomials in the levels' ranks. Each is made orthogonal to all before it, since
 * the three-term recurrence alone loses that at high degrees. */
static void fill_polynomial(int64_t n, double *c)
{
    for (int64_t j = 0; j < n - 1; j++) {
        double *column = c + j * n, mean = 0;
        for (int64_t i = 0; i < n; i++) {
            column[i] = ((double)i - (double)(n - 1) / 2) * (j > 0 ? column[i - n] : 1);
            mean += column[i] / (double)n;
        }
        for (int64_t i = 0; i < n; i++)
            column[i] -= mean;
        for (const double *earlier = c; earlier < column; earlier += n)
            zi_axpy(n, -zi_dot(n, earlier, column), earlier, column);
        double norm = zi_norm(n, column);
        for (int64_t i = 0; i < n; i++)
            column[i] /= norm;
    }
}

typedef struct {
    const char *name;
    void (*fill)(int64_t n, double *c); /* NULL for a factor's own coding */
} contrast;

static const contrast contrasts[] = {
    {"poly", fill_polynomial}, {"sum", fill_sum}, {"helmert", fill_helmert}, {"treatment"}};
static const contrast *const polynomial = contrasts;
static const contrast listed = {"c"};

static zic_status find_contrast(zi_frame *frame, const zi_node *call, const contrast **found,
                                const zi_node **list)
{
    static const char prefix[] = "contr.";
    const zi_node *arguments[2];
    ZI_CHECK(
        zi_frame_arguments(frame, call, (const char *[]){"object", "contr", NULL}, 2, arguments));
    *list = arguments[1];
    *found = &listed;
    if (zi_node_is_call(*list, listed.name))
        return ZIC_OK;
    const char *name = arguments[1]->first == NULL && arguments[1]->text ? arguments[1]->text : "";
    name += strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    for (*found = contrasts; *found < contrasts + ZI_LENGTH(contrasts); ++*found)
        if (strcmp((*found)->name, name) == 0)
            return ZIC_OK;
    return ZI_FRAME_FAIL(
        frame, arguments[1],
        "the contrasts must be sum, poly, helmert or treatment, or a matrix in c()");
}

static zic_status fill_listed(zi_frame *frame, const zi_node *list, int64_t n, double *c)
{
    if (list->count != n * (n - 1))
        return ZI_FRAME_FAIL(frame, list, "contrasts of %lld levels are %lld numbers, not %lld",
                             (long long)n, (long long)(n * (n - 1)), (long long)list->count);
    for (const zi_node *number = list->first; number; number = number->next)
        ZI_CHECK(zi_frame_constant(frame, number, 0, c++));
    return ZIC_OK;
}

static const char *const *name_degrees(zi_pool *pool, int64_t width)
{
    static const char *const first[] = {".L", ".Q", ".C"};
    const char **names = ZI_NEW(pool, const char *, width);
    for (int64_t j = 0; j < width && !pool->failed; j++)
        names[j] = j < ZI_LENGTH(first) ? first[j] : zi_pool_format(pool, "^%d", (int)j + 1);
    return names;
}

typedef struct {
    zi_levels levels;
    const double *matrix;
    double *const *columns;
} coding;

static zic_status code_rows(zi_frame *frame, const void *operands)
{
    const coding *self = operands;
    for (int64_t j = 0, n = self->levels.count; j < n - 1; j++)
        for (int64_t i = 0; i < frame->rows; i++)
            self->columns[j][i] = self->matrix[j * n + zi_max(self->levels.codes[i] + 1, 0)];
    return ZIC_OK;
}

zic_status zi_frame_contrasts(zi_frame *frame, const zi_node *node, zi_value *factor)
{
    const contrast *chosen = zi_node_is_call(node, "ordered") ? polynomial : NULL;
    const zi_node *list = NULL;
    if (zi_node_is_call(node, "C"))
        ZI_CHECK(find_contrast(frame, node, &chosen, &list));
    int64_t n = factor->levels.count;
    if (chosen == NULL || (chosen->fill == NULL && chosen != &listed))
        return ZIC_OK;
    if (n > MOST_LEVELS)
        return ZI_FRAME_FAIL(frame, node, "these contrasts take at most %d levels, not %lld",
                             MOST_LEVELS, (long long)n);
    zi_value *coded = ZI_NEW(frame->pool, zi_value, 1);
    double *matrix = ZI_NEW(frame->pool, double, n *(n - 1));
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    double **columns = zi_frame_new_columns(frame, n - 1, coded);
    coded->suffixes = chosen == polynomial ? name_degrees(frame->pool, n - 1) : NULL;
    coded->numbered = true;
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (chosen->fill)
        chosen->fill(n, matrix);
    else
        ZI_CHECK(fill_listed(frame, list, n, matrix));
    factor->contrasts = coded;
    return ZI_FRAME_RUN(frame, code_rows, coding, factor->levels, matrix, columns);
}
