/* A program that knows only the installed library. It is both C99 and C++.
 * It succeeds if it reproduces pscl's zeroinfl(dist = "negbin") on the biochemists' articles. */
#include <stdio.h>
#include <zicount/zicount.h>

int main(int argc, char **argv)
{
    const double expected = -1553.27119719;
    zic_error *error = NULL;
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    if (zic_table_read_csv(argc > 1 ? argv[1] : NULL, NULL, &table, &error) ||
        zic_design_from_formula(table, "art ~ fem + mar + kid5 + phd + ment | ment", &design,
                                &error) ||
        zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &spec, &error) ||
        zic_fit_new(spec, design, &fit, &error))
        fprintf(stderr, "%s\n", zic_error_message(error));
    double loglik = zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK);
    printf("log-likelihood %.6f\n", loglik);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    zic_table_free(table);
    zic_error_free(error);
    return loglik > expected - 1e-6 && loglik < expected + 1e-6 ? 0 : 1;
}
