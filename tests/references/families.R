# Writes families.json and ../data/trials.csv (simulated). Run it from the root of the checkout.
# NB1, geometric and binomial fits are glmmTMB's; the others maximise a likelihood written out here.
library(glmmTMB)

set.seed(5)
x <- round(rnorm(300), 2)
n <- sample(3:30, 300, replace = TRUE)
y <- rbinom(300, n, plogis(-0.7 + 0.6 * x)) * rbinom(300, 1, plogis(0.8 - 0.5 * x))
write.csv(data.frame(y, n, x), "tests/data/trials.csv", row.names = FALSE, quote = FALSE)

articles <- "examples/data/biochemists.csv"
stays <- "examples/data/nmes.csv"

entry <- function(data, formula, args, loglik, parameters, source) {
  list(
    name = paste(args, collapse = " "), data = data, formula = formula, args = args,
    status = "converged", loglik = loglik, tolerance = 1e-4, parameters = parameters,
    source = source
  )
}

# glmmTMB's NB1 dispersion is 1 / theta.
from_glmmtmb <- function(data, formula, args, ...) {
  fit <- glmmTMB(data = read.csv(data), ...)
  estimate <- fit$sdr$par.fixed
  part <- c(beta = "count", betazi = "zero", betad = "dispersion")[names(estimate)]
  name <- unlist(lapply(fixef(fit), names))[seq_along(estimate)]
  parameters <- data.frame(
    part, name,
    estimate = ifelse(part == "dispersion", -estimate, estimate),
    se = sqrt(diag(fit$sdr$cov.fixed)), row.names = NULL
  )
  source <- paste("glmmTMB", packageVersion("glmmTMB"))
  entry(data, formula, args, as.numeric(logLik(fit)), parameters, source)
}

maximise <- function(loglik, start) {
  control <- list(fnscale = -1, reltol = 1e-15, maxit = 1e4, ndeps = rep(1e-5, length(start)))
  fit <- optim(start, loglik, method = "BFGS", control = control)
  list(loglik = fit$value, estimate = fit$par, se = sqrt(diag(solve(-optimHess(fit$par, loglik)))))
}

general_hurdle <- function(k) {
  d <- read.csv(articles)
  fit <- maximise(function(b) {
    mu <- exp(b[1] + b[2] * d$kid5)
    pi <- plogis(b[3] + b[4] * d$phd)
    below <- pnbinom(k, size = exp(b[5]), mu = mu)
    side <- ifelse(d$art <= k, pi / below, (1 - pi) / (1 - below))
    sum(log(side) + dnbinom(d$art, size = exp(b[5]), mu = mu, log = TRUE))
  }, c(0.5, 0, 1, 0, 0.5))
  parameters <- data.frame(
    part = c("count", "count", "zero", "zero", "dispersion"),
    name = c("(Intercept)", "kid5", "(Intercept)", "phd", "(Intercept)"),
    estimate = fit$estimate, se = fit$se
  )
  args <- c("--family", "zanb", "--threshold", k)
  entry(articles, "art ~ kid5 | phd", args, fit$loglik, parameters, "dnbinom and optim")
}

# The alternating sum that defines the mixture, which is accurate enough for counts up to 8.
mixture_pmf <- function(y, r, t, a) {
  j <- 0:y
  laplace <- t^2 / (a * t + 1) * (a / (t + r + j) + 1 / (t + r + j)^2)
  choose(r + y - 1, y) * sum(choose(y, j) * (-1)^j * laplace)
}

# Maximised on the natural scale, so the errors owe nothing to the delta method.
on_natural_scale <- function(family, zeros, pmf, start) {
  frequency <- table(read.csv(stays)$hospital)
  fit <- maximise(function(b) {
    f <- vapply(0:8, pmf, 0, b)
    pi <- if (zeros == "inflated") b[["pi"]] else 0
    sum(frequency * log(pmax(pi * (0:8 == 0) + (1 - pi) * f, 0)))
  }, start)
  args <- c("--family", family, "--zeros", zeros)
  case <- entry(stays, "hospital ~ 1", args, fit$loglik, list(), "the defining sum and optim")
  case$natural <- data.frame(name = names(start), fit[c("estimate", "se")], row.names = NULL)
  case
}

shanker <- function(y, b) mixture_pmf(y, b[["r"]], b[["theta"]], b[["theta"]])
lindley <- function(y, b) mixture_pmf(y, b[["r"]], b[["theta"]], 1)
poisson_shanker <- function(y, b) {
  t <- b[["theta"]]
  t^2 / (t^2 + 1) * (y + t^2 + t + 1) / (t + 1)^(y + 2)
}

nb1 <- function(zeros) c("--family", "nb1", "--zeros", zeros)
binomial_args <- function(zeros) c("--family", "binomial", "--trials", "n", "--zeros", zeros)
count <- art ~ fem + kid5 + ment
cases <- list(
  from_glmmtmb(articles, "art ~ fem + kid5 + ment", nb1("none"), count, family = nbinom1),
  from_glmmtmb(
    stays, "visits ~ chronic + health | chronic + insurance | gender", nb1("inflated"),
    visits ~ chronic + health,
    family = nbinom1, ziformula = ~ chronic + insurance, dispformula = ~gender
  ),
  from_glmmtmb(
    articles, "art ~ fem + kid5 + ment | ment", nb1("hurdle"), count,
    family = truncated_nbinom1, ziformula = ~ment
  ),
  from_glmmtmb(
    articles, "art ~ fem + kid5 + ment", c("--family", "geometric"), count,
    family = nbinom2, start = list(betad = 0), map = list(betad = factor(NA))
  ),
  from_glmmtmb(
    "tests/data/trials.csv", "y ~ x", binomial_args("none"), cbind(y, n - y) ~ x,
    family = binomial
  ),
  from_glmmtmb(
    "tests/data/trials.csv", "y ~ x | x", binomial_args("inflated"), cbind(y, n - y) ~ x,
    family = binomial, ziformula = ~x
  ),
  general_hurdle(1),
  general_hurdle(3),
  on_natural_scale("nb-shanker", "none", shanker, c(r = 1.4, theta = 6)),
  on_natural_scale("nb-shanker", "inflated", shanker, c(r = 2, theta = 7, pi = 0.15)),
  on_natural_scale("nb-lindley", "inflated", lindley, c(r = 2, theta = 7, pi = 0.15)),
  on_natural_scale("poisson-shanker", "inflated", poisson_shanker, c(theta = 2, pi = 0.4))
)
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = 10)
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "tests/references/families.json")
