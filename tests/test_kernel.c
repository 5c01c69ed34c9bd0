/* The row kernel and block means, for every family, zero mechanism, link and instruction set. */
#include "base/pool.h"
#include "density/distribution.h"
#include "density/mean.h"
#include "support/laws.h"
#include "support/support.h"

#include <stdio.h>

enum {
    ROWS = 21, /* not a multiple of any vector's lanes */
    TABLE_SIZE = 64,
    WILD = 100,  /* a spread of predictors at which only finiteness is asked */
    DENSITY = -1 /* in place of a ZI_MEAN */
};

typedef struct {
    zi_kernel kernel;
    int kind;
    bool above;
    const zi_count_table *table;
    double y[ZI_STRIDE], trials[ZI_STRIDE], predictor[ZI_PREDICTORS][ZI_STRIDE];
} block;

/* A jet with zeros in the slots that are not live. */
typedef struct {
    double at[ZI_JET_SLOTS][ROWS];
} dense_jet;

static zi_kernel_work work;

/* How far two ways to one value may differ. Sums over a side, series and quadratures lose digits.
 */
static double rounding(const block *b)
{
    return b->kernel.law.threshold > 0 ? 1e-9 : is_closed_form(&b->kernel.law) ? 1e-12 : 1e-10;
}

/* Rows whose predictors are uniform within `spread` of 0. */
static block random_block(const zi_response_distribution *law, bool above, double spread,
                          uint64_t seed)
{
    block b = {.kernel = kernel_of(law, zi_isa_best()), .kind = DENSITY, .above = above};
    zi_random random;
    zi_random_init(&random, seed, 0);
    for (int i = 0; i < zi_padded(ROWS); i++) {
        b.y[i] = (double)(above ? law->threshold + 1 + zi_random_index(&random, i % 2 ? 3 : 40)
                                : zi_random_index(&random, law->threshold + 1));
        b.trials[i] = fmax(b.y[i], 3) + (double)zi_random_index(&random, 9);
        for (int a = 0; a < ZI_PREDICTORS; a++)
            b.predictor[a][i] = a < ZI_SECOND_SHAPE || b.kernel.uses[a]
                                    ? spread * (2 * zi_random_uniform(&random) - 1)
                                    : 0;
        if (zi_family_is_continuous(b.kernel.family))
            b.y[i] *= zi_random_uniform(&random);
        /* Underdispersed, such a family has a bounded support, and is tested by itself. */
        if (b.kernel.family->scalar->log_total && spread < WILD)
            b.predictor[ZI_DISPERSION][i] = fabs(b.predictor[ZI_DISPERSION][i]) + 0.5;
    }
    return b;
}

static dense_jet evaluate(const block *b, int order)
{
    zi_rows rows = {ROWS, b->above, 0, b->y, b->trials, .table = b->table};
    for (int i = 0; i < zi_padded(ROWS); i++)
        rows.largest = fmax(rows.largest, b->y[i]);
    for (int a = 0; a < ZI_PREDICTORS; a++)
        if (b->kind != DENSITY || zi_kernel_informs(&b->kernel, b->above, a))
            rows.predictor[a] = b->predictor[a];
    const zi_jet *jet = b->kind == DENSITY
                            ? zi_kernel_evaluate(&b->kernel, &rows, order, &work)
                            : zi_kernel_log_mean(&b->kernel, &rows, b->kind, order, &work);
    dense_jet dense = {0};
    for (int s = 0; s < ZI_JET_SLOTS; s++)
        if (zi_jet_get(jet, s))
            zi_copy(dense.at[s], jet->at[s], ROWS);
    return dense;
}

static zi_distribution row_distribution(const block *b, int i)
{
    double predictor[ZI_PREDICTORS];
    for (int a = 0; a < ZI_PREDICTORS; a++)
        predictor[a] = b->predictor[a][i];
    return zi_distribution_at(&b->kernel, predictor, b->trials[i]);
}

static void assert_slot(const block *b, int slot, const double *actual, const double *expected,
                        double tolerance)
{
    for (int i = 0; i < ROWS; i++) {
        if (fabs(actual[i] - expected[i]) <= tolerance * (1 + fabs(expected[i])))
            continue;
        char what[160];
        snprintf(what, sizeof what, "slot %d at y = %g and predictors %g, %g, %g, %g", slot,
                 b->y[i], b->predictor[0][i], b->predictor[1][i], b->predictor[2][i],
                 b->predictor[3][i]);
        assert_law_near(&b->kernel.law, what, actual[i], expected[i], tolerance);
    }
}

static void assert_jets(const block *b, const dense_jet *actual, const dense_jet *expected,
                        double tolerance)
{
    for (int s = 0; s < ZI_JET_SLOTS; s++)
        assert_slot(b, s, actual->at[s], expected->at[s], tolerance);
}

/* The five-point difference of every slot in one predictor. */
static dense_jet differentiate(const block *b, int order, int a)
{
    /* Underdispersed families bend faster. */
    const double step = is_closed_form(&b->kernel.law) ? 1e-3 : 2.5e-4;
    static const double shift[] = {-2, -1, 1, 2}, weight[] = {1, -8, 8, -1};
    dense_jet slope = {0};
    for (int k = 0; k < 4; k++) {
        block moved = *b;
        for (int i = 0; i < zi_padded(ROWS); i++)
            moved.predictor[a][i] += shift[k] * step;
        dense_jet jet = evaluate(&moved, order);
        for (int s = 0; s < ZI_JET_SLOTS; s++)
            for (int i = 0; i < ROWS; i++)
                slope.at[s][i] += weight[k] * jet.at[s][i] / (12 * step);
    }
    return slope;
}

/* Each order against differences of the one below, which is evaluated by itself. */
static void check_derivatives(const block *b, int highest)
{
    for (int order = 1; order <= highest; order++) {
        dense_jet jet = evaluate(b, order);
        for (int a = 0; a < ZI_PREDICTORS; a++) {
            dense_jet slope = differentiate(b, order - 1, a);
            assert_slot(b, ZI_D1(a), jet.at[ZI_D1(a)], slope.at[ZI_D0], 1e-7);
            for (int c = 0; c < ZI_PREDICTORS && order >= 2; c++) {
                assert_slot(b, zi_slot2(a, c), jet.at[zi_slot2(a, c)], slope.at[ZI_D1(c)], 1e-7);
                for (int e = c; e < ZI_PREDICTORS && order >= 3; e++)
                    assert_slot(b, zi_slot3(a, c, e), jet.at[zi_slot3(a, c, e)],
                                slope.at[ZI_D2(c, e)], 1e-7);
            }
        }
    }
}

/* Runs a check on both sides of the hurdle of every law, and the closed forms with every link. */
static void for_every_block(double spread, void (*check)(block *))
{
    zi_response_distribution law;
    for (int index = 0; next_any_law(&index, &law);) {
        int links =
            kernel_of(&law, ZI_ISA_BASELINE).uses[ZI_ZERO] && is_closed_form(&law) ? ZI_LINKS : 1;
        bool gives_zeros = zi_kernel_gives_zeros((zi_kernel[]){kernel_of(&law, ZI_ISA_BASELINE)});
        for (law.link = 0; law.link < links; law.link++)
            for (int above = !gives_zeros; above <= 1; above++) {
                block b =
                    random_block(&law, above, spread, (uint64_t)index * 16 + (uint64_t)law.link);
                check(&b);
            }
    }
}

static void check_density_derivatives(block *b)
{
    check_derivatives(b, 3);
}

static void derivatives_match_finite_differences(void **state)
{
    for_every_block(3, check_density_derivatives);
}

static void check_values(block *b)
{
    double expected[ROWS];
    for (int i = 0; i < ROWS; i++) {
        zi_distribution d = row_distribution(b, i);
        expected[i] = zi_distribution_log_pmf(&d, b->y[i]);
    }
    dense_jet jet = evaluate(b, 0);
    assert_slot(b, ZI_D0, jet.at[ZI_D0], expected, rounding(b));
}

static void values_match_the_scalar_densities(void **state)
{
    for_every_block(5, check_values);
}

static void check_far_values(block *b)
{
    for (int i = 0; i < ROWS; i++)
        b->predictor[ZI_ZERO][i] /= 8;
    check_values(b);
}

static void values_hold_far_from_the_centre(void **state)
{
    for_every_block(40, check_far_values);
}

/* The counts lie within the support, but for a 1 whose mean is too small for the formula. */
static void an_underdispersed_generalised_poisson_keeps_its_derivatives(void **state)
{
    for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_TRUNCATED; zeros++) {
        block b =
            random_block(&(zi_response_distribution){ZIC_FAMILY_GENPOIS, zeros}, true, 0.3, 1);
        for (int i = 0; i < zi_padded(ROWS); i++) {
            b.y[i] = i % 3 ? b.y[i] : 1;
            b.predictor[ZI_COUNT][i] += i % 3 ? log(b.y[i]) : -4;
            b.predictor[ZI_DISPERSION][i] = -b.predictor[ZI_DISPERSION][i];
        }
        check_values(&b);
        check_derivatives(&b, 3);
    }
}

static void check_huge_counts(block *b)
{
    for (int i = 0; b->above && i < zi_padded(ROWS); i++) {
        b->y[i] = ldexp(1, 17 + i % 36) + i;
        b->trials[i] = 2 * b->y[i];
        b->predictor[ZI_COUNT][i] += b->kernel.family->needs_trials ? 0 : log(b->y[i]);
    }
    check_values(b);
}

static void huge_counts_keep_their_accuracy(void **state)
{
    for_every_block(1e-3, check_huge_counts);
}

static void check_finite(block *b)
{
    dense_jet jet = evaluate(b, 3);
    for (int s = 0; s < ZI_JET_SLOTS; s++)
        for (int i = 0; i < ROWS; i++)
            jet.at[s][i] *= 0;
    assert_jets(b, &jet, &(dense_jet){0}, 0);
}

static void wild_predictors_give_finite_derivatives(void **state)
{
    for_every_block(150, check_finite);
    for_every_block(2000, check_finite);
}

static void check_instruction_sets(block *b)
{
    b->kernel = kernel_of(&b->kernel.law, ZI_ISA_BASELINE);
    dense_jet baseline = evaluate(b, 3);
    for (int isa = ZI_ISA_BASELINE + 1; isa <= zi_isa_best(); isa++) {
        b->kernel = kernel_of(&b->kernel.law, isa);
        dense_jet jet = evaluate(b, 3);
        assert_jets(b, &jet, &baseline, rounding(b));
    }
}

static void instruction_sets_match_the_baseline(void **state)
{
    for_every_block(4, check_instruction_sets);
}

static void check_table(block *b)
{
    double terms[TABLE_SIZE][4];
    zi_count_table table = {.size = TABLE_SIZE, .terms = terms};
    zi_fill(b->predictor[ZI_DISPERSION], 0.4, ZI_STRIDE);
    zi_fill(b->predictor[ZI_SHAPE], -0.7, ZI_STRIDE);
    for (int order = 0; order <= 3; order++) {
        b->table = NULL;
        dense_jet direct = evaluate(b, order);
        zi_kernel_tabulate(&b->kernel, 0.4, order, &table, &work);
        b->table = &table;
        dense_jet tabulated = evaluate(b, order);
        assert_jets(b, &tabulated, &direct, rounding(b));
    }
}

static void a_table_of_count_terms_changes_nothing(void **state)
{
    for_every_block(3, check_table);
}

static void check_means(block *b)
{
    for (b->kind = 0; b->kind < ZI_MEAN_PI + b->kernel.uses[ZI_ZERO]; b->kind++) {
        double expected[ROWS];
        for (int i = 0; i < ROWS; i++) {
            zi_distribution d = row_distribution(b, i);
            expected[i] = log(b->kind == ZI_MEAN_PI       ? d.pi.lower
                              : b->kind == ZI_MEAN_FAMILY ? d.parameters.mean
                                                          : zi_distribution_moments(&d).mean);
        }
        dense_jet jet = evaluate(b, 0);
        assert_slot(b, ZI_D0, jet.at[ZI_D0], expected, 1e-9);
        check_derivatives(b, 1);
    }
}

static void means_match_the_scalar_moments(void **state)
{
    for_every_block(4, check_means);
}

/* With w the chance that a zero is the family's, EM's curvatures are w times the family's, and
 * -pi (1 - pi) for the logit. */
static void complete_data_curvatures_are_those_of_em(void **state)
{
    block b = random_block(&(zi_response_distribution){ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED},
                           false, 2, 1);
    b.kernel.complete_data = true;
    dense_jet jet = evaluate(&b, 2);
    for (int i = 0; i < ROWS; i++) {
        double mu = exp(b.predictor[ZI_COUNT][i]), pi = 1 / (1 + exp(-b.predictor[ZI_ZERO][i]));
        double w = 1 - pi / (pi + (1 - pi) * exp(-mu));
        assert_near(jet.at[ZI_D2(ZI_COUNT, ZI_COUNT)][i], -w * mu, 1e-14);
        assert_near(jet.at[ZI_D2(ZI_COUNT, ZI_ZERO)][i], 0, 0);
        assert_near(jet.at[ZI_D2(ZI_ZERO, ZI_ZERO)][i], -pi * (1 - pi), 1e-14);
    }
}

static void links_invert(void **state)
{
    for (int32_t link = 0; link < ZI_LINKS; link++)
        for (int k = 0; k < 20; k++) {
            double pi = 0.9 * pow(0.1, k);
            assert_relative(zi_link_probability(link, zi_link_predictor(link, pi)).lower, pi,
                            1e-13);
        }
    /* R's plogis, pnorm and pcauchy at 0.5, and the two Gumbel forms. */
    const double expected[] = {0.6224593312018546, 0.6914624612740131, 1 - exp(-exp(0.5)),
                               exp(-exp(-0.5)), 0.6475836176504333};
    for (int32_t link = 0; link < ZI_LINKS; link++)
        assert_near(zi_link_probability(link, 0.5).lower, expected[link], 1e-15);
}

TEST_MAIN(TEST(derivatives_match_finite_differences), TEST(values_match_the_scalar_densities),
          TEST(values_hold_far_from_the_centre), TEST(huge_counts_keep_their_accuracy),
          TEST(wild_predictors_give_finite_derivatives), TEST(instruction_sets_match_the_baseline),
          TEST(a_table_of_count_terms_changes_nothing), TEST(means_match_the_scalar_moments),
          TEST(complete_data_curvatures_are_those_of_em), TEST(links_invert),
          TEST(an_underdispersed_generalised_poisson_keeps_its_derivatives))
