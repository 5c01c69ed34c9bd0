# Effective draws a second of NUTS and of Stan, on the Illinois ZINB with an exact Matern field.
# Usage, from the repository's root with CMDSTAN set: stan_speed.R COUNTIES.csv DIRECTORY
# Stan's one chain is kept in the directory for the next time.
arguments <- commandArgs(trailingOnly = TRUE)
scratch <- function(name) file.path(normalizePath(arguments[2]), name)
cpu_seconds <- function(command, options, output = FALSE) {
  seconds <- system.time(status <- system2(command, shQuote(options), stdout = output))
  stopifnot(status == 0 || is.character(output)) # zicount's report holds its own status
  seconds[["user.child"]] + seconds[["sys.child"]]
}

counties <- read.csv(arguments[1])
counties <- with(counties[order(counties$cases), ], data.frame(
  cases,
  elevation = (elev_max4km_ft - mean(elev_max4km_ft)) / 1000,
  density = (pop_per_sqmi - mean(pop_per_sqmi)) / 1000,
  east = 111.2 * lon * cos(mean(lat) * pi / 180), north = 111.2 * lat
))
write.csv(counties, scratch("counties.csv"), row.names = FALSE)

warmup <- 400
if (!file.exists(scratch("zinb.seconds"))) {
  jsonlite::write_json(list(
    rows = nrow(counties), zeros = sum(counties$cases == 0), y = counties$cases,
    x = as.matrix(counties[c("elevation", "density")]),
    distance = c(dist(counties[c("east", "north")]))
  ), scratch("zinb.json"), auto_unbox = TRUE, digits = NA)
  invisible(file.copy("bench/spatial/zinb.stan", scratch("zinb.stan"), overwrite = TRUE))
  stopifnot(system2("make", c(
    "-s -C", Sys.getenv("CMDSTAN"), "STAN_CPP_OPTIMS=true STAN_NO_RANGE_CHECKS=true",
    scratch("zinb")
  ), stdout = stderr()) == 0)
  writeLines(format(cpu_seconds(scratch("zinb"), c(
    "sample", paste0("num_warmup=", warmup), "num_samples=1000", "random", "seed=1", "init=0.5",
    "data", paste0("file=", scratch("zinb.json")), "output", paste0("file=", scratch("zinb.csv"))
  ))), scratch("zinb.seconds"))
}
stan <- read.csv(scratch("zinb.csv"), comment.char = "#")
stan$spread <- -2 * log(stan$spread)
theirs <- stan[c(
  "count_level", "slopes.1", "slopes.2", "zero_level", "spread", "field_sd", "field_range"
)]

row <- function(name, seconds, bulk, tail, divergent, means) {
  cat(sprintf(
    "| %s | %.1f | %.0f | %.0f | %.1f | %.0f | %s |\n", name, seconds, min(bulk), min(tail),
    min(bulk) / seconds, divergent, paste(sprintf("%.2f", means[c(2, 5, 6)]), collapse = " | ")
  ))
}
cat(
  "| Sampler | CPU seconds | Least bulk ESS | Least tail ESS | Bulk ESS a second | Divergent |",
  "Elevation | Log theta | `sd` |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n"
)
row(
  "Stan, one chain", scan(scratch("zinb.seconds"), quiet = TRUE),
  sapply(theirs, posterior::ess_bulk), sapply(theirs, posterior::ess_tail),
  sum(stan$divergent__), colMeans(theirs)
)
priors <- c(
  "intercept ~ normal(0, 2)", "coef ~ normal(0, 5)", "theta ~ pc(3, 0.05)", "sd ~ pc(3, 0.05)",
  "range ~ pc(140, 0.5)"
)
for (seed in 1:3) {
  seconds <- cpu_seconds("build/examples/zicount", c(
    "fit", scratch("counties.csv"), "cases ~ elevation + density + matern(east, north) | 1",
    "--family", "zinb", "--method", "nuts", "--threads", "1", "--seed", seed, "--json",
    rbind("--prior", priors)
  ), scratch("ours.json"))
  ours <- jsonlite::fromJSON(scratch("ours.json"))
  with(ours$parameters, row(
    sprintf("zicount, seed %d, %s", seed, ours$status), seconds, ess_bulk, ess_tail,
    ours$sampler$divergences, estimate
  ))
}
