/* With an effect for each row, LOOIC ranks models as real cross-validation does. */
#include "study.h"

enum {
    ROWS = 100
};

typedef struct {
    int32_t method, zeros;
} settings;

/* The deviance of a refit without each row in turn. */
static double cross_validate(model *m)
{
    zic_result *summary = NULL;
    MUST(zic_cross_validate((const zic_fit *[]){model_fit(m)},
                            (const zic_design *[]){model_design(m)}, 1, NULL, ROWS, NULL, 0,
                            &summary, NULL, &error));
    double deviance = zic_result_numbers(summary, zic_result_find(summary, "deviance"))[0];
    zic_result_free(summary);
    return deviance;
}

static model *posterior(frame *rows, const char *formula, int32_t family, const settings *s,
                        int32_t method)
{
    model *m = model_new(rows, formula, family, s->zeros);
    MUST(zic_spec_set_method(m->spec, method, &error));
    MUST(zic_spec_set_integration(m->spec, ZIC_INTEGRATION_GRID, &error));
    return m;
}

static void run(trial *t)
{
    static const char *const formulas[] = {"y ~ x + (1 | id) | 1", "y ~ x | 1"};
    static const int32_t families[] = {ZIC_FAMILY_POISSON, ZIC_FAMILY_NB};
    const settings *s = t->settings;
    frame *rows = frame_new(t, ROWS);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y");
    double *id = frame_column(rows, "id"), looic = 0, waic = 0, real = 0;
    for (int i = 0; i < ROWS; i++) {
        id[i] = i;
        y[i] = s->zeros == ZIC_ZEROS_HURDLE ? draw_hurdle(t, exp(1.5 + 0.5 * x[i]), 1.5, 0.3)
                                            : draw_inflated(t, exp(1.5 + 0.5 * x[i]), 1.5, 0);
    }
    for (int k = 0, sign = 1; k < 2; k++, sign = -1) {
        const zic_fit *fit = model_fit(posterior(rows, formulas[k], families[k], s, s->method));
        looic += sign * zic_fit_statistic(fit, ZIC_STATISTIC_LOOIC);
        waic += sign * zic_fit_statistic(fit, ZIC_STATISTIC_WAIC);
        real +=
            sign * cross_validate(posterior(rows, formulas[k], families[k], s, ZIC_METHOD_INLA));
    }
    record(t, "Error in the models' difference: LOOIC", MEAN(0, 2), fabs(looic - real));
    record(t, "The same for WAIC", ANY_MEAN, fabs(waic - real));
    record(t, "LOOIC picks the same model", RATE(0.85, 1), (looic > 0) == (real > 0));
}

STUDY_MAIN("Leave-one-out with an effect for each row",
           "100 NB counts with theta 1.5. A Poisson with an effect for each row is compared with "
           "the NB, by criteria and by refitting each with INLA without each row in turn.",
           {"INLA", run, &(settings){ZIC_METHOD_INLA, ZIC_ZEROS_NONE}, 4, 25},
           {"INLA, hurdles", run, &(settings){ZIC_METHOD_INLA, ZIC_ZEROS_HURDLE}, 2, 15},
           {"NUTS", run, &(settings){ZIC_METHOD_NUTS, ZIC_ZEROS_NONE}, 2, 15})
