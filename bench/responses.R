# Times a loop of pscl's zeroinfl over the responses in files of bench_responses, which differ only
# in libzicount's log-likelihoods. Usage: Rscript responses.R ZERO_COLUMNS FILE.csv...
# For each file it prints pscl's CPU seconds for one response; for how many responses libzicount's
# log-likelihood is higher by 0.001 or more, and lower by as much; and its mean lead.
arguments <- commandArgs(TRUE)
files <- lapply(arguments[-1], function(path) as.matrix(read.csv(path, header = FALSE)))
counts <- files[[1]][-1, -(1:6)]
cells <- setNames(data.frame(files[[1]][-1, 1:6]), c("depth", paste0("x", 1:5)))
formula <- if (arguments[1] == "1") {
  y ~ x1 + x2 + x3 + x4 + x5 + offset(depth) | 1
} else {
  y ~ x1 + x2 + x3 + x4 + x5 + offset(depth) | x1 + x2 + x3 + x4 + x5
}

fit_one <- function(y) {
  suppressWarnings(pscl::zeroinfl(formula, cbind(cells, y = y), dist = "negbin"))$loglik
}

invisible(loadNamespace("pscl"))
seconds <- system.time(
  theirs <- apply(counts, 2, function(y) tryCatch(fit_one(y), error = function(failure) NA))
)
for (rows in files) {
  lead <- na.omit(rows[1, -(1:6)] - theirs)
  cat(
    (seconds[["user.self"]] + seconds[["sys.self"]]) / ncol(counts),
    sum(lead >= 1e-3), sum(lead <= -1e-3), sprintf("%+.2f\n", mean(lead))
  )
}
