# Usage: Rscript example.R biochemists.csv
library(zicount)

students <- read.csv(commandArgs(TRUE)[1])
fit <- zicount(art ~ kid5 + phd + ment | ment, students, family = "zinb")
cat(sprintf("%s, log-likelihood %.4f\n", fit$outcome, fit$loglik))
print(fit$coefficients[c("part", "name", "estimate", "se")], digits = 4)
