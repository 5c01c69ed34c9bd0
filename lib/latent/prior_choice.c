/* Chooses each parameter's prior: the narrowest of the user's rules, or else the default. */
#include "latent/column_summary.h"
#include "latent/joint_prior.h"
#include "likelihood/problem.h"

#include <math.h>

/* The prior standard deviation of a change in a predictor between two typical rows. */
static const double typical_change = 2.5;
/* No one scale suits a long-tailed column, so its slope's prior has a long tail too: Student's t
 * with the fewest degrees of freedom that leave a finite variance. */
static const double long_tail_df = 3;
/* These keep a zero part's probability, and a family's shape, off the ends of their ranges. */
static const double zero_intercept_sd = 2, shape_sd = 1.5;
/* A spread is unlikely to move a predictor by more than this: a factor of 20 in a mean. */
static const double large_spread = 3, unlikely = 0.05;
/* P(rho > 0) for an autocorrelation, and P(dependence is weak) for a spatial proportion. */
static const double positive_autocorrelation = 0.75, weak_dependence_probability = 2.0 / 3;
/* LKJ's eta: the least whole value at which correlations of 1 and -1 have no density. */
static const double correlation_shape = 2;
/* Sums of exp() stay finite below this. */
static const double most_exponent = 600;

typedef struct {
    zi_prior *prior;
    zi_pool *pool;
    const zi_bayes_options *options;
    const zi_blocked_rows *model;
    bool used[ZI_MAX_PRIORS];
    double *form; /* scratch for a linear form in one part */
} chooser;

/* Without an intercept, a column's distance from 0 matters too. */
static double typical_distance(const zi_column_summary *column, bool has_intercept)
{
    return has_intercept && column->distance > 0 ? column->distance
                                                 : fmax(column->distance, fabs(column->centre));
}

/* A parameter, as rules see it. A matrix's correlations answer to each other's names. */
typedef struct {
    int parameter_class;
    int32_t part;
    const char *name;
    const zi_hyper *siblings;
    int64_t sibling_count;
} subject;

static bool has_name(const subject *parameter, const char *name)
{
    for (int64_t k = 0; k < parameter->sibling_count; k++)
        if (parameter->siblings[k].role == ZI_HYPER_CORRELATION &&
            strcmp(parameter->siblings[k].name, name) == 0)
            return true;
    return strcmp(parameter->name, name) == 0;
}

static bool covers(const zi_prior_rule *rule, const char *name, const subject *parameter)
{
    bool is_intercept = parameter->parameter_class == ZIC_CLASS_INTERCEPT;
    bool is_theta = is_intercept && parameter->part == ZIC_PART_DISPERSION;
    bool is_hyper = parameter->parameter_class >= ZIC_CLASS_SD;
    if ((name && !has_name(parameter, name)) ||
        !(rule->part == ZIC_PART_ANY || rule->part == parameter->part ||
          (rule->part == ZIC_PART_LATENT && is_hyper)))
        return false;
    if (rule->parameter_class == ZIC_CLASS_THETA)
        return is_theta;
    if (rule->parameter_class == ZIC_CLASS_COEF && is_intercept)
        return name && !(is_theta && rule->part == ZIC_PART_ANY);
    return rule->parameter_class == parameter->parameter_class &&
           !(is_theta && rule->part == ZIC_PART_ANY);
}

static const zi_prior_rule *find_rule(chooser *self, const subject *parameter)
{
    const zi_prior_rule *best = NULL;
    int best_rank = 0;
    for (int32_t k = 0; k < self->options->rule_count; k++) {
        const zi_prior_rule *rule = &self->options->rules[k];
        if (!covers(rule, rule->name < 0 ? NULL : self->options->names + rule->name, parameter))
            continue;
        self->used[k] = true;
        bool has_part = (rule->part != ZIC_PART_ANY && rule->part != ZIC_PART_LATENT) ||
                        rule->parameter_class == ZIC_CLASS_THETA;
        int rank = 2 * (rule->name >= 0) + has_part;
        if (rank >= best_rank) {
            best = rule;
            best_rank = rank;
        }
    }
    return best;
}

/* Adds a factor on `law`, whose linear form is self->form from the coordinate `first` on. A
 * proportion's distance comes in factor.scalar. */
static zic_status add_factor(chooser *self, zi_prior_factor factor, const zi_prior_law *law,
                             int domain, int64_t first, int64_t width, zic_error **error)
{
    for (int64_t k = 0; k < width; k++)
        factor.count += self->form[k] != 0;
    factor.index = ZI_NEW(self->pool, int64_t, factor.count);
    factor.weight = ZI_NEW(self->pool, double, factor.count);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (int64_t k = 0, taken = 0; k < width; k++)
        if (self->form[k] != 0) {
            factor.index[taken] = first + k;
            factor.weight[taken++] = self->form[k];
        }
    ZI_REQUIRE(zi_scalar_prior_init(&factor.scalar, law, domain, factor.scalar.distance),
               "the prior %s(%g, %g) cannot apply to `%s`, as it has no mass on its range; a pc "
               "prior needs u > 0; for an autocorrelation alpha > sqrt((1 - u) / 2), and at uneven "
               "times beta instead; for CAR and BYM2 u < 1",
               zi_prior_kinds[law->kind].name, law->at[0], law->at[1], factor.name);
    self->prior->factors[self->prior->factor_count++] = factor;
    return ZIC_OK;
}

/* form += multiple times the user's coefficient behind the part's coordinate j. */
static void add_to_form(chooser *self, const zi_standardised_part *part, int64_t j, double multiple)
{
    zi_standardisation_add_form(part, j, multiple, self->form);
    for (int64_t k = j; k < part->width; k++)
        if (self->model->basis.aliased[part->first + k])
            self->form[k] = 0;
}

/* log mean exp(offset) - mean offset. Unequal exposures make the pooled rate, sum y / sum exposure,
 * this much lower on the log scale than the mean count over the typical exposure. */
static double exposure_spread(const zi_blocked_rows *model)
{
    int64_t column = model->parts[ZI_COUNT].offset;
    if (column < 0 || model->kernel.family->needs_trials)
        return 0;
    double sum = 0, mean = model->totals.offset[ZI_COUNT] / model->totals.weight;
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++)
            sum += zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT)[i] *
                   exp(fmin(zi_blocked_rows_column(model, b, column)[i] - mean, most_exponent));
    return log(sum / model->totals.weight);
}

/* `start` is the user's coefficient in a model that has the counts' level and no slopes. */
static zi_prior_law default_coefficient(const chooser *self, int predictor, bool is_intercept,
                                        const zi_column_summary *column, double start)
{
    const zi_totals *totals = &self->model->totals;
    bool has_intercept = self->model->basis.parts[predictor].has_intercept;
    if (!is_intercept) {
        double location = has_intercept || predictor != ZI_COUNT ? 0 : start;
        double scale = typical_change / typical_distance(column, has_intercept);
        return column->long_tailed
                   ? (zi_prior_law){ZIC_PRIOR_STUDENT_T, {long_tail_df, location, scale}}
                   : (zi_prior_law){ZIC_PRIOR_NORMAL, {location, scale}};
    }
    double own_sd = predictor < ZI_DISPERSION
                        ? 0
                        : self->model->kernel.family->extras[predictor - ZI_DISPERSION].prior_sd;
    if (own_sd > 0)
        return (zi_prior_law){ZIC_PRIOR_NORMAL, {start * column->mean, own_sd}};
    switch (predictor) {
    case ZI_COUNT:
        return (zi_prior_law){
            ZIC_PRIOR_NORMAL,
            {start * column->mean - exposure_spread(self->model), typical_change}};
    case ZI_ZERO:
        return (zi_prior_law){ZIC_PRIOR_NORMAL,
                              {0 - totals->offset[ZI_ZERO] / totals->weight, zero_intercept_sd}};
    case ZI_DISPERSION:
        return (zi_prior_law){
            ZIC_PRIOR_PC,
            {large_spread * exp(totals->offset[ZI_DISPERSION] / totals->weight / 2), unlikely}};
    default:
        return (zi_prior_law){ZIC_PRIOR_NORMAL, {0, shape_sd}};
    }
}

static zic_status add_coefficient(chooser *self, int predictor, int64_t j, const char *name,
                                  const zi_column_summary *columns, const double *start,
                                  zic_error **error)
{
    const zi_standardisation *basis = &self->model->basis;
    const zi_standardised_part *part = &basis->parts[predictor];
    bool is_intercept = j == 0 && part->has_intercept;
    subject parameter = {is_intercept && predictor < ZI_SHAPE ? ZIC_CLASS_INTERCEPT
                                                              : ZIC_CLASS_COEF,
                         predictor >= ZI_SHAPE ? ZIC_PART_DISPERSION : predictor, name};
    const zi_prior_rule *rule = find_rule(self, &parameter);
    if (basis->aliased[part->first + j])
        return ZIC_OK;
    const zi_column_summary *column = &columns[part->column[j]];
    zi_prior_factor factor = {parameter.part, name,
                              is_intercept && !(rule && rule->parameter_class == ZIC_CLASS_COEF),
                              rule ? rule->law
                                   : default_coefficient(self, predictor, is_intercept, column,
                                                         start[part->first + part->column[j]])};
    zi_fill(self->form, 0, part->width);
    add_to_form(self, part, j, factor.centred ? column->mean : 1);
    self->prior->log_jacobian += log(fabs(self->form[j]));
    /* The default is about the pooled rate, which says little of a point that few rows are near. */
    for (int64_t k = 1; factor.centred && k < part->width; k++)
        if (!basis->aliased[part->first + k])
            add_to_form(self, part, k,
                        rule ? columns[part->column[k]].mean : columns[part->column[k]].centre);
    bool is_theta =
        rule ? rule->parameter_class == ZIC_CLASS_THETA : factor.stated.kind == ZIC_PRIOR_PC;
    return add_factor(self, factor, &factor.stated, is_theta ? ZI_DOMAIN_THETA : ZI_DOMAIN_REAL,
                      part->first, part->width, error);
}

static zic_status add_part(chooser *self, const zic_design *design, int predictor,
                           const double *start, zic_error **error)
{
    const zi_design_part *source = zi_predictor_part(design, predictor);
    const zi_standardised_part *part = &self->model->basis.parts[predictor];
    zi_column_summary *columns = ZI_NEW(self->pool, zi_column_summary, part->width);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    ZI_CHECK(zi_summarise_columns(self->model, source, part->width, columns, error));
    for (int64_t j = 0; j < part->width; j++)
        ZI_CHECK(add_coefficient(self, predictor, j,
                                 predictor >= ZI_SHAPE ? zi_shape_name(predictor)
                                                       : source->names[part->column[j]],
                                 columns, start, error));
    return ZIC_OK;
}

/* The distance of a proportion from independence; NULL if `hyper` has none. */
static zic_status find_distance(chooser *self, const zi_term *term, const zi_hyper *hyper,
                                const zi_distance_table **distance, zic_error **error)
{
    *distance = NULL;
    if (!hyper->has_distance)
        return ZIC_OK;
    zi_distance_table *table = ZI_NEW(self->pool, zi_distance_table, 1);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    ZI_CHECK(term->kind->distance(term, table, error));
    *distance = table->count > 0 ? table : NULL;
    return ZIC_OK;
}

static zic_status add_hyper(chooser *self, const zi_term *term, const zi_hyper *hyper,
                            int64_t coordinate, zic_error **error)
{
    const struct {
        int parameter_class, domain;
        zi_prior_law law;
    } roles[] = {
        [ZI_HYPER_SD] = {ZIC_CLASS_SD,
                         ZI_DOMAIN_SD,
                         {ZIC_PRIOR_PC, {large_spread * hyper->scale, unlikely}}},
        [ZI_HYPER_RANGE] = {ZIC_CLASS_RANGE, ZI_DOMAIN_RANGE, {ZIC_PRIOR_PC, {hyper->scale, 0.5}}},
        [ZI_HYPER_PROPORTION] = {ZIC_CLASS_RHO, ZI_DOMAIN_UNIT, {ZIC_PRIOR_BETA, {1, 1}}},
        [ZI_HYPER_AUTOCORRELATION] = {ZIC_CLASS_RHO,
                                      ZI_DOMAIN_SIGNED,
                                      {ZIC_PRIOR_PC, {0, positive_autocorrelation}}},
        [ZI_HYPER_CORRELATION] = {ZIC_CLASS_COR,
                                  ZI_DOMAIN_SIGNED,
                                  {ZIC_PRIOR_LKJ, {correlation_shape}}},
        [ZI_HYPER_REAL] = {-1, ZI_DOMAIN_REAL}, /* in no class of the user's */
    };
    bool in_matrix = hyper->role == ZI_HYPER_CORRELATION;
    subject parameter = {roles[hyper->role].parameter_class, hyper->part, hyper->name, term->hypers,
                         in_matrix ? term->hyper_count : 0};
    const zi_prior_rule *rule = find_rule(self, &parameter);
    zi_prior_factor factor = {ZIC_PART_LATENT, hyper->name, hyper->centred,
                              rule           ? rule->law
                              : hyper->prior ? *hyper->prior
                                             : roles[hyper->role].law};
    if (rule == NULL || rule->law.kind == ZIC_PRIOR_PC)
        ZI_CHECK(find_distance(self, term, hyper, &factor.scalar.distance, error));
    /* A proportion stays uniform only where this prior would not favour independence. */
    zi_prior_law weak_dependence = {ZIC_PRIOR_PC, {hyper->scale, weak_dependence_probability}};
    if (rule == NULL &&
        zi_scalar_prior_init(&factor.scalar, &weak_dependence, ZI_DOMAIN_UNIT,
                             factor.scalar.distance) &&
        factor.scalar.rate > 0)
        factor.stated = weak_dependence;
    double shape = factor.stated.at[0] + hyper->scale;
    self->form[0] = 1;
    return add_factor(self, factor,
                      in_matrix ? &(zi_prior_law){ZIC_PRIOR_BETA, {shape, shape}} : &factor.stated,
                      roles[hyper->role].domain, coordinate, 1, error);
}

/* A name in a part that the law lacks is no fault, so that one spec serves a comparison. */
static zic_status check_names(const chooser *self, zic_error **error)
{
    for (int32_t k = 0; k < self->options->rule_count; k++) {
        const zi_prior_rule *rule = &self->options->rules[k];
        bool absent = rule->part >= 0 && rule->part < ZIC_PART_LATENT &&
                      !self->model->kernel.uses[rule->part];
        ZI_REQUIRE(rule->name < 0 || self->used[k] || absent,
                   "a prior names `%s`, but the model has no such parameter in that class and part",
                   self->options->names + rule->name);
    }
    return ZIC_OK;
}

zic_status zi_prior_init(zi_prior *prior, zi_pool *pool, const zi_bayes_options *options,
                         const zi_blocked_rows *model, const zic_design *design,
                         const zi_terms *terms, zic_error **error)
{
    int64_t n = model->basis.size, size = n + (terms ? terms->hyper_count : 0);
    *prior = (zi_prior){.size = size, .factors = ZI_NEW(pool, zi_prior_factor, size)};
    chooser self = {prior, pool, options, model, .form = ZI_NEW(pool, double, n + 1)};
    double *start = ZI_NEW(pool, double, n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_problem_start(&(zi_problem){&model->kernel, &model->basis, &model->totals}, self.form);
    zi_standardisation_to_user(&model->basis, self.form, start);
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        ZI_CHECK(add_part(&self, design, predictor, start, error));
    for (int64_t t = 0; terms && t < terms->count; t++)
        for (int64_t k = 0; k < terms->terms[t].hyper_count; k++)
            ZI_CHECK(add_hyper(&self, &terms->terms[t], &terms->terms[t].hypers[k],
                               n + terms->first_hyper[t] + k, error));
    return check_names(&self, error);
}
