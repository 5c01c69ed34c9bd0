"""Usage: python3 example.py biochemists.csv"""
import sys

import numpy as np
import zicount

data = np.genfromtxt(sys.argv[1], delimiter=",", names=True)
x = np.column_stack([np.ones(len(data)), data["kid5"], data["phd"], data["ment"]])
fit = zicount.fit_arrays(data["art"], x, x[:, ::3], family="nb", zeros="inflated")
print(f"{fit.outcome}, log-likelihood {fit.loglik:.4f}")
for name, estimate, se in zip(fit.names, fit.estimate, fit.se):
    print(f"{name:24}{estimate:10.4f}{se:10.4f}")
