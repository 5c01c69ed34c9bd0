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

attempt <- function(value) tryCatch(suppressWarnings(value), error = function(e) NA)

zero_parts <- c("1", "z", "z + g", "x + g + z")
peers <- lapply(seq_len(as.integer(arguments[2])), function(id) {
  d <- simulate_sample()
  write.csv(d, file.path(folder, paste0(id, ".csv")), row.names = FALSE)
  zero <- zero_parts[id %% 4 + 1]
  formula <- paste("y ~ x + g |", zero)
  data.frame(
    id, formula,
    pscl = attempt(pscl::zeroinfl(as.formula(formula), d, dist = "negbin")$loglik),
    glmmTMB = attempt(-glmmTMB::glmmTMB(
      y ~ x + g, d,
      family = glmmTMB::nbinom2, ziformula = as.formula(paste("~", zero)), se = FALSE
    )$fit$objective)
  )
})
write.csv(do.call(rbind, peers), file.path(folder, "peers.csv"), row.names = FALSE)
