/* Higher orders are written first, since they read the lower ones of an argument that may be the
 * result. */
#include "density/taylor_algebra_vec.h"

#define D0(f) (f)->d[ZI_D0]
#define D1(f, a) (f)->d[ZI_D1(a)]
#define D2(f, a, b) (f)->d[ZI_D2(a, b)]
#define D3(f, a, b, c) (f)->d[ZI_D3(a, b, c)]

/* The three ways to split a third derivative into a second of g and a first of h. */
#define SPLITS(g, h) (D2(g, a, b) * D1(h, c) + D2(g, a, c) * D1(h, b) + D2(g, b, c) * D1(h, a))

void zi_taylor_set(vec_form form, vec_taylor *f, int variable, vec_curve g)
{
    vec_taylor_line(form, f, g.d[0], VEC_COUNT, 0);
    D1(f, variable) = g.d[1];
    D2(f, variable, variable) = g.d[2];
    D3(f, variable, variable, variable) = g.d[3];
}

void zi_taylor_scale(vec_form form, vec_taylor *f, vec factor, const vec_taylor *g)
{
#define SCALE(slot) (f->d[slot] = factor * g->d[slot])
    FOR_TAYLOR_SLOTS(form, SCALE);
#undef SCALE
}

void zi_taylor_select(vec_form form, vec_taylor *f, vec_mask condition, const vec_taylor *g,
                      const vec_taylor *h)
{
#define SELECT(slot) (f->d[slot] = vec_select(condition, g->d[slot], h->d[slot]))
    FOR_TAYLOR_SLOTS(form, SELECT);
#undef SELECT
}

void zi_taylor_add(vec_form form, vec_taylor *f, const vec_taylor *g, double factor,
                   const vec_taylor *h)
{
    vec_taylor_sum(form, f, g, factor, h);
}

void zi_taylor_multiply(vec_form form, vec_taylor *f, const vec_taylor *g, const vec_taylor *h)
{
    vec g0 = D0(g), h0 = D0(h);
    FOR_THIRD(a, b, c, form)
    {
        D3(f, a, b, c) = D3(g, a, b, c) * h0 + SPLITS(g, h) + SPLITS(h, g) + g0 * D3(h, a, b, c);
    }
    FOR_SECOND(a, b, form)
    {
        D2(f, a, b) =
            D2(g, a, b) * h0 + D1(g, a) * D1(h, b) + D1(g, b) * D1(h, a) + g0 * D2(h, a, b);
    }
    FOR_FIRST(a, form)
    {
        D1(f, a) = D1(g, a) * h0 + g0 * D1(h, a);
    }
    D0(f) = g0 * h0;
}

void zi_taylor_apply(vec_form form, vec_taylor *f, vec_curve g, const vec_taylor *u)
{
    FOR_THIRD(a, b, c, form)
    {
        D3(f, a, b, c) = g.d[1] * D3(u, a, b, c) + g.d[2] * SPLITS(u, u) +
                         g.d[3] * D1(u, a) * D1(u, b) * D1(u, c);
    }
    FOR_SECOND(a, b, form)
    {
        D2(f, a, b) = g.d[1] * D2(u, a, b) + g.d[2] * D1(u, a) * D1(u, b);
    }
    FOR_FIRST(a, form)
    {
        D1(f, a) = g.d[1] * D1(u, a);
    }
    D0(f) = g.d[0];
}

/* Horner's rule in v, whose coefficients are functions of u. */
void zi_taylor_substitute(vec_form form, vec_taylor *f, const vec_taylor *g, const vec_taylor *u,
                          const vec_taylor *v)
{
    vec_taylor step, coefficient;
    zi_taylor_scale(form, &step, vec_splat(1), v);
    D0(&step) = (vec){0};
    zi_taylor_constant(form, f, g->d[zi_pair_slot(0, form.order)]);
    for (int k = form.order - 1; k >= 0; k--) {
        vec_curve along_u = {0};
        for (int j = 0; j + k <= form.order; j++)
            along_u.d[j] = g->d[zi_pair_slot(j, k)];
        zi_taylor_apply(form, &coefficient, along_u, u);
        zi_taylor_multiply(form, f, f, &step);
        zi_taylor_add(form, f, &coefficient, 1.0 / (k + 1), f);
    }
}

void zi_taylor_add_exp(vec_form form, vec_taylor *f, const vec_taylor *u)
{
    vec_taylor_compose(form, f, f, 1, vec_exp_curve(D0(u)), u);
}

void zi_taylor_exp(vec_form form, vec_taylor *f, const vec_taylor *u)
{
    zi_taylor_apply(form, f, vec_exp_curve(D0(u)), u);
}

/* Dividing by the value first keeps its cube from overflowing. */
void zi_taylor_log(vec_form form, vec_taylor *f, const vec_taylor *u)
{
    vec_curve at_one = {{vec_log(D0(u)), vec_splat(1), vec_splat(-1), vec_splat(2)}};
    zi_taylor_scale(form, f, 1 / D0(u), u);
    zi_taylor_apply(form, f, at_one, f);
}

void zi_taylor_softplus(vec_form form, vec_taylor *f, const vec_taylor *u)
{
    vec x = D0(u), small = vec_exp_bounded(-vec_abs(x)), large = 1 / (1 + small);
    vec_logistic s = {.p = vec_select(x > 0, large, small * large),
                      .q = vec_select(x > 0, small * large, large),
                      .log_q = -vec_log1p(small) - vec_at_least(x, 0)};
    zi_taylor_apply(form, f, vec_softplus(s), u);
}

void zi_taylor_store(vec_form form, const vec_taylor *f, zi_jet *jet, int i)
{
    vec_taylor_store(form, f, jet, i);
}
