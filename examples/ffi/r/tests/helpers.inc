library(zicount)

example_data <- function(name) {
  read.csv(system.file("extdata", paste0(name, ".csv"), package = "zicount"), stringsAsFactors = TRUE)
}
students <- example_data("biochemists")
salamanders <- example_data("salamanders")

near <- function(actual, expected, tolerance = 1e-6) {
  same <- all.equal(as.double(unlist(actual)), as.double(unlist(expected)), tolerance = tolerance)
  if (!isTRUE(same)) stop(deparse1(substitute(actual)), ": ", same, call. = FALSE)
}

fails <- function(expression, words) {
  stopifnot(grepl(words, tryCatch(expression, error = conditionMessage)))
}

tight <- list(epsilon = 1e-15, maxit = 50)
