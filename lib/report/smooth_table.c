/* The table of a fit's smooths. */
#include "report/report.h"
#include "result/smooths.h"

zic_result *zi_fit_smooth_table(const zic_fit *fit, double level)
{
    static const struct {
        const char *name, *heading;
        int32_t style;
    } columns[ZI_CURVE_VALUES] = {[ZI_CURVE_EDF] = {"edf", "Effective df", 2},
                                  [ZI_CURVE_TEST_DF] = {"df", "Test df", 2},
                                  [ZI_CURVE_STATISTIC] = {"statistic", "Chi-square", 2},
                                  [ZI_CURVE_P] = {"p", NULL, ZI_STYLE_P},
                                  [ZI_CURVE_BASIS_P] = {"basis_p", NULL, ZI_STYLE_HIDDEN}};
    zic_result *table = zi_result_new("Smooths", 0);
    zi_result_declare(table, "part", ZIC_CELL_TEXT);
    zi_result_declare(table, "term", ZIC_CELL_TEXT);
    zi_result_declare(table, "k", ZIC_CELL_INTEGER);
    zi_result_present(table, "part", "Part", ZI_STYLE_USUAL);
    zi_result_present(table, "term", "Term", ZI_STYLE_USUAL);
    for (int k = 0; k < ZI_CURVE_VALUES; k++) {
        bool untested = zi_fit_is_posterior(fit) && k != ZI_CURVE_EDF;
        zi_result_declare(table, columns[k].name, ZIC_CELL_NUMBER);
        zi_result_present(table, columns[k].name, columns[k].heading,
                          untested ? ZI_STYLE_HIDDEN : columns[k].style);
    }
    const double *values = fit->latent ? fit->latent->curves : NULL;
    for (int64_t t = 0; values && t < fit->latent->terms.count; t++) {
        const zi_smooth *smooth = zi_smooth_of(&fit->latent->terms.terms[t]);
        for (int64_t c = 0; smooth && c < smooth->curves; c++, values += ZI_CURVE_VALUES) {
            zi_result_add_row(table);
            zi_result_set_text(table, "part", zic_choice_name(ZIC_CHOICE_PART, smooth->part));
            zi_result_set_text(table, "term", smooth->names[c]);
            zi_result_set_integer(table, "k", zi_smooth_basis_k(&smooth->basis));
            for (int k = 0; k < ZI_CURVE_VALUES; k++)
                zi_result_set_number(table, columns[k].name, values[k]);
        }
    }
    return table;
}
