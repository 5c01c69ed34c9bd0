"""Prices car insurance from five years of claims. Usage: tariff.py auto_claims.csv"""
import sys

import pandas as pd
import zicount

policies = pd.read_csv(sys.argv[1]).assign(years=5)
factors = "use + area + married + revoked + points + offset(log(years))"

# Most policies have no claim. Which model describes the number of claims?
frequency = zicount.compare(f"claims ~ {factors}", policies, models=["poisson", "nb", "zip"])
print(frequency["models"][["name", "loglik", "aic"]])

# A Tweedie model gives the pure premium at once, as a base rate times a ratio for each factor.
premium = zicount.fit(f"cost ~ {factors}", policies, "tweedie")
tariff = premium.coefficients.query("part == 'count'").set_index("name")
print(tariff[["ratio", "ratio_lower", "ratio_upper"]])

applicant = {"use": "Private", "area": "Urban", "married": "No", "revoked": "No", "points": 2}
print(premium.predict({**applicant, "years": 1}))

# Does the tariff raise what each area cost?
print(premium.total(by="area").join(policies.groupby("area")["cost"].sum(), on="area"))
