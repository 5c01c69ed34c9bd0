/* The options that save, check and plot a model once it is fitted. */
#include "saved.h"

static void use_fit(const cli_result *result)
{
    if (cli_has("save"))
        CHECK(zic_fit_save(result->fit, cli_text("save"), &error));
    if (!cli_has("margins") && !cli_has("check") && !cli_has("plot"))
        return;
    if (result->design == NULL)
        cli_fail("--margins, --check and --plot need all the rows in memory");
    zic_prediction *prediction = NULL;
    CHECK(zic_prediction_new(result->fit, result->design, result->spec, &prediction, &error));
    CHECK(zic_prediction_set_level(prediction, cli_level(), &error));
    if (cli_has("margins")) {
        fputs(result->json ? "" : "\n", stdout);
        cli_report_margins(prediction, NULL, &(cli_quantity){ZIC_QUANTITY_MEAN, 0, "mean"},
                           result->json);
    }
    if (cli_has("check")) {
        fputs(result->json ? "" : "\n", stdout);
        cli_report_checks(result->design, prediction, result->json);
    }
    if (cli_has("plot"))
        cli_plot_fit(result->fit, prediction, cli_text("plot"));
    zic_prediction_free(prediction);
}

const cli_group after_fit_group = {
    "After the fit",
    (const cli_option[]){{"save", "MODEL.json",
                          "save the model, for predict, simulate, residuals, margins and check",
                          CLI_FILE},
                         {"plot", "FILE.svg", CLI_PLOT_HELP, CLI_FIGURE},
                         {"margins", NULL, "add the average marginal effects on the mean"},
                         {"check", NULL, "add the goodness of fit and a predictive check"},
                         {NULL}},
    .on_result = use_fit};
