# libzicount from R. Build the glue in this folder first: R CMD SHLIB glue.c
dyn.load(paste0("glue", .Platform$dynlib.ext))

# Fits `response ~ count | zero | dispersion` to a data frame.
zicount <- function(formula, data, family = "nb", zeros = "inflated", threads = 0) {
  stopifnot(is.data.frame(data), ncol(data) > 0)
  columns <- lapply(data, function(column) {
    if (is.character(column) || is.factor(column)) as.factor(column) else as.double(column)
  })
  fit <- .Call("zicount_fit", columns, deparse1(formula), family, zeros, threads, PACKAGE = "glue")
  list(
    outcome = fit$outcome,
    loglik = fit$loglik,
    coefficients = list2DF(fit[c("part", "name", "estimate", "se")])
  )
}
