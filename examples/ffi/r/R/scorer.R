# Predictions for one row at a time.

as_scored <- function(value) {
  value <- if (is.object(value)) as_column(value) else value
  if (is.factor(value)) as.character(value) else value
}

zi_scorer <- function(object, groups = "auto", level = 0.95) {
  prepare <- function() .Call(C_scorer, fit_handle(object), as.character(groups), level)
  handle <- prepare()
  variables <- attr(handle, "variables")
  score <- function(row, quantity = "mean", at = NA, interval = FALSE) {
    # A pointer does not survive saveRDS.
    if (!.Call(C_is_live, handle)) handle <<- prepare()
    if (length(object$derived) > 0) row <- new_columns(object, list2DF(as.list(row)))
    values <- unclass(as.list(row))[variables]
    if (any(lengths(values) != 1)) {
      refuse(paste0("the row needs one value of `", variables[lengths(values) != 1][1], "`"))
    }
    values <- lapply(values, as_scored)
    result <- .Call(C_score, handle, values, as.character(quantity), at, if (interval) 4L else 1L)
    if (interval) names(result) <- c("estimate", "se", "lower", "upper")
    result
  }
  structure(score, variables = variables)
}
