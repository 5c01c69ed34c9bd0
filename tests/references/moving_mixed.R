# Writes moving-mixed.json: the recipes of docs/moving.md for GLMMadaptive and brms, as those run
# them. Run it from the repository's root.
suppressMessages({
  library(GLMMadaptive)
  library(brms)
})

paths <- c(articles = "examples/data/biochemists.csv", streams = "examples/data/salamanders.csv")
tables <- lapply(paths, read.csv, stringsAsFactors = TRUE)

adaptive <- mixed_model(
  count ~ mined, ~ 1 | site, tables$streams, zi.poisson(),
  zi_fixed = ~cover, zi_random = ~ 1 | site, nAGQ = 21, iter_EM = 0, tol3 = 1e-12
)

posterior <- function(name, table, formula, args, model, family, variables, ...) {
  fit <- brm(model, tables[[table]], family,
    iter = 2000, warmup = 1000, seed = 1, refresh = 0, ...
  )
  summary <- posterior_summary(fit, variable = variables)
  list(
    name = name, data = paths[[table]], formula = formula, args = I(args),
    mean = unname(summary[, "Estimate"]), sd = unname(summary[, "Est.Error"])
  )
}
sampling <- c("--method=nuts", "--warmup=1000", "--draws=1000")

recipes <- list(
  list(
    name = "mixed_model", data = paths[["streams"]],
    formula = "count ~ mined + (1 |p| site) | cover + (1 |p| site)",
    args = I(c("--family=zip", "--penalty=0")), loglik = as.numeric(logLik(adaptive))
  ),
  # The prior is tight enough to show which coefficients it reaches, and the weights average 3.1.
  posterior(
    "brms hurdle", "articles", "art ~ kid5 + fem | kid5",
    c(
      sampling, "--family=zap", "--weights=phd", "--fractional-weights",
      "--prior=count:coef ~ normal(0, 0.02)"
    ),
    bf(art | weights(phd) ~ kid5 + fem, hu ~ kid5), hurdle_poisson(),
    c("b_Intercept", "b_kid5", "b_femWomen", "b_hu_Intercept", "b_hu_kid5"),
    prior = prior(normal(0, 0.02), class = b)
  ),
  posterior(
    "brms inflated", "streams", "count ~ cover + (1 | site) | mined", c(sampling, "--family=zip"),
    bf(count ~ cover + (1 | site), zi ~ mined), zero_inflated_poisson(),
    c("b_Intercept", "b_cover", "b_zi_Intercept", "b_zi_minedyes", "sd_site__Intercept")
  )
)
jsonlite::write_json(
  recipes, "tests/references/moving-mixed.json",
  auto_unbox = TRUE, digits = 8, pretty = TRUE
)
