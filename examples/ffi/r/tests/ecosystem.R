# Other packages give for a Poisson fit what they give for glm's, and work on a fit with a zero
# part.
source("helpers.inc")
has <- function(package) requireNamespace(package, quietly = TRUE)

ours <- zicount(art ~ fem * mar + log(ment + 1), students, "poisson", tolerance = 1e-10)
theirs <- glm(art ~ fem * mar + log(ment + 1), poisson, students, control = tight)
inflated <- zicount(art ~ fem + kid5 + ment | ment, students)
mixed <- zicount(count ~ mined + (1 | site), salamanders, "poisson")

if (has("broom")) {
  columns <- c("estimate", "std.error", "statistic", "p.value")
  near(
    broom::tidy(ours, exponentiate = TRUE)[columns],
    broom::tidy(theirs, exponentiate = TRUE)[columns]
  )
  near(broom::glance(ours)[c("AIC", "BIC")], broom::glance(theirs)[c("AIC", "BIC")])
  near(broom::augment(ours)$.fitted, fitted(theirs))
  gaps <- transform(students, ment = replace(ment, 2, NA))
  stopifnot(which(is.na(broom::augment(update(ours, data = gaps), gaps)$.fitted)) == 2)
}

if (has("sandwich") && has("lmtest")) {
  near(sandwich::sandwich(ours), sandwich::sandwich(theirs))
  near(sandwich::vcovHC(ours, "HC1"), sandwich::vcovHC(theirs, "HC1"))
  near(
    sandwich::vcovCL(ours, students$ment, type = "HC0"),
    sandwich::vcovCL(theirs, students$ment, type = "HC0")
  )
  near(sandwich::vcovCL(ours, ~kid5, type = "HC0"), sandwich::vcovCL(theirs, ~kid5, type = "HC0"))
  near(sandwich::sandwich(inflated), vcov(update(inflated, robust = TRUE, sandwich = "hc0")))
  near(lmtest::coeftest(ours, sandwich::sandwich), lmtest::coeftest(theirs, sandwich::sandwich))
  near(
    lmtest::lrtest(ours, . ~ . - fem:mar)$Chisq[2], lmtest::lrtest(theirs, . ~ . - fem:mar)$Chisq[2]
  )
  near(lmtest::coeftest(mixed)[, 4], mixed$coefficients$p[1:2])
  smaller <- update(inflated, . ~ . - kid5)
  near(lmtest::waldtest(inflated, smaller)$Chisq[2], inflated$coefficients$z[3]^2)
}

if (has("emmeans")) {
  means <- function(...) {
    as.data.frame(suppressMessages(emmeans::emmeans(..., type = "response")))[2:3]
  }
  near(means(ours, "fem", mode = "count"), means(theirs, "fem"))
  near(means(inflated, "fem"), zi_means(inflated, by = "fem")$means[c("estimate", "se")], 1e-5)
  contrast <- summary(pairs(emmeans::emmeans(mixed, "mined", mode = "count")))
  near(log(contrast$p.value), log(mixed$coefficients$p[2]), 1e-4)
  near(means(mixed, "mined", mode = "count")[[1]], exp(cumsum(fixef(mixed))))
}

if (has("marginaleffects")) {
  slopes <- function(...) {
    as.data.frame(marginaleffects::avg_slopes(...))[c("estimate", "std.error")]
  }
  near(slopes(ours), slopes(theirs), 1e-3)
  near(slopes(ours, vcov = "HC0"), slopes(theirs, vcov = "HC0"), 1e-3)
  near(slopes(inflated)[3, ], zi_margins(inflated)[4, c("estimate", "se")], 1e-3)
}

if (has("DHARMa")) {
  uniformity <- function(fit) {
    residuals <- suppressWarnings(DHARMa::simulateResiduals(fit))
    stopifnot(residuals$observedResponse == students$art, residuals$integerResponse)
    DHARMa::testUniformity(residuals, plot = FALSE)$p.value
  }
  stopifnot(uniformity(ours) < 0.001, uniformity(inflated) > 0.01)
}

sampled <- zicount(art ~ ment, students, "nb", method = "nuts")
if (has("posterior")) {
  summary <- posterior::summarise_draws(posterior::as_draws_df(sampled))[-1, ]
  near(summary$mean, coef(sampled))
  near(summary$rhat, sampled$coefficients$rhat, 1e-3)
}

if (has("loo")) {
  worse <- update(sampled, family = "poisson")
  draws <- zi_describe(worse, "draws")
  means <- exp(outer(draws$count_ment, students$ment) + draws$count_Intercept)
  loglik <- matrix(dpois(rep(students$art, each = nrow(draws)), means, log = TRUE), nrow(draws))
  expected <- suppressWarnings(loo::loo(loglik))
  near(loo::loo(worse)$estimates["looic", ], expected$estimates["looic", ], 1e-3)
  near(loo::waic(worse)$estimates[, 1], suppressWarnings(loo::waic(loglik))$estimates[, 1], 1e-3)
  stopifnot(loo::loo_model_weights(list(loo::loo(worse), loo::loo(sampled)))[2] > 0.8)
  ranking <- loo::loo_compare(loo::loo(worse), loo::loo(sampled))
  near(ranking[2, "elpd_diff"], (sampled$statistics$looic - worse$statistics$looic) / 2)
}

if (has("sf")) {
  set.seed(1)
  square <- sf::st_as_sfc(sf::st_bbox(c(xmin = 0, ymin = 0, xmax = 6, ymax = 6)))
  areas <- sf::st_sf(id = 1:36, geometry = sf::st_make_grid(square, n = 6))
  places <- expand.grid(u = 1:6 - 0.5, v = 1:6 - 0.5)
  areas$y <- places$y <- rpois(36, exp(2 + sin(places$u) + places$v / 4))
  touching <- which(as.matrix(dist(places[1:2], "maximum")) == 1, arr.ind = TRUE)
  near(
    logLik(zicount(y ~ icar(id), areas, "poisson")),
    logLik(zicount(y ~ icar(id), sf::st_drop_geometry(areas), "poisson", graph = touching))
  )
  by_points <- zicount(y ~ exponential(geometry), areas, "poisson")
  near(
    predict(by_points, areas[3:4, ]),
    predict(zicount(y ~ exponential(u, v), places, "poisson"))[3:4]
  )
  by_areas <- zicount(y ~ icar(id), areas, "poisson")
  near(zi_risk(by_areas, outlines = areas)$observed, areas$y)
  half <- zi_map(by_points, boundary = areas[areas$id %% 6 %in% 1:3, ], cells = 12)
  stopifnot(nrow(half) > 0, half$x[!is.na(half$field)] <= 3)
  pdf(tempfile())
  plot(by_areas, "risk")
  plot(by_areas, "field")
  plot(by_points, "map", boundary = areas)
  invisible(dev.off())
}
