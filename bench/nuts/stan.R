# Simulates two three-level surveys and samples their ZINB posteriors with the program that brms
# generates, on CmdStan. Usage: stan.R DIRECTORY, with CMDSTAN set. Finished steps are not repeated.
suppressMessages(library(brms))
setwd(commandArgs(trailingOnly = TRUE)[1])

simulate_survey <- function(rows, communities, states) {
  state_of <- rep_len(seq_len(states), communities)
  community <- sort(c(seq_len(communities), sample(communities, rows - communities, TRUE)))
  state <- state_of[community]
  x <- cbind(matrix(rnorm(5 * rows), rows), matrix(rbinom(5 * rows, 1, 0.4), rows))
  colnames(x) <- paste0("x", 1:10)
  count <- 1.5 + x %*% seq(-0.2, 0.25, 0.05) +
    rnorm(states, 0, 0.25)[state] + rnorm(communities, 0, 0.3)[community]
  zero <- -1 + x[, 1:4] %*% c(0.5, -0.4, 0.3, -0.2) +
    rnorm(states, 0, 0.5)[state] + rnorm(communities, 0, 0.6)[community]
  y <- rnbinom(rows, size = 4, mu = exp(count)) * (runif(rows) > plogis(zero))
  data.frame(y, round(x, 4), state, community)
}

groups <- "+ (1 | state) + (1 | community)"
model <- bf(
  as.formula(paste("y ~", paste0("x", 1:10, collapse = " + "), groups)),
  as.formula(paste("zi ~ x1 + x2 + x3 + x4", groups)),
  family = zero_inflated_negbinomial()
)
priors <- set_prior("gamma(2, 0.1)", "shape")
for (part in c("", "zi")) {
  priors <- priors + set_prior("normal(0, 2.5)", "b", dpar = part) +
    set_prior("normal(0, 2.5)", "Intercept", dpar = part) +
    set_prior("student_t(3, 0, 1)", "sd", dpar = part)
}

compile <- function(survey) {
  # Older releases of brms declare arrays in a syntax that Stan has since dropped.
  code <- gsub(
    "(?m)^(\\s*)((?:int|real|vector)(?:<[^>]*>)?(?:\\[[^]]*\\])?) (\\w+)(\\[[^]]*\\]);",
    "\\1array\\4 \\2 \\3;", make_stancode(model, survey, prior = priors),
    perl = TRUE
  )
  writeLines(code, "zinb.stan")
  stopifnot(system2("make", c(
    "-s -C", Sys.getenv("CMDSTAN"), "STAN_CPP_OPTIMS=true STAN_NO_RANGE_CHECKS=true",
    "STANCFLAGS=--O1 O=3", file.path(getwd(), "zinb")
  ), stdout = stderr()) == 0)
}

sample_survey <- function(name, survey, options) {
  write.csv(survey, paste0(name, ".csv"), row.names = FALSE)
  if (file.exists(paste0(name, ".seconds"))) {
    return(invisible())
  }
  if (!file.exists("zinb")) compile(survey)
  data <- lapply(make_standata(model, survey), function(x) if (length(x) == 1) c(x) else unclass(x))
  jsonlite::write_json(data, paste0(name, ".json"), auto_unbox = TRUE, digits = NA)
  seconds <- system.time(stopifnot(system2("./zinb", c(
    "sample save_warmup=true", options, "random seed=1",
    sprintf("data file=%s.json output file=%s.stan.csv", name, name)
  ), stdout = FALSE) == 0))
  writeLines(format(seconds[["user.child"]] + seconds[["sys.child"]]), paste0(name, ".seconds"))
}

set.seed(1)
large <- simulate_survey(15000, 1400, 37)
small <- simulate_survey(400, 40, 8)
sample_survey("large", large, "num_warmup=500 num_samples=500")
sample_survey("small", small, "num_warmup=500 num_samples=40000 adapt delta=0.95")
