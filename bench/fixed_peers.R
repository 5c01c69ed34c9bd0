# Times the R peers that are installed, from data in memory to standard errors.
# Usage: Rscript fixed_peers.R DATA.csv FAMILY ZEROS PEER...
# Prints "peer seconds log-likelihood" for each that has the model. Peers with a matrix interface
# are given the matrix ready made.
arguments <- commandArgs(trailingOnly = TRUE)
d <- read.csv(arguments[1], colClasses = "numeric")
nb <- arguments[2] == "nb"
zeros <- arguments[3]
dist <- if (nb) "negbin" else "poisson"
covariates <- reformulate(setdiff(names(d), "y"))
f <- update(covariates, y ~ .)
x <- model.matrix(covariates, d)

with_errors <- function(fit) {
  vcov(fit)
  as.numeric(logLik(fit))
}

peers <- list(
  pscl = switch(zeros,
    inflated = function() with_errors(pscl::zeroinfl(f, d, dist = dist)),
    hurdle = function() with_errors(pscl::hurdle(f, d, dist = dist))
  ),
  glmmTMB = function() {
    family <- if (zeros == "hurdle") {
      if (nb) glmmTMB::truncated_nbinom2 else glmmTMB::truncated_poisson
    } else {
      if (nb) glmmTMB::nbinom2 else poisson
    }
    with_errors(glmmTMB::glmmTMB(f, d, family, ziformula = if (zeros == "none") ~0 else covariates))
  },
  fastglm = switch(zeros,
    inflated = function() with_errors(fastglm::fastglm_zi(f, d, dist = dist)),
    hurdle = function() with_errors(fastglm::fastglm_hurdle(f, d, dist = dist)),
    none = function() {
      if (nb) {
        return(fastglm::fastglm_nb(x, d$y)$twologlik / 2)
      }
      fit <- fastglm::fastglmPure(x, d$y, poisson(), method = 2)
      function() sum(dpois(d$y, fit$fitted.values, log = TRUE))
    }
  ),
  fasthurdle = if (zeros == "hurdle") {
    function() {
      if (nb) {
        return(fasthurdle::fast_negbin_hurdle(x, d$y)$loglik)
      }
      fasthurdle::fasthurdle(f, d, dist = dist)$loglik
    }
  },
  fixest = if (zeros == "none") {
    function() with_errors((if (nb) fixest::fenegbin else fixest::fepois)(f, d, nthreads = 1))
  }
)

processor_seconds <- function() sum(proc.time()[1:2])

# The clock ticks in milliseconds, so quick fits are timed in batches.
for (name in arguments[-(1:3)]) {
  if (is.null(peers[[name]]) || !suppressMessages(requireNamespace(name, quietly = TRUE))) next
  least <- Inf
  spent <- 0
  for (batch in 1:5) {
    started <- processor_seconds()
    runs <- 0
    while (processor_seconds() - started < 0.1) {
      loglik <- suppressWarnings(peers[[name]]())
      runs <- runs + 1
    }
    spent <- spent + processor_seconds() - started
    least <- min(least, (processor_seconds() - started) / runs)
    if (spent > 2) break
  }
  if (is.function(loglik)) loglik <- loglik()
  cat(sprintf("%s %.6f %.6f\n", name, least, loglik))
}
