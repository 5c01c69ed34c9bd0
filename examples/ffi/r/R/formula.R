# Turns an R formula into one that the library reads, and the columns that it needs.
#
# The library evaluates what it can, as it must see `log(x)` to give the slope in x. What it
# cannot, and any function of the user's own, R evaluates and passes as a column.

operators <- c("~", "+", "-", "*", "/", ":", "^", "%in%", "|", "||", "(", "offset", "cbind")
area_terms <- c("car", "icar", "bym2")
coded_contrasts <- c("contr.sum", "contr.helmert", "contr.poly")

function_name <- function(call) if (is.symbol(call[[1]])) as.character(call[[1]]) else ""

# Replaces each operand of the formula's operators by change(operand).
map_variables <- function(expression, change) {
  if (!is.call(expression) || !function_name(expression) %in% operators) {
    return(change(expression))
  }
  for (k in seq_along(expression)[-1]) expression[[k]] <- map_variables(expression[[k]], change)
  expression
}

without_packages <- function(expression) {
  if (!is.call(expression)) {
    return(expression)
  }
  if (function_name(expression) == "::" &&
    as.character(expression[[2]]) %in% c("base", "stats", "splines", "mgcv")) {
    return(expression[[3]])
  }
  as.call(lapply(expression, without_packages))
}

is_users_function <- function(name, env) {
  found <- get0(name, env, mode = "function")
  !is.null(found) && !is.primitive(found) && !isNamespace(topenv(environment(found)))
}

look_up <- function(name, data, env) {
  value <- .subset2(data, name) %||% get0(name, env)
  if (is.function(value)) NULL else value
}

# Values from the environment that are not columns, such as a number of knots, become constants.
inline_constants <- function(model, data) {
  is_constant <- function(name) {
    value <- model$columns[[name]]
    !name %in% c(names(data), "pi") && length(value) != model$rows && is.atomic(value)
  }
  constants <- model$columns[Filter(is_constant, names(model$columns))]
  constants <- lapply(constants, function(x) {
    x <- if (is.numeric(x)) as.double(x) else as.vector(x)
    if (length(x) == 1) x else as.call(c(quote(c), as.list(x)))
  })
  model$columns <- model$columns[vapply(model$columns, NROW, 0) == model$rows]
  if (length(constants) > 0) model$formula <- do.call(substitute, list(model$formula, constants))
}

# Evaluates a call in R, and gives the symbols of its columns; NULL if it has no value for each row.
derive <- function(model, call, data) {
  value <- tryCatch(suppressWarnings(eval(call, data, model$env)), error = function(e) NULL)
  if (!is.atomic(value) || NROW(value) != model$rows) {
    return(NULL)
  }
  label <- deparse1(call)
  model$derived[[label]] <- stats::makepredictcall(value, call)
  columns <- split_columns(value, label)
  model$columns[names(columns)] <- columns
  symbols <- lapply(names(columns), as.name)
  if (length(symbols) == 1) {
    symbols[[1]]
  } else {
    call("(", Reduce(function(a, b) call("+", a, b), symbols))
  }
}

split_columns <- function(value, label) {
  if (NCOL(value) == 1) {
    return(stats::setNames(list(if (is.matrix(value)) c(value) else value), label))
  }
  suffixes <- colnames(value) %||% seq_len(ncol(value))
  stats::setNames(lapply(seq_len(ncol(value)), function(j) value[, j]), paste0(label, suffixes))
}

# Hands to R each call for which `is_foreign` holds or, if R cannot evaluate it, its arguments.
derive_calls <- function(model, data, is_foreign) {
  change <- function(variable) {
    if (is.symbol(variable) && is.matrix(model$columns[[as.character(variable)]])) {
      return(derive(model, variable, data))
    }
    if (!is.call(variable) || !is_foreign(variable)) {
      return(variable)
    }
    derive(model, variable, data) %||% as.call(c(variable[[1]], lapply(variable[-1], change)))
  }
  model$formula <- map_variables(model$formula, change)
}

is_refused <- function(model, variable) {
  options <- list(formula = paste("~", deparse1(variable)), data = model$columns)
  inherits(tryCatch(run("design", options), zicount_formula = identity), "error")
}

# A point term on a column of sf geometries gets its two coordinates.
locate_points <- function(model, name) {
  geometry <- model$columns[[name]]
  coordinates <- paste0(name, c(".x", ".y"))
  model$derived[coordinates] <- lapply(1:2, function(axis) {
    bquote(sf::st_coordinates(sf::st_centroid(.(as.name(name))))[, .(axis)])
  })
  model$columns[coordinates] <- lapply(model$derived[coordinates], eval, model$columns)
  model$columns[[name]] <- NULL
  if (isTRUE(sf::st_is_longlat(geometry))) model$options$lonlat <- TRUE
  model$formula <- map_variables(model$formula, function(variable) {
    if (!is.call(variable) || length(variable) < 2 || !identical(variable[[2]], as.name(name))) {
      return(variable)
    }
    as.call(c(variable[[1]], lapply(coordinates, as.name), as.list(variable)[-(1:2)]))
  })
}

# The pairs of sf polygons that touch, labelled by the column of the formula's area term.
touching_areas <- function(formula, areas) {
  column <- NULL
  map_variables(formula, function(variable) {
    if (is.call(variable) && function_name(variable) %in% area_terms) {
      column <<- all.vars(variable)[1]
    }
    variable
  })
  if (is.null(column)) {
    return(NULL)
  }
  if (!column %in% names(areas)) refuse(sprintf("the areas have no column `%s`", column))
  areas <- areas[!duplicated(areas[[column]]), ]
  meeting <- sf::st_intersects(areas)
  list(from = rep(areas[[column]], lengths(meeting)), to = areas[[column]][unlist(meeting)])
}

# The argument of C() that gives a factor the contrasts that R would; NULL for the library's own.
contrasts_of <- function(x) {
  stated <- attr(x, "contrasts") %||% getOption("contrasts")[[1 + is.ordered(x)]]
  if (identical(stated, "contr.treatment") || nlevels(x) < 2) {
    return(NULL)
  }
  matrix <- if (is.character(stated)) match.fun(stated)(nlevels(x)) else stated
  for (name in coded_contrasts) {
    if (isTRUE(all.equal(c(matrix), c(match.fun(name)(nlevels(x)))))) {
      return(as.name(sub("contr.", "", name, fixed = TRUE)))
    }
  }
  as.call(c(quote(c), as.list(as.double(matrix))))
}

is_categorical <- function(x) is.factor(x) || is.character(x)

code_factor <- function(model, symbol) {
  column <- model$columns[[as.character(symbol)]]
  coding <- if (is_categorical(column)) contrasts_of(as.factor(column))
  if (is.null(coding)) {
    return(symbol)
  }
  model$coded[[as.character(symbol)]] <- coding
  call("C", symbol, coding)
}

# Codes factors in the fixed terms. Those that name groups, after a bar in brackets, stay.
code_factors <- function(model, expression, in_brackets = FALSE) {
  if (is.symbol(expression)) {
    return(code_factor(model, expression))
  }
  name <- if (is.call(expression)) function_name(expression) else ""
  if (!name %in% setdiff(operators, c("offset", "cbind", c("|", "||")[in_brackets]))) {
    return(expression)
  }
  for (k in if (name == "~") length(expression) else seq_along(expression)[-1]) {
    expression[[k]] <- code_factors(model, expression[[k]], name == "(")
  }
  expression
}

needs_coding <- function(columns) {
  for (x in columns) {
    if (is.object(x) && (is.ordered(x) || !is.null(attr(x, "contrasts")))) {
      return(TRUE)
    }
  }
  getOption("contrasts")[[1]] != "contr.treatment"
}

expand_dot <- function(formula, data, taken) {
  response <- if (length(formula) == 3) all.vars(formula[[2]])
  usable <- names(as_columns(data))
  others <- lapply(setdiff(usable, c(response, taken)), as.name)
  sum <- call("(", Reduce(function(a, b) call("+", a, b), others))
  do.call(substitute, list(formula, list(. = sum)))
}

# Whether a variable enters no function, and no response. R then codes a logical one as a factor.
is_only_a_term <- function(name, formula) {
  is_bare <- function(x) {
    if (!is.call(x) || !function_name(x) %in% setdiff(operators, c("offset", "cbind"))) {
      return(is.symbol(x) || !name %in% all.vars(x))
    }
    all(vapply(as.list(x)[-1], is_bare, NA))
  }
  is_bare(formula) && !(length(formula) == 3 && name %in% all.vars(formula[[2]]))
}

recode_columns <- function(model) {
  for (name in names(model$columns)) {
    column <- model$columns[[name]]
    if (is.list(column) && inherits(column, "sfc")) locate_points(model, name)
    if (is.logical(column) && is_only_a_term(name, model$formula)) {
      model$columns[[name]] <- factor(column, c(FALSE, TRUE))
    }
  }
}

# An environment with the library's `formula`, its `columns`, and the calls that `derived` some.
start_model <- function(formula, data, taken = character()) {
  model <- new.env(parent = emptyenv())
  model$env <- environment(formula) %||% globalenv()
  attributes(formula) <- NULL
  if (any(all.vars(formula) == ".")) formula <- expand_dot(formula, data, taken)
  used <- all.names(formula, unique = TRUE)
  model$formula <- if ("::" %in% used) without_packages(formula) else formula
  variables <- all.vars(formula)
  columns <- lapply(variables, look_up, data, model$env)
  names(columns) <- variables
  # A fit shares its columns with the data, which data.table alone changes in place.
  if (inherits(data, "data.table")) columns <- lapply(columns, function(x) x[seq_along(x)])
  model$columns <- columns[lengths(columns) > 0]
  sizes <- vapply(model$columns, NROW, 0)
  model$rows <- if (is.data.frame(data)) .row_names_info(data, 2L) else max(0, sizes)
  if (any(sizes != model$rows)) inline_constants(model, data)
  recode_columns(model)
  called <- used[!used %in% c(operators, variables)]
  own <- called[vapply(called, is_users_function, NA, model$env)]
  if (length(own) > 0 || any(vapply(model$columns, is.matrix, NA))) {
    derive_calls(model, data, function(call) any(all.names(call) %in% own))
  }
  model
}

# The text of the formula, with the contrasts of the factors that remain in the rows.
formula_text <- function(model) {
  model$coded <- list()
  coded <- if (needs_coding(model$columns)) code_factors(model, model$formula) else model$formula
  paste(deparse(coded, 500L, TRUE, control = "digits17"), collapse = " ")
}

# The columns that a fitted model needs from other rows, and any that `extra` names.
new_columns <- function(object, data, extra = character()) {
  if (!is.list(data)) refuse("`newdata` must be a data frame")
  inputs <- zi_describe(object, "inputs")$name
  columns <- as.list(data)[names(data) %in% c(inputs, extra)]
  if ("(subset)" %in% setdiff(inputs, names(data))) columns$`(subset)` <- rep(1, NROW(data))
  for (name in names(columns)[vapply(columns, is.logical, NA)]) {
    if (name %in% zi_describe(object, "levels")$variable) columns[[name]] <- factor(columns[[name]])
  }
  for (label in names(object$derived)) {
    call <- object$derived[[label]]
    if (!label %in% names(data) && any(all.vars(call) %in% names(data))) {
      value <- split_columns(eval(call, data, environment(object$formula)), label)
      columns[names(value)] <- value
    }
  }
  columns <- as_columns(columns)
  if (length(columns) > 0) columns else list("(row)" = seq_len(NROW(data)))
}
