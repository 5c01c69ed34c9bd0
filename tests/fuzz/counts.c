/* Any file of counts gives an error, or responses whose library sizes are sound. */
#include "fuzz.h"

#include <ctype.h>
#include <string.h>
#include <zicount/batch.h>

enum {
    SAMPLES = 3,
    /* A header may announce any number of responses, and each takes memory. */
    MOST_DIGITS = 5
};

static const char samples_csv[] = "sample,group\na,u\nb,v\nc,u\n";

static int has_long_number(const uint8_t *data, size_t size)
{
    size_t digits = 0;
    for (size_t k = 0; k < size && digits <= MOST_DIGITS; k++) {
        int is_exponent = digits > 0 && data[k] != 0 && strchr("eEpPxX", data[k]);
        digits = is_exponent                          ? MOST_DIGITS + 1
                 : isdigit(data[k]) || data[k] == '.' ? digits + 1
                                                      : 0;
    }
    return digits > MOST_DIGITS;
}

static void use_responses(const zic_responses *responses, int32_t method)
{
    zic_error *error = NULL;
    double sizes[SAMPLES];
    if (accepted(zic_responses_library_sizes(responses, method, sizes, SAMPLES, &error), &error))
        for (int i = 0; i < SAMPLES; i++)
            REQUIRE(sizes[i] >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static zic_table *samples;
    REQUIRE(samples || zic_table_parse_csv(samples_csv, sizeof samples_csv - 1, NULL, &samples,
                                           NULL) == ZIC_OK);
    if (size > 0 && data[0] == '%' && has_long_number(data, size))
        return 0;
    memory_file file = as_file(data, size);
    zic_error *error = NULL;
    for (int32_t side = ZIC_SAMPLES_AUTO; side <= ZIC_SAMPLES_COLUMNS; side++) {
        zic_responses *responses = NULL;
        if (accepted(zic_responses_read(file.path, NULL, samples, side, &responses, &error),
                     &error)) {
            use_responses(responses, ZIC_LIBRARY_TOTAL);
            use_responses(responses, ZIC_LIBRARY_TMM);
        }
        zic_responses_free(responses);
    }
    close(file.descriptor);
    return 0;
}
