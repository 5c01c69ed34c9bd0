# Writes batch.json: Poisson hurdle fits of four responses of the NMES data by pscl, with tests of
# two terms. Usage, from the checkout's root: Rscript tests/references/batch.R
nmes <- read.csv("examples/data/nmes.csv")
responses <- c("visits", "hospital", "chronic", "school")

test_one <- function(response) {
  fit <- function(formula) {
    control <- pscl::hurdle.control(reltol = 1e-14)
    pscl::hurdle(formula, cbind(nmes, y = nmes[[response]]), dist = "poisson", control = control)
  }
  full <- fit(y ~ gender + health)
  tested <- grep("count_health", names(coef(full)))
  b <- coef(full)[tested]
  c(
    loglik = full$loglik,
    gender = coef(full)[["count_gendermale"]],
    count = 2 * (full$loglik - fit(y ~ gender | gender + health)$loglik),
    all = 2 * (full$loglik - fit(y ~ gender)$loglik),
    wald = drop(b %*% solve(vcov(full)[tested, tested], b)),
    gender_zero = 2 * (full$loglik - fit(y ~ gender + health | health)$loglik)
  )
}

results <- t(sapply(responses, test_one))
p <- pchisq(results[, "gender_zero"], 1, lower.tail = FALSE)
results <- cbind(results, p = p, adjusted_p = p.adjust(p, "BH"))
rows <- apply(results, 2, function(column) paste(sprintf("%.10g", column), collapse = ", "))
lines <- paste0(' "', names(rows), '": [', rows, "]", collapse = ",\n")
writeLines(c("{", lines, "}"), "tests/references/batch.json")
