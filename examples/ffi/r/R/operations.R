# The command's other operations, under its names.

run_on_fit <- function(operation, object, newdata, options) {
  if (!inherits(object, "zicount")) refuse("`object` must be a fit of zicount()")
  if (object$outcome == "not_converged") {
    caution("The fit did not converge, so these results are not to be trusted.")
  }
  run_with <- function(options, design = NULL) {
    run(operation, options, list(list(fit_handle(object), design)))
  }
  extra <- function(data) {
    if (isTRUE(options$keep_all)) names(data) else mentioned(options, names(data))
  }
  if (is.list(options$against)) options$against <- new_columns(object, options$against)
  if (!is.null(newdata)) options$data <- new_columns(object, newdata, extra(newdata))
  if (!is.null(newdata) || !"data" %in% zi_options(operation)$name) {
    return(run_with(options))
  }
  if (length(options) > 0) options$data <- with_original_columns(object, extra)
  if (operation == "analyse" && any(names(options) %in% zi_options("design")$name)) {
    stated <- c(
      object$design_options, formula = object$statistics$formula, list(data = object$frame)
    )
    return(run_with(c(options, stated[setdiff(names(stated), names(options))])))
  }
  run_with(options, design_handle(object))
}

zi_run <- function(operation, object, newdata = NULL, ...) {
  as_report(run_on_fit(operation, object, newdata, named_options(list(...))))
}

original_data <- function(object) {
  tryCatch(eval(object$call$data, environment(object$formula)), error = function(e) NULL)
}

# The fitted rows, with the columns of the call's data that choose(data) names; NULL for none.
with_original_columns <- function(object, choose) {
  frame <- stats::model.frame(object)
  data <- original_data(object)
  added <- if (is.data.frame(data)) setdiff(choose(data), names(frame))
  rows <- if (length(added) > 0) match(row.names(frame), row.names(data))
  if (length(added) == 0 || anyNA(rows)) {
    return(NULL)
  }
  frame[added] <- lapply(added, function(name) data[[name]][rows])
  frame
}

zi_predict <- function(object, newdata = NULL, ...) zi_run("predict", object, newdata, ...)[[1]]
zi_margins <- function(object, newdata = NULL, ...) zi_run("margins", object, newdata, ...)[[1]]
zi_total <- function(object, newdata = NULL, ...) zi_run("total", object, newdata, ...)[[1]]
zi_curves <- function(object, newdata = NULL, ...) zi_run("curves", object, newdata, ...)[[1]]
zi_draws <- function(object, newdata = NULL, ...) zi_run("draws", object, newdata, ...)[[1]]
zi_field <- function(object, newdata = NULL, ...) zi_run("field", object, newdata, ...)[[1]]
zi_risk <- function(object, newdata = NULL, ...) zi_run("risk", object, newdata, ...)$risks
zi_map <- function(object, ...) zi_run("map", object, ...)[[1]]
zi_show <- function(object, ...) zi_run("show", object, ...)
zi_means <- function(object, newdata = NULL, ...) zi_run("means", object, newdata, ...)
zi_check <- function(object, newdata = NULL, ...) zi_run("check", object, newdata, ...)

zi_residuals <- function(object, newdata = NULL, ...) {
  zi_run("residuals", object, newdata, ...)[[1]]
}

zi_simulate <- function(object, newdata = NULL, ...) {
  zi_run("simulate", object, newdata, ...)[[1]]
}

zi_table <- function(...) {
  fits <- list(...)
  is_fit <- vapply(fits, inherits, NA, "zicount")
  options <- fits[!is_fit]
  if (any(nzchar(names(fits)[is_fit]))) options$name <- names(fits)[is_fit]
  as_report(run("table", options, lapply(fits[is_fit], function(fit) list(fit_handle(fit), NULL))))
}

as_comparison <- function(report) {
  if (report$outcome == "not_converged") caution("Some of the models did not converge.")
  structure(
    as_report(report), models = report$models, class = c("zicount_comparison", "zicount_report")
  )
}

compare_fits <- function(fits, options = list()) {
  models <- lapply(fits, function(fit) list(fit_handle(fit), design_handle(fit)))
  as_comparison(run("compare", options, unname(models)))
}

zi_compare <- function(formula, data = NULL, ...) {
  if (is.list(formula)) {
    return(compare_fits(formula, list(...)))
  }
  as_comparison(run_formula("compare", stats::as.formula(formula), data, list(...))$report)
}

zi_generate <- function(formula, data, parameters, ...) {
  options <- list(parameters = parameters, ...)
  run_formula(
    "generate", stats::as.formula(formula), data, options, NULL, "na.pass"
  )$report$tables[[1]]
}

# Row names that are not mere numbers, as the first column.
labelled_columns <- function(data) {
  labels <- if (is.character(attr(data, "row.names"))) list("(label)" = row.names(data))
  as_columns(c(labels, data))
}

zi_batch <- function(formula, counts, samples, family = NULL, samples_in = "auto", ...) {
  names <- NULL
  if (inherits(counts, "dgCMatrix")) {
    if (!is.null(colnames(counts)) && is.character(attr(samples, "row.names"))) {
      counts <- counts[, row.names(samples), drop = FALSE]
    }
    names <- rownames(counts)
    counts <- list(counts@Dim, counts@p, counts@i, counts@x)
  } else if (!is.character(counts)) {
    counts <- labelled_columns(as.data.frame(counts))
  }
  responses <- .Call(C_responses, counts, labelled_columns(samples), samples_in, names)
  options <- list(family = family, ...)
  formula <- stats::as.formula(formula)
  report <- run_formula(
    "batch", formula, samples, options, NULL, "na.pass", responses = responses
  )$report
  if (report$outcome == "not_converged") caution(attr(report$tables[[1]], "notes"))
  report$tables[[1]]
}
