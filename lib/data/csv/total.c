/* A spreadsheet's row of totals, which would be fitted as one enormous observation. */
#include "data/csv/csv.h"

#include <math.h>

/* How many positive terms a sum needs before it is no coincidence, by what else marks its row. */
enum {
    TERMS_IF_LABELLED = 2,
    TERMS_IF_BLANK = 3,
    TERMS_IF_UNMARKED = 10
};

typedef struct {
    double sum;
    int64_t positives;
    int64_t largest; /* a row */
} tally;

static inline void count_in(tally *self, double x)
{
    self->sum += isnan(x) ? 0 : x;
    self->positives += x > 0;
}

static tally tally_column(const double *x, int64_t rows)
{
    tally all = {0};
    double largest = 0;
    for (int64_t i = 0; i < rows; i++) {
        count_in(&all, x[i]);
        if (x[i] > largest)
            largest = x[all.largest = i];
    }
    return all;
}

/* A whole total is exact. Any other may be that of terms with more decimals than the file shows. */
static bool is_sum(double total, double sum)
{
    const double exact = 1e-9, rounded = 1e-3;
    return total != 0 && fabs(sum - total) < (total == rint(total) ? exact : rounded) * fabs(total);
}

static bool says_total(const char *label)
{
    static const char *const words[] = {"total",  "subtotal", "sum",    "all",   "overall",
                                        "gesamt", "summe",    "totale", "totaal"};
    for (; *label; label += strcspn(label, " "), label += strspn(label, " ")) {
        size_t length = strcspn(label, " :");
        length -= length > 1 && (label[length - 1] | 0x20) == 's';
        for (int k = 0; k < ZI_LENGTH(words); k++)
            if (strlen(words[k]) == length && zi_equal_but_for_case(label, words[k], length))
                return true;
    }
    return false;
}

/* The first labelled row, if each of them sums the rows since the last one, or else all the rows
 * without such a label. Otherwise -1, as the labels are levels such as "Total hip". */
static int64_t find_labelled(const double *x, const int32_t *codes, const bool *labelled,
                             int64_t rows)
{
    tally others = {0}, block = {0};
    for (int64_t i = 0; i < rows; i++)
        count_in(&others, labelled[codes[i]] ? 0 : x[i]);
    int64_t first = -1;
    for (int64_t i = 0; i < rows; i++) {
        if (!labelled[codes[i]]) {
            count_in(&block, x[i]);
            continue;
        }
        if (x[i] != block.sum && !is_sum(x[i], block.sum) && !is_sum(x[i], others.sum))
            return -1;
        first = first < 0 ? i : first;
        block = (tally){0};
    }
    return others.positives >= TERMS_IF_LABELLED ? first : -1;
}

static zic_status refuse(int64_t row, const zi_column *summed, zic_error **error)
{
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "row %lld is a total, whose `%s` is the sum of other rows; remove it or, if it "
                   "is an observation, give the option `keep-totals`",
                   (long long)row + 1, summed->name);
}

static zic_status refuse_labelled(const zic_table *table, const zi_levels *levels, zi_pool *scratch,
                                  zic_error **error)
{
    bool *labelled = ZI_NEW(scratch, bool, levels->count + 1), any = false;
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    labelled++;
    for (int64_t k = 0; k < levels->count; k++)
        any |= labelled[k] = says_total(levels->labels[k]);
    for (const zi_column *column = table->columns;
         any && column < table->columns + table->column_count; column++) {
        int64_t row = column->numbers
                          ? find_labelled(column->numbers, levels->codes, labelled, table->rows)
                          : -1;
        if (row >= 0)
            return refuse(row, column, error);
    }
    return ZIC_OK;
}

/* Whether a row that sums all the others in one column does so in enough of them. */
static bool is_grand_total(const zic_table *table, const zi_csv_column *sources,
                           const tally *tallies, int64_t row)
{
    int64_t terms = 0, summing = 0, not_summing = 0;
    bool blank = false, labelled = false;
    for (int64_t j = 0; j < table->column_count; j++) {
        const zi_column *column = &table->columns[j];
        if (column->numbers == NULL) {
            int32_t code = column->levels.codes[row];
            blank |= code < 0;
            if (code >= 0 && says_total(column->levels.labels[code])) {
                if (sources[j].forced_text)
                    return false;
                labelled = true;
            }
        } else if (is_sum(column->numbers[row], tallies[j].sum - column->numbers[row])) {
            summing++;
            terms += tallies[j].positives - (column->numbers[row] > 0);
        } else {
            blank |= isnan(column->numbers[row]);
            not_summing += *column->name && fabs(column->numbers[row]) > 0;
        }
    }
    return ((blank || labelled) && summing >= not_summing && terms >= TERMS_IF_BLANK) ||
           ((blank || labelled || summing > not_summing) && terms >= TERMS_IF_UNMARKED);
}

zic_status zi_csv_refuse_total(const zic_table *table, const zi_csv_column *sources,
                               zi_pool *scratch, zic_error **error)
{
    tally *tallies = ZI_NEW(scratch, tally, table->column_count);
    bool *examined = ZI_NEW(scratch, bool, table->rows);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    for (int64_t j = 0; j < table->column_count; j++)
        if (table->columns[j].numbers)
            tallies[j] = tally_column(table->columns[j].numbers, table->rows);
        else if (!sources[j].forced_text)
            ZI_CHECK(refuse_labelled(table, &table->columns[j].levels, scratch, error));
    for (int64_t j = 0; j < table->column_count; j++) {
        const zi_column *column = &table->columns[j];
        int64_t row = tallies[j].largest;
        if (tallies[j].positives <= TERMS_IF_BLANK || examined[row] ||
            !is_sum(column->numbers[row], tallies[j].sum - column->numbers[row]))
            continue;
        examined[row] = true;
        if (is_grand_total(table, sources, tallies, row))
            return refuse(row, column, error);
    }
    return ZIC_OK;
}
