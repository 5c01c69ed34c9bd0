/* Parses the command line against the option tables, and prints their help. */
#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <string.h>

enum {
    MOST_OPTIONS = 256
};

static const cli_group *const *active_groups;
static struct option known[MOST_OPTIONS + 1];
static int known_count, given_count;
static const cli_option *described[MOST_OPTIONS];
static cli_given *given;

const cli_group *cli_active_group(int index)
{
    return active_groups[index];
}

static void add_options(const cli_option *options)
{
    for (; options && options->name && known_count < MOST_OPTIONS; options++, known_count++) {
        described[known_count] = options;
        known[known_count] =
            (struct option){options->name, options->value ? required_argument : no_argument, NULL,
                            256 + known_count};
    }
}

static void print_options(const char *title, const cli_option *options)
{
    enum {
        HELP_COLUMN = 28,
        LINE = 100
    };
    if (options && options->name)
        printf("\n%s:\n", title);
    for (; options && options->name; options++) {
        int column = printf("  --%s %s", options->name, options->value ? options->value : "");
        for (const char *word = options->help; *word; word += strspn(word, " ")) {
            int length = (int)strcspn(word, " ");
            if (column + length >= LINE)
                column = printf("\n") - 1;
            column += printf("%*s%.*s",
                             column < HELP_COLUMN    ? HELP_COLUMN - column
                             : word == options->help ? 2
                                                     : 1,
                             "", length, word);
            word += length;
        }
        putchar('\n');
    }
}

static void print_help(const cli_command *command)
{
    printf("Usage: zicount %s %s [options]\n\n%s.\n", command->name, command->operands,
           cli_summary(command));
    for (int g = 0; active_groups[g]; g++)
        print_options(active_groups[g]->title, active_groups[g]->options);
}

static int count_words(const char *text)
{
    int words = *text != '\0';
    for (; *text; text++)
        words += *text == ' ';
    return words;
}

const char *const *cli_parse(const cli_command *command, const cli_group *const *groups, int argc,
                             char **argv)
{
    active_groups = groups;
    given = cli_allocate(argc, sizeof *given);
    known[known_count++] = (struct option){"help", no_argument, NULL, 'h'};
    for (int g = 0; groups[g]; g++)
        add_options(groups[g]->options);
    opterr = 0;
    for (int found; (found = getopt_long(argc, argv, ":h", known, NULL)) != -1; given_count++) {
        if (found == 'h') {
            print_help(command);
            exit(EXIT_SUCCESS);
        }
        if (found == ':')
            cli_fail("%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt >= 256)
            cli_fail("--%s takes no value", known[optopt - 256].name);
        if (found == '?' && optopt > 0)
            cli_fail("%s has no option -%c; see `zicount %s --help`", command->name, optopt,
                     command->name);
        if (found == '?')
            cli_fail("%s has no option %s; see `zicount %s --help`", command->name,
                     argv[optind - 1], command->name);
        given[given_count] = (cli_given){described[found - 256], optarg ? optarg : ""};
    }
    bool too_many =
        argc - optind > count_words(command->operands) && !strstr(command->operands, "...");
    if (too_many || argc - optind < count_words(command->operands))
        cli_fail("usage: zicount %s %s [options]%s", command->name, command->operands,
                 too_many ? "; put a formula in quotes" : "");
    const char *const *operands = (const char *const *)argv + optind;
    cli_guard_outputs(given, given_count, operands);
    return operands;
}

const cli_given *cli_given_option(int index)
{
    return index < given_count ? &given[index] : NULL;
}

const char *cli_repeated(const char *option, int index)
{
    for (int i = 0; i < given_count; i++)
        if (strcmp(given[i].option->name, option) == 0 && index-- == 0)
            return given[i].value;
    return NULL;
}

const char *cli_text(const char *option)
{
    const char *last = NULL;
    for (int i = 0; cli_repeated(option, i); i++)
        last = cli_repeated(option, i);
    return last;
}

bool cli_has(const char *option)
{
    return cli_text(option) != NULL;
}

double cli_number(const char *option, double absent)
{
    const char *text = cli_text(option);
    if (text == NULL)
        return absent;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end != '\0' || isnan(value))
        cli_fail("--%s takes a number, not \"%s\"", option, text);
    return value;
}

int64_t cli_integer(const char *option, int64_t absent, int64_t least, int64_t most)
{
    const char *text = cli_text(option);
    if (text == NULL)
        return absent;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno != 0 || value < least || value > most)
        cli_fail("--%s takes a whole number from %lld to %lld, not \"%s\"", option,
                 (long long)least, (long long)most, text);
    return value;
}

double cli_level(void)
{
    double level = cli_number("level", 0.95);
    if (!(level > 0 && level < 1))
        cli_fail("--level takes a number between 0 and 1, such as 0.95");
    return level;
}

int32_t cli_word(const char *option, const char *const *words, int32_t absent)
{
    const char *text = cli_text(option);
    if (text == NULL)
        return absent;
    char known_words[256] = "";
    for (int32_t k = 0; words[k]; k++) {
        if (strcasecmp(text, words[k]) == 0)
            return k;
        size_t used = strlen(known_words);
        snprintf(known_words + used, sizeof known_words - used, k ? ", %s" : "%s", words[k]);
    }
    cli_fail("--%s takes one of %s, not \"%s\"", option, known_words, text);
}
