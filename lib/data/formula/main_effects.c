/* The hypotheses of Type III tests, which do not depend on how factors are coded.
 *
 * A term's columns are products of one column of each of its variables, of which the first varies
 * fastest. Its main effect is what remains of the predictor after differencing each of its factors
 * against the first level, taking the slope in each of its covariates, and averaging over all other
 * variables: equally over a factor's levels, and over the rows for a covariate. Each of these acts
 * on one variable, so the weight of a coefficient is a product with one number for each. */
#include "data/formula/frame.h"

/* One variable as one term codes it. */
typedef struct {
    const zi_value *value;
    bool full, is_factor;
    int64_t width;
    double *coding; /* of a factor with contrasts: its columns at each level, level after level */
    double *means;  /* of its columns */
} coded_variable;

static double code_at(const coded_variable *self, int64_t level, int64_t column)
{
    return self->coding ? self->coding[level * self->width + column]
                        : level == column + !self->full;
}

static void read_contrasts(const zic_design *design, coded_variable *self)
{
    const zi_value *value = self->value;
    for (int64_t i = 0; i < design->rows; i++)
        for (int64_t c = 0; zi_frame_uses_row(design->frame, i) && c < self->width; c++)
            self->coding[(value->levels.codes[i] + 1) * self->width + c] =
                value->contrasts->columns[c][i];
}

static void average_rows(const zic_design *design, coded_variable *self)
{
    double total = 0;
    for (int64_t i = 0; i < design->rows; i++) {
        double weight = zi_frame_uses_row(design->frame, i) ? zi_observed_weight(design, i) : 0;
        total += weight;
        for (int64_t c = 0; weight > 0 && c < self->width; c++)
            self->means[c] += weight * self->value->columns[c][i];
    }
    for (int64_t c = 0; c < self->width; c++)
        self->means[c] /= total;
}

static const zi_value *value_of(const zic_design *design, int32_t part, int32_t variable)
{
    const zi_frame *frame = design->frame;
    return zi_registry_get(&frame->values[ZI_ROLE_FIXED],
                           frame->parts[part].expansion.variables[variable].label);
}

/* False if memory ran out. The frame has a value for every variable of a fixed term. */
static bool code_variables(const zic_design *design, int32_t part, const zi_fixed_term *term,
                           zi_pool *pool, coded_variable *coded)
{
    for (int k = 0; k < term->order; k++) {
        coded_variable *self = &coded[k];
        *self = (coded_variable){value_of(design, part, term->variables[k]), term->full >> k & 1};
        if (self->value == NULL)
            return false;
        int64_t levels = self->value->levels.codes ? self->value->levels.count : 0;
        self->is_factor = levels > 0;
        self->width = levels > 0 ? levels - !self->full : self->value->width;
        self->means = ZI_NEW(pool, double, self->width);
        if (self->value->contrasts && !self->full)
            self->coding = ZI_NEW(pool, double, (levels * self->width));
        if (self->means == NULL || pool->failed)
            return false;
        if (self->coding)
            read_contrasts(design, self);
        if (levels == 0)
            average_rows(design, self);
        for (int64_t cell = 0; cell < levels * self->width; cell++)
            self->means[cell % self->width] +=
                code_at(self, cell / self->width, cell % self->width) / (double)levels;
    }
    return true;
}

typedef struct {
    const zi_fixed_term *term;
    coded_variable variables[ZI_HIGHEST_ORDER];
} coded_term;

/* The weight of a column of `other` in a row of the hypothesis about `tested`. */
static double weight_of(const coded_term *tested, int64_t row, const coded_term *other,
                        int64_t column)
{
    double weight = 1;
    for (int k = 0, m = 0; k < tested->term->order || m < other->term->order;) {
        int32_t own = k < tested->term->order ? tested->term->variables[k] : INT32_MAX;
        int32_t theirs = m < other->term->order ? other->term->variables[m] : INT32_MAX;
        const coded_variable *a = own <= theirs ? &tested->variables[k++] : NULL;
        const coded_variable *b = theirs <= own ? &other->variables[m++] : NULL;
        int64_t rows = a ? zi_max(a->width, 1) : 1, columns = b ? zi_max(b->width, 1) : 1;
        int64_t r = row % rows, c = column % columns;
        row /= rows;
        column /= columns;
        if (a == NULL || b == NULL)
            weight *= b ? b->means[c] : a && a->full;
        else if (!a->is_factor)
            weight *= r == c;
        else
            weight *= a->full ? code_at(b, r, c) : code_at(b, r + 1, c) - code_at(b, 0, c);
    }
    return weight;
}

zic_status zi_design_main_effect(const zic_design *design, int32_t part, const zi_fixed_term *term,
                                 double *rows, int64_t stride, zic_error **error)
{
    const zi_frame_part *terms = &design->frame->parts[part];
    zi_pool pool = {0};
    coded_term tested = {term}, other = {NULL};
    bool coded = code_variables(design, part, term, &pool, tested.variables);
    for (int64_t t = 0; coded && t < terms->fixed_count; t++) {
        other.term = &terms->fixed[t];
        coded = code_variables(design, part, other.term, &pool, other.variables);
        for (int64_t r = 0; coded && r < term->width; r++)
            for (int64_t c = 0; c < other.term->width; c++)
                rows[r * stride + other.term->first + c] = weight_of(&tested, r, &other, c);
    }
    zi_pool_free(&pool);
    return coded ? ZIC_OK : ZI_OUT_OF_MEMORY(error);
}
