/* Times the row kernel on a block that stays in cache, and prints nanoseconds a row as a table.
 * Usage: bench_kernel [FAMILY [LINK]]. ZICOUNT_ISA chooses the instruction set. */
#include "density/kernel.h"
#include "base/pool.h"
#include "support.h"

#include <math.h>

enum {
    LARGEST_COUNT = 40
};

static zi_kernel_work work;
static _Alignas(64) double y[ZI_STRIDE], trials[ZI_STRIDE], predictor[ZI_PREDICTORS][ZI_STRIDE];

static double nanoseconds(const zi_kernel *kernel, bool above, bool constant, int order)
{
    enum {
        BLOCKS = 50,
        RUNS = 30
    };
    double terms[LARGEST_COUNT + 1][4], least = INFINITY;
    zi_count_table table = {.size = LARGEST_COUNT + 1, .terms = terms};
    zi_kernel_tabulate(kernel, 0.5, order, &table, &work);
    zi_rows rows = {ZI_BLOCK, above,  above ? LARGEST_COUNT : 0,
                    y,        trials, .table = constant ? &table : NULL};
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int i = 0; i < ZI_BLOCK; i++) {
        y[i] = above ? 1 + (double)zi_random_index(&random, LARGEST_COUNT) : 0;
        trials[i] = LARGEST_COUNT;
        for (int a = 0; a < ZI_PREDICTORS; a++) {
            predictor[a][i] = a == ZI_SHAPE || (a == ZI_DISPERSION && constant)
                                  ? 0.5
                                  : 4 * zi_random_uniform(&random) - 2;
            rows.predictor[a] = predictor[a];
        }
    }
    for (int run = 0; run < RUNS; run++) {
        double started = seconds_on(CLOCK_MONOTONIC);
        for (int block = 0; block < BLOCKS; block++)
            zi_kernel_evaluate(kernel, &rows, order, &work);
        least = fmin(least, seconds_on(CLOCK_MONOTONIC) - started);
    }
    return least * 1e9 / (BLOCKS * ZI_BLOCK);
}

static void print_row(const zi_response_distribution *law, bool constant)
{
    zi_kernel kernel;
    CHECK(zi_kernel_init(&kernel, law, zi_isa_best(), &error));
    if (!constant && !kernel.uses[ZI_DISPERSION])
        return;
    printf("| %s%s | %s | %s |", kernel.family->name, constant ? "" : ", theta by row",
           zic_choice_name(ZIC_CHOICE_ZEROS, law->zeros),
           kernel.uses[ZI_ZERO] ? zic_choice_name(ZIC_CHOICE_LINK, law->link) : "");
    for (int above = 0; above <= 1; above++) {
        for (int order = 0; order <= 3; order++)
            printf(" %.2f", nanoseconds(&kernel, above, constant, order));
        printf(" |");
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    zi_response_distribution law = {.family = ZIC_FAMILY_NB};
    if (argc > 1)
        CHECK(zic_choice_parse(ZIC_CHOICE_FAMILY, argv[1], &law.family, &error));
    if (argc > 2)
        CHECK(zic_choice_parse(ZIC_CHOICE_LINK, argv[2], &law.link, &error));
    for (law.zeros = argc > 2 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE; law.zeros <= ZIC_ZEROS_HURDLE;
         law.zeros++)
        print_row(&law, true);
    if (argc <= 2)
        print_row(&(zi_response_distribution){law.family, ZIC_ZEROS_INFLATED}, false);
    return EXIT_SUCCESS;
}
