#include "analysis/tests/simulated_p.h"

#include "analysis/tests/expanded.h"
#include "base/jobs.h"

#include <math.h>

/* The simulation stops at this many samples as extreme as the data (Besag and Clifford 1991),
 * which keeps the p-value exact and makes a large one cheap. */
enum {
    ENOUGH_EXCEEDANCES = 20
};

/* Statistics this close are equal but for the rounding of a search. */
static const double tie = 1e-6;

typedef struct {
    const zi_null_simulation *simulation;
    int64_t first;
    double values[ENOUGH_EXCEEDANCES];
} batch;

static zic_status simulate(void *context, int64_t job, int worker, zi_team *team, zic_error **error)
{
    batch *self = context;
    const zi_null_simulation *simulation = self->simulation;
    zi_pool pool = {0};
    const zic_design *sample;
    zic_status status = zi_design_simulate(simulation->null, simulation->rows, simulation->seed,
                                           self->first + job, team, &pool, &sample, error);
    if (status == ZIC_OK)
        status =
            simulation->statistic(simulation->context, sample, team, &self->values[job], error);
    /* A sample without a statistic counts as extreme. */
    if (status != ZIC_OK)
        self->values[job] = NAN;
    zi_pool_free(&pool);
    return zi_job_forgive(status, error);
}

zic_status zi_simulate_p(const zi_null_simulation *simulation, zi_team *team, zi_simulated_p *found,
                         zic_error **error)
{
    double observed;
    ZI_CHECK(simulation->statistic(simulation->context, simulation->rows, team, &observed, error));
    batch self = {.simulation = simulation};
    int64_t exceeding = 0;
    double largest = 0, sum = 0, squares = 0;
    bool beyond = false;
    zi_team_set_stage(team, "simulating a p-value");
    while (self.first < simulation->replicates && exceeding < ENOUGH_EXCEEDANCES && !beyond) {
        int64_t count = zi_min(ENOUGH_EXCEEDANCES, simulation->replicates - self.first);
        ZI_CHECK(zi_team_run_batch(team, (zi_batch){self.first, count, simulation->replicates},
                                   simulation->rows->rows, simulate, &self, error));
        for (int64_t k = 0; k < count && exceeding < ENOUGH_EXCEEDANCES; k++, self.first++) {
            exceeding += !(self.values[k] < observed - tie);
            largest = fmax(largest, self.values[k]);
            sum += self.values[k];
            squares += self.values[k] * self.values[k];
        }
        beyond = simulation->margin > 0 && exceeding == 0 && self.first < simulation->replicates &&
                 observed > 2 * largest + simulation->margin;
    }
    double n = (double)self.first, sd = sqrt((squares - sum * sum / n) / (n - 1));
    *found = (zi_simulated_p){exceeding == ENOUGH_EXCEEDANCES
                                  ? (double)exceeding / (double)self.first
                                  : (double)(exceeding + 1) / (double)(simulation->replicates + 1),
                              self.first, beyond, (observed - sum / n) / sd};
    return ZIC_OK;
}
