# R's generics for a fit.

is_posterior <- function(object) endsWith(object$statistics$kind, "posterior")

# Regression coefficients, as opposed to the hyperparameters of latent terms.
is_coefficient <- function(object, part = NULL) {
  parts <- object$coefficients$part
  if (is.null(part) || identical(part, "full")) parts != "latent" else parts %in% part
}

coefficient_names <- function(object) {
  paste0(object$coefficients$part, "_", object$coefficients$name)
}

print.zicount <- function(x, ...) {
  print(x$report)
  if (!is.null(x$na.action)) cat("\n(", stats::naprint(x$na.action), ")\n", sep = "")
  invisible(x)
}

summary.zicount <- function(object, level = NULL, ...) {
  if (is.null(level)) {
    return(object$report)
  }
  zi_show(object, level = level)
}

# `model` is pscl's name for the part.
coef.zicount <- function(object, part = model, ..., model = NULL) {
  estimates <- stats::setNames(object$coefficients$estimate, coefficient_names(object))
  estimates[is_coefficient(object, part)]
}

vcov.zicount <- function(object, part = model, ..., model = NULL) {
  covariance <- as.matrix(zi_describe(object, "covariance"))
  dimnames(covariance) <- rep(list(coefficient_names(object)), 2)
  covariance[is_coefficient(object, part), is_coefficient(object, part), drop = FALSE]
}

confint.zicount <- function(object, parm, level = 0.95, method = c("usual", "profile"), ...) {
  table <- switch(match.arg(method),
    usual = zi_describe(object, "coefficients", level),
    profile = zi_run("analyse", object, profile = TRUE, level = level)$profile
  )
  ends <- cbind(table$lower, table$upper)
  dimnames(ends) <- list(
    coefficient_names(object), paste(format(50 * (1 + c(-1, 1) * level), trim = TRUE), "%")
  )
  if (missing(parm)) ends else ends[parm, , drop = FALSE]
}

logLik.zicount <- function(object, ...) {
  structure(object$loglik, df = object$statistics$df, nobs = stats::nobs(object), class = "logLik")
}

# The library's criteria allow for smooths and for a survey's design, which logLik cannot.
criterion <- function(name, fits, labels) {
  values <- vapply(fits, function(fit) {
    if (inherits(fit, "zicount")) fit$statistics[[tolower(name)]] else match.fun(name)(fit)
  }, 0)
  if (length(fits) == 1) {
    return(values)
  }
  df <- vapply(fits, function(fit) as.double(attr(stats::logLik(fit), "df")), 0)
  stats::setNames(data.frame(df, values, row.names = make.unique(labels)), c("df", name))
}

AIC.zicount <- function(object, ..., k = 2) {
  if (k != 2) {
    return(NextMethod())
  }
  criterion("AIC", list(object, ...), vapply(substitute(list(object, ...))[-1], deparse1, ""))
}

BIC.zicount <- function(object, ...) {
  criterion("BIC", list(object, ...), vapply(substitute(list(object, ...))[-1], deparse1, ""))
}

nobs.zicount <- function(object, ...) object$statistics$nobs

df.residual.zicount <- function(object, ...) object$statistics$nobs - object$statistics$df

formula.zicount <- function(x, ...) x$formula

family.zicount <- function(object, ...) {
  has_trials <- grepl("binomial", object$statistics$family, fixed = TRUE)
  link <- stats::make.link(if (has_trials) "logit" else "log")
  structure(
    c(list(family = object$statistics$family, link = link$name), link[1:3]), class = "family"
  )
}

model.frame.zicount <- function(formula, ...) {
  formula$frame %||% refuse("this model does not hold its rows; give them as `newdata`")
}

# The parts of a formula's right side, between its outer bars.
formula_parts <- function(side) {
  if (is.call(side) && function_name(side) == "|") {
    c(formula_parts(side[[2]]), side[[3]])
  } else {
    list(side)
  }
}

terms.zicount <- function(x, ...) {
  formula <- x$formula
  formula[[length(formula)]] <- Reduce(
    function(a, b) call("+", a, b), formula_parts(formula[[length(formula)]])
  )
  stats::terms(formula, data = x$frame)
}

# Each part is updated alone, and one that the new formula lacks is kept.
update_formula <- function(old, new, frame) {
  as_formula <- function(side) stats::as.formula(call("~", old[[2]], side), environment(old))
  before <- formula_parts(old[[3]])
  after <- formula_parts(new[[length(new)]])
  parts <- lapply(seq_len(max(length(before), length(after))), function(k) {
    side <- if (k <= length(before)) before[[k]] else if (k == 2) before[[1]] else 1
    if (k > length(after)) {
      return(side)
    }
    expanded <- stats::formula(stats::terms(as_formula(side), data = frame))
    stats::update(expanded, call("~", quote(.), after[[k]]))[[3]]
  })
  updated <- as_formula(Reduce(function(a, b) call("|", a, b), parts))
  if (length(new) == 3) updated[[2]] <- do.call(substitute, list(new[[2]], list(. = old[[2]])))
  updated
}

update.zicount <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  call <- object$call %||% refuse("a model from a file has no call to update")
  if (!missing(formula.)) {
    call$formula <- update_formula(object$formula, stats::as.formula(formula.), object$frame)
  }
  changes <- match.call(expand.dots = FALSE)$...
  for (name in names(changes)) call[[name]] <- changes[[name]]
  if (evaluate) eval(call, parent.frame()) else call
}

# Names the values of rows, and pads those of the fitted rows as `na.action` asks.
by_row <- function(object, newdata, values) {
  labels <- row.names(newdata %||% object$frame)
  if (is.null(dim(values))) names(values) <- labels else rownames(values) <- labels
  if (is.null(newdata)) stats::napredict(object$na.action, values) else values
}

predicted_types <- c(
  response = "mean", count = "count_mean", conditional = "count_mean", zero = "p_structural",
  zprob = "p_structural", link = "count_predictor", zlink = "zero_predictor"
)

# nolint start: object_name_linter. These are the names of R's modelling functions.
predict.zicount <- function(object, newdata = NULL, type = "response", se.fit = FALSE,
                            interval = c("none", "confidence"), at = NULL, re.form = NULL, ...) {
  options <- list(...)
  options <- options[names(options) %in% zi_options("predict")$name]
  if (length(all.vars(if (is.call(re.form)) re.form)) > 0) {
    refuse("`re.form` is NULL, NA or ~0; choose single terms with `zero_term` or `average_term`")
  }
  if (!is.null(re.form)) options$groups <- "typical"
  predict_columns <- function(...) do.call(zi_predict, c(list(object, newdata, ...), options))
  if (type == "prob") {
    at <- at %||% 0:max(stats::model.frame(object)[[1]])
    table <- predict_columns(add = paste0("probability=", at))[paste0("probability_", at)]
    return(by_row(object, newdata, as.matrix(stats::setNames(table, at))))
  }
  quantity <- if (type %in% names(predicted_types)) predicted_types[[type]] else type
  with_interval <- match.arg(interval) == "confidence"
  table <- predict_columns(add = quantity, intervals = se.fit || with_interval)
  column <- function(suffix) table[[paste0(sub("=", "_", quantity), suffix)]]
  fit <- if (with_interval) cbind(fit = column(""), lwr = column("_lower"), upr = column("_upper"))
  fit <- by_row(object, newdata, fit %||% column(""))
  if (se.fit) list(fit = fit, se.fit = by_row(object, newdata, column("_se"))) else fit
}
# nolint end

fitted.zicount <- function(object, ...) stats::predict(object, ...)

residuals.zicount <- function(object, type = c("pearson", "response", "quantile"), ...) {
  values <- zi_residuals(object, ...)[[paste0(match.arg(type), "_residual")]]
  by_row(object, NULL, values %||% refuse('a quasi-likelihood has only `type = "response"`'))
}

simulate.zicount <- function(object, nsim = 1, seed = NULL, newdata = NULL, ...) {
  # The library has its own generator, which R's seeds unless a seed is given.
  seed <- seed %||% sample.int(.Machine$integer.max, 1)
  simulated <- zi_simulate(object, newdata, replicates = nsim, seed = seed, ...)
  row.names(simulated) <- row.names(newdata %||% object$frame)
  structure(simulated, seed = seed)
}

as_anova <- function(table, heading) {
  table <- table[
    !vapply(table, function(column) all(is.na(column)), NA) | names(table) == "Pr(>Chisq)"
  ]
  structure(table, heading = heading, class = c("anova", "data.frame"))
}

anova.zicount <- function(object, ..., type = 2, test = c("usual", "Wald", "Chisq", "LRT")) {
  fits <- list(object, ...)
  if (length(fits) == 1) {
    wald <- match.arg(test) == "Wald"
    type <- switch(as.character(type), II = 2, III = 3, type)
    tests <- zi_run("analyse", object, type = type, wald_terms = wald)$term_tests
    table <- data.frame(tests$statistic, tests$df, tests$residual_df, tests$p)
    dimnames(table) <- list(
      paste0(tests$part, ": ", tests$name), c("Chisq", "Df", "Res. Df", "Pr(>Chisq)")
    )
    return(as_anova(table, attr(tests, "notes")))
  }
  comparison <- compare_fits(fits)
  models <- comparison$models
  pairs <- comparison$pairs
  consecutive <- match(
    paste(c(NA, utils::head(models$name, -1)), models$name), paste(pairs$first, pairs$second)
  )
  pairs <- pairs[consecutive, ]
  table <- data.frame(models$df, models$aic, models$bic, models$loglik, pairs$lr, pairs$df, pairs$p)
  dimnames(table) <- list(
    models$name, c("npar", "AIC", "BIC", "logLik", "Chisq", "Df", "Pr(>Chisq)")
  )
  heading <- c(
    paste0(models$name, ": ", models$formula),
    paste0(
      pairs$first, " against ", pairs$second, ": ", pairs$reference,
      ifelse(pairs$nesting == "none", " (Vuong's test)", "")
    )[-1], ""
  )
  as_anova(table, heading)
}

ranef.zicount <- function(object, ...) { # nolint: object_name_linter.
  effects <- zi_describe(object, "effects")
  lapply(split(effects, factor(effects$term, unique(effects$term))), function(term) {
    column <- paste0(term$part, "_", term$name)
    cells <- list(factor(term$level, unique(term$level)), factor(column, unique(column)))
    structure(as.data.frame(tapply(term$estimate, cells, c)), se = tapply(term$se, cells, c))
  })
}

fixef.zicount <- function(object, ...) stats::coef(object, ...) # nolint: object_name_linter.
