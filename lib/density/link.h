/* Links between the zero predictor and the probability pi. */
#pragma once

#include "density/family.h"

enum {
    ZI_LINKS = 5
};

typedef struct {
    /* log pi and log(1 - pi) with derivatives; either may be NULL. Indexed by ZIC_LINK. */
    void (*evaluate[ZI_LINKS])(int count, const double *x, int order, zi_curve *log_pi,
                               zi_curve *log_rest);
} zi_links;

ZI_ISA_DECLARE(zi_links, zi_links);

/* pi and 1 - pi at one predictor. */
zi_tails zi_link_probability(int32_t link, double x);

/* The predictor that gives pi. */
double zi_link_predictor(int32_t link, double pi);
