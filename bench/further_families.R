# Times the command beside glmmTMB and mgcv on 10,000 simulated rows with 5 covariates, from a table
# in memory to standard errors.
# Usage: Rscript further_families.R ZICOUNT [SECONDS]
# A peer that needs more than SECONDS (default 600) is stopped, and its ratio is a lower bound.
arguments <- commandArgs(trailingOnly = TRUE)
patience <- if (length(arguments) > 1) as.numeric(arguments[2]) else 600
suppressMessages({
  library(glmmTMB)
  library(mgcv)
})

set.seed(1)
rows <- 10000
x <- matrix(rnorm(rows * 5), rows, dimnames = list(NULL, paste0("x", 1:5)))
eta <- drop(x %*% c(0.3, -0.2, 0.1, 0.2, 0))
mu <- exp(1 + eta)
d <- data.frame(
  x,
  biomass = rgamma(rows, rpois(rows, sqrt(mu)), scale = sqrt(mu)),
  cost = rbinom(rows, 1, plogis(0.5 + x[, 1] / 2)) * rgamma(rows, 2, scale = mu / 2),
  count = rnbinom(rows, mu = mu, size = 3),
  k = rbinom(rows, 20, rbeta(rows, 5 * plogis(eta), 5 * plogis(-eta)))
)
path <- tempfile(fileext = ".csv")
write.csv(d, path, row.names = FALSE)
terms <- paste(colnames(x), collapse = " + ")

ours <- function(formula, family) {
  runs <- replicate(5, simplify = FALSE, jsonlite::fromJSON(system2(
    arguments[1], c("fit", path, shQuote(formula), "--family", family, "--threads 1 --json"),
    stdout = TRUE
  )))
  c(min(vapply(runs, function(run) run$seconds$design + run$seconds$fit, 0)), runs[[1]]$loglik)
}

# The processor seconds and log-likelihood of a fit, in a child process that can be stopped.
timed <- function(fit) {
  job <- parallel::mcparallel({
    started <- proc.time()
    model <- fit()
    vcov(model)
    c(sum((proc.time() - started)[1:2]), logLik(model))
  })
  result <- parallel::mccollect(job, wait = FALSE, timeout = patience)
  if (!is.null(result)) {
    return(result[[1]])
  }
  ticks <- scan(sprintf("/proc/%d/stat", job$pid), "", quiet = TRUE)[14:15]
  tools::pskill(job$pid)
  c(sum(as.numeric(ticks)) / 100, NA)
}

race <- function(name, response, family, zero_part = FALSE, gam_family = NULL) {
  formula <- paste(response, "~", terms)
  own <- ours(if (zero_part) paste(formula, "|", terms) else formula, name)
  zeros <- if (zero_part) reformulate(colnames(x)) else ~0
  peers <- list(glmmTMB = timed(function() glmmTMB(as.formula(formula), d, family, zeros)))
  if (!is.null(gam_family)) {
    peers$mgcv <- timed(function() gam(as.formula(formula), gam_family, d, method = "ML"))
  }
  for (peer in names(peers)) {
    theirs <- peers[[peer]]
    bound <- if (is.na(theirs[2])) "over " else ""
    cat(sprintf(
      "| %s | %.1f | %s | %s%.0f | %s%.0f | %.1e |\n", name, 1000 * own[1],
      peer, bound, 1000 * theirs[1], bound, theirs[1] / own[1], own[2] - theirs[2]
    ))
  }
}

# The first fit of a session also loads the peer's code.
invisible(glmmTMB(count ~ 1, d[1:50, ], poisson))
invisible(gam(biomass ~ 1, tw(), d[1:50, ]))
cat("| Model | Ours, ms | Peer | Its ms | Ratio | Log-likelihood less its |\n")
cat("|---|---|---|---|---|---|\n")
race("tweedie", "biomass", glmmTMB::tweedie(), gam_family = tw())
race("za-gamma", "cost", ziGamma("log"), zero_part = TRUE)
race("genpois", "count", genpois())
race("betabinomial", "cbind(k, 20 - k)", betabinomial())
race("compois", "count", compois())
