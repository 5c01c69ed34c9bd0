# Writes spatial.json: Laplace fits of fields to the North Carolina counts. Run from the root.
# The point field is glmmTMB's. The area fields are dense Laplace approximations written here.
library(glmmTMB)
sids <- read.csv("examples/data/nc_sids.csv")
edges <- read.csv("examples/data/nc_sids_adjacency.csv")
fixed <- "deaths ~ I(nonwhite_births/births) + offset(log(births))"

entry <- function(term, options, loglik, estimate, se) {
  list(
    name = term, data = "examples/data/nc_sids.csv", formula = paste(fixed, "+", term, "| 1"),
    args = c("--family", "zap", "--method", "laplace", options),
    status = "converged", loglik = loglik, tolerance = 1e-3,
    parameters = data.frame(
      part = "count", name = c("(Intercept)", "I(nonwhite_births/births)"),
      estimate = unname(estimate), se = unname(se)
    )
  )
}

sids$place <- numFactor(sids$lon, sids$lat)
sids$all <- factor(1)
points <- glmmTMB(
  as.formula(paste(fixed, "+ exp(place + 0 | all)")), sids, truncated_poisson,
  ziformula = ~1
)
table <- summary(points)$coefficients$cond
cases <- list(entry("exponential(lon, lat)", NULL, c(logLik(points)), table[, 1], table[, 2]))

counties <- unique(sids$county)
adjacency <- matrix(0, 100, 100, dimnames = list(counties, counties))
adjacency[rbind(as.matrix(edges), as.matrix(edges[2:1]))] <- 1
degrees <- diag(rowSums(adjacency))
intrinsic <- MASS::ginv(degrees - adjacency)
intrinsic <- intrinsic / exp(mean(log(diag(intrinsic))))
kept <- sids$deaths > 0
y <- sids$deaths[kept]
x <- cbind(1, sids$nonwhite_births / sids$births)[kept, ]

# `covariance` is that of the field among the rows.
laplace <- function(beta, covariance) {
  base <- c(x %*% beta) + log(sids$births[kept])
  u <- numeric(length(y))
  for (step in 1:12) {
    mu <- exp(base + u)
    mean <- mu / -expm1(-mu)
    w <- mean * (1 + mu - mean)
    system <- diag(length(y)) + w * covariance
    a <- solve(system, w * u + y - mean)
    u <- c(covariance %*% a)
  }
  sum(dpois(y, mu, log = TRUE) - log(-expm1(-mu))) - sum(a * u) / 2 -
    c(determinant(system)$modulus) / 2 + sum(dbinom(kept, 1, mean(kept), log = TRUE))
}

areas <- function(term, start, covariance) {
  loss <- function(p) -laplace(p[1:2], covariance(p[-(1:2)])[kept, kept])
  top <- nlminb(c(-6.6, 1.3, start), loss)
  se <- sqrt(diag(solve(optimHess(top$par, loss))))
  options <- c("--graph", "examples/data/nc_sids_adjacency.csv")
  entry(term, options, -top$objective, top$par[1:2], se[1:2])
}
both <- matrix(1, 2, 2)
car <- function(p) exp(2 * p[1]) * solve(degrees - plogis(p[2]) * adjacency)
cases <- c(cases, list(
  areas("icar(county)", -1.5, function(p) kronecker(both, exp(2 * p) * intrinsic)),
  areas("bym2(county)", c(-1.5, 0), function(p) {
    kronecker(both, exp(2 * p[1]) * (plogis(p[2]) * intrinsic + plogis(-p[2]) * diag(100)))
  }),
  areas("car(county):ar1(year)", c(-0.7, 1, 0.5), function(p) {
    kronecker(toeplitz(c(1, tanh(p[3]))), car(p))
  })
))
jsonlite::write_json(
  cases, "tests/references/spatial.json",
  auto_unbox = TRUE, digits = 10, pretty = TRUE
)
