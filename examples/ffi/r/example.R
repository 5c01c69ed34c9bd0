# Usage: Rscript example.R biochemists.csv
source("zicount.R")

students <- read.csv(commandArgs(TRUE)[1])
fit <- zicount(art ~ kid5 + phd + ment | ment, students, family = "nb", zeros = "inflated")
cat(sprintf("%s, log-likelihood %.4f\n", fit$outcome, fit$loglik))
print(fit$coefficients, digits = 4)
