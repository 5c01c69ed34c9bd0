/* The dense arithmetic on a sparse factor's panels, which is compiled for each instruction set. */
#pragma once

#include "linalg/panels.h"
#include "simd/isa.h"

enum {
    /* A product takes this many rows of its left side, and this many columns, at a time. */
    ZI_PANEL_BLOCK = 96,
    ZI_PANEL_DEPTH = 256,
    /* The doubles of `work`, unless a function says otherwise. */
    ZI_PANEL_PACKED = ZI_PANEL_BLOCK * ZI_PANEL_DEPTH
};

typedef struct {
    /* Takes A B' from the panel `own`, where A is the rows of `from` from `first` on, and B those
     * of them before `end`. `place` has where each of A's rows lies in `own`. */
    void (*update)(zi_panel from, int64_t first, int64_t end, zi_panel own, const int32_t *place,
                   double *values, double *work);

    /* Turns an updated panel into the factor's. False unless it is positive definite. */
    bool (*factorise)(zi_panel p, double *panel, double *work);

    /* Completes the lower triangle of the inverse in a square over the panel's rows, which has it
     * among the rows below. `work` holds zi_panel_invert_work doubles. */
    void (*invert)(zi_panel p, const double *panel, double *square, double *work);
} zi_panel_ops;

static inline int64_t zi_panel_invert_work(zi_panel p)
{
    return ZI_PANEL_PACKED + 2 * zi_min(p.width, ZI_PANEL_BLOCK) * p.height;
}

ZI_ISA_DECLARE(zi_panel_ops, zi_panel_ops);
