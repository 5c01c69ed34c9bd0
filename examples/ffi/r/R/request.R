# Runs the library's operations, with R's values as options and tables.

`%||%` <- function(a, b) if (is.null(a)) b else a

refuse <- function(message, status = "argument") {
  stop(errorCondition(message, class = c(paste0("zicount_", status), "zicount_error")))
}

caution <- function(...) {
  warning(warningCondition(paste(c(...), collapse = " "), class = "zicount_warning"))
}

listed_options <- new.env(parent = emptyenv())

zi_options <- function(operation = "fit") {
  if (is.null(operation)) {
    return(.Call(C_options, NULL))
  }
  if (is.null(listed_options[[operation]])) {
    listed <- .Call(C_options, operation)
    listed$name <- chartr("-", "_", listed$name)
    listed_options[[operation]] <- listed
  }
  listed_options[[operation]]
}

# Doubles or a factor; NULL for what is neither.
as_column <- function(x) {
  if (is.vector(x, "numeric")) {
    as.double(x)
  } else if (is.vector(x, "character")) {
    .Call(C_factor, x, unique.default(x))
  } else if (is.factor(x)) {
    x
  } else {
    as_classed_column(x)
  }
}

# Dates go as text, since the library keeps a factor a factor whatever it spells.
as_dates <- function(text) structure(text, class = "zicount_dates")

as_classed_column <- function(x) {
  if (!is.atomic(x) || NCOL(x) != 1 || is.complex(x)) {
    NULL
  } else if (inherits(x, "POSIXct")) {
    as_dates(format(x, "%Y-%m-%d %H:%M:%OS3", tz = "UTC"))
  } else if (inherits(x, c("Date", "zicount_dates"))) {
    as_dates(as.character(x))
  } else if (is.character(x) || inherits(x, "integer64")) {
    factor(as.character(x))
  } else {
    as.double(x)
  }
}

as_columns <- function(data) {
  if (is.matrix(data)) data <- as.data.frame(data)
  columns <- lapply(unclass(data), as_column)
  columns[!vapply(columns, is.null, NA)]
}

# The library reads polygons as well-known text.
with_text_geometry <- function(areas) {
  if (inherits(areas, "sfc")) areas <- list(geometry = areas)
  lapply(areas, function(x) if (inherits(x, "sfc")) sf::st_as_text(x, digits = 15) else x)
}

spell <- function(x) {
  if (inherits(x, "formula")) {
    deparse1(if (length(x) == 2) x[[2]] else x)
  } else if (is.numeric(x)) {
    sprintf("%.17g", x)
  } else {
    as.character(x)
  }
}

spell_all <- function(value) unlist(lapply(if (is.list(value)) value else list(value), spell))

# A named list stands for NAME=VALUE,VALUE.
as_repeated <- function(value) {
  if (is.null(names(value)) || !all(nzchar(names(value)))) {
    return(spell_all(value))
  }
  paste0(names(value), "=", vapply(value, function(x) paste(spell(x), collapse = ","), ""))
}

as_switch <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) refuse(sprintf("`%s` is TRUE or FALSE", name))
  if (value) "" else character()
}

# The families of stats that the library has, with the only link that it gives their mean.
family_links <- c(poisson = "log", quasipoisson = "log", binomial = "logit", Gamma = "log")

family_name <- function(family, name) {
  if (name != "family") refuse(sprintf("`%s` cannot be a function or a family", name))
  if (is.function(family)) family <- family()
  if (!inherits(family, "family") || !isTRUE(family_links[family$family] == family$link)) {
    refuse('give `family` by its name, such as "nb"; the link of the mean is always log or logit')
  }
  tolower(family$family)
}

# Strings, or the columns of a table.
as_option <- function(value, name, type, repeats) {
  if (type == "switch") {
    as_switch(value, name)
  } else if (type == "table" && (is.list(value) || is.matrix(value))) {
    as_columns(if (inherits(value, c("sf", "sfc"))) with_text_geometry(value) else value)
  } else if (inherits(value, c("family", "function"))) {
    family_name(value, name)
  } else if (repeats) {
    as_repeated(value)
  } else {
    paste(if (is.character(value)) value else spell_all(value), collapse = ",")
  }
}

# The options without those that are NULL, and with _ for any . in their names.
named_options <- function(options) {
  if (any(lengths(options) == 0)) options <- options[!vapply(options, is.null, NA)]
  if (length(options) == 0) {
    return(list())
  }
  if (is.null(names(options)) || !all(nzchar(names(options)))) refuse("every option needs a name")
  names(options) <- chartr(".", "_", names(options))
  options
}

run <- function(operation, options, models = list(), responses = NULL) {
  known <- unclass(zi_options(operation))
  options <- named_options(options)
  at <- match(names(options), known$name)
  if (anyNA(at)) {
    refuse(
      sprintf("%s has no option `%s`; see zi_options()", operation, names(options)[is.na(at)][1])
    )
  }
  for (k in seq_along(at)) {
    options[[k]] <- as_option(
      options[[k]], names(options)[k], known$type[at[k]], known$repeats[at[k]]
    )
  }
  report <- .Call(C_run, operation, options, models, responses)
  if (!is.na(report$error)) refuse(report$error)
  report
}

# A list of data frames that prints as the command does.
as_report <- function(report) {
  tables <- report$tables
  attr(tables, "report") <- report[c("text", "json", "formatted")]
  class(tables) <- "zicount_report"
  tables
}

formats <- c("text", "csv", "json", "markdown", "latex")

format.zicount_report <- function(x, format = "text", ...) {
  report <- attr(x, "report")
  format <- match.arg(format, formats)
  if (format == "json" && !is.na(report$json)) {
    return(report$json)
  }
  if (format == "text" && nzchar(report$text)) {
    return(report$text)
  }
  titled <- Filter(Negate(is.null), report$formatted)
  paste(vapply(titled, `[[`, "", match(format, formats)), collapse = "\n")
}

print.zicount_report <- function(x, format = "text", ...) {
  cat(format.zicount_report(x, format))
  invisible(x)
}
