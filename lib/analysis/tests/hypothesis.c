/* Reads linear equations in a fit's parameters. A name may hold any character, operators too, so
 * it is found by matching the fit's names and taking the longest. */
#include "analysis/tests/wald.h"

typedef struct {
    const zic_fit *fit;
    const char *at;
} reader;

size_t zi_read_part_prefix(const char *text, int32_t *part)
{
    for (int32_t known = ZIC_PART_COUNT; known <= ZIC_PART_LATENT; known++) {
        const char *name = zic_choice_name(ZIC_CHOICE_PART, known);
        size_t length = strlen(name);
        if (strncmp(text, name, length) == 0 && text[length] == '_') {
            *part = known;
            return length + 1;
        }
    }
    return 0;
}

static char peek(reader *self)
{
    self->at += strspn(self->at, " \t\n");
    return *self->at;
}

/* The length of `name` if the text begins with it and a word ends there; else 0. */
static size_t match(const char *text, const char *name)
{
    size_t length = strlen(name);
    return strncmp(text, name, length) == 0 && strchr(" \t\n+-*=,", text[length]) ? length : 0;
}

/* Returns the parameter read, or -1. */
static int64_t read_name(reader *self)
{
    int32_t prefixed = -1;
    size_t prefix = zi_read_part_prefix(self->at, &prefixed), longest = 0;
    int64_t found = -1;
    for (int64_t j = 0; j < self->fit->size; j++) {
        int32_t part = zic_fit_parameter_part(self->fit, j);
        size_t length = part == prefixed ? match(self->at + prefix, self->fit->names[j]) : 0;
        if (length > 0)
            length += prefix;
        else if (part == ZIC_PART_COUNT)
            length = match(self->at, self->fit->names[j]);
        if (length > 0 && length >= longest) {
            longest = length;
            found = j;
        }
    }
    self->at += longest;
    return found;
}

/* Adds `factor` times a product of numbers and at most one name to the row, or takes it from the
 * value if it has no name. */
static zic_status read_product(reader *self, double factor, double *row, double *value,
                               zic_error **error)
{
    int64_t parameter = -1;
    do {
        char first = peek(self);
        int64_t found = read_name(self);
        ZI_REQUIRE(found < 0 || parameter < 0,
                   "the hypothesis multiplies two parameters, but must be linear");
        if (found >= 0) {
            parameter = found;
            continue;
        }
        char *end = NULL;
        if (first == '.' || (first >= '0' && first <= '9'))
            factor *= zi_string_to_double(self->at, &end);
        ZI_REQUIRE(first != '\0', "the hypothesis ends where a parameter or a number should be");
        ZI_REQUIRE(end != NULL && end > self->at,
                   "the hypothesis has \"%.*s\", which is no parameter of the fit; write names as "
                   "the summary does, with zero_ or dispersion_ before those of these parts",
                   (int)zi_max((int64_t)strcspn(self->at, " =,"), 1), self->at);
        self->at = end;
    } while (peek(self) == '*' && self->at++);
    if (parameter >= 0)
        row[parameter] += factor;
    else
        *value -= factor;
    return ZIC_OK;
}

static zic_status read_sum(reader *self, double side, double *row, double *value, zic_error **error)
{
    do {
        double sign = side;
        for (; peek(self) == '+' || peek(self) == '-'; self->at++)
            sign *= *self->at == '-' ? -1 : 1;
        ZI_CHECK(read_product(self, sign, row, value, error));
    } while (peek(self) == '+' || peek(self) == '-');
    return ZIC_OK;
}

static zic_status read_equation(reader *self, double *row, double *value, zic_error **error)
{
    ZI_CHECK(read_sum(self, 1, row, value, error));
    if (peek(self) == '=') {
        self->at++;
        ZI_CHECK(read_sum(self, -1, row, value, error));
    }
    ZI_REQUIRE(peek(self) == ',' || peek(self) == '\0',
               "the hypothesis has \"%s\" where an operator or a comma should be", self->at);
    return ZIC_OK;
}

zic_status zic_fit_test_hypothesis(const zic_fit *fit, const char *hypothesis, zic_tests **tests,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(tests);
    *tests = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(hypothesis);
    zic_status status;
    zi_pool pool = {0};
    int64_t most = 1, rows = 0;
    for (const char *c = hypothesis; *c; c++)
        most += *c == ',';
    double *contrasts = ZI_NEW(&pool, double, (most * fit->size));
    double *values = ZI_NEW(&pool, double, most);
    const char **names = ZI_NEW(&pool, const char *, most);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    reader self = {fit, hypothesis};
    do {
        peek(&self);
        const char *start = self.at;
        ZI_TRY(read_equation(&self, contrasts + rows * fit->size, &values[rows], error));
        int length = (int)(self.at - start);
        while (strchr(" \t\n", start[length - 1]))
            length--;
        names[rows++] = zi_pool_format(&pool, "%.*s", length, start);
    } while (*self.at++ == ',');
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    status = zi_wald_table(fit, contrasts, rows, values, names, tests, error);
out:
    zi_pool_free(&pool);
    return status;
}
