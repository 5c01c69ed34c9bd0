# Times a loop of pscl's zeroinfl over the responses in a file of bench_responses.
# Usage: Rscript responses.R FILE.csv ZERO_COLUMNS
# Prints the CPU seconds, and for how many responses libzicount's log-likelihood is higher than
# pscl's by 0.001 or more, is lower by as much, and pscl gives none.
arguments <- commandArgs(TRUE)
rows <- as.matrix(read.csv(arguments[1], header = FALSE))
ours <- rows[1, -(1:6)]
counts <- rows[-1, -(1:6)]
cells <- setNames(data.frame(rows[-1, 1:6]), c("depth", paste0("x", 1:5)))
formula <- if (arguments[2] == "1") {
  y ~ x1 + x2 + x3 + x4 + x5 + offset(depth) | 1
} else {
  y ~ x1 + x2 + x3 + x4 + x5 + offset(depth) | x1 + x2 + x3 + x4 + x5
}

fit_one <- function(y) {
  fit <- suppressWarnings(pscl::zeroinfl(formula, cbind(cells, y = y), dist = "negbin"))
  fit$loglik
}

invisible(loadNamespace("pscl"))
seconds <- system.time(
  theirs <- apply(counts, 2, function(y) tryCatch(fit_one(y), error = function(failure) NA))
)
lead <- ours - theirs
cat(
  seconds[["user.self"]] + seconds[["sys.self"]], sum(lead >= 1e-3, na.rm = TRUE),
  sum(lead <= -1e-3, na.rm = TRUE), sum(is.na(lead)), "\n"
)
