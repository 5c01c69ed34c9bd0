# Reads the lines of bench_distribution, times R's own functions on the same cases, and prints both.
n <- 200000
theta <- 2.5

peers <- function(family, mu, trials) {
  switch(family,
    poisson = list(name = "pois", arguments = list(lambda = mu)),
    nb = list(name = "nbinom", arguments = list(size = theta, mu = mu)),
    binomial = list(name = "binom", arguments = list(size = trials, prob = mu / trials))
  )
}

nanoseconds <- function(run) {
  calls <- 0
  started <- proc.time()[["user.self"]]
  repeat {
    run()
    calls <- calls + 1
    spent <- proc.time()[["user.self"]] - started
    if (spent > 0.1) {
      return(1e9 * spent / calls / n)
    }
  }
}

time_peer <- function(peer) {
  call <- function(prefix, ...) do.call(paste0(prefix, peer$name), c(list(...), peer$arguments))
  y <- as.numeric(call("r", n))
  p <- runif(n)
  c(
    nanoseconds(function() call("d", y, log = TRUE)), nanoseconds(function() call("p", y)),
    nanoseconds(function() call("q", p)), nanoseconds(function() call("r", n))
  )
}

set.seed(1)
ours <- read.table(file("stdin"))
cat("| Family | Mean | Log-pmf | CDF | Quantile | Draw |\n|---|---|---|---|---|---|\n")
for (i in seq_len(nrow(ours))) {
  level <- ours[i, 2]
  varies <- ours[i, 3] == 1
  peer <- peers(ours[i, 1], if (varies) level * (0.5 + runif(n)) else level, 4 * level)
  own <- unlist(ours[i, 4:7])
  cells <- sprintf("%.1f", own)
  if (!is.null(peer)) {
    theirs <- time_peer(peer)
    cells <- sprintf("%s / %.0f (%.1fx)", cells, theirs, theirs / own)
  }
  label <- paste0(if (varies) "by element, near " else "", level)
  cat("|", paste(c(ours[i, 1], label, cells), collapse = " | "), "|\n")
}
