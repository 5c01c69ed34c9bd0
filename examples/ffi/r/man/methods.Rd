\name{predict.zicount}
\alias{predict.zicount}
\alias{anova.zicount}
\alias{coef.zicount}
\alias{confint.zicount}
\alias{plot.zicount}
\alias{residuals.zicount}
\alias{fixef}
\alias{ranef}
\title{Methods for a Fit}
\description{
  A fit also answers \code{summary}, \code{vcov}, \code{logLik}, \code{AIC}, \code{BIC}, \code{nobs},
  \code{fitted}, \code{simulate}, \code{update}, \code{fixef} and \code{ranef}, and survives
  \code{saveRDS}. It works with \pkg{broom}, \pkg{emmeans} (with \code{mode} \code{"response"},
  \code{"count"} or \code{"zero"}), \pkg{marginaleffects}, \pkg{sandwich}, \pkg{lmtest},
  \pkg{DHARMa}, \pkg{posterior} and \pkg{loo}. Give \code{sandwich::vcovCL} its clusters as a vector:
  it cannot read a formula beside a model that has a bar and a column of text.
}
\usage{
\method{predict}{zicount}(object, newdata = NULL, type = "response", se.fit = FALSE,
        interval = c("none", "confidence"), at = NULL, re.form = NULL, ...)
\method{residuals}{zicount}(object, type = c("pearson", "response", "quantile"), ...)
\method{coef}{zicount}(object, part = model, ..., model = NULL)
\method{confint}{zicount}(object, parm, level = 0.95, method = c("usual", "profile"), ...)
\method{anova}{zicount}(object, ..., type = 2, test = c("usual", "Wald", "Chisq", "LRT"))
\method{plot}{zicount}(x, which = c("fit", "curves", "field", "risk", "map"), newdata = NULL, ...)
}
\arguments{
  \item{object, x}{a fit.}
  \item{newdata}{other rows than the fitted ones.}
  \item{type}{for \code{predict}: \code{"response"}, \code{"count"}, \code{"zero"}, \code{"link"},
    \code{"zlink"}, \code{"prob"}, or any of the command's quantities. For \code{anova} of one fit:
    Type 2 or 3 tests.}
  \item{se.fit, interval}{whether to give errors, and intervals.}
  \item{at}{the counts whose probabilities \code{"prob"} gives.}
  \item{re.form}{\code{NA} sets the effects of groups to 0.}
  \item{part, model}{\code{"count"}, \code{"zero"}, \code{"dispersion"} or \code{"latent"}; by default all
    but the last.}
  \item{parm, level, method}{the parameters, the level and the kind of the intervals.}
  \item{test}{\code{"Wald"} needs no refit. The others give the tests of the command.}
  \item{which}{\code{"fit"} draws a rootogram, quantile residuals and the coefficients, and
    \code{"curves"} the effect of each variable. \code{"field"} and \code{"risk"} are maps on
    \code{outlines}, by default the fitted \code{sf} object, and \code{"map"} draws a point field.}
  \item{\dots}{options of the command; for \code{anova}, further fits to compare.}
}
\value{What these generics give for \code{\link[stats]{glm}}. Coefficients are named after their part.}
\examples{
students <- read.csv(system.file("extdata", "biochemists.csv", package = "zicount"))
fit <- zicount(art ~ fem + ment | ment, students)
predict(fit, students[1:3, ], interval = "confidence")
anova(fit)
}
