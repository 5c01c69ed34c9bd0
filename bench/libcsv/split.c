/* split FILE: the least seconds that libcsv takes to split a file in memory into cells, of which
 * nothing is made. */
#include "../support.h"

#include <csv.h>
#include <math.h>

static void count_cell(void *text, size_t length, void *cells)
{
    ++*(long *)cells;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (file == NULL) {
        fputs("usage: split FILE\n", stderr);
        return EXIT_FAILURE;
    }
    char *text = NULL;
    size_t room = 0;
    ssize_t size = getdelim(&text, &room, 0, file);
    fclose(file);
    double least = INFINITY;
    long cells = 0;
    struct csv_parser parser;
    for (int run = 0; run < 5 && size > 0 && csv_init(&parser, 0) == 0; run++) {
        double start = seconds_on(CLOCK_MONOTONIC);
        csv_parse(&parser, text, (size_t)size, count_cell, NULL, &cells);
        csv_fini(&parser, count_cell, NULL, &cells);
        least = fmin(least, seconds_on(CLOCK_MONOTONIC) - start);
        csv_free(&parser);
    }
    free(text);
    printf("%.4g\n", least);
    return cells > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
