#include "prior/distribution.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    BISECTIONS = 100 /* more than a double has digits */
};

/* Within these GSL's t distribution takes no path that can fail. */
static const double least_df = 0.1, most_df = 1000, most_t = 1e100;

const zi_prior_kind zi_prior_kinds[ZI_PRIOR_KINDS] = {
    [ZIC_PRIOR_NORMAL] = {"normal", 2, "a mean and a positive standard deviation"},
    [ZIC_PRIOR_STUDENT_T] =
        {"student_t", 3, "degrees of freedom from 0.1 to 1000, a location and a positive scale"},
    [ZIC_PRIOR_EXPONENTIAL] = {"exponential", 1, "a positive rate"},
    [ZIC_PRIOR_GAMMA] = {"gamma", 2, "a positive shape and rate"},
    [ZIC_PRIOR_BETA] = {"beta", 2, "two positive shapes"},
    [ZIC_PRIOR_LKJ] = {"lkj", 1, "a positive eta"},
    [ZIC_PRIOR_PC] = {"pc", 2, "a limit and a probability between 0 and 1"},
};

bool zi_prior_law_is_valid(const zi_prior_law *law)
{
    const double *at = law->at;
    if (!isfinite(at[0] + at[1] + at[2]))
        return false;
    switch (law->kind) {
    case ZIC_PRIOR_NORMAL:
        return at[1] > 0;
    case ZIC_PRIOR_STUDENT_T:
        return at[0] >= least_df && at[0] <= most_df && at[2] > 0;
    case ZIC_PRIOR_PC:
        return at[1] > 0 && at[1] < 1;
    default:
        return at[0] > 0 && (zi_prior_kinds[law->kind].length == 1 || at[1] > 0);
    }
}

static bool is_positive(int domain)
{
    return domain >= ZI_DOMAIN_THETA && domain <= ZI_DOMAIN_RANGE;
}

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

static double upper_tail(const zi_prior_law *law, double x)
{
    if (law->kind == ZIC_PRIOR_NORMAL)
        return erfc((x - law->at[0]) / law->at[1] * M_SQRT1_2) / 2;
    return gsl_cdf_tdist_Q(fmin(fmax((x - law->at[1]) / law->at[2], -most_t), most_t), law->at[0]);
}

static double log_mass(const zi_prior_law *law, int domain)
{
    if (domain == ZI_DOMAIN_REAL)
        return 0;
    return log(upper_tail(law, domain == ZI_DOMAIN_SIGNED ? -1 : 0) -
               (is_positive(domain) ? 0 : upper_tail(law, 1)));
}

/* A positive parameter's distance from its base model is exp(power t): Simpson and others (2017)
 * for a standard deviation, and Fuglstad and others (2019) for a range in the plane. */
static double distance_power(int domain)
{
    return domain == ZI_DOMAIN_SD ? 1 : domain == ZI_DOMAIN_RANGE ? -1 : -0.5;
}

/* P(d < distance) under an exponential density that is cut off at `greatest`. */
static double truncated_mass(double rate, double distance, double greatest)
{
    return rate < 0 ? 1 - expm1(rate * (greatest - distance)) / expm1(rate * greatest)
                    : expm1(-rate * distance) / expm1(-rate * greatest);
}

/* Finds the rate that gives P(d < distance) = alpha, and returns the density's log constant. On a
 * bounded range an alpha below distance / greatest has a negative rate, as R-INLA's default for
 * BYM2, pc(0.5, 0.5), has on most graphs. */
static double bind_truncated(zi_scalar_prior *prior, double distance, double greatest, double alpha)
{
    if (!(distance > 0 && distance < greatest))
        return NAN;
    /* The rates that would give alpha without the cut, from either end, bracket the answer. */
    bool rising = alpha < distance / greatest;
    double low = rising ? log(alpha) / (greatest - distance) : 0;
    double high = rising ? 0 : -log1p(-alpha) / distance;
    for (int round = 0; round < BISECTIONS; round++) {
        prior->rate = (low + high) / 2;
        *(truncated_mass(prior->rate, distance, greatest) < alpha ? &low : &high) = prior->rate;
    }
    return log(prior->rate / -expm1(-prior->rate * greatest));
}

static double bind_complexity(zi_scalar_prior *prior)
{
    double u = prior->law.at[0], alpha = prior->law.at[1];
    const zi_distance_table *distance = prior->distance;
    /* An autocorrelation's distance from 1 is sqrt(1 - rho) (Sorbye and Rue 2017). */
    if (prior->domain == ZI_DOMAIN_SIGNED)
        return alpha > sqrt((1 - u) / 2) ? bind_truncated(prior, sqrt(1 - u), M_SQRT2, alpha) : NAN;
    if (prior->domain == ZI_DOMAIN_UNIT)
        return distance && u > 0 && u < 1
                   ? bind_truncated(prior, zi_distance_at(distance, log(u / (1 - u))).d,
                                    distance->greatest, alpha)
                   : NAN;
    prior->rate = -log(alpha) * (prior->domain == ZI_DOMAIN_RANGE ? u : 1 / u);
    return is_positive(prior->domain) ? log(prior->rate * fabs(distance_power(prior->domain)))
                                      : NAN;
}

static double log_constant(zi_scalar_prior *prior)
{
    const zi_prior_law *law = &prior->law;
    const double *at = law->at;
    switch (law->kind) {
    case ZIC_PRIOR_NORMAL:
        return -log(at[1] * sqrt(2 * M_PI)) - log_mass(law, prior->domain);
    case ZIC_PRIOR_STUDENT_T:
        return log_gamma((at[0] + 1) / 2) - log_gamma(at[0] / 2) - log(at[2] * sqrt(at[0] * M_PI)) -
               log_mass(law, prior->domain);
    case ZIC_PRIOR_EXPONENTIAL:
        return is_positive(prior->domain) ? log(at[0]) : NAN;
    case ZIC_PRIOR_GAMMA:
        return is_positive(prior->domain) ? at[0] * log(at[1]) - log_gamma(at[0]) : NAN;
    case ZIC_PRIOR_BETA:
        return prior->domain < ZI_DOMAIN_UNIT
                   ? NAN
                   : log_gamma(at[0] + at[1]) - log_gamma(at[0]) - log_gamma(at[1]) +
                         (prior->domain == ZI_DOMAIN_SIGNED ? M_LN2 : 0);
    case ZIC_PRIOR_PC:
        return bind_complexity(prior);
    default:
        return NAN;
    }
}

bool zi_scalar_prior_init(zi_scalar_prior *prior, const zi_prior_law *law, int domain,
                          const zi_distance_table *distance)
{
    *prior = (zi_scalar_prior){*law, domain, distance};
    prior->log_constant = log_constant(prior);
    return isfinite(prior->log_constant);
}

/* The parameter v at t, with dv / dt, its log and that log's derivative. A bounded one lies the
 * share p = 1 - q of the way along its range, where p is the logistic function of `pace` t. */
typedef struct {
    double v, dv, log_dv, log_dv_slope;
    double pace, p, q, log_p, log_q;
} natural;

static natural natural_at(int domain, double t)
{
    if (domain == ZI_DOMAIN_REAL)
        return (natural){t, 1, 0, 0};
    if (is_positive(domain))
        return (natural){exp(t), exp(t), t, 1};
    double pace = domain == ZI_DOMAIN_UNIT ? 1 : 2;
    double log_p = fmin(pace * t, 0) - log1p(exp(-fabs(pace * t))), log_q = log_p - pace * t;
    double p = exp(log_p), q = exp(log_q);
    return (natural){.v = domain == ZI_DOMAIN_UNIT ? p : p - q,
                     .dv = pace * pace * p * q,
                     .log_dv = 2 * log(pace) + log_p + log_q,
                     .log_dv_slope = pace * (q - p),
                     .pace = pace,
                     .p = p,
                     .q = q,
                     .log_p = log_p,
                     .log_q = log_q};
}

/* An exponential density on the distance d, times |dd / dt|. */
static double complexity_at(const zi_scalar_prior *prior, double t, natural x, double *slope)
{
    if (prior->domain == ZI_DOMAIN_SIGNED) {
        double distance = sqrt(2 * x.q);
        *slope = (prior->rate * distance - 1) * x.p + 2 * x.q;
        return (M_LN2 + x.log_q) / 2 + x.log_p - prior->rate * distance;
    }
    if (prior->domain == ZI_DOMAIN_UNIT) {
        zi_distance_point at = zi_distance_at(prior->distance, t);
        *slope = at.log_rise_slope - prior->rate * exp(at.log_rise);
        return at.log_rise - prior->rate * at.d;
    }
    double power = distance_power(prior->domain), distance = exp(power * t);
    *slope = power * (1 - prior->rate * distance);
    return power * t - prior->rate * distance;
}

static double kernel_at(const zi_scalar_prior *prior, double t, double *slope)
{
    const double *at = prior->law.at;
    natural x = natural_at(prior->domain, t);
    switch (prior->law.kind) {
    case ZIC_PRIOR_NORMAL: {
        double z = (x.v - at[0]) / at[1];
        *slope = x.log_dv_slope - z / at[1] * x.dv;
        return x.log_dv - z * z / 2;
    }
    case ZIC_PRIOR_STUDENT_T: {
        double z = (x.v - at[1]) / at[2];
        *slope = x.log_dv_slope - (at[0] + 1) * z / (at[0] + z * z) / at[2] * x.dv;
        return x.log_dv - (at[0] + 1) / 2 * log1p(z * z / at[0]);
    }
    case ZIC_PRIOR_EXPONENTIAL:
        *slope = 1 - at[0] * x.v;
        return t - at[0] * x.v;
    case ZIC_PRIOR_GAMMA:
        *slope = at[0] - at[1] * x.v;
        return at[0] * t - at[1] * x.v;
    case ZIC_PRIOR_BETA:
        *slope = x.pace * (at[0] * x.q - at[1] * x.p);
        return at[0] * x.log_p + at[1] * x.log_q;
    default:
        return complexity_at(prior, t, x, slope);
    }
}

double zi_scalar_prior_at(const zi_scalar_prior *prior, double t, double *slope)
{
    return prior->log_constant + kernel_at(prior, t, slope);
}

void zi_prior_law_describe(const zi_prior_law *law, int domain, zi_text *text)
{
    static const char *const events[] = {[ZI_DOMAIN_THETA] = "1 / sqrt(theta) >",
                                         [ZI_DOMAIN_SD] = "sd >",
                                         [ZI_DOMAIN_RANGE] = "range <",
                                         [ZI_DOMAIN_UNIT] = "proportion <",
                                         [ZI_DOMAIN_SIGNED] = "rho >"};
    const zi_prior_kind *kind = &zi_prior_kinds[law->kind];
    for (int k = 0; k < kind->length; k++)
        zi_text_add(text, "%s%s%.4g", k == 0 ? kind->name : "", k == 0 ? "(" : ", ", law->at[k]);
    zi_text_add(text, ")");
    if (law->kind == ZIC_PRIOR_PC && events[domain])
        zi_text_add(text, ": P(%s %.4g) = %.4g", events[domain], law->at[0], law->at[1]);
    else if (law->kind <= ZIC_PRIOR_STUDENT_T && domain != ZI_DOMAIN_REAL)
        zi_text_add(text, is_positive(domain) ? " above 0" : " within its range");
}
