/* Conway and Maxwell's Poisson, f(y) proportional to lambda^y / y!^nu, in terms of its mean mu
 * (Huang 2017) and phi = 1 / nu. About the centre c = floor(mu), with x = y - c,
 *
 *     f(y) = exp(kappa x - nu R(y)) / S,  R(y) = log(y! / c!) - x log(c + 1),
 *
 * where R is 0 at c and c + 1, and positive at other counts. Newton's method finds the kappa that
 * gives the mean. The derivatives of S in kappa and nu are sums of x^a (-R)^b, and those of kappa
 * follow from differentiating the equation of the mean. */
#include "density/log_gamma_vec.h"
#include "density/special.h"
#include "density/summed_tails.h"
#include "density/taylor_algebra_vec.h"

/* The count predictor is held in this range, which ends where doubles skip counts. Below, log f(y)
 * goes on as a straight line. */
static const double least_predictor = -160, greatest_predictor = 36.7;

/* Nu is held below this times mu + 1, where all counts but c and c + 1 have vanished. */
static const double sharpest = 100;

/* Terms are dropped once their logarithm is this far below the largest. */
static const double log_negligible = 42;

/* The sum over counts is a weighted sum over nodes. A short range takes every count. A range clear
 * of 0 is smooth enough for the trapezoid rule. Otherwise a smooth step hands the terms over from
 * the first counts to a trapezoid rule in log y. */
enum {
    SHORT_RANGE = 160,
    EVEN_NODES = 64,
    FIRST_COUNTS = 28,
    MOST_NODES = 640
};
static const double step_centre = 14, step_width = 1.5, first_node = 1.8, log_spacing = 0.07;

typedef struct {
    double mean, nu, centre, kappa;
    double log_sum;
    int count;
    double x[MOST_NODES], r[MOST_NODES], weight[MOST_NODES], f[MOST_NODES];
} solution;

/* R(y) by Stirling's formula. */
static vec remainder_at(vec x, vec centre)
{
    vec n = centre + 1, z = n + x;
    vec r = (z - 0.5) * vec_select(z < n / 2, vec_log(z / n), vec_log1p(x / n)) - x +
            (zi_stirling_curve(z, 0).d[0] - zi_stirling_curve(n, 0).d[0]);
    return vec_select((x == 0) | (x == 1), (vec){0}, r);
}

static void add_node(solution *s, double x, double weight)
{
    s->x[s->count] = x;
    s->weight[s->count++] = weight;
}

/* The terms fall at least as fast as exp(-nu (y log(y / m) + m - y)) with m = mu + 1, and as a
 * geometric distribution's. Newton's steps on the first bound stay above its root. */
static double last_count(const solution *s)
{
    double m = s->mean + 1, depth = log_negligible / s->nu;
    double gap = depth + sqrt(depth * (depth + 2 * m));
    for (int step = 0; step < 2 && gap > m / 8; step++)
        gap = (depth + gap) / log1p(gap / m) - m;
    return ceil(s->mean + fmin(gap + 2, log_negligible / log1p(1 / s->mean) + 3));
}

static void place_nodes(solution *s)
{
    double last = last_count(s);
    double first =
        fmax(floor(s->mean - sqrt(2 * log_negligible / s->nu * (s->mean + 1)) - 2 / s->nu - 1), 0);
    s->count = 0;
    if (!(last - first >= SHORT_RANGE)) {
        for (int k = 0; k <= last - first; k++)
            add_node(s, first - s->centre + k, 1);
    } else if (first > 0) {
        double spacing = (last - first) / (EVEN_NODES - 1);
        for (int k = 0; k < EVEN_NODES; k++)
            add_node(s, first - s->centre + k * spacing, spacing);
    } else {
        const double scale = M_SQRT1_2 / step_width;
        for (int k = 0; k < FIRST_COUNTS; k++)
            add_node(s, k - s->centre, erfc((k - step_centre) * scale) / 2);
        for (int k = 0; s->count < MOST_NODES && s->x[s->count - 1] + s->centre < last; k++) {
            double y = first_node * exp(k * log_spacing);
            add_node(s, y - s->centre, y * log_spacing * erfc((step_centre - y) * scale) / 2);
        }
    }
    while (s->count % VEC_LANES != 0)
        add_node(s, 0, 0);
    for (int k = 0; k < s->count; k += VEC_LANES)
        vec_store(s->r + k, remainder_at(vec_load(s->x + k), vec_splat(s->centre)));
}

/* Sets the terms, and returns Newton's step for kappa. The equation is that the terms above and
 * below the mean have equal moments about it. On the log scale that is nearly linear in kappa. */
static double set_terms(solution *s)
{
    vec above = {0}, below = {0}, above_slope = {0}, below_slope = {0};
    for (int k = 0; k < s->count; k += VEC_LANES) {
        vec x = vec_load(s->x + k), gap = x - (s->mean - s->centre);
        vec f =
            vec_load(s->weight + k) * vec_exp_bounded(s->kappa * x - s->nu * vec_load(s->r + k));
        vec up = f * vec_at_least(gap, 0), down = f * vec_at_most(gap, 0);
        vec_store(s->f + k, f);
        above += up;
        below -= down;
        above_slope += up * x;
        below_slope -= down * x;
    }
    double up = vec_sum(above), down = vec_sum(below);
    return log(down / up) / (vec_sum(above_slope) / up - vec_sum(below_slope) / down);
}

/* Leaves the probabilities of the nodes in f. */
static void solve(solution *s, double mean, double phi)
{
    enum {
        MOST_STEPS = 50
    };
    s->mean = mean;
    s->centre = floor(mean);
    s->nu = fmin(1 / phi, sharpest * (mean + 1));
    /* Exact for the geometric and the Poisson. */
    s->kappa = fmin(s->nu * log1p((mean - s->centre) / (s->centre + 1)), 1) - log1p(1 / mean);
    place_nodes(s);
    double reach = fmin(sqrt((mean + 1) / s->nu), mean) + 1, step = INFINITY; /* about the SD */
    for (int k = 0; k < MOST_STEPS; k++) {
        /* Convergence is quadratic, so the step after one this small would be rounding. */
        bool settled = !(fabs(step) * reach > 1e-8);
        step = set_terms(s);
        if (settled)
            break;
        s->kappa += step;
    }
    /* If c is 0 its term is 1, and log f(0) needs the rest to full accuracy. */
    vec sum = {0};
    for (int k = 0; k < s->count; k += VEC_LANES)
        sum += vec_select((vec_load(s->x + k) == 0) & (vec_splat(s->centre) == 0), (vec){0},
                          vec_load(s->f + k));
    double total = vec_sum(sum) + (s->centre == 0);
    s->log_sum = s->centre == 0 ? log1p(vec_sum(sum)) : log(total);
    for (int k = 0; k < s->count; k += VEC_LANES)
        vec_store(s->f + k, vec_load(s->f + k) * (1 / total));
}

/* Puts into one lane the derivatives in kappa and nu of S, and of the sum of x times its terms,
 * both over S. */
VEC_INLINE void sum_moments(int order, const solution *s, int lane, vec_taylor *mass,
                            vec_taylor *moment)
{
    vec sums[4][5] = {0};
    for (int k = 0; k < s->count; k += VEC_LANES) {
        vec x = vec_load(s->x + k), start = vec_load(s->f + k);
        for (int b = 0; b <= order; b++) {
            vec term = start;
            for (int a = 0; a + b <= order + 1; a++, term *= x)
                sums[b][a] += term;
            start *= -vec_load(s->r + k);
        }
    }
    for (int b = 0; b <= order; b++)
        for (int a = 0; a + b <= order; a++) {
            mass->d[zi_pair_slot(a, b)][lane] = vec_sum(sums[b][a]);
            moment->d[zi_pair_slot(a, b)][lane] = vec_sum(sums[b][a + 1]);
        }
}

/* One vector of rows, as functions of the predictors. */
typedef struct {
    vec centre;
    vec_taylor kappa, nu, log_sum;
} solved_rows;

static void solve_rows(vec_form form, vec eta, vec phi, solved_rows *rows)
{
    vec_taylor mass = {0}, moment = {0}, excess, left, right;
    vec mean = vec_exp_bounded(eta), kappa = {0}, nu = {0}, log_sum = {0};
    solution s;
    for (int lane = 0; lane < VEC_LANES; lane++) {
        if (lane == 0 || eta[lane] != eta[lane - 1] || phi[lane] != phi[lane - 1])
            solve(&s, mean[lane], phi[lane]);
        VEC_WITH_ORDER(sum_moments, form.order, &s, lane, &mass, &moment);
        rows->centre[lane] = s.centre;
        kappa[lane] = s.kappa;
        nu[lane] = s.nu;
        log_sum[lane] = s.log_sum;
    }
    zi_taylor_set(form, &rows->nu, VEC_DISPERSION, (vec_curve){{nu, -nu, nu, -nu}});
    zi_taylor_set(form, &excess, VEC_COUNT, (vec_curve){{mean - rows->centre, mean, mean, mean}});
    zi_taylor_constant(form, &rows->kappa, kappa);
    /* Each of Newton's steps makes one more order of kappa's derivatives exact. */
    for (int k = 0; k < form.order; k++) {
        vec variance = moment.d[ZI_D1(0)] - excess.d[ZI_D0] * mass.d[ZI_D1(0)];
        zi_taylor_substitute(form, &left, &moment, &rows->kappa, &rows->nu);
        zi_taylor_substitute(form, &right, &mass, &rows->kappa, &rows->nu);
        zi_taylor_multiply(form, &right, &right, &excess);
        zi_taylor_add(form, &left, &left, -1, &right);
        zi_taylor_scale(form, &left, 1 / variance, &left);
        zi_taylor_add(form, &rows->kappa, &rows->kappa, -1, &left);
        rows->kappa.d[ZI_D0] = kappa;
    }
    zi_taylor_substitute(form, &rows->log_sum, &mass, &rows->kappa, &rows->nu);
    zi_taylor_log(form, &rows->log_sum, &rows->log_sum);
    rows->log_sum.d[ZI_D0] = log_sum;
}

/* Unnormalised, it is log f(y) - log f(0), in which the large terms of a large mean have cancelled.
 */
static void log_probability(vec_form form, const solved_rows *rows, vec y, bool unnormalised,
                            vec_taylor *f)
{
    vec_taylor part;
    vec x = unnormalised ? y : y - rows->centre;
    vec r = unnormalised ? remainder_at(y, (vec){0}) - y * vec_log1p(rows->centre)
                         : remainder_at(x, rows->centre);
    zi_taylor_scale(form, f, x, &rows->kappa);
    zi_taylor_scale(form, &part, r, &rows->nu);
    zi_taylor_add(form, f, f, -1, &part);
    zi_taylor_add(form, f, f, unnormalised ? 0 : -1, &rows->log_sum);
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {2, order};
    FOR_LANES(i, rows->count)
    {
        solved_rows solved;
        vec eta = vec_at_most(vec_load(rows->predictor[ZI_COUNT] + i), greatest_predictor);
        vec held = vec_at_least(eta, least_predictor);
        solve_rows(form, held, vec_theta(rows, i), &solved);
        vec_taylor f;
        if (at_y) {
            vec y = vec_load(rows->y + i);
            log_probability(form, &solved, y, rows->unnormalised, &f);
            f.d[ZI_D0] += y * (eta - held);
            zi_taylor_store(form, &f, at_y, i);
        }
        if (at_zero) {
            log_probability(form, &solved, (vec){0}, false, &f);
            zi_taylor_store(form, &f, at_zero, i);
        }
    }
}

/* In zi_parameters.derived. `size` is nu. */
enum {
    KAPPA,
    LOG_SUM,
    VARIANCE
};

static const zi_scalar_family scalar;

static double held_mean(const zi_parameters *p)
{
    return fmin(fmax(p->mean, exp(least_predictor)), exp(greatest_predictor));
}

static double log_pmf(double y, const zi_parameters *p)
{
    if (p->mean == 0)
        return y == 0 ? 0 : -INFINITY;
    double centre = floor(held_mean(p)), x = y - centre;
    double r = x == 0 || x == 1
                   ? 0
                   : zi_poisson_log_pmf(centre, centre + 1) - zi_poisson_log_pmf(y, centre + 1);
    return p->derived[KAPPA] * x - p->size * r - p->derived[LOG_SUM];
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    return zi_summed_log_tails(&scalar, p, y, INFINITY);
}

static void ratios(double first, int count, const zi_parameters *p, double *ratio)
{
    double centre = floor(held_mean(p));
    for (int k = 0; k < count; k++) {
        double x = first + k - centre;
        double log_step =
            x < -centre / 2 ? log((first + k + 1) / (centre + 1)) : log1p(x / (centre + 1));
        ratio[k] = p->mean == 0 ? 0 : exp(p->derived[KAPPA] - p->size * log_step);
    }
}

static zi_moments moments(const zi_parameters *p)
{
    return (zi_moments){p->mean, p->mean == 0 ? 0 : p->derived[VARIANCE]};
}

static const zi_scalar_family scalar = {log_pmf, log_tails, ratios, moments};

static const char *complete(zi_parameters *p)
{
    if (isnan(p->mean + p->theta))
        return NULL;
    solution s;
    solve(&s, held_mean(p), p->theta);
    double variance = 0;
    for (int k = 0; k < s.count; k++) {
        double gap = s.x[k] - (s.mean - s.centre);
        variance += s.f[k] * gap * gap;
    }
    p->size = s.nu;
    p->derived[KAPPA] = s.kappa + (p->mean < s.mean && p->mean > 0 ? log(p->mean / s.mean) : 0);
    p->derived[LOG_SUM] = s.log_sum;
    p->derived[VARIANCE] = variance;
    return p->mean > s.mean ? "the mean is beyond the counts that a double holds" : NULL;
}

/* The variance is about phi mu. */
static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log1p(moments->mean / moments->theta);
}

const zi_family ZI_ISA(zi_family_compois) = {
    .name = "compois",
    .title = "COM-Poisson",
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_PHI,
                "log phi = -log nu, where the variance is about phi times the mean", "two-point",
                "geometric", .prior_sd = ZI_WIDE_PRIOR_SD}},
    .contains = {{ZIC_FAMILY_POISSON, ZI_AT_ZERO_DISPERSION},
                 {ZIC_FAMILY_GEOMETRIC, ZI_AT_DISPERSION_LIMIT}},
    .evaluate = evaluate,
    .scalar = &scalar,
    .complete = complete,
    .start = start,
};
