/* Runs one of the library's operations as a command. */
#include "options.h"

#include <string.h>

enum {
    MOST_GROUPS = 32,
    MOST_DESCRIBED = 32
};

/* A command with all its options, which is made once and kept. */
typedef struct {
    const cli_command *command;
    zic_result *listed;
    int count;
    cli_group groups[MOST_GROUPS];
    const cli_group *pointers[MOST_GROUPS + 1];
} description;

static const char *cell(const zic_result *table, const char *column, int64_t row)
{
    return zic_result_text(table, zic_result_find(table, column), row);
}

static void add_option(cli_group *group, cli_option option)
{
    int count = 0;
    while (group->options && group->options[count].name)
        count++;
    cli_option *options = cli_resize((void *)group->options, count + 2, sizeof *options);
    options[count] = option;
    options[count + 1] = (cli_option){NULL};
    group->options = options;
}

static cli_group *find_group(description *self, const char *title)
{
    for (int g = 0; g < self->count; g++)
        if (strcmp(self->groups[g].title, title) == 0)
            return &self->groups[g];
    self->groups[self->count].title = title;
    return &self->groups[self->count++];
}

static void add_library_options(description *self)
{
    CHECK(zic_request_options(self->command->name, &self->listed, &error));
    for (int64_t k = 0; k < zic_result_row_count(self->listed); k++) {
        const char *group = cell(self->listed, "group", k);
        if (strcmp(group, "Inputs") != 0)
            add_option(
                find_group(self, group),
                (cli_option){cell(self->listed, "name", k), cell(self->listed, "value", k),
                             cli_with_flags(cell(self->listed, "help", k)), .in_library = true,
                             .takes_table = strcmp(cell(self->listed, "type", k), "table") == 0});
    }
}

static const description *describe(const cli_command *command)
{
    static const cli_group output_group = {"Output", cli_output_options};
    static description described[MOST_DESCRIBED];
    description *self = described;
    while (self->command && self->command != command)
        self++;
    if (self->command)
        return self;
    self->command = command;
    cli_group *own = find_group(self, "Options");
    add_library_options(self);
    for (const cli_option *option = command->options; option && option->name; option++)
        add_option(own, *option);
    if (command->groups & CLI_FILES) {
        self->groups[self->count++] = files_group;
        self->groups[self->count++] = draws_group;
    }
    if (command->groups & CLI_INPUT)
        self->groups[self->count++] = input_group;
    self->groups[self->count++] = output_group;
    for (int g = 0; g < self->count; g++)
        self->pointers[g] = &self->groups[g];
    return self;
}

const char *cli_summary(const cli_command *command)
{
    return zic_result_title(describe(command)->listed);
}

const cli_group *const *cli_groups(const cli_command *command)
{
    return describe(command)->pointers;
}

zic_fit *cli_load_fit(const char *path)
{
    zic_fit *fit = NULL;
    CHECK(zic_fit_load(cli_is_standard_input(path) ? "/dev/stdin" : path, &fit, &error));
    return fit;
}

void cli_give_table(zic_request *request, const char *option, zic_table *table)
{
    CHECK(zic_request_set_table(request, option, table, &error));
    zic_table_free(table);
}

/* Rows to compare with the data are laid out as the data are; graphs and meshes need not be. */
static void give_option_tables(zic_request *request)
{
    for (int k = 0; cli_given_option(k); k++) {
        const cli_given *given = cli_given_option(k);
        const char *name = given->option->name, *path = given->value;
        bool is_count = path[strspn(path, "0123456789")] == 0; /* as in --knots 50 */
        bool is_areas = strcmp(name, "graph") == 0 || strcmp(name, "outlines") == 0 ||
                        strcmp(name, "boundary") == 0;
        if (given->option->takes_table && !is_count && path == cli_text(name))
            cli_give_table(request, name,
                           is_areas ? cli_read_areas(path, strcmp(name, "graph") == 0)
                           : strcmp(name, "against") ? cli_read_side_table(path)
                                                     : cli_read_table(path));
    }
}

static void give_operands(const cli_command *command, zic_request *request,
                          const char *const *operands)
{
    for (const char *word = command->operands; *operands; operands++) {
        if (strncmp(word, "MODEL.json", strlen("MODEL.json")) == 0) {
            zic_fit *fit = cli_load_fit(*operands);
            CHECK(zic_request_add_model(request, fit, NULL, &error));
            zic_fit_free(fit);
        } else if (strncmp(word, "FORMULA", strlen("FORMULA")) == 0) {
            CHECK(zic_request_set(request, "formula", *operands, &error));
        } else {
            cli_give_table(request, "data", cli_read_table(*operands));
        }
        word = strchr(word, ' ') ? strchr(word, ' ') + 1 : word;
    }
}

static zic_request *new_request(const cli_command *command)
{
    zic_request *request = NULL;
    CHECK(zic_request_new(command->name, &request, &error));
    CHECK(zic_request_set_progress(request, cli_progress, NULL, &error));
    for (int k = 0; cli_given_option(k); k++) {
        const cli_given *given = cli_given_option(k);
        if (given->option->in_library)
            CHECK(zic_request_set(request, given->option->name, given->value, &error));
    }
    cli_format(ZIC_FORMAT_TEXT);
    for (int g = 0; cli_active_group(g); g++)
        if (cli_active_group(g)->check)
            cli_active_group(g)->check();
    return request;
}

int cli_run_operation(const cli_command *command, const char *const *operands)
{
    zic_request *request = new_request(command);
    zic_report *report = NULL;
    double started = cli_seconds();
    if (command->prepare)
        command->prepare(request, operands);
    else
        give_operands(command, request, operands);
    give_option_tables(request);
    double reading = cli_seconds() - started;
    CHECK(zic_request_run(request, &report, &error));
    zic_request_free(request);
    /* The model is saved first, so that a mistake in what to print does not cost it. */
    if (cli_has("save"))
        CHECK(zic_fit_save(zic_report_fit(report, 0), cli_text("save"), &error));
    cli_print_report(report, reading);
    for (int g = 0; cli_active_group(g); g++)
        if (cli_active_group(g)->write)
            cli_active_group(g)->write(report);
    if (zic_report_error(report))
        cli_fail("%s", zic_error_message(zic_report_error(report)));
    if (cli_has("plot"))
        command->draw(report);
    bool converged = zic_report_outcome(report) != ZIC_OUTCOME_NOT_CONVERGED;
    if (!converged && strstr(command->operands, "MODEL.json ") == command->operands)
        fputs("zicount: the saved model did not converge, so these results are not to be trusted; "
              "`zicount show` says why\n",
              stderr);
    zic_report_free(report);
    return converged ? EXIT_SUCCESS : EXIT_NOT_CONVERGED;
}
