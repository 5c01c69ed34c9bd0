# Prints the least CPU seconds of a fit from R.
# Usage: Rscript timing.R DATA.csv
library(zicount)
students <- read.csv(commandArgs(TRUE)[1])[c("art", "kid5", "phd", "ment")]
# R's clock counts milliseconds.
runs <- ceiling(2e5 / nrow(students))
time_runs <- function() {
  seconds <- system.time(for (run in 1:runs) zicount(art ~ kid5 + phd + ment | ment, students))
  (seconds[["user.self"]] + seconds[["sys.self"]]) / runs
}
cat(min(replicate(5, time_runs())), "\n")
