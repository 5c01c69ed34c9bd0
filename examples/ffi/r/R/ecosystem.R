# Methods for other packages' generics, which R registers if those packages are loaded.
# nolint start: object_name_linter.

tidy.zicount <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, ...) {
  table <- zi_describe(x, "coefficients", conf.level)
  scaled <- function(plain, ratio) if (exponentiate) ifelse(is.na(ratio), plain, ratio) else plain
  tidied <- data.frame(
    component = table$part, term = x$coefficients$name,
    estimate = scaled(table$estimate, table$ratio),
    std.error = table$se, statistic = table$z, p.value = table$p
  )
  if (conf.int) {
    tidied$conf.low <- scaled(table$lower, table$ratio_lower)
    tidied$conf.high <- scaled(table$upper, table$ratio_upper)
  }
  tidied
}

glance.zicount <- function(x, ...) {
  found <- x$statistics
  data.frame(
    logLik = found$loglik, AIC = found$aic, BIC = found$bic, df = found$df,
    df.residual = stats::df.residual(x), nobs = found$nobs
  )
}

augment.zicount <- function(x, data = stats::model.frame(x), newdata = NULL, ...) {
  predicted <- zi_predict(x, newdata, ...)
  added <- data.frame(.fitted = predicted$mean, .se.fit = predicted$mean_se)
  if (is.null(newdata)) added$.resid <- zi_residuals(x)$response_residual
  if (is.null(newdata) && nrow(data) == nrow(added) + length(x$na.action)) {
    added <- added[match(row.names(data), row.names(x$frame)), ]
  }
  cbind(newdata %||% data, added)
}

estfun.zicount <- function(x, ...) {
  scores <- .Call(C_scores, fit_handle(x), design_handle(x))
  dimnames(scores) <- list(row.names(x$frame), coefficient_names(x))
  scores[, !is.na(stats::coef(x)), drop = FALSE]
}

bread.zicount <- function(x, ...) {
  if (!is.null(x$statistics$robust)) refuse("this fit's errors are robust already; use vcov()")
  estimated <- !is.na(stats::coef(x))
  stats::vcov(x)[estimated, estimated, drop = FALSE] * nrow(stats::model.frame(x))
}

# The other types need leverages, which these models do not have.
vcovHC.zicount <- function(x, type = c("HC0", "HC1"), ...) {
  sandwich::sandwich(x, adjust = match.arg(type) == "HC1")
}

# The covariance with the errors, and the degrees of freedom, behind the summary's p-values. They
# differ from vcov() and infinity where groups or clusters are few.
as_tested <- function(fit) {
  table <- fit$coefficients[is_coefficient(fit), ]
  widening <- (table$corrected_se %||% table$se) / table$se
  df <- table$df %||% rep(Inf, nrow(table))
  widening[!is.finite(widening)] <- 1
  list(
    covariance = stats::vcov(fit) * outer(widening, widening),
    df = stats::setNames(ifelse(is.na(df), Inf, df), names(stats::coef(fit)))
  )
}

coeftest.zicount <- function(x, vcov. = NULL, df = NULL, ...) {
  if (!is.null(vcov.) || !is.null(df)) {
    return(lmtest::coeftest.default(x, vcov. = vcov., df = df %||% Inf, ...))
  }
  tested <- as_tested(x)
  tests <- lmtest::coeftest.default(x, vcov. = tested$covariance, df = min(tested$df), ...)
  tests[, 4] <- x$coefficients$p[match(rownames(tests), coefficient_names(x))]
  tests
}

set_coef.zicount <- function(model, coefs, ...) {
  values <- stats::coef(model)
  values[names(coefs)] <- coefs
  moved <- .Call(C_move, fit_handle(model), as.double(values))
  model$coefficients$estimate[is_coefficient(model)] <- values
  model$handles <- list2env(list(fit = moved, design = model$handles$design))
  model$json <- .Call(C_to_json, moved)
  model
}

get_coef.zicount <- function(model, ...) stats::na.omit(stats::coef(model))[TRUE]

get_vcov.zicount <- function(model, vcov = NULL, ...) {
  if (isFALSE(vcov)) {
    return(NULL)
  }
  if (is.character(vcov)) vcov <- vcovHC.zicount(model, toupper(vcov))
  if (inherits(vcov, "formula")) vcov <- stats::vcov(zi_analyse(model, cluster = vcov))
  if (is.function(vcov)) vcov <- vcov(model)
  covariance <- if (is.matrix(vcov)) vcov else stats::vcov(model)
  estimated <- names(get_coef.zicount(model))
  covariance[estimated, estimated, drop = FALSE]
}

get_predict.zicount <- function(model, newdata = NULL, type = "response", ...) {
  estimate <- unname(
    stats::predict(model, newdata, type %||% "response", groups = list(...)$groups)
  )
  data.frame(rowid = newdata$rowid %||% seq_along(estimate), estimate = estimate)
}

get_data.zicount <- function(x, ...) stats::model.frame(x)

# The columns that the predictors use, without those that only name groups.
predictor_names <- function(object) {
  inputs <- zi_describe(object, "inputs")
  levels <- zi_describe(object, "levels")
  bars <- grep("|", attr(stats::terms(object), "term.labels"), fixed = TRUE, value = TRUE)
  groups <- unlist(lapply(bars, function(bar) all.vars(str2lang(bar)[[3]])))
  names <- unique(inputs$name[inputs$role %in% c("count", "zero", "dispersion")])
  setdiff(names, setdiff(groups, levels$variable[!levels$latent]))
}

find_predictors.zicount <- function(x, flatten = FALSE, ...) {
  if (flatten) predictor_names(x) else list(conditional = predictor_names(x))
}

find_response.zicount <- function(x, ...) all.vars(x$formula[[2]])

recover_data.zicount <- function(object, ...) {
  names <- predictor_names(object)
  frame <- stats::model.frame(object)
  as_factor <- sprintf("factor(%s)", names) %in% zi_describe(object, "levels")$variable
  labels <- sprintf(ifelse(as_factor, "factor(`%s`)", "`%s`"), names)
  arguments <- list(...)
  arguments$data <- arguments$data %||% frame
  terms <- stats::terms(stats::reformulate(c(labels, "1")))
  do.call(emmeans::recover_data, c(list(quote(zicount()), terms, NULL), arguments), quote = TRUE)
}

# The fewest degrees of freedom of a coefficient that enters the combination `k` by more than the
# rounding of its slope.
least_df <- function(k, dfargs) {
  shares <- abs(k * dfargs$se)
  min(dfargs$df[which(shares > 1e-6 * max(shares, na.rm = TRUE))], Inf)
}

# emmeans wants linear functions of the coefficients, so each prediction is replaced by its tangent
# plane. A last coefficient, which is 1 without error, carries the planes' constants.
emm_basis.zicount <- function(object, trms, xlev, grid, mode = c("response", "count", "zero"),
                              component = NULL, ...) {
  if (!is.null(component)) refuse('give `mode` as "response", "count" or "zero", not `component`')
  mode <- match.arg(mode)
  type <- c(response = "response", count = "link", zero = "zlink")[[mode]]
  groups <- if (mode == "response") "population" else "typical"
  at <- function(model) unname(stats::predict(model, grid, type, groups = groups))
  estimate <- get_coef.zicount(object)
  tested <- as_tested(object)
  covariance <- if (is.null(list(...)$vcov.)) tested$covariance else emmeans::.my.vcov(object, ...)
  covariance <- covariance[names(estimate), names(estimate), drop = FALSE]
  steps <- 1e-4 * sqrt(diag(get_vcov.zicount(object)))
  slopes <- vapply(seq_along(estimate), function(j) {
    moved <- function(sign) at(set_coef.zicount(object, estimate[j] + sign * steps[j]))
    (moved(1) - moved(-1)) / (2 * steps[j])
  }, numeric(nrow(grid)))
  slopes <- matrix(slopes, nrow(grid))
  link <- switch(mode, count = stats::family(object)$link, zero = object$statistics$link)
  labels <- list()
  if (!is.null(link)) labels <- emmeans::.std.link.labels(list(link = link, family = ""), labels)
  list(
    X = cbind(slopes, at(object) - slopes %*% estimate), bhat = c(estimate, 1), nbasis = matrix(NA),
    V = rbind(cbind(covariance, 0), 0), misc = labels, dffun = least_df,
    dfargs = list(se = c(sqrt(diag(covariance)), 0), df = c(tested$df[names(estimate)], Inf))
  )
}

getObservedResponse.zicount <- function(object, ...) {
  residuals <- zi_residuals(object)
  observed <- residuals$mean + residuals$response_residual
  if (isTRUE(all.equal(observed, round(observed)))) round(observed) else zapsmall(observed, 12)
}

getSimulations.zicount <- function(object, nsim = 1, type = "normal", ...) {
  simulated <- stats::simulate(object, nsim, groups = list(...)$groups)
  if (type == "normal") as.matrix(simulated) else simulated
}

getFamily.zicount <- function(object, ...) {
  observed <- getObservedResponse.zicount(object)
  family <- stats::family(object)
  if (all(observed == round(observed))) family$family <- "integer-valued"
  family
}

getFitted.zicount <- function(object, ...) zi_predict(object, groups = "population")$mean

getResiduals.zicount <- function(object, ...) zi_residuals(object)$response_residual

as_draws.zicount <- function(x, ...) {
  draws <- zi_describe(x, "draws")
  posterior::as_draws_df(draws[!endsWith(names(draws), "__") | names(draws) == "lp__"])
}

# The library's own terms of a criterion, which integrate out an effect that a row has to itself.
as_loo <- function(fit, kind, criterion, class) {
  rows <- fit$report$pointwise %||% refuse("pointwise terms need a posterior fitted in R")
  found <- fit$statistics
  if (found$nobs != nrow(rows)) refuse("loo takes no frequency weights; see the summary's LOOIC")
  names <- c(paste0(c("elpd_", "p_"), kind), criterion)
  estimates <- cbind(
    Estimate = c(-found[[criterion]] / 2, found[[names[2]]], found[[criterion]]),
    SE = c(0.5, NA, 1) * found[[paste0(criterion, "_se")]]
  )
  pointwise <- outer(rows[[criterion]], c(-0.5, 1))
  rownames(estimates) <- names
  colnames(pointwise) <- names[-2]
  diagnostics <- if (kind == "loo") list(pareto_k = rows$pareto_k)
  draws <- if (found$method == "nuts") nrow(zi_describe(fit, "draws")) else Inf
  structure(
    list(estimates = estimates, pointwise = pointwise, diagnostics = diagnostics),
    dims = c(draws, nrow(rows)), class = c("zicount_loo", class, "loo")
  )
}

loo.zicount <- function(x, ...) {
  as_loo(x, "loo", "looic", c("psis_loo", "importance_sampling_loo"))
}

waic.zicount <- function(x, ...) as_loo(x, "waic", "waic", "waic")

print.zicount_loo <- function(x, digits = 1, ...) {
  print(round(x$estimates, digits))
  shapes <- stats::na.omit(x$diagnostics$pareto_k)
  if (length(shapes) > 0) cat("Largest Pareto k:", round(max(shapes), 2), "\n")
  invisible(x)
}

# nolint end

# marginaleffects refuses a class that it has not been told of.
.onLoad <- function(libname, pkgname) {
  options(
    marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "zicount")
  )
}
