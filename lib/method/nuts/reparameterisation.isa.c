#include "method/nuts/reparameterisation.h"

#include "simd/vec.h"

static void exponentiate(int padded, double *x)
{
    for (int i = 0; i < padded; i += VEC_LANES)
        vec_store(x + i, vec_exp(vec_load(x + i)));
}

static double invert(int padded, zi_whitener *whitener)
{
    vec sum = {0};
    for (int i = 0; i < padded; i += VEC_LANES) {
        vec d = vec_load(whitener->factor + i), root = 1 / vec_sqrt(d);
        vec_store(whitener->inverse_root + i, root);
        vec_store(whitener->inverse_d + i, root * root);
        sum += vec_log(d);
    }
    return vec_sum(sum);
}

static void mix(int padded, const zi_whitener *whitener, const double *y, const double *z,
                double *w)
{
    for (int i = 0; i < padded; i += VEC_LANES) {
        vec root = vec_load(whitener->inverse_root + i);
        vec_store(w + i, root * (root * vec_load(y + i) + vec_load(z + i)));
    }
}

static void unmix(int padded, const zi_whitener *whitener, const double *y, const double *z,
                  const double *bar_w, double *bar_z, double *bar_d, double *bar_y)
{
    for (int i = 0; i < padded; i += VEC_LANES) {
        vec root = vec_load(whitener->inverse_root + i), in_z = root * vec_load(bar_w + i);
        vec in_d = in_z * root * root * (root * vec_load(y + i) + vec_load(z + i) / 2);
        vec_store(bar_z + i, vec_load(bar_z + i) + in_z);
        vec_store(bar_d + i, vec_load(bar_d + i) - in_d);
        vec_store(bar_y + i, root * in_z);
    }
}

const zi_reparameterisation_ops ZI_ISA(zi_reparameterisation_ops) = {exponentiate, invert, mix,
                                                                     unmix};
