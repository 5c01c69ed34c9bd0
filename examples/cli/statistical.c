/* The data sets of Stata, SPSS and SAS, through ReadStat. */
#include "cli.h"

#include <jansson.h>
#include <math.h>
#include <readstat.h>
#include <string.h>
#include <time.h>

typedef readstat_error_t (*parse_function)(readstat_parser_t *, const char *, void *);

/* A time is so many seconds, or milliseconds or days, after its package's origin. */
typedef struct {
    const char *extension;
    parse_function parse;
    double origin; /* in seconds since 1970 */
    double date_unit, timestamp_unit;
} file_kind;

#define YEAR_1960 (-315619200.0)
#define GREGORIAN_REFORM (-12219379200.0) /* 14 October 1582 */
#define DAY 86400.0

static const file_kind kinds[] = {{".dta", readstat_parse_dta, YEAR_1960, DAY, 1e-3},
                                  {".sav", readstat_parse_sav, GREGORIAN_REFORM, 1, 1},
                                  {".zsav", readstat_parse_sav, GREGORIAN_REFORM, 1, 1},
                                  {".por", readstat_parse_por, GREGORIAN_REFORM, 1, 1},
                                  {".sas7bdat", readstat_parse_sas7bdat, YEAR_1960, DAY, 1},
                                  {".xpt", readstat_parse_xport, YEAR_1960, DAY, 1}};

typedef struct {
    char *name, *label_set;
    double time_unit; /* 0 unless it holds dates or timestamps */
    bool is_text;
    double *numbers;
    char **strings;
} variable;

typedef struct {
    const file_kind *kind;
    int64_t count, rows, capacity;
    variable *variables;
    json_t *label_sets; /* by name, each of labels by their value's text */
} data_set;

static bool has_used_labels;

const char *cli_label_advice(const char *message)
{
    return has_used_labels && strstr(message, " a number")
               ? "; --numeric COLUMN reads the codes behind a variable's labels"
               : "";
}

static char *copy_string(const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(cli_allocate((int64_t)size, 1), string, size);
}

static bool starts_with_any(const char *format, const char *const *starts)
{
    for (; *starts; starts++)
        if (strncasecmp(format, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

static double time_unit_of(const file_kind *kind, const char *format)
{
    static const char *const timestamps[] = {"%tc",     "%-tc",     "DATETIME", "YMDHMS", "E8601DT",
                                             "B8601DT", "IS8601DT", "DATEAMPM", NULL};
    static const char *const dates[] = {"%td",    "%-td",    "%d",      "%-d",     "DATE",
                                        "ADATE",  "EDATE",   "SDATE",   "JDATE",   "DDMMYY",
                                        "MMDDYY", "YYMMDD",  "E8601DA", "B8601DA", "IS8601DA",
                                        "MONYY",  "WORDDAT", "WEEKDAT", NULL};
    return format == NULL                        ? 0
           : starts_with_any(format, timestamps) ? kind->timestamp_unit
           : starts_with_any(format, dates)      ? kind->date_unit
                                                 : 0;
}

static int add_variable(int index, readstat_variable_t *described, const char *labels,
                        void *context)
{
    data_set *self = context;
    if (self->capacity > 0)
        return READSTAT_HANDLER_ABORT;
    const char *name = readstat_variable_get_name(described);
    self->variables = cli_resize(self->variables, self->count + 1, sizeof *self->variables);
    self->variables[self->count++] =
        (variable){copy_string(name ? name : ""), copy_string(labels ? labels : ""),
                   time_unit_of(self->kind, readstat_variable_get_format(described)),
                   readstat_variable_get_type_class(described) == READSTAT_TYPE_CLASS_STRING};
    return READSTAT_HANDLER_OK;
}

static void make_room(data_set *self)
{
    int64_t capacity = 2 * self->capacity + 1024;
    for (variable *v = self->variables; v < self->variables + self->count; v++) {
        if (v->is_text)
            v->strings = cli_resize((void *)v->strings, capacity, sizeof *v->strings);
        else
            v->numbers = cli_resize(v->numbers, capacity, sizeof *v->numbers);
        for (int64_t i = self->capacity; i < capacity; i++)
            if (v->is_text)
                v->strings[i] = NULL;
            else
                v->numbers[i] = NAN;
    }
    self->capacity = capacity;
}

static bool is_declared_missing(const char *text)
{
    for (int k = 0; cli_repeated("missing", k); k++)
        if (strcmp(cli_repeated("missing", k), text) == 0)
            return true;
    return false;
}

static int add_value(int row, readstat_variable_t *described, readstat_value_t value, void *context)
{
    data_set *self = context;
    int index = readstat_variable_get_index(described);
    if (row < 0 || index < 0 || index >= self->count)
        return READSTAT_HANDLER_ABORT;
    while (row >= self->capacity)
        make_room(self);
    self->rows = row < self->rows ? self->rows : row + 1;
    variable *v = &self->variables[index];
    if (readstat_value_is_missing(value, described))
        return READSTAT_HANDLER_OK;
    const char *string = v->is_text ? readstat_string_value(value) : NULL;
    if (!v->is_text)
        v->numbers[row] = readstat_double_value(value);
    else if (string && *string && !is_declared_missing(string))
        v->strings[row] = copy_string(string);
    return READSTAT_HANDLER_OK;
}

typedef struct {
    char text[32];
} spelling;

static spelling spell(double x)
{
    spelling found;
    snprintf(found.text, sizeof found.text, "%.17g", x);
    return found;
}

static int add_label(const char *set, readstat_value_t value, const char *label, void *context)
{
    data_set *self = context;
    if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING || !set || !label)
        return READSTAT_HANDLER_OK;
    if (json_object_get(self->label_sets, set) == NULL)
        json_object_set_new(self->label_sets, set, json_object());
    json_object_set_new(json_object_get(self->label_sets, set),
                        spell(readstat_double_value(value)).text, json_string(label));
    return READSTAT_HANDLER_OK;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* A variable's distinct values in order, for the caller to free. */
static double *find_distinct(const variable *v, int64_t rows, int64_t *count)
{
    double *values = cli_allocate(rows, sizeof *values);
    int64_t present = 0;
    for (int64_t i = 0; i < rows; i++)
        if (!isnan(v->numbers[i]))
            values[present++] = v->numbers[i];
    qsort(values, (size_t)present, sizeof *values, by_value);
    *count = 0;
    for (int64_t i = 0; i < present; i++)
        if (i == 0 || values[i] != values[i - 1])
            values[(*count)++] = values[i];
    return values;
}

static const char *label_of(const json_t *labels, double x)
{
    return json_string_value(json_object_get(labels, spell(x).text));
}

static void add_factor(zic_table *table, const variable *v, const double *values,
                       const char *const *labels, int64_t count)
{
    int64_t rows = zic_table_row_count(table);
    int32_t *codes = cli_allocate(rows, sizeof *codes);
    for (int64_t i = 0; i < rows; i++) {
        const double *found = isnan(v->numbers[i]) ? NULL
                                                   : bsearch(&v->numbers[i], values, (size_t)count,
                                                             sizeof *values, by_value);
        codes[i] = found ? (int32_t)(found - values) : -1;
    }
    CHECK(zic_table_add_factor(table, v->name, codes, rows, labels, count, &error));
    free(codes);
}

static bool is_listed(const char *option, const char *name)
{
    for (int k = 0; cli_repeated(option, k); k++)
        if (strcasecmp(cli_repeated(option, k), name) == 0)
            return true;
    return false;
}

/* Labelled values are a factor. Numbers of which a few have labels, such as 98 for "don't know",
 * are text that is mostly numbers, which a formula refuses to take for either until it is told. */
static bool add_labelled(zic_table *table, const variable *v, const json_t *labels)
{
    int64_t rows = zic_table_row_count(table), count, labelled = 0;
    double *values = find_distinct(v, rows, &count);
    const char **names = cli_allocate(count, sizeof *names);
    spelling *spellings = cli_allocate(count, sizeof *spellings);
    bool codes_stand_apart = false;
    for (int64_t k = 0; k < count; k++) {
        spellings[k] = spell(values[k]);
        names[k] = label_of(labels, values[k]);
        labelled += names[k] != NULL;
        /* A label on the least value, such as "none" for 0, leaves it a number. */
        codes_stand_apart |= names[k] && values[k] != 0;
        names[k] = names[k] ? names[k] : spellings[k].text;
    }
    bool factor = is_listed("text", v->name) || (count > 0 && labelled == count);
    if (factor)
        add_factor(table, v, values, names, count);
    else if (codes_stand_apart) {
        const char **cells = cli_allocate(rows, sizeof *cells);
        for (int64_t i = 0; i < rows; i++)
            if (!isnan(v->numbers[i]))
                cells[i] = names[(double *)bsearch(&v->numbers[i], values, (size_t)count,
                                                   sizeof *values, by_value) -
                                 values];
        CHECK(zic_table_add_text(table, v->name, cells, rows, &error));
        free((void *)cells);
    }
    free(spellings);
    free((void *)names);
    free(values);
    has_used_labels |= factor || codes_stand_apart;
    return factor || codes_stand_apart;
}

static void spell_times(const data_set *self, variable *v)
{
    v->strings = cli_allocate(self->rows, sizeof *v->strings);
    for (int64_t i = 0; i < self->rows; i++) {
        double seconds = self->kind->origin + v->numbers[i] * v->time_unit;
        struct tm parts;
        char text[64];
        if (fabs(seconds) < 0x1p53 && gmtime_r(&(time_t){(time_t)rint(seconds)}, &parts) &&
            strftime(text, sizeof text, fmod(seconds, DAY) == 0 ? "%F" : "%F %T", &parts))
            v->strings[i] = copy_string(text);
    }
}

static void add_column(zic_table *table, const data_set *self, variable *v)
{
    const json_t *labels = json_object_get(self->label_sets, v->label_set);
    for (int64_t i = 0; v->numbers && cli_has("missing") && i < self->rows; i++) {
        const char *label = label_of(labels, v->numbers[i]);
        if (is_declared_missing(spell(v->numbers[i]).text) || (label && is_declared_missing(label)))
            v->numbers[i] = NAN;
    }
    if (v->numbers && v->time_unit > 0)
        spell_times(self, v);
    if (v->strings)
        CHECK(zic_table_add_text(table, v->name, (const char *const *)v->strings, self->rows,
                                 &error));
    else if (v->numbers == NULL || is_listed("numeric", v->name) ||
             !(labels || is_listed("text", v->name)) || !add_labelled(table, v, labels))
        CHECK(zic_table_add_numeric(table, v->name, v->numbers, self->rows, &error));
    for (int64_t i = 0; v->strings && i < self->rows; i++)
        free(v->strings[i]);
    free((void *)v->strings);
    free(v->numbers);
    free(v->label_set);
    free(v->name);
}

zic_table *cli_read_data_set(const char *path)
{
    const char *extension = strrchr(path, '.');
    data_set self = {0};
    for (size_t k = 0; extension && k < sizeof kinds / sizeof *kinds; k++)
        if (strcasecmp(extension, kinds[k].extension) == 0)
            self.kind = &kinds[k];
    if (self.kind == NULL)
        return NULL;
    readstat_parser_t *parser = readstat_parser_init();
    if (parser == NULL || (self.label_sets = json_object()) == NULL)
        cli_fail("out of memory");
    readstat_set_variable_handler(parser, add_variable);
    readstat_set_value_handler(parser, add_value);
    readstat_set_value_label_handler(parser, add_label);
    if (cli_has("encoding"))
        readstat_set_file_character_encoding(parser, cli_text("encoding"));
    readstat_error_t fault = self.kind->parse(parser, path, &self);
    readstat_parser_free(parser);
    if (fault != READSTAT_OK)
        cli_fail("cannot read %s: %s", path, readstat_error_message(fault));
    if (self.capacity == 0)
        make_room(&self);
    zic_table *table = NULL;
    CHECK(zic_table_new(self.rows, &table, &error));
    for (int64_t j = 0; j < self.count; j++)
        add_column(table, &self, &self.variables[j]);
    free(self.variables);
    json_decref(self.label_sets);
    return table;
}
