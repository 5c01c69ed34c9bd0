# Writes mixed.json: glmmTMB's fits of the salamander counts, with modes and predictions.
# Run from the repository root.
library(glmmTMB)
path <- "examples/data/salamanders.csv"
data <- read.csv(path, stringsAsFactors = TRUE)

describe <- function(part, table) {
  unname(Map(
    function(name, estimate, se) list(part = part, name = name, estimate = estimate, se = se),
    rownames(table), table[, 1], table[, 2]
  ))
}

# glmmTMB's parameter is the log of a standard deviation, whose error the delta method carries over.
describe_sd <- function(fit, name) {
  sd <- exp(fit$fit$par[["theta"]])
  se <- sd * sqrt(fit$sdr$cov.fixed["theta", "theta"])
  list(list(part = "latent", name = name, estimate = sd, se = se))
}

reference <- function(name, count, zero, family, args, status = "converged") {
  fit <- glmmTMB(
    as.formula(paste("count ~", count)), data,
    ziformula = as.formula(paste("~", zero)), family = family
  )
  stopifnot(fit$sdr$pdHess, max(abs(fit$sdr$gradient.fixed)) < 0.01)
  tables <- summary(fit)$coefficients
  parameters <- describe("count", tables$cond)
  if (zero != "0") parameters <- c(parameters, describe("zero", tables$zi))
  modes <- NULL
  if (length(fit$fit$par[names(fit$fit$par) %in% c("theta", "thetazi")]) == 1) {
    parameters <- c(parameters, describe_sd(fit, "sd(site: count (Intercept))"))
    found <- as.data.frame(ranef(fit))
    modes <- data.frame(level = as.character(found$grp), mode = found$condval, se = found$condsd)
  }
  predicted <- predict(fit, data[c(1, 100, 644), ], type = "response", se.fit = TRUE)
  list(
    name = name, data = path,
    formula = paste("count ~", count, if (zero != "0") paste("|", zero)),
    args = c(args, "--method", "laplace"), status = status, loglik = -fit$fit$objective,
    tolerance = 1e-3, parameters = parameters, modes = modes,
    predicted = data.frame(row = c(1, 100, 644), mean = predicted$fit, se = predicted$se.fit)
  )
}

sites <- "mined + cover + (1 | site)"
plain <- c("--family", "poisson")
cases <- list(
  reference("nb", sites, "0", nbinom2, c("--family", "nb")),
  reference("nb1", sites, "0", nbinom1, c("--family", "nb1")),
  reference("zip", sites, "mined", poisson, c("--family", "zip")),
  reference("zinb", "spp + mined + (1 | site)", "mined", nbinom2, c("--family", "zinb")),
  reference("zanb", "spp + (1 | site)", "mined", truncated_nbinom2, c("--family", "zanb")),
  reference("both-parts", sites, "mined + (1 | site)", truncated_poisson, c("--family", "zap")),
  reference("crossed", "mined + (1 | site) + (1 | spp)", "mined", poisson, c("--family", "zip")),
  reference("nested", "mined + (1 | site/spp)", "1", poisson, c("--family", "zip")),
  reference("slopes", "DOY + (1 + DOY | site)", "0", poisson, plain),
  reference("apart", "DOY + (1 + DOY || site)", "0", poisson, plain),
  reference("perfect", "mined + DOP + (1 + DOP | site)", "0", poisson, plain, "boundary"),
  reference("vanishing", "mined + DOP + (1 + DOP || site)", "0", poisson, plain, "boundary")
)
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = 8, null = "null")
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "tests/references/mixed.json")
