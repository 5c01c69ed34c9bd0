/* Fits a zero-inflated Poisson model to the caller's own arrays, and reads the results.
 * Build: cc arrays.c $(pkg-config --cflags --libs zicount) */
#include <stdio.h>
#include <zicount/zicount.h>

enum {
    ROWS = 12,
    COLUMNS = 2,
    PARAMETERS = COLUMNS + 1
};

int main(void)
{
    /* Made-up counts at rising doses. The zero part stays an intercept. */
    const double y[ROWS] = {0, 1, 2, 0, 3, 2, 0, 5, 4, 0, 9, 7};
    const char *const names[COLUMNS] = {"(Intercept)", "dose"};
    double x[ROWS][COLUMNS], estimate[PARAMETERS], se[PARAMETERS];
    for (int i = 0; i < ROWS; i++) {
        x[i][0] = 1;
        x[i][1] = i;
    }

    zic_design *design = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    zic_error *error = NULL;
    int failed =
        zic_design_new(ROWS, y, 1, &design, &error) ||
        zic_design_set_matrix(design, ZIC_PART_COUNT, x[0], COLUMNS, COLUMNS, 1, names, &error) ||
        zic_spec_new(ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, &spec, &error) ||
        zic_fit_new(spec, design, &fit, &error) ||
        zic_fit_values(fit, ZIC_VALUES_ESTIMATE, estimate, PARAMETERS, &error) ||
        zic_fit_values(fit, ZIC_VALUES_SE, se, PARAMETERS, &error);
    if (failed)
        fprintf(stderr, "%s\n", zic_error_message(error));
    for (int j = 0; !failed && j < PARAMETERS; j++)
        printf("%-6s %-12s %8.4f %8.4f\n",
               zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)),
               zic_fit_parameter_name(fit, j), estimate[j], se[j]);

    zic_error_free(error);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    return failed;
}
