# Writes tests/data/smooths.csv, a simulated table, and smooths.json: what mgcv's gam() gives on it
# by REML. Each case has the predictor at new rows, some of which lie beyond the data.
library(mgcv)
set.seed(16)

simulate <- function(n) {
  rows <- data.frame(
    x = round(runif(n), 4), z = round(runif(n), 4), skewed = round(rlnorm(n), 3),
    angle = round(runif(n, 0, 360), 1), dose = round(runif(n, 0.5, 2), 2),
    g = factor(sample(c("a", "b", "c"), n, TRUE)), id = factor(sample(30, n, TRUE)), size = 8
  )
  wave <- 0.7 * sin(2 * pi * rows$x)
  bump <- exp(-((rows$x - 0.4)^2 + (rows$z - 0.6)^2) / 0.1)
  rows$count <- rpois(n, exp(1 + wave + 0.3 * log(rows$skewed) + 0.4 * cospi(rows$angle / 180)))
  rows$spread <- rnbinom(n, mu = exp(1 + wave + 0.5 * rows$z), size = 2)
  rows$varied <- rpois(n, exp(1 + wave * (as.integer(rows$g) - 2) + rows$dose * rows$z^2 / 2))
  rows$surface <- rpois(n, exp(0.5 + 1.5 * bump))
  rows$hits <- rbinom(n, rows$size, plogis(wave))
  rows$grouped <- rpois(n, exp(1 + wave + rnorm(30, sd = 0.5)[rows$id]))
  rows
}
fitted <- simulate(500)
fresh <- simulate(8)
fresh$x[1:2] <- c(-0.2, 1.3)
write.csv(fitted, "tests/data/smooths.csv", row.names = FALSE, quote = FALSE)

# `exact` says that the two bases are the same functions, and not only alike.
describe <- function(formula, family, exact, theirs = formula) {
  fit <- gam(
    as.formula(theirs),
    data = fitted, method = "REML", control = list(newton = list(conv.tol = 1e-10)),
    family = switch(family, poisson = poisson(), nb = nb(), binomial = binomial())
  )
  table <- summary(fit)$s.table
  table <- table[rownames(table) != "s(id)", , drop = FALSE]
  predicted <- predict(fit, fresh, se.fit = TRUE, unconditional = TRUE)
  list(
    formula = formula, family = family, exact = exact, intercept = unname(coef(fit)[1]),
    edf = I(unname(table[, "edf"])), df = I(unname(table[, "Ref.df"])),
    p = I(unname(table[, "p-value"])), loglik = as.numeric(logLik(fit)),
    theta = if (family == "nb") fit$family$getTheta(TRUE) else 0,
    predictor = I(as.numeric(predicted$fit)), se = I(as.numeric(predicted$se.fit))
  )
}

cases <- list(
  describe('count ~ s(x, bs = "cr") + s(skewed, bs = "cr") + s(angle, bs = "cc")', "poisson", TRUE),
  describe("count ~ s(x) + s(skewed, k = 12) + s(angle) + s(z)", "poisson", FALSE),
  describe('spread ~ g + s(x, bs = "cr") + s(z, bs = "cr") + s(dose, bs = "cr")', "nb", TRUE),
  describe('varied ~ g + s(x, by = g, bs = "cr") + s(z, by = dose, bs = "cr")', "poisson", TRUE),
  describe('varied ~ g + s(z, bs = "cr") + s(x, by = ordered(g), bs = "cr")', "poisson", TRUE),
  describe("surface ~ te(x, z, k = c(5, 6))", "poisson", TRUE),
  describe('count ~ te(angle, x, bs = c("cc", "cr"))', "poisson", TRUE),
  describe("surface ~ s(x, z)", "poisson", FALSE),
  describe('cbind(hits, size - hits) ~ s(x, bs = "cr") + s(z, bs = "cr")', "binomial", TRUE),
  describe(
    'grouped ~ s(x, bs = "cr") + (1 | id)', "poisson", FALSE,
    'grouped ~ s(x, bs = "cr") + s(id, bs = "re")'
  )
)

# A Poisson fit to overdispersed counts, with mgcv's sandwich.
wrong <- 'spread ~ s(x, bs = "cr")'
fit <- gam(as.formula(wrong), poisson, fitted, method = "REML")
columns <- predict(fit, fresh, type = "lpmatrix")
variances <- rowSums((columns %*% vcov(fit, sandwich = TRUE)) * columns)
sandwich <- list(formula = wrong, se = unname(sqrt(variances)))

as_json <- function(x) jsonlite::toJSON(x, auto_unbox = TRUE, digits = I(8))
writeLines(
  sprintf(
    "{\"source\": \"mgcv %s\",\n\"fresh\": %s,\n\"sandwich\": %s,\n\"cases\": [\n%s]}",
    packageVersion("mgcv"),
    as_json(paste(capture.output(write.csv(fresh, row.names = FALSE)), collapse = "\n")),
    as_json(sandwich), paste(vapply(cases, as_json, ""), collapse = ",\n")
  ),
  "tests/references/smooths.json"
)
