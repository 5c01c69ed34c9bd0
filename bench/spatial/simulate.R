# Writes the simulated surveys of the benchmark. Usage: simulate.R DIRECTORY
setwd(commandArgs(trailingOnly = TRUE)[1])
set.seed(1)

# A Matern field of smoothness 1 and variance 1, as a sum of waves from its spectrum.
field_at <- function(places, range, waves = 2000) {
  frequency <- sqrt(8 * (waves / (seq_len(waves) - runif(waves)) - 1)) / range
  angle <- runif(waves, 0, 2 * pi)
  field <- 0
  for (k in seq_len(waves)) {
    along <- places$u * cos(angle[k]) + places$v * sin(angle[k])
    field <- field + cos(frequency[k] * along + runif(1, 0, 2 * pi))
  }
  field * sqrt(2 / waves)
}

scatter <- function(count) data.frame(u = runif(count), v = runif(count))

# The last 1,000 places are kept for the coverage.
places <- cbind(scatter(11000), x = rnorm(11000))
places$truth <- exp(1.2 + 0.4 * places$x + 0.8 * field_at(places, 0.05))
places$y <- rnbinom(11000, size = 4, mu = places$truth) * (runif(11000) > 0.25)
write.csv(places[1:10000, ], "places.csv", row.names = FALSE)
write.csv(places[-(1:10000), ], "new_places.csv", row.names = FALSE)

stations <- scatter(1000)
level <- field_at(stations, 0.2)
years <- NULL
for (year in 1:10) {
  x <- rnorm(1000)
  y <- rpois(1000, exp(1.2 + 0.4 * x + 0.8 * level))
  years <- rbind(years, cbind(stations, year, x, y))
  level <- 0.6 * level + 0.8 * field_at(stations, 0.2)
}
write.csv(years, "years.csv", row.names = FALSE)
