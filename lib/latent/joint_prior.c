/* Evaluates and describes a prior. */
#include "latent/joint_prior.h"

static double form_at(const zi_prior_factor *factor, const double *x)
{
    double t = 0;
    for (int64_t k = 0; k < factor->count; k++)
        t += factor->weight[k] * x[factor->index[k]];
    return t;
}

/* The curvature only guides a search, so a difference of the exact slope serves. */
static double curvature_at(const zi_prior_factor *factor, double t)
{
    static const double step = 1e-5;
    double above, below;
    zi_scalar_prior_at(&factor->scalar, t + step, &above);
    zi_scalar_prior_at(&factor->scalar, t - step, &below);
    return (below - above) / (2 * step);
}

static void add_information(const zi_prior_factor *factor, double t, int64_t size,
                            double *information)
{
    double curvature = curvature_at(factor, t);
    for (int64_t a = 0; a < factor->count; a++)
        for (int64_t b = 0; b < factor->count; b++)
            information[factor->index[a] * size + factor->index[b]] +=
                curvature * factor->weight[a] * factor->weight[b];
}

double zi_prior_log_density(const zi_prior *prior, const double *x, double *gradient,
                            const zi_information *information)
{
    double sum = prior->log_jacobian;
    for (const zi_prior_factor *factor = prior->factors;
         factor < prior->factors + prior->factor_count; factor++) {
        double t = form_at(factor, x), slope;
        sum += zi_scalar_prior_at(&factor->scalar, t, &slope);
        for (int64_t k = 0; gradient && k < factor->count; k++)
            gradient[factor->index[k]] += slope * factor->weight[k];
        if (information)
            add_information(factor, t, prior->size, information->values);
    }
    return sum;
}

double zi_prior_curvature(const zi_prior *prior, const double *x, const double *direction)
{
    double sum = 0;
    for (const zi_prior_factor *factor = prior->factors;
         factor < prior->factors + prior->factor_count; factor++) {
        double along = form_at(factor, direction);
        sum += along != 0 ? along * along * curvature_at(factor, form_at(factor, x)) : 0;
    }
    return sum;
}

static double log_density(const void *prior, const double *x, double *gradient,
                          const zi_information *information)
{
    return zi_prior_log_density(prior, x, gradient, information);
}

zi_penalised zi_prior_penalise(const zi_prior *prior, zi_objective likelihood)
{
    return (zi_penalised){likelihood, prior, log_density};
}

/* Whether a factor is a coefficient with the same prior as the one before. */
static bool repeats(const zi_prior_factor *factor)
{
    const zi_prior_factor *before = factor - 1;
    const double *a = factor->stated.at, *b = before->stated.at;
    return factor->part == before->part && factor->part != ZIC_PART_LATENT && !before->centred &&
           factor->stated.kind == before->stated.kind && a[0] == b[0] && a[1] == b[1] &&
           a[2] == b[2];
}

/* Adds the label of the run of factors from `first`, and returns the run's end. */
static int64_t add_label(const zi_prior *prior, int64_t first, zi_text *text)
{
    const zi_prior_factor *factor = &prior->factors[first];
    int64_t end = first + 1;
    while (end < prior->factor_count && repeats(&prior->factors[end]))
        end++;
    zi_text_add(text, "%-10s %s", zic_choice_name(ZIC_CHOICE_PART, factor->part),
                factor->scalar.domain == ZI_DOMAIN_THETA ? "theta" : factor->name);
    if (end > first + 1)
        zi_text_add(text, end > first + 2 ? " to %s" : ", %s", prior->factors[end - 1].name);
    else if (factor->centred &&
             (factor->part == ZIC_PART_LATENT ||
              (first + 1 < prior->factor_count && factor[1].part == factor->part)))
        zi_text_add(text, ", centred");
    return end;
}

void zi_prior_describe(const zi_prior *prior, zi_text *text)
{
    zi_text label = {0};
    int64_t width = 0;
    zi_text_add(text, "Priors\n");
    for (int printing = 0; printing < 2; printing++)
        for (int64_t first = 0; first < prior->factor_count && !label.failed;) {
            const zi_prior_factor *factor = &prior->factors[first];
            label.length = 0;
            first = add_label(prior, first, &label);
            if (label.failed)
                break;
            width = zi_max(width, zi_string_width(label.data) + 2);
            if (!printing)
                continue;
            zi_text_add(text, "  ");
            zi_text_add_padded(text, label.data, width);
            zi_prior_law_describe(&factor->stated, factor->scalar.domain, text);
            zi_text_add(text, "\n");
        }
    text->failed |= label.failed;
    zi_text_free(&label);
}
