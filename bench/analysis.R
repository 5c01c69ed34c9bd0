# Times pscl's equivalent of one task of bench/analysis.c, and prints its seconds and its result.
# Usage: Rscript bench/analysis.R TASK DATA.csv FORMULA REPLICATES
suppressMessages(library(pscl))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2], stringsAsFactors = TRUE)
formula <- as.formula(arguments[3])
replicates <- as.integer(arguments[4])
response <- all.vars(formula)[1]
set.seed(1)

fitters <- list(
  function(rows) glm(formula, poisson, rows), function(rows) MASS::glm.nb(formula, rows),
  function(rows) zeroinfl(formula, rows), function(rows) zeroinfl(formula, rows, dist = "negbin"),
  function(rows) hurdle(formula, rows), function(rows) hurdle(formula, rows, dist = "negbin")
)
loglik <- function(fit) as.numeric(logLik(fit))

# The parametric bootstrap of a likelihood ratio, with the library's three rules for stopping.
bootstrap_ratio <- function(fits, small, large) {
  ratio <- loglik(fits[[large]]) - loglik(fits[[small]])
  if (ratio > attr(logLik(fits[[large]]), "df") * log(nrow(data) + 20) + log(replicates + 1)) {
    return()
  }
  margin <- log((nrow(data) + 20) * (replicates + 1))
  gains <- 0
  for (replicate in seq_len(replicates)) {
    data[[response]] <- simulate(fits[[small]])[[1]]
    gain <- try(loglik(fitters[[large]](data)) - loglik(fitters[[small]](data)), silent = TRUE)
    if (is.numeric(gain)) gains <- c(gains, gain)
    if (sum(gains[-1] >= ratio) == 20) break
    if (replicate %% 20 == 0 && ratio > 2 * max(gains) + margin) break
  }
}

compare <- function() {
  fits <- lapply(fitters, function(fitter) fitter(data))
  combn(6, 2, function(pair) length(capture.output(vuong(fits[[pair[1]]], fits[[pair[2]]]))))
  for (pair in list(c(1, 3), c(1, 4), c(2, 4))) bootstrap_ratio(fits, pair[1], pair[2])
  sum(sapply(fits, loglik))
}

# R's step() drops a term from both parts at once, so the search over each part is written out.
step <- function() {
  side <- function(terms) paste(c("1", terms), collapse = " + ")
  score <- function(model) {
    text <- paste(response, "~", side(model$count), "|", side(model$zero))
    AIC(zeroinfl(as.formula(text), data, dist = "negbin"))
  }
  model <- list(count = labels(terms(formula)), zero = labels(terms(formula)))
  best <- score(model)
  repeat {
    moves <- unlist(recursive = FALSE, lapply(names(model), function(part) {
      lapply(model[[part]], function(term) replace(model, part, list(setdiff(model[[part]], term))))
    }))
    scores <- sapply(moves, score)
    if (min(scores) >= best) {
      return(best)
    }
    best <- min(scores)
    model <- moves[[which.min(scores)]]
  }
}

bootstrap <- function() {
  fit <- fitters[[4]](data)
  start <- c(fit$coefficients, theta = fit$theta)
  slopes <- replicate(replicates, {
    rows <- data[sample(nrow(data), replace = TRUE), ]
    coef(zeroinfl(formula, rows, dist = "negbin", start = start))[2]
  })
  sd(slopes)
}

time <- system.time(result <- suppressWarnings(get(arguments[1])()))
cat(sprintf("%.4f %.4f\n", time[["user.self"]] + time[["sys.self"]], result))
