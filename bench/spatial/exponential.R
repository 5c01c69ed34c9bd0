# Prints glmmTMB's CPU seconds and log-likelihood for the Illinois hurdle model with a dense
# exponential covariance. Usage: exponential.R COUNTIES.csv
library(glmmTMB)
counties <- read.csv(commandArgs(trailingOnly = TRUE)[1])
counties$place <- numFactor(counties$lon, counties$lat)
counties$all <- factor(1)
seconds <- system.time(fit <- glmmTMB(
  cases ~ I(elev_max4km_ft / 1000) + log(pop_per_sqmi) + exp(place + 0 | all),
  counties, truncated_poisson,
  ziformula = ~ log(pop_per_sqmi)
))
cat(sprintf("%.5f %.3f\n", -fit$fit$objective, seconds[["user.self"]] + seconds[["sys.self"]]))
