/* Writes samples, and questions about them, for peers.R to answer with pscl and glmmTMB. */
#include "harness.h"

#include <stdlib.h>

static const char *samples_folder, *design_name;
static FILE *questions;
static int files;

static FILE *open_in_folder(const char *name, int number, const char *mode)
{
    char *path = NULL;
    int size = name ? asprintf(&path, "%s/%s", samples_folder, name)
                    : asprintf(&path, "%s/%d.csv", samples_folder, number);
    REQUIRE(size > 0, "out of memory");
    FILE *file = fopen(path, mode);
    free(path);
    REQUIRE(file, "cannot write in the folder of samples");
    return file;
}

void peers_direct(const char *folder, const char *design)
{
    static bool started;
    REQUIRE(!questions || fclose(questions) == 0, "cannot write the questions");
    samples_folder = folder;
    design_name = design;
    questions = folder ? open_in_folder("questions.tsv", 0, started ? "a" : "w") : NULL;
    if (questions && !started) {
        fputs("design\tmeasure\tsample\tformula\tfamily\tzeros\tkind\tpart\tname\ttruth\trows\n",
              questions);
        started = true;
    }
}

static int file_of(frame *rows)
{
    if (rows->file)
        return rows->file;
    rows->file = ++files;
    FILE *file = open_in_folder(NULL, rows->file, "w");
    for (int k = 0; k < rows->columns; k++)
        fprintf(file, "%s%c", rows->names[k], k + 1 < rows->columns ? ',' : '\n');
    for (int64_t i = 0; i < rows->rows; i++)
        for (int k = 0; k < rows->columns; k++)
            fprintf(file, "%.15g%c", rows->values[k][i], k + 1 < rows->columns ? ',' : '\n');
    REQUIRE(fclose(file) == 0, "cannot write a sample");
    return rows->file;
}

static void ask(model *m, const char *measure, const char *kind, int32_t part, const char *name,
                double truth, int rows)
{
    fprintf(questions, "%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\t%.15g\t%d\n", design_name, measure,
            file_of(m->rows), m->text, zic_choice_name(ZIC_CHOICE_FAMILY, m->family),
            zic_choice_name(ZIC_CHOICE_ZEROS, m->zeros), kind,
            zic_choice_name(ZIC_CHOICE_PART, part), name, truth, rows);
}

void ask_peers(model *m, const char *measure, const char *kind, int32_t part, const char *name,
               double truth, frame *rows)
{
    if (questions)
        ask(m, measure, kind, part, name, truth, rows ? file_of(rows) : 0);
}

void ask_batch_peers(model *m, const double *counts, int64_t count, int period)
{
    if (questions == NULL)
        return;
    int number = ++files;
    int64_t rows = m->rows->rows;
    FILE *file = open_in_folder(NULL, number, "w");
    for (int64_t k = 0; k < count * rows; k++)
        fprintf(file, "%.0f%c", counts[k], (k + 1) % rows ? ',' : '\n');
    REQUIRE(fclose(file) == 0, "cannot write the counts");
    ask(m, "", "batch", ZIC_PART_COUNT, "group", period, number);
}
