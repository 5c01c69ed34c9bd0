/* Reads lists of quantities, such as variance,probability=0:3,quantile=0.9. */
#include "request/applied.h"

enum {
    MOST_QUANTITIES = 10000
};

/* Reads "=K" or, for a count, "=FIRST:LAST", which must end the text. */
static zic_status read_numbers(const char *text, int32_t quantity, double *first, double *last,
                               zic_error **error)
{
    const char *name = zic_constant_name("quantity", quantity);
    char *end = NULL;
    bool is_count = quantity != ZIC_QUANTITY_QUANTILE;
    if (*text == '=')
        *first = *last = zi_string_to_double(++text, &end);
    if (end && end > text && is_count && *end == ':') {
        text = end + 1;
        *last = zi_string_to_double(text, &end);
    }
    ZI_REQUIRE(end && end > text && *first <= *last && *end == 0, "%s needs a number, as in %s=%s",
               name, name, is_count ? "2, or a range such as 0:5" : "0.9");
    return ZIC_OK;
}

static zic_status read_item(zic_report *run, const char *option, const char *item,
                            zi_named_quantity *list, int64_t *count, zic_error **error)
{
    size_t length = strcspn(item, "=");
    const char *word = zi_pool_format(&run->pool, "%.*s", (int)length, item);
    int32_t quantity = 0;
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    ZI_REQUIRE(zic_constant_parse("quantity", word, &quantity, NULL) == ZIC_OK,
               "the option `%s` has no quantity \"%s\"; choose from " ZI_QUANTITY_NAMES, option,
               word);
    const char *name = zic_constant_name("quantity", quantity);
    bool numbered = quantity >= ZIC_QUANTITY_PROBABILITY && quantity <= ZIC_QUANTITY_QUANTILE;
    double first = 0, last = 0;
    ZI_REQUIRE(numbered || item[length] == 0, "%s takes no number", name);
    if (numbered)
        ZI_CHECK(read_numbers(item + length, quantity, &first, &last, error));
    ZI_REQUIRE(last - first < (double)(MOST_QUANTITIES - *count),
               "the option `%s` takes at most %d quantities", option, MOST_QUANTITIES);
    for (int64_t k = 0; k <= (int64_t)(last - first); k++) {
        double at = first + (double)k;
        list[(*count)++] = (zi_named_quantity){
            quantity, at, numbered ? zi_pool_format(&run->pool, "%s_%.15g", name, at) : name};
    }
    return ZI_POOL_STATUS(&run->pool, error);
}

zic_status zi_given_quantities(zic_report *run, const char *option, zi_named_quantity **list,
                               int64_t *count, zic_error **error)
{
    *list = ZI_NEW_RAW(&run->pool, zi_named_quantity, zi_has(run, option) ? MOST_QUANTITIES : 0);
    *count = 0;
    for (int64_t k = 0; zi_repeated(run, option, k); k++) {
        char *items = zi_pool_string(&run->pool, zi_repeated(run, option, k)), *rest = NULL;
        ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
        for (char *item = strtok_r(items, ",", &rest); item; item = strtok_r(NULL, ",", &rest))
            ZI_CHECK(read_item(run, option, item, *list, count, error));
    }
    return ZI_POOL_STATUS(&run->pool, error);
}

zic_status zi_given_quantity(zic_report *run, zi_named_quantity *quantity, zic_error **error)
{
    zi_named_quantity *list = NULL;
    int64_t count = 0;
    ZI_CHECK(zi_given_quantities(run, "quantity", &list, &count, error));
    ZI_REQUIRE(count <= 1, "the option `quantity` takes one quantity, not %lld", (long long)count);
    *quantity = count > 0 ? list[0] : (zi_named_quantity){ZIC_QUANTITY_MEAN, 0, "mean"};
    return ZIC_OK;
}
