/* bench_data FILE FORMULA: the least seconds to read the file, and to build the design. */
#include "support.h"

#include <math.h>

static const double budget = 0.5;

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench_data FILE FORMULA\n", stderr);
        return EXIT_FAILURE;
    }
    zic_table *table = NULL;
    for (int stage = 0; stage < 2; stage++) {
        double least = INFINITY, spent = 0;
        for (int run = 0; run < 3 || spent < budget; run++) {
            zic_design *design = NULL;
            if (stage == 0)
                zic_table_free(table);
            double start = seconds_on(CLOCK_MONOTONIC);
            CHECK(stage == 0 ? zic_table_read_csv(argv[1], NULL, &table, &error)
                             : zic_design_from_formula(table, argv[2], &design, &error));
            zic_design_free(design);
            double seconds = seconds_on(CLOCK_MONOTONIC) - start;
            least = fmin(least, seconds);
            spent += seconds;
        }
        printf("%.4g%c", least, stage == 0 ? ' ' : '\n');
    }
    zic_table_free(table);
    return EXIT_SUCCESS;
}
