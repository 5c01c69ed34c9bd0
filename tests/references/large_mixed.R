# Writes large_mixed.json: glmmTMB's fits of the data of large_mixed.py.
# Run from the repository root.
library(glmmTMB)

reference <- function(name, count, zero) {
  data <- read.csv(pipe(paste("python3 tests/references/large_mixed.py", name)))
  fit <- glmmTMB(as.formula(count), data, ziformula = as.formula(zero), family = nbinom2)
  values <- fit$sdr$par.fixed
  errors <- sqrt(diag(fit$sdr$cov.fixed))
  # glmmTMB's parameter is the log of a standard deviation; the delta method carries its error over.
  sds <- names(values) == "theta"
  values[sds] <- exp(values[sds])
  errors[sds] <- errors[sds] * values[sds]
  list(
    loglik = as.numeric(logLik(fit)), estimates = unname(values), errors = unname(errors),
    modes = unname(fit$sdr$par.random[1:40]),
    mode_errors = unname(sqrt(fit$sdr$diag.cov.random[1:40]))
  )
}

jsonlite::write_json(
  list(
    crossed = reference("crossed", "y ~ x + w + (1 | a) + (1 | b)", "~ 1"),
    wide = reference("wide", "y ~ x + w + factor(b) + (1 | a)", "~ 0")
  ),
  "tests/references/large_mixed.json",
  auto_unbox = TRUE, digits = I(7)
)
