# Rscript bench/data.R OURS FOLDER: times reading and design building on simulated files.
arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(data.table))
setDTthreads(1)
set.seed(1)

numbers <- function(rows, columns, digits) {
  x <- matrix(signif(rnorm(rows * columns), digits), rows)
  colnames(x) <- paste0("x", seq_len(columns))
  data.table(y = rpois(rows, 2), x)
}

survey <- function(rows) {
  data.table(
    y = rpois(rows, 2), age = sample(15:80, rows, TRUE), income = round(rlnorm(rows, 9), 2),
    sex = sample(c("female", "male"), rows, TRUE),
    region = sample(c("north", "east", "south", "west", "centre"), rows, TRUE),
    clinic = sample(sprintf("clinic %04d", 1:2000), rows, TRUE),
    score = ifelse(runif(rows) < 0.02, NA, round(rnorm(rows), 3))
  )
}

cases <- list(
  list("1,000 x 5 numbers", numbers(1e3, 5, 15), "y ~ ."),
  list("100,000 x 10 numbers", numbers(1e5, 10, 15), "y ~ ."),
  list("1,000,000 x 10 numbers, 6 digits", numbers(1e6, 10, 6), "y ~ ."),
  list("1,000,000 survey rows", survey(1e6), "y ~ sex * region + age + log(income) + score"),
  list("20,000 survey rows, 2,000 levels", survey(2e4), "y ~ clinic + age")
)

least <- function(work) {
  times <- c()
  while (length(times) < 3 || sum(times) < 0.3) {
    start <- Sys.time()
    work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  min(times)
}

pandas <- function(path) {
  script <- paste(
    "import sys, timeit, pandas",
    "print(min(timeit.repeat(lambda: pandas.read_csv(sys.argv[1]), number=1, repeat=3)))",
    sep = "\n"
  )
  as.numeric(system2("/usr/bin/python3", c("-c", shQuote(script), shQuote(path)), stdout = TRUE))
}

ms <- function(seconds) paste(format(signif(1000 * seconds, 3), big.mark = ","), "ms")
beside <- function(peer, ours) sprintf("%s (%sx)", ms(peer), signif(peer / ours, 2))

cat("| Input | Read | fread | pandas | libcsv, splitting alone | Design | model.matrix |\n")
cat("|---|---|---|---|---|---|---|\n")
for (case in cases) {
  path <- file.path(arguments[2], "data.csv")
  fwrite(case[[2]], path)
  ours <- scan(text = system2(arguments[1], shQuote(c(path, case[[3]])), TRUE), quiet = TRUE)
  frame <- fread(path, stringsAsFactors = TRUE)
  cells <- c(
    case[[1]], ms(ours[1]),
    beside(least(function() fread(path)), ours[1]), beside(pandas(path), ours[1]),
    beside(as.numeric(system2(file.path(arguments[2], "split"), shQuote(path), TRUE)), ours[1]),
    ms(ours[2]),
    beside(least(function() model.matrix(as.formula(case[[3]]), frame)), ours[2])
  )
  cat("|", paste(cells, collapse = " | "), "|\n")
}
