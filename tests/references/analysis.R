# Writes analysis.json: comparisons, tests, selections and robust errors by pscl, MASS, AER, lmtest,
# sandwich and glmmTMB. Run it from the repository's root.
suppressMessages({
  library(pscl)
  library(glmmTMB)
})

read_data <- function(name) {
  read.csv(sprintf("examples/data/%s.csv", name), stringsAsFactors = TRUE)
}
articles <- read_data("biochemists")
visits <- read_data("nmes")
salamanders <- read_data("salamanders")
article_terms <- c("fem", "mar", "kid5", "phd", "ment")
article_formula <- reformulate(article_terms, "art")
visit_formula <- visits ~ hospital + health + chronic + gender + school + insurance
text_of <- function(formula) paste(deparse(formula, width.cutoff = 500), collapse = "")
exact <- glm.control(epsilon = 1e-12, maxit = 100)

inflated <- function(formula, data, dist) {
  zeroinfl(formula, data, dist = dist, control = zeroinfl.control(reltol = 1e-14))
}
altered <- function(formula, data, dist) {
  hurdle(formula, data, dist = dist, control = hurdle.control(reltol = 1e-14))
}

# pscl prints its statistics, positive for the first model, and returns nothing.
vuong_statistics <- function(first, second) {
  lines <- grep("^(Raw|[AB]IC-corrected)", capture.output(vuong(second, first)), value = TRUE)
  as.numeric(sapply(strsplit(lines, " +"), `[`, 2))
}

comparison <- function(name, formula, data) {
  fits <- list(
    Poisson = glm(formula, poisson, data, control = exact),
    NB = MASS::glm.nb(formula, data, control = exact),
    ZIP = inflated(formula, data, "poisson"), ZINB = inflated(formula, data, "negbin"),
    ZAP = altered(formula, data, "poisson"), ZANB = altered(formula, data, "negbin")
  )
  list(
    data = name, formula = text_of(formula),
    models = lapply(fits, function(fit) {
      loglik <- logLik(fit)
      list(loglik = as.numeric(loglik), df = attr(loglik, "df"), aic = AIC(fit))
    }),
    pairs = combn(names(fits), 2, simplify = FALSE, function(pair) {
      first <- fits[[pair[1]]]
      second <- fits[[pair[2]]]
      list(
        first = pair[1], second = pair[2], vuong = vuong_statistics(first, second),
        lr = suppressWarnings(lmtest::lrtest(first, second))$Chisq[2]
      )
    })
  )
}

# Cameron and Trivedi's LM statistic, and van den Broek's score statistic, in closed form.
distribution_tests <- function(name, formula, data) {
  fit <- glm(formula, poisson, data, control = exact)
  y <- fit$y
  mu <- fitted(fit)
  nb <- MASS::glm.nb(formula, data, control = exact)
  regression <- function(power) {
    test <- AER::dispersiontest(fit, trafo = power)
    list(statistic = unname(test$statistic), estimate = unname(test$estimate), p = test$p.value)
  }
  joint <- glmmTMB(formula, data, family = nbinom2)
  list(
    data = name, formula = text_of(formula),
    lagrange = sum((y - mu)^2 - y) / sqrt(2 * sum(mu^2)),
    inflation = sum((y == 0) * exp(mu) - 1) / sqrt(sum(expm1(mu)) - sum(y)),
    linear = regression(1), quadratic = regression(2), alpha = 1 / nb$theta,
    ratio = 2 * as.numeric(logLik(nb) - logLik(fit)),
    t = 1 / sqrt(tail(unname(diag(vcov(joint, full = TRUE))), 1))
  )
}

two_parts <- function(count, zero) {
  side <- function(terms) paste(c("1", terms), collapse = " + ")
  as.formula(paste("art ~", side(count), "|", side(zero)))
}

term_tests <- function() {
  full <- inflated(article_formula, articles, "poisson")
  ratio <- function(count, zero) {
    reduced <- inflated(two_parts(count, zero), articles, "poisson")
    test <- lmtest::lrtest(reduced, full)
    list(statistic = test$Chisq[2], p = test$`Pr(>Chisq)`[2], aic = AIC(reduced))
  }
  without <- sapply(article_terms, setdiff, x = article_terms, simplify = FALSE)
  list(
    count = lapply(without, ratio, zero = article_terms),
    zero = lapply(without, ratio, count = article_terms)
  )
}

wald_tests <- function() {
  fit <- glm(visit_formula, poisson, visits, control = exact)
  hypothesis <- c("healthpoor + healthexcellent = 0", "2 * school - chronic = -0.1")
  test <- function(...) car::linearHypothesis(fit, hypothesis, test = "Chisq", ...)$Chisq[2]
  list(
    hypothesis = paste(hypothesis, collapse = ", "), model = test(),
    robust = test(vcov. = sandwich::sandwich(fit)),
    health = car::Anova(fit, test.statistic = "Wald")["health", "Chisq"]
  )
}

# The log-likelihood of each row under the ZINB with the same columns in both parts.
zinb_rows <- function(b, x, y) {
  p <- ncol(x)
  pi <- plogis(x %*% b[p + 1:p])
  log(pi * (y == 0) + (1 - pi) * dnbinom(y, size = exp(b[2 * p + 1]), mu = exp(x %*% b[1:p])))
}

# pscl's scores leave theta out, so the ZINB's sandwich is from numerical derivatives.
zinb_sandwich <- function() {
  fit <- inflated(article_formula, articles, "negbin")
  b <- unname(c(coef(fit), log(fit$theta)))
  x <- model.matrix(article_formula, articles)
  bread <- solve(numDeriv::hessian(function(b) sum(zinb_rows(b, x, articles$art)), b))
  scores <- numDeriv::jacobian(function(b) zinb_rows(b, x, articles$art), b)
  bread %*% crossprod(scores) %*% bread
}

robust_errors <- function() {
  case <- function(data, formula, options, covariance) {
    list(data = data, formula = text_of(formula), options = options,
         se = unname(sqrt(diag(covariance))))
  }
  site_formula <- count ~ mined + cover + DOY
  by_site <- function(fit) sandwich::vcovCL(fit, cluster = salamanders$site, type = "HC0")
  weighted <- glm(visits ~ chronic + gender, poisson, visits[visits$school > 0, ],
                  weights = school, control = exact)
  list(
    case("nmes", visit_formula, "--family poisson --robust",
         sandwich::sandwich(glm(visit_formula, poisson, visits, control = exact))),
    case("biochemists", article_formula, "--family zip --robust",
         sandwich::sandwich(inflated(article_formula, articles, "poisson"))),
    case("biochemists", article_formula, "--family zap --robust",
         sandwich::sandwich(altered(article_formula, articles, "poisson"))),
    case("biochemists", article_formula, "--family zinb --robust", zinb_sandwich()),
    case("salamanders", site_formula, "--family poisson --cluster site",
         by_site(glm(site_formula, poisson, salamanders, control = exact))),
    case("salamanders", site_formula, "--family zip --cluster site",
         by_site(inflated(site_formula, salamanders, "poisson"))),
    case("nmes", visits ~ chronic + gender, "--family poisson --sampling-weights school",
         sandwich::sandwich(weighted))
  )
}

profile_intervals <- function() {
  ends <- function(limits) list(lower = unname(limits[, 1]), upper = unname(limits[, 2]))
  roots <- function(fit) {
    size <- length(fit$fit$par)
    ends(t(sapply(seq_len(size), function(j) TMB::tmbroot(fit$obj, j, sd.range = 4))))
  }
  list(
    poisson = ends(suppressMessages(confint(glm(article_formula, poisson, articles)))),
    zinb = roots(glmmTMB(visits ~ chronic + gender, visits, nbinom2, ~ chronic + insurance))
  )
}

# Backward selection over both parts, which no R function makes.
backward_zip <- function(penalty) {
  model <- list(count = article_terms, zero = article_terms)
  score <- function(m) AIC(inflated(two_parts(m$count, m$zero), articles, "poisson"), k = penalty)
  repeat {
    moves <- unlist(recursive = FALSE, lapply(names(model), function(part) {
      lapply(model[[part]], function(term) replace(model, part, list(setdiff(model[[part]], term))))
    }))
    scores <- sapply(moves, score)
    if (min(scores) >= score(model)) {
      return(list(count = I(model$count), zero = I(model$zero), criterion = score(model)))
    }
    model <- moves[[which.min(scores)]]
  }
}

selections <- function() {
  scope <- art ~ (fem + mar + kid5 + phd + ment)^2
  select <- function(start, direction, penalty) {
    fit <- MASS::stepAIC(glm(start, poisson, articles), scope, direction = direction, k = penalty,
                         trace = 0)
    list(count = I(labels(terms(fit))), criterion = AIC(fit, k = penalty))
  }
  bic <- log(nrow(articles))
  list(
    scope = text_of(scope),
    poisson = list(
      "backward aic" = select(scope, "backward", 2), "both bic" = select(scope, "both", bic),
      "forward aic" = select(art ~ 1, "forward", 2),
      "forward-both bic" = select(art ~ 1, "both", bic)
    ),
    zip = list(aic = backward_zip(2), bic = backward_zip(bic))
  )
}

mixed_tests <- function() {
  fit <- function(formula, family = nbinom2) glmmTMB(formula, salamanders, family)
  full <- fit(count ~ mined + spp + cover + (1 | site))
  ratio <- function(reduced) anova(reduced, full)$Chisq[2]
  list(
    formula = "count ~ mined + spp + cover + (1 | site)",
    site = ratio(fit(count ~ mined + spp + cover)),
    mined = ratio(fit(count ~ spp + cover + (1 | site))),
    poisson = ratio(fit(count ~ mined + spp + cover + (1 | site), poisson)),
    aic_without_cover = AIC(fit(count ~ mined + spp + (1 | site))),
    lower = sapply(seq_along(full$fit$par), function(j) TMB::tmbroot(full$obj, j)[1]),
    upper = sapply(seq_along(full$fit$par), function(j) TMB::tmbroot(full$obj, j)[2])
  )
}

references <- list(
  comparisons = list(
    comparison("biochemists", article_formula, articles), comparison("nmes", visit_formula, visits)
  ),
  distribution = list(
    distribution_tests("biochemists", article_formula, articles),
    distribution_tests("salamanders", count ~ mined + spp, salamanders)
  ),
  terms = term_tests(), wald = wald_tests(), robust = robust_errors(),
  profile = profile_intervals(), selections = selections(), mixed = mixed_tests()
)
writeLines(jsonlite::toJSON(references, auto_unbox = TRUE, digits = I(10)),
           "tests/references/analysis.json")
