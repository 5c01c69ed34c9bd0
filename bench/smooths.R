# Usage: Rscript bench/smooths.R ZICOUNT TASK..., with the tasks bam, ziplss, glmmTMB and rows.
# Times are of the processor, for a fit with its errors. Ours include starting the command, reading
# the file and saving the model. The error is the root mean square distance from the true count
# predictor, which shows whether the fits are equally good.
suppressPackageStartupMessages(library(mgcv))
arguments <- commandArgs(TRUE)
zicount <- arguments[1]
tasks <- arguments[-1]
folder <- tempdir()
rows_file <- file.path(folder, "rows.csv")
model_file <- file.path(folder, "model.json")

# The four test functions of Gu and Wahba (1991), scaled to counts.
simulate <- function(n, zeros) {
  set.seed(1)
  d <- as.data.frame(matrix(round(runif(4 * n), 6), n, dimnames = list(NULL, paste0("x", 0:3))))
  peaks <- 0.2 * d$x2^11 * (10 * (1 - d$x2))^6 + 10 * (10 * d$x2)^3 * (1 - d$x2)^10
  truth <- (2 * sinpi(d$x0) + exp(2 * d$x1) + peaks) / 5
  wave <- -1 + sinpi(2 * d$x0) + d$x1^2
  mu <- exp(truth)
  d$y <- switch(zeros,
    none = rnbinom(n, mu = mu, size = 3),
    inflated = rnbinom(n, mu = mu, size = 3) * (runif(n) > plogis(wave)),
    hurdle = qpois(runif(n, dpois(0, mu)), mu) * (runif(n) > plogis(wave))
  )
  write.csv(d, rows_file, row.names = FALSE)
  list(rows = d, truth = truth)
}

run_fit <- function(formula, options, before = character()) {
  call <- c(before, zicount, "fit", rows_file, shQuote(formula), options, "--threads 1", "--json")
  jsonlite::fromJSON(system2(call[1], c(call[-1], "--save", model_file), stdout = TRUE))
}

ours <- function(formula, options) {
  seconds <- replicate(9, sum(system.time(run_fit(formula, options))[4:5]))
  call <- c("predict", model_file, rows_file, "--add count_predictor")
  predicted <- system2(zicount, call, stdout = TRUE, stderr = FALSE)
  list(seconds = median(seconds), predictor = read.csv(text = predicted)$count_predictor)
}

processor_seconds <- function(expression) sum(system.time(expression)[1:2])

print_row <- function(title, data, own, peer, seconds, predictor) {
  error <- function(x) sqrt(mean((x - data$truth)^2))
  cat(sprintf(
    "| %s | %.1f | %.4f | %s | %.0f | %.4f | %.0fx |\n", title, 1000 * own$seconds,
    error(own$predictor), peer, 1000 * seconds, error(predictor), seconds / own$seconds
  ))
}

four <- y ~ s(x0) + s(x1) + s(x2) + s(x3)
two <- ~ s(x0) + s(x1)
both <- paste(deparse(four), "|", deparse(two[[2]]))
cat("| Model | zicount, ms | Error | Peer | Peer, ms | Error | Ratio |\n")
cat("|---|--:|--:|---|--:|--:|--:|\n")
if ("bam" %in% tasks) {
  data <- simulate(1e5, "none")
  seconds <- processor_seconds(fit <- bam(four, nb(), data$rows, discrete = TRUE))
  own <- ours(deparse(four), "--family nb")
  print_row("NB, 100,000 rows", data, own, "bam, discrete", seconds, fit$linear.predictors)
}
if ("ziplss" %in% tasks) {
  data <- simulate(1e4, "hurdle")
  seconds <- processor_seconds(fit <- gam(list(four, two), ziplss(), data$rows))
  own <- ours(both, "--family zap")
  print_row("Poisson hurdle, 10,000 rows", data, own, "gam, ziplss", seconds, predict(fit)[, 1])
}
if ("glmmTMB" %in% tasks && requireNamespace("glmmTMB", quietly = TRUE) &&
  packageVersion("glmmTMB") >= "1.1.8") { # the first with smooths
  data <- simulate(1e4, "inflated")
  seconds <- processor_seconds(
    fit <- glmmTMB::glmmTMB(four, data$rows, glmmTMB::nbinom2, ziformula = two, REML = TRUE)
  )
  own <- ours(both, "--family zinb")
  print_row("ZINB, 10,000 rows", data, own, "glmmTMB", seconds, predict(fit))
}
if ("rows" %in% tasks) {
  cat("\n| ZINB with six smooths, from file to report | Seconds | Peak MB |\n|---|--:|--:|\n")
  used <- file.path(folder, "used")
  for (n in c(1e5, 1e6)) {
    simulate(n, "inflated")
    run_fit(both, "--family zinb", c("/usr/bin/time", "-f", shQuote("%U %S %M"), "-o", used))
    figures <- scan(used, quiet = TRUE)
    title <- format(n, big.mark = ",", scientific = FALSE)
    cat(sprintf("| %s rows | %.2f | %.0f |\n", title, sum(figures[1:2]), figures[3] / 1024))
  }
}
