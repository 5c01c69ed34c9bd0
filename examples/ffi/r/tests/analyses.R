# The models of the vignettes on a trial and a survey. Expected values are glmmTMB's and svyglm's.
source("helpers.inc")

if (requireNamespace("MASS", quietly = TRUE)) {
  trial <- zicount(
    y ~ trt + log(base) + period + (1 | subject) | 1, MASS::epil, "zinb", method = "laplace"
  )
  near(logLik(trial), -622.78798)
  near(trial$coefficients[2, c("estimate", "se")], c(-0.3539184, 0.1460822), 1e-3)
}

schools <- example_data("schools")
poorer <- zicount(
  emer ~ meals + ell, schools, "zanb", subset = meals > 30,
  sampling_weights = pw, strata = stype, fpc = fpc
)
near(coef(poorer, "zero"), c(-0.1496293490, -0.0177828898, -0.0211142780))
near(sqrt(diag(vcov(poorer, "zero"))), c(0.8248512, 0.01984581, 0.02363616), 1e-5)
near(zi_margins(poorer, schools[schools$meals > 30, ])$estimate, zi_margins(poorer)$estimate)

# Rows with a missing value stay in the design too.
gaps <- transform(schools, ell = ifelse(meals > 30, ell, NA))
near(vcov(update(poorer, data = gaps, subset = NULL)), vcov(poorer))
