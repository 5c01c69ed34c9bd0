/* The options that save, check and plot a model once it is fitted. */
#include "saved.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Before the fit, so that a long run is not wasted. */
static void check_writable(const char *option)
{
    const char *path = cli_text(option);
    if (path == NULL)
        return;
    if (*path == '\0' || strcmp(path, "-") == 0)
        cli_fail("--%s takes the name of a file", option);
    struct stat found;
    bool exists = stat(path, &found) == 0;
    if (exists && S_ISDIR(found.st_mode))
        cli_fail("cannot write %s: it is a folder", path);
    char *copy = cli_allocate((int64_t)strlen(path) + 1, 1);
    memcpy(copy, path, strlen(path) + 1);
    if (access(exists ? path : dirname(copy), W_OK) != 0)
        cli_fail("cannot write %s: %s", path, strerror(errno));
    free(copy);
}

static void check_paths(zic_spec *spec)
{
    check_writable("save");
    check_writable("plot");
}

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
        cli_plot_fit(result->fit, result->design, prediction, cli_text("plot"));
    zic_prediction_free(prediction);
}

const cli_group after_fit_group = {
    "After the fit",
    (const cli_option[]){{"save", "MODEL.json",
                          "save the model, for predict, simulate, residuals, margins and check"},
                         {"plot", "FILE.svg", CLI_PLOT_HELP},
                         {"margins", NULL, "add the average marginal effects on the mean"},
                         {"check", NULL, "add the goodness of fit and a predictive check"},
                         {NULL}},
    .on_spec = check_paths, .on_result = use_fit};
