# Prints sdmTMB's log-likelihood and CPU seconds, with standard errors, on a mesh that zicount uses.
#   sdmtmb.R cod DIRECTORY     the cod fit, then its index; writes the full grid and the index there
#   sdmtmb.R years DIRECTORY   years.csv, on the mesh of the saved fit years.json
library(sdmTMB)
source("bench/spatial/saved_mesh.R")
arguments <- commandArgs(trailingOnly = TRUE)
scratch <- function(name) file.path(arguments[2], name)

mesh_of <- function(rows, columns, vertices, triangles) {
  make_mesh(rows, columns, mesh = fmesher::fm_rcdt_2d_inla(loc = vertices, tv = triangles))
}
cpu_seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])

if (arguments[1] == "cod") {
  tows <- read.csv("examples/data/pcod.csv")
  mesh <- mesh_of(
    tows, c("X", "Y"), as.matrix(read.csv("tests/data/pcod-vertices.csv")),
    as.matrix(read.csv("tests/data/pcod-triangles.csv"))
  )
  seconds <- cpu_seconds(fit <- sdmTMB(
    density ~ 0 + factor(year) + log(depth) + I(log(depth)^2), tows, mesh,
    time = "year", family = tweedie(), spatiotemporal = "iid", share_range = FALSE
  ))
  cat(sprintf("%.5f %.3f\n", logLik(fit), seconds))
  grid <- replicate_df(cbind(qcs_grid[c("X", "Y", "depth")], area = 4), "year", unique(tows$year))
  write.csv(grid, scratch("grid.csv"), row.names = FALSE)
  seconds <- cpu_seconds(index <- get_index(
    predict(fit, grid, return_tmb_object = TRUE),
    area = 4, bias_correct = TRUE
  ))
  write.csv(index, scratch("index.csv"), row.names = FALSE)
  cat(sprintf("- %.3f\n", seconds))
} else {
  rows <- read.csv(scratch("years.csv"))
  ours <- saved_mesh(scratch("years.json"))
  mesh <- mesh_of(rows, c("u", "v"), ours$vertices, ours$triangles)
  seconds <- cpu_seconds(fit <- sdmTMB(
    y ~ x, rows, mesh,
    time = "year", family = poisson(), spatial = "off", spatiotemporal = "ar1"
  ))
  cat(sprintf("%.5f %.3f\n", logLik(fit), seconds))
}
