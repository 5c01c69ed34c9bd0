# Simulates the small samples of the search catalogue, and prints the better of pscl's and glmmTMB's
# maxima for each of its fits: the column `peer` of tests/data/search-maxima.csv.
# Usage, from the checkout: Rscript tests/references/search.R
set.seed(14)

log_uniform <- function(low, high) exp(runif(1, log(low), log(high)))

simulate_sample <- function(id) {
  n <- round(log_uniform(30, 120))
  d <- data.frame(sample = id, x = round(rnorm(n), 2), g = rbinom(n, 1, 0.5))
  d$z <- round(rnorm(n), 2)
  mu <- exp(runif(1, 0, 2) + runif(1, -0.6, 0.6) * d$x + runif(1, -0.6, 0.6) * d$g)
  inflation <- plogis(qlogis(runif(1, 0.05, 0.8)) + runif(1, -1, 1) * d$z)
  d$y <- rnbinom(n, mu = mu, size = log_uniform(0.3, 100)) * (runif(n) > inflation)
  if (sum(d$y > 0) < 5) simulate_sample(id) else d
}

# By dnbinom, as glmmTMB's own value cancels at a huge theta.
loglik_at <- function(d, zero, count_coefficients, zero_coefficients, theta) {
  mu <- exp(model.matrix(~ x + g, d) %*% count_coefficients)
  pi <- plogis(model.matrix(zero, d) %*% zero_coefficients)
  f <- if (theta > 1e8) dpois(d$y, mu) else dnbinom(d$y, mu = mu, size = theta)
  sum(log(pi * (d$y == 0) + (1 - pi) * f))
}

attempt <- function(value) tryCatch(suppressWarnings(value), error = function(e) -Inf)

samples <- lapply(1:32, simulate_sample)
write.csv(do.call(rbind, samples), "tests/data/search-samples.csv", row.names = FALSE,
          quote = FALSE)
for (d in samples) {
  terms <- c("1", "z", "z + g", "x + g + z")[d$sample[1] %% 4 + 1]
  zero <- as.formula(paste("~", terms))
  formula <- paste("y ~ x + g |", terms)
  by_pscl <- attempt({
    fit <- pscl::zeroinfl(as.formula(formula), d, dist = "negbin")
    loglik_at(d, zero, fit$coefficients$count, fit$coefficients$zero, fit$theta)
  })
  by_glmmtmb <- attempt({
    fit <- glmmTMB::glmmTMB(y ~ x + g, d, glmmTMB::nbinom2, ziformula = zero, se = FALSE)
    estimates <- glmmTMB::fixef(fit)
    loglik_at(d, zero, estimates$cond, estimates$zi, exp(estimates$disp))
  })
  cat(sprintf("tests/data/search-samples.csv,%d,nb,inflated,%s,%.5f\n", d$sample[1], formula,
              max(by_pscl, by_glmmtmb)))
}

mixed <- function(file, family, zeros, count, zero) {
  families <- list(
    inflated = list(poisson = poisson, nb = glmmTMB::nbinom2),
    hurdle = list(poisson = glmmTMB::truncated_poisson, nb = glmmTMB::truncated_nbinom2)
  )
  fit <- suppressWarnings(glmmTMB::glmmTMB(
    as.formula(count), read.csv(file), families[[zeros]][[family]],
    ziformula = as.formula(paste("~", zero)), se = FALSE
  ))
  cat(sprintf("%s,0,%s,%s,%s | %s,%.5f\n", file, family, zeros, count, zero, -fit$fit$objective))
}
salamanders <- "examples/data/salamanders.csv"
mixed(salamanders, "nb", "inflated", "count ~ spp * mined + (1 | site)", "spp * mined")
mixed(salamanders, "nb", "inflated", "count ~ mined + (1 | site) + (1 | spp)", "(1 | site)")
mixed(salamanders, "poisson", "hurdle", "count ~ mined + (1 + Wtemp | site)", "(1 | site/spp)")
mixed(salamanders, "nb", "hurdle", "count ~ DOY + (1 + DOY | spp) + (1 | sample)", "(1 | spp)")
mixed("tests/data/nested-trial.csv", "poisson", "hurdle", "y ~ t", "t + (1 | site/id)")
mixed("tests/data/nested-villages.csv", "poisson", "inflated", "y ~ t", "t + (1 | site/id)")
