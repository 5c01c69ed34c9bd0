/* Finds whether times are whole numbers of one step apart. */
#pragma once

#include "terms/time/times.h"

typedef struct {
    double step;   /* 0 if the times lie on no lattice */
    double origin; /* a point of the lattice */
    double slack;  /* how far a time may lie from its point, in steps; 0 if the lattice is exact */
} zi_lattice;

/* The lattice of the gaps within series, whose median is `median`. */
zi_lattice zi_exact_lattice(const zi_times *times, double median);

/* One that ascending times lie on but for rounding, as months do in days or in decimal years. It
 * has no step if they lie on it exactly. */
zi_lattice zi_rounded_lattice(int64_t count, const double *times);

/* The number of steps between two times, which is whole if they are points of the lattice. */
double zi_lattice_steps(const zi_lattice *lattice, double a, double b);
