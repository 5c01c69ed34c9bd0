# Writes predict.json: predictions, residuals, frequencies and marginal effects from pscl and
# glmmTMB. Run it from the repository's root.
suppressPackageStartupMessages({
  library(pscl)
  library(glmmTMB)
})

students <- read.csv("examples/data/biochemists.csv", stringsAsFactors = TRUE)
streams <- read.csv("examples/data/salamanders.csv", stringsAsFactors = TRUE)
rows <- c(1, 2, 100, 276, 400, 555, 644)
precise <- glmmTMBControl(optCtrl = list(iter.max = 1000, eval.max = 1000, rel.tol = 1e-11))

from_pscl <- function(family, zeros, link = "logit") {
  text <- "art ~ fem + kid5 + ment + offset(log(phd)) | mar + ment"
  dist <- c(poisson = "poisson", nb = "negbin", geometric = "geometric")[[family]]
  fitter <- if (zeros == "inflated") zeroinfl else hurdle
  fit <- fitter(as.formula(text), students, dist = dist, link = link, reltol = 1e-15)
  pmf <- predict(fit, type = "prob", at = 0:400)
  cumulative <- t(apply(pmf, 1, cumsum))
  predicted <- list(
    mean = predict(fit), count_mean = predict(fit, type = "count"), p_zero = pmf[, 1],
    variance = drop(pmf %*% (0:400)^2) - predict(fit)^2, probability_3 = pmf[, 4],
    cumulative_2 = cumulative[, 3], quantile_0.9 = rowSums(cumulative < 0.9)
  )
  if (zeros == "inflated") {
    predicted$p_structural <- predict(fit, type = "zero")
    predicted$p_structural_given_zero <- predicted$p_structural / pmf[, 1]
  }
  list(
    name = paste("pscl", family, zeros, link), data = "biochemists", formula = text,
    args = c("--family", family, "--zeros", zeros, "--link", link), tolerance = 2e-4,
    predict = lapply(predicted, function(values) values[rows]),
    residuals = list(
      response_residual = residuals(fit, "response")[rows],
      pearson_residual = residuals(fit, "pearson")[rows],
      loglik = log(pmf[cbind(rows, students$art[rows] + 1)])
    ),
    expected = colSums(pmf)[1:5]
  )
}

with_errors <- function(fit, types, ...) {
  columns <- list()
  for (name in names(types)) {
    predicted <- predict(fit, type = types[[name]], se.fit = TRUE, ...)
    columns[[name]] <- predicted$fit[rows]
    columns[[paste0(name, "_se")]] <- predicted$se.fit[rows]
  }
  columns
}

types <- c(
  mean = "response", count_mean = "conditional", p_structural = "zprob", count_predictor = "link"
)

# The delta method on glmmTMB's covariance, for a function of its fixed parameters.
delta <- function(fit, f) {
  gradient <- numDeriv::grad(f, fit$fit$par)
  list(estimate = f(fit$fit$par), se = sqrt(drop(gradient %*% fit$sdr$cov.fixed %*% gradient)))
}

from_glmmtmb <- function() {
  count <- ~ fem * kid5 + log(ment + 1)
  fit <- glmmTMB(update(count, art ~ .), students, nbinom2, ziformula = ~ment, control = precise)
  average <- function(p, data) {
    mean(exp(model.matrix(count, data) %*% p[1:5]) * plogis(-p[6] - p[7] * data$ment))
  }
  slope <- function(p, name) {
    moved <- function(step) average(p, replace(students, name, students[[name]] + step))
    (8 * (moved(0.01) - moved(-0.01)) - moved(0.02) + moved(-0.02)) / 0.12
  }
  as_sex <- function(p, sex) average(p, transform(students, fem = factor(sex, levels(fem))))
  list(
    name = "glmmTMB nb inflated", data = "biochemists",
    formula = "art ~ fem * kid5 + log(ment + 1) | ment", args = c("--family", "zinb"),
    tolerance = 1e-3, predict = with_errors(fit, types),
    margins = list(
      `(all rows)` = delta(fit, function(p) average(p, students)),
      fem = delta(fit, function(p) as_sex(p, "Women") - as_sex(p, "Men")),
      kid5 = delta(fit, function(p) slope(p, "kid5")),
      ment = delta(fit, function(p) slope(p, "ment"))
    )
  )
}

from_mixed <- function() {
  fit <- glmmTMB(count ~ mined + DOY + (1 | site), streams, nbinom2,
    ziformula = ~mined, control = precise
  )
  x <- model.matrix(~ mined + DOY, streams)
  # The parameters are three count and two zero coefficients, log theta and log sd.
  marginal <- lapply(rows, function(row) {
    delta(fit, function(p) {
      exp(sum(x[row, ] * p[1:3]) + exp(2 * p[[7]]) / 2) * plogis(-sum(x[row, 1:2] * p[4:5]))
    })
  })
  p <- fit$fit$par
  p_zero <- sapply(rows, function(row) {
    structural <- plogis(sum(x[row, 1:2] * p[4:5]))
    structural + (1 - structural) * integrate(function(z) {
      dnbinom(0, exp(p[6]), mu = exp(sum(x[row, ] * p[1:3]) + exp(p[7]) * z)) * dnorm(z)
    }, -10, 10, rel.tol = 1e-10)$value
  })
  predictions <- list(
    known = with_errors(fit, types), typical = with_errors(fit, types, re.form = NA),
    population = list(
      mean = sapply(marginal, `[[`, "estimate"), mean_se = sapply(marginal, `[[`, "se"),
      p_zero = p_zero
    )
  )
  lapply(names(predictions), function(groups) {
    list(
      name = paste("glmmTMB mixed", groups), data = "salamanders",
      formula = "count ~ mined + DOY + (1 | site) | mined",
      args = c("--family", "zinb", "--method", "laplace"), groups = groups, tolerance = 3e-3,
      predict = predictions[[groups]]
    )
  })
}

cases <- c(
  list(
    from_pscl("poisson", "inflated"), from_pscl("nb", "inflated"),
    from_pscl("poisson", "inflated", "probit"), from_pscl("poisson", "hurdle"),
    from_pscl("nb", "hurdle"), from_pscl("geometric", "hurdle"), from_glmmtmb()
  ),
  from_mixed()
)
jsonlite::write_json(list(rows = rows, cases = cases), "tests/references/predict.json",
  auto_unbox = TRUE, digits = I(9), pretty = TRUE
)
