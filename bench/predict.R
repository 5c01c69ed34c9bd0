# Times pscl and glmmTMB on the tasks of predict.c, and prints "task seconds peer" for each.
# Usage: predict.R FITTED.csv NEW.csv fixed|errors|mixed|script, or predict.R NEW.csv to write it.
arguments <- commandArgs(TRUE)
suppressPackageStartupMessages(library(data.table))
setDTthreads(1)

if (length(arguments) == 1) {
  set.seed(1)
  x <- round(matrix(rnorm(1e7), ncol = 10, dimnames = list(NULL, paste0("x", 1:10))), 4)
  y <- rnbinom(1e6, 2, mu = exp(1 + x %*% rep(0.15, 10)))
  y[rlogis(1e6) < -0.7 + x %*% rep(c(0.25, -0.25), 5)] <- 0
  fwrite(data.table(x, y), arguments[1])
  quit()
}

fitted <- as.data.frame(fread(arguments[1]))
new <- as.data.frame(fread(arguments[2]))
covariates <- paste0("x", 1:10, collapse = " + ")

report <- function(task, peer, work) {
  repeats <- 1
  repeat {
    seconds <- sum(system.time(for (i in seq_len(repeats)) work())[1:2])
    if (seconds > 0.2) break
    repeats <- 4 * repeats
  }
  cat(task, seconds / repeats, peer, "\n")
}

report_saving <- function(fit, peer) {
  path <- tempfile()
  report("save", peer, function() saveRDS(fit, path, compress = FALSE))
  report("load", peer, function() readRDS(path))
}

# pscl has no quantiles, simulation or residuals of new rows, so these are its users' few lines.
time_pscl <- function() {
  fit <- pscl::zeroinfl(y ~ ., fitted, dist = "negbin")
  parts <- function(f) {
    function() f(predict(fit, new, type = "count"), predict(fit, new, type = "zero"), fit$theta)
  }
  report("mean", "pscl", function() predict(fit, new))
  report("p_zero", "pscl", parts(function(mu, pi, size) pi + (1 - pi) * dnbinom(0, size, mu = mu)))
  report("quantile", "pscl", parts(function(mu, pi, size) {
    qnbinom(pmax(0.9 - pi, 0) / (1 - pi), size, mu = mu)
  }))
  report("simulate", "pscl", parts(function(mu, pi, size) {
    rnbinom(length(mu), size, mu = mu) * (runif(length(mu)) > pi)
  }))
  report("pearson", "pscl", parts(function(mu, pi, size) {
    (new$y - (1 - pi) * mu) / sqrt((1 - pi) * mu * (1 + mu * (pi + 1 / size)))
  }))
  report("randomised", "pscl", parts(function(mu, pi, size) {
    below <- (new$y > 0) * pi + (1 - pi) * pnbinom(new$y - 1, size, mu = mu)
    qnorm(runif(length(mu), below, pi + (1 - pi) * pnbinom(new$y, size, mu = mu)))
  }))
  report("frequencies", "pscl", function() colSums(predict(fit, new, type = "prob", at = 0:19)))
  report_saving(fit, "pscl")
  saveRDS(fit, paste0(arguments[1], ".rds"))
}

fit_glmmtmb <- function(count, zero) {
  glmmTMB::glmmTMB(as.formula(count), fitted, glmmTMB::nbinom2, ziformula = as.formula(zero))
}

time_errors <- function() {
  fit <- fit_glmmtmb(paste("y ~", covariates), paste("~", covariates))
  report("mean_se", "glmmTMB", function() predict(fit, new, type = "response", se.fit = TRUE))
}

time_mixed <- function() {
  groups <- "+ (1 | state / community)"
  fit <- fit_glmmtmb(paste("y ~", covariates, groups), paste("~ x1 + x2 + x3 + x4", groups))
  report("mean", "glmmTMB", function() predict(fit, new, type = "response"))
  report("mean_se", "glmmTMB", function() predict(fit, new, type = "response", se.fit = TRUE))
  report("simulate", "glmmTMB", function() simulate(fit))
  report("pearson", "glmmTMB", function() residuals(fit, "pearson"))
  report_saving(fit, "glmmTMB")
}

# What a script does in place of `zicount predict`, though without errors or intervals.
run_script <- function() {
  suppressPackageStartupMessages(library(pscl))
  fit <- readRDS(paste0(arguments[1], ".rds"))
  mu <- predict(fit, new, type = "count")
  pi <- predict(fit, new, type = "zero")
  fwrite(list(mean = (1 - pi) * mu, p_zero = pi + (1 - pi) * dnbinom(0, fit$theta, mu = mu)))
}

list(fixed = time_pscl, errors = time_errors, mixed = time_mixed, script = run_script)[[
  arguments[3]
]]()
