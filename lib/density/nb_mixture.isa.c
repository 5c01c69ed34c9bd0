/* Every probability is an integral over w of a positive function, which the trapezoid rule gives to
 * the last digits once its step is small enough. The closed forms are alternating sums, and cancel.
 * A row's nodes lie along the lanes. */
#include "density/nb_mixture_vec.h"

#include "base/pool.h"
#include "density/log_gamma_vec.h"
#include "density/nb.h"
#include "density/sample.h"
#include "density/special.h"

/* The range of integration ends where the integrand's logarithm is this far below its peak. */
static const double log_negligible = 36;

/* Halving the step squares the rule's error, so the last halving may change the sum by this. */
static const double last_change = 3e-8;

/* log r is held within this of 0. */
static const double log_size_limit = 190;

/* Beyond this mean, 1 - exp(-x) is 1 to the last digit even in a power of 2^53. */
static const double largest_mean = 1e200;

/* The first survey reaches this far each way, which holds most integrands. */
static const double first_reach = 12;

enum {
    SURVEY = 32, /* the nodes that find the range, and the first of the rule */
    MOST_SURVEYS = 60,
    MOST_NODES = 1 << 14
};

/* With u = exp(v) and h = u / (exp(u) - 1), the slope is h, and h' = h (1 - u - h). */
vec_curve zi_cloglog_curve(vec v)
{
    vec u = vec_exp_bounded(vec_at_least(v, -200));
    vec_chance c = vec_chance_from_log(-u);
    vec value = vec_log1p(vec_select(c.p < 0.5, -c.p, c.q / u - 1));
    vec h = vec_select(u < 1e-17, vec_splat(1), u * c.p / c.q), rest = 1 - u - h, second = h * rest;
    return (vec_curve){
        {vec_select(c.p < 0.5, value, value + v), h, second, second * rest - h * (u + second)}};
}

/* The function of x that is averaged. */
typedef enum {
    PROBABILITY, /* f(y | x), without its binomial coefficient */
    POSITIVE,    /* 1 - f(0 | x) */
    LOWER_TAIL,  /* these and the next have no derivatives */
    UPPER_TAIL,
    SQUARED_ODDS /* (exp(x) - 1)^2 */
} integrand_kind;

typedef struct {
    zi_mixing_terms terms;
    vec_taylor log_r, r;
    const zi_mixing *mixing;
    double y;
    integrand_kind kind;
} integrand;

static const vec_form value_only = {1, 0};

static vec nb_log_tail(const integrand *self, vec x)
{
    double r = self->r.d[ZI_D0][0];
    for (int lane = 0; lane < VEC_LANES; lane++) {
        /* Where the mean overflows, each factor 1 - exp(-x) is 1. */
        zi_parameters given = {.mean = r * expm1(x[lane]), .size = r};
        zi_tails tails =
            given.mean < largest_mean
                ? zi_scalar_nb.log_tails(self->y, &given)
                : zi_log_tails_from_lower(-r * x[lane] - zi_log_rising_ratio(1, r, self->y));
        x[lane] = fmax(self->kind == LOWER_TAIL ? tails.lower : tails.upper, -DBL_MAX);
    }
    return x;
}

/* The log of the function of x, given log x in `f`. */
static void to_log_function(vec_form form, const integrand *self, vec_taylor *f)
{
    vec log_x = f->d[ZI_D0];
    vec_taylor rate;
    if (self->kind == POSITIVE) {
        zi_taylor_add(form, f, f, 1, &self->log_r);
        zi_taylor_apply(form, f, zi_cloglog_curve(f->d[ZI_D0]), f);
    } else if (self->kind == PROBABILITY) {
        zi_taylor_add(form, &rate, f, 1, &self->log_r);
        zi_taylor_exp(form, &rate, &rate);
        if (self->y > 0)
            zi_taylor_apply(form, f, zi_cloglog_curve(log_x), f);
        zi_taylor_scale(form, f, vec_splat(self->y), f);
        zi_taylor_add(form, f, f, -1, &rate);
    } else {
        vec x = vec_exp_bounded(log_x);
        f->d[ZI_D0] = self->kind == SQUARED_ODDS ? 2 * (x + zi_cloglog_curve(log_x).d[0])
                                                 : nb_log_tail(self, x);
    }
}

static void log_integrand(vec_form form, const integrand *self, vec w, vec_taylor *f)
{
    vec_taylor log_density;
    self->mixing->at(form, &self->terms, w, f, &log_density);
    to_log_function(form, self, f);
    zi_taylor_add(form, f, f, 1, &log_density);
}

static vec nodes_from(double first, double step, int k)
{
    vec w = {0};
    for (int lane = 0; lane < VEC_LANES; lane++)
        w[lane] = first + (k + lane) * step;
    return w;
}

typedef struct {
    double first, step;
    int count;
    double peak, top; /* the highest node of the last survey, and the log integrand there */
    double sum;       /* of the integrand over its value at the peak */
} rule;

/* Widens the range while an end matters, then narrows it while much of it does not. */
static rule find_range(const integrand *self)
{
    rule found = {.first = -first_reach, .step = 2 * first_reach / (SURVEY - 1), .count = SURVEY};
    double value[SURVEY];
    bool bracketed = false;
    for (int survey = 1;; survey++) {
        for (int k = 0; k < SURVEY; k += VEC_LANES) {
            vec_taylor f;
            log_integrand(value_only, self, nodes_from(found.first, found.step, k), &f);
            vec_store(value + k, f.d[ZI_D0]);
        }
        int best = 0, low = 0, high = SURVEY - 1;
        for (int k = 1; k < SURVEY; k++)
            best = value[k] > value[best] ? k : best;
        found.peak = found.first + best * found.step;
        found.top = value[best];
        while (value[low] < found.top - log_negligible)
            low++;
        while (value[high] < found.top - log_negligible)
            high--;
        bracketed |= low > 0 && high < SURVEY - 1;
        low = low > 0 ? low - 1 : bracketed ? 0 : -SURVEY;
        high = high < SURVEY - 1 ? high + 1 : bracketed ? high : 2 * SURVEY;
        if ((bracketed && 4 * (high - low) > 3 * SURVEY) || survey == MOST_SURVEYS)
            break;
        found.first += low * found.step;
        found.step *= (high - low) / (SURVEY - 1.0);
    }
    for (int k = 0; k < SURVEY; k++)
        found.sum += exp(value[k] - found.top);
    return found;
}

static rule find_rule(const integrand *self)
{
    rule found = find_range(self);
    /* A peak so low that rounding hides its shape is no use to refine. */
    double noise = 8 * DBL_EPSILON * fabs(found.top);
    for (bool settled = !(noise < 1); !settled && found.count < MOST_NODES; found.count *= 2) {
        vec between = {0};
        for (int k = 0; k < found.count; k += VEC_LANES) {
            vec_taylor f;
            log_integrand(value_only, self, nodes_from(found.first + found.step / 2, found.step, k),
                          &f);
            between += vec_exp_bounded(f.d[ZI_D0] - found.top);
        }
        settled = !(fabs(vec_sum(between) - found.sum) > (last_change + noise) * found.sum);
        found.sum += vec_sum(between);
        found.step /= 2;
    }
    return found;
}

static double log_integral(rule found)
{
    return found.top + log(found.sum * found.step);
}

/* The derivatives of the log of the integral, in every lane. Those at the peak are taken out of the
 * sum, so that its moments do not cancel. */
static void differentiate(vec_form form, const integrand *self, rule found, vec_taylor *f)
{
    vec_taylor at_peak, term;
    log_integrand(form, self, vec_splat(found.peak), &at_peak);
    zi_taylor_constant(form, f, vec_splat(DBL_MIN));
    for (int k = 0; k < found.count; k += VEC_LANES) {
        log_integrand(form, self, nodes_from(found.first, found.step, k), &term);
        zi_taylor_add(form, &term, &term, -1, &at_peak);
        /* A node of no weight may have derivatives whose cubes overflow. */
        vec_mask matters = vec_abs(term.d[ZI_D0]) < 2 * log_negligible;
        zi_taylor_scale(form, &term, vec_select(matters, vec_splat(1), (vec){0}), &term);
        term.d[ZI_D0] = vec_select(matters, term.d[ZI_D0], vec_splat(-INFINITY));
        zi_taylor_add_exp(form, f, &term);
    }
#define TOTAL(slot) (f->d[slot] = vec_splat(vec_sum(f->d[slot])))
    FOR_TAYLOR_SLOTS(form, TOTAL);
#undef TOTAL
    zi_taylor_log(form, f, f);
    zi_taylor_add(form, f, f, 1, &at_peak);
}

static void integrate(vec_form form, const integrand *self, rule found, vec_taylor *f)
{
    if (form.order > 0)
        differentiate(form, self, found, f);
    f->d[ZI_D0] = vec_splat(log_integral(found));
}

/* Where f(0) is near 1, its logarithm comes from the chance of a positive count. */
static void log_zero(vec_form form, integrand *self, vec_taylor *f)
{
    const double log_near_one = -0.05;
    self->y = 0;
    self->kind = PROBABILITY;
    rule found = find_rule(self);
    if (!(log_integral(found) > log_near_one)) {
        integrate(form, self, found, f);
        return;
    }
    self->kind = POSITIVE;
    integrate(form, self, find_rule(self), f);
    double positive = fmin(exp(f->d[ZI_D0][0]), 0.5);
    vec slope = vec_splat(-positive / (1 - positive)), second = slope * (1 - slope);
    zi_taylor_apply(
        form, f,
        (vec_curve){{vec_splat(log1p(-positive)), slope, second, second * (1 - 2 * slope)}}, f);
}

static void log_probability(vec_form form, integrand *self, double y, vec_taylor *f)
{
    if (y == 0) {
        log_zero(form, self, f);
        return;
    }
    self->y = y;
    self->kind = PROBABILITY;
    integrate(form, self, find_rule(self), f);
    double r = self->r.d[ZI_D0][0];
    if (form.order > 0) {
        zi_rising rising;
        double counts[ZI_MAX_LANES];
        zi_fill(rising.x, r, ZI_MAX_LANES);
        zi_fill(counts, y, ZI_MAX_LANES);
        zi_log_rising(&rising, 1, form.order, counts);
        vec_curve slopes = vec_rising_get(&rising, 0, 0, form.order);
        vec_taylor coefficient;
        slopes.d[0] = (vec){0};
        zi_taylor_apply(form, &coefficient, slopes, &self->log_r);
        zi_taylor_add(form, f, f, 1, &coefficient);
    }
    /* The coefficient, from the negative binomial whose mean is y. */
    f->d[ZI_D0] += zi_nb_log_pmf(y, y, r) + y * log1p(r / y) + r * log1p(y / r);
}

static double held_predictor(double x)
{
    return x > ZI_MIXING_LIMIT ? ZI_MIXING_LIMIT : x < -ZI_MIXING_LIMIT ? -ZI_MIXING_LIMIT : x;
}

/* Prepares the density, and sets `f` to log(M(1) - 1), the log of the mean over r. */
static void prepare(vec_form form, integrand *self, const double *predictors, vec_taylor *f)
{
    double held[ZI_PREDICTORS] = {0};
    for (int k = 0; k < self->mixing->predictors; k++)
        held[k] = held_predictor(predictors[k]);
    self->mixing->prepare(form, held, &self->terms);
    if (f == NULL)
        return;
    vec_taylor log_mgf;
    self->mixing->log_mgf(form, &self->terms, &log_mgf);
    zi_taylor_log(form, f, &log_mgf);
    zi_taylor_apply(form, f, zi_cloglog_curve(f->d[ZI_D0]), f);
    zi_taylor_add(form, f, f, 1, &log_mgf);
}

static double held_log_size(double log_r)
{
    return log_r > log_size_limit    ? log_size_limit
           : log_r < -log_size_limit ? -log_size_limit
                                     : log_r;
}

/* An earlier row with the same predictors and, unless `y` is NULL, the same count; else -1. */
static int find_twin(const zi_mixing *mixing, const zi_rows *rows, const double *y, int row)
{
    for (int other = row - 1; other >= 0; other--) {
        bool same = rows->predictor[ZI_COUNT][other] == rows->predictor[ZI_COUNT][row] &&
                    (y == NULL || y[other] == y[row]);
        for (int k = ZI_DISPERSION; same && k < ZI_DISPERSION + mixing->predictors; k++)
            same = rows->predictor[k][other] == rows->predictor[k][row];
        if (same)
            return other;
    }
    return -1;
}

/* `y` is NULL for zeros. */
static void fill_jet(const zi_mixing *mixing, const zi_rows *rows, int order, const double *y,
                     zi_jet *jet)
{
    const vec_form form = {1 + mixing->predictors, order};
    integrand self;
    self.mixing = mixing;
    vec_taylor log_mean_over_r, f;
    double predictors[ZI_PREDICTORS] = {NAN};
    for (int i = 0; i < zi_padded(rows->count); i++) {
        int twin = i < rows->count ? find_twin(mixing, rows, y, i) : i - 1;
        if (twin >= 0) {
#define COPY(own, slot) (jet->at[slot][i] = jet->at[slot][twin])
            FOR_JET_SLOTS(form, COPY);
#undef COPY
            continue;
        }
        bool changed = false;
        for (int k = 0; k < mixing->predictors; k++) {
            changed |= predictors[k] != rows->predictor[ZI_DISPERSION + k][i];
            predictors[k] = rows->predictor[ZI_DISPERSION + k][i];
        }
        if (changed)
            prepare(form, &self, predictors, &log_mean_over_r);
        zi_taylor_line(form, &self.log_r, vec_splat(rows->predictor[ZI_COUNT][i]), VEC_COUNT, 1);
        zi_taylor_add(form, &self.log_r, &self.log_r, -1, &log_mean_over_r);
        self.log_r.d[ZI_D0] = vec_splat(held_log_size(self.log_r.d[ZI_D0][0]));
        zi_taylor_exp(form, &self.r, &self.log_r);
        log_probability(form, &self, y ? y[i] : 0, &f);
#define STORE(own, slot) (jet->at[slot][i] = f.d[own][0])
        FOR_JET_SLOTS(form, STORE);
#undef STORE
    }
}

void zi_mixture_evaluate(const zi_mixing *mixing, const zi_rows *rows, int order, zi_jet *at_y,
                         zi_jet *at_zero)
{
    if (at_y)
        fill_jet(mixing, rows, order, rows->y, at_y);
    if (at_zero)
        fill_jet(mixing, rows, order, NULL, at_zero);
}

static double log_mean_over_size(const zi_mixing *mixing, const double *predictors)
{
    integrand self;
    vec_taylor f;
    self.mixing = mixing;
    prepare(value_only, &self, predictors, &f);
    return f.d[ZI_D0][0];
}

void zi_mixture_complete(const zi_mixing *mixing, zi_parameters *p)
{
    double log_ratio = log_mean_over_size(mixing, p->derived);
    if (isnan(p->size))
        p->size = p->mean == 0 ? 0 : exp(held_log_size(log(p->mean) - log_ratio));
    else
        p->mean = exp(log(p->size) + log_ratio);
}

/* The variance is a poor guide to a power-law tail, so every search starts at k = 5. */
void zi_mixture_start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    predictor[ZI_DISPERSION] = log(2);
}

static void start_row(integrand *self, const zi_mixing *mixing, const zi_parameters *p)
{
    self->mixing = mixing;
    prepare(value_only, self, p->derived, NULL);
    self->r.d[ZI_D0] = vec_splat(p->size);
    self->log_r.d[ZI_D0] = vec_splat(log(p->size));
}

double zi_mixture_log_pmf(const zi_mixing *mixing, double y, const zi_parameters *p)
{
    if (p->size == 0)
        return y == 0 ? 0 : -INFINITY;
    integrand self;
    vec_taylor f;
    start_row(&self, mixing, p);
    log_probability(value_only, &self, y, &f);
    return f.d[ZI_D0][0];
}

static double log_average(const zi_mixing *mixing, const zi_parameters *p, integrand_kind kind,
                          double y)
{
    integrand self;
    start_row(&self, mixing, p);
    self.kind = kind;
    self.y = y;
    return log_integral(find_rule(&self));
}

zi_tails zi_mixture_log_tails(const zi_mixing *mixing, double y, const zi_parameters *p)
{
    /* Subtracting a smaller tail than this from 1 costs no more than one digit. */
    const double log_nearly_all = -0.1;
    if (y == 0 || p->size == 0)
        return zi_log_tails_from_lower(zi_mixture_log_pmf(mixing, 0, p));
    double upper = log_average(mixing, p, UPPER_TAIL, y);
    return upper < log_nearly_all ? zi_log_tails_from_upper(upper)
                                  : zi_log_tails_from_lower(log_average(mixing, p, LOWER_TAIL, y));
}

void zi_mixture_ratios(const zi_mixing *mixing, double first, int count, const zi_parameters *p,
                       double *ratio)
{
    double before = count > 0 ? zi_mixture_log_pmf(mixing, first, p) : 0;
    for (int k = 0; k < count; k++) {
        double next = zi_mixture_log_pmf(mixing, first + k + 1, p);
        ratio[k] = isinf(next) ? 0 : exp(next - before);
        before = next;
    }
}

/* With Z = exp(x) - 1, the variance is r E[Z + Z^2] + r^2 Var[Z]. E[Z^2] = M(2) - 2 M(1) + 1,
 * unless that cancels; then the tail is light and the integral is short. */
zi_moments zi_mixture_moments(const zi_mixing *mixing, const zi_parameters *p)
{
    /* M(2) is M(1) at the predictors of 2 x, whose k is half as large. */
    double r = p->size, margin = (exp(p->derived[0]) - 1 / (1 + exp(p->derived[1]))) / 2;
    if (r == 0 || !(margin > 0))
        return (zi_moments){p->mean, r == 0 ? 0 : INFINITY};
    const double doubled[] = {log(margin), p->derived[1], p->derived[2]};
    double excess = exp(log_mean_over_size(mixing, doubled)), square = excess - 2 * p->mean / r;
    const double least_share = 0.1; /* at which the subtraction costs one digit */
    if (!(square >= least_share * excess))
        square = exp(log_average(mixing, p, SQUARED_ODDS, 0));
    return (zi_moments){p->mean, p->mean + r * (r + 1) * square - p->mean * p->mean};
}

double zi_mixture_draw(const zi_mixing *mixing, const zi_parameters *p, zi_random *random)
{
    integrand self;
    vec_taylor log_x, unused;
    start_row(&self, mixing, p);
    mixing->at(value_only, &self.terms, vec_splat(mixing->draw_w(&self.terms, random)), &log_x,
               &unused);
    return p->size == 0 ? 0
                        : zi_random_nb(random, p->size * expm1(exp(log_x.d[ZI_D0][0])), p->size);
}
