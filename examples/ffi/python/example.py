"""Usage: python3 example.py biochemists.csv"""
import sys

import numpy as np
import zicount

columns = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(0, 3, 4, 5), unpack=True)
art, kid5, phd, ment = columns
x = np.column_stack([np.ones(len(art)), kid5, phd, ment])
fit = zicount.fit_arrays(art, x, x[:, ::3], family="nb", zeros="inflated")
print(f"{fit.outcome}, log-likelihood {fit.loglik:.4f}")
for name, estimate, se in zip(fit.names, fit.estimate, fit.se):
    print(f"{name:24}{estimate:10.4f}{se:10.4f}")
