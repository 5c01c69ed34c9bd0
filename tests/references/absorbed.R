# Writes a simulated panel, and fixest's fits of it, for tests/cli/test_absorbed.py.
# Usage, from the root: Rscript tests/references/absorbed.R
set.seed(19)
n <- 600
d <- data.frame(id = sample(80, n, TRUE), year = 2000 + sample(8, n, TRUE), z = rbinom(n, 1, 0.5))
effect <- rnorm(80)[d$id] + rnorm(8, 0, 0.3)[d$year - 2000]
d$x <- round(rnorm(n) + effect / 3, 3)
d$region <- (d$id - 1) %/% 8
d$w <- sample(3, n, TRUE)
mu <- exp(effect + 0.4 * d$x - 0.3 * d$z)
d$y <- rnbinom(n, 2, mu = mu)
d$sparse <- d$y * (rlogis(n) > -1 + d$x / 2)
d$b <- rbinom(n, 1, mu / (1 + mu))
write.csv(d, "tests/data/simulated-panel.csv", row.names = FALSE, quote = FALSE)

none <- fixest::ssc(K.adj = FALSE, G.adj = FALSE)
describe <- function(fit) {
  list(
    loglik = c(logLik(fit)), estimate = unname(coef(fit)[1:2]),
    se = unname(fixest::se(fit, "iid", ssc = none)[1:2]),
    clustered = unname(fixest::se(fit, ~id, ssc = none)[1:2])
  )
}
strata <- survival::strata
keep <- "infinite_coef"
jsonlite::write_json(list(
  poisson = describe(fixest::fepois(y ~ x + z | id + year, d, fixef.rm = keep, glm.tol = 1e-12)),
  nb = describe(fixest::fenegbin(y ~ x + z | id + year, d, fixef.rm = keep)),
  conditional_logit = coef(survival::coxph(
    survival::Surv(rep(1, n), b) ~ x + z + strata(id), d, method = "exact"
  ))
), "tests/references/absorbed.json", digits = 10, auto_unbox = TRUE)
