# Simulates small zero-inflated samples and fits each with pscl and glmmTMB.
# Usage: Rscript small_samples.R FOLDER SAMPLES SEED
# Writes FOLDER/N.csv for each sample, and the peers' log-likelihoods to FOLDER/peers.csv.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
set.seed(as.integer(arguments[3]))

log_uniform <- function(low, high) exp(runif(1, log(low), log(high)))

simulate_sample <- function() {
  n <- round(log_uniform(30, 250))
  d <- data.frame(x = rnorm(n), g = rbinom(n, 1, 0.5), z = rnorm(n))
  mu <- exp(runif(1, 0, 2) + runif(1, -0.6, 0.6) * d$x + runif(1, -0.6, 0.6) * d$g)
  inflation <- plogis(qlogis(runif(1, 0.05, 0.8)) + runif(1, -1, 1) * d$z)
  d$y <- rnbinom(n, mu = mu, size = log_uniform(0.3, 100)) * (runif(n) > inflation)
  if (sum(d$y > 0) < 3) simulate_sample() else d
}

# The log-likelihood at a peer's estimates. glmmTMB's own value cancels at a huge theta, where it
# can even be positive, and dnbinom loses digits there too.
loglik_at <- function(d, zero, count_coefficients, zero_coefficients, theta) {
  mu <- exp(model.matrix(~ x + g, d) %*% count_coefficients)
  pi <- plogis(model.matrix(zero, d) %*% zero_coefficients)
  f <- if (theta > 1e8) dpois(d$y, mu) else dnbinom(d$y, mu = mu, size = theta)
  sum(log(pi * (d$y == 0) + (1 - pi) * f))
}

by_pscl <- function(d, formula, zero) {
  fit <- pscl::zeroinfl(as.formula(formula), d, dist = "negbin")
  loglik_at(d, zero, fit$coefficients$count, fit$coefficients$zero, fit$theta)
}

by_glmmtmb <- function(d, zero) {
  fit <- glmmTMB::glmmTMB(y ~ x + g, d, glmmTMB::nbinom2, ziformula = zero, se = FALSE)
  estimates <- glmmTMB::fixef(fit)
  loglik_at(d, zero, estimates$cond, estimates$zi, exp(estimates$disp))
}

attempt <- function(value) tryCatch(suppressWarnings(value), error = function(e) NA)

zero_parts <- c("1", "z", "z + g", "x + g + z")
peers <- lapply(seq_len(as.integer(arguments[2])), function(id) {
  d <- simulate_sample()
  write.csv(d, file.path(folder, paste0(id, ".csv")), row.names = FALSE)
  terms <- zero_parts[id %% 4 + 1]
  formula <- paste("y ~ x + g |", terms)
  zero <- as.formula(paste("~", terms))
  data.frame(
    id, formula,
    pscl = attempt(by_pscl(d, formula, zero)), glmmTMB = attempt(by_glmmtmb(d, zero))
  )
})
write.csv(do.call(rbind, peers), file.path(folder, "peers.csv"), row.names = FALSE)
