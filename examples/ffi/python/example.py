"""Usage: python3 example.py biochemists.csv"""
import sys

import pandas as pd
import zicount

students = pd.read_csv(sys.argv[1])
fit = zicount.fit("art ~ kid5 + phd + ment | ment", students, family="zinb")
print(f"{fit.outcome}, log-likelihood {fit.loglik:.4f}")
print(fit.coefficients[["part", "name", "estimate", "se"]])
print(fit.margins())
