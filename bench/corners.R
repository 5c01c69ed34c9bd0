# Times one R expression, which fits a model to the data frame d, through to its covariance.
# Usage: Rscript corners.R DATA.csv EXPRESSION
# Prints "seconds log-likelihood", or nothing if the expression's package is not installed.
arguments <- commandArgs(trailingOnly = TRUE)
if (!suppressMessages(requireNamespace(sub("::.*", "", arguments[2]), quietly = TRUE))) quit()
d <- read.csv(arguments[1], stringsAsFactors = TRUE)
least <- Inf
spent <- 0
while (spent < 1) {
  used <- system.time(suppressMessages(suppressWarnings({
    fit <- eval(str2lang(arguments[2]))
    try(vcov(fit), silent = TRUE)
  })))
  least <- min(least, sum(used[1:2]))
  spent <- spent + sum(used[1:2]) + 0.01
}
cat(sprintf("%.6f %.6f\n", least, logLik(fit)))
