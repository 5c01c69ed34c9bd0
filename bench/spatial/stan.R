# Checks INLA and NUTS against Stan, on the Illinois hurdle model with regressions in both parts.
# Only the mesh comes from zicount; its finite elements are assembled again here.
# Usage, from the repository's root with CMDSTAN set: stan.R COUNTIES.csv DIRECTORY
source("bench/spatial/saved_mesh.R")
arguments <- commandArgs(trailingOnly = TRUE)
counties <- read.csv(arguments[1])
scratch <- function(name) file.path(normalizePath(arguments[2]), name)

fit_zicount <- function(...) {
  terms <- "I(elev_max4km_ft / 1000) + I(pop_per_sqmi / 1000)"
  priors <- c(
    "intercept ~ normal(0, 2.5)", "coef ~ normal(0, 5)",
    "sd ~ pc(3, 0.05)", "range ~ pc(140, 0.5)"
  )
  report <- system2("build/examples/zicount", shQuote(c(
    "fit", arguments[1], paste("cases ~", terms, "+ matern(lon, lat) |", terms),
    "--largest-edge", "45.09",
    "--family", "zap", "--lonlat", "--json", rbind("--prior", priors), ...
  )), stdout = TRUE)
  jsonlite::fromJSON(report)$parameters
}

# The azimuthal equidistant projection, in kilometres.
project <- function(lon, lat, centre) {
  gap <- (lon - centre[1]) * pi / 180
  lat <- lat * pi / 180
  home <- centre[2] * pi / 180
  east <- cos(lat) * sin(gap)
  north <- cos(home) * sin(lat) - sin(home) * cos(lat) * cos(gap)
  sine <- sqrt(east^2 + north^2)
  6371.0088 * asin(sine) / sine * cbind(east, north)
}

finite_elements <- function(vertices, triangles, places) {
  n <- nrow(vertices)
  mass <- numeric(n)
  stiffness <- matrix(0, n, n)
  weights <- matrix(0, nrow(places), n)
  for (corners in asplit(triangles, 1)) {
    affine <- cbind(1, vertices[corners, ])
    area <- abs(det(affine)) / 2
    hats <- solve(affine)
    mass[corners] <- mass[corners] + area / 3
    stiffness[corners, corners] <- stiffness[corners, corners] + area * crossprod(hats[2:3, ])
    heights <- cbind(1, places) %*% hats
    inside <- apply(heights, 1, min) > -1e-9
    weights[inside, corners] <- heights[inside, ]
  }
  spectrum <- eigen(stiffness / sqrt(outer(mass, mass)), symmetric = TRUE)
  list(
    basis = weights %*% (spectrum$vectors / sqrt(mass)), eigenvalues = pmax(spectrum$values, 0)
  )
}

inla <- fit_zicount("--method", "inla", "--save", scratch("model.json"))
mesh <- saved_mesh(scratch("model.json"))
positive <- counties$cases > 0
elements <- finite_elements(
  mesh$vertices, mesh$triangles,
  project(counties$lon, counties$lat, mesh$centre)[positive, ]
)
x <- scale(cbind(counties$elev_max4km_ft, counties$pop_per_sqmi) / 1000, scale = FALSE)
jsonlite::write_json(c(elements, list(
  positives = sum(positive), rows = nrow(x), modes = length(elements$eigenvalues),
  y = counties$cases[positive], is_zero = 1 - positive, x_positive = x[positive, ], x = x[, ]
)), scratch("data.json"), auto_unbox = TRUE, digits = NA)

if (!file.exists(scratch("draws.csv"))) {
  invisible(file.copy("bench/spatial/hurdle.stan", scratch("hurdle.stan")))
  stopifnot(system2("make", c(
    "-s -C", Sys.getenv("CMDSTAN"), "STAN_CPP_OPTIMS=true STAN_NO_RANGE_CHECKS=true",
    scratch("hurdle")
  ), stdout = stderr()) == 0)
  stopifnot(system2(scratch("hurdle"), c(
    "sample num_warmup=600 num_samples=8000 random seed=1 init=0.5",
    paste0("data file=", scratch("data.json")), paste0("output file=", scratch("draws.csv"))
  ), stdout = FALSE) == 0)
}
draws <- read.csv(scratch("draws.csv"), comment.char = "#")
part <- function(name) {
  slopes <- as.matrix(draws[paste0(name, "_slopes.", 1:2)])
  cbind(draws[[paste0(name, "_level")]] - slopes %*% attr(x, "scaled:center"), slopes)
}
stan <- cbind(part("count"), part("zero"), draws$field_sd, draws$field_range)
nuts <- fit_zicount("--method", "nuts", "--draws", "1000")

cat("| Parameter | Stan | Stan's ESS | NUTS | INLA |\n|---|--:|--:|--:|--:|\n")
cat(sprintf(
  "| %s `%s` | %.3f (%.3f) | %.0f | %.3f (%.3f) | %.3f (%.3f) |\n", inla$part, inla$name,
  colMeans(stan), apply(stan, 2, sd), apply(stan, 2, posterior::ess_bulk),
  nuts$estimate, nuts$se, inla$estimate, inla$se
), sep = "")
cat("\nStan had", sum(draws$divergent__), "divergent transitions.\n")
