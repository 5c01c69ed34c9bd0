/* Writes the man page from the tables that --help prints, so that the two agree. */
#include "options.h"

static void print_escaped(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '~'  ? "\\(ti"
                             : *text == '^'  ? "\\(ha"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                             : *text == '\n' ? "\n\\&"
                                             : NULL;
        escape ? fputs(escape, stdout) : putchar(*text);
    }
    putchar('\n');
}

static void print_section(const char *title, const char *text, const char *example)
{
    printf(".SH %s\n", title);
    print_escaped(text);
    if (example == NULL)
        return;
    puts(".PP\n.EX");
    print_escaped(example);
    puts(".EE");
}

void cli_manual_begin(void)
{
    printf(".TH ZICOUNT 1 \"\" \"libzicount %s\" \"User Commands\"\n.nh\n.ad l\n"
           ".SH NAME\nzicount \\- models for counts with excess zeros\n"
           ".SH SYNOPSIS\n.B zicount\n.I command operands\n.RI [ options ]\n.br\n"
           ".B zicount\n.BR \\-\\-help \" | \" \\-\\-version \" | \" \\-\\-manual\n",
           zic_version());
    print_section("DESCRIPTION",
                  "Fits zero-inflated, hurdle, zero-truncated and plain count models to a CSV "
                  "file, with fixed, grouped, temporal and spatial effects, by maximum likelihood "
                  "or as a posterior. The zero part always models the probability of a zero. Rows "
                  "with a missing value in a used column are dropped and counted. A file named - "
                  "is standard input.",
                  NULL);
    print_section("FORMULAS",
                  "A formula is `response ~ count | zero | dispersion` in R's notation. Without a "
                  "bar, the zero part takes the count part's fixed terms. Terms:",
                  "a + b, a:b, a*b, (a+b)^2, - 1, .      as in R\n"
                  "factor(x), log(x), scale(x), I(x^2)   transformations\n"
                  "offset(log(pop))                      exposure\n"
                  "(1 + t | id), (1 | state/village)     grouped effects\n"
                  "(1 |p| id)                            correlated across parts\n"
                  "ar1(t), rw1(t), rw2(t)                time\n"
                  "car(area), icar(area), bym2(area)     areas, with --graph\n"
                  "matern(x, y), exponential(x, y)       points\n"
                  "ar1(t | g)                            a series for each group\n"
                  "car(area):ar1(t), matern(x, y):iid(g) space by time, or by group");
    puts(".SH COMMANDS");
}

void cli_manual_command(const cli_command *command)
{
    printf(".SS zicount %s %s\n", command->name, command->operands);
    print_escaped(cli_summary(command));
    cli_manual_options(cli_groups(command)[0]->options);
}

void cli_manual_options(const cli_option *options)
{
    for (; options && options->name; options++) {
        char usage[128];
        snprintf(usage, sizeof usage, "--%s %s", options->name,
                 options->value ? options->value : "");
        fputs(".TP\n.B ", stdout);
        print_escaped(usage);
        print_escaped(options->help);
    }
}

void cli_manual_end(void)
{
    print_section("EXIT STATUS",
                  "0 for a result, one on a boundary included; 1 if a fit did not converge, whose "
                  "report is still printed; 2 for bad input.",
                  NULL);
    print_section("EXAMPLES", "Rank six models, fit one, and predict from it:",
                  "zicount compare articles.csv 'art ~ fem + ment'\n"
                  "zicount fit articles.csv 'art ~ fem + ment | ment' --save model.json\n"
                  "zicount predict model.json new.csv");
    print_section("SEE ALSO", "The manual in the docs folder of libzicount's source.", NULL);
}
