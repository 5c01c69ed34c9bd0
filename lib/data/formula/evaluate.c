/* Arithmetic on columns. */
#include "data/date.h"
#include "data/formula/tape.h"
#include "data/levels.h"

#include <float.h>
#include <math.h>

typedef double (*binary)(double x, double y);

/* A condition on NaN is NaN, so that log(-1) > 0 is reported and not taken for false. */
#define CONDITION(name, test)                                                                      \
    static double name(double x, double y)                                                         \
    {                                                                                              \
        return isunordered(x, y) ? (double)NAN : (double)(test);                                   \
    }
#define ARITHMETIC(name, result)                                                                   \
    static double name(double x, double y)                                                         \
    {                                                                                              \
        return (result);                                                                           \
    }

/* clang-format off */
CONDITION(either, x != 0 || y != 0)
CONDITION(both, x != 0 && y != 0)
CONDITION(equal, x == y)
CONDITION(unequal, x != y)
CONDITION(at_most, x <= y)
CONDITION(at_least, x >= y)
CONDITION(less, x < y)
CONDITION(greater, x > y)
ARITHMETIC(plus, x + y)
ARITHMETIC(minus, x - y)
ARITHMETIC(times, x * y)
ARITHMETIC(divide, x / y)
ARITHMETIC(modulo, x - y * floor(x / y))
ARITHMETIC(quotient, floor(x / y))
ARITHMETIC(power, y == 2 ? x * x : pow(x, y))
ARITHMETIC(lesser_of, isnan(x) || x < y ? x : y)
ARITHMETIC(greater_of, isnan(x) || x > y ? x : y)
ARITHMETIC(log_to_base, y == 10 ? log10(x) : y == 2 ? log2(x) : log(x) / log(y))
ARITHMETIC(round_to_digits, rint(x * pow(10, y)) / pow(10, y))

/* A prefix has 0 on its left. */
static const binary operations[ZI_OPERATORS] = {
    [ZI_OP_BAR] = either, [ZI_OP_AND] = both, [ZI_OP_EQUAL] = equal, [ZI_OP_UNEQUAL] = unequal,
    [ZI_OP_AT_MOST] = at_most, [ZI_OP_AT_LEAST] = at_least, [ZI_OP_LESS] = less,
    [ZI_OP_GREATER] = greater, [ZI_OP_NOT] = equal, [ZI_OP_PLUS] = plus, [ZI_OP_MINUS] = minus,
    [ZI_OP_TIMES] = times, [ZI_OP_DIVIDE] = divide, [ZI_OP_MODULO] = modulo,
    [ZI_OP_QUOTIENT] = quotient, [ZI_OP_POWER] = power};
/* clang-format on */

static zi_numbers constant(const double *value)
{
    return (zi_numbers){{value, 0}};
}

/* A function of up to three operands, for `length` rows. */
typedef struct {
    zi_vector a, b, c;
    double *target;
    int64_t length;
    double (*of_one)(double);
    binary of_two;
} calculation;

/* Finds storage for a function of a and b, which may be that of either. */
static calculation prepare(zi_frame *frame, zi_numbers a, zi_numbers b, zi_numbers *result)
{
    int64_t stride = a.vector.stride | b.vector.stride, length = stride ? frame->rows : 1;
    double *target = a.owned ? a.owned : b.owned;
    target = target ? target : ZI_NEW_RAW(frame->pool, double, length);
    *result = (zi_numbers){{target, stride}, stride ? target : NULL};
    return (calculation){a.vector, b.vector, .target = target, .length = length};
}

static zic_status apply_to_one(zi_frame *frame, const void *operands)
{
    calculation self = *(const calculation *)operands;
    for (int64_t i = 0; i < self.length; i++)
        self.target[i] = self.of_one(self.a.data[i]);
    return ZIC_OK;
}

static zic_status apply_to_two(zi_frame *frame, const void *operands)
{
    calculation self = *(const calculation *)operands;
    for (int64_t i = 0; i < self.length; i++)
        self.target[i] =
            self.of_two(self.a.data[i * self.a.stride], self.b.data[i * self.b.stride]);
    return ZIC_OK;
}

static zic_status choose_rows(zi_frame *frame, const void *operands)
{
    calculation self = *(const calculation *)operands;
    for (int64_t i = 0; i < self.length; i++) {
        double test = self.a.data[i];
        self.target[i] = isnan(test) ? test : zi_vector_at(test != 0 ? self.b : self.c, i, 0);
    }
    return ZIC_OK;
}

static zic_status fill_rows(zi_frame *frame, const void *operands)
{
    const calculation *self = operands;
    zi_fill(self->target, *self->a.data, frame->rows);
    return ZIC_OK;
}

static zic_status combine(zi_frame *frame, binary operation, zi_numbers a, zi_numbers b,
                          zi_numbers *result)
{
    calculation work = prepare(frame, a, b, result);
    work.of_two = operation;
    return zi_frame_run(frame, apply_to_two, &work, sizeof work);
}

zic_status zi_frame_spread(zi_frame *frame, zi_numbers *numbers)
{
    if (numbers->vector.stride)
        return ZIC_OK;
    double *all = ZI_NEW_RAW(frame->pool, double, frame->rows);
    ZI_CHECK(ZI_FRAME_RUN(frame, fill_rows, calculation, numbers->vector, .target = all));
    *numbers = (zi_numbers){{all, 1}, all, numbers->logical};
    return ZIC_OK;
}

/* Whether a column is at one of `count` levels, which are strings or numbers from `level` on. */
static zic_status match_labels(zi_frame *frame, const zi_node *name, const zi_node *level,
                               int64_t count, zi_role role, zi_numbers *numbers)
{
    const zi_column *column = NULL;
    if (name->kind == ZI_NODE_NAME)
        ZI_CHECK(zi_frame_column(frame, name, role, &column));
    if (column == NULL)
        return ZI_FRAME_FAIL(frame, name, "only a column can be compared with levels");
    zi_levels levels;
    ZI_CHECK(zi_levels_of_column(frame->pool, column, frame->rows, &levels, frame->error));
    double *matches = ZI_NEW(frame->pool, double, levels.count + 1);
    double *target = ZI_NEW_RAW(frame->pool, double, frame->rows);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    *numbers = (zi_numbers){{target, 1}, target, true};
    if (frame->tape)
        return zi_taped_match(frame, column, level, count, target);
    *matches++ = NAN;
    for (int64_t k = 0; k < count; k++, level = level->next) {
        if (level->kind != ZI_NODE_STRING && level->kind != ZI_NODE_NUMBER)
            return ZI_FRAME_FAIL(frame, level, "a level must be a string or a number");
        int32_t found = -1;
        ZI_CHECK(zi_levels_match(&levels, &(zi_levels){column->name, 1, &level->text}, &found,
                                 frame->error));
        if (found >= 0)
            matches[found] = 1;
        else if (frame->references && level->kind == ZI_NODE_STRING)
            return ZI_FRAME_FAIL(frame, level, "`%s` is never \"%s\"", column->name, level->text);
    }
    for (int64_t i = 0; i < frame->rows; i++)
        target[i] = matches[levels.codes[i]];
    return ZIC_OK;
}

/* An operand, which may be a date in quotes if another is a column of dates. */
static zic_status evaluate_operand(zi_frame *frame, const zi_node *chain, const zi_node *operand,
                                   zi_role role, zi_numbers *numbers)
{
    for (const zi_node *other = chain->first; other && operand->kind == ZI_NODE_STRING;
         other = other->next) {
        const zi_column *column =
            other->kind == ZI_NODE_NAME ? zi_table_lookup(frame->table, other->text) : NULL;
        if (column == NULL || column->time_unit == 0)
            continue;
        double *times = ZI_NEW(frame->pool, double, ZI_DATE_ORDERS);
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        if (!zi_date_parse(operand->text, times) || isnan(times[ZIC_DATES_DETECT]))
            return ZI_FRAME_FAIL(frame, operand, "write a date as \"YYYY-MM-DD\"");
        times[ZIC_DATES_DETECT] /= column->time_unit;
        *numbers = constant(&times[ZIC_DATES_DETECT]);
        return ZIC_OK;
    }
    return zi_frame_evaluate(frame, operand, role, numbers);
}

static zic_status evaluate_chain(zi_frame *frame, const zi_node *node, zi_role role,
                                 zi_numbers *numbers)
{
    static const double zero = 0;
    const zi_node *left = node->first, *right = left->next;
    *numbers = constant(&zero);
    if (node->count == 2 && right->joiner == ZI_OP_IN && zi_node_is_call(right, "c"))
        return match_labels(frame, left, right->first, right->count, role, numbers);
    if (node->count == 2 && (right->joiner == ZI_OP_EQUAL || right->joiner == ZI_OP_UNEQUAL) &&
        (left->kind == ZI_NODE_STRING || right->kind == ZI_NODE_STRING)) {
        bool swapped = left->kind == ZI_NODE_STRING;
        ZI_CHECK(
            match_labels(frame, swapped ? right : left, swapped ? left : right, 1, role, numbers));
        if (right->joiner == ZI_OP_UNEQUAL)
            ZI_CHECK(combine(frame, equal, *numbers, constant(&zero), numbers));
        numbers->logical = true;
        return ZIC_OK;
    }
    for (const zi_node *child = left; child; child = child->next) {
        zi_operator op = child->joiner;
        if (op && operations[op] == NULL)
            return ZI_FRAME_FAIL(frame, node, "%s has no meaning in this calculation",
                                 zi_operator_forms[op].symbol);
        zi_numbers operand;
        ZI_CHECK(evaluate_operand(frame, node, child, role, op ? &operand : numbers));
        if (op)
            ZI_CHECK(combine(frame, operations[op], *numbers, operand, numbers));
        numbers->logical = op < ZI_OP_PLUS;
    }
    return ZIC_OK;
}

static zic_status choose(zi_frame *frame, const zi_node *call, zi_role role, zi_numbers *numbers)
{
    const zi_node *arguments[3];
    zi_numbers values[3];
    ZI_CHECK(
        zi_frame_arguments(frame, call, (const char *[]){"test", "yes", "no", NULL}, 3, arguments));
    for (int k = 0; k < 3; k++)
        ZI_CHECK(zi_frame_evaluate(frame, arguments[k], role, &values[k]));
    ZI_CHECK(zi_frame_spread(frame, values));
    calculation work = prepare(frame, values[0], values[1], numbers);
    work.c = values[2].vector;
    return zi_frame_run(frame, choose_rows, &work, sizeof work);
}

static double identity(double x)
{
    return x;
}

typedef struct {
    const char *name;
    double (*of_one)(double);
    binary of_two;
    const char *second; /* the name of the second argument */
    zic_status (*own)(zi_frame *frame, const zi_node *call, zi_role role, zi_numbers *numbers);
} function;

static const function functions[] = {{"I", identity},
                                     {"as.numeric", identity},
                                     {"as.integer", trunc},
                                     {"log", log, log_to_base, "base"},
                                     {"log2", log2},
                                     {"log10", log10},
                                     {"log1p", log1p},
                                     {"exp", exp},
                                     {"expm1", expm1},
                                     {"sqrt", sqrt},
                                     {"abs", fabs},
                                     {"sin", sin},
                                     {"cos", cos},
                                     {"tan", tan},
                                     {"asinh", asinh},
                                     {"floor", floor},
                                     {"ceiling", ceil},
                                     {"round", rint, round_to_digits, "digits"},
                                     {"pmin", NULL, lesser_of, "y"},
                                     {"pmax", NULL, greater_of, "y"},
                                     {"ifelse", .own = choose},
                                     {"scale", .own = zi_frame_scale},
                                     {"mean", .own = zi_frame_summary},
                                     {"sd", .own = zi_frame_summary},
                                     {"min", .own = zi_frame_summary},
                                     {"max", .own = zi_frame_summary},
                                     /* These make whole terms, and are here to be suggested. */
                                     {"factor"},
                                     {"as.factor"},
                                     {"relevel"},
                                     {"poly"},
                                     {"ns"},
                                     {"bs"},
                                     {"cut"},
                                     {"C"},
                                     {"ordered"},
                                     {"s"},
                                     {"te"},
                                     {"cbind"},
                                     {"offset"},
                                     {"ar1"},
                                     {"rw1"},
                                     {"rw2"},
                                     {"car"},
                                     {"icar"},
                                     {"bym2"},
                                     {"matern"},
                                     {"exponential"}};

static zic_status evaluate_call(zi_frame *frame, const zi_node *call, zi_role role,
                                zi_numbers *numbers)
{
    const function *f = functions, *end = functions + ZI_LENGTH(functions);
    while (f < end && strcmp(f->name, call->text) != 0)
        f++;
    if (f == end) {
        const char *nearest =
            zi_nearest_word(call->text, functions, ZI_LENGTH(functions), sizeof *f);
        return ZI_FRAME_FAIL(frame, call, "there is no function %s()%s%s%s", call->text,
                             nearest ? "; did you mean " : "", nearest ? nearest : "",
                             nearest ? "()?" : "");
    }
    if (f->own)
        return f->own(frame, call, role, numbers);
    if (f->of_one == NULL && f->of_two == NULL)
        return ZI_FRAME_FAIL(frame, call, "%s() cannot be used here", call->text);
    const zi_node *arguments[2] = {NULL};
    zi_numbers x, y;
    ZI_CHECK(zi_frame_arguments(frame, call, (const char *[]){"x", f->second, NULL},
                                f->of_one ? 1 : 2, arguments));
    ZI_CHECK(zi_frame_evaluate(frame, arguments[0], role, &x));
    if (arguments[1] && f->of_two) {
        ZI_CHECK(zi_frame_evaluate(frame, arguments[1], role, &y));
        return combine(frame, f->of_two, x, y, numbers);
    }
    if (f->of_one == identity) {
        *numbers = x;
        numbers->logical &= zi_node_is_call(call, "I");
        return ZIC_OK;
    }
    calculation work = prepare(frame, x, x, numbers);
    work.of_one = f->of_one;
    return zi_frame_run(frame, apply_to_one, &work, sizeof work);
}

zic_status zi_frame_evaluate(zi_frame *frame, const zi_node *node, zi_role role,
                             zi_numbers *numbers)
{
    static const double pi = M_PI;
    const zi_column *column = NULL;
    switch (node->kind) {
    case ZI_NODE_NUMBER:
        *numbers = constant(&node->number);
        return ZIC_OK;
    case ZI_NODE_NAME:
        ZI_CHECK(zi_frame_column(frame, node, role, &column));
        *numbers = column ? (zi_numbers){{column->numbers, 1}, .finite = !column->irregular}
                          : constant(&pi);
        if (column && frame->tape)
            zi_dictionary_add_string(&frame->tape->numeric, column->name);
        return column ? zi_column_require_numbers(column, frame->rows, frame->error) : ZIC_OK;
    case ZI_NODE_CALL:
        return evaluate_call(frame, node, role, numbers);
    case ZI_NODE_PARENTHESES:
        return zi_frame_evaluate(frame, node->first, role, numbers);
    case ZI_NODE_PREFIX:
    case ZI_NODE_CHAIN:
        return evaluate_chain(frame, node, role, numbers);
    default:
        return ZI_FRAME_FAIL(frame, node, "a number or a column should come here");
    }
}

typedef struct {
    const zi_node *node;
    const double *x;
} evaluated;

static zic_status require_finite(zi_frame *frame, const void *operands)
{
    const zi_node *node = ((const evaluated *)operands)->node;
    const double *x = ((const evaluated *)operands)->x;
    for (int64_t i = 0, rows = frame->rows; i < rows; i++) {
        if (fabs(x[i]) <= DBL_MAX)
            continue;
        if (zi_frame_uses_row(frame, i)) {
            const char *label = zi_node_label(frame->pool, node);
            ZI_CHECK(ZI_FRAME_STATUS(frame));
            return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "row %lld: `%s` is %s", (long long)i + 1,
                           node->kind == ZI_NODE_NAME ? node->text : label,
                           isnan(x[i]) ? "not defined" : "infinite");
        }
        ZI_CHECK(zi_frame_drop_row(frame, i));
    }
    return ZIC_OK;
}

zic_status zi_frame_numbers(zi_frame *frame, const zi_node *node, zi_role role, zi_numbers *numbers)
{
    ZI_CHECK(zi_frame_evaluate(frame, node, role, numbers));
    ZI_CHECK(zi_frame_spread(frame, numbers));
    return numbers->finite
               ? ZIC_OK
               : ZI_FRAME_RUN(frame, require_finite, evaluated, node, numbers->vector.data);
}

zic_status zi_frame_constant(zi_frame *frame, const zi_node *node, double absent, double *value)
{
    zi_numbers numbers = constant(&absent);
    if (node)
        ZI_CHECK(zi_frame_evaluate(frame, node, ZI_ROLE_LATENT, &numbers));
    if (node && (numbers.vector.stride || !isfinite(*numbers.vector.data)))
        return ZI_FRAME_FAIL(frame, node, "this argument must be one finite number");
    *value = *numbers.vector.data;
    return ZIC_OK;
}
