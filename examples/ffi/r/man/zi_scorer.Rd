\name{zi_scorer}
\alias{zi_scorer}
\title{Predictions for One Row at a Time}
\description{Prepares a fit for a service, which gets its rows one by one.}
\usage{
zi_scorer(object, groups = "auto", level = 0.95)
}
\arguments{
  \item{object}{a fit.}
  \item{groups}{the effects of groups: \code{"known"}, \code{"new"}, \code{"population"} or
    \code{"typical"}. The default keeps those that were fitted.}
  \item{level}{the level of intervals.}
}
\value{
  A function of \code{(row, quantity = "mean", at = NA, interval = FALSE)}, which gives what
  \code{\link{zi_predict}} gives for that row. \code{row} is a list with a number, a label or a date for
  each name in the function's attribute \code{variables}. \code{at} is the count of a probability, or the
  level of a quantile. With \code{interval} the result is the estimate, its error and the interval's ends.
}
\examples{
students <- read.csv(system.file("extdata", "biochemists.csv", package = "zicount"))
score <- zi_scorer(zicount(art ~ fem + log1p(ment) | 1, students))
score(list(fem = "Women", ment = 12), interval = TRUE)
}
