\name{zi_run}
\alias{zi_run}
\alias{zi_predict}
\alias{zi_margins}
\alias{zi_means}
\alias{zi_curves}
\alias{zi_total}
\alias{zi_draws}
\alias{zi_field}
\alias{zi_risk}
\alias{zi_map}
\alias{zi_residuals}
\alias{zi_simulate}
\alias{zi_show}
\alias{zi_analyse}
\alias{zi_check}
\alias{zi_compare}
\alias{zi_table}
\alias{zi_generate}
\alias{zi_batch}
\alias{zi_describe}
\alias{zi_save}
\alias{zi_load}
\title{The Other Commands}
\description{Each function does what the \command{zicount} command of its name does.
  \code{zi_analyse} gives the fit again, with any of the errors, intervals and tests that
  \code{\link{zicount}} has options for. An \code{sf} object serves for a file of outlines.}
\usage{
zi_predict(object, newdata = NULL, ...)
zi_margins(object, newdata = NULL, ...)
zi_means(object, newdata = NULL, ...)
zi_curves(object, newdata = NULL, ...)
zi_total(object, newdata = NULL, ...)
zi_draws(object, newdata = NULL, ...)
zi_field(object, newdata = NULL, ...)
zi_risk(object, newdata = NULL, ...)
zi_residuals(object, newdata = NULL, ...)
zi_simulate(object, newdata = NULL, ...)
zi_check(object, newdata = NULL, ...)
zi_map(object, ...)
zi_show(object, ...)
zi_analyse(object, ...)
zi_run(operation, object, newdata = NULL, ...)

zi_compare(formula, data = NULL, ...)
zi_table(...)
zi_generate(formula, data, parameters, ...)
zi_batch(formula, counts, samples, family = NULL, samples_in = "auto", ...)

zi_describe(object, name, level = 0.95)
zi_save(object, path)
zi_load(path)
}
\arguments{
  \item{object}{a fit.}
  \item{newdata}{other rows than the fitted ones.}
  \item{operation}{any operation on a fit. \code{zi_run} gives all of its tables.}
  \item{formula, data, family}{as for \code{\link{zicount}}. \code{zi_compare} also takes a list of fits.}
  \item{parameters}{in the order of a fit's.}
  \item{counts}{a matrix, data frame or file, which is matched to the samples by name or size; or a
    \code{dgCMatrix} with a column for each sample.}
  \item{samples}{a data frame with a row for each sample.}
  \item{samples_in}{\code{"rows"} or \code{"columns"} takes the samples in order.}
  \item{name}{\code{"coefficients"}, \code{"parameters"}, \code{"natural"}, \code{"statistics"},
    \code{"notes"}, \code{"inputs"}, \code{"levels"}, \code{"terms"}, \code{"priors"},
    \code{"covariance"}, \code{"effects"}, \code{"draws"} or \code{"effect_draws"}.}
  \item{level}{the level of intervals.}
  \item{path}{a saved model, which the command and the Python package share.}
  \item{\dots}{the options that \code{\link{zi_options}} lists; for \code{zi_table}, the fits too.}
}
\value{
  A data frame or, where there are several, a list of them that prints as the command does.
  \code{format(x, "markdown")} and \code{format(x, "latex")} give its tables for a paper, and a
  comparison has a \code{plot}.
}
\examples{
students <- read.csv(system.file("extdata", "biochemists.csv", package = "zicount"))
fit <- zicount(art ~ fem + ment | ment, students)
zi_means(fit, by = "fem")
zi_table(ZINB = fit, NB = update(fit, family = "nb"), ratios = TRUE)
}
