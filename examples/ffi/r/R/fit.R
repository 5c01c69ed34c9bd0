# Fits models, and keeps them alive across sessions.

options_without_columns <- c("family", "zeros", "link", "method", "models", "graph", "threads")

column_options <- function(operation) {
  known <- zi_options(operation)
  known$name[known$value %in% c("COLUMN", "COLUMNS")]
}

# Options that name a column also take its values, or a formula such as ~ id.
add_option_columns <- function(model, operation, options, data) {
  if (all(names(options) %in% options_without_columns)) {
    return(options)
  }
  for (name in intersect(names(options), column_options(operation))) {
    value <- options[[name]]
    if (inherits(value, "formula")) value <- all.vars(value)
    if (length(value) == model$rows && !(is.character(value) && all(value %in% names(data)))) {
      model$columns[[paste0("(", name, ")")]] <- value
      value <- paste0("(", name, ")")
    }
    options[[name]] <- value
  }
  for (name in setdiff(mentioned(options, names(data)), names(model$columns))) {
    model$columns[[name]] <- data[[name]]
  }
  options
}

# Those of the names that occur in the text of the options.
mentioned <- function(options, names) {
  options[options_without_columns] <- NULL
  is_text <- vapply(options, function(x) is.character(x) || inherits(x, "formula"), NA)
  words <- c(
    unlist(lapply(options[is_text], spell)), names(options[["at"]]), names(options[["reference"]])
  )
  if (length(words) == 0 || length(names) == 0) {
    return(character())
  }
  pattern <- paste0("(?<![\\w.])\\Q", names, "\\E(?![\\w.])")
  names[vapply(pattern, function(one) any(grepl(one, words, perl = TRUE)), NA)]
}

# Applies `subset` and `na.action` as model.frame does, to the model's columns.
choose_rows <- function(model, data, subset, na_action) {
  labels <- if (is.data.frame(data)) .row_names_info(data, 0L) else .set_row_names(model$rows)
  columns <- if (length(model$columns) > 0) model$columns else list("(row)" = seq_len(model$rows))
  frame <- columns
  attributes(frame) <- list(names = names(columns), class = "data.frame", row.names = labels)
  if (is.logical(subset)) subset <- which(subset)
  if (!is.null(subset)) frame <- frame[subset, , drop = FALSE]
  doubtful <- .subset(frame, !.Call(C_are_complete, frame))
  if (anyNA(doubtful, recursive = TRUE)) frame <- match.fun(na_action)(frame)
  for (name in names(frame)[vapply(unclass(frame), is.factor, NA)]) {
    column <- .subset2(frame, name)
    if (!all(tabulate(column, nlevels(column)) > 0)) frame[[name]] <- droplevels(column)
  }
  frame
}

# A survey's errors count the clusters of the rows that are not fitted, so no row is removed.
as_domain <- function(model, data, subset, domain) {
  if (is.null(subset)) {
    return(domain)
  }
  rows <- stats::setNames(seq_len(model$rows), row.names(data))
  model$columns[["(subset)"]] <- as.double(rows %in% rows[subset])
  paste(c("`(subset)` == 1", sprintf("(%s)", spell(domain))), collapse = " & ")
}

require_data <- function(data) {
  if (!is.null(data) && !is.list(data)) refuse("`data` must be a data frame or a list")
}

# Runs an operation that starts from a formula and data. Gives the report, and the model's parts.
run_formula <- function(operation, formula, data, options, subset = NULL, na_action = "na.omit",
                        ...) {
  require_data(data)
  options <- named_options(options)
  model <- start_model(formula, data, if (length(options) > 0) mentioned(options, names(data)))
  options <- c(add_option_columns(model, operation, options, data), model$options)
  if (!is.null(options[["sampling_weights"]])) {
    options$domain <- as_domain(model, data, subset, options[["domain"]])
    subset <- NULL
    if (!identical(match.fun(na_action), stats::na.fail)) na_action <- "na.pass"
  }
  areas <- options$graph %||% data
  if (inherits(areas, "sf")) options$graph <- touching_areas(model$formula, areas)
  attempt <- function() {
    frame <- choose_rows(model, data, subset, na_action)
    used <- list2env(list(formula = model$formula, columns = frame), size = 3L)
    report <- run(operation, c(list(formula = formula_text(used), data = frame), options), ...)
    list(
      report = report, frame = frame, options = options, coded = used$coded, derived = model$derived
    )
  }
  tryCatch(attempt(), zicount_formula = function(refusal) {
    derive_calls(model, data, function(variable) is_refused(model, variable))
    variables <- all.vars(model$formula)
    needed <- c(variables, mentioned(options, names(model$columns)))
    model$columns <- model$columns[intersect(names(model$columns), needed)]
    # With every column at hand, a message can suggest the one that was meant.
    if (!all(variables %in% c(names(model$columns), "pi"))) {
      others <- data[setdiff(names(data), names(model$columns))]
      run("design", list(formula = formula_text(model), data = c(model$columns, others)))
    }
    attempt()
  })
}

# The names of coefficients as R would give them, without the library's C() and backquotes.
plain_names <- function(names, coded, derived) {
  for (name in names(coded)) {
    names <- gsub(
      paste0("C\\(`?\\Q", name, "\\E`?, (\\w+|c\\([^)]*\\))\\)"), name, names, perl = TRUE
    )
  }
  if (length(derived) > 0) gsub("`", "", names, fixed = TRUE) else names
}

new_fit <- function(handles, report, source = list(), formula = NULL, call = NULL) {
  statistics <- unclass(.Call(C_describe, handles$fit, "statistics", 0.95))
  coefficients <- report$tables$coefficients
  if (length(source$coded) + length(source$derived) > 0) {
    coefficients$name <- plain_names(coefficients$name, source$coded, source$derived)
  }
  fit <- list(
    outcome = statistics$status, loglik = statistics$loglik, coefficients = coefficients,
    statistics = statistics, report = as_report(report), call = call,
    formula = formula %||% read_formula(statistics$formula),
    derived = source$derived,
    frame = source$frame, na.action = attr(source$frame, "na.action"),
    design_options = source$options[names(source$options) %in% zi_options("design")$name],
    json = .Call(C_to_json, handles$fit), handles = list2env(handles, parent = emptyenv())
  )
  class(fit) <- "zicount"
  fit
}

read_formula <- function(text) if (!is.na(text)) stats::as.formula(text, globalenv())

warn_of_outcome <- function(fit) {
  if (fit$outcome != "converged") {
    what <- if (fit$outcome == "boundary") "lies on a boundary." else "did not converge."
    caution("The fit", what, attr(fit$coefficients, "notes"))
  }
  fit
}

# Pointers do not survive saveRDS, so both handles are rebuilt when they are next needed.
fit_handle <- function(object) {
  handles <- object$handles
  if (!.Call(C_is_live, handles$fit)) handles$fit <- .Call(C_from_json, object$json)
  handles$fit
}

design_handle <- function(object) {
  handles <- object$handles
  if (!.Call(C_is_live, handles$design)) {
    rows <- list(formula = object$statistics$formula, data = stats::model.frame(object))
    handles$design <- run("design", c(rows, object$design_options))$models[[1]]$design
  }
  handles$design
}

# A column goes by its name, so that the model finds it in other rows too.
column_or_value <- function(expression, data, env) {
  name <- if (is.symbol(expression)) as.character(expression)
  if (isTRUE(name %in% names(data))) name else eval(expression, data, env)
}

# The values of `...`, where one that takes a column is first looked for in the data, as
# `weights` is. `given` has their expressions, from the environment `env`.
evaluate_options <- function(given, data, env) {
  in_data <- chartr(".", "_", names(given)) %in% column_options("fit")
  for (k in seq_along(given)) {
    given[k] <- list(
      if (isTRUE(in_data[k])) column_or_value(given[[k]], data, env) else eval(given[[k]], env)
    )
  }
  given
}

# Adds an offset to the count part, as pscl's argument of that name does.
with_offset <- function(formula, offset) {
  parts <- formula_parts(formula[[length(formula)]])
  parts[[1]] <- call("+", parts[[1]], call("offset", offset))
  formula[[length(formula)]] <- Reduce(function(a, b) call("|", a, b), parts)
  formula
}

fit_by <- function(operation, call, env, formula, data, family) {
  require_data(data)
  formula <- stats::as.formula(formula, env)
  in_data <- function(argument) eval(call[[argument]], data, environment(formula))
  na_action <- eval(call$na.action, env) %||% getOption("na.action", "na.omit")
  dots <- as.vector(call, "list")[-1]
  dots <- dots[!names(dots) %in% names(formals(zicount))]
  options <- c(list(family = family), if (length(dots) > 0) evaluate_options(dots, data, env))
  options$weights <- in_data("weights")
  whole <- if (is.null(call[["offset"]])) formula else with_offset(formula, call[["offset"]])
  source <- run_formula(operation, whole, data, options, in_data("subset"), na_action)
  if (operation == "step") formula <- NULL
  warn_of_outcome(new_fit(source$report$models[[1]], source$report, source, formula, call))
}

# nolint start: object_name_linter. These are the names of R's modelling functions.
zicount <- function(formula, data = NULL, family = NULL, weights, subset, na.action, offset,
                    ...) {
  fit_by("fit", match.call(), parent.frame(), formula, data, family)
}

zi_step <- function(formula, data = NULL, family = NULL, weights, subset, na.action, offset,
                    ...) {
  fit <- fit_by("step", match.call(), parent.frame(), formula, data, family)
  environment(fit$formula) <- environment(stats::as.formula(formula))
  fit
}
# nolint end

zi_load <- function(path) {
  handles <- list(fit = .Call(C_load, path.expand(path)), design = NULL)
  new_fit(handles, run("show", list(), list(handles)))
}

zi_analyse <- function(object, ...) {
  report <- run_on_fit("analyse", object, NULL, named_options(list(...)))
  revised <- new_fit(report$models[[1]], report)
  revised$coefficients$name <- object$coefficients$name
  replaced <- c("coefficients", "statistics", "report", "json", "handles")
  object[replaced] <- revised[replaced]
  object
}

zi_save <- function(object, path) invisible(.Call(C_save, fit_handle(object), path.expand(path)))

zi_describe <- function(object, name, level = 0.95) {
  .Call(C_describe, fit_handle(object), name, level)
}
