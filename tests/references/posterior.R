# Writes posterior.json: simulated draws, with what the posterior and loo packages make of them,
# and prior densities from R's own. Run it from this folder.
set.seed(1)

autoregress <- function(draws, chains, rho) {
  replicate(chains, c(stats::filter(rnorm(draws), rho, "recursive")))
}

diagnose <- function(x) {
  x <- signif(x, 4)
  list(
    chains = ncol(x), x = c(x), rhat = posterior::rhat(x), ess_bulk = posterior::ess_bulk(x),
    ess_tail = posterior::ess_tail(x), mcse = posterior::mcse_mean(x)
  )
}

chains <- lapply(list(
  autoregress(100, 4, 0),
  autoregress(201, 2, 0.9),
  autoregress(100, 4, -0.3),
  autoregress(300, 1, 0.5),
  autoregress(100, 4, 0.3) + rep(c(0, 0, 0, 2), each = 100),
  autoregress(100, 4, 0) * rep(c(1, 1, 1, 4), each = 100),
  matrix(rcauchy(400), 100),
  round(3 * autoregress(100, 4, 0.5))
), diagnose)

# Poisson rows under draws of their log mean, with outliers whose ratios have heavy tails.
counts <- c(0, 3, 7, 16, 40)
loglik <- sapply(counts, function(y) signif(dpois(y, exp(rnorm(501, 1.2, 0.3)), log = TRUE), 6))
loo <- suppressWarnings(loo::loo(loglik, r_eff = rep(1, length(counts))))
waic <- suppressWarnings(loo::waic(loglik))
criteria <- list(
  loglik = t(loglik), pareto_k = loo$diagnostics$pareto_k,
  looic = loo$pointwise[, "looic"], waic = waic$pointwise[, "waic"],
  looic_total = loo$estimates["looic", ], waic_total = waic$estimates["waic", ],
  p_loo = loo$estimates["p_loo", 1], p_waic = waic$estimates["p_waic", 1]
)

# The log density of the unbounded coordinate at 0.3, in the order of test_prior.c.
v <- exp(0.3)
priors <- log(c(
  dnorm(0.3, 1, 2),
  dt((0.3 - 1) / 2, 3) / 2,
  2 * dnorm(v, 0, 2) * v,
  2 * dt(v / 2, 3) / 2 * v,
  dexp(v, 2) * v,
  dgamma(v, 2, 0.1) * v,
  dbeta(plogis(0.3), 2, 3) * dlogis(0.3),
  dbeta((tanh(0.3) + 1) / 2, 2, 2) / 2 / cosh(0.3)^2,
  dexp(v, -log(0.05) / 3) * v
))

jsonlite::write_json(
  list(
    source = sprintf("posterior %s, loo %s", packageVersion("posterior"), packageVersion("loo")),
    chains = chains, criteria = criteria, priors = priors
  ),
  "posterior.json",
  auto_unbox = TRUE, digits = NA
)
