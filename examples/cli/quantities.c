/* Reads lists of quantities, such as variance,probability=0:3,quantile=0.9. */
#include "saved.h"

#include <math.h>
#include <string.h>

enum {
    MOST_QUANTITIES = 10000
};

static const char *const names[] = {[ZIC_QUANTITY_MEAN] = "mean",
                                    [ZIC_QUANTITY_COUNT_MEAN] = "count_mean",
                                    [ZIC_QUANTITY_VARIANCE] = "variance",
                                    [ZIC_QUANTITY_P_ZERO] = "p_zero",
                                    [ZIC_QUANTITY_P_STRUCTURAL] = "p_structural",
                                    [ZIC_QUANTITY_P_STRUCTURAL_GIVEN_ZERO] =
                                        "p_structural_given_zero",
                                    [ZIC_QUANTITY_PROBABILITY] = "probability",
                                    [ZIC_QUANTITY_CUMULATIVE] = "cumulative",
                                    [ZIC_QUANTITY_QUANTILE] = "quantile",
                                    [ZIC_QUANTITY_COUNT_PREDICTOR] = "count_predictor",
                                    [ZIC_QUANTITY_ZERO_PREDICTOR] = "zero_predictor",
                                    [ZIC_QUANTITY_DISPERSION_PREDICTOR] = "dispersion_predictor"};

static int32_t find_quantity(const char *option, const char *word, size_t length)
{
    for (int32_t quantity = 0; quantity <= ZIC_QUANTITY_DISPERSION_PREDICTOR; quantity++)
        if (strlen(names[quantity]) == length && strncmp(names[quantity], word, length) == 0)
            return quantity;
    cli_fail("--%s has no quantity \"%.*s\"; choose from " CLI_QUANTITY_NAMES, option, (int)length,
             word);
}

/* Reads "=K" or, for a count, "=FIRST:LAST", and returns what follows. */
static const char *read_numbers(const char *text, int32_t quantity, double *first, double *last)
{
    char *end = NULL;
    bool is_count = quantity != ZIC_QUANTITY_QUANTILE;
    if (*text == '=')
        *first = *last = strtod(++text, &end);
    if (end > text && is_count && *end == ':')
        *last = strtod(text = end + 1, &end);
    if (end == NULL || end == text || !(*first <= *last) || (*end != ',' && *end != '\0'))
        cli_fail("%s needs a number, as in %s=%s", names[quantity], names[quantity],
                 is_count ? "2, or a range such as 0:5" : "0.9");
    return end;
}

/* Appends the quantities of the list's first item, and returns the rest of the list. */
static const char *read_item(const char *option, const char *text, cli_quantity *list,
                             int64_t *count)
{
    size_t length = strcspn(text, "=,");
    int32_t quantity = find_quantity(option, text, length);
    bool numbered = quantity >= ZIC_QUANTITY_PROBABILITY && quantity <= ZIC_QUANTITY_QUANTILE;
    double first = 0, last = 0;
    text = numbered ? read_numbers(text + length, quantity, &first, &last) : text + length;
    if (*text == '=')
        cli_fail("%s takes no number", names[quantity]);
    if (!(last - first < (double)(MOST_QUANTITIES - *count)))
        cli_fail("--%s takes at most %d quantities", option, MOST_QUANTITIES);
    for (int64_t k = 0; k <= (int64_t)(last - first); k++) {
        cli_quantity *next = &list[(*count)++];
        *next = (cli_quantity){quantity, first + (double)k};
        snprintf(next->name, sizeof next->name, numbered ? "%s_%.15g" : "%s", names[quantity],
                 next->at);
    }
    return text + (*text == ',');
}

cli_quantity *cli_quantities(const char *option, int64_t *count)
{
    cli_quantity *list = cli_allocate(MOST_QUANTITIES, sizeof *list);
    *count = 0;
    for (int k = 0; cli_repeated(option, k); k++)
        for (const char *text = cli_repeated(option, k); *text;)
            text = read_item(option, text, list, count);
    return list;
}
