# Times zicount on the surveys that stan.R sampled, under the same priors, and compares the
# posteriors. Usage: compare.R DIRECTORY ZICOUNT. Prints Markdown tables.
arguments <- commandArgs(trailingOnly = TRUE)
zicount <- normalizePath(arguments[2])
setwd(arguments[1])

groups <- "+ (1 | community) + (1 | state)"
formula <- paste("y ~", paste0("x", 1:10, collapse = " + "), groups, "| x1 + x2 + x3 + x4", groups)
priors <- c(
  "coef ~ normal(0, 2.5)", "intercept ~ normal(0, 2.5)", "theta ~ gamma(2, 0.1)",
  "sd ~ student_t(3, 0, 1)"
)
# Stan's names for zicount's parameters, in zicount's order.
variables <- c(
  "b_Intercept", paste0("b.", 1:10), "b_zi_Intercept", paste0("b_zi.", 1:4), "shape",
  paste0("sd_", 1:4, ".1")
)

cpu_seconds <- function(command, options, output) {
  seconds <- system.time(system2(command, options, stdout = output))
  seconds[["user.child"]] + seconds[["sys.child"]]
}

read_stan <- function(path) {
  data.table::fread(
    cmd = paste("grep -v '^#'", path),
    select = c("n_leapfrog__", variables), data.table = FALSE
  )
}

describe <- function(draws) {
  t(sapply(draws, function(x) {
    c(
      mean = mean(x), mcse = posterior::mcse_mean(x), sd = sd(x), mcse_sd = posterior::mcse_sd(x),
      ess = posterior::ess_bulk(x)
    )
  }))
}

stan <- function(name) {
  all <- read_stan(paste0(name, ".stan.csv"))
  all$shape <- log(all$shape)
  list(
    seconds = scan(paste0(name, ".seconds"), quiet = TRUE), gradients = sum(all$n_leapfrog__),
    summary = describe(all[-(1:500), variables])
  )
}

ours <- function(name, draws, seed, warmup = 500) {
  seconds <- cpu_seconds(zicount, c(
    "fit", paste0(name, ".csv"), shQuote(formula), paste("--prior", shQuote(priors)),
    "--family zinb --method nuts --threads 1 --chains 1 --json",
    "--warmup", warmup, "--draws", draws, "--seed", seed, "--draws-csv ours.csv"
  ), "ours.json")
  list(
    seconds = seconds, gradients = jsonlite::read_json("ours.json")$sampler$gradients,
    summary = describe(read.csv("ours.csv")[-(1:10)])
  )
}

stan_briefly <- function(iterations) {
  seconds <- cpu_seconds("./zinb", c(
    "sample num_warmup=0", paste0("num_samples=", iterations),
    "adapt engaged=0 algorithm=hmc engine=nuts max_depth=8 stepsize=1e-5",
    "init=0.1 random seed=1 data file=large.json output file=short.csv"
  ), FALSE)
  list(seconds = seconds, gradients = sum(read_stan("short.csv")$n_leapfrog__))
}

# The difference of a short and a long run leaves out what either program does only once.
step_seconds <- function(short, long) {
  (long$seconds - short$seconds) / (long$gradients - short$gradients)
}

print_speed <- function(peer, runs) {
  steps <- apply(replicate(3, c(
    step_seconds(stan_briefly(1), stan_briefly(5)),
    step_seconds(ours("large", 10, 1, 100), ours("large", 10, 1, 1100))
  )), 1, min)
  # Stan's long run may have shared its core.
  peer$seconds <- min(peer$seconds, peer$gradients * steps[1])
  figures <- function(run, step) {
    ess <- min(run$summary[variables != "shape", "ess"])
    c(run$seconds, run$gradients, 1e3 * step, ess, ess / run$seconds)
  }
  theirs <- figures(peer, steps[1])
  mine <- apply(sapply(runs, figures, steps[2]), 1, median)
  ratio <- sprintf("%.1fx", c(theirs[1:3] / mine[1:3], mine[4:5] / theirs[4:5]))
  cat("| Measure | Stan | zicount | Ratio |\n|---|---|---|---|\n")
  cat(sprintf(
    "| %s | %.6g | %.6g | %s |\n",
    c("CPU seconds", "Gradients", "Milliseconds a gradient", "Least bulk ESS", "ESS a second"),
    signif(theirs, 3), signif(mine, 3), ratio
  ), sep = "")
}

print_agreement <- function(rows, a, b) {
  z <- function(value, error) {
    max(abs(a[, value] - b[, value]) / sqrt(a[, error]^2 + b[, error]^2))
  }
  cat(sprintf(
    "| %s | %.2f | %.3f | %.2f |\n", rows, z("mean", "mcse"),
    max(abs(a[, "mean"] - b[, "mean"]) / b[, "sd"]), z("sd", "mcse_sd")
  ))
}

large <- stan("large")
runs <- lapply(1:5, function(seed) ours("large", 500, seed))
print_speed(large, runs)
cat(
  "\n| Rows | Largest gap in a mean, in Monte Carlo errors | The same, in posterior SDs |",
  "Largest gap in an SD, in Monte Carlo errors |\n|---|---|---|---|\n"
)
print_agreement("15,000", ours("large", 2000, 1)$summary, large$summary)
small <- stan("small")$summary
print_agreement("400", ours("small", 40000, 1)$summary, small)
write.csv(signif(small[, 1:4], 6), "small.summary.csv")
