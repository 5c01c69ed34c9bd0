/* With the predictors at mean + L t and r = l - site, the tilted distribution is the standard
 * normal times exp(r). By Stein's identity its mean is m = E dr/dt, and its covariance is I - B
 * with B = m m' - E (dr/dt) t'. Unlike the moments themselves these keep their digits as L goes to
 * 0. Matching them changes the site's slope at the mean by L'^-1 (I - B)^-1 m, and its precision by
 * L'^-1 (I - B)^-1 B L^-1. Vectors run along the rows. */
#include "method/propagation/sites.h"

#include "simd/vec.h"

enum {
    D = ZI_DESIGN_PARTS
};

/* Added to each variance, so that L can be inverted where an SD is 0. */
static const double least_variance = 1e-9;

/* One update changes a variance by at most this factor, which only matters far from the end. */
static const double most_variance_ratio = 8;

/* The predictors that one integral covers, by their places among the entering ones. */
typedef struct {
    int count, place[D];
} subset;

/* The sums over nodes are of exp(r) times 1, each score less its value at the mean, and dr/dt t'.
 */
typedef struct {
    VEC_BLOCK(root[D][D]);    /* L */
    VEC_BLOCK(site_slope[D]); /* at the mean */
    VEC_BLOCK(centre_value);
    VEC_BLOCK(centre_slope[ZI_PREDICTORS]);
    VEC_BLOCK(predictor[D]);
    VEC_BLOCK(mass);
    VEC_BLOCK(slope[ZI_PREDICTORS]);
    VEC_BLOCK(first[D]);
    VEC_BLOCK(second[D][D]);
} integral;

VEC_INLINE vec precision_at(const zi_site_update *self, subset set, int a, int b, int i)
{
    return vec_load(self->sites.precision[set.place[a]][set.place[b]] + i);
}

VEC_INLINE vec mean_at(const zi_site_update *self, subset set, int a, int i)
{
    return vec_load(self->rows.predictor[self->entering[set.place[a]]] + i);
}

VEC_INLINE void start(const zi_site_update *self, subset set, int d, integral *sums)
{
    FOR_LANES(i, self->rows.count)
    {
        vec l[D][D];
        for (int a = 0; a < d; a++) {
            vec slope = vec_load(self->sites.linear[set.place[a]] + i);
            for (int b = 0; b < d; b++) {
                slope -= precision_at(self, set, a, b, i) * mean_at(self, set, b, i);
                vec_store(sums->second[a][b] + i, vec_splat(0));
            }
            for (int b = 0; b <= a; b++) {
                vec left = vec_load(
                    self->covariance[set.place[a] * self->entering_count + set.place[b]] + i);
                for (int k = 0; k < b; k++)
                    left -= l[a][k] * l[b][k];
                l[a][b] =
                    a == b ? vec_sqrt(vec_at_least(left, 0) + least_variance) : left / l[b][b];
                vec_store(sums->root[a][b] + i, l[a][b]);
            }
            vec_store(sums->site_slope[a] + i, slope);
            vec_store(sums->first[a] + i, vec_splat(0));
        }
        vec_store(sums->mass + i, vec_splat(0));
        for (int c = 0; c < ZI_PREDICTORS; c++)
            vec_store(sums->slope[c] + i, vec_splat(0));
    }
}

VEC_INLINE vec shift_at(const integral *sums, const double *t, int a, int i)
{
    vec shift = {0};
    for (int b = 0; b <= a; b++)
        shift += vec_load(sums->root[a][b] + i) * t[b];
    return shift;
}

VEC_INLINE void add_node(const zi_site_update *self, subset set, int d, const double *t,
                         double log_weight, integral *sums)
{
    zi_rows rows = self->rows;
    for (int a = 0; a < d; a++) {
        rows.predictor[self->entering[set.place[a]]] = sums->predictor[a];
        FOR_LANES(i, rows.count)
        vec_store(sums->predictor[a] + i, mean_at(self, set, a, i) + shift_at(sums, t, a, i));
    }
    const zi_jet *jet = zi_kernel_evaluate(self->kernel, &rows, 1, self->work);
    FOR_LANES(i, rows.count)
    {
        vec shift[D], residual[D];
        vec r = log_weight + vec_load(jet->at[ZI_D0] + i) - vec_load(sums->centre_value + i);
        for (int a = 0; a < d; a++)
            shift[a] = shift_at(sums, t, a, i);
        for (int a = 0; a < d; a++) {
            vec bend = {0}, slope = vec_load(sums->site_slope[a] + i);
            for (int b = 0; b < d; b++)
                bend += precision_at(self, set, a, b, i) * shift[b];
            r -= shift[a] * (slope - bend / 2);
            residual[a] = vec_load(jet->at[ZI_D1(self->entering[set.place[a]])] + i) - slope + bend;
        }
        /* A node at which the likelihood underflows has no mass, whatever its scores. */
        vec mass = vec_exp_bounded(r), none = {0};
        vec_mask counts = mass > 0;
        vec_store(sums->mass + i, vec_load(sums->mass + i) + vec_select(counts, mass, none));
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (self->slope[c]) {
                vec gap = vec_load(jet->at[ZI_D1(c)] + i) - vec_load(sums->centre_slope[c] + i);
                vec_store(sums->slope[c] + i,
                          vec_load(sums->slope[c] + i) + vec_select(counts, mass * gap, none));
            }
        for (int a = 0; a < d; a++) {
            vec along = {0};
            for (int b = a; b < d; b++)
                along += vec_load(sums->root[b][a] + i) * residual[b];
            along = vec_select(counts, mass * along, none);
            vec_store(sums->first[a] + i, vec_load(sums->first[a] + i) + along);
            for (int b = 0; b < d; b++)
                vec_store(sums->second[a][b] + i, vec_load(sums->second[a][b] + i) + along * t[b]);
        }
    }
}

/* x becomes L'^-1 x. */
VEC_INLINE void solve_transposed(const integral *sums, int d, int i, vec *x)
{
    for (int a = d; a-- > 0;) {
        for (int b = a + 1; b < d; b++)
            x[a] -= vec_load(sums->root[b][a] + i) * x[b];
        x[a] /= vec_load(sums->root[a][a] + i);
    }
}

/* The columns of `right`, B and then m, are multiplied by (I - B)^-1, by Gauss-Jordan elimination.
 */
VEC_INLINE void divide_by_covariance(int d, vec right[D + 1][D])
{
    vec c[D][D];
    for (int a = 0; a < d; a++)
        for (int b = 0; b < d; b++)
            c[a][b] = (a == b ? 1.0 : 0.0) - right[b][a];
    for (int a = 0; a < d; a++) {
        vec pivot =
            vec_at_most(vec_at_least(c[a][a], 1 / most_variance_ratio), most_variance_ratio);
        for (int k = 0; k < d; k++)
            c[a][k] /= pivot;
        for (int k = 0; k <= d; k++)
            right[k][a] /= pivot;
        for (int b = 0; b < d; b++) {
            vec multiple = b == a ? vec_splat(0) : c[b][a];
            for (int k = 0; k < d; k++)
                c[b][k] -= multiple * c[a][k];
            for (int k = 0; k <= d; k++)
                right[k][b] -= multiple * right[k][a];
        }
    }
}

VEC_INLINE void finish(const zi_site_update *self, subset set, int d, const integral *sums)
{
    FOR_LANES(i, self->rows.count)
    {
        vec mass = vec_load(sums->mass + i), mismatch = vec_load(self->mismatch + i);
        vec change[D + 1][D], *m = change[d], row[D];
        vec_store(self->value + i, vec_load(self->value + i) + vec_log(mass));
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (self->slope[c])
                vec_store(self->slope[c] + i,
                          vec_load(self->slope[c] + i) + vec_load(sums->slope[c] + i) / mass);
        for (int a = 0; a < d; a++)
            m[a] = vec_load(sums->first[a] + i) / mass;
        for (int a = 0; a < d; a++) {
            mismatch += m[a] * m[a];
            for (int b = 0; b < d; b++) {
                vec both = vec_load(sums->second[a][b] + i) + vec_load(sums->second[b][a] + i);
                change[a][b] = m[a] * m[b] - both / (2 * mass);
                mismatch += change[a][b] * change[a][b] / 2;
            }
        }
        vec_store(self->mismatch + i, mismatch);
        divide_by_covariance(d, change);
        for (int k = 0; k <= d; k++)
            solve_transposed(sums, d, i, change[k]);
        for (int a = 0; a < d; a++) {
            vec linear = m[a];
            for (int b = 0; b < d; b++)
                row[b] = change[b][a];
            solve_transposed(sums, d, i, row);
            for (int b = 0; b < d; b++) {
                vec_store(self->change.precision[set.place[a]][set.place[b]] + i, row[b]);
                linear += row[b] * mean_at(self, set, b, i);
            }
            vec_store(self->change.linear[set.place[a]] + i, linear);
        }
    }
}

VEC_INLINE void integrate(const zi_site_update *self, subset set, int d, integral *sums)
{
    int points = 1;
    for (int a = 0; a < d; a++)
        points *= self->rules[set.place[a]].count;
    start(self, set, d, sums);
    for (int k = 0; k < points; k++) {
        double t[D], log_weight = 0;
        for (int a = 0, rest = k; a < d; a++) {
            const zi_site_rule *rule = &self->rules[set.place[a]];
            t[a] = rule->node[rest % rule->count];
            log_weight += rule->log_weight[rest % rule->count];
            rest /= rule->count;
        }
        add_node(self, set, d, t, log_weight, sums);
    }
    finish(self, set, d, sums);
}

/* Only an inflated zero ties the zero predictor to the others. In any other row the log-likelihood
 * is a sum of two parts, which are integrated one at a time. */
static void update(const zi_site_update *self)
{
    integral sums;
    int padded = zi_padded(self->rows.count);
    const zi_jet *jet = zi_kernel_evaluate(self->kernel, &self->rows, 1, self->work);
    zi_copy(sums.centre_value, jet->at[ZI_D0], padded);
    zi_copy(self->value, jet->at[ZI_D0], padded);
    zi_fill(self->mismatch, 0, padded);
    for (int c = 0; c < ZI_PREDICTORS; c++)
        if (self->slope[c]) {
            zi_copy(sums.centre_slope[c], jet->at[ZI_D1(c)], padded);
            zi_copy(self->slope[c], jet->at[ZI_D1(c)], padded);
        }
    bool tied = self->kernel->law.zeros == ZIC_ZEROS_INFLATED && !self->rows.above;
    subset sets[2] = {0};
    for (int j = 0; j < self->entering_count; j++) {
        subset *set = &sets[!tied && self->entering[j] == ZI_ZERO];
        if (self->slope[self->entering[j]])
            set->place[set->count++] = j;
    }
    /* Each dimension gets code of its own, in which the small loops are unrolled. */
    for (int k = 0; k < 2; k++)
        if (sets[k].count == 1)
            integrate(self, sets[k], 1, &sums);
        else if (sets[k].count == 2)
            integrate(self, sets[k], 2, &sums);
        else if (sets[k].count == 3)
            integrate(self, sets[k], 3, &sums);
}

const zi_site_ops ZI_ISA(zi_site_ops) = {update};
