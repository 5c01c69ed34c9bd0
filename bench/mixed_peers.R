# Times one peer on one mixed model, with standard errors. Prints CPU seconds and log-likelihood.
# Usage: mixed_peers.R survey|sites|correlated DATA.csv
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2], stringsAsFactors = TRUE)

by_tmb <- function(count, zero) {
  glmmTMB::glmmTMB(count, data, ziformula = zero, family = glmmTMB::nbinom2)
}
by_quadrature <- function(count, zero, groups) {
  GLMMadaptive::mixed_model(
    count, groups, data, GLMMadaptive::zi.negative.binomial(),
    zi_fixed = zero, zi_random = groups
  )
}
levels <- c("(1 | state)", "(1 | community)")
fit_once <- switch(arguments[1],
  survey = function() {
    by_tmb(
      reformulate(c(paste0("x", 1:10), levels), "y"), reformulate(c(paste0("x", 1:4), levels))
    )
  },
  sites = function() by_tmb(count ~ spp + mined + (1 | site), ~ spp + mined),
  correlated = function() by_quadrature(count ~ spp + mined, ~mined, ~ 1 | site)
)

peer <- if (arguments[1] %in% c("survey", "sites")) "glmmTMB" else "GLMMadaptive"
if (!suppressWarnings(requireNamespace(peer, quietly = TRUE))) quit()
seconds <- c()
while (length(seconds) < 5 && sum(seconds) < 8) {
  used <- system.time(fit <- suppressWarnings(fit_once()))
  seconds <- c(seconds, used[["user.self"]] + used[["sys.self"]])
}
loglik <- if (peer == "glmmTMB") -fit$fit$objective else fit$logLik
cat(sprintf("%.4f %.6f\n", min(seconds), loglik))
