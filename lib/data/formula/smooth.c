/* s() and te(): their arguments, their fixed columns and their latent statement. */
#include "data/smooth.h"
#include "data/formula/bases.h"
#include "data/formula/tape.h"

/* The default sizes of a basis are mgcv's. The limits keep its set-up within a second or so. */
enum {
    CURVE_K = 10,
    SURFACE_K = 30,
    MARGIN_K = 5,
    MOST_K = 400,
    MOST_EFFECTS = 20000
};

enum {
    ARGUMENT_X,
    ARGUMENT_Z,
    ARGUMENT_K,
    ARGUMENT_BY,
    ARGUMENT_BASIS,
    ARGUMENT_PERIOD,
    ARGUMENTS
};

/* One variable's share of an argument that is one value, or c() of one for each variable. */
static zic_status pick(zi_frame *frame, const zi_smooth_options *options, const zi_node *argument,
                       int variable, const zi_node **own)
{
    *own = argument;
    if (argument == NULL || !zi_node_is_call(argument, "c"))
        return ZIC_OK;
    if (argument->count != (options->tensor ? 2 : 1))
        return ZI_FRAME_FAIL(frame, argument, "%s",
                             options->tensor ? "give one value, or one for each variable"
                                             : "s() takes one value here; te() takes two");
    *own = variable == 1 && options->tensor ? argument->first->next : argument->first;
    return ZIC_OK;
}

static zic_status read_basis(zi_frame *frame, const zi_node *node, int32_t *basis)
{
    static const char *const names[] = {
        [ZI_BASIS_THIN_PLATE] = "tp", [ZI_BASIS_CUBIC] = "cr", [ZI_BASIS_CYCLIC] = "cc"};
    const char *name = node->kind == ZI_NODE_STRING ? node->text : "";
    for (*basis = 0; *basis < ZI_LENGTH(names); ++*basis)
        if (strcmp(names[*basis], name) == 0)
            return ZIC_OK;
    return ZI_FRAME_FAIL(frame, node,
                         "`bs` must be \"tp\" (thin plate), \"cr\" (cubic) or \"cc\" (cyclic)%s",
                         strcmp(name, "re") == 0 ? "; write effects of groups as (1 | g)" : "");
}

static zic_status read_margin(zi_frame *frame, const zi_node *const *arguments, int v,
                              zi_smooth_options *options)
{
    const zi_node *k, *basis, *period;
    bool surface = options->variables == 2 && !options->tensor;
    ZI_CHECK(pick(frame, options, arguments[ARGUMENT_K], v, &k));
    ZI_CHECK(pick(frame, options, arguments[ARGUMENT_BASIS], v, &basis));
    ZI_CHECK(pick(frame, options, arguments[ARGUMENT_PERIOD], v, &period));
    options->basis[v] = period && !options->tensor ? ZI_BASIS_CYCLIC
                        : options->tensor          ? ZI_BASIS_CUBIC
                                                   : ZI_BASIS_THIN_PLATE;
    if (basis)
        ZI_CHECK(read_basis(frame, basis, &options->basis[v]));
    if (surface && options->basis[v] != ZI_BASIS_THIN_PLATE)
        return ZI_FRAME_FAIL(frame, basis ? basis : period,
                             "s() of two variables is a thin plate spline; te() takes other bases");
    options->k[v] = options->tensor ? MARGIN_K : surface ? SURFACE_K : CURVE_K;
    ZI_CHECK(zi_frame_whole_number(frame, k, "k", surface ? 4 : 3, MOST_K, &options->k[v]));
    if (period == NULL || options->basis[v] != ZI_BASIS_CYCLIC)
        return ZIC_OK;
    ZI_CHECK(zi_frame_constant(frame, period, 0, &options->period[v]));
    return options->period[v] > 0 ? ZIC_OK
                                  : ZI_FRAME_FAIL(frame, period, "`period` must be positive");
}

static zic_status read_options(zi_frame *frame, const zi_node *call, const zi_node **arguments,
                               zi_smooth_options *options)
{
    static const char *const names[] = {"x", "z", "k", "by", "bs", "period", NULL};
    options->tensor = zi_node_is_call(call, "te");
    ZI_CHECK(zi_frame_arguments(frame, call, names, 1 + options->tensor, arguments));
    for (int a = ARGUMENT_K; a < ARGUMENTS; a++)
        if (arguments[a] && arguments[a]->keyword == NULL)
            return ZI_FRAME_FAIL(frame, arguments[a],
                                 "%s() takes at most two variables; name any other argument, as "
                                 "in k = 20",
                                 call->text);
    options->variables = arguments[ARGUMENT_Z] ? 2 : 1;
    bool cyclic = false;
    for (int v = 0; v < options->variables; v++) {
        if (arguments[v]->kind == ZI_NODE_NUMBER)
            return ZI_FRAME_FAIL(frame, arguments[v],
                                 "a variable should come here; write a basis's size as k = %s",
                                 arguments[v]->text);
        options->names[v] = zi_node_label(frame->pool, arguments[v]);
        ZI_CHECK(read_margin(frame, arguments, v, options));
        cyclic |= options->basis[v] == ZI_BASIS_CYCLIC;
    }
    if (arguments[ARGUMENT_PERIOD] && !cyclic)
        return ZI_FRAME_FAIL(frame, arguments[ARGUMENT_PERIOD],
                             "`period` needs a cyclic basis, bs = \"cc\"");
    if (options->tensor && options->k[0] * options->k[1] > MOST_K)
        return ZI_FRAME_FAIL(frame, call, "the product of the two `k` may be at most %d", MOST_K);
    return ZI_FRAME_STATUS(frame);
}

/* The mean over the fitted rows of (x - a)(z - b), or without z of x - a. */
static double mean_about(const zi_frame *frame, const double *x, double a, const double *z,
                         double b)
{
    double sum = 0, total = 0;
    for (int64_t i = 0; i < frame->rows; i++)
        if (zi_frame_uses_row(frame, i)) {
            double w = zi_vector_at(frame->frequencies, i, 1);
            sum += w * (x[i] - a) * (z ? z[i] - b : 1);
            total += w;
        }
    return sum / total;
}

static zic_status keep_centres(zi_frame *frame, const zi_node *call, const double *const x[2],
                               zi_smooth_options *options)
{
    double *centre = options->centre;
    if (frame->references)
        centre[0] = mean_about(frame, x[0], 0, NULL, 0);
    if (frame->references && options->variables == 2)
        centre[1] = mean_about(frame, x[1], 0, NULL, 0);
    if (frame->references && options->tensor)
        centre[2] = mean_about(frame, x[0], centre[0], x[1], centre[1]);
    return zi_frame_keep(frame, call, centre, ZI_LENGTH(options->centre));
}

/* A free function is the product of some centred variables, which are the bits of a number. */
static int list_free_functions(const zi_smooth_options *options, bool has_level, int *functions)
{
    int count = 0, allowed = 0;
    for (int v = 0; v < options->variables; v++)
        allowed |= (options->basis[v] != ZI_BASIS_CYCLIC) << v;
    for (int f = !has_level; f < (options->tensor ? 4 : 3); f++)
        if ((f & allowed) == f)
            functions[count++] = f;
    return count;
}

static const char *name_column(zi_pool *pool, const zi_smooth_options *options, int64_t curve,
                               int function)
{
    const char *const *names = options->names;
    const char *name = function == 0             ? " level"
                       : options->variables == 1 ? " slope"
                       : function == 3 ? zi_pool_format(pool, " slope in %s:%s", names[0], names[1])
                                       : zi_pool_join(pool, " slope in ", names[function - 1], "");
    return options->by.codes && !pool->failed
               ? zi_pool_format(pool, "[%s]%s", options->by.labels[curve + options->first_level],
                                name)
               : name;
}

typedef struct {
    const zi_smooth_options *options;
    const double *x[2], *by;
    double *const *columns;
} free_columns;

static zic_status fill_columns(zi_frame *frame, const void *operands)
{
    const free_columns *self = operands;
    const double *const *x = self->x, *centre = self->options->centre;
    int functions[4], count = list_free_functions(self->options, self->by != NULL, functions);
    int64_t curves = zi_smooth_curves(self->options);
    for (int64_t j = 0; self->options->by.codes && j < count * curves; j++)
        zi_fill(self->columns[j], 0, frame->rows);
    for (int j = 0; j < count; j++)
        for (int64_t i = 0, f = functions[j]; i < frame->rows; i++) {
            int64_t curve = zi_smooth_curve(self->options, i);
            double product = (f & 1 ? x[0][i] - centre[0] : 1) * (f & 2 ? x[1][i] - centre[1] : 1);
            if (curve >= 0)
                self->columns[curve * count + j][i] =
                    (product - (f == 3 ? centre[2] : 0)) * (self->by ? self->by[i] : 1);
        }
    return ZIC_OK;
}

static zic_status make_columns(zi_frame *frame, const zi_smooth_options *options,
                               const double *const x[2], const double *by, zi_value *value)
{
    int functions[4], count = list_free_functions(options, by != NULL, functions);
    int64_t width = count * zi_smooth_curves(options);
    double **columns = zi_frame_new_columns(frame, width, value);
    const char **suffixes = ZI_NEW(frame->pool, const char *, width);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    value->suffixes = suffixes;
    for (int64_t j = 0; j < width; j++)
        suffixes[j] = name_column(frame->pool, options, j / count, functions[j % count]);
    return ZI_FRAME_RUN(frame, fill_columns, free_columns, options, {x[0], x[1]}, by, columns);
}

static zic_status read_by(zi_frame *frame, const zi_node *node, zi_smooth_options *options,
                          const double **numbers)
{
    const zi_value *by;
    ZI_CHECK(zi_frame_value(frame, node, ZI_ROLE_FIXED, false, &by));
    if (by->smooth || (by->levels.codes == NULL && by->width != 1))
        return ZI_FRAME_FAIL(frame, node, "`by` must be a factor or one number for each row");
    *numbers = by->levels.codes ? NULL : by->columns[0];
    options->by = by->levels;
    /* As in mgcv, the curves of an ordered factor are differences from its first level. */
    options->first_level = zi_node_is_call(node, "ordered");
    int64_t size = options->k[0] * (options->tensor ? options->k[1] : 1);
    if (zi_smooth_curves(options) * size > MOST_EFFECTS)
        return ZI_FRAME_FAIL(frame, node,
                             "%lld levels with a basis of %lld each pass the limit of %d functions",
                             (long long)by->levels.count, (long long)size, MOST_EFFECTS);
    return ZIC_OK;
}

zic_status zi_frame_smooth(zi_frame *frame, const zi_node *call, zi_value *value)
{
    const zi_node *arguments[ARGUMENTS];
    zi_smooth_options *options = ZI_NEW(frame->pool, zi_smooth_options, 1);
    zi_latent_statement *statement = ZI_NEW(frame->pool, zi_latent_statement, 1);
    zi_latent_effect *effect = ZI_NEW(frame->pool, zi_latent_effect, 1);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    ZI_CHECK(read_options(frame, call, arguments, options));
    zi_numbers first, second;
    ZI_CHECK(zi_frame_numbers(frame, arguments[ARGUMENT_X], ZI_ROLE_FIXED, &first));
    second = first;
    if (arguments[ARGUMENT_Z])
        ZI_CHECK(zi_frame_numbers(frame, arguments[ARGUMENT_Z], ZI_ROLE_FIXED, &second));
    const double *x[2] = {first.vector.data, second.vector.data}, *by = NULL;
    if (arguments[ARGUMENT_BY])
        ZI_CHECK(read_by(frame, arguments[ARGUMENT_BY], options, &by));
    ZI_CHECK(keep_centres(frame, call, x, options));
    ZI_CHECK(make_columns(frame, options, x, by, value));
    *effect = (zi_latent_effect){.name = "(Intercept)", .values = {by, 1}};
    *statement = (zi_latent_statement){
        .label = zi_node_label(frame->pool, call),
        .factor_count = 1,
        .effect_count = 1,
        .factors = {{ZI_SMOOTH_KIND_NAME, .x = {x[0], 1},
                     .y = {arguments[ARGUMENT_Z] ? x[1] : NULL, 1}, .options = options}},
        .effects = effect};
    value->smooth = statement;
    return ZI_FRAME_STATUS(frame);
}

/* Whether a term that is no smooth uses the column of a smooth's factor `by`. */
static bool has_heights(const zi_expansion *expansion, const zi_node *call)
{
    const zi_node *by = call->first;
    while (by && (by->keyword == NULL || strcmp(by->keyword, "by") != 0))
        by = by->next;
    const zi_node *column = zi_factor_source(by);
    bool found = column == NULL;
    for (int64_t v = 0; !found && v < expansion->variable_count; v++)
        found = !zi_node_is_smooth(expansion->variables[v].node) &&
                zi_node_mentions(expansion->variables[v].node, column->text);
    return found;
}

zic_status zi_frame_state_smooth(zi_frame *frame, int32_t part, const zi_fixed_term *term,
                                 zi_latent_statement *statement)
{
    *statement = (zi_latent_statement){0};
    for (int k = 0; k < term->order; k++) {
        const zi_node *node = frame->parts[part].expansion.variables[term->variables[k]].node;
        if (!zi_node_is_smooth(node))
            continue;
        if (term->order > 1)
            return ZI_FRAME_FAIL(frame, node,
                                 "a smooth takes part in no interaction; write s(x, by = g) for a "
                                 "curve at each level, or te(x, z) for two numbers");
        const zi_value *value;
        ZI_CHECK(zi_frame_value(frame, node, ZI_ROLE_FIXED, false, &value));
        *statement = *value->smooth;
        zi_latent_effect *effect = zi_pool_copy(frame->pool, statement->effects, 1, sizeof *effect);
        zi_smooth_options *options =
            zi_pool_copy(frame->pool, statement->factors[0].options, 1, sizeof *options);
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        effect->part = part;
        options->first_column = term->first;
        options->lacks_heights =
            options->by.codes && !has_heights(&frame->parts[part].expansion, node);
        statement->effects = effect;
        statement->factors[0].options = options;
    }
    return ZIC_OK;
}
