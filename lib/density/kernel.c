#include "density/kernel.h"

#include "base/pool.h"

#include <math.h>

static zic_status check_mechanism(const zi_family *family, const zi_response_distribution *law,
                                  zic_error **error)
{
    ZI_REQUIRE(!family->quasi || law->zeros == ZIC_ZEROS_NONE,
               "the %s family states only a mean, so it takes no zero mechanism; for a model of "
               "the zeros fit the tweedie family or a gamma hurdle",
               family->name);
    ZI_REQUIRE(family->support != ZI_SUPPORT_POSITIVE || law->zeros == ZIC_ZEROS_NONE ||
                   law->zeros == ZIC_ZEROS_HURDLE,
               "the %s family has no zeros of its own, so it cannot be %s; choose a hurdle if the "
               "response has zeros, and otherwise no zero mechanism",
               family->name, law->zeros == ZIC_ZEROS_INFLATED ? "inflated" : "truncated");
    ZI_REQUIRE(law->threshold == 0 || !zi_family_is_continuous(family),
               "the %s family is continuous, so its hurdle has no `threshold` but 0", family->name);
    return ZIC_OK;
}

zic_status zi_kernel_init(zi_kernel *kernel, const zi_response_distribution *law, int isa,
                          zic_error **error)
{
    const zi_family *family = zi_family_find(law->family, isa);
    ZI_REQUIRE(family != NULL, "`family` %d is not a family", law->family);
    ZI_REQUIRE(law->zeros >= 0 && law->zeros <= ZIC_ZEROS_TRUNCATED,
               "`zeros` %d is not a zero mechanism", law->zeros);
    ZI_REQUIRE(law->link >= 0 && law->link < ZI_LINKS, "`link` %d is not a link", law->link);
    ZI_REQUIRE(law->threshold >= 0 && law->threshold <= ZI_MOST_THRESHOLD,
               "`threshold` is %lld, but must be from 0 to %d", (long long)law->threshold,
               ZI_MOST_THRESHOLD);
    ZI_REQUIRE(law->threshold == 0 || law->zeros == ZIC_ZEROS_HURDLE,
               "only a hurdle model has a `threshold`");
    ZI_CHECK(check_mechanism(family, law, error));
    *kernel = (zi_kernel){.law = *law, .isa = isa, .family = family};
    kernel->uses[ZI_COUNT] = true;
    kernel->uses[ZI_ZERO] = law->zeros == ZIC_ZEROS_INFLATED || law->zeros == ZIC_ZEROS_HURDLE;
    for (int k = 0; k < family->extra_predictors; k++)
        kernel->uses[ZI_DISPERSION + k] = true;
    return ZIC_OK;
}

const zi_jet *zi_kernel_evaluate(const zi_kernel *kernel, const zi_rows *rows, int order,
                                 zi_kernel_work *work)
{
    ZI_ISA_SELECT(zi_mechanisms, kernel->isa)->evaluate(kernel, rows, order, work);
    return &work->result;
}

void zi_kernel_tabulate(const zi_kernel *kernel, double dispersion, int order,
                        zi_count_table *table, zi_kernel_work *work)
{
    table->log_theta = zi_held_dispersion(dispersion);
    table->theta = exp(table->log_theta);
    for (int64_t first = 0; kernel->family->count_terms && first < table->size; first += ZI_BLOCK) {
        zi_rows rows = {
            .count = (int)zi_min(ZI_BLOCK, table->size - first), .y = work->held, .table = table};
        for (int i = 0; i < zi_padded(rows.count); i++)
            work->held[i] = (double)(first + i);
        kernel->family->count_terms(&rows, order, &work->terms);
        for (int i = 0; i < rows.count; i++)
            for (int k = 0; k < 4; k++)
                table->terms[first + i][k] = k <= order ? work->terms.at[k][i] : 0;
    }
}

bool zi_kernel_informs(const zi_kernel *kernel, bool above, int predictor)
{
    bool bare_zero = kernel->law.zeros == ZIC_ZEROS_HURDLE && kernel->law.threshold == 0 && !above;
    return kernel->uses[predictor] && (predictor == ZI_ZERO || !bare_zero);
}
