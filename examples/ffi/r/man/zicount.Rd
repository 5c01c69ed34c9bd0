\name{zicount}
\alias{zicount}
\alias{zi_step}
\alias{zi_options}
\title{Fit a Model for Counts with Excess Zeros}
\description{
  \code{zicount} fits one model, and \code{zi_step} selects its terms stepwise. Both take the options
  of the \command{zicount} command, with the same defaults, which \code{zi_options} lists.
}
\usage{
zicount(formula, data = NULL, family = NULL, weights, subset, na.action, offset, ...)
zi_step(formula, data = NULL, family = NULL, weights, subset, na.action, offset, ...)
zi_options(operation = "fit")
}
\arguments{
  \item{formula}{\code{response ~ count | zero | dispersion}. Without a bar the zero part takes the
    count part's fixed terms. Terms may be grouped, as \code{(1 | id)}; smooth, as \code{s(x)}; or
    fields, as \code{ar1(t)}, \code{icar(area)} and \code{matern(x, y)}.}
  \item{data}{a data frame or list. Other variables and functions are found in the formula's
    environment. The polygons of an \code{sf} object give an area term its graph, and
    \code{matern(geometry)} takes its points.}
  \item{family}{such as \code{"poisson"}, \code{"nb"}, \code{"zip"} or \code{"zanb"}. The default is
    \code{"zinb"}. The families of \code{\link[stats]{glm}} serve too, with a log or logit link.}
  \item{weights}{how many times each row occurred. For a survey use \code{sampling_weights}.}
  \item{subset, na.action}{as for \code{\link[stats]{glm}}. With \code{sampling_weights} the other rows stay in
    the survey's design, and \code{subset} is its domain.}
  \item{offset}{is added to the count part, as \code{offset()} in the formula is.}
  \item{\dots}{options, such as \code{method = "nuts"} or \code{test_terms = TRUE}. One that names a
    column also takes its values, which are looked for in \code{data} first, or a formula such as
    \code{~ id}.}
  \item{operation}{the name of a command, such as \code{"predict"}; \code{NULL} lists the commands.}
}
\value{
  A fit of class \code{"zicount"}, with its \code{outcome}, a data frame of \code{coefficients}, a
  list of \code{statistics}, and the \code{report} with the tables that the options asked for. A fit
  on a boundary, or one that did not converge, gives a warning of class \code{"zicount_warning"}.
}
\seealso{\code{\link{predict.zicount}} for the methods, and \code{\link{zi_run}} for the other commands.}
\examples{
students <- read.csv(system.file("extdata", "biochemists.csv", package = "zicount"))
zicount(art ~ fem + kid5 + ment | ment, students)
}
