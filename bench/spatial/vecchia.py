"""Prints GPBoost's log-likelihood and CPU seconds for a ZINB with a Matern field, by Vecchia's
approximation and without standard errors. Usage: vecchia.py PLACES.csv"""

import sys
import time

import gpboost
import numpy

rows = numpy.genfromtxt(sys.argv[1], delimiter=",", names=True)
start = time.process_time()
# GPBoost's default smoothness, 1.5, needs no Bessel functions; the data's is 1.
# Its plain Laplace approximation refuses these zeros, and names this one.
model = gpboost.GPModel(
    gp_coords=numpy.column_stack([rows["u"], rows["v"]]),
    cov_function="matern",
    gp_approx="vecchia",
    likelihood="zero_inflated_negative_binomial_fisher_laplace",
    num_parallel_threads=1,
)
model.fit(rows["y"].copy(), numpy.column_stack([numpy.ones(len(rows)), rows["x"]]))
seconds = time.process_time() - start
print(f"{-model.get_current_neg_log_likelihood():.5f} {seconds:.3f}")
